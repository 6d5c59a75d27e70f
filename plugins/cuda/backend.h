// The CUDA backend, on the driver API. It links only what driver 11.4 has.
#pragma once

#include <berth/plugin.hpp>

#include <cuda.h>

#include <vector>

namespace berth::cuda {

// `call` names the driver's function, and `detail` is added to the message.
[[noreturn]] void fail(CUresult result, const char *call, std::string_view detail);
inline void check(CUresult result, const char *call, std::string_view detail = {}) {
  if (result != CUDA_SUCCESS) fail(result, call, detail);
}

struct Device : sdk::Device {
  CUdevice handle = 0;
};

struct Instance {
  explicit Instance(const berth_instance_options &options);
  sdk::Location locate(uint32_t kind, void *handle) const;

  static constexpr bool has_addresses = true;
  std::vector<Device> devices;
};

// The device's primary context, which cudart and other libraries in the process share. It is never reset.
class Context {
public:
  Context(Instance &instance, uint32_t device);
  CUcontext handle() const { return handle_.get(); }
  void await() const;

  // Makes the context current, and puts the caller's own back afterwards.
  class Scope {
  public:
    explicit Scope(CUcontext context);
    explicit Scope(const Context &context) : Scope(context.handle()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();
  };

  // An owner that destroys the handle with this context current.
  template <class Handle> sdk::Owner<Handle> own(Handle handle, CUresult (*destroy)(Handle)) const {
    return {handle, [this, destroy](Handle owned) {
              if (cuCtxPushCurrent(handle_.get()) != CUDA_SUCCESS) return;
              destroy(owned);
              CUcontext ours = nullptr;
              cuCtxPopCurrent(&ours);
            }};
  }

private:
  sdk::Owner<CUcontext> handle_;
};

struct Memory {
  Memory(Context &context, uint32_t kind, uint64_t size);
  Memory(Context &context, void *host, uint64_t size, berth_role role);
  Memory(Context &context, sdk::Native given, uint64_t size);
  char *host() const { return static_cast<char *>(pinned.get()); }
  void *native() const { return reinterpret_cast<void *>(device.get()); }

  static constexpr bool is_read_only = false;
  sdk::Owner<CUdeviceptr> device; // Of pinned memory too, as kernels see it.
  sdk::Owner<void *> pinned;

private:
  void map();
};

struct Program {
  Program(Context &context, const berth_image &image);
  uint32_t max_group_threads() const { return static_cast<uint32_t>(max_threads); }

  sdk::Owner<CUmodule> module;
  CUfunction function = nullptr;
  std::array<uint32_t, 3> group;
  int max_threads = 0;
};

// A launch's arguments, as the driver takes them. It keeps its room, so that a launch allocates nothing.
class Parameters {
public:
  void **pack(const berth_launch &launch);

private:
  std::vector<uint64_t> values_;
  std::vector<void *> pointers_;
};

struct Queue {
  explicit Queue(Context &context);
  Queue(Context &context, sdk::Native given);
  void *native() const { return stream.get(); }
  void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) const;
  void launch(Program &program, const berth_launch &launch);

  // Calls a function that is given this queue's stream or one of its events. Driver 580 takes the context from those,
  // which saves the 45 ns of making it current. One that does not refuses the call, and has then done nothing.
  template <class Call> CUresult with_context(Call &&call) {
    if (!needs_context) {
      const CUresult result = call();
      needs_context = result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_INVALID_HANDLE;
      if (!needs_context) return result;
    }
    const Context::Scope scope(context);
    return call();
  }

  Context &context;
  sdk::Owner<CUstream> stream;
  std::vector<sdk::Owner<CUevent>> spare_events;
  size_t event_count = 0;
  Parameters parameters;
  bool needs_context = false;
};

// A graph that is one chain of kernels.
class Recording {
public:
  explicit Recording(Queue &queue);
  void set_launch(uint32_t index, Program &program, const berth_launch &launch);
  void replay();

private:
  Queue &queue_;
  sdk::Owner<CUgraph> graph_;
  std::vector<CUgraphNode> nodes_;
  sdk::Owner<CUgraphExec> executable_;
};

struct Event {
  explicit Event(Queue &queue);
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;
  ~Event() { queue.spare_events.push_back(std::move(event)); }
  void wait(uint64_t timeout_ns) const;

  Queue &queue;
  sdk::Owner<CUevent> event;
};

struct Backend {
  using Instance = cuda::Instance;
  using Context = cuda::Context;
  using Memory = cuda::Memory;
  using Program = cuda::Program;
  using Queue = cuda::Queue;
  using Event = cuda::Event;
  using Recording = cuda::Recording;
};

} // namespace berth::cuda
