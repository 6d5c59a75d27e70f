// Compiled code on disk. Nothing here can fail a call: what cannot be read is compiled again, and what cannot be
// written is not kept.
#pragma once

#include "loading/log.h"
#include "matching/description.h"
#include "matching/image.h"

#include <filesystem>

namespace berth {

// 32 hexadecimal digits that depend on all the parts.
std::string digest(std::initializer_list<std::string_view> parts);

class CodeCache {
public:
  // An empty path keeps nothing.
  CodeCache(std::filesystem::path folder, std::string_view backend, const Description &device, const Log &log);

  // Empty unless an intact entry is there.
  std::string find(const Image &image) const;
  void store(const Image &image, std::string_view code) const;
  bool is_on() const { return !folder_.empty(); }

private:
  std::string key(const Image &image) const;
  void prune() const;

  std::filesystem::path folder_;
  std::string device_;
  const Log &log_;
};

} // namespace berth
