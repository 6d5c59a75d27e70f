#include "trace/file.h"

#include <berth/sdk/error.hpp>
#include <berth/sdk/owner.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

namespace berth {
namespace {

constexpr std::string_view opening = R"([{"ph":"M","name":"berth_trace"})", closing = "]\n";
constexpr uint64_t most_bytes = 1 << 30;
// The bytes that stand for two locks: one to write, and one that every process with the file open shares.
constexpr off_t writing = 0, using_it = 1;

[[noreturn]] void fail(int number) {
  throw Error(BERTH_ERROR_ARGUMENT, "the file cannot be written: " + os::describe_errno(number));
}

// These locks belong to the process, so a forked child takes turns with its parent.
bool lock(int file, int command, short kind, off_t byte) {
  struct flock range{};
  range.l_type = kind;
  range.l_start = byte;
  range.l_len = 1;
  return TEMP_FAILURE_RETRY(fcntl(file, command, &range)) == 0;
}

sdk::Owner<int> take_turn(int file) {
  if (!lock(file, F_SETLKW, F_WRLCK, writing)) fail(errno);
  return {file, [](int owned) { lock(owned, F_SETLK, F_UNLCK, writing); }};
}

// Ends the array with `text` from `offset` on; or if that fails, there.
void end_with(int file, off_t offset, std::string text) {
  text += closing;
  const uint64_t size = static_cast<uint64_t>(offset) + text.size();
  if (size > std::min(most_bytes, os::file_size_limit())) fail(EFBIG);
  const ssize_t written = pwrite(file, text.data(), text.size(), offset);
  if (written == std::ssize(text)) return;
  const int cause = written < 0 ? errno : ENOSPC;
  if (ftruncate(file, offset) == 0 && offset != 0) std::ignore = pwrite(file, closing.data(), closing.size(), offset);
  fail(cause);
}

} // namespace

TraceFile &TraceFile::at(const std::filesystem::path &path, bool keeps_earlier) {
  static os::Gate searching;
  static auto &files = *new std::map<std::filesystem::path, std::unique_ptr<TraceFile>>;
  std::error_code ignored; // Then opening it fails too.
  const std::filesystem::path key = std::filesystem::weakly_canonical(path, ignored);
  const std::lock_guard one_at_a_time(searching);
  std::unique_ptr<TraceFile> &file = (os::lock_state(), files[key]);
  if (file == nullptr) file.reset(new TraceFile(path, keeps_earlier));
  return *file;
}

TraceFile::TraceFile(const std::filesystem::path &path, bool keeps_earlier)
    : file_(os::Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666)).moved_up()) {
  struct stat status{};
  if (file_.get() < 0 || fstat(file_.get(), &status) != 0) fail(errno);
  if (!S_ISREG(status.st_mode)) throw Error(BERTH_ERROR_ARGUMENT, "that is not a regular file");
  const sdk::Owner<int> turn = take_turn(file_.get());
  std::string start(opening.size(), '\0');
  const ssize_t count = pread(file_.get(), start.data(), start.size(), 0);
  if (count != 0 && start != opening)
    throw Error(BERTH_ERROR_ARGUMENT, "that file exists, and is not a trace of Berth's", "name another, or remove it");
  if (count == 0 || (!keeps_earlier && lock(file_.get(), F_SETLK, F_WRLCK, using_it))) {
    if (ftruncate(file_.get(), 0) != 0) fail(errno);
    end_with(file_.get(), 0, std::string(opening));
  }
  lock(file_.get(), F_SETLK, F_RDLCK, using_it);
}

void TraceFile::append(std::string_view element) {
  const std::lock_guard one_at_a_time(appending_);
  if (std::exchange(has_failed_, true)) return;
  const sdk::Owner<int> turn = take_turn(file_.get());
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < std::ssize(opening)) throw Error(BERTH_ERROR_ARGUMENT, "something else has emptied the file");
  end_with(file_.get(), size - std::ssize(closing), concat(",\n", element));
  has_failed_ = false;
}

} // namespace berth
