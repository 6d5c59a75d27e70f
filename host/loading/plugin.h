// A plugin: its manifest, which is read at once, and its code, which is loaded only when it is needed.
#pragma once

#include "loading/manifest.h"
#include "os/file.h"

#include <berth/abi/entry.h>

#include <memory>

namespace berth {

class Plugin {
public:
  // Runs none of the file's code. Throws with the reason if it is not a plugin for this host.
  explicit Plugin(const std::filesystem::path &file);
  explicit Plugin(const berth_plugin_entry *linked);

  // Loads the file, for good, and with it whatever it links. Throws ERROR_ABSENT if that fails.
  berth_plugin_entry entry() const;

  Manifest manifest;
  std::string path; // Empty if it is linked in.

private:
  std::unique_ptr<os::MappedFile> file_;
  const berth_plugin_entry *linked_ = nullptr;
};

// The image as a backend's `load` takes it. It points into `image` and `parameters`, which are launch_parameters()'s.
// `origin` has its function, if it is machine code. Throws ERROR_INCOMPATIBLE if that cannot be had.
berth_image loadable(const Image &image, const std::vector<berth_launch_arg> &parameters, const Plugin *origin);

} // namespace berth
