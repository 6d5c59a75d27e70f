#include "backend.h"

#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace berth::cpu {
namespace {

#if defined(__x86_64__)

struct Leaf {
  explicit Leaf(unsigned number) { __get_cpuid_count(number, 0, &eax, &ebx, &ecx, &edx); }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// The registers that the operating system saves. A processor may have AVX while the system has it off.
unsigned enabled_state() {
  unsigned low = 0, high = 0;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

// The levels of the x86-64 psABI.
const char *target() {
  const Leaf basic(1), extended(7), amd(0x80000001);
  if (!has(basic.ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
      !has(amd.ecx, bit_LAHF_LM))
    return "x86-64";
  if (!has(basic.ecx, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE) || !has(amd.ecx, bit_LZCNT) ||
      !has(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2) || !has(enabled_state(), 0x06))
    return "x86-64-v2";
  if (!has(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) ||
      !has(enabled_state(), 0xE6))
    return "x86-64-v3";
  return "x86-64-v4";
}

std::string brand() {
  const std::array<Leaf, 3> leaves{Leaf(0x80000002), Leaf(0x80000003), Leaf(0x80000004)};
  std::string name(sizeof leaves, '\0');
  std::memcpy(name.data(), leaves.data(), sizeof leaves);
  name.resize(std::strlen(name.c_str()));
  name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
  return name.empty() ? "CPU" : name;
}

#elif defined(__aarch64__)

const char *target() { return "aarch64"; }
std::string brand() { return "CPU"; }

#endif

} // namespace

Backend::Instance::Instance(const berth_instance_options & /*options*/) {
  sdk::Device &device = devices.emplace_back();
  device.name = brand();
  device.formats = "cpu";
  device.target = target();
  device.info.kind = BERTH_CPU;
  device.info.flags = BERTH_DEVICE_IN_PLACE | BERTH_DEVICE_PARALLEL;
}

} // namespace berth::cpu
