// Makes a berth_backend from C++ classes whose constructors and methods throw berth::Error.
//
// The classes are the nested types of one struct, and mirror abi/backend.h:
//   Instance(const berth_instance_options &), with a vector `devices` of sdk::Device or of a subclass
//   Context(Instance &, uint32_t device)
//   Program(Context &, const berth_image &), with max_group_threads() and optionally export_code()
//   Memory(Context &, uint32_t kind, uint64_t size), with host()
//   Queue(Context &), with copy(to, to_offset, from, from_offset, size) and launch(Program &, launch)
//   Event(Queue &), with wait(timeout_ns)
// A backend that works in place has no Memory, Queue or Event, and its Program is an sdk::Function.
// An Instance may have a static list_drivers(berth_driver_visitor, void *). These add the extensions:
//   Memory(Context &, void *host, uint64_t size, berth_role role)
//   Recording(Queue &), with set_launch(index, Program &, launch) and replay()
//   Instance::locate(kind, handle) and has_addresses, Memory(Context &, sdk::Native, uint64_t size) with is_read_only,
//     Queue(Context &, sdk::Native), and native() in both; optionally Context(Instance &, uint32_t device, sdk::Native)
//     with native(), and Context::await()
#pragma once

#include <berth/plugin.h>
#include <berth/sdk/device.hpp>
#include <berth/sdk/error.hpp>

#include <algorithm>
#include <memory>

namespace berth::sdk {

// The object behind an opaque handle.
template <class Object, class Handle> Object &object(Handle *handle) { return *reinterpret_cast<Object *>(handle); }

// The program of an in-place device: machine code in some plugin.
struct Function {
  template <class Context> Function(Context & /*context*/, const berth_image &image) : call(image.function) {
    if (call == nullptr) throw Error(BERTH_ERROR_INCOMPATIBLE, "the image has no function");
  }
  static uint32_t max_group_threads() { return 0; }

