#include "memory/buffer.h"

#include "memory/store.h"

namespace berth {
namespace {

thread_local int own_holds = 0;

std::string only_had(const Device &device, std::string_view trouble) {
  return concat("only ", device.id, " had it, and ", trouble);
}

} // namespace

Buffer::Buffer(Store &store, berth_type type, int64_t count) : BufferShape{type, count}, store(store) {}

Buffer::~Buffer() {
  (os::lock_state(), store.buffers.erase(this));
  // The program's own work may still be using memory that is about to go back to the heap.
  if (is_anchored_apart() && !copies_.empty() && copies_.front().lease.get_deleter().heap != nullptr)
    guard([&] { anchor_->context->await_program(); }, [](auto...) {});
}

void Buffer::hold(int change) {
  holds_ += change;
  own_holds += change;
}

size_t Buffer::holds_of_this_thread() { return static_cast<size_t>(own_holds); }

void Buffer::note_change() { version = ++store.clock; }

Buffer::Copy *Buffer::find(const Context *context) {
  const auto found = std::ranges::find(copies_, context, [](const Copy &copy) { return copy.context.get(); });
  return found != copies_.end() ? &*found : nullptr;
}

// Reads from whichever device has the content. The caller holds `moving_`.
void Buffer::fetch(void *to, uint64_t offset, uint64_t size) {
  for (;;) {
    auto lock = os::lock_state();
    const auto source = std::ranges::find_if(copies_, [&](const Copy &copy) { return is_valid(copy); });
    if (source == copies_.end())
      throw Error(BERTH_ERROR_DATA_LOST, "the buffer's content is lost: " + loss(), "write all of the buffer again");
    lock.unlock();
    try {
      return source->context->download(to, source->memory(), offset, size);
    } catch (const Error &error) {
      if (error.code == BERTH_ERROR_OUT_OF_MEMORY) throw;
      source->device->note_failure(source->context.get(), error);
      spoil(source->context.get(), only_had(*source->device, error.what()));
    }
  }
}

char *Buffer::bring_home(bool keeps) {
  if (host_ == nullptr) {
    Heap::Lease lease = store.host_heap.take(bytes());
    (os::lock_state(), host_.swap(lease));
  }
  char *const host = host_->host.get();
  if (!keeps || (os::lock_state(), host_valid_)) return host;
  if ((os::lock_state(), is_blank_)) std::memset(host, 0, bytes());
  else fetch(host, 0, bytes());
  const auto lock = os::lock_state();
  note_change();
  host_valid_ = true;
  is_blank_ = false;
  repaid = 0;
  return host;
}

char *Buffer::on_host(bool keeps) {
  if (is_anchored_apart()) refuse_move();
  if (const auto lock = os::lock_state(); last_place_ = nullptr, host_valid_) return host_->host.get();
  const std::lock_guard moving(moving_);
  return bring_home(keeps);
}

berth_memory *Buffer::on(Device &device, const std::shared_ptr<Context> &context, bool keeps) {
  if (anchor_) return anchored_on(context.get());
  const std::lock_guard moving(moving_);
  return bring(device, context, keeps).memory();
}

// The caller holds `moving_`.
Buffer::Copy &Buffer::bring(Device &device, const std::shared_ptr<Context> &context, bool keeps) {
  Copy *copy = (os::lock_state(), find(context.get()));
  if (copy == nullptr) {
    // Each would keep a dead worker's memory and descriptors.
    discard([](const Copy &each) { return each.context->is_lost(); }, 1);
    std::list<Copy> made;
    copy = &made.emplace_back(Copy{&device, context});
    if (context->has(BERTH_DEVICE_SHARES_MEMORY))
      copy->alias = context->import(bring_home(false), binding_bytes(bytes()), BERTH_INOUT);
    if (copy->alias.get() == nullptr) copy->lease = context->allocate(bytes());
    const auto lock = os::lock_state();
    copy->serial = ++store.clock;
    copies_.splice(copies_.end(), made);
  }
  const bool moves = keeps && !(os::lock_state(), is_valid(*copy));
  const char *const host = moves ? bring_home(true) : nullptr;
  if (moves && copy->lease != nullptr) {
    const os::Clock::time_point start = os::Clock::now();
    context->upload(copy->memory(), 0, host, bytes());
    store.note_move(device, bytes(), os::seconds_since(start));
  }
  const auto lock = os::lock_state();
  note_change();
  if (moves) repaid = 0;
  copy->is_valid = copy->is_valid || (moves && copy->lease != nullptr);
  copy->last_used = ++store.clock;
  last_place_ = context.get();
  return *copy;
}

void Buffer::note_written(const Context *place) {
  const auto lock = os::lock_state();
  note_change();
  host_valid_ = place == nullptr || find(place)->lease == nullptr;
  for (Copy &copy : copies_) copy.is_valid = !host_valid_ && copy.context.get() == place;
  is_blank_ = false;
}

void Buffer::spoil(const Context *place, const std::string &reason) {
  if (anchor_) return;
  const auto lock = os::lock_state();
  note_change();
  Copy *const copy = find(place);
  (copy != nullptr && copy->lease != nullptr ? copy->is_valid : host_valid_) = false;
  loss_ = reason;
}

void Buffer::lose(const std::string &reason) {
  if (anchor_) return; // The program may mend it without telling.
  const auto lock = os::lock_state();
  for (Copy &copy : copies_) copy.is_valid = false;
  note_change();
  host_valid_ = is_blank_ = false;
  loss_ = reason;
}

void Buffer::write(uint64_t offset, uint64_t size, const void *from) {
  const Hold hold(*this);
  if (is_anchored_apart())
    return transfer_anchored([&](Context &context, berth_memory *own) { context.upload(own, offset, from, size); });
  const std::lock_guard moving(moving_);
  const bool is_whole = size == bytes();
  // The next call is likely to run where the last one did.
  Copy *copy = nullptr;
  if (const auto lock = os::lock_state(); program_bytes += size, (copy = find(last_place_)) != nullptr)
    if (copy->lease == nullptr || copy->context->is_lost() || !(is_whole || copy->is_valid)) copy = nullptr;
  if (copy != nullptr) {
    try {
      copy->context->upload(copy->memory(), offset, from, size);
      return note_written(copy->context.get());
    } catch (const Error &error) {
      copy->device->note_failure(copy->context.get(), error);
      // What is in the range is about to be replaced, so the rest is still good if the device is.
      if (error.code != BERTH_ERROR_OUT_OF_MEMORY) spoil(copy->context.get(), only_had(*copy->device, error.what()));
    }
  }
  store.pool.copy(bring_home(!is_whole) + offset, from, size);
  note_written(nullptr);
}

void Buffer::read(uint64_t offset, uint64_t size, void *to) {
  const Hold hold(*this);
  if (is_anchored_apart())
    return transfer_anchored([&](Context &context, berth_memory *own) { context.download(to, own, offset, size); });
  const std::lock_guard moving(moving_);
  auto lock = os::lock_state();
  program_bytes += size;
  const bool is_blank = is_blank_, is_here = host_valid_;
  lock.unlock();
  if (is_blank) std::memset(to, 0, size);
  else if (is_here) store.pool.copy(to, host_->host.get() + offset, size);
  else fetch(to, offset, size);
}

char *Buffer::map(berth_role role) {
  const Hold hold(*this);
  char *const host = on_host(role != BERTH_OUT);
  if (role != BERTH_IN) note_written(nullptr);
  (os::lock_state(), program_bytes += bytes());
  return host;
}

std::string Buffer::loss() const {
  const auto lost =
      std::ranges::find_if(copies_, [](const Copy &copy) { return copy.is_valid && copy.context->is_lost(); });
  return lost != copies_.end() ? only_had(*lost->device, lost->context->loss()) : loss_;
}

bool Buffer::is_idle(int holds) const {
  return holds_ <= holds &&
         std::ranges::all_of(uses_, [](const Use &use) { return use.timeline->has_landed(use.launch); });
}

// The caller holds `moving_`, and so many holds.
void Buffer::discard(const std::function<bool(const Copy &)> &unwanted, int holds) {
  std::list<Copy> discarded; // Destroyed after the lock is released.
  const auto lock = os::lock_state();
  note_change();
  loss_ = loss();
  for (auto copy = copies_.begin(); is_idle(holds) && copy != copies_.end();)
    if (const auto at = copy++; unwanted(*at)) discarded.splice(discarded.end(), copies_, at);
}

bool Buffer::evict(const Context &context) {
  const std::unique_lock moving(moving_, std::try_to_lock);
  auto lock = os::lock_state();
  const Copy *const copy = moving ? find(&context) : nullptr;
  if (copy == nullptr || anchor_ || !is_idle()) return false;
  const bool is_needed = is_valid(*copy);
  note_change();
  is_leaving_ = true;
  lock.unlock();
  const sdk::Owner<Buffer *> at_end(this, [](Buffer *buffer) { (os::lock_state(), buffer->is_leaving_ = false); });
  if (is_needed) bring_home(true);
  discard([&](const Copy &each) { return &each == copy; });
  return (os::lock_state(), find(&context)) == nullptr;
}

void Buffer::trim() {
  const std::lock_guard moving(moving_);
  discard([](const Copy &copy) { return copy.context->is_lost() || (copy.lease != nullptr && !copy.is_valid); });
  Heap::Lease stale; // Given back after the lock is released.
  const auto lock = os::lock_state();
  if (!host_valid_ && is_idle() &&
      std::ranges::none_of(copies_, [](const Copy &copy) { return copy.lease == nullptr; }))
    stale.swap(host_);
}

bool Buffer::is_on(const Device *device) const {
  if (device == nullptr || device->in_place()) return host_valid_ || is_blank_;
  return std::ranges::any_of(copies_, [&](const Copy &copy) { return copy.device == device && is_valid(copy); });
}

std::pair<uint64_t, uint64_t> Buffer::moves_to(const Device *device) const {
  if (is_on(device)) return {0, 0};
  const bool is_apart =
      device != nullptr && !device->in_place() && (device->description.info.flags & BERTH_DEVICE_SHARES_MEMORY) == 0;
  return {is_on(nullptr) ? 0 : bytes(), is_apart ? bytes() : 0};
}

Buffer::Copy *Buffer::ready_on(const Context &context, bool writes) {
  Copy *ready = nullptr;
  for (Copy &copy : copies_) {
    if (copy.context.get() == &context) ready = &copy;
    else if (writes && copy.is_valid) return nullptr;
  }
  if (ready == nullptr || is_leaving_ || !is_valid(*ready) || (writes && host_valid_ && ready->lease != nullptr))
    return nullptr;
  last_place_ = &context;
  return ready;
}

} // namespace berth
