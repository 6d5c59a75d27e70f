// The part of a buffer that shares it with the program.
#include "memory/store.h"

namespace berth {
namespace {

// A range of addresses, or of one handle, which means something only among those of the same context.
struct Extent {
  const Context *context = nullptr;
  uintptr_t start = 0, size = 0;

  bool overlaps(const Extent &other) const {
    return context == other.context && size != 0 && other.size != 0 && start < other.start + other.size &&
           other.start < start + size;
  }
};

Extent extent_of(const Call &call, size_t position) {
  const berth_launch_arg &array = call.args[position];
  if (call.is_host_array(position)) return {nullptr, reinterpret_cast<uintptr_t>(array.value.host), array.size};
  const Anchor *const anchor = call.is_resident(position) ? Buffer::of(call, position).anchor() : nullptr;
  if (anchor == nullptr) return {};
  const bool is_address = anchor->context == nullptr || anchor->context->driver().has_addresses();
  return {anchor->context.get(), reinterpret_cast<uintptr_t>(anchor->handle), is_address ? array.size : 1};
}

} // namespace

const Anchor *find_anchor(const Call &call) {
  const std::vector<Parameter> &parameters = call.signature->parameters;
  const auto refuse = [&](const std::string &problem, const char *remedy = "") {
    throw Error(BERTH_ERROR_ARGUMENT, concat(call.signature->name, ": ", problem), remedy);
  };
  const Anchor *first = nullptr;
  const Parameter *first_array = nullptr;
  each_of(call.resident, [&](size_t i) {
    const Anchor *const anchor = Buffer::of(call, i).anchor();
    const Parameter &array = parameters[i];
    if (anchor == nullptr) return;
    if (first == nullptr) std::tie(first, first_array) = std::pair(anchor, &array);
    if (anchor->context != first->context)
      refuse(concat(first_array->name, " is shared on ", first->place(), ", and ", array.name,
                    anchor->device == first->device ? " in another context there" : " on " + anchor->place()),
             anchor->device == first->device ? "wrap a handle of the program's context before sharing any of Berth's"
                                             : "pass one of them as an array or an ordinary buffer");
    if (anchor->is_read_only && array.is_written()) refuse(concat(array.name, " is written, but is read-only"));
    for (size_t j = 0; j < parameters.size(); ++j)
      if (j != i && (array.is_written() || parameters[j].is_written()) &&
          extent_of(call, i).overlaps(extent_of(call, j)))
        refuse(concat("the arrays ", array.name, " and ", parameters[j].name, " overlap, and ",
                      (array.is_written() ? array : parameters[j]).name, " is written"));
  });
  return first;
}

void Buffer::wrap(Anchor anchor) {
  Block block{.size = bytes()};
  if (anchor.context == nullptr) block.host = {static_cast<char *>(anchor.handle), nullptr};
  else block.memory = anchor.context->wrap_memory(anchor.handle, bytes(), anchor.is_read_only);
  settle_in(std::move(anchor), Heap::unpooled(std::move(block)));
}

const Anchor &Buffer::share(Device *device) {
  const std::lock_guard moving(moving_);
  if (anchor_) {
    if (anchor_->device != device) refuse_move();
    return *anchor_;
  }
  const Hold hold(*this);
  Anchor anchor{device, device != nullptr ? device->shared_context(nullptr) : nullptr};
  Heap::Lease lease;
  if (device == nullptr) {
    anchor.handle = bring_home(true);
    (os::lock_state(), lease.swap(host_));
  } else {
    Copy &copy = bring(*device, anchor.context, true);
    // The program's writes to an alias would be undone by the host's copy.
    if (copy.lease == nullptr) {
      lease = anchor.context->allocate(bytes());
      anchor.context->upload(lease->memory.get(), 0, bring_home(true), bytes());
    }
    anchor.handle = anchor.context->handle_of((lease != nullptr ? lease : copy.lease)->memory.get());
    if (lease == nullptr) (os::lock_state(), lease.swap(copy.lease));
  }
  return settle_in(std::move(anchor), std::move(lease));
}

const Anchor &Buffer::settle_in(Anchor anchor, Heap::Lease lease) {
  Heap::Lease host; // These two are left with what it had, which is freed after the lock is released.
  std::list<Copy> copies;
  if (anchor.context == nullptr) host = std::move(lease);
  else copies.push_back({anchor.device, anchor.context, std::move(lease), {}, true});
  const auto lock = os::lock_state();
  host_.swap(host);
  copies_.swap(copies);
  note_change();
  for (Copy &copy : copies_) copy.serial = version;
  host_valid_ = anchor.context == nullptr;
  is_blank_ = false;
  return anchor_.emplace(std::move(anchor));
}

void Buffer::refuse_move() const {
  throw Error(BERTH_ERROR_ARGUMENT,
              concat("the buffer is shared with the program on ", anchor_->place(), ", and stays there"),
              "copy it with berth_read_buffer");
}

berth_memory *Buffer::anchored_on(const Context *context) {
  if (context != anchor_->context.get()) refuse_move();
  const auto lock = os::lock_state();
  if (context->is_lost())
    throw Error(BERTH_ERROR_DATA_LOST, concat("the buffer is lost with ", anchor_->place(), ": ", context->loss()));
  return copies_.front().memory();
}

void Buffer::transfer_anchored(const std::function<void(Context &, berth_memory *)> &transfer) {
  Context &context = *anchor_->context;
  berth_memory *const memory = anchored_on(&context);
  try {
    context.await_program();
    transfer(context, memory);
  } catch (const Error &error) {
    anchor_->device->note_failure(&context, error);
    throw;
  }
}

} // namespace berth
