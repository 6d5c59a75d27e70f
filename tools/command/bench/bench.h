// The parts of berth bench, and what they share.
#pragma once

#include "../workload.h"

#include <chrono>

namespace berth::command {

std::vector<std::string> bench_part_names();

// Each times its part on those devices, and prints what the other returned.
Json bench_kernels(berth_runtime *runtime, const Devices &devices, const Options &options);
void print_kernels(const Json &results);
Json bench_calls(berth_runtime *runtime, const Devices &devices, const Options &options);
void print_calls(const Json &results);
Json bench_starts(berth_runtime *runtime, const Devices &devices, const Options &options);
void print_starts(const Json &results);
Json bench_choice(berth_runtime *runtime, const Devices &devices, const Options &options);
void print_choice(const Json &results);
// Time against size, from bench_choice's results, as SVG.
std::string plot(const Json &results);

// Gives the mean seconds of that many repeats.
using Timer = std::function<double(uint32_t repeats)>;

template <class Work> double seconds_of(Work &&work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work> Timer timer_of(Work work) {
  return [work](uint32_t repeats) {
    return seconds_of([&] {
             for (uint32_t i = 0; i < repeats; ++i) work();
           }) /
           repeats;
  };
}

// The median of several means for each. They take turns, so that a change in the machine's load falls on all alike.
std::vector<double> measure(const std::vector<Timer> &timers, int rounds = 5, double round_seconds = 0.02);
double median(std::vector<double> values);

// With the other sizes as they usually are for a standard kernel: a square matrix, or a table that fits a cache.
Shape usual_shape(std::string_view kernel, int64_t items);

inline bool is_gpu(const berth_device &device) { return device.info->kind <= BERTH_INTEGRATED_GPU; }

} // namespace berth::command
