#include "choice/timings.h"

#include "runtime/device.h"

namespace berth {
namespace {

constexpr size_t most_keys = 2048;
// A run with less work than this has nothing to teach the next.
constexpr double least_written_seconds = 1e-3;

struct Stored {
  uint64_t key;
  Timings::Entry entry;
};

uint64_t hash(std::string_view text) { return std::hash<std::string_view>()(text); }

} // namespace

Subject Subject::of(const Device &device, std::string_view variant) {
  return {hash(device.backend.name()), device.index, hash(device.fingerprint) + 3 * hash(variant)};
}

Subject Subject::of(const Backend &backend) { return {hash(backend.name()), UINT64_MAX, 0}; }

Timings::~Timings() {
  if (unwritten_seconds_ >= least_written_seconds) guard([&] { write(); }, [](auto...) {});
}

void Timings::read_once() {
  if (is_read_.load(std::memory_order_acquire)) return;
  const std::lock_guard reading(reading_);
  if (is_read_) return;
  // Jobs on different shares of one machine see it differently.
  cache_key_ = digest({"timings", BERTH_VERSION, concat(sizeof(Stored), " ", os::allowed_cpus()), name_});
  const std::string bytes = cache_.find(cache_key_);
  const auto lock = os::lock_state();
  for (size_t at = 0; at + sizeof(Stored) <= bytes.size(); at += sizeof(Stored)) {
    Stored stored{};
    std::memcpy(&stored, &bytes[at], sizeof stored);
    entries_[stored.key].emplace_back(stored.entry).estimate.age();
  }
  is_read_ = true;
}

void Timings::write() {
  std::vector<Stored> all;
  {
    const auto lock = os::lock_state();
    for (const auto &[key, entries] : entries_)
      for (const Entry &entry : entries)
        if (entry.estimate.is_measured()) all.push_back({key, entry});
  }
  cache_.store(cache_key_, {reinterpret_cast<const char *>(all.data()), all.size() * sizeof(Stored)});
}

void Timings::note_work(double seconds) {
  {
    const auto lock = os::lock_state();
    if ((unwritten_seconds_ += seconds) < write_after_seconds_) return;
    unwritten_seconds_ = 0;
    write_after_seconds_ = std::min(2 * write_after_seconds_, 10.0);
  }
  write();
}

void Timings::observe(uint64_t key, const Subject &subject, double seconds, double units) {
  read_once();
  (os::lock_state(), at(key, subject).observe(seconds, units));
  note_work(seconds);
}

Estimate &Timings::at(uint64_t key, const Subject &subject) {
  if (entries_.size() >= most_keys && !entries_.contains(key)) entries_.clear();
  std::vector<Entry> &entries = entries_[key];
  for (Entry &entry : entries) {
    if (entry.subject.backend != subject.backend || entry.subject.index != subject.index) continue;
    if (entry.subject.version != subject.version) entry = {subject, {}};
    return entry.estimate;
  }
  return entries.emplace_back(Entry{subject, {}}).estimate;
}

Estimate *Timings::best_of(uint64_t key, const Subject &backend) {
  Estimate *best = nullptr;
  const auto found = entries_.find(key);
  if (found == entries_.end()) return best;
  for (auto &[subject, estimate] : found->second)
    if (subject.backend == backend.backend && estimate.is_measured() &&
        (best == nullptr || estimate.value() < best->value()))
      best = &estimate;
  return best;
}

} // namespace berth
