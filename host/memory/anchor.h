// The one place of a buffer that the program can reach by itself. Berth cannot know when the program writes there, so
// such a buffer has no other copy, and its calls run there.
#pragma once

#include "runtime/device.h"

namespace berth {

struct Anchor {
  std::string place() const { return device != nullptr ? device->id : "the host"; }
  bool allows(const Device &other) const { return device != nullptr ? device == &other : other.in_place(); }

  Device *device = nullptr; // Null on the host, as is the context.
  std::shared_ptr<Context> context = {};
  void *handle = nullptr;
  bool is_read_only = false;
};

// That of any of the call's buffers, or null. Throws ERROR_ARGUMENT if they are in different places, if one that is
// read-only is written, or if one overlaps another array and either is written.
const Anchor *find_anchor(const Call &call);
inline const Anchor *anchor_of(const Call &call) { return call.resident != 0 ? find_anchor(call) : nullptr; }

} // namespace berth
