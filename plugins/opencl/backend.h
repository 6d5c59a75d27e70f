// The OpenCL backend, through the ICD loader. It links only OpenCL 1.2.
#pragma once

#include <berth/plugin.hpp>

#include <CL/cl.h>

#include <cstring>
#include <mutex>
#include <span>
#include <vector>

namespace berth::opencl {

// Throws unless `result` is success. `call` names the driver's function.
void check(cl_int result, const char *call);

// Owns what `create`, whose last parameter is its result code, returns.
template <class Handle, class Create, class... Args>
sdk::Owner<Handle> make(const char *call, cl_int (*release)(Handle), Create create, Args... args) {
  cl_int result = CL_SUCCESS;
  Handle handle = create(args..., &result);
  check(result, call);
  return {handle, release};
}

// The answer of a clGet...Info function as a string, or "" if it has none.
template <class Get, class... Args> std::string query_text(Get get, Args... args) {
  size_t size = 0;
  if (get(args..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  return get(args..., size, text.data(), nullptr) == CL_SUCCESS ? text.c_str() : "";
}

cl_int drain_and_release(cl_command_queue queue);

struct Device : sdk::Device {
  cl_platform_id platform = nullptr;
  cl_device_id handle = nullptr;
  std::string build_options;
  // A launch that fails once it has started breaks the whole context, so that every later command fails too. True of
  // NVIDIA's driver 580.
  bool failures_stick = false;
};

struct Instance {
  explicit Instance(const berth_instance_options &options);
  static void list_drivers(berth_driver_visitor visit, void *user);
  sdk::Location locate(uint32_t kind, void *handle) const;

  static constexpr bool has_addresses = false;
  std::vector<Device> devices;
};

struct Context {
  Context(Instance &instance, uint32_t index);
  Context(Instance &instance, uint32_t index, sdk::Native given);
  void *native() const { return handle.get(); }
  sdk::Owner<cl_command_queue> make_queue() const;

  const Device &device;
  sdk::Owner<cl_context> handle;
  sdk::Owner<cl_command_queue> mapping_queue;
};

// Pinned memory is a buffer that stays mapped. Copies use its address, and never the buffer itself. What a device that
// shares the host's memory imports is not mapped, so that kernels can use it.
struct Memory {
  Memory(Context &context, uint32_t kind, uint64_t size);
  Memory(Context &context, void *host, uint64_t size, berth_role role);
  Memory(Context &context, sdk::Native given, uint64_t size);
  char *host() const { return static_cast<char *>(mapping.get()); }
  void *native() const { return buffer.get(); }
  sdk::Owner<cl_mem> region(uint64_t offset, uint64_t size) const;

  sdk::Owner<cl_mem> buffer;
  sdk::Owner<void *> mapping;
  bool may_change = false; // Imported, and the host may write to it between launches.
  // Of the program's own buffer, which may be a part of another, and may end short of a launch's rounded size.
  bool is_read_only = false;
  cl_mem parent = nullptr;
  uint64_t origin = 0, limit = UINT64_MAX;

private:
  void map(Context &context, uint64_t size);
};

struct Program {
  Program(Context &context, const berth_image &image);
  uint32_t max_group_threads() const { return static_cast<uint32_t>(max_threads); }
  std::string export_code() const;

  sdk::Owner<cl_program> program;
  sdk::Owner<cl_kernel> kernel;
  std::mutex launching; // A kernel's arguments are shared state until the enqueue has copied them.
  std::array<size_t, 3> group;
  size_t max_threads = 0;
};

struct Queue {
  explicit Queue(Context &context) : device(context.device), handle(context.make_queue()) {}
  Queue(Context &context, sdk::Native given);
  void *native() const { return handle.get(); }
  void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size);
  void launch(Program &program, const berth_launch &launch);
  void read_back(const berth_launch &launch);
  template <class Enqueue, class... Args> void enqueue(const char *call, Enqueue function, Args... args);

  const Device &device;
  sdk::Owner<cl_command_queue> handle;
  // The commands since the last event. A command may fail without failing those after it, so each is checked.
  std::vector<sdk::Owner<cl_event>> commands;
  bool is_shared = false;  // The program may add commands of its own.
  bool has_unseen = false; // A launch with no event has followed the last of `commands`.
};

struct Event {
  explicit Event(Queue &queue);
  void wait(uint64_t timeout_ns) const;

  std::vector<sdk::Owner<cl_event>> commands;
};

struct Backend {
  using Instance = opencl::Instance;
  using Context = opencl::Context;
  using Memory = opencl::Memory;
  using Program = opencl::Program;
  using Queue = opencl::Queue;
  using Event = opencl::Event;
};

} // namespace berth::opencl
