// The rules for contexts, memory, queues and events that need no kernel.
#include "../exam.h"

#include <unistd.h>

#include <fstream>
#include <thread>

namespace berth::conform {
namespace {

// Memory of each kind, beside a model of what it ought to hold.
class Transfers {
public:
  enum Place { sent, first, second, received };

  Transfers(Rig &rig, uint64_t size) : size_(size), memories_(allocate(rig, size)), queue(rig) {
    for (std::string &model : models_) model.assign(size, '\0');
    for (uint64_t i = 0; i < size; ++i) models_[sent][i] = static_cast<char>(1 + (i * 0x9E3779B9 >> 13) % 255);
    std::ranges::copy(models_[sent], memories_[sent].host);
    std::ranges::copy(models_[received], memories_[received].host);
  }

  void copy(Place to, uint64_t to_offset, Place from, uint64_t from_offset, uint64_t size) {
    queue.copy(memories_[to], to_offset, memories_[from], from_offset, size);
    models_[to].replace(to_offset, size, models_[from], from_offset, size);
  }
  void copy_all(Place to, Place from) { copy(to, 0, from, 0, size_); }
  void round_trip() { copy_all(first, sent), copy_all(second, first), copy_all(received, second); }

  void check(const std::string &subject) const {
    const std::string &model = models_[received];
    if (std::memcmp(model.data(), memories_[received].host, size_) == 0) return;
    const auto [wanted, got] = std::mismatch(model.begin(), model.end(), memories_[received].host);
    fail(subject, ": byte ", wanted - model.begin(), " of the pinned memory is ", static_cast<uint8_t>(*got) + 0,
         ", and should be ", static_cast<uint8_t>(*wanted) + 0);
  }
  void finish(const std::string &subject) {
    queue.finish();
    check(subject);
  }

private:
  static std::array<Memory, 4> allocate(Rig &rig, uint64_t size) {
    return {rig.allocate(BERTH_MEMORY_PINNED, size), rig.allocate(BERTH_MEMORY_DEVICE, size),
            rig.allocate(BERTH_MEMORY_DEVICE, size), rig.allocate(BERTH_MEMORY_PINNED, size)};
  }

