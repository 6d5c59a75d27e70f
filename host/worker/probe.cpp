#include "worker/probe.h"

#include "signature/words.h"

namespace berth::worker {
namespace {

constexpr size_t max_drivers = 32;

void await_all(const std::vector<Probe> &probes) {
  std::vector<Helper *> waiting;
  for (const Probe &each : probes)
    for (const std::shared_ptr<Helper> &helper : each.helpers)
      if (!helper->survey.is_complete) waiting.push_back(helper.get());
  Helper::await_surveys(waiting);
}

// Keeps the drivers that work alone, and names those that do not.
void judge_each(Probe &probe, Error together) {
  std::vector<std::string> faults;
  std::vector<const Description *> seen;
  std::erase_if(probe.helpers, [&](const std::shared_ptr<Helper> &helper) {
    const Survey &survey = helper->survey;
    if (survey.problem && survey.problem->code != BERTH_ERROR_ABSENT) {
      faults.push_back(concat(helper->driver.name, ": ", survey.problem->what()));
      together = *survey.problem;
    }
    if (survey.problem) return true;
    // Two files may name one driver.
    const Description &first = survey.devices[0];
    const auto is_twin = [&](const Description *other) {
      return other->name == first.name && other->driver == first.driver && other->uuid == first.uuid;
    };
    if (std::ranges::any_of(seen, is_twin)) return true;
    seen.push_back(&first);
    return false;
  });
  if (!faults.empty()) probe.problem.emplace(together.code, join(faults, "; "), together.remedy);
  else if (probe.helpers.empty()) probe.problem = together;
  else
    probe.problem.emplace(BERTH_ERROR_DRIVER, concat("with all its drivers together, ", together.what()),
                          together.remedy);
}

} // namespace

std::vector<Probe> probe(std::span<const Plugin *const> plugins, const HelperSettings &settings, const Log &log) {
  std::vector<Probe> probes(plugins.size());
  const auto start = [&](size_t i, const InstalledDriver &driver) {
    try {
      probes[i].helpers.push_back(
          std::make_shared<Helper>(*plugins[i], driver, settings, log, settings.rehearses && driver.setting.empty()));
    } catch (const Error &error) {
      probes[i].problem = error;
    }
  };
  for (size_t i = 0; i < plugins.size(); ++i) start(i, {});
  await_all(probes);

  // One bad driver or layer takes its loader down, or hides the good ones. So after a failure each is tried alone.
  std::vector<std::optional<Error>> failures(plugins.size());
  for (size_t i = 0; i < plugins.size(); ++i) {
    if (probes[i].helpers.empty() || !probes[i].helpers[0]->survey.problem) continue;
    const Survey whole = std::exchange(probes[i].helpers, {})[0]->survey;
    probes[i].problem = whole.problem;
    if (whole.drivers.size() < (whole.problem && whole.problem->code == BERTH_ERROR_ABSENT ? 2U : 1U)) continue;
    failures[i] = whole.problem;
    for (const InstalledDriver &driver : std::span(whole.drivers).first(std::min(whole.drivers.size(), max_drivers)))
      start(i, driver);
  }
  await_all(probes);
  for (size_t i = 0; i < plugins.size(); ++i)
    if (const std::optional<Error> &failure = failures[i]) judge_each(probes[i], *failure);
  for (const Probe &each : probes)
    if (settings.rehearses && !each.problem) each.helpers.at(0)->await_exit();
  return probes;
}

} // namespace berth::worker
