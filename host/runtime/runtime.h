// What berth_open makes: the plugins that were found, and the kernels and backends that they brought.
#pragma once

#include "memory/store.h"
#include "runtime/handles.h"
#include "runtime/inventory.h"
#include "runtime/kernel.h"
#include "runtime/listing.h"

#include <berth/api/register.h>

namespace berth {

// A plugin, or a file that was skipped.
struct PluginRecord {
  std::string name, path;
  std::unique_ptr<Plugin> plugin;
  std::optional<Error> problem;
};

class Runtime {
public:
  explicit Runtime(const berth_options &options);

  // These add everything or nothing, and throw with the reason.
  void register_plugin(std::unique_ptr<Plugin> plugin);
  void register_image(const berth_image_source &source);

  // By its name or its whole signature. Throws ERROR_NOT_FOUND or ERROR_INCOMPATIBLE.
  Kernel &find_kernel(std::string_view wanted);
  Kernel *kernel_at(size_t index);
  std::vector<const PluginRecord *> plugins() const;

  void rescan();

  // The program's hold on it. A DLPack tensor that it has given out has one too.
  std::shared_ptr<Runtime> self;
  Settings settings;
  std::atomic<uint64_t> fallbacks{0};

private:
  void add(std::unique_ptr<Plugin> plugin);
  void check_signature(const Signature &signature) const;
  Kernel &kernel_for(const Signature &signature);

  // In this order, so that devices are closed while the images and plugins that they loaded still exist.
  std::deque<PluginRecord> plugins_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  std::vector<Kernel *> kernel_order_;

public:
  HostSide host{settings.trace};
  Inventory inventory{settings, host};
  Timings timings{settings.cache, "the machine"};
  Store store{*this};
  Handles handles;
  Listing listing{*this};
};

} // namespace berth
