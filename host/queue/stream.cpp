#include "queue/stream.h"

namespace berth {

Stream::Stream(Device &device, std::shared_ptr<Context> opened, sdk::Owner<berth_queue *> queue, const uint64_t &ended)
    : device(device), context(std::move(opened)), ended_(ended), driver_(context->driver()),
      launches_per_mark_(context->has(BERTH_DEVICE_WATCHDOG) ? 64 : 256), queue_(std::move(queue)) {}

bool Stream::takes(const Route &route, const Call &call) const {
  if (&route.device != &device || route.longest_slice(call) != call.length()) return false;
  if (!needs_bursts(route.source.image, device.description.info)) return true;
  double groups = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    groups *= static_cast<double>(groups_for(call.items[axis], route.source.image.tile[axis]));
  return groups <= burst_groups(route.pace.group_seconds.load(std::memory_order_relaxed));
}

berth_program *Stream::program_of(Kernel &kernel, Route &route) {
  for (const auto &[known, program] : programs_)
    if (known == &route) return program;
  return programs_.emplace_back(&route, route.load(*context, kernel.signature)).second;
}

Stream::Status *Stream::status_of(const Image &image) {
  if (image.assertions.empty()) return nullptr;
  if (const auto found = statuses_.find(&image); found != statuses_.end()) return &found->second;
  Status made{context->allocate(sizeof(uint32_t), false),
              context->allocate_block(BERTH_MEMORY_PINNED, BERTH_ARRAY_ALIGNMENT)};
  std::memset(made.results.host.get(), 0, sizeof(uint32_t));
  context->upload(made.word->memory.get(), 0, made.results.host.get(), sizeof(uint32_t));
  return &statuses_.emplace(&image, std::move(made)).first->second;
}

void Stream::launch(Kernel &kernel, Route &route, Call &call, std::span<const berth_arg> args,
                    std::span<const Claim> claims) {
  const Image &image = route.source.image;
  Status *const status = status_of(image);
  if (status != nullptr) note_use(status->first_use);
  const uint32_t before = unmarked_;
  try {
    Launches(call, image, program_of(kernel, route), status != nullptr ? status->word->memory.get() : nullptr)
        .each({}, call.items, device.description.info, [&](const berth_launch &part) {
          if (std::ranges::equal(part.begin, Items{}) && std::ranges::equal(part.end, call.items))
            repeats.keep(kernel, args, claims, part, status != nullptr ? &status->first_use : nullptr);
          launch(kernel, part);
        });
  } catch (Error &error) {
    error.ran = error.ran || unmarked_ != before;
    throw;
  }
}

// Returns the index after its last launch.
uint32_t Stream::set_step(Recorded &recorded, const Script &script, size_t index) {
  const Step &step = *script.steps[index];
  Recorded::Part &part = recorded.parts[index];
  uint32_t next = part.first_launch;
  if (part.route != nullptr) {
    Call call = step.call();
    each_of(call.resident, [&](size_t i) {
      call.args[i].value.memory = recorded.memories[script.accesses.index_of(Buffer::of(call, i))].first;
    });
    const Image &image = part.route->source.image;
    Status *const status = status_of(image);
    if (status != nullptr && std::ranges::count(recorded.statuses, status) == 0) recorded.statuses.push_back(status);
    Launches(call, image, program_of(step.kernel, *part.route),
             status != nullptr ? status->word->memory.get() : nullptr)
        .each({}, call.items, device.description.info,
              [&](const berth_launch &launch) { recorded.recording->set_launch(next++, launch); });
  }
  part.stamp = step.stamp;
  return next;
}

bool Stream::record(Recorded &recorded, const Script &script, const Router &router) {
  for (const std::shared_ptr<const Step> &step : script.steps) {
    const Call call = step->call();
    Recorded::Part &part = recorded.parts.emplace_back(Recorded::Part{.revision = step->kernel.revision});
    if (call.empty()) continue;
    part.route = router(step->kernel, call);
    if (part.route == nullptr || !takes(*part.route, call)) return false;
  }
  const auto span = context->span("compile", "record");
  recorded.recording = std::make_unique<Recording>(driver_, queue_.get());
  for (size_t i = 0; i < script.steps.size(); ++i) {
    recorded.parts[i].first_launch = recorded.launches;
    recorded.launches = set_step(recorded, script, i);
  }
  return true;
}

bool Stream::replay(const Script &script, const Memories &memories, const Router &router) {
  const auto is_stale = [&](const Recorded &each) {
    if (each.owner.lock() != script.owner) return each.owner.expired();
    if (each.layout != script.layout || each.memories != memories) return true;
    for (size_t i = 0; i < each.parts.size(); ++i)
      if (each.parts[i].revision != script.steps[i]->kernel.revision.load(std::memory_order_relaxed)) return true;
    return false;
  };
  recorded_.remove_if(is_stale);
  auto found = std::ranges::find(recorded_, script.owner, [](const Recorded &each) { return each.owner.lock(); });
  if (found == recorded_.end()) {
    Recorded made{script.owner, script.layout, memories, {}, {}, 0, nullptr};
    if (!record(made, script, router)) return false;
    found = recorded_.insert(recorded_.end(), std::move(made));
  }
  Recorded &recorded = *found;
  for (size_t i = 0; i < script.steps.size(); ++i)
    if (recorded.parts[i].stamp != script.steps[i]->stamp) set_step(recorded, script, i);
  if (recorded.launches == 0) return true;
  for (Status *status : recorded.statuses) note_use(status->first_use);
  const auto span = context->span("launch", "replay");
  recorded.recording->replay();
  unmarked_ += recorded.launches;
  return true;
}

void Stream::mark() {
  Mark mark{ended_, {}, {}};
  constexpr uint64_t size = sizeof(uint32_t), zero = 0;
  const uint64_t offset = (1 + marks_made_++ % (2 * most_marks)) * size;
  for (auto &[image, status] : statuses_) {
    if (status.first_use == 0) continue;
    berth_memory *const word = status.word->memory.get(), *const results = status.results.memory.get();
    driver_.call(&berth_backend::copy, queue_.get(), results, offset, word, zero, size);
    driver_.call(&berth_backend::copy, queue_.get(), word, zero, results, zero, size);
    mark.results.push_back({image, reinterpret_cast<const uint32_t *>(status.results.host.get() + offset),
                            std::exchange(status.first_use, 0)});
  }
  berth_event *event = nullptr;
  driver_.call(&berth_backend::record_event, queue_.get(), &event);
  mark.event = driver_.own(event, &berth_backend::destroy_event);
  marks_.push_back(std::move(mark));
  unmarked_ = 0;
}

std::optional<uint64_t> Stream::pass_mark(uint64_t timeout_ns, std::optional<Failure> &failure) {
  const Mark &mark = marks_.front();
  try {
    const auto span = context->span("wait", "wait");
    driver_.call(&berth_backend::wait, mark.event.get(), timeout_ns);
  } catch (const Error &error) {
    if (error.code == BERTH_ERROR_TIMEOUT && timeout_ns != BERTH_WAIT_FOREVER) return std::nullopt;
    throw;
  }
  for (const auto &[image, word, first_use] : mark.results) {
    try {
      check_status(*image, *word);
    } catch (const Error &error) {
      if (!failure || first_use < failure->number)
        failure = {first_use, {error.code, concat(image->kernel, ": ", error.what())}};
    }
  }
  const uint64_t number = mark.number;
  marks_.pop_front();
  return number;
}

} // namespace berth
