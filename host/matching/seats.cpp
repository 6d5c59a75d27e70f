#include "matching/seats.h"

#include <tuple>

namespace berth {
namespace {

struct Hardware {
  const Description *first; // Its first-ranked route, which speaks for it.
  uint32_t group;
  std::string address = {};
  std::optional<std::array<uint8_t, 16>> uuid = {};
};

// Cards of one model report a little less memory if they drive a display or have ECC on.
bool are_equal(const Description &a, const Description &b) {
  const auto [least, most] = std::minmax(a.info.memory_bytes, b.info.memory_bytes);
  return a.info.kind == b.info.kind && a.info.vendor == b.info.vendor && a.target == b.target &&
         most - least <= most / 12;
}

} // namespace

std::vector<Seat> assign_seats(std::span<const Description *const> gpus, uint32_t local_rank) {
  std::vector<Hardware> pieces;
  std::vector<size_t> piece_of;
  uint32_t groups = 0;
  for (const Description *gpu : gpus) {
    auto piece = std::ranges::find_if(pieces, [&](const Hardware &each) { return same_hardware(*each.first, *gpu); });
    if (piece == pieces.end()) {
      const auto equal =
          std::ranges::find_if(pieces, [&](const Hardware &each) { return are_equal(*each.first, *gpu); });
      piece = pieces.insert(piece, {gpu, equal != pieces.end() ? equal->group : groups++});
    }
    if (piece->address.empty()) piece->address = gpu->pci_address;
    if (!piece->uuid) piece->uuid = gpu->uuid;
    piece_of.push_back(static_cast<size_t>(piece - pieces.begin()));
  }

  // Ranks must agree, though their APIs or their CUDA_VISIBLE_DEVICES may list the GPUs in different orders.
  const auto place = [&](size_t i) { return std::tuple(pieces[i].address, pieces[i].uuid, i); };
  std::vector<Seat> seats;
  for (const size_t own : piece_of) {
    uint32_t equals = 1, position = 0;
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (i == own || pieces[i].group != pieces[own].group) continue;
      ++equals;
      if (place(i) < place(own)) ++position;
    }
    seats.push_back({pieces[own].group, equals, (position + equals - local_rank % equals) % equals});
  }
  return seats;
}

} // namespace berth
