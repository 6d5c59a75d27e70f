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

} // namespace berth::os
