#include "block.h"

#include "execution/pool.h"

#include <sys/mman.h>

#include <cstring>

namespace berth::command {
namespace {
constexpr size_t huge_page = 2 << 20, part_bytes = 4 * huge_page;
}

// It comes from the heap, so that a kernel meets the alignment that a program's arrays have.
Block::Block(size_t size, Pages pages) : bytes_(new std::byte[size]), size_(size), pages_(pages) {
  void *start = data();
  if (pages == Pages::quick && std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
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
