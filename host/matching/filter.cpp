#include "matching/filter.h"

#include "os/process.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth {
namespace {

constexpr const char *variable = "BERTH_DEVICES";
constexpr uint32_t gpu_kinds = 1U << BERTH_DISCRETE_GPU | 1U << BERTH_INTEGRATED_GPU;

} // namespace

std::optional<Selector> parse_selector(std::string_view text) {
  const size_t colon = text.find(':');
  Selector selector{std::string(text), std::string(text.substr(0, colon))};
  if (colon != std::string_view::npos) selector.index = parse_number<uint32_t>(text.substr(colon + 1));
  const bool bad_name = selector.backend.empty() || selector.backend.find_first_not_of(
                                                        "abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos;
  if (bad_name || (colon != std::string_view::npos && (!selector.index || selector.backend == "gpu")))
    return std::nullopt;
  return selector.backend == "gpu" ? Selector{selector.text, "", {}, gpu_kinds} : selector;
}

std::string normalise_name(std::string_view text) {
  std::string name = join(split(text, " \t\r\n"), "");
  for (char &c : name)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return name;
}

bool Selector::matches(std::string_view backend_name, uint32_t device_index, berth_device_kind kind) const {
  return may_match(backend_name, 1U << kind) && index.value_or(device_index) == device_index;
}

bool Selector::may_match(std::string_view backend_name, uint32_t backend_kinds) const {
  return (backend.empty() || backend == backend_name) && (kinds & backend_kinds) != 0;
}

Filter::Filter(std::string_view text, std::string_view source) : text(normalise_name(text)), source(source) {
  for (const std::string &entry : split(this->text, ",")) {
    const bool removes = entry[0] == '-';
    std::optional<Selector> selector = parse_selector(std::string_view(entry).substr(removes ? 1 : 0));
    if (!selector)
      throw Error(BERTH_ERROR_ARGUMENT,
                  concat(source, " has the entry '", entry, "', which is not a backend, a device id or 'gpu'"),
                  "write a list such as cuda,vulkan:1,cpu or -opencl");
    selector->text = entry;
    (removes ? removed : tiers).push_back(std::move(*selector));
  }
  automatic = tiers.empty();
  if (automatic)
    for (const uint32_t kinds : {gpu_kinds, 1U << BERTH_CPU, 1U << BERTH_SOFTWARE})
      tiers.push_back({"", "", {}, kinds});
}

Filter Filter::of_setting(const char *given) {
  return given != nullptr ? Filter(given) : Filter(os::environment(variable).value_or(""), variable);
}

std::string Filter::as_set() const {
  return source == variable ? concat(source, "=", text) : concat(source, " '", text, "'");
}

std::string Filter::leaves_out(std::string_view what) const { return concat(as_set(), " leaves ", what, " out"); }

std::optional<size_t> Filter::tier_of(std::string_view backend, uint32_t index, berth_device_kind kind) const {
  const auto matches = [&](const Selector &selector) { return selector.matches(backend, index, kind); };
  const auto tier = std::ranges::find_if(tiers, matches);
  if (tier == tiers.end() || std::ranges::any_of(removed, matches)) return std::nullopt;
  return tier - tiers.begin();
}

bool Filter::may_hold(size_t tier, std::string_view backend, uint32_t kinds) const {
  for (const Selector &selector : removed)
    if (!selector.index && selector.may_match(backend, kinds)) kinds &= ~selector.kinds;
  return tiers[tier].may_match(backend, kinds);
}

bool Filter::asks_for(std::string_view backend, uint32_t kinds) const {
  for (size_t tier = 0; tier < tiers.size(); ++tier)
    if (may_hold(tier, backend, kinds)) return true;
  return false;
}

} // namespace berth
