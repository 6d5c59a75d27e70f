#include "choice/chooser.h"

#include "choice/offers.h"
#include "memory/residence.h"
#include "runtime/runtime.h"

namespace berth {
namespace {

constexpr uint32_t longest_rest = 1024;

void sample(Kernel &kernel, const Call &call, const Offers &offers, bool at_any_cost) {
  const Offer &home = *offers.home();
  double seconds = 0;
  // A failure is left for the call itself to meet.
  guard(
      [&] {
        const Residence residence(call, home.route->device, nullptr);
        seconds = sample_in_place(in_place_task(kernel, *home.route), residence.call, at_any_cost);
      },
      [](auto...) {});
  const auto lock = os::lock_state();
  kernel.habits.timings.at(offers.shape, home.subject).sample =
      seconds != 0 ? static_cast<float>(seconds / static_cast<double>(call.item_count())) : Estimate::no_sample;
}

// Returns the seconds that were wasted, if the backend has no device to offer.
double survey(Runtime &runtime, const Field::Runner &runner) {
  const os::Clock::time_point start = os::Clock::now();
  const bool has_devices =
      std::ranges::any_of(runtime.inventory.devices([&](const Backend &backend) { return &backend == runner.backend; }),
                          [](const Device *device) { return takes_part(*device); });
  const double seconds = os::seconds_since(start);
  runtime.timings.observe(Timings::probe, runner.subject, seconds);
  return has_devices ? 0 : seconds;
}

bool run_offer(Attempts &attempts, Offers &offers, const Offer &offer) {
  Kernel &kernel = attempts.kernel;
  Route &route = *offer.route;
  const auto [was_open, was_loaded] = (os::lock_state(), std::pair(route.device.is_open(), route.has_loaded));
  Laps laps;
  const bool is_done = attempts.attempt(route, &laps);
  if (const auto lock = os::lock_state(); !was_open || !is_done) {
    route.device.backend.repaid = 0;
    // A device that keeps failing, as when another program has its memory, must not slow every call.
    if (!is_done) route.rest = std::min(2 * route.rest + 1, longest_rest);
    route.rested = 0;
  }
  if (!is_done) return false;
  const Field::Runner &runner = *offer.runner;
  if (!was_open && !runner.is_home) kernel.runtime.timings.observe(Timings::open, runner.backend_subject, laps.open);
  if (!was_loaded && !runner.is_home) kernel.habits.timings.observe(Timings::load, runner.backend_subject, laps.load);
  offers.learn(offer, laps.run);
  return true;
}

} // namespace

bool is_at_home(const Call &call) {
  bool is_there = true;
  const auto lock = os::lock_state();
  each_of(call.resident, [&](size_t i) { is_there = is_there && Buffer::of(call, i).is_on(nullptr); });
  return is_there;
}

bool choose_and_run(Attempts &attempts) {
  Kernel &kernel = attempts.kernel;
  kernel.habits.forget_small(attempts.call.shape());
  // Each turn learns one more thing, or rules a route out.
  for (double spent = 0;;) {
    Offers offers(kernel, attempts.call, [&](const Route &route) { return attempts.allows(route); });
    const Offer *const best = offers.best(spent);
    if (best == nullptr) return false;
    if (best->route == nullptr) spent += survey(kernel.runtime, *best->runner);
    else if (best->wants_sample && offers.list.size() > 1) sample(kernel, attempts.call, offers, false);
    else if (run_offer(attempts, offers, *best)) return true;
  }
}

Route *settled_choice(Kernel &kernel, const Call &call) {
  const Offers offers(kernel, call);
  const Offer *const best = offers.best();
  return best != nullptr && best->is_settled ? best->route : nullptr;
}

void calibrate(Kernel &kernel, const Call &call) {
  if (anchor_of(call) != nullptr) return; // It has no choice.
  const Offers offers(kernel, call);
  if (offers.home() != nullptr && offers.home()->basis == Offer::guessed) sample(kernel, call, offers, true);
}

} // namespace berth
