#include "os/shared.h"

#include "os/process.h"

#include <berth/sdk/error.hpp>

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace berth::os {
namespace {

constexpr uint64_t largest_page = 64 << 10, huge_page = 2 << 20;
constexpr int collapse = 25; // MADV_COLLAPSE, which came with Linux 6.1.

[[noreturn]] void no_memory(int number) {
  throw Error(BERTH_ERROR_OUT_OF_MEMORY, "memory cannot be shared with the helper process: " + describe_errno(number),
              "check the limits on memory, open files and file size (ulimit -v, -n and -f)");
}

} // namespace

Region::Region(int arena, uint64_t offset, uint64_t size, bool is_owner)
    : offset(offset), size(size), is_owner_(is_owner) {
  // A GPU reads huge pages faster, and they need an address that is aligned like the offset.
  void *const room = mmap(nullptr, size + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) no_memory(errno);
  room_ = {room, [size](void *owned) { munmap(owned, size + huge_page); }};
  char *const wanted =
      static_cast<char *>(room) + (huge_page - reinterpret_cast<uintptr_t>(room) % huge_page) % huge_page;
  if (mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, arena, static_cast<off_t>(offset)) ==
      MAP_FAILED)
    no_memory(errno);
  data = wanted;
  if (!is_owner || size < 2 * huge_page) return;
  for (uint64_t page = 0; page < size; page += huge_page) data[page] = 0;
  madvise(data, size / huge_page * huge_page, collapse);
}

void Region::swap(Region &other) noexcept {
  std::swap(room_, other.room_);
  std::swap(data, other.data);
  std::swap(offset, other.offset);
  std::swap(size, other.size);
  std::swap(is_owner_, other.is_owner_);
}

Region::~Region() {
  if (data != nullptr && is_owner_) madvise(data, size, MADV_REMOVE);
}

Arena::Arena() {
  const Descriptor low(memfd_create("berth", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  file_ = low.moved_up();
  // If the other process could shrink it, a read here would raise SIGBUS.
  if (file_.get() < 0 || fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) no_memory(errno);
}

Region Arena::allocate(uint64_t size) {
  size = (size / largest_page + 1) * largest_page;
  const uint64_t slack = size >= 2 * huge_page ? huge_page : 0;
  const uint64_t offset =
      slack != 0 ? (used_.fetch_add(size + slack) / huge_page + 1) * huge_page : used_.fetch_add(size);
  if (offset + size > file_size_limit()) no_memory(EFBIG);
  // EPERM is the seal: another thread has made the file larger already.
  if (ftruncate(file_.get(), static_cast<off_t>(offset + size)) != 0 && errno != EPERM) no_memory(errno);
  return {file_.get(), offset, size, true};
}

void Counter::set(uint32_t next) {
  value = next;
  if (is_awaited != 0) syscall(SYS_futex, &value, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

uint32_t Counter::await_change(uint32_t old, std::chrono::nanoseconds limit) {
  // Where there are processors to spare, it stays awake through a replay or the copy of a slice, as a driver would.
  static const std::chrono::nanoseconds awake = std::chrono::microseconds(usable_cpus() >= 4 ? 1000 : 100);
  if (spin_until([&] { return value.load(std::memory_order_acquire) != old; },
                 limit.count() != 0 ? std::min(limit, awake) : awake))
    return value;
  const timespec timeout{limit.count() / 1000000000, limit.count() % 1000000000};
  is_awaited = 1;
  syscall(SYS_futex, &value, FUTEX_WAIT, old, limit.count() != 0 ? &timeout : nullptr, nullptr, 0);
  is_awaited = 0;
  return value;
}

} // namespace berth::os
