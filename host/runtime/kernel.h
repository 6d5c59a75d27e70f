// A kernel as a runtime keeps it: its images, and their verdicts on each device, worked out once.
#pragma once

#include "choice/habits.h"
#include "execution/task.h"
#include "matching/verdict.h"
#include "runtime/device.h"

#include <berth/api/inventory.h>

namespace berth {

class Runtime;

// An image, and where it came from.
struct KernelImage {
  Image image;
  const Plugin *origin = nullptr;                            // Null if it was registered from memory.
  std::shared_ptr<const std::vector<uint64_t>> storage = {}; // Then this holds its bytes.
  std::string name = {};
  berth_image_info info = {};
  std::optional<ImageFacts> facts = {}; // Read when a device first loads its format.
  std::string damage = {};              // Why they could not be.
};

// An image on a device.
struct Route {
  Route(Device &device, const KernelImage &source, Verdict verdict);

  // `matched`, unless a load has since told better.
  Verdict verdict() const;
  bool is_open() const { return !refused_.load(std::memory_order_relaxed) && !device.is_retired(); }

  // How many items of the last axis it can take at once. 0 if it cannot take the call.
  int64_t longest_slice(const Call &call) const {
    if (!is_open()) return 0;
    return takes_any_size ? call.length() : berth::longest_slice(call, source.image, device.description.info);
  }

  // Loads the image. If the device refuses it, that is remembered.
  berth_program *load(Context &context, const Signature &signature);

  Device &device;
  const KernelImage &source;
  const Verdict matched;
  const bool takes_any_size;

  // An in-place device keeps one context for good, so its calls find these without a lock.
  std::atomic<Context *> context{nullptr};
  std::atomic<berth_program *> program{nullptr};
  Pace pace;

  // For the automatic choice, and guarded by os::lock_state().
  bool has_loaded = false;
  double repaid = 0;             // How much of its load the calls that did without it have paid for.
  uint32_t rest = 0, rested = 0; // After a failure it sits this many choices out, and has done so many.

private:
  std::atomic<bool> refused_{false};
  std::optional<Verdict> settled_;
};

using Routes = std::vector<Route *>;

class Kernel {
public:
  Kernel(Runtime &runtime, Signature signature);

  // The routes that are not rejected, to the devices of one tier of the filter, best first.
  const Routes &candidates(size_t tier) {
    const Routes *const cached = tiers_[tier].load(std::memory_order_acquire);
    return cached != nullptr ? *cached : find_candidates(tier);
  }
  size_t tier_count() const { return tiers_.size(); }

  // A route for each image in a format that the device loads, best first.
  Routes routes_to(Device &device);
  // Those of them that are not rejected.
  const Routes &fitting(Device &device);
  const berth_image_info *image_at(size_t index) const;

  // The caller of these three holds os::lock_state().
  // Whether the backend is worth asking for devices of that tier.
  bool could_use(const Backend &backend, size_t tier) const;
  void add(KernelImage image);
  void forget_candidates();

  Runtime &runtime;
  const Signature signature;
  berth_kernel_info info{};
  std::vector<berth_parameter_info> parameters;
  uint32_t array_positions = 0;      // As bits.
  std::atomic<uint64_t> revision{0}; // Changes when there may be new routes.
  Habits habits;

private:
  const Routes &find_candidates(size_t tier);
  const Routes &keep(Routes routes);
  Verdict judge(KernelImage &source, const Device &device);

  std::deque<KernelImage> images_;
  std::map<std::pair<const Device *, const KernelImage *>, Route> routes_;
  std::vector<std::atomic<const Routes *>> tiers_;
  std::map<const Device *, const Routes *> fitting_;
  std::deque<Routes> lists_; // Every list that was handed out: a call may still be reading an old one.
};

} // namespace berth
