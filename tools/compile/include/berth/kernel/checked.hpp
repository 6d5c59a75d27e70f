// The memory of a generated reference image. It catches an index outside an array, a race between items, and
// output that is read before it is written or is never written.
#pragma once

#include <berth/kernel/native.hpp>

#include <algorithm>
#include <vector>

namespace berth::checked {

enum Access : uint64_t { read = 1, write = 2, atomic = 4 };

// Who is running: an item, by its number in row-major order; one turn of an `each`; or the group's own code.
class Actor {
public:
  void become_item(int64_t number, int64_t position) {
    id_ = 2 * static_cast<uint64_t>(number) + 2;
    cover(position, 1);
  }
  // The positions on the last axis that it works for.
  void cover(int64_t position, int64_t count) {
    first = position;
    end = position + count;
  }
  void become_turn() { id_ = 2 * ++turns_ + 1; }
  uint64_t id() const { return id_; }

  int64_t first = 0, end = 0;

  static constexpr uint64_t several = 0;
  static std::string name(uint64_t id) {
    return id == several ? "other items" : id % 2 == 0 ? concat("item ", id / 2 - 1) : "a turn of `each` or `once`";
  }

private:
  uint64_t id_ = 1, turns_ = 0;
};

inline void check_index(const char *place, const char *name, int64_t index, int64_t size, Access access) {
  if (index < 0 || index >= size)
    kernel_fault(concat(place, ": ", access == read ? "a read of " : "a write to ", name, "[", index,
                        "] is outside its extent, ", size));
}

// For each element of one array: who has touched it, and how.
class History {
public:
  History(const char *name, int64_t size, berth_role role)
      : name_(name), size_(size), role_(role), marks_(role != BERTH_IN ? static_cast<size_t>(size) : 0) {}

  // The array is sliced: each of `count` positions has an equal part, and `extra` elements follow.
  void slice(int64_t count, int64_t extra) {
    stride_ = (size_ - extra) / count;
    extra_ = extra;
  }

  int64_t touch(const char *place, int64_t index, Access access, const Actor &actor) {
    check_index(place, name_, index, size_, access);
    if (stride_ != 0 && (index < actor.first * stride_ || index >= actor.end * stride_ + extra_))
      kernel_fault(concat(place, ": ", name_, "[", index, "] is outside the part that belongs to position ",
                          actor.first, ", so ", name_, " cannot be 'sliced'"));
    if (role_ == BERTH_IN) return index;
    uint64_t &mark = marks_[static_cast<size_t>(index)];
    const uint64_t before = mark & 7, owner = mark >> 3;
    if (role_ == BERTH_OUT && before == 0 && access != write)
      kernel_fault(concat(place, ": ", name_, "[", index,
                          "] is read before it is written; it is 'out', so make it 'inout' to read it"));
    const bool is_own = before == 0 || owner == actor.id();
    if (!is_own && (before != access || access == write))
      kernel_fault(concat(place, ": a race on ", name_, "[", index, "]: ", Actor::name(actor.id()),
                          access == read ? " reads" : " writes", " it, and it was ",
                          before == read ? "read" : "written", " by ", Actor::name(owner)));
    mark = (is_own ? actor.id() : Actor::several) << 3 | before | access;
    return index;
  }

  // Shared memory passes from item to item between blocks.
  void forget() { std::fill(marks_.begin(), marks_.end(), 0); }

  void check_written() const {
    const auto missed = std::find(marks_.begin(), marks_.end(), 0);
    if (missed != marks_.end())
      kernel_fault(concat(name_, "[", missed - marks_.begin(),
                          "] is never written; it is 'out', so write all of it or make it 'inout'"));
  }

private:
  const char *name_;
  int64_t size_;
  int64_t stride_ = 0, extra_ = 0;
  berth_role role_;
  std::vector<uint64_t> marks_;
};

} // namespace berth::checked
