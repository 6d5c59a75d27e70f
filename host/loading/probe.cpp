#include "loading/probe.h"

#include "os/child.h"
#include "signature/words.h"

namespace berth {
namespace {

Survey conclude(os::Child &child, const ProbeSettings &settings) {
  const bool late = child.is_replying();
  const std::string end = child.finish();
  if (std::optional<Survey> survey = Survey::read(child.reply)) return std::move(*survey);
  if (late)
    return {{}, Error(BERTH_ERROR_TIMEOUT, concat("its driver did not answer within ", settings.timeout.count(), " ms"),
                      "raise BERTH_PROBE_TIMEOUT_MS if it is only slow")};
  return {{}, Error(BERTH_ERROR_DRIVER, concat("the process that tried its driver ", end), "update or remove the driver")};
}

} // namespace

std::vector<Survey> probe(std::span<const Plugin *const> plugins, const ProbeSettings &settings, const Log &log) {
  std::vector<Survey> surveys(plugins.size());
  std::vector<std::optional<os::Child>> children(plugins.size());
  std::vector<os::Child *> running;
  for (size_t i = 0; i < plugins.size(); ++i) {
    try {
      running.push_back(&children[i].emplace(std::vector{settings.helper, plugins[i]->path}, std::vector<std::string>{}));
    } catch (const Error &error) {
      surveys[i].problem = error;
    }
  }
  os::Child::collect(running, os::Clock::now() + settings.timeout);
  for (size_t i = 0; i < plugins.size(); ++i) {
    std::optional<os::Child> &child = children[i];
    if (!child) continue;
    surveys[i] = conclude(*child, settings);
    for (const std::string &line : split(child->chatter, "\n"))
      log.write(BERTH_LOG_INFO, plugins[i]->manifest.name, ": its driver printed: ", line);
  }
  return surveys;
}

} // namespace berth
