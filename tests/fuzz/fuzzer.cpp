// The libFuzzer target of the parser that BERTH_FUZZ names. Without a name, it lists them.
#include "parsers.h"

#include <cstdint>
#include <cstdlib>
#include <print>

namespace {
const test::Parser *chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int * /*argc*/, char *** /*argv*/) {
  const char *const name = std::getenv("BERTH_FUZZ");
  for (const test::Parser &parser : test::parsers()) {
    if (name == nullptr) std::println("{}", parser.name);
    else if (parser.name == name) chosen = &parser;
  }
  if (chosen != nullptr) return 0;
  if (name != nullptr) std::println(stderr, "no parser is named {}; without BERTH_FUZZ, this lists them", name);
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  chosen->accepts({reinterpret_cast<const char *>(data), size});
  return 0;
}
