#pragma once

#include "cli/interrupt.h"

#include <filesystem>
#include <string>

namespace berth::cli {

// Makes a folder with a new name that starts with `prefix`. Throws ERROR_ARGUMENT with that remedy.
std::string make_folder_in(const std::filesystem::path &parent, const char *prefix, const char *remedy);

// An empty folder, which is removed with this, or if the program is interrupted.
class TemporaryFolder {
public:
  // Its name starts with `prefix`. Throws ERROR_ARGUMENT.
  explicit TemporaryFolder(const char *prefix);
  ~TemporaryFolder() { remove(); }

  const std::string path;

private:
  void remove() const;

  OnInterrupt on_interrupt_{[this] { remove(); }};
};

} // namespace berth::cli
