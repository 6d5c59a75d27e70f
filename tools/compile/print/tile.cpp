// How many items a group has on each kind of target, where the kernel leaves that open.
#include "print/print.h"

#include <bit>

namespace berth::compile {
namespace {
constexpr std::array<Size3, 3> usual_threads{{{256, 1, 1}, {64, 4, 1}, {32, 4, 2}}}; // By the number of axes.
}

Size3 trial_tile(const Header &header) {
  return header.gpu_tile.value_or(usual_threads[header.signature.axes.size() - 1]);
}

Size3 gpu_tile(const Kernel &sample) {
  if (sample.header.gpu_tile) return *sample.header.gpu_tile;
  // Memory is kept busy only if each thread has several loads in flight. Costly items need threads instead.
  const bool exchanges = any_statement(
      sample.body, [](const Statement &s) { return s.kind == Statement::scan || s.kind == Statement::shuffle; });
  const bool reduces = any_statement(sample.body, [](const Statement &s) { return s.kind == Statement::reduce; });
  const auto kept = static_cast<uint32_t>(sample.bytes_in(Variable::per_item));
  uint32_t each = sample.has_item_loop ? 1 : exchanges ? 2 : reduces && kept == 0 ? 32 : 8;
  // On an H100, a kernel that writes narrow elements reaches 92% of copy bandwidth with four, and 80% with eight.
  const auto writes_narrow = [](const Parameter &array) {
    return array.is_written() && berth_type_size(array.type) < 4;
  };
  if (std::ranges::any_of(sample.header.signature.parameters, writes_narrow)) each = std::min(each, 4U);
  while (each > 1 && each * kept > 64) each /= 2;
  Size3 tile = usual_threads[sample.axes() - 1];
  tile[sample.axes() - 1] *= sample.axes() == 3 ? std::min(each, 4U) : each;
  return tile;
}

Size3 cpu_tile(const Kernel &sample) {
  if (sample.header.cpu_tile) return *sample.header.cpu_tile;
  // The per_item variables stay in the first-level cache. A group is also the least that a thread is given.
  const auto kept = static_cast<uint32_t>(std::max<int64_t>(sample.bytes_in(Variable::per_item), 1));
  const uint32_t items = sample.has_item_loop ? 64 : std::clamp(std::bit_floor(8192 / kept), 64U, 4096U);
  // Long rows suit the prefetcher, but a group that shares memory gains from having neighbours.
  if (sample.axes() == 1) return {items, 1, 1};
  if (sample.bytes_in(Variable::shared) == 0) return {kept == 1 && !sample.has_item_loop ? 16384 : items, 1, 1};
  return sample.axes() == 2 ? Size3{64, 16, 1} : Size3{32, 8, 4};
}

Size3 gpu_threads(const Kernel &kernel, uint32_t max_threads) {
  // A thread's items are stacked along the last axis, where they can reuse one another's loads.
  Size3 threads = kernel.tile;
  for (size_t axis = 3; axis-- > 0;) {
    const uint32_t most = axis == 2 ? 64 : max_threads; // No API allows more than 64 along z.
    while (threads[axis] > 1 && (threads[0] * threads[1] * threads[2] > max_threads || threads[axis] > most))
      threads[axis] /= 2;
  }
  return threads;
}

} // namespace berth::compile
