#pragma once

#include "cli/interrupt.h"

#include <string>

namespace berth::cli {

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
