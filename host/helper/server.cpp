#include "helper/server.h"

#include "helper/witness.h"
#include "os/child.h"

#include <dlfcn.h>
#include <link.h>

namespace berth::helper {
namespace {

using namespace worker;

os::Region map(uint64_t offset, uint64_t size) { return {os::shared_descriptor, offset, size, false}; }

struct Queue {
  os::Region pages;
  sdk::Owner<berth_queue *> handle;
  std::jthread thread;
};

template <class Object> uint64_t hand_over(std::unique_ptr<Object> object) {
  return reinterpret_cast<uintptr_t>(object.release());
}

uint64_t create_context(Driver &driver, uint32_t index) {
  const berth_device_info &device = driver.devices.at(index).info;
  berth_context *handle = nullptr;
  driver.call(&berth_backend::create_context, driver.instance(), index, &handle);
  if (!is_gpu(device.kind)) expect_kernels();
  return reinterpret_cast<uintptr_t>(new Context{
      driver, (device.flags & BERTH_DEVICE_IN_PLACE) != 0, driver.own(handle, &berth_backend::destroy_context), {}});
}

berth_function find_function(const char *path, uint64_t offset) {
  void *const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  link_map *loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0)
    throw Error(BERTH_ERROR_INCOMPATIBLE, dlerror());
  return reinterpret_cast<berth_function>(loaded->l_addr + offset);
}

void load(Context &context, const os::Region &pages, Reply &reply) {
  const auto &shared = *reinterpret_cast<const SharedImage *>(pages.data);
  std::array<const char *, 5> parts{pages.data + sizeof shared};
  for (size_t i = 1; i < parts.size(); ++i) parts[i] = parts[i - 1] + round_up(shared.sizes[i - 1] + 1, 8);
  berth_image image = shared.image;
  image.bytes = parts[0];
  image.compiled = image.compiled != nullptr ? parts[1] : nullptr;
  image.format = parts[2];
  image.entry = parts[3];
  image.function = image.function != nullptr ? find_function(parts[4], shared.function_offset) : nullptr;
  image.parameters = shared.parameters.data();
  berth_program *handle = nullptr;
  berth_program_limits limits{sizeof limits, 0};
  context.driver.call(&berth_backend::load, context.handle.get(), &image, &handle, &limits);
  reply.value = hand_over(std::make_unique<Program>(context.driver.own(handle, &berth_backend::unload)));
  reply.extra = limits.max_group_threads;
}

uint64_t export_code(Driver &driver, const Program &program, uint64_t offset, uint64_t capacity) {
  const os::Region pages = capacity != 0 ? map(offset, capacity) : os::Region();
  uint64_t size = 0;
  if (driver.can_export_code())
    driver.call(&berth_backend::export_code, program.get(), static_cast<void *>(pages.data), capacity, &size);
  return size;
}

uint64_t allocate(Context &context, uint32_t kind, uint64_t size, uint64_t offset) {
  auto memory = std::make_unique<Memory>();
  if (kind == BERTH_MEMORY_PINNED) {
    memory->pages = map(offset, size);
    memory->host = memory->pages.data;
    if (!context.in_place)
      memory->handle = context.driver.import(context.handle.get(), memory->host, size, BERTH_INOUT);
    if (context.in_place || memory->handle.get() != nullptr) return hand_over(std::move(memory));
  }
  if (context.in_place) {
    memory->stand_in = std::make_unique_for_overwrite<char[]>(size);
    memory->host = memory->stand_in.get();
  } else {
    berth_memory *handle = nullptr;
    void *host = nullptr;
    context.driver.call(&berth_backend::allocate, context.handle.get(), kind, size, &handle, &host);
    memory->handle = context.driver.own(handle, &berth_backend::release);
    memory->host = static_cast<char *>(host);
  }
  return hand_over(std::move(memory));
}

uint64_t create_queue(Context &context, uint64_t offset) {
  auto queue = std::make_unique<Queue>();
  queue->pages = map(offset, sizeof(Channel));
  if (berth_queue *handle = nullptr; !context.in_place) {
    context.driver.call(&berth_backend::create_queue, context.handle.get(), &handle);
    queue->handle = context.driver.own(handle, &berth_backend::destroy_queue);
  }
  queue->thread = std::jthread(serve_queue, std::ref(context), queue->handle.get(),
                               std::ref(*reinterpret_cast<Channel *>(queue->pages.data)));
  return hand_over(std::move(queue));
}

void carry_out(Driver &driver, const Command &command, Reply &reply) {
  const auto [handle, a, b, c, d] = command.words;
  switch (command.op) {
  case Op::create_context: reply.value = create_context(driver, static_cast<uint32_t>(handle)); break;
  case Op::load: load(object_at<Context>(handle), map(a, b), reply); break;
  case Op::export_code: reply.value = export_code(driver, object_at<Program>(handle), a, b); break;
  case Op::allocate: reply.value = allocate(object_at<Context>(handle), static_cast<uint32_t>(a), b, c); break;
  case Op::create_queue: reply.value = create_queue(object_at<Context>(handle), a); break;
  case Op::destroy_context: delete &object_at<Context>(handle); break;
  case Op::unload: delete &object_at<Program>(handle); break;
  case Op::release: delete &object_at<Memory>(handle); break;
  case Op::destroy_queue: delete &object_at<Queue>(handle); break;
  default: throw Error(BERTH_ERROR_DEVICE_LOST, "its worker process read a corrupt command");
  }
}

} // namespace

void read_commands(Channel &channel, const std::function<bool(Command &, uint32_t)> &carry_out) {
  for (uint32_t taken = 0;; channel.taken.set(taken)) {
    while (channel.sent.await_change(taken, {}) == taken) {
    }
    ++taken;
    if (!carry_out(channel.commands[taken % Channel::capacity], taken)) return;
  }
}

void answer(Channel &channel, uint32_t number, const std::function<void(Reply &)> &work) {
  Reply reply{};
  reply.status = guard_plugin(&channel.error, [&] { work(reply); });
  reply.seal = reply.expected_seal(number);
  channel.reply = reply;
  channel.answered.set(number);
}

void serve(Driver &driver) {
  const os::Region pages = map(0, sizeof(Channel));
  auto &channel = *reinterpret_cast<Channel *>(pages.data);
  read_commands(channel, [&](const Command &command, uint32_t number) {
    answer(channel, number, [&](Reply &reply) { carry_out(driver, command, reply); });
    return true;
  });
}

} // namespace berth::helper
