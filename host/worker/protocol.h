// What the host and a helper process say to each other in shared memory. The helper's handles cross as plain numbers,
// which the host only hands back. Both sides come from one build, so nothing here is versioned.
#pragma once

#include "os/shared.h"
#include "signature/call.h"

namespace berth::worker {

enum class Op : uint32_t {
  // On the control channel, each with a reply. The comments give `words`, and then the reply's value.
  create_context,  // device -> context
  destroy_context, // context
  load,            // context, offset, size of a SharedImage -> program, and its limit on threads
  unload,          // program
  export_code,     // program, offset, capacity -> size
  allocate,        // context, kind, size, offset of the shared pages if pinned -> memory
  release,         // memory
  create_queue,    // context, offset of the queue's channel -> queue
  destroy_queue,   // queue
  // On a queue's channel. Only `wait` has a reply, which also reports the first failure of the others.
  copy,              // to, offset, from, offset, size
  launch,            // program
  record_event,      // a number that the host chose
  destroy_event,     // that number
  wait,              // that number
  set_launch,        // program, a number that the host chose for a recording, index
  replay,            // that number
  destroy_recording, // that number
  stop
};

struct alignas(64) Command {
  Op op;
  std::array<uint64_t, 5> words;
  berth_launch launch;
  std::array<berth_launch_arg, max_launch_args> args;
};

struct Reply {
  // A driver that scribbles on these pages is unlikely to keep this right.
  uint64_t expected_seal(uint32_t number) const {
    return ((number * 0x9E3779B97F4A7C15 + static_cast<uint32_t>(status)) * 0xBF58476D1CE4E5B9 + value) *
               0x94D049BB133111EB +
           extra + 1;
  }

  berth_status status;
  uint32_t extra;
  uint64_t value, seal;
};

// Commands are numbered from 1. One host thread at a time writes them, and one thread of the helper reads them.
struct Channel {
  static constexpr uint32_t capacity = 256;

  os::Counter sent;  // The number of the last command written.
  os::Counter taken; // Of the last one carried out.
  os::Counter answered;
  Reply reply;
  berth_error error;
  std::array<Command, capacity> commands;
};

// A berth_image. Its parts follow, each padded to 8 bytes after a NUL: bytes, compiled code, format, entry, and the
// path of the library that has its function.
struct SharedImage {
  berth_image image;
  std::array<berth_launch_arg, max_launch_args> parameters;
  std::array<uint64_t, 5> sizes;
  uint64_t function_offset; // From that library's base.
};

} // namespace berth::worker
