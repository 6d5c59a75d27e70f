// One implementation of a kernel, as plain data.
#pragma once

#include "formats/facts.h"
#include "signature/signature.h"

#include <berth/abi/image.h>

namespace berth {

// The priority of a hand-written image. Generated ones have 0 or less.
inline constexpr int32_t native_priority = 1;

struct Image {
  std::string kernel, format, target, entry;
  std::string variant;               // Tells it from its siblings of the same target: "native".
  std::vector<std::string> features; // Needed beyond what its bytes say.
  int32_t priority = 0;              // Of two that fit, the higher wins.
  uint32_t convention = BERTH_CONVENTION;
  Size3 group{1, 1, 1}, tile{1, 1, 1};
  uint32_t index_bits = 32;
  bool takes_base = false;
  std::vector<std::string> assertions; // What each value of the status word means, from 1.
  // The arrays that machine code adds to without atomics, and uses in no other way. Each thread gets a copy.
  std::vector<uint32_t> accumulates;
  Bytes bytes;                      // Owned by whatever brought the image.
  std::optional<uint32_t> function; // In place of bytes: an index into its plugin's functions.

  std::string name() const; // "sm_90 cubin"
  uint64_t group_threads() const { return uint64_t{group[0]} * group[1] * group[2]; }
};

// The arguments of the image's launches, with their roles and types set: the signature's, then the hidden ones.
std::vector<berth_launch_arg> launch_parameters(const Signature &signature, const Image &image);

// All that the image needs, from its bytes and its description. Throws ERROR_INCOMPATIBLE if it is damaged, or
// if it disagrees with the signature or the description.
ImageFacts inspect(const Signature &signature, const Image &image);

// Fills in, from the bytes, what a user need not state about a native image: its target, its group if that is
// all 0, its tile likewise, and whether it takes a base. Throws as inspect does.
void complete_native(const Signature &signature, Image &image);

} // namespace berth
