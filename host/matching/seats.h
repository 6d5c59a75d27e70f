// Which of a node's equal GPUs is a rank's own: a pure function of their descriptions.
#pragma once

#include "matching/description.h"

#include <span>
#include <vector>

namespace berth {

// A device's standing for one rank. Every route to one piece of hardware has the same.
struct Seat {
  uint32_t group = 0;  // The same for equal GPUs. Groups are numbered in order of rank.
  uint32_t equals = 1; // How many pieces of hardware the group has.
  uint32_t turn = 0;   // 0 for the rank's own, and from 1 for those that it fails over to.
};

// One for each of `gpus`, which are in order of rank.
std::vector<Seat> assign_seats(std::span<const Description *const> gpus, uint32_t local_rank);

} // namespace berth
