#include "os/file.h"

#include <berth/sdk/error.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace berth::os {
namespace {

auto stamp_of(const struct stat &status) {
  return std::tuple<uint64_t, int64_t, int64_t, int64_t>(status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                                         status.st_mtim.tv_nsec);
}

Error unreadable(const std::string &cause) { return {BERTH_ERROR_ARGUMENT, "it cannot be read: " + cause}; }

} // namespace

std::string describe_errno(int number) { return std::generic_category().message(number); }

uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::moved_up() const { return Descriptor(number_ < 0 ? -1 : fcntl(number_, F_DUPFD_CLOEXEC, 10)); }

MappedFile::MappedFile(const std::filesystem::path &path) : path_(path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw unreadable(describe_errno(errno));
  if (!S_ISREG(status.st_mode))
    throw unreadable(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  stamp_ = stamp_of(status);
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return;
  void *const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw unreadable(describe_errno(errno));
  bytes_ = {static_cast<const char *>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char *>(bytes_.data()), bytes_.size());
}

bool MappedFile::is_current() const {
  struct stat status{};
  return stat(path_.c_str(), &status) == 0 && stamp_of(status) == stamp_;
}

void replace_file(const std::filesystem::path &path, std::string_view bytes, unsigned mode) {
  const std::string beside = concat(path.string(), ".", gettid(), ".part");
  const auto fail = [&](int number) {
    unlink(beside.c_str());
    throw Error(BERTH_ERROR_ARGUMENT, concat(path.string(), " cannot be written: ", describe_errno(number)));
  };
  if (bytes.size() > file_size_limit()) fail(EFBIG);
  const Descriptor file = Descriptor(open(beside.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)).moved_up();
  if (file.get() < 0) fail(errno);
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0) fail(errno);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  if (rename(beside.c_str(), path.c_str()) != 0) fail(errno);
}

} // namespace berth::os
