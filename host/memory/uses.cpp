// The part of a buffer that orders the work of queues on it.
#include "memory/buffer.h"

namespace berth {

Buffer::Use &Buffer::use_by(Timeline &timeline, bool writes) {
  const auto own = std::ranges::find(uses_, &timeline, [](const Use &use) { return use.timeline.get(); });
  const auto conflicts = [&](const Use &use) { return use.timeline.get() != &timeline && (writes || use.write != 0); };
  if (own == uses_.end() || std::ranges::any_of(uses_, conflicts)) note_change();
  if (own != uses_.end()) return *own;
  std::erase_if(uses_, [](const Use &use) { return use.timeline->has_reached(use.any); });
  return uses_.emplace_back(Use{timeline.shared_from_this()});
}

bool Buffer::must_follow(const Timeline *own, bool writes, std::vector<Moment> *moments) const {
  bool must = false;
  for (const Use &use : uses_) {
    const uint64_t number = writes ? use.any : use.write;
    if (use.timeline.get() == own || use.timeline->has_reached(number)) continue;
    must = true;
    if (moments != nullptr) moments->push_back({use.timeline, number});
  }
  return must;
}

bool Buffer::has_launched_write(const Timeline &timeline, uint64_t since) const {
  return std::ranges::any_of(
      uses_, [&](const Use &use) { return use.timeline.get() == &timeline && use.launched_write >= since; });
}

void Buffer::await_queues(bool writes) {
  std::vector<Moment> moments;
  (os::lock_state(), must_follow(nullptr, writes, &moments));
  for (const auto &[timeline, number] : moments) {
    if (timeline->await(number, {})) continue;
    auto lock = os::lock_state();
    const bool was_to_change = !timeline->has_reached(use_by(*timeline, false).write);
    std::erase_if(uses_, [&timeline = timeline](const Use &use) { return use.timeline == timeline; });
    note_change();
    lock.unlock();
    if (was_to_change) lose("a queue was still to write it when this process was forked");
  }
}

} // namespace berth