  berth_function call;
};

// One of the program's own handles, and what abi/native.h's `locate` tells of it.
struct Native {
  void *handle;
};
struct Location {
  uint32_t device = BERTH_ANY_DEVICE;
  void *context = nullptr;
};

namespace detail {

template <class Handle, class Object> Handle *hand_over(std::unique_ptr<Object> owned) {
  return reinterpret_cast<Handle *>(owned.release());
}

template <class Object, class Handle> void destroy(Handle *handle) { delete &object<Object>(handle); }

template <class Object, class Parent, class ParentHandle, class Handle>
berth_status create(ParentHandle *parent, Handle **out, berth_error *error) {
  return guard_plugin(error, [&] { *out = hand_over<Handle>(std::make_unique<Object>(object<Parent>(parent))); });
}

template <class T> constexpr void add_instance(berth_backend &table) {
  using Instance = typename T::Instance;
  table.create_instance = [](const berth_instance_options *options, berth_instance **out, berth_error *error) {
    return guard_plugin(error, [&] {
      auto instance = std::make_unique<Instance>(*options);
      for (Device &device : instance->devices) device.publish();
      *out = hand_over<berth_instance>(std::move(instance));
    });
  };
  table.destroy_instance = destroy<Instance>;
  table.device_at = [](berth_instance *instance, uint32_t index) -> const berth_device_info * {
    const auto &devices = object<Instance>(instance).devices;
    return index < devices.size() ? &devices[index].info : nullptr;
  };
  table.create_context = [](berth_instance *instance, uint32_t device, berth_context **out, berth_error *error) {
    return guard_plugin(error, [&] {
      *out = hand_over<berth_context>(std::make_unique<typename T::Context>(object<Instance>(instance), device));
    });
  };
  table.destroy_context = destroy<typename T::Context>;
  if constexpr (requires { &Instance::list_drivers; }) {
    table.list_drivers = [](berth_driver_visitor visit, void *user, berth_error *error) {
      return guard_plugin(error, [&] { Instance::list_drivers(visit, user); });
    };
  }
}

template <class T> constexpr void add_programs(berth_backend &table) {
  using Program = typename T::Program;
  table.load = [](berth_context *context, const berth_image *image, berth_program **out, berth_program_limits *limits,
                  berth_error *error) {
    return guard_plugin(error, [&] {
      auto program = std::make_unique<Program>(object<typename T::Context>(context), *image);
      limits->max_group_threads = program->max_group_threads();
      *out = hand_over<berth_program>(std::move(program));
    });
  };
  table.unload = destroy<Program>;
  if constexpr (requires { &Program::export_code; }) {
    table.export_code = [](berth_program *program, void *bytes, uint64_t capacity, uint64_t *size, berth_error *error) {
      return guard_plugin(error, [&] {
        const std::string code = object<Program>(program).export_code();
        *size = code.size();
        if (code.size() <= capacity) std::copy(code.begin(), code.end(), static_cast<char *>(bytes));
      });
    };
  }
}

template <class T> constexpr void add_queues(berth_backend &table) {
  using Context = typename T::Context;
  using Memory = typename T::Memory;
  using Queue = typename T::Queue;
  using Event = typename T::Event;
  table.allocate = [](berth_context *context, uint32_t kind, uint64_t size, berth_memory **out, void **host,
                      berth_error *error) {
    return guard_plugin(error, [&] {
      auto memory = std::make_unique<Memory>(object<Context>(context), kind, size);
      *host = memory->host();
      *out = hand_over<berth_memory>(std::move(memory));
    });
  };
  table.release = destroy<Memory>;
  table.create_queue = create<Queue, Context>;
  table.destroy_queue = destroy<Queue>;
  table.copy = [](berth_queue *queue, berth_memory *to, uint64_t to_offset, berth_memory *from, uint64_t from_offset,
                  uint64_t size, berth_error *error) {
    return guard_plugin(error, [&] {
      object<Queue>(queue).copy(object<Memory>(to), to_offset, object<Memory>(from), from_offset, size);
    });
  };
  table.launch = [](berth_queue *queue, const berth_launch *launch, berth_error *error) {
    return guard_plugin(error,
                        [&] { object<Queue>(queue).launch(object<typename T::Program>(launch->program), *launch); });
  };
  table.record_event = create<Event, Queue>;
  table.wait = [](berth_event *event, uint64_t timeout_ns, berth_error *error) {
    return guard_plugin(error, [&] { object<Event>(event).wait(timeout_ns); });
  };
  table.destroy_event = destroy<Event>;
}

template <class T> constexpr berth_import_extension make_import() {
  return {
      sizeof(berth_import_extension), 0,
      [](berth_context *context, void *host, uint64_t size, berth_role role, berth_memory **out, berth_error *error) {
        return guard_plugin(error, [&] {
          *out = hand_over<berth_memory>(
              std::make_unique<typename T::Memory>(object<typename T::Context>(context), host, size, role));
        });
      }};
}

template <class T> constexpr berth_record_extension make_record() {
  using Recording = typename T::Recording;
  berth_record_extension table{};
  table.struct_size = sizeof table;
  table.create_recording = create<Recording, typename T::Queue>;
  table.destroy_recording = destroy<Recording>;
  table.set_launch = [](berth_recording *recording, uint32_t index, const berth_launch *launch, berth_error *error) {
    return guard_plugin(error, [&] {
      object<Recording>(recording).set_launch(index, object<typename T::Program>(launch->program), *launch);
    });
  };
  table.replay = [](berth_recording *recording, berth_error *error) {
    return guard_plugin(error, [&] { object<Recording>(recording).replay(); });
  };
  return table;
}

template <class Object, class Handle> berth_status native_of(Handle *own, void **out, berth_error *error) {
  return guard_plugin(error, [&] { *out = object<Object>(own).native(); });
}

template <class T> constexpr berth_native_extension make_native() {
  using Instance = typename T::Instance;
  using Context = typename T::Context;
  berth_native_extension table{};
  table.struct_size = sizeof table;
  table.has_addresses = Instance::has_addresses ? 1 : 0;
  table.locate = [](berth_instance *instance, uint32_t kind, void *handle, uint32_t *device, void **context,
                    berth_error *error) {
    return guard_plugin(error, [&] {
      const Location location = object<Instance>(instance).locate(kind, handle);
      *device = location.device;
      *context = location.context;
    });
  };
  table.wrap_memory = [](berth_context *context, void *handle, uint64_t size, berth_memory **out, berth_role *role,
                         berth_error *error) {
    return guard_plugin(error, [&] {
      auto memory = std::make_unique<typename T::Memory>(object<Context>(context), Native{handle}, size);
      *role = memory->is_read_only ? BERTH_IN : BERTH_INOUT;
      *out = hand_over<berth_memory>(std::move(memory));
    });
  };
  table.wrap_queue = [](berth_context *context, void *handle, berth_queue **out, berth_error *error) {
    return guard_plugin(error, [&] {
      *out = hand_over<berth_queue>(std::make_unique<typename T::Queue>(object<Context>(context), Native{handle}));
    });
  };
  table.memory_handle = native_of<typename T::Memory>;
  table.queue_handle = native_of<typename T::Queue>;
  if constexpr (std::is_constructible_v<Context, Instance &, uint32_t, Native>) {
    table.join_context = [](berth_instance *instance, uint32_t device, void *handle, berth_context **out,
                            berth_error *error) {
      return guard_plugin(error, [&] {
        *out = hand_over<berth_context>(std::make_unique<Context>(object<Instance>(instance), device, Native{handle}));
      });
    };
    table.context_handle = native_of<Context>;
  }
  if constexpr (requires { &Context::await; }) {
    table.await_context = [](berth_context *context, berth_error *error) {
      return guard_plugin(error, [&] { object<Context>(context).await(); });
    };
  }
  return table;
}

template <class T> const void *find_extension(berth_instance * /*instance*/, [[maybe_unused]] const char *name) {
  if constexpr (std::is_constructible_v<typename T::Memory, typename T::Context &, void *, uint64_t, berth_role>) {
    static constexpr berth_import_extension table = make_import<T>();
    if (name == std::string_view(BERTH_IMPORT_EXTENSION)) return &table;
  }
  if constexpr (requires { typename T::Recording; }) {
    static constexpr berth_record_extension table = make_record<T>();
    if (name == std::string_view(BERTH_RECORD_EXTENSION)) return &table;
  }
  if constexpr (requires { &T::Instance::locate; }) {
    static constexpr berth_native_extension table = make_native<T>();
    if (name == std::string_view(BERTH_NATIVE_EXTENSION)) return &table;
  }
  return nullptr;
}

} // namespace detail

template <class T> constexpr berth_backend make_backend(uint32_t flags = 0) {
  berth_backend table{};
  table.struct_size = sizeof table;
  table.flags = flags;
  detail::add_instance<T>(table);
  detail::add_programs<T>(table);
  if constexpr (std::is_same_v<typename T::Program, Function>) {
    table.launch = [](berth_queue *, const berth_launch *launch, berth_error *error) {
      return object<Function>(launch->program).call(launch, error);
    };
  } else {
    detail::add_queues<T>(table);
    table.find_extension = detail::find_extension<T>;
  }
  return table;
}

} // namespace berth::sdk
