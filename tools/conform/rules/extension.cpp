// The rules for find_extension, and for the extensions that the host knows.
#include "../exam.h"

#include <berth/plugin.h>

#include <sys/mman.h>
#include <unistd.h>

namespace berth::conform {
namespace {

constexpr int64_t items = 5003;

template <class Table> Table extension(Exam &exam, const char *name) {
  const auto *const table = static_cast<const Table *>(exam.rig().with_queues().subject.find_extension(name));
  if (table == nullptr) throw Skip{concat("it does not offer ", name)};
  require(table->struct_size >= sizeof *table, "the table of ", name, " has a struct_size of ", table->struct_size,
          ", not ", sizeof *table);
  if constexpr (requires { table->reserved; })
    require(table->reserved == 0, "the reserved field of ", name, " is not 0");
  return *table;
}

void extension_names(Exam &exam) {
  if (exam.subject().table.find_extension == nullptr) throw Skip{"it has no find_extension"};
  for (const char *name : {"", "nobody.nothing/1", "berth.import", "berth.import/1000", "berth.record/1000"})
    require(exam.subject().find_extension(name) == nullptr, "find_extension gave a table for \"", name,
            "\"; it must compare the whole name, with its revision");
}

// Pages of the host's, of which the part from `start` on is imported.
class Imported {
public:
  Imported(Exam &exam, uint64_t size, uint64_t start)
      : rig_(exam.rig()), table_(extension<berth_import_extension>(exam, BERTH_IMPORT_EXTENSION)), size_(size),
        start_(start), pages_(std::string(start + size, '\0').data(), start + size, spare_to_page(start + size)) {
    require(table_.import_memory != nullptr, "the table of " BERTH_IMPORT_EXTENSION " has no import_memory");
    memory.host = pages_.data + start;
  }

  // False if the backend refuses, as it may.
  bool import_as(berth_role role) {
    if (role == BERTH_IN) mprotect(pages_.data, start_ + size_, PROT_READ);
    berth_memory *made = nullptr;
    const Outcome outcome = rig_.subject.attempt("import_memory", table_.import_memory, rig_.context.get(),
                                                 static_cast<void *>(memory.host), size_, role, &made);
    if (outcome.status == BERTH_OK) memory.handle = rig_.subject.own(made, "release", rig_.table.release);
    else require_failure(outcome, BERTH_ERROR_INCOMPATIBLE, "an import that is refused");
    return outcome.status == BERTH_OK;
  }

private:
  static uint64_t spare_to_page(uint64_t size) { return round_up(size, sysconf(_SC_PAGESIZE)) - size; }

