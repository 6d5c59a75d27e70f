#include "memory/store.h"

#include "os/pages.h"
#include "runtime/runtime.h"

namespace berth {
namespace {

constexpr uint64_t most_idle_host_bytes = 1 << 30, least_timed_bytes = 1 << 20;
constexpr int64_t most_elements = int64_t{1} << 52;

Block allocate_on_host(uint64_t bytes) { return {os::map_pages(bytes), {}, bytes}; }

} // namespace

Store::Store(Runtime &runtime)
    : runtime(runtime), pool(runtime.host.pool),
      host_heap(allocate_on_host, std::min(os::physical_memory() / 16, most_idle_host_bytes), 0) {
  runtime.host.make_room = std::bind_front(&Store::make_room, this);
}

std::shared_ptr<Buffer> Store::create(berth_type type, int64_t count) {
  if (type_named(type_name(type)) == 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("the type is ", type, ", which is not one such as BERTH_F32"));
  if (count < 0 || count >= most_elements)
    throw Error(BERTH_ERROR_ARGUMENT, concat("a buffer cannot have ", count, " elements"));
  // Other threads find it through weak_from_this(), which is set only after its constructor has returned.
  auto buffer = std::make_shared<Buffer>(*this, type, count);
  const auto lock = os::lock_state();
  buffer->version = ++clock;
  buffers.insert(buffer.get());
  return buffer;
}

std::vector<std::shared_ptr<Buffer>> Store::all() {
  std::vector<std::shared_ptr<Buffer>> alive;
  const auto lock = os::lock_state();
  alive.reserve(buffers.size());
  for (Buffer *buffer : buffers)
    if (std::shared_ptr<Buffer> held = buffer->weak_from_this().lock()) alive.push_back(std::move(held));
  return alive;
}

std::vector<std::shared_ptr<Context>> Store::open_contexts() {
  std::vector<std::shared_ptr<Context>> contexts;
  for (Device *device : runtime.inventory.devices([](const Backend &backend) { return backend.surveyed; }))
    if (std::shared_ptr<Context> context = device->open_context()) contexts.push_back(std::move(context));
  return contexts;
}

bool Store::make_room(Context &needy, Timeline::Deadline deadline) {
  const auto competes = [&](const Context &other) {
    return &other == &needy || same_hardware(other.device, needy.device);
  };
  if (needy.trim()) return true;
  for (const std::shared_ptr<Context> &context : open_contexts())
    if (competes(*context) && context->trim()) return true;

  struct Victim {
    std::pair<bool, uint64_t> worth; // Those that are out of date go first, and then those longest unused.
    Buffer *buffer;
    std::shared_ptr<Context> context;
  };
  const std::vector<std::shared_ptr<Buffer>> alive = all();
  std::vector<Victim> victims;
  for (const std::shared_ptr<Buffer> &buffer : alive) {
    const auto lock = os::lock_state();
    for (const Buffer::Copy &copy : buffer->copies())
      if (copy.lease != nullptr && buffer->anchor() == nullptr && competes(*copy.context))
        victims.push_back({{copy.is_valid, copy.last_used}, buffer.get(), copy.context});
  }
  std::ranges::sort(victims, {}, &Victim::worth);
  for (const Victim &victim : victims) {
    if (!victim.buffer->evict(*victim.context)) continue;
    victim.context->trim();
    return true;
  }
  if (!deadline || os::Clock::now() > *deadline || victims.size() <= Buffer::holds_of_this_thread()) return false;
  // Others are using them. A queue knows that its launches are over only once somebody waits for them.
  const os::Clock::time_point soon = os::Clock::now() + std::chrono::milliseconds(1);
  for (const Victim &victim : victims) {
    const std::vector<Buffer::Use> uses = (os::lock_state(), victim.buffer->uses());
    for (const Buffer::Use &use : uses) use.timeline->await(use.launch, soon);
  }
  std::this_thread::sleep_until(soon);
  return true;
}

void Store::trim() {
  for (const std::shared_ptr<Buffer> &buffer : all()) buffer->trim();
  for (const std::shared_ptr<Context> &context : open_contexts()) {
    context->close_lanes();
    context->trim();
  }
  host_heap.trim();
}

void Store::lose_writes(const Timeline &timeline, uint64_t since, const std::string &reason) {
  for (const std::shared_ptr<Buffer> &buffer : all())
    if ((os::lock_state(), buffer->has_launched_write(timeline, since))) buffer->lose(reason);
}

void Store::note_move(const Device &device, uint64_t bytes, double seconds) {
  if (bytes >= least_timed_bytes)
    runtime.timings.observe(Timings::move, Subject::of(device), seconds, static_cast<double>(bytes));
}

} // namespace berth
