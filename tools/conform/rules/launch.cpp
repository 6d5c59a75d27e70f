// The rules that take a kernel to check: programs, launches, structs and threads.
#include "../exam.h"

#include <future>

namespace berth::conform {
namespace {

constexpr uint32_t many_groups = 70001; // Past 16 bits, where many APIs stop.

// Counts how often each item of three axes is run.
class Visits : public Job {
public:
  Visits(Rig &rig, const Program &program, const Items &items)
      : Job(rig, program), items_(items), visits_(arrays_.emplace_back(rig, "visits", items[0] * items[1] * items[2])) {
    element_ = BERTH_U32;
  }

  void try_range(const Items &begin, const Items &end) {
    Queue queue(rig);
    upload(queue);
    std::vector<berth_launch_arg> args;
    for (const int64_t count : items_) args.push_back(scalar(BERTH_I32, static_cast<int32_t>(count)));
    args.push_back(visits_.as_argument(BERTH_INOUT, BERTH_U32));
    launches(args, begin, end, [&](const berth_launch *launch) { queue.launch(launch); });
    for (int64_t z = begin[2]; z < end[2]; ++z)
      for (int64_t y = begin[1]; y < end[1]; ++y)
        for (int64_t x = begin[0]; x < end[0]; ++x) ++visits_.wanted<uint32_t>((z * items_[1] + y) * items_[0] + x);
    check(queue, concat("counting visits to the items from ", spell(begin), " to ", spell(end), " of ", spell(items_)));
  }

private:
  static std::string spell(const Items &items) { return concat("(", items[0], ", ", items[1], ", ", items[2], ")"); }

