#pragma once

#include "typed.h"

#include <doctest/doctest.h>

#include <vector>

namespace test {

using Floats = std::vector<float>;

inline berth::Runtime open() { return berth::Runtime::open("reference").value(); }

inline bool fails(const berth::Result<> &result, berth_status code, const std::string &part) {
  INFO(std::string(result.message()));
  CHECK(std::string(result.message()).find(part) != std::string::npos);
  return !result && result.code() == code;
}

template <class T> std::vector<T> content(const berth::Buffer<T> &buffer) {
  std::vector<T> values(buffer.size());
  buffer.read(values).value();
  return values;
}

} // namespace test
