// Each feature through <berth/berth.hpp>: with a berth::Kernel, and with the TypedKernel of the generated header.
#include "scene.h"
#include "standard.h"

#include <dlpack/dlpack.h>

namespace {

using namespace berth;

struct Owners {
  explicit Owners(const scene &s)
      : n(static_cast<size_t>(s.n)), runtime(Runtime::borrow(s.runtime)), any(Kernel::adopt(runtime, s.saxpy).value()),
        typed(standard_saxpy_find(runtime).value()), x(s.x, n), y(s.y, n),
        pinned_x(Pinned<float>::adopt(runtime, s.pinned_x, n)), pinned_y(Pinned<float>::adopt(runtime, s.pinned_y, n)),
        buffer_x(Buffer<float>::adopt(runtime, s.buffer_x)), buffer_y(Buffer<float>::adopt(runtime, s.buffer_y)),
        queue(Queue::adopt(runtime, s.queue)), chain(Sequence::adopt(runtime, s.chain)) {}

  size_t n; // As a container's size is, so that each call has to convert it.
  Runtime runtime;
  Kernel any;
  TypedKernel<int64_t, float, const float *, float *> typed;
  Span<float> x, y;
  Pinned<float> pinned_x, pinned_y;
  Buffer<float> buffer_x, buffer_y;
  Queue queue;
  Sequence chain;
};

Owners &owners(const scene *s) { return *static_cast<Owners *>(s->owners); }

berth_status open_and_find(const scene *s) { return Kernel::find(Runtime::open(s->device).value(), "saxpy").code(); }
berth_status generated_open_and_find(const scene *s) {
  return standard_saxpy_find(Runtime::open(s->device).value()).code();
}

template <auto Saxpy, auto X, auto Y> berth_status run(const scene *s) {
  Owners &o = owners(s);
  return (o.*Saxpy)(o.n, 2.0F, std::as_const(o.*X), o.*Y).code();
}
template <auto X, auto Y> constexpr feature_jobs runs(const char *feature) {
  return {feature, run<&Owners::any, X, Y>, run<&Owners::typed, X, Y>};
}

berth_status new_buffer(const scene *s) {
  const Owners &o = owners(s);
  const Buffer<float> buffer = Buffer<float>::copy_of(o.runtime, o.x).value();
  buffer.move_to(s->device).value();
  return buffer.read(o.y).code();
}

berth_status new_pinned(const scene *s) { return Pinned<float>::create(owners(s).runtime, owners(s).n).code(); }

template <auto Saxpy> berth_status queue(const scene *s) {
  Owners &o = owners(s);
  for (int i = 0; i < CHAIN_LENGTH; ++i) o.queue.enqueue(o.*Saxpy, o.n, 2.0F, o.buffer_x, o.buffer_y).value();
  return o.queue.finish().code();
}

berth_status event(const scene *s) { return owners(s).queue.mark().value().wait().code(); }

template <auto Saxpy> berth_status record(const scene *s) {
  Owners &o = owners(s);
  Sequence sequence = Sequence::create(o.runtime).value();
  for (int i = 0; i < CHAIN_LENGTH; ++i) sequence.record(o.*Saxpy, o.n, 2.0F, o.buffer_x, o.buffer_y).value();
  return BERTH_OK;
}

berth_status replay(const scene *s) {
  Owners &o = owners(s);
  o.queue.replay(o.chain).value();
  return o.queue.finish().code();
}

berth_status wrap(const scene *s) {
  return wrap_buffer<float>(owners(s).runtime, s->device, s->handle_x, owners(s).n).code();
}

berth_status tensor(const scene *s) {
  return from_dlpack<float>(owners(s).runtime, to_dlpack<DLManagedTensor>(owners(s).buffer_x, s->device).value())
      .code();
}

template <auto Saxpy> berth_status explain(const scene *s) {
  const Owners &o = owners(s);
  return (o.*Saxpy).explain(o.n, 2.0F, o.x, o.y).code();
}

berth_status check_file(const scene *s) { return check(s->file, owners(s).runtime).code(); }

berth_status devices(const scene *s) {
  size_t allowed = 0;
  for (const berth_device *device : owners(s).runtime.devices()) allowed += device->allowed;
  return allowed != 0 ? BERTH_OK : BERTH_ERROR_NO_DEVICE;
}

} // namespace

void adopt_scene(scene *s) { s->owners = new Owners(*s); }
void drop_scene(scene *s) { delete static_cast<Owners *>(s->owners); }

const feature_jobs cpp_jobs[] = {{"open", open_and_find, generated_open_and_find},
                                 runs<&Owners::x, &Owners::y>("arrays"),
                                 runs<&Owners::pinned_x, &Owners::pinned_y>("pinned"),
                                 runs<&Owners::buffer_x, &Owners::buffer_y>("buffers"),
                                 {"new-buffer", new_buffer, nullptr},
                                 {"new-pinned", new_pinned, nullptr},
                                 {"queue", queue<&Owners::any>, queue<&Owners::typed>},
                                 {"event", event, nullptr},
                                 {"record", record<&Owners::any>, record<&Owners::typed>},
                                 {"replay", replay, nullptr},
                                 runs<&Owners::buffer_x, &Owners::buffer_y>("shared-buffers"),
                                 {"shared-queue", queue<&Owners::any>, queue<&Owners::typed>},
                                 {"wrap", wrap, nullptr},
                                 {"tensor", tensor, nullptr},
                                 runs<&Owners::x, &Owners::y>("traced"),
                                 {"explain", explain<&Owners::any>, explain<&Owners::typed>},
                                 {"check", check_file, nullptr},
                                 {"devices", devices, nullptr},
                                 {nullptr, nullptr, nullptr}};
