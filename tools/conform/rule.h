// The rules of the ABI, each with the code that checks it. docs/abi.md states them under the same names.
#pragma once

#include <berth/sdk/error.hpp>

#include <span>

namespace berth::conform {

class Exam;

// Each stage has a child process of its own. The last two are repeated for each device.
enum class Stage { plugin, device, results };

struct Rule {
  const char *name;       // "GROUP.NAME", where the group is a heading of the manual.
  void (*check)(Exam &);  // Throws an Error if the rule is broken, or a Skip.
  bool is_basic = false;  // The rules after it mean nothing unless it holds.
  bool may_print = false; // It provokes a driver's compiler, which the plugin cannot silence.
};

inline std::string_view group_of(std::string_view rule) { return rule.substr(0, rule.find('.')); }

struct Skip {
  std::string reason;
};

// In the order in which they are checked.
std::span<const Rule> plugin_rules(), memory_rules(), launch_rules(), extension_rules(), result_rules();

// These hold throughout, so they are watched while the others are checked.
namespace watched {
inline constexpr const char *report = "error.report", *exceptions = "error.exceptions", *log = "process.log",
                            *silence = "process.silence", *exit = "process.exit";
inline constexpr const char *all[] = {report, exceptions, log, silence, exit};
} // namespace watched

template <class... Parts> [[noreturn]] void fail(const Parts &...parts) {
  throw Error(BERTH_ERROR_DRIVER, concat(parts...));
}

template <class... Parts> void require(bool holds, const Parts &...parts) {
  if (!holds) fail(parts...);
}

} // namespace berth::conform
