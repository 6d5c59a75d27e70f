// An array that Berth owns, with a copy in each place where it has been used, and a record of which are up to date.
// What changes is guarded by os::lock_state(), and each function takes that unless it says otherwise.
#pragma once

#include "memory/anchor.h"
#include "memory/timeline.h"

#include <list>

namespace berth {

class Store;

class Buffer : public BufferShape, public std::enable_shared_from_this<Buffer> {
public:
  struct Copy {
    Device *device;
    std::shared_ptr<Context> context;
    Heap::Lease lease = {};
    sdk::Owner<berth_memory *> alias = {}; // In place of a lease: the host's copy, imported.
    bool is_valid = false;                 // Not used for an alias.
    uint64_t serial = 0, last_used = 0;    // The serial tells it from any other copy there has been.

    berth_memory *memory() const { return lease != nullptr ? lease->memory.get() : alias.get(); }
  };
  // The numbers of the last work on one queue that uses it.
  struct Use {
    std::shared_ptr<Timeline> timeline;
    uint64_t any = 0, write = 0;
    uint64_t launch = 0, launched_write = 0; // Those that have reached the driver.
  };
  // While there is one, no copy is freed.
  class Hold {
  public:
    explicit Hold(Buffer &buffer) : buffer_(buffer) { buffer.hold(1); }
    Hold(const Hold &) = delete;
    Hold &operator=(const Hold &) = delete;
    ~Hold() { buffer_.hold(-1); }

  private:
    Buffer &buffer_;
  };

  Buffer(Store &store, berth_type type, int64_t count);
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer();

  static Buffer &of(const Call &call, size_t position) {
    return static_cast<Buffer &>(*static_cast<BufferShape *>(call.args[position].value.host));
  }
  // Whether the call leaves nothing of what the buffer had.
  bool is_overwritten(const berth_launch_arg &as) const { return as.role == BERTH_OUT && as.size == bytes(); }

  // Adds or takes away a hold, for this thread.
  void hold(int change);
  static size_t holds_of_this_thread();

  // Its memory in that place, which is brought up to date if `keeps`. Throws ERROR_DATA_LOST. The caller has a Hold.
  char *on_host(bool keeps);
  berth_memory *on(Device &device, const std::shared_ptr<Context> &context, bool keeps);
  // In these the host is a null context. Every other copy is now out of date; or that one cannot be trusted.
  void note_written(const Context *place);
  void spoil(const Context *place, const std::string &reason);
  void lose(const std::string &reason);

  // For the program, once the queued work that they must follow has ended.
  void write(uint64_t offset, uint64_t size, const void *from);
  void read(uint64_t offset, uint64_t size, void *to);
  char *map(berth_role role);
  // Waits for the queued work that a reader, or a writer, must come after.
  void await_queues(bool writes);

  // Makes a new buffer the program's memory; or shares it, on the host if `device` is null, once no queue uses it.
  void wrap(Anchor anchor);
  const Anchor &share(Device *device);
  // Null unless it is shared. Sharing counts as a write, so this needs no lock.
  const Anchor *anchor() const { return anchor_ ? &*anchor_ : nullptr; }

  // Frees the copy on that context, if nothing is using it. What only it had goes to the host first.
  bool evict(const Context &context);
  // Frees the copies that are out of date.
  void trim();

  // The caller of the rest holds the lock.

  // A null device is the host.
  bool is_on(const Device *device) const;
  // What using it there would move, in bytes: from a device to the host, and from the host to that device.
  std::pair<uint64_t, uint64_t> moves_to(const Device *device) const;
  // The copy that a launch there can use with no more ado: up to date, and if `writes`, the only one that is.
  Copy *ready_on(const Context &context, bool writes);
  const std::list<Copy> &copies() const { return copies_; }
  // For work that is about to use it.
  Use &use_by(Timeline &timeline, bool writes);
  const std::vector<Use> &uses() const { return uses_; }
  // Adds the work on other timelines that a reader, or a writer, must come after. False if there is none.
  bool must_follow(const Timeline *own, bool writes, std::vector<Moment> *moments) const;
  // Whether work with that number or a later one has launched a write.
  bool has_launched_write(const Timeline &timeline, uint64_t since) const;

  Store &store;
  sdk::Owner<void *> origin; // What keeps wrapped memory alive.
  // While this stays the same, so does all that a queue has found out about the buffer. No two buffers share a value.
  uint64_t version = 0;
  // For the automatic choice: what the program has read and written since the last call, and how much of a move to
  // `wanted_on` the calls that did without it have paid for.
  uint64_t program_bytes = 0;
  const void *wanted_on = nullptr;
  double repaid = 0;

private:
  bool is_valid(const Copy &copy) const {
    return !copy.context->is_lost() && (copy.lease ? copy.is_valid : host_valid_);
  }
  bool is_idle(int holds = 0) const;
  std::string loss() const;
  void note_change();
  Copy *find(const Context *context);
  void fetch(void *to, uint64_t offset, uint64_t size);
  char *bring_home(bool keeps);
  Copy &bring(Device &device, const std::shared_ptr<Context> &context, bool keeps);
  const Anchor &settle_in(Anchor anchor, Heap::Lease lease);
  [[noreturn]] void refuse_move() const;
  berth_memory *anchored_on(const Context *context);
  void transfer_anchored(const std::function<void(Context &, berth_memory *)> &transfer);
  bool is_anchored_apart() const { return anchor_ && anchor_->device != nullptr; }
  void discard(const std::function<bool(const Copy &)> &unwanted, int holds = 0);

  std::optional<Anchor> anchor_;
  os::Gate moving_;
  std::atomic<int> holds_{0};
  Heap::Lease host_;
  std::list<Copy> copies_;
  const Context *last_place_ = nullptr; // Of the last call.
  bool host_valid_ = false;
  bool is_blank_ = true;    // All zeros, with no copy to show for it.
  bool is_leaving_ = false; // An eviction is under way, so no queue may launch on it.
  std::string loss_;
  std::vector<Use> uses_;
};

} // namespace berth