  Rig &rig_;
  berth_import_extension table_;
  uint64_t size_, start_;
  Loan pages_;

public:
  Memory memory; // Last, so that it is released before its pages go.
};

// Calls `attempt` for memory at the start of a page and within one, and for each role of what is only read.
void with_each_import(Exam &exam, const std::function<bool(uint64_t start, berth_role role)> &attempt) {
  int accepted = 0;
  for (const uint64_t start : {0, 48})
    for (const berth_role role : {BERTH_INOUT, BERTH_IN})
      about(concat("with memory ", start, " bytes into a page", role == BERTH_IN ? ", imported read-only" : ""), [&] {
        if (attempt(start, role)) ++accepted;
        else try_saxpy(exam.rig(), exam.saxpy(), "saxpy, after the import was refused");
      });
  if (accepted == 0) throw Skip{"it refused each import"};
  exam.note = concat("it accepted ", accepted, " of 4 kinds of memory");
}

void import_copy(Exam &exam) {
  with_each_import(exam, [&](uint64_t start, berth_role role) {
    constexpr uint64_t size = 3 * 4096 + 16;
    Imported from(exam, size, start), to(exam, size, start);
    for (uint64_t i = 0; i < size; ++i) from.memory.host[i] = static_cast<char>(1 + i % 251);
    if (!from.import_as(role) || !to.import_as(BERTH_INOUT)) return false;
    const Memory device = exam.rig().allocate(BERTH_MEMORY_DEVICE, size);
    Queue queue(exam.rig());
    if (role != BERTH_IN) from.memory.host[100] = 0; // A backend that took a copy misses this.
    queue.copy(device, 0, from.memory, 5, size - 5);
    queue.copy(to.memory, 3, device, 0, size - 5);
    queue.finish();
    const std::string wanted = concat(std::string(3, '\0'), Bytes(from.memory.host + 5, size - 5), '\0', '\0');
    require(Bytes(to.memory.host, size) == wanted, "a copy to the device and back gave other bytes");
    to.memory.handle = {};
    require(Bytes(to.memory.host, size) == wanted, "release changed the memory");
    return true;
  });
}

void import_launch(Exam &exam) {
  Rig &rig = exam.rig();
  extension<berth_import_extension>(exam, BERTH_IMPORT_EXTENSION);
  if (!rig.has(BERTH_DEVICE_MAPS_PINNED | BERTH_DEVICE_SHARES_MEMORY))
    throw Skip{"the device claims neither MAPS_PINNED nor SHARES_MEMORY"};
  with_each_import(exam, [&](uint64_t start, berth_role role) {
    const uint64_t size = Array::bytes_for(items, BERTH_ARRAY_ALIGNMENT);
    Imported x(exam, size, start), y(exam, size, start);
    Saxpy saxpy(rig, exam.saxpy(), items, BERTH_ARRAY_ALIGNMENT, &x.memory, &y.memory);
    Queue queue(rig);
    saxpy.upload(queue);
    if (!x.import_as(role) || !y.import_as(BERTH_INOUT)) return false;
    const std::string before(y.memory.host, size);
    saxpy.run(queue, 2);
    saxpy.check(queue, "saxpy");
    std::ranges::copy(before, y.memory.host);
    saxpy.expect(-2, 0, items);
    saxpy.run(queue, 3);
    saxpy.check(queue, "saxpy, after the host wrote to y between launches");
    return true;
  });
}

// Two calls of saxpy, and a recording that launches the first, the second, and the first again.
class Recorded {
public:
  explicit Recorded(Exam &exam)
      : table_(extension<berth_record_extension>(exam, BERTH_RECORD_EXTENSION)), subject_(exam.subject()),
        queue(exam.rig()) {
    require(table_.create_recording && table_.destroy_recording && table_.set_launch && table_.replay,
            "the table of " BERTH_RECORD_EXTENSION " lacks a function");
    for (const int64_t n : {items, int64_t{257}}) jobs_.emplace_back(exam.rig(), exam.saxpy(), n).upload(queue);
    berth_recording *made = nullptr;
    subject_.call("create_recording", table_.create_recording, queue.handle.get(), &made);
    recording = subject_.own(made, "destroy_recording", table_.destroy_recording);
    for (uint32_t index = 0; index < factors_.size(); ++index) set(index, static_cast<float>(2 + index));
  }

