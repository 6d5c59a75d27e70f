// How a child tells the supervisor what it finds. Its records share one pipe with whatever the plugin prints, which
// keeps the two in order.
#pragma once

#include <string>

namespace berth::conform::channel {

// A record is a line: this mark, its kind, a name, a tab and a text.
inline constexpr char mark = '\1';

enum Kind : char {
  begun = 'b', // The rule's time starts, or starts anew.
  passed = 'p',
  failed = 'f',
  skipped = 's',
  usable = 'u',  // The name is a device's id.
  unusable = 'x' // Likewise.
};

void send(Kind kind, const std::string &name, std::string text = {});

// The first page of a child's shared memory names the plugin's function that is running, for when it never returns.
inline constexpr size_t function_name_bytes = 64;
void set_function(const char *name);

} // namespace berth::conform::channel
