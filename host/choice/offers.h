// When each device would finish a call, and which of them should have it.
#pragma once

#include "choice/field.h"
#include "memory/buffer.h"

namespace berth {

struct Offer {
  enum Basis { guessed, sampled, measured };

  const Field::Runner *runner = nullptr;
  Route *route = nullptr; // Null if the backend has not been asked for its devices.
  Subject subject;
  Basis basis = guessed;
  bool is_settled = false, wants_sample = false;
  bool waits = false; // It has not been timed, and a device that ranks higher and may be the same hardware goes first.
  double run = 0;     // The seconds that each such call would take.
  double setup = 0;   // What would be spent once: to start the driver, load the image and move buffers.
  // What is left of that once the calls that did without this device are counted. Each pays what it lost by that, so a
  // loop wastes at most about the cost of the setup before it gets it.
  double owed = 0;

  double total() const { return run + owed; }
};

class Offers {
public:
  using Allows = std::function<bool(const Route &)>;
  // Starts no driver.
  Offers(Kernel &kernel, const Call &call, const Allows &allows = {});

  // Null if there is none. `spent` is what this call has lost already on backends that had nothing to offer.
  const Offer *best(double spent = 0) const;
  // The CPU's, or null.
  const Offer *home() const { return !list.empty() && list.back().runner->is_home ? &list.back() : nullptr; }

  // For a call that went to `chosen`, and took that long there.
  void learn(const Offer &chosen, double seconds);

  std::vector<Offer> list; // In order of rank, with the CPU last.
  const uint64_t shape;

private:
  struct Traffic {
    double up = 0, down = 0; // The bytes that cross the bus in each call, if the device is not the CPU.
    double all = 0;          // That the kernel reads and writes.
  };

  void leave_to_other_ranks();
  void count_traffic();
  void price_home(Offer &offer);
  void price_other(Offer &offer);
  void guess_other(Offer &offer) const;
  void price_setup(Offer &offer);
  double move_seconds(const Offer &offer, const Buffer &buffer);
  void repay(const Offer &offer, double share);
  Estimate *estimate_of(const Offer &offer);
  double least_seconds() const;

  Kernel &kernel_;
  const Call &call_;
  Timings &timings_, &machine_;
  std::shared_ptr<const Field> field_;
  const double items_, threads_;
  Traffic traffic_;
};

} // namespace berth
