#include "runtime/settings.h"

#include "os/process.h"
#include "signature/words.h"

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

} // namespace

Settings::Settings(const berth_options &options)
    : log(options.log != nullptr ? Log(options.log, options.log_user) : Log::to_stderr(text_setting(nullptr, "BERTH_LOG"))),
      filter(text_setting(options.devices, "BERTH_DEVICES")),
      plugin_path(text_setting(options.plugin_path, "BERTH_PLUGIN_PATH")), own_folder(os::library_folder() / "berth"),
      probe{own_folder / "berth-helper", probe_timeout(options.probe_timeout_ms)} {}

} // namespace berth
