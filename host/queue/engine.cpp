#include "queue/engine.h"

#include "choice/chooser.h"
#include "runtime/dispatch.h"

namespace berth {
namespace {

constexpr std::chrono::microseconds quick_time{5};

Route *first_for(const Routes &routes, const Call &call) {
  for (Route *route : routes)
    if (route->longest_slice(call) != 0) return route;
  return nullptr;
}

} // namespace

Engine::Engine(Runtime &runtime, Device *device, Timeline &timeline)
    : runtime_(runtime), device_(device), timeline_(timeline) {
  if (device == nullptr) return;
  std::shared_ptr<Context> context;
  try {
    context = device->context();
    if (!device->in_place()) stream_ = std::make_unique<Stream>(*device, context, context->make_queue(), ended_);
  } catch (const Error &error) {
    device->note_failure(context.get(), error);
    throw Error(error.code, concat(device->id, " cannot be used: ", error.what()), error.remedy);
  }
}

// Null unless it is known without starting anything.
Route *Engine::route_for(Kernel &kernel, const Call &call) {
  if (device_ == nullptr && runtime_.settings.filter.automatic) return settled_choice(kernel, call);
  if (device_ == nullptr) {
    for (size_t tier = 0; tier < kernel.tier_count(); ++tier)
      if (Route *const route = first_for(kernel.candidates(tier), call)) return route;
    return nullptr;
  }
  auto known = std::ranges::find(known_, &kernel, &KnownRoutes::kernel);
  if (known == known_.end()) known = known_.insert(known, {&kernel, UINT64_MAX, nullptr});
  if (const uint64_t revision = kernel.revision; known->revision != revision)
    *known = {&kernel, revision, &kernel.fitting(*device_)};
  // The stream looks at the sizes itself.
  const Routes &routes = *known->routes;
  return !routes.empty() && routes[0]->is_open() ? routes[0] : first_for(routes, call);
}

// The caller holds the lock. A claim that comes to nothing is only cautious: the work takes the same number.
std::optional<Claim> Engine::claim(Buffer &buffer, bool writes, bool is_ordered) {
  // Only the program's own queue orders a launch after what the program does to a shared buffer.
  if (buffer.anchor() != nullptr && !is_shared()) return std::nullopt;
  const bool must_follow = buffer.must_follow(&timeline_, writes, nullptr);
  Buffer::Copy *const copy = must_follow && !is_ordered ? nullptr : buffer.ready_on(*stream_->context, writes);
  if (copy == nullptr) return std::nullopt;
  Claim made{&buffer, copy, &buffer.use_by(timeline_, writes), writes, 0};
  // What another queue has been given since comes after this work, and before any more of it.
  made.version = must_follow ? 0 : buffer.version;
  made.renew(ended_ + 1);
  timeline_.landed = 0;
  return made;
}

bool Engine::try_repeat(const Kernel &kernel, std::span<const berth_arg> args) {
  Repeat *const repeat = stream_ != nullptr ? stream_->repeats.find(kernel, args) : nullptr;
  if (repeat == nullptr || !repeat->renew(ended_ + 1) || stream_->context->is_lost()) return false;
  try {
    stream_->launch(*repeat, args);
    return true;
  } catch (const Error &error) {
    return recover(error, kernel.signature.name);
  }
}

bool Engine::try_launch(Kernel &kernel, std::span<const berth_arg> args, Call &call, bool is_ordered) {
  if (stream_ == nullptr || call.resident != kernel.array_positions) return false;
  Route *const route = route_for(kernel, call);
  if (route == nullptr || !stream_->takes(*route, call)) return false;
  claims_.clear();
  {
    const auto lock = os::lock_state();
    each_of(call.resident, [&](size_t i) {
      if (const auto made = claim(Buffer::of(call, i), call.args[i].role != BERTH_IN, is_ordered))
        claims_.push_back(*made);
    });
  }
  if (claims_.size() != static_cast<size_t>(std::popcount(call.resident))) return false;
  each_of(call.resident,
          [&, next = claims_.begin()](size_t i) mutable { call.args[i].value.memory = next++->copy->memory(); });
  const std::optional<Error> error = failure_of([&] { stream_->launch(kernel, *route, call, args, claims_); });
  return !error || recover(*error, kernel.signature.name);
}

bool Engine::try_replay(const Script &script, bool is_ordered) {
  if (stream_ == nullptr || script.has_host_arrays) return false;
  memories_.clear();
  {
    const auto lock = os::lock_state();
    for (const auto &[buffer, writes] : script.accesses.list) {
      const std::optional<Claim> made = claim(*buffer, writes, is_ordered);
      if (!made) return false;
      memories_.emplace_back(made->copy->memory(), made->copy->serial);
    }
  }
  bool is_replayed = false;
  const std::optional<Error> error = failure_of([&] {
    is_replayed =
        stream_->replay(script, memories_, [&](Kernel &kernel, const Call &call) { return route_for(kernel, call); });
  });
  return error ? recover(*error, "a replay") : is_replayed;
}

// After the driver refused some work. False if nothing ran, so that it can still be done as an ordinary call.
bool Engine::recover(const Error &error, const std::string &subject) {
  if (!error.ran && error.code != BERTH_ERROR_DEVICE_LOST && error.code != BERTH_ERROR_KERNEL_FAULT) return false;
  fail_stream(Error(error.code, concat(error.what(), ", by the time of ", subject), error.remedy));
  return true;
}

// Has the stream be on that device, if that is open.
void Engine::prepare(Device &device) {
  std::shared_ptr<Context> context = device.in_place() ? nullptr : device.open_context();
  if (context == nullptr || is_shared() || (stream_ != nullptr && stream_->context == context)) return;
  drain();
  stream_ = nullptr;
  // If this fails, ordinary calls will do.
  failure_of([&] { stream_ = std::make_unique<Stream>(device, context, context->make_queue(), ended_); });
}

void Engine::go_onto(Shared shared) {
  stream_ = std::make_unique<Stream>(*device_, shared.context, shared.context->wrap_queue(shared.handle), ended_);
  shared_ = std::make_unique<Shared>(std::move(shared));
}

void *Engine::share() {
  if (is_shared()) return shared_->handle;
  if (device_ == nullptr)
    throw Error(BERTH_ERROR_ARGUMENT, "the queue was made for no one device, so it has no handle", "name a device");
  const std::shared_ptr<Context> context = device_->shared_context(nullptr);
  sdk::Owner<berth_queue *> owner = context->make_queue();
  void *const handle = context->handle_of(owner.get());
  go_onto({context, handle, std::move(owner)});
  return handle;
}

// Has the next mark come after what the program has put on a shared queue.
void Engine::expect_program() {
  if (!is_shared() || shared_->context->is_lost()) return;
  if (stream_ == nullptr)
    if (const std::optional<Error> error = failure_of([&] {
          stream_ = std::make_unique<Stream>(*device_, shared_->context, shared_->context->wrap_queue(shared_->handle),
                                             ended_);
        }))
      return fail(ended_ + 1, *error);
  stream_->expect_work();
}

void Engine::run(const Step &step) {
  Call call = step.call();
  if (call.empty() || try_launch(step.kernel, step.args, call, true)) return;
  call = step.call();
  run_ordinary(step.kernel, call);
}

bool Engine::can_run_quick(const Call &call) const {
  if (stream_ != nullptr && stream_->is_busy()) return false;
  bool is_free = true;
  if (call.resident != 0) {
    const auto lock = os::lock_state();
    each_of(call.resident, [&](size_t i) {
      Buffer &buffer = Buffer::of(call, i);
      is_free =
          is_free && buffer.is_on(nullptr) && !buffer.must_follow(&timeline_, call.args[i].role != BERTH_IN, nullptr);
    });
  }
  return is_free;
}

void Engine::run_ordinary(Kernel &kernel, Call &call) {
  drain();
  const uint64_t key = key_of(kernel, call);
  const berth_placement placement{sizeof placement, 0, device_ != nullptr ? device_->id.c_str() : nullptr, nullptr, 0};
  Outcome outcome;
  const os::Clock::time_point start = os::Clock::now();
  const std::optional<Error> error = failure_of([&] {
    if (device_ != nullptr) run_there(kernel, call, *device_, placement, outcome);
    else run_anywhere(kernel, call, placement, outcome);
  });
  const bool was_quick = !error && outcome.route->device.in_place() && os::Clock::now() - start < quick_time;
  quick_[key % quick_.size()].store(was_quick ? key : 0, std::memory_order_relaxed);
  if (!error) return prepare(outcome.route->device);
  Accesses accesses;
  accesses.add(call);
  fail_work(accesses, *error);
}

void Engine::replay(const Script &script) {
  if (try_replay(script, true)) return;
  for (const std::shared_ptr<const Step> &step : script.steps) run(*step);
}

void Engine::run_after_all(const Accesses &accesses, const std::function<void()> &work) {
  drain();
  if (const std::optional<Error> error = failure_of(work)) fail_work(accesses, *error);
}

void Engine::fail_work(const Accesses &accesses, const Error &error) {
  fail(ended_ + 1, error);
  // Later work must not take the old content for this one's result.
  for (const auto &[buffer, writes] : accesses.list)
    if (writes)
      buffer->lose(error.code == BERTH_ERROR_DATA_LOST
                       ? "the queued work that was to write it used a buffer that was lost"
                       : concat("the queued work that was to write it failed: ", error.what()));
}

void Engine::mark() {
  expect_program();
  ++ended_; // The mark covers its own number.
  if (stream_ != nullptr && stream_->is_busy()) mark_now();
  --ended_;
}

void Engine::mark_now() {
  while (is_full()) pass_mark({});
  if (stream_ == nullptr) return;
  if (const std::optional<Error> error = failure_of([&] { stream_->mark(); })) fail_stream(*error);
}

bool Engine::pass_mark(Deadline deadline) {
  const uint64_t timeout_ns = deadline
                                  ? static_cast<uint64_t>(std::max<int64_t>((*deadline - os::Clock::now()).count(), 0))
                                  : BERTH_WAIT_FOREVER;
  std::optional<uint64_t> number;
  std::optional<Failure> assertion;
  if (const std::optional<Error> error = failure_of([&] { number = stream_->pass_mark(timeout_ns, assertion); })) {
    fail_stream(*error);
    return true;
  }
  if (!number) return false;
  if (assertion) {
    // What was launched after it may have used its results.
    runtime_.store.lose_writes(timeline_, assertion->number,
                               concat("queued work wrote it during or after this failure: ", assertion->error.what()));
    fail(assertion->number, assertion->error);
  }
  stream_->device.note_success();
  timeline_.done = stream_->is_busy() ? *number : ended_;
  return true;
}

void Engine::drain() {
  expect_program();
  if (stream_ != nullptr && stream_->has_unmarked()) mark_now();
  while (stream_ != nullptr && stream_->is_busy()) pass_mark({});
  timeline_.landed = ended_ + 1;
}

bool Engine::await(uint64_t number, Deadline deadline) {
  while (timeline_.done < number) {
    if (stream_->last_marked() < number && !stream_->is_full()) mark_now();
    else if (!pass_mark(deadline)) return false;
  }
  return true;
}

void Engine::fail_stream(const Error &error) {
  const Error told(error.code, concat(stream_->device.id, " failed: ", error.what()), error.remedy);
  stream_->device.note_failure(stream_->context.get(), error);
  runtime_.store.lose_writes(timeline_, timeline_.done + 1, concat("queued work was writing it when ", told.what()));
  fail(timeline_.done + 1, told);
  stream_ = nullptr;
  timeline_.done = ended_;
}

void Engine::fail(uint64_t number, const Error &error) {
  runtime_.settings.log.write(BERTH_LOG_WARNING, "in a queue: ", error.with_remedy());
  runtime_.settings.trace.add(
      [&] { return Trace::Event{"failure", "queued work failed", {{"reason", error.what()}}}; });
  const auto lock = os::lock_state();
  if (!failure) failure.emplace(Failure{number, error});
}

} // namespace berth
