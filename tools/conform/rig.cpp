#include "rig.h"

#include "matching/match.h"
#include "signature/words.h"

#include <map>

namespace berth::conform {
namespace {

Description describe_at(Subject &subject, uint32_t index) {
  const berth_device_info *const info = subject.device_at(index);
  require(info != nullptr, "another instance lacks device ", index);
  return describe(info);
}

} // namespace

Rig::Rig(Subject &subject, uint32_t index, const std::deque<Plugin> &plugins)
    : subject(subject), table(subject.table), device(describe_at(subject, index)), plugins_(plugins) {
  berth_context *made = nullptr;
  subject.call("create_context", table.create_context, subject.instance(), index, &made);
  context = subject.own(made, "destroy_context", table.destroy_context);
}

Rig &Rig::with_queues() {
  if (has(BERTH_DEVICE_IN_PLACE)) throw Skip{"the device works in place"};
  return *this;
}

Memory Rig::allocate(uint32_t kind, uint64_t size) {
  berth_memory *made = nullptr;
  void *host = &made; // So that it shows if it is not set.
  subject.call("allocate", table.allocate, context.get(), kind, size, &made, &host);
  Memory memory{subject.own(made, "release", table.release), static_cast<char *>(host)};
  if (kind == BERTH_MEMORY_DEVICE) require(host == nullptr, "allocate must set *host to null for device memory");
  else
    require(host != nullptr && host != &made && reinterpret_cast<uintptr_t>(host) % 16 == 0,
            "allocate must set *host to the address of pinned memory, which is a multiple of 16");
  return memory;
}

std::vector<Source> Rig::sources(const std::string &kernel) const {
  std::multimap<std::array<int64_t, 3>, Source, std::greater<>> ranked;
  std::string reason = concat("no plugin has one in ", join(split(device.formats), " or "));
  for (const Plugin &plugin : plugins_) {
    for (const Image &image : plugin.manifest.images) {
      if (image.kernel != kernel || !loads_format(device, image.format)) continue;
      const Signature &signature = *std::ranges::find(plugin.manifest.kernels, kernel, &Signature::name);
      const ImageFacts facts = inspect(signature, image);
      const Verdict verdict = match(signature, image, facts, "the device", device);
      if (verdict.kind == Verdict::rejected) reason = verdict.reason;
      else ranked.emplace(preference(image, facts), Source{&signature, &image, &plugin});
    }
  }
  if (ranked.empty()) throw Skip{concat("it takes an image of ", kernel, ", and ", reason)};
  std::vector<Source> found;
  found.reserve(ranked.size());
  for (const auto &[rank, source] : ranked) found.push_back(source);
  return found;
}

Program Rig::load(const std::string &kernel) {
  Outcome outcome;
  for (const Source &source : sources(kernel)) {
    Program program{source, {}};
    outcome = try_to_load(program);
    if (outcome.status == BERTH_OK) return program;
    require(outcome.status == BERTH_ERROR_INCOMPATIBLE, "the ", source.image->name(), " of ", kernel, ": ",
            outcome.message);
  }
  throw Skip{concat("it takes an image of ", kernel, ", and for the last that fits, ", outcome.message)};
}

Outcome Rig::try_to_load(Program &program, const std::function<void(berth_image &)> &change) {
  const Source &source = program.source;
  const std::vector<berth_launch_arg> parameters = launch_parameters(*source.signature, *source.image);
  berth_image image = loadable(*source.image, parameters, source.origin);
  change(image);
  for (const char **text : {&image.format, &image.entry}) *text = subject.lend_bytes(*text, std::strlen(*text));
  if (image.bytes != nullptr) image.bytes = subject.lend_bytes(image.bytes, image.size);
  if (image.compiled != nullptr) image.compiled = subject.lend_bytes(image.compiled, image.compiled_size);
  image.parameters = reinterpret_cast<berth_launch_arg *>(
      subject.lend_bytes(parameters.data(), parameters.size() * sizeof parameters[0]));

  berth_program *made = nullptr;
  uint32_t most = 0;
  const auto load = [&](berth_error *error) {
    berth_program_limits *const limits = subject.lend(berth_program_limits{sizeof *limits, 0});
    const berth_status status = table.load(context.get(), subject.lend(image), &made, limits, error);
    most = limits->max_group_threads;
    return status;
  };
  Outcome outcome = subject.attempt("load", &load);
  if (outcome.status != BERTH_OK) return outcome;
  sdk::Owner<berth_program *> handle = subject.own(made, "unload", table.unload);
  if (most != 0 && most < source.image->group_threads())
    return {BERTH_ERROR_INCOMPATIBLE, concat("load allows only ", most, " threads in a group")};
  program.handle = std::move(handle);
  return outcome;
}

Queue::Queue(Rig &rig) : rig(rig) {
  if (rig.has(BERTH_DEVICE_IN_PLACE)) return;
  berth_queue *made = nullptr;
  rig.subject.call("create_queue", rig.table.create_queue, rig.context.get(), &made);
  handle = rig.subject.own(made, "destroy_queue", rig.table.destroy_queue);
}

void Queue::copy(const Memory &to, uint64_t to_offset, const Memory &from, uint64_t from_offset, uint64_t size) {
  rig.subject.call("copy", rig.table.copy, handle.get(), to.handle.get(), to_offset, from.handle.get(), from_offset,
                   size);
}

void Queue::launch(const berth_launch *launch) { rig.subject.call("launch", rig.table.launch, handle.get(), launch); }

Event Queue::record() {
  berth_event *made = nullptr;
  rig.subject.call("record_event", rig.table.record_event, handle.get(), &made);
  return rig.subject.own(made, "destroy_event", rig.table.destroy_event);
}

Outcome Queue::wait(const Event &event, uint64_t timeout_ns) {
  return rig.subject.attempt("wait", rig.table.wait, event.get(), timeout_ns);
}

void Queue::finish() {
  const Outcome outcome = rig.has(BERTH_DEVICE_IN_PLACE) ? Outcome{} : wait(record());
  require(outcome.status == BERTH_OK, outcome.message);
}

} // namespace berth::conform
