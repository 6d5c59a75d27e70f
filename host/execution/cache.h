// The cache folder: compiled code and timings. Nothing here can fail a call: what cannot be read is worked out again,
// and what cannot be written is not kept.
#pragma once

#include "loading/log.h"

#include <filesystem>

namespace berth {

// 32 hexadecimal digits that depend on all the parts.
std::string digest(std::initializer_list<std::string_view> parts);

class Cache {
public:
  // An empty path keeps nothing.
  Cache(std::filesystem::path folder, const Log &log) : folder_(std::move(folder)), log_(log) {}

  // A key is a digest. Empty unless an intact entry is there.
  std::string find(const std::string &key) const;
  void store(const std::string &key, std::string_view bytes) const;
  bool is_on() const { return !folder_.empty(); }

private:
  void prune() const;

  std::filesystem::path folder_;
  const Log &log_;
};

} // namespace berth