  uint64_t size_;
  std::array<std::string, 4> models_;
  std::array<Memory, 4> memories_;

public:
  Queue queue; // Last, so that it is destroyed before the memory that it may be using.
};

using enum Transfers::Place;

// As much as the device allows of `wanted`, four times over.
uint64_t affordable(const Rig &rig, uint64_t wanted) {
  for (const uint64_t limit : {rig.device.info.max_allocation_bytes, rig.device.info.memory_bytes / 8})
    if (limit != 0) wanted = std::min(wanted, limit);
  return wanted;
}

void instance_context(Exam &exam) { exam.rig(); }

void memory_allocate(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  for (const uint64_t size : {1, 4099}) {
    const Memory one = rig.allocate(BERTH_MEMORY_PINNED, size), other = rig.allocate(BERTH_MEMORY_PINNED, size);
    std::memset(one.host, 1, size);
    std::memset(other.host, 2, size);
    require(std::string(one.host, size) == std::string(size, 1), "two pinned allocations of ", size, " bytes overlap");
    rig.allocate(BERTH_MEMORY_DEVICE, size);
  }
}

void memory_copy(Exam &exam) {
  Transfers transfers(exam.rig().with_queues(), 65536);
  transfers.copy_all(first, sent);
  transfers.queue.finish();
  transfers.copy_all(received, first);
  transfers.finish("after a copy to the device and one back, each waited for");
}

void queue_order(Exam &exam) {
  Transfers transfers(exam.rig().with_queues(), 65536);
  transfers.round_trip();
  // Each copy reads what the one before it wrote, and overwrites what that one read.
  for (int turn = 0; turn < 300; ++turn)
    transfers.copy(turn % 2 == 0 ? first : second, 0, turn % 2 == 0 ? second : first, 16, 32768);
  transfers.copy_all(received, second);
  transfers.finish("after a chain of copies with one wait at its end");
}

void memory_offsets(Exam &exam) {
  constexpr struct {
    uint64_t to, from, size;
  } cases[] = {{1, 0, 3}, {0, 2, 1}, {0, 7, 13}, {4096, 16, 4096}, {4093, 131, 4099}, {70015, 0, 1}, {5, 3, 70011}};
  for (const auto &[to, from, size] : cases) {
    const std::string subject = concat(size, " bytes from offset ", from, " to offset ", to);
    Transfers transfers(exam.rig().with_queues(), 70016);
    // A wait follows each copy, so that this does not depend on their order.
    for (const auto &[target, source] : {std::pair(first, sent), {second, first}, {received, second}}) {
      transfers.copy_all(target, source);
      transfers.finish("before any copy at an offset");
    }
    transfers.copy(first, to, sent, from, size);
    transfers.finish("after uploading " + subject);
    transfers.copy_all(received, first);
    transfers.finish("after uploading " + subject);
    transfers.copy(second, from, first, to, size);
    transfers.finish("after copying back, on the device, the " + subject);
    transfers.copy_all(received, second);
    transfers.finish("after copying back, on the device, the " + subject);
    transfers.copy(received, to, first, from, size);
    transfers.finish("after downloading " + subject);
  }
}

void memory_exhaustion(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  for (const uint32_t kind : {BERTH_MEMORY_DEVICE, BERTH_MEMORY_PINNED}) {
    berth_memory *memory = nullptr;
    void *host = nullptr;
    const Outcome outcome =
        rig.subject.attempt("allocate", rig.table.allocate, rig.context.get(), kind, uint64_t{1} << 56, &memory, &host);
    require_failure(outcome, BERTH_ERROR_OUT_OF_MEMORY, "allocating 2^56 bytes");
  }
  about("after an allocation that failed", [&] { memory_copy(exam); });
}

void event_wait(Exam &exam) {
  Transfers transfers(exam.rig().with_queues(), 65536);
  Queue &queue = transfers.queue;
  const auto await = [&](const Event &event, const char *subject) {
    const Outcome outcome = queue.wait(event);
    require(outcome.status == BERTH_OK, subject, ": ", outcome.message);
  };
  await(queue.record(), "for an event on an empty queue");
  transfers.copy_all(first, sent);
  const Event earlier = queue.record();
  transfers.copy_all(received, first);
  const Event middle = queue.record(), later = queue.record();
  await(later, "for the last of three events");
  transfers.check("after waiting for an event that came straight after another");
  await(earlier, "for an event before one that has completed");
  await(later, "for an event that was waited for before");
}

void event_timeout(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  for (const uint64_t timeout_ns : {0, 1000}) {
    Transfers transfers(rig, affordable(rig, 1 << 20));
    for (int turn = 0; turn < 32; ++turn) transfers.round_trip();
    const Event event = transfers.queue.record();
    // This ends only if record_event has started the work, or a wait does.
    for (Outcome outcome; (outcome = transfers.queue.wait(event, timeout_ns)).status != BERTH_OK;) {
      require_failure(outcome, BERTH_ERROR_TIMEOUT, "a wait that ends too soon");
      std::this_thread::yield();
    }
    transfers.check(concat("after a wait with a timeout of ", timeout_ns, " ns gave OK"));
  }
}

void lifetime_pending(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  for (const bool is_started : {false, true}) {
    Transfers abandoned(rig, affordable(rig, 1 << 20));
    for (int turn = 0; turn < 8; ++turn) abandoned.round_trip();
    if (is_started) abandoned.queue.record();
  }
  about("after a queue was destroyed with work on it", [&] { memory_copy(exam); });

  Transfers kept(rig, 65536);
  kept.round_trip();
  kept.queue.record();
  kept.finish("after an event was destroyed before it was waited for");
}

int64_t address_space() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

void lifetime_release(Exam &exam) {
  Rig &rig = exam.rig().with_queues();
  const uint64_t size = affordable(rig, 16 << 20);
  const auto churn = [&](int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      const Memory pinned = rig.allocate(BERTH_MEMORY_PINNED, size), device = rig.allocate(BERTH_MEMORY_DEVICE, size);
      Queue queue(rig);
      queue.copy(device, 0, pinned, 0, 1);
      queue.finish();
    }
    return address_space();
  };
  // The first turns fill whatever pool the driver keeps.
  constexpr int64_t turns = 32, limit = turns * (16 << 20) * 3 / 4;
  const int64_t before = churn(12), growth = churn(turns) - before;
  require(growth < limit, "the process grew by ", growth >> 20, " MiB while ", size >> 20,
          " MiB of each kind was allocated and released ", turns, " times");
}

constexpr Rule rules[] = {{"instance.context", instance_context, true},
                          {"memory.allocate", memory_allocate, true},
                          {"memory.copy", memory_copy, true},
                          {"memory.offsets", memory_offsets, true},
                          {"queue.order", queue_order, true},
                          {"memory.exhaustion", memory_exhaustion},
                          {"event.wait", event_wait},
                          {"event.timeout", event_timeout},
                          {"lifetime.pending", lifetime_pending},
                          {"lifetime.release", lifetime_release}};

} // namespace

std::span<const Rule> memory_rules() { return rules; }

} // namespace berth::conform
