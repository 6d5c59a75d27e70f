// Files, as the operating system gives them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

namespace berth::os {

// The text of an errno value.
std::string describe_errno(int number);

// The most that this process may make a file hold. Writing past that would raise SIGXFSZ.
uint64_t file_size_limit();

class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  // A copy with a higher number. The program may have closed stdin or stdout; a descriptor that took such a number
  // would get the program's own output, and would be overwritten in a child.
  Descriptor moved_up() const;

private:
  int number_;
};

// A regular file, mapped for reading.
class MappedFile {
public:
  // Throws ERROR_ARGUMENT with the cause. Never blocks, even on a pipe or a device.
  explicit MappedFile(const std::filesystem::path &path);
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  // Whether the path still leads to this file, unchanged.
  bool is_current() const;

private:
  std::filesystem::path path_;
  std::string_view bytes_;
  std::tuple<uint64_t, int64_t, int64_t, int64_t> stamp_;
};

// Writes the file under another name and then renames it, so that nobody sees it half written, and whoever has the old
// one mapped keeps it. Throws ERROR_ARGUMENT with the cause.
void replace_file(const std::filesystem::path &path, std::string_view bytes, unsigned mode = 0600);

} // namespace berth::os
