// An open device: the programs loaded on it, its memory, and the lanes that calls take turns to use.
#pragma once

#include "execution/cache.h"
#include "execution/lane.h"
#include "memory/pinned.h"
#include "memory/timeline.h"
#include "trace/trace.h"

namespace berth {

// What all of a runtime's devices share.
struct HostSide {
  explicit HostSide(const Trace &trace) : trace(trace) {}

  const Trace &trace;
  Pool pool;
  PinnedMemory pinned;
  // Frees some memory of that device's hardware, and waits until the deadline for other work to let go of some. False
  // if there is no more to be had.
  std::function<bool(Context &, Timeline::Deadline)> make_room;
};

class Context : public std::enable_shared_from_this<Context> {
public:
  // `native` is a context of the program's to work in, or null.
  Context(std::shared_ptr<Driver> driver, uint32_t index, const std::string &id, const Cache &cache, HostSide &host,
          void *native);

  // A driver that cannot give back what it was given is found out before it has the program's data.
  void check_transfers();

  // Loads the image the first time. `origin` has its function, if it is machine code.
  berth_program *program(const Signature &signature, const Image &image, const Plugin *origin);

  // Device memory. If there is not enough, room is made.
  Heap::Lease allocate(uint64_t bytes, bool may_wait = true);
  Block allocate_block(uint32_t kind, uint64_t bytes);
  sdk::Owner<berth_memory *> import(void *address, uint64_t bytes, berth_role role) {
    return driver_->import(handle_.get(), address, bytes, role);
  }
  sdk::Owner<berth_queue *> make_queue();
  // Frees the device memory that nothing is using. False if there was none.
  bool trim() { return heap_.trim(); }
  // Frees the staging memory likewise.
  void close_lanes();

  // Calls `work` with a lane, and waits for what it queued. A lane whose work fails is destroyed.
  template <class Work> void with_lane(Work &&work) {
    std::unique_ptr<Lane> lane = take_lane();
    work(*lane);
    lane->finish();
    give_back(std::move(lane));
  }
  void upload(berth_memory *to, uint64_t offset, const void *from, uint64_t bytes);
  void download(void *to, berth_memory *from, uint64_t offset, uint64_t bytes);

  // As in <berth/abi/native.h>. The first sets `is_read_only` if the memory is.
  sdk::Owner<berth_memory *> wrap_memory(void *handle, uint64_t bytes, bool &is_read_only);
  sdk::Owner<berth_queue *> wrap_queue(void *handle);
  void *handle_of(berth_memory *memory);
  void *handle_of(berth_queue *queue);
  bool is_within(void *native);
  // Waits for the program's own work in this context, if the API can.
  void await_program();

  // From now on nothing in its memory is trusted.
  void lose(const std::string &reason);
  bool is_lost() const { return is_lost_.load(std::memory_order_relaxed) || !driver_->is_usable(); }
  // The caller holds os::lock_state().
  std::string loss() const {
    return is_lost_ ? loss_ : "its driver belongs to the process that this one was forked from";
  }

  // Traces some work on this device, for as long as the result lives.
  auto span(const char *category, const char *name, uint64_t bytes = 0) const {
    return Trace::Span(host.trace, [=, this] {
      Trace::Event event{category, name, {{"device", id}}};
      if (bytes != 0) event.details.emplace_back("bytes", bytes);
      return event;
    });
  }

  Driver &driver() const { return *driver_; }
  bool has(uint32_t flag) const { return (device.info.flags & flag) != 0; }

private:
  sdk::Owner<berth_program *> load(const Signature &signature, const Image &image, const Plugin *origin);
  void keep_code(const std::string &key, berth_program *program);
  std::unique_ptr<Lane> take_lane();
  void give_back(std::unique_ptr<Lane> lane);

  std::shared_ptr<Driver> driver_;

public:
  const std::string id;
  const Description &device;
  HostSide &host;

private:
  const Cache &cache_;
  const std::string cache_key_;
  sdk::Owner<berth_context *> handle_;
  os::Gate loading_;
  std::map<const Image *, sdk::Owner<berth_program *>> programs_;
  Heap heap_;
  std::vector<std::unique_ptr<Lane>> idle_;
  std::atomic<bool> is_lost_{false};
  std::string loss_;
};

} // namespace berth
