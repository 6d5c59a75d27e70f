// What is known of how long one thing takes on one device. Plain data, which is kept on disk as it is.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>

namespace berth {

struct Estimate {
  bool is_measured() const { return recent[0] != 0; }
  // Whether it is believed. Until then the choice goes by an optimistic guess, so that the device gets tried.
  bool is_settled() const { return trials == 0; }

  // The seconds for each unit of work. Noise only ever adds time, so the least counts.
  double value() const {
    float least = recent[0];
    for (const float each : recent)
      if (each != 0) least = std::min(least, each);
    return least;
  }

  void observe(double seconds, double units) {
    std::shift_right(recent.begin(), recent.end(), 1);
    recent[0] = static_cast<float>(std::max(seconds, 1e-9) / units);
    // The first call of a run is slow, with cold caches and sleeping threads; but not by this much.
    trials = seconds > 0.1 || trials == 0 ? 0 : trials - 1;
    passed_over = 0;
    day = today();
  }

  // A program may make too few calls to doubt an estimate in any other way.
  void age() {
    if (today() - day > 1) trials = std::max(trials, 1U);
  }
  static uint32_t today() { return static_cast<uint32_t>(std::time(nullptr) / 86400); }

  // Another device was chosen, and this one was thought to be `ratio` times slower. That may be wrong, or no longer so,
  // and only trying will tell. It is tried less often the more that would waste, and the more often it has lost.
  void pass_over(double ratio) {
    if (++passed_over < patience * std::clamp(2 * (ratio - 1), 1.0, 16.0)) return;
    passed_over = 0;
    patience = std::min(4 * patience, 512U);
    trials = 2;
    sample = 0;
  }

  static constexpr float no_sample = -1; // None could be taken.

  std::array<float, 3> recent{}; // Newest first; 0 where there is none.
  float sample = 0;              // What a small part of a call on the CPU promised for each item, or 0.
  uint32_t trials = 2, passed_over = 0, patience = 32;
  uint32_t day = 0; // Since 1970, when it was last observed.
};

} // namespace berth
