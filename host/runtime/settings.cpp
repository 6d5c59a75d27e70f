#include "runtime/settings.h"

#include "os/process.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

// A machine with eight GPUs and no persistence daemon takes several seconds to start CUDA.
constexpr uint32_t default_probe_timeout_ms = 10000;

std::string text_setting(const char *given, const char *variable) {
  return given != nullptr ? given : os::environment(variable).value_or("");
}

std::chrono::milliseconds probe_timeout(uint32_t given) {
  if (given != 0) return std::chrono::milliseconds(given);
  const std::string text = normalise_name(text_setting(nullptr, "BERTH_PROBE_TIMEOUT_MS"));
  const uint32_t value = text.empty() ? default_probe_timeout_ms : parse_number<uint32_t>(text).value_or(0);
  if (value == 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("BERTH_PROBE_TIMEOUT_MS is '", text, "'"),
                "set it to a whole number of milliseconds above 0, such as 5000");
  return std::chrono::milliseconds(value);
}

bool means_off(const std::string &text) {
  return std::ranges::contains(std::array{"0", "false", "no", "none", "off"}, text);
}
bool means_on(const std::string &text) { return std::ranges::contains(std::array{"1", "true", "yes", "on"}, text); }

Isolation isolation_setting(const char *given) {
  const std::string text = normalise_name(text_setting(given, "BERTH_ISOLATE"));
  if (means_on(text)) return Isolation::always;
  if (means_off(text)) return Isolation::never;
  if (text.empty()) return Isolation::as_needed;
  throw Error(BERTH_ERROR_ARGUMENT, concat("BERTH_ISOLATE is '", text, "'"), "set it to 1 or 0, or unset it");
}

// Nothing if it is not set, and an empty path if it is turned off. A relative path is taken from where the program is
// now, whatever it does later.
std::optional<std::filesystem::path> path_setting(const char *given, const char *variable) {
  const std::string text = text_setting(given, variable), word = normalise_name(text);
  if (word.empty()) return std::nullopt;
  if (means_off(word)) return "";
  if (means_on(word))
    throw Error(BERTH_ERROR_ARGUMENT, concat(variable, " is '", text, "'"), "set it to a path, or unset it");
  if (text.starts_with('~'))
    throw Error(BERTH_ERROR_ARGUMENT, concat(variable, " is '", text, "', and no shell has expanded its ~"),
                "write the full path");
  std::error_code ignored;
  return std::filesystem::absolute(text.substr(0, text.find_last_not_of("\r\n") + 1), ignored);
}

std::filesystem::path cache_setting(const char *given) {
  if (const auto chosen = path_setting(given, "BERTH_CACHE_DIR")) return *chosen;
  const std::filesystem::path xdg = text_setting(nullptr, "XDG_CACHE_HOME"), home = text_setting(nullptr, "HOME");
  return xdg.is_absolute() ? xdg / "berth" : home.is_absolute() ? home / ".cache/berth" : "";
}

std::vector<std::string> quarantine_setting(const char *given) {
  std::vector<std::string> entries = split(text_setting(given, "BERTH_QUARANTINE"), ", \t\r\n");
  for (const std::string &entry : entries)
    if (const std::vector<std::string> parts = split(entry, "@");
        parts.size() != 2 || parts[1].size() != 8 ||
        parts[1].find_first_not_of("0123456789abcdef") != std::string::npos)
      throw Error(BERTH_ERROR_ARGUMENT, concat("BERTH_QUARANTINE has the entry '", entry, "'"),
                  "write KERNEL@FINGERPRINT, with a fingerprint from `berth verify` or `berth devices --json`");
  return entries;
}

std::optional<LocalRank> local_rank_setting(const char *given) {
  const std::string typed = text_setting(given, "BERTH_LOCAL_RANK"), text = normalise_name(typed);
  if (text.empty()) return launchers_local_rank([](const char *name) { return text_setting(nullptr, name); });
  if (text != "0" && means_off(text)) return std::nullopt;
  // Spaces may stand round its parts, but not within a number.
  return parse_local_rank(text.find_first_not_of("0123456789/") == std::string::npos &&
                                  split(typed, " /\t\r\n") == split(text, "/")
                              ? text
                              : typed);
}

// Whether a launcher has started this process. A node's only rank shares files with the other nodes' too.
bool is_launched() {
  return has_launcher([](const char *name) { return text_setting(nullptr, name); });
}

} // namespace

Settings::Settings(const berth_options &options)
    : log(options.log != nullptr ? Log(options.log, options.log_user)
                                 : Log::to_stderr(text_setting(nullptr, "BERTH_LOG"))),
      trace(path_setting(options.trace, "BERTH_TRACE").value_or(""), is_launched(), log),
      filter(Filter::of_setting(options.devices)), plugin_path(text_setting(options.plugin_path, "BERTH_PLUGIN_PATH")),
      own_folder(os::library_folder() / "berth"),
      helper{trace, own_folder / "berth-helper", probe_timeout(options.probe_timeout_ms)},
      isolation(isolation_setting(options.isolate)), cache(cache_setting(options.cache_dir), log),
      quarantine(quarantine_setting(options.quarantine)), local_rank(local_rank_setting(options.local_rank)) {
  helper.rehearses = isolation == Isolation::as_needed;
}

} // namespace berth
