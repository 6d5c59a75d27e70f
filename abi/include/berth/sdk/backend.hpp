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
// An Instance may have a static list_drivers(berth_driver_visitor, void *). extensions.hpp has the rest.
#pragma once

#include <berth/plugin.h>
#include <berth/sdk/device.hpp>
#include <berth/sdk/extensions.hpp>

#include <algorithm>

namespace berth::sdk {

// The program of an in-place device: machine code in some plugin.
struct Function {
  template <class Context> Function(Context & /*context*/, const berth_image &image) : call(image.function) {
    if (call == nullptr) throw Error(BERTH_ERROR_INCOMPATIBLE, "the image has no function");
  }
  static uint32_t max_group_threads() { return 0; }

  berth_function call;
};

namespace detail {

template <class T> constexpr void add_instance(berth_backend &table) {
  using Instance = T::Instance;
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
  using Program = T::Program;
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
  using Context = T::Context;
  using Memory = T::Memory;
  using Queue = T::Queue;
  using Event = T::Event;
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
