#include "queue/repeats.h"

namespace berth {

void Repeats::keep(const Kernel &kernel, std::span<const berth_arg> args, std::span<const Claim> claims,
                   const berth_launch &launch, uint64_t *status_use) {
  Repeat *repeat = find(kernel, args);
  if (repeat == nullptr) repeat = &all_[last_ = count_ < all_.size() ? count_++ : oldest_++ % all_.size()];
  repeat->kernel = nullptr; // Until it is whole.
  repeat->revision = kernel.revision;
  repeat->free_scalars = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    const Parameter &parameter = kernel.signature.parameters[i];
    const auto uses_it = [&](const Formula &condition) { return condition.uses(i); };
    if (!parameter.is_array() && !parameter.is_size && std::ranges::none_of(kernel.signature.conditions, uses_it))
      repeat->free_scalars |= 1U << i;
  }
  repeat->given.assign_range(args);
  repeat->claims.assign_range(claims);
  repeat->args.assign(launch.args, launch.args + launch.arg_count);
  repeat->launch = launch;
  repeat->launch.args = repeat->args.data();
  repeat->status_use = status_use;
  repeat->kernel = &kernel;
}

} // namespace berth
