// A plugin's manifest, read from and written to the layout of <berth/abi/manifest.h>.
#pragma once

#include "matching/image.h"

#include <berth/abi/manifest.h>

namespace berth {

// When `variable` is set, a device of `vendor` counts on any backend only if the declaring one lists it.
struct VisibilityRule {
  std::string variable;
  uint32_t vendor = 0;
};

struct BackendManifest {
  std::vector<std::string> kinds;   // Of the devices that it may list.
  std::vector<std::string> formats; // That they may load.
  int32_t priority = 0;             // Between devices of one kind, the backend with the higher one comes first.
  bool probe = true;                // False for a backend that loads no driver.
  std::string remedy;               // For when the plugin cannot be loaded.
  VisibilityRule visibility;
  bool shares = false; // Whether it has the extension for native handles, so that no driver is loaded to find out.
  std::vector<int32_t> dlpack_devices; // The DLDeviceTypes that it takes. It gives the first.

  uint32_t kind_bits() const; // As in Selector.
};

struct Manifest {
  // `bytes` starts with a berth_manifest_header, and must outlive the images. Throws ERROR_INCOMPATIBLE.
  static Manifest read(Bytes bytes);
  // How far the manifest at `header` reaches in memory.
  static Bytes bytes_at(const berth_manifest_header *header);
  // From the JSON alone, which then cannot have images with bytes.
  static Manifest parse(std::string_view text, Bytes payload = {});

  std::string write() const;

  std::string name;
  std::optional<BackendManifest> backend;
  std::vector<Signature> kernels;
  std::vector<Image> images;
  Bytes text; // The JSON that it was read from.
};

} // namespace berth
