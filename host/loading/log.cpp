#include "loading/log.h"

#include "matching/filter.h"

#include <array>
#include <cstdio>

namespace berth {
namespace {
constexpr std::array<const char *, 5> level_names{"off", "error", "warning", "info", "debug"};
}

Log Log::to_stderr(std::string_view level) {
  Log log([](void *, uint32_t of,
             const char *message) { std::fprintf(stderr, "berth: %s: %s\n", level_names[of], message); },
          nullptr);
  const std::string name = normalise_name(level);
  // A name may be cut short, as in "warn", and the empty one is "off".
  for (log.level_ = 0; log.level_ < level_names.size(); ++log.level_)
    if (std::string_view(level_names[log.level_]).starts_with(name) || name == concat(log.level_)) return log;
  throw Error(BERTH_ERROR_ARGUMENT, concat("BERTH_LOG is '", level, "'"),
              "set it to off, error, warning, info or debug");
}

} // namespace berth
