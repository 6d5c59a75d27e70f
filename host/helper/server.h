// The worker's side of the proxy: carries out the host's commands on the real backend.
#pragma once

#include "execution/pool.h"
#include "loading/driver.h"
#include "worker/protocol.h"

namespace berth::helper {

// The host knows each of these objects by its address.
template <class Object> Object &object_at(uint64_t handle) { return *reinterpret_cast<Object *>(handle); }

struct Context {
  Driver &driver;
  bool in_place; // Then this process stands in for the device's memory and queues.
  sdk::Owner<berth_context *> handle;
  Pool pool;
};

struct Memory {
  // Whether the backend could not import the pages, so that they are copied to and from pinned memory of its own.
  bool is_mirrored() const { return pages.data != nullptr && pages.data != host; }

  os::Region pages; // What the host takes for pinned memory.
  sdk::Owner<berth_memory *> handle;
  char *host = nullptr; // Of pinned memory, or of any on an in-place device.
  std::unique_ptr<char[]> stand_in;
};

using Program = sdk::Owner<berth_program *>;

// Calls `carry_out` for each command, until it returns false.
void read_commands(worker::Channel &channel, const std::function<bool(worker::Command &, uint32_t number)> &carry_out);
// Replies with what `work` sets in the reply, or with what it throws.
void answer(worker::Channel &channel, uint32_t number, const std::function<void(worker::Reply &)> &work);

// Serves a queue's channel until the host stops it.
void serve_queue(Context &context, berth_queue *queue, worker::Channel &channel);
// Serves the control channel for good.
void serve(Driver &driver);

} // namespace berth::helper
