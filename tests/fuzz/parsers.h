// Each parser that Berth wrote, as a function of some bytes. fuzzer.cpp feeds them from libFuzzer, and seeded.cpp from
// damaged copies of the samples.
#pragma once

#include <span>
#include <string_view>

namespace test {

struct Parser {
  // False if the bytes are refused with a berth::Error. Any other exception passes through, and so is a finding.
  bool accepts(std::string_view bytes) const;

  std::string_view name;
  std::string_view extensions; // Of the samples that it must accept.
  void (*read)(std::string_view bytes);
};

std::span<const Parser> parsers();

} // namespace test
