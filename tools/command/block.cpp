#include "block.h"

#include "execution/pool.h"

#include <sys/mman.h>

#include <cstring>

namespace berth::command {
namespace {
constexpr size_t page_bytes = 4096, part_bytes = 8 << 20;
}

// It comes from the heap, so that a kernel meets the alignment that a program's arrays have.
Block::Block(size_t size, Pages pages) : bytes_(new std::byte[size]), size_(size), pages_(pages) {
  if (pages != Pages::quick || size < part_bytes) return;
  // Huge pages are quicker still on most machines, but several times slower in a virtual one that gives free memory
  // back to its host.
  in_parts(size, [this](size_t begin, size_t end) {
    std::byte *const start = data() + begin - reinterpret_cast<uintptr_t>(data() + begin) % page_bytes;
    madvise(start, static_cast<size_t>(data() + end - start), MADV_POPULATE_WRITE);
  });
}

Block::Block(const Block &other) : Block(other.size_, other.pages_) {
  in_parts(size_, [&](size_t begin, size_t end) { std::memcpy(data() + begin, other.data() + begin, end - begin); });
}

bool Block::operator==(const Block &other) const {
  if (size_ != other.size_) return false;
  std::atomic<bool> is_equal = true;
  in_parts(size_, [&](size_t begin, size_t end) {
    if (is_equal && std::memcmp(data() + begin, other.data() + begin, end - begin) != 0) is_equal = false;
  });
  return is_equal;
}

void Block::in_parts(size_t count, const std::function<void(size_t, size_t)> &work) const {
  static Pool pool;
  const size_t parts = pages_ == Pages::quick ? size_ / part_bytes + 1 : 1;
  pool.share(static_cast<int64_t>(count), static_cast<int64_t>(count / parts + 1),
             [&](int64_t begin, int64_t end, unsigned) { work(static_cast<size_t>(begin), static_cast<size_t>(end)); });
}

} // namespace berth::command