  Items items_;
  Array &visits_;
};

void program_load(Exam &exam) try {
  exam.note = "saxpy's " + exam.saxpy().source.image->name();
} catch (const Skip &skip) {
  fail("no launch can be checked: ", skip.reason,
       "; put one in the plugin, give one with --pack, or mend the device's target, which is spelt like x86-64, sm_90 "
       "or spirv1.3");
}

void launch_sizes(Exam &exam) {
  const int64_t tile = exam.saxpy().source.image->tile[0];
  for (const int64_t n : {tile, int64_t{1}, int64_t{3}, tile + 1, 2 * tile - 1, int64_t{100003}})
    try_saxpy(exam.rig(), exam.saxpy(), concat("saxpy over ", n, " items"), n);
}

void launch_offsets(Exam &exam) {
  Saxpy saxpy(exam.rig().with_queues(), exam.saxpy(), 5003, 3 * BERTH_ARRAY_ALIGNMENT);
  Queue queue(exam.rig());
  saxpy.upload(queue);
  saxpy.run(queue, 2);
  saxpy.check(queue, concat("saxpy on arrays at offset ", 3 * BERTH_ARRAY_ALIGNMENT));
}

void launch_range(Exam &exam) {
  const int64_t tile = exam.saxpy().source.image->tile[0];
  Saxpy saxpy(exam.rig(), exam.saxpy(), 5 * tile + 1);
  if (!saxpy.can_split()) throw Skip{"the image of saxpy takes no base"};
  Queue queue(exam.rig());
  saxpy.upload(queue);
  for (const auto &[begin, end] : {std::pair(tile, 3 * tile), {4 * tile, saxpy.n}, {0, tile}}) {
    saxpy.run(queue, 2, begin, end);
    saxpy.check(queue, concat("saxpy from item ", begin, " to ", end, " of ", saxpy.n));
  }
}

void launch_axes(Exam &exam) {
  const Program program = exam.rig().load("conform_visits");
  Visits visits(exam.rig(), program, {7, 9, 11});
  visits.try_range({0, 0, 0}, {7, 9, 11});
  if (visits.can_split()) visits.try_range({2, 4, 6}, {6, 9, 8});
}

void launch_groups(Exam &exam) {
  const Program program = exam.rig().load("conform_visits");
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t limit = exam.rig().device.info.max_groups[axis];
    Items items{1, 1, 1};
    items[axis] = int64_t{program.source.image->tile[axis]} * (limit != 0 ? std::min(limit, many_groups) : many_groups);
    Visits(exam.rig(), program, items).try_range({}, items);
  }
}

void launch_arguments(Exam &exam) {
  Saxpy one(exam.rig(), exam.saxpy(), 5003), other(exam.rig(), exam.saxpy(), 257);
  Queue queue(exam.rig());
  one.upload(queue);
  other.upload(queue);
  for (int turn = 1; turn <= 300; ++turn) (turn % 3 == 0 ? other : one).run(queue, static_cast<float>(turn % 7));
  for (Saxpy *saxpy : {&one, &other})
    saxpy->check(queue, "after many launches of saxpy with different arguments, and one wait");
}

void launch_pinned(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  if (!rig.has(BERTH_DEVICE_MAPS_PINNED)) throw Skip{"the device does not claim MAPS_PINNED"};
  const uint64_t size = Array::bytes_for(5003, BERTH_ARRAY_ALIGNMENT);
  const Memory x = rig.allocate(BERTH_MEMORY_PINNED, size), y = rig.allocate(BERTH_MEMORY_PINNED, size);
  Saxpy saxpy(rig, exam.saxpy(), 5003, BERTH_ARRAY_ALIGNMENT, &x, &y);
  Queue queue(rig);
  saxpy.upload(queue);
  saxpy.run(queue, 2);
  saxpy.check(queue, "saxpy on pinned memory");
}

// Only a function can be made to fail without harm to the device.
void launch_failure(Exam &exam) {
  if (!exam.saxpy().source.image->function) throw Skip{"its images are not functions"};
  Subject subject(exam.subject().table, Manner::lenient);
  Rig rig(subject, exam.device, exam.plugins());
  Program program{exam.saxpy().source, {}};
  const Outcome loaded = rig.try_to_load(program, [](berth_image &image) {
    image.function = [](const berth_launch *, berth_error *error) {
      return guard_plugin(error, [] {
        Error fault(BERTH_ERROR_KERNEL_FAULT, "a kernel failed on purpose");
        fault.ran = true;
        throw Error(fault);
      });
    };
  });
  require(loaded.status == BERTH_OK, loaded.message);
  Saxpy saxpy(rig, program, 1);
  Queue queue(rig);
  Outcome outcome;
  saxpy.launches(1, 0, 1, [&](const berth_launch *launch) {
    outcome = subject.attempt("launch", rig.table.launch, queue.handle.get(), launch);
  });
  require(outcome.status == BERTH_OK || outcome.ran, "launch failed with error->ran at 0, though the kernel had run");
  if (outcome.status == BERTH_OK && !rig.has(BERTH_DEVICE_IN_PLACE)) outcome = queue.wait(queue.record());
  require_failure(outcome, BERTH_ERROR_KERNEL_FAULT, "the launch of a kernel that reports a fault, or the next wait,");
}

void program_refusal(Exam &exam) {
  Program program{exam.saxpy().source, {}};
  const Outcome outcome = exam.rig().try_to_load(program, [](berth_image &image) {
    constexpr std::string_view nonsense = "These bytes are code in no format at all";
    image.bytes = nonsense.data();
    image.size = nonsense.size();
    image.entry = "no_such_entry";
    image.function = nullptr;
  });
  require_failure(outcome, BERTH_ERROR_INCOMPATIBLE, "loading bytes that are no code");
  try_saxpy(exam.rig(), exam.rig().load("saxpy"), "saxpy, after a load that failed");
}

void program_code(Exam &exam) {
  Rig &rig = exam.rig();
  if (rig.table.export_code == nullptr) throw Skip{"it has no export_code"};
  const auto export_to = [&](char *bytes, uint64_t capacity) {
    uint64_t size = UINT64_MAX;
    rig.subject.call("export_code", rig.table.export_code, exam.saxpy().handle.get(), static_cast<void *>(bytes),
                     capacity, &size);
    require(size < uint64_t{1} << 32, "export_code did not set *size");
    return size;
  };
  const uint64_t size = export_to(nullptr, 0);
  if (size == 0) throw Skip{"it has no compiled code for saxpy"};
  std::string code(size + 64, '?');
  export_to(code.data(), size - 1);
  require(code.ends_with(std::string(65, '?')), "export_code wrote past a capacity that was too small");
  require(export_to(code.data(), size) == size, "export_code gave two sizes for one program");
  Program again{exam.saxpy().source, {}};
  const Outcome outcome = rig.try_to_load(again, [&](berth_image &image) {
    image.compiled = code.data();
    image.compiled_size = size;
  });
  require(outcome.status == BERTH_OK, "with the code that export_code gave, ", outcome.message);
  try_saxpy(rig, again, "saxpy, loaded with the code that export_code gave");
}

// Gives work to two queues in turn, and waits for them in the other order.
void interleave(Rig &one, const Program &its, Rig &other, const Program &others, const char *subject) {
  Saxpy first(one, its, 5003), second(other, others, 4001);
  Queue first_queue(one), second_queue(other);
  first.upload(first_queue);
  second.upload(second_queue);
  for (const float a : {2.0F, 5.0F}) first.run(first_queue, a), second.run(second_queue, a + 1);
  second.check(second_queue, subject);
  first.check(first_queue, subject);
}

void queue_several(Exam &exam) {
  interleave(exam.rig().with_queues(), exam.saxpy(), exam.rig(), exam.saxpy(), "saxpy on two queues in turn");
}

void beside_another_context(Exam &exam, Subject &subject, const char *which) {
  Rig other(subject, exam.device, exam.plugins());
  interleave(exam.rig(), exam.saxpy(), other, other.load("saxpy"), concat("saxpy on two ", which, " in turn").c_str());
}

void instance_contexts(Exam &exam) {
  beside_another_context(exam, exam.subject(), "contexts");
  try_saxpy(exam.rig(), exam.saxpy(), "saxpy, after another context was destroyed");
}

void instance_several(Exam &exam) {
  beside_another_context(exam, *std::make_unique<Subject>(exam.subject().table, Manner::lenient), "instances");
  try_saxpy(exam.rig(), exam.saxpy(), "saxpy, after another instance was destroyed");
}

void struct_longer(Exam &exam) { exam.try_afresh(Manner::longer, "with structs from a later minor version"); }
void struct_bounds(Exam &exam) { exam.try_afresh(Manner::tight, "with nothing after each struct"); }
void lifetime_borrowed(Exam &exam) { exam.try_afresh(Manner::revoked, "with arguments gone after each call"); }

void skip_if_bound(Exam &exam) {
  if ((exam.subject().table.flags & BERTH_BACKEND_ONE_THREAD) != 0) throw Skip{"the backend is bound to one thread"};
}

void thread_any(Exam &exam) {
  skip_if_bound(exam);
  const auto elsewhere = [](const std::function<void()> &step) {
    about("on another thread (BERTH_BACKEND_ONE_THREAD spares a backend that)",
          [&] { std::async(std::launch::async, step).get(); });
  };
  Rig &rig = exam.rig();
  std::optional<Program> program;
  std::optional<Saxpy> saxpy;
  std::optional<Queue> queue;
  elsewhere([&] { saxpy.emplace(rig, program.emplace(rig.load("saxpy")), 5003), queue.emplace(rig); });
  saxpy->upload(*queue);
  elsewhere([&] { saxpy->run(*queue, 2); });
  saxpy->run(*queue, 3);
  elsewhere([&] { saxpy->check(*queue, "saxpy"); });
  elsewhere([&] { queue.reset(), saxpy.reset(), program.reset(); });
}

void thread_together(Exam &exam) {
  skip_if_bound(exam);
  const auto work = [&rig = exam.rig(), &shared = exam.saxpy()](int thread) {
    const Program own = rig.load("saxpy");
    for (int round = 0; round < 4; ++round) {
      Saxpy saxpy(rig, round == 0 ? own : shared, 1000 + 7 * thread);
      Queue queue(rig);
      saxpy.upload(queue);
      for (int turn = 0; turn < 25; ++turn) saxpy.run(queue, static_cast<float>(1 + thread));
      saxpy.check(queue, "saxpy on four threads that share a program, each with its own queue");
    }
  };
  std::array<std::future<void>, 4> threads;
  for (int thread = 0; thread < 4; ++thread) threads[thread] = std::async(std::launch::async, work, thread);
  for (std::future<void> &thread : threads) thread.get();
}

constexpr Rule rules[] = {{"program.load", program_load, true},
                          {"launch.sizes", launch_sizes, true},
                          {"launch.offsets", launch_offsets},
                          {"launch.range", launch_range},
                          {"launch.axes", launch_axes},
                          {"launch.groups", launch_groups},
                          {"launch.arguments", launch_arguments},
                          {"launch.pinned", launch_pinned},
                          {"program.refusal", program_refusal, false, true},
                          {"program.code", program_code},
                          {"queue.several", queue_several},
                          {"instance.contexts", instance_contexts},
                          {"instance.several", instance_several},
                          {"launch.failure", launch_failure},
                          {"struct.longer", struct_longer},
                          {"struct.bounds", struct_bounds},
                          {"lifetime.borrowed", lifetime_borrowed},
                          {"thread.any", thread_any},
                          {"thread.together", thread_together}};

} // namespace

std::span<const Rule> launch_rules() { return rules; }

} // namespace berth::conform
