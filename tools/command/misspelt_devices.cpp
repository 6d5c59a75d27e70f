// The runtime skips an entry of the device list that matches nothing, so a slip would quietly send work elsewhere.
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "command.h"
#include "matching/filter.h"
#include "signature/words.h"

namespace berth::command {
namespace {

// Unlike the list of plugins, this starts no driver.
bool brought_an_image(berth_runtime *runtime, std::string_view plugin) {
  for (berth_kernel *kernel : list(runtime, berth_kernel_at))
    for (const berth_image_info *image : list(kernel, berth_image_at))
      if (image->origin == plugin) return true;
  return false;
}

std::string suggest_for(berth_runtime *runtime, const Selector &entry) {
  const std::string sign = entry.text.starts_with('-') ? "-" : "", index = entry.index ? concat(":", *entry.index) : "";
  std::vector<std::string> names;
  for (const berth_device *device : list(runtime, berth_device_at))
    if (!entry.index && entry.backend.back() >= '0' && entry.backend.back() <= '9') names.push_back(sign + device->id);
  for (const berth_plugin_info *plugin : list(runtime, berth_plugin_at)) {
    if (plugin->name == entry.backend) return {};
    names.push_back(sign + plugin->name + index);
  }
  if (!entry.index) names.push_back(sign + "gpu");
  return cli::suggest(entry.text, names);
}

} // namespace

void warn_of_misspelt_devices(berth_runtime *runtime, const Options &options) {
  const Filter filter = Filter::of_setting(c_str(options.devices));
  for (const std::vector<Selector> *entries : {&filter.tiers, &filter.removed}) {
    for (const Selector &entry : *entries) {
      if (entry.backend.empty() || brought_an_image(runtime, entry.backend)) continue;
      if (const std::string suggestion = suggest_for(runtime, entry); !suggestion.empty())
        cli::complain("berth",
                      concat("'", entry.text, "' in ", options.devices_source(), " names no backend, and is skipped"),
                      suggestion, cli::Style::doubtful);
    }
  }
}

} // namespace berth::command
