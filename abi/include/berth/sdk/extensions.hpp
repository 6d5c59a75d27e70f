// The tables of the optional extensions. A backend of backend.hpp has each for which its classes have these:
//   Memory(Context &, void *host, uint64_t size, berth_role role)
//   Recording(Queue &), with set_launch(index, Program &, launch) and replay()
//   Instance::locate(kind, handle) and has_addresses, Memory(Context &, sdk::Native, uint64_t size) with is_read_only,
//     Queue(Context &, sdk::Native), and native() in both; optionally Context(Instance &, uint32_t device, sdk::Native)
//     with native(), and Context::await()
#pragma once

#include <berth/plugin.h>
#include <berth/sdk/handles.hpp>

namespace berth::sdk {

// One of the program's own handles, and what abi/native.h's `locate` tells of it.
struct Native {
  void *handle;
};
struct Location {
  uint32_t device = BERTH_ANY_DEVICE;
  void *context = nullptr;
};

namespace detail {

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
  using Recording = T::Recording;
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
  using Instance = T::Instance;
  using Context = T::Context;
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
} // namespace berth::sdk
