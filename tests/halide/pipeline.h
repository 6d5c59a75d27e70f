// The tests' pipeline, which adds to its output in place, and a way to get between Halide and a driver.
#pragma once

#include "add_both.h"
#include "add_cpu.h"
#include "add_half.h"
#include "add_opencl.h"
#include "add_sm50.h"
#include "add_sm86.h"
#include "support/process.h"

#include <HalideBuffer.h>
#include <berth/halide.h>

#include <doctest/doctest.h>

namespace test {

using Floats = Halide::Runtime::Buffer<float>;

inline berth_halide_pipeline add = BERTH_HALIDE_PIPELINE(
    BERTH_HALIDE_VARIANT(add_cpu), BERTH_HALIDE_VARIANT(add_opencl), BERTH_HALIDE_VARIANT(add_sm50));

inline Floats counting(int count) {
  Floats values(count);
  for (int i = 0; i < count; ++i) values(i) = static_cast<float>(i);
  return values;
}

// Runs it, checks that it added exactly once, and gives "VARIANT on DEVICE" and then the reasons.
inline std::string run_add(berth_halide_pipeline &pipeline = add, int count = 4096) {
  const Floats x = counting(count);
  Floats total = counting(count);
  const berth::halide::Outcome outcome = berth::halide::run(pipeline, x, 2.0F, total);
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += total.data()[i] != static_cast<float>(outcome ? 3 * i : i);
  CHECK(wrong == 0);
  CHECK(!total.has_device_allocation());
  return outcome ? std::string(outcome.variant) + " on " + outcome.device + "\n" + outcome.reasons : outcome.error;
}

// The real software drivers, and no other.
inline Environment with_software(const char *devices, Environment more = {}) {
  more.insert({{"OCL_ICD_VENDORS", pocl_icd()}, {"BERTH_DEVICES", devices}});
  return more;
}

// Halide gets `replacements` in place of the drivers' functions of those names, which are put in `originals`.
// They are never destroyed, since Halide looks functions up as the process exits.
inline std::map<std::string, void *> &replacements = *new std::map<std::string, void *>,
                                     &originals = *new std::map<std::string, void *>;

inline void *replace(const char *name, void *original) {
  const auto found = replacements.find(name);
  if (found == replacements.end()) return original;
  originals[name] = original;
  return found->second;
}

template <class Function> Function *original(const char *name) {
  return reinterpret_cast<Function *>(originals.at(name));
}

template <class Function> void intercept(const char *name, Function *replacement) {
  replacements[name] = reinterpret_cast<void *>(replacement);
  if (replacements.size() > 1) return;
  halide_set_custom_get_library_symbol([](void *library, const char *function) {
    void *const symbol = halide_default_get_library_symbol(library, function);
    return symbol != nullptr || library != nullptr ? replace(function, symbol) : nullptr;
  });
}

} // namespace test
