// Whether one call's sizes fit an image and a device, and how to cut the call so that they do. Pure functions.
#pragma once

#include "matching/description.h"
#include "matching/image.h"
#include "matching/verdict.h"
#include "signature/call.h"

namespace berth {

inline int64_t groups_for(int64_t items, int64_t tile) { return items <= tile ? items > 0 : (items + tile - 1) / tile; }

// What an array takes on a device: a binding is never empty, and ends on a multiple of 16 bytes.
inline uint64_t binding_bytes(uint64_t bytes) { return round_up(std::max<uint64_t>(bytes, 1), 16); }

// Whether no call can be too large for the pair, so that none needs checking.
bool takes_any_size(const Image &image, const berth_device_info &device);

// How many items of the last axis can run at once: all of them, fewer if the call must be sliced, or 0 if it
// cannot run at all.
int64_t longest_slice(const Call &call, const Image &image, const berth_device_info &device);

// `count` items of the last axis, less what would leave a slice ending in the middle of a group, or the next one at an
// offset in a buffer that cannot be bound. 0 if there is no such slice.
int64_t whole_tiles(const Call &call, const Image &image, int64_t count);

// The same decision as longest_slice, in words.
Verdict fit(const Call &call, const Image &image, std::string_view id, const berth_device_info &device);

// The greatest count from 0 to `most` that `accepts`, which holds for all counts up to some point.
template <class Accepts> int64_t greatest_count(int64_t most, Accepts &&accepts) {
  if (accepts(most)) return most;
  int64_t good = 0;
  for (int64_t bad = most; bad - good > 1;) {
    const int64_t middle = good + (bad - good) / 2;
    (accepts(middle) ? good : bad) = middle;
  }
  return good;
}

// Calls `launch` with each berth_launch, its ranges and groups set, that is needed to cover the items from `begin`
// to `end` with no more than `max_groups` in any one.
template <class Launch>
void split_launch(const Items &begin, const Items &end, const Size3 &tile, const uint32_t (&max_groups)[3],
                  Launch &&launch) {
  berth_launch part{};
  part.struct_size = sizeof part;
  const auto along = [&](size_t axis, auto &&inner) {
    const int64_t step = int64_t{max_groups[axis] != 0 ? max_groups[axis] : UINT32_MAX} * tile[axis];
    for (part.begin[axis] = begin[axis]; part.begin[axis] < end[axis]; part.begin[axis] += step) {
      part.end[axis] = std::min(part.begin[axis] + step, end[axis]);
      part.groups[axis] = static_cast<uint32_t>(groups_for(part.end[axis] - part.begin[axis], tile[axis]));
      inner();
    }
  };
  along(2, [&] { along(1, [&] { along(0, [&] { launch(part); }); }); });
}

} // namespace berth
