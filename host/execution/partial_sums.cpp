#include "execution/partial_sums.h"

#include <algorithm>

namespace berth {
namespace {

constexpr float copy_ns_per_byte = 0.25F; // To allocate, zero and add up.
constexpr uint64_t max_copied_bytes = 256 << 20;
constexpr size_t padding_words = 16; // Keeps two threads' small copies out of one cache line.

} // namespace

PartialSums::PartialSums(const Image &image, const berth_launch &launch, Pool &pool, float work_ns)
    : threads(pool.threads()), positions_(image.accumulates), launch_(launch), pool_(pool) {
  uint64_t bytes = 0;
  for (const uint32_t position : positions_) bytes += launch.args[position].size;
  if (bytes == 0) return;
  const auto repaid = static_cast<uint64_t>(work_ns / (copy_ns_per_byte * static_cast<float>(bytes)));
  threads = static_cast<unsigned>(std::clamp<uint64_t>(std::min(repaid, 1 + max_copied_bytes / bytes), 1, threads));
  copies_.resize(threads);
}

const berth_launch_arg *PartialSums::args_for(unsigned thread) {
  if (thread == 0 || copies_.empty()) return launch_.args;
  Copy &copy = copies_[thread];
  if (copy.args.empty()) {
    copy.args.assign(launch_.args, launch_.args + launch_.arg_count);
    for (const uint32_t position : positions_)
      copy.args[position].value.host = copy.arrays.emplace_back(copy.args[position].size / 8 + padding_words).data();
  }
  return copy.args.data();
}

template <class T> void PartialSums::add_up(uint32_t position) {
  const auto add_range = [&](int64_t begin, int64_t end, unsigned /*thread*/) {
    T *const total = static_cast<T *>(launch_.args[position].value.host);
    for (const Copy &copy : copies_)
      for (int64_t i = begin; !copy.args.empty() && i < end; ++i)
        total[i] += static_cast<const T *>(copy.args[position].value.host)[i];
  };
  pool_.share(static_cast<int64_t>(launch_.args[position].size / sizeof(T)), 8192, std::cref(add_range));
}

void PartialSums::add_up() {
  for (const uint32_t position : positions_) {
    const berth_type type = launch_.args[position].type;
    if (type == BERTH_F32) add_up<float>(position);
    else if (type == BERTH_F64) add_up<double>(position);
    else if (berth_type_size(type) == 4) add_up<uint32_t>(position);
    else add_up<uint64_t>(position);
  }
}

} // namespace berth
