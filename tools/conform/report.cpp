#include "report.h"

#include "../command/command.h"
#include "../command/table.h"
#include "channel.h"

#include <nlohmann/json.hpp>

#include <cstdio>
#include <print>

namespace berth::conform {
namespace {

using namespace command;

std::string place_in_manual(const std::string &rule) { return concat("docs/abi.md#", group_of(rule)); }

const char *spell(char result) {
  return result == channel::passed ? "passed" : result == channel::failed ? "failed" : "skipped";
}

} // namespace

void print_as_json(const std::string &plugin, const Supervisor &outcome, bool ok) {
  Json report{{"ok", ok}, {"plugin", plugin}, {"devices", Json::array()}, {"untested", outcome.absences}};
  for (const auto &[id, name] : outcome.devices) report["devices"].push_back({{"id", id}, {"name", name}});
  for (const Finding &finding : outcome.findings)
    report["rules"].push_back({{"rule", finding.rule},
                               {"device", finding.device.empty() ? Json() : Json(finding.device)},
                               {"result", spell(finding.result)},
                               {"reason", finding.reason},
                               {"manual", place_in_manual(finding.rule)}});
  print_json(report);
}

void print_as_text(const Supervisor &outcome) {
  std::vector<Row> rows{{"RULE", "DEVICE", "RESULT"}};
  std::map<char, int> counts;
  std::string text, last_reason;
  for (const Finding &finding : outcome.findings) {
    ++counts[finding.result];
    const bool failed = finding.result == channel::failed;
    const bool repeats = finding.reason == std::exchange(last_reason, finding.reason);
    const std::string detail = finding.reason.empty() ? "" : repeats ? ": likewise" : ": " + finding.reason;
    rows.push_back({finding.rule, finding.device, failed ? "FAILED" : spell(finding.result) + detail});
    if (failed)
      text += concat(finding.rule, " is broken", finding.device.empty() ? "" : " on ", finding.device, ": ",
                     finding.reason, "\n  The rule is in ", place_in_manual(finding.rule), "\n\n");
  }
  print_table(rows, {2});
  for (const auto &[id, name] : outcome.devices) text += concat("Tested on ", id, ", ", name, ".\n");
  for (const std::string &absence : outcome.absences)
    text += concat(outcome.devices.empty() ? "There is no device to test: " : "Not tested: ", absence, "\n");
  std::println("\n{}{} passed, {} failed, {} skipped.", text, counts[channel::passed], counts[channel::failed],
               counts[channel::skipped]);
}

} // namespace berth::conform
