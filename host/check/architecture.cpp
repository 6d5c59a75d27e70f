#include "check/architecture.h"

namespace berth::checking {
namespace {

// There was no toolkit 12.7, but its driver has sm_100 and sm_101. The earlier version avoids a false rejection.
constexpr Architecture architectures[] = {
    {"sm_20", 0, 8},      {"sm_21", 0, 8},      {"sm_30", 0, 10},      {"sm_32", 0, 10},     {"sm_35", 0, 11},
    {"sm_37", 0, 11},     {"sm_50", 0, 12},     {"sm_52", 0, 12},      {"sm_53", 0, 12},     {"sm_60", 0, 12},
    {"sm_61", 0, 12},     {"sm_62", 0, 12},     {"sm_70", 9000, 12},   {"sm_72", 9010, 12},  {"sm_75", 10000, 0},
    {"sm_80", 11000, 0},  {"sm_86", 11010, 0},  {"sm_87", 11040, 0},   {"sm_88", 13000, 0},  {"sm_89", 11080, 0},
    {"sm_90", 11080, 0},  {"sm_100", 12070, 0}, {"sm_101", 12070, 12}, {"sm_103", 12090, 0}, {"sm_110", 13000, 0},
    {"sm_120", 12080, 0}, {"sm_121", 12090, 0}};

} // namespace

const Architecture *find_architecture(std::string_view target) {
  for (const Architecture &known : architectures)
    if (known.target == target) return &known;
  return nullptr;
}

} // namespace berth::checking
