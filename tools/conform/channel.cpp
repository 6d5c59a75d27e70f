#include "channel.h"

#include "os/child.h"
#include "os/shared.h"

#include <algorithm>
#include <cstdio>
#include <mutex>

namespace berth::conform::channel {

void send(Kind kind, const std::string &name, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  std::fflush(nullptr); // What the plugin has printed comes first.
  dprintf(os::reply_descriptor, "\n%c%c%s\t%.3000s\n", mark, kind, name.c_str(), text.c_str());
}

void set_function(const char *name) {
  static const auto &page = *new os::Region(os::shared_descriptor, 0, function_name_bytes, false);
  static std::mutex writing;
  const std::lock_guard lock(writing);
  std::snprintf(page.data, function_name_bytes, "%s", name);
}

} // namespace berth::conform::channel
