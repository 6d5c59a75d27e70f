// Conversions between float and the bits of an IEEE half. They have no branches, so loops over them vectorise.
#pragma once

#include <bit>
#include <stdint.h>

namespace berth {

inline float from_half(uint16_t half) {
  const uint32_t bits = half, magnitude = (bits & 0x7FFFU) << 13, rebias = (127 - 15) << 23;
  // A subnormal is read with the lowest normal exponent, and the leading 1 that this adds is subtracted.
  const float subnormal = std::bit_cast<float>(magnitude + rebias + (1U << 23)) - 0x1p-14F;
  const uint32_t normal = magnitude + (magnitude >= 31U << 23 ? 2 * rebias : rebias);
  return std::bit_cast<float>((magnitude < 1U << 23 ? std::bit_cast<uint32_t>(subnormal) : normal) | (bits & 0x8000U)
                                                                                                         << 16);
}

// Rounds to the nearest, and to even on a tie.
inline uint16_t to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7FFFFFFFU;
  // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const uint32_t finite = magnitude < (127 - 14) << 23 ? subnormal : normal < 0x7C00 ? normal : 0x7C00;
  return static_cast<uint16_t>((magnitude > 0x7F800000 ? 0x7E00 : finite) | (bits >> 16 & 0x8000));
}

} // namespace berth