  void set(uint32_t index, float a) {
    factors_.at(index) = a;
    jobs_[index % 2].launches(a, 0, jobs_[index % 2].n, [&](const berth_launch *launch) {
      subject_.call("set_launch", table_.set_launch, recording.get(), index, launch);
    });
  }
  void replay() {
    subject_.call("replay", table_.replay, recording.get());
    for (size_t index = 0; index < factors_.size(); ++index)
      jobs_[index % 2].expect(factors_[index], 0, jobs_[index % 2].n);
  }
  void launch() { jobs_[0].run(queue, 1); }
  void release_arrays() { jobs_.clear(); }
  void check(const char *subject) {
    for (Saxpy &job : jobs_) job.check(queue, subject);
  }

private:
  berth_record_extension table_;
  Subject &subject_;
  std::deque<Saxpy> jobs_;
  std::array<float, 3> factors_{};

public:
  Queue queue;
  sdk::Owner<berth_recording *> recording;
};

void record_replay(Exam &exam) {
  Recorded recorded(exam);
  recorded.check("after set_launch, which must run nothing");
  recorded.replay();
  recorded.check("after one replay");
  for (int turn = 0; turn < 20; ++turn) recorded.replay(), recorded.launch();
  recorded.check("after replays and launches in turn, with one wait");
}

void record_replace(Exam &exam) {
  Recorded recorded(exam);
  recorded.set(1, 7);
  recorded.replay();
  recorded.check("after a launch was replaced before the first replay");
  for (uint32_t turn = 0; turn < 20; ++turn) recorded.set(turn % 3, static_cast<float>(turn)), recorded.replay();
  recorded.check("after launches were replaced while earlier replays were on the queue");
}

void record_lifetime(Exam &exam) {
  Recorded recorded(exam);
  for (int turn = 0; turn < 3; ++turn) recorded.replay();
  recorded.recording = {};
  recorded.check("after a recording was destroyed with its replays on the queue");

  Recorded outliving(exam);
  outliving.replay();
  outliving.queue.finish();
  outliving.release_arrays();
  outliving.recording = {};
  try_saxpy(exam.rig(), exam.saxpy(), "saxpy, after a recording outlived its arrays");
}

// The backend's own handles stand in for a program's.
void native_wrap(Exam &exam) {
  const auto table = extension<berth_native_extension>(exam, BERTH_NATIVE_EXTENSION);
  require(table.locate && table.wrap_memory && table.wrap_queue && table.memory_handle && table.queue_handle &&
              (table.join_context == nullptr || table.context_handle != nullptr),
          "the table of " BERTH_NATIVE_EXTENSION " lacks a function");
  Rig &rig = exam.rig();
  Subject &subject = rig.subject;
  constexpr uint64_t size = 4096;
  const Memory own = rig.allocate(BERTH_MEMORY_DEVICE, size), pinned = rig.allocate(BERTH_MEMORY_PINNED, 2 * size);
  for (uint64_t i = 0; i < 2 * size; ++i) pinned.host[i] = static_cast<char>(1 + i % 251);
  Queue queue(rig);
  std::array<void *, 2> handles{};
  void *context = nullptr;
  subject.call("memory_handle", table.memory_handle, own.handle.get(), &handles[BERTH_NATIVE_MEMORY]);
  subject.call("queue_handle", table.queue_handle, queue.handle.get(), &handles[BERTH_NATIVE_QUEUE]);
  if (table.context_handle != nullptr)
    subject.call("context_handle", table.context_handle, rig.context.get(), &context);
  for (const uint32_t kind : {BERTH_NATIVE_MEMORY, BERTH_NATIVE_QUEUE}) {
    uint32_t device = BERTH_ANY_DEVICE;
    void *found = nullptr;
    subject.call("locate", table.locate, subject.instance(), kind, handles[kind], &device, &found);
    require(device == BERTH_ANY_DEVICE ||
                (subject.device_at(device) != nullptr && subject.device_at(device)->name == rig.device.name),
            "locate gave the device ", device, " for a handle of another");
    require(found == nullptr || found == context, "locate gave another context than context_handle does");
  }
  {
    berth_memory *memory = nullptr;
    berth_queue *wrapped = nullptr;
    berth_role role = BERTH_SCALAR;
    subject.call("wrap_memory", table.wrap_memory, rig.context.get(), handles[BERTH_NATIVE_MEMORY], size, &memory,
                 &role);
    const Memory same{subject.own(memory, "release", rig.table.release)};
    require(role == BERTH_INOUT, "wrap_memory did not give BERTH_INOUT for memory that can be written");
    Queue other(rig);
    subject.call("wrap_queue", table.wrap_queue, rig.context.get(), handles[BERTH_NATIVE_QUEUE], &wrapped);
    other.handle = subject.own(wrapped, "destroy_queue", rig.table.destroy_queue);
    other.copy(same, 0, pinned, 0, size);
    other.finish();
  }
  queue.copy(pinned, size, own, 0, size);
  queue.finish();
  require(Bytes(pinned.host, size) == Bytes(pinned.host + size, size),
          "what was copied to the wrapped memory is not in the original");
  if (table.await_context != nullptr) subject.call("await_context", table.await_context, rig.context.get());
}

constexpr Rule rules[] = {{"extension.names", extension_names}, {"import.copy", import_copy},
                          {"import.launch", import_launch},     {"native.wrap", native_wrap},
                          {"record.replay", record_replay},     {"record.replace", record_replace},
                          {"record.lifetime", record_lifetime}};

} // namespace

std::span<const Rule> extension_rules() { return rules; }

} // namespace berth::conform
