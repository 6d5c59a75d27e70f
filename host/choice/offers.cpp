#include "choice/offers.h"

#include "runtime/runtime.h"

#include <cmath>

namespace berth {
namespace {

// Guesses at how long a call takes are on the hopeful side, so that a device that might win is tried, and then timed.
constexpr double launch_seconds = 8e-6, bus_bytes_per_second = 50e9, thread_bytes_per_second = 10e9;
constexpr double discrete_speedup = 30, other_speedup = 4;
// Another route to hardware that has been timed is not likely to be much faster.
constexpr double other_route = 0.9;
// Guesses at setting up, until that has been timed.
constexpr double probe_seconds = 0.12, open_seconds = 0.18, load_seconds = 0.005, moved_bytes_per_second = 20e9;
// A start that once took longer than this was most likely the first since the machine booted.
constexpr double most_setup_seconds = 2;
// Beside a call of this length, choosing costs little.
constexpr double small_seconds = 20e-6;

double known_or(const Estimate &estimate, double guess) {
  return estimate.is_measured() ? std::min(estimate.value(), most_setup_seconds) : guess;
}

bool may_be_one(const Offer &a, const Offer &b) {
  const Device *const first = a.runner->device, *const second = b.runner->device;
  return !a.runner->is_home && !b.runner->is_home &&
         (first == nullptr || second == nullptr || same_hardware(first->description, second->description));
}

bool is_resting(const Offer &offer) { return offer.route != nullptr && offer.route->rested < offer.route->rest; }

const void *place_of(const Offer &offer) { return offer.runner->backend; }

} // namespace

Offers::Offers(Kernel &kernel, const Call &call, const Allows &allows)
    : shape(call.shape()), kernel_(kernel), call_(call), timings_(kernel.habits.timings),
      machine_(kernel.runtime.timings), field_(field_of(kernel)), items_(static_cast<double>(call.item_count())),
      threads_(kernel.runtime.host.pool.threads()) {
  list.reserve(field_->runners.size());
  for (const Field::Runner &runner : field_->runners) {
    const auto usable = std::ranges::find_if(runner.routes, [&](const auto &each) {
      return (!allows || allows(*each.first)) && each.first->longest_slice(call) != 0;
    });
    if (usable != runner.routes.end()) list.push_back({&runner, usable->first, usable->second});
    else if (runner.device == nullptr) list.push_back({&runner, nullptr, runner.subject});
  }
  timings_.read_once();
  machine_.read_once();
  const auto lock = os::lock_state();
  leave_to_other_ranks();
  count_traffic();
  for (Offer &offer : list) offer.runner->is_home ? price_home(offer) : price_other(offer);
  for (Offer &offer : list) {
    if (!offer.is_settled && !offer.runner->is_home) guess_other(offer);
    price_setup(offer);
  }
}

// Another rank's GPU is not so much as tried while an equal one with an earlier turn can take the call.
void Offers::leave_to_other_ranks() {
  for (size_t i = list.size(); i-- > 0;) {
    const Seat &seat = list[i].runner->seat;
    const auto precedes = [&](const Offer &other) {
      const Seat &earlier = other.runner->seat;
      return earlier.equals > 1 && earlier.group == seat.group && earlier.turn < seat.turn && !is_resting(other);
    };
    if (seat.turn != 0 && std::ranges::any_of(list, precedes)) list.erase(list.begin() + static_cast<ptrdiff_t>(i));
  }
}

void Offers::count_traffic() {
  for (size_t i = 0; i < call_.arg_count(); ++i) {
    const berth_launch_arg &array = call_.args[i];
    if (array.role == BERTH_SCALAR) continue;
    const auto bytes = static_cast<double>(array.size);
    traffic_.all += array.role == BERTH_INOUT ? 2 * bytes : bytes;
    if (call_.is_resident(i)) continue;
    if (array.role != BERTH_OUT) traffic_.up += bytes;
    if (array.role != BERTH_IN) traffic_.down += bytes;
  }
}

// No device other than the CPU can take less.
double Offers::least_seconds() const {
  return launch_seconds + std::max(std::max(traffic_.up, traffic_.down) / bus_bytes_per_second,
                                   (traffic_.up + traffic_.down) / (threads_ * thread_bytes_per_second));
}

Estimate *Offers::estimate_of(const Offer &offer) {
  return offer.route != nullptr ? &timings_.at(shape, offer.subject) : timings_.best_of(shape, offer.subject);
}

void Offers::price_home(Offer &offer) {
  const Estimate &estimate = *estimate_of(offer);
  offer.is_settled = estimate.is_settled();
  offer.basis = offer.is_settled ? Offer::measured : estimate.sample > 0 ? Offer::sampled : Offer::guessed;
  offer.wants_sample = !offer.is_settled && estimate.sample == 0;
  offer.run = estimate.sample > 0 ? estimate.sample * items_ : traffic_.all / (threads_ * thread_bytes_per_second);
  if (offer.is_settled || (estimate.is_measured() && estimate.value() * items_ < offer.run))
    offer.run = estimate.value() * items_;
}

void Offers::price_other(Offer &offer) {
  const Estimate *const estimate = estimate_of(offer);
  if (estimate == nullptr || !estimate->is_measured()) return;
  offer.basis = Offer::measured;
  offer.is_settled = estimate->is_settled();
  offer.run = estimate->value() * items_;
}

void Offers::guess_other(Offer &offer) const {
  const Device *const device = offer.runner->device;
  const bool may_be_discrete = device == nullptr || device->description.info.kind == BERTH_DISCRETE_GPU;
  double guess = home() != nullptr ? home()->run / (may_be_discrete ? discrete_speedup : other_speedup) : 0;
  guess = std::max(guess, least_seconds());
  double sibling = INFINITY;
  bool follows = false;
  for (const Offer &other : list) {
    if (&other == &offer || !may_be_one(offer, other)) continue;
    if (other.is_settled) sibling = std::min(sibling, other.run * other_route);
    follows = follows || (&other < &offer && other.is_settled);
    offer.waits = offer.waits || (&other < &offer && !other.is_settled && offer.basis == Offer::guessed);
  }
  guess = follows ? sibling : std::min(guess, sibling);
  offer.run = offer.basis == Offer::measured ? std::min(offer.run, guess) : guess;
}

double Offers::move_seconds(const Offer &offer, const Buffer &buffer) {
  const Field::Runner &runner = *offer.runner;
  auto [down, up] = buffer.moves_to(runner.device);
  if (runner.device == nullptr) up = buffer.bytes();
  const double per_byte = known_or(machine_.at(Timings::move, runner.subject), 1 / moved_bytes_per_second);
  return (down != 0 ? launch_seconds : 0) + (up != 0 ? launch_seconds : 0) + static_cast<double>(down + up) * per_byte;
}

void Offers::price_setup(Offer &offer) {
  const Field::Runner &runner = *offer.runner;
  const auto add = [&](double seconds, double repaid) {
    offer.setup += seconds;
    offer.owed += seconds * std::max(1 - repaid, 0.0);
  };
  if (!runner.is_home) {
    const double repaid = runner.backend->repaid;
    if (runner.device == nullptr) add(known_or(machine_.at(Timings::probe, runner.subject), probe_seconds), repaid);
    if (runner.device == nullptr || !runner.device->is_open())
      add(known_or(machine_.at(Timings::open, runner.backend_subject), open_seconds), repaid);
    if (offer.route == nullptr || !offer.route->has_loaded)
      add(known_or(timings_.at(Timings::load, runner.backend_subject), load_seconds),
          offer.route != nullptr ? std::max(offer.route->repaid, repaid) : repaid);
  }
  each_of(call_.resident, [&](size_t i) {
    const Buffer &buffer = Buffer::of(call_, i);
    // What the program read and wrote since the last call, it is likely to read and write after this one.
    if (!runner.is_home && buffer.program_bytes != 0)
      offer.run += launch_seconds + static_cast<double>(buffer.program_bytes) / moved_bytes_per_second;
    if (!buffer.is_overwritten(call_.args[i]))
      add(move_seconds(offer, buffer), buffer.wanted_on == place_of(offer) ? buffer.repaid : 0);
  });
  // Hardware that is running and has the data need not wait for its betters.
  if (offer.setup == 0 && call_.resident != 0) offer.waits = false;
}

const Offer *Offers::best(double spent) const {
  const auto total = [&](const Offer &offer) { return offer.total() + (offer.route == nullptr ? spent : 0); };
  const Offer *best = nullptr;
  const auto lock = os::lock_state();
  for (const Offer &offer : list) {
    if (offer.waits || is_resting(offer)) continue;
    if (best == nullptr || total(offer) < total(*best)) best = &offer;
  }
  return best;
}

void Offers::repay(const Offer &offer, double share) {
  const Field::Runner &runner = *offer.runner;
  if (runner.device == nullptr || !runner.device->is_open()) runner.backend->repaid += share;
  if (offer.route != nullptr) offer.route->repaid += share;
  each_of(call_.resident, [&](size_t i) {
    Buffer &buffer = Buffer::of(call_, i);
    if (runner.device != nullptr && buffer.is_on(runner.device)) return;
    buffer.repaid = (std::exchange(buffer.wanted_on, place_of(offer)) == place_of(offer) ? buffer.repaid : 0) + share;
  });
}

void Offers::learn(const Offer &chosen, double seconds) {
  auto lock = os::lock_state();
  Estimate &estimate = *estimate_of(chosen);
  estimate.observe(seconds, items_);
  const double took = estimate.value() * items_;
  if (chosen.runner->is_home && estimate.is_settled() && took < std::min(least_seconds(), small_seconds))
    kernel_.habits.note_small(shape, *chosen.route);
  chosen.route->rest = chosen.route->rested = 0;

  // What this call lost by not going elsewhere goes to the device whose setup it pays off soonest.
  const double cost = chosen.is_settled ? std::max(took, chosen.run) : took;
  const Offer *missed = nullptr;
  double share = 0;
  for (const Offer &offer : list) {
    if (&offer == &chosen) continue;
    if (is_resting(offer)) ++offer.route->rested;
    if (Estimate *const other = estimate_of(offer); other != nullptr && offer.basis != Offer::guessed)
      other->pass_over(offer.run / took);
    if (offer.waits || offer.setup == 0 || (cost - offer.run) / offer.setup <= share) continue;
    share = (cost - offer.run) / offer.setup;
    missed = &offer;
  }
  if (missed != nullptr) repay(*missed, share);
  each_of(call_.resident, [&](size_t i) { Buffer::of(call_, i).program_bytes = 0; });
  lock.unlock();
  timings_.note_work(seconds);
}

} // namespace berth
