// The memory of one generated array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace berth::command {

enum class Pages {
  typical, // First touched by one thread, as most programs' are. For what is to be timed.
  quick,   // Mapped in bulk, and filled, by all threads: page faults take many times as long as a kernel does.
};

class Block {
public:
  Block() = default;
  // Its bytes have no values yet.
  Block(size_t size, Pages pages);
  Block(const Block &other);
  Block(Block &&) = default;
  Block &operator=(Block &&) = default;

  std::byte *data() const { return bytes_.get(); }
  size_t size() const { return size_; }
  bool operator==(const Block &other) const;

  // Calls `work`, which does not throw, for ranges that cover [0, count), on as many threads as suit this block.
  void in_parts(size_t count, const std::function<void(size_t begin, size_t end)> &work) const;

private:
  std::unique_ptr<std::byte[]> bytes_;
  size_t size_ = 0;
  Pages pages_ = Pages::typical;
};

} // namespace berth::command
