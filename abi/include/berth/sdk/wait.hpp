// A wait with a timeout, for APIs that can only ask whether work is done.
#pragma once

#include <berth/sdk/error.hpp>

#include <chrono>
#include <thread>

namespace berth::sdk {

inline Error timed_out() { return {BERTH_ERROR_TIMEOUT, "the device did not finish before the deadline"}; }

// Spins at first, since most work is short, and then sleeps between questions.
template <class Done> void poll(uint64_t timeout_ns, Done &&done) {
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (static_cast<uint64_t>(waited.count()) >= timeout_ns) throw timed_out();
    if (waited > std::chrono::milliseconds(1)) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

} // namespace berth::sdk
