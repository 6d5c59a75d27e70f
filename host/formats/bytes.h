// Reading binary files that may be damaged: every access is checked against the bounds.
#pragma once

#include <berth/sdk/error.hpp>

#include <cstring>
#include <string_view>

namespace berth {

using Bytes = std::string_view;

// A name that a file gives to one of its parts is cut to this.
inline constexpr size_t max_name_bytes = 4096;

[[noreturn]] inline void damaged(const std::string &cause) { throw Error(BERTH_ERROR_INCOMPATIBLE, cause); }

inline Bytes part(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    damaged(concat("it is truncated or damaged: ", size, " bytes at offset ", offset, " lie past its end, at ",
                   bytes.size()));
  return bytes.substr(offset, size);
}

template <class T> T read(Bytes bytes, uint64_t offset) {
  T value;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the part has that size.
  std::memcpy(&value, part(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

inline std::string_view read_string(Bytes bytes, uint64_t offset) {
  const size_t end = bytes.find('\0', offset);
  if (end == Bytes::npos) damaged("it is truncated or damaged: a name has no end");
  return bytes.substr(offset, end - offset);
}

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

} // namespace berth
