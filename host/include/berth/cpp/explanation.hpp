// Which device would run a call, and why each other one would not.
#pragma once

#include <berth/api/explain.h>
#include <berth/cpp/owner.hpp>

namespace berth {
inline namespace v1 {

// A range of candidates, in the order of choice.
class Explanation : public Owner<const berth_explanation, berth_free_explanation> {
public:
  Explanation() = default;
  static Explanation adopt(const Runtime &runtime, const berth_explanation *handle) { return {runtime, handle}; }

  // A device id, or null if nothing can run the call.
  const char *chosen() const noexcept { return get() != nullptr ? get()->chosen : nullptr; }
  size_t size() const noexcept { return get() != nullptr ? get()->count : 0; }
  const berth_candidate *const *begin() const noexcept { return get() != nullptr ? get()->candidates : nullptr; }
  const berth_candidate *const *end() const noexcept { return begin() + size(); }

private:
  using Owner::Owner;
};

} // namespace v1
} // namespace berth
