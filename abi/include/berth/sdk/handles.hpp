// Between the ABI's opaque handles and a backend's C++ objects.
#pragma once

#include <berth/sdk/error.hpp>

#include <memory>

namespace berth::sdk {

// The object behind an opaque handle.
template <class Object, class Handle> Object &object(Handle *handle) { return *reinterpret_cast<Object *>(handle); }

namespace detail {

template <class Handle, class Object> Handle *hand_over(std::unique_ptr<Object> owned) {
  return reinterpret_cast<Handle *>(owned.release());
}

template <class Object, class Handle> void destroy(Handle *handle) { delete &object<Object>(handle); }

template <class Object, class Parent, class ParentHandle, class Handle>
berth_status create(ParentHandle *parent, Handle **out, berth_error *error) {
  return guard_plugin(error, [&] { *out = hand_over<Handle>(std::make_unique<Object>(object<Parent>(parent))); });
}

} // namespace detail
} // namespace berth::sdk
