#include "matching/match.h"

#include "matching/target.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

// Empty if the image is within the device's limits.
std::string exceeded_limit(const Signature *signature, const Image &image, const ImageFacts &facts,
                           const berth_device_info &device) {
  uint32_t arrays = 0, scalar_bytes = 0;
  const auto parameters = signature != nullptr ? launch_parameters(*signature, image) : std::vector<berth_launch_arg>();
  for (const berth_launch_arg &parameter : parameters) {
    if (parameter.role == BERTH_SCALAR) berth_place_scalar(parameter.type, &scalar_bytes);
    else ++arrays;
  }
  const auto along = [&](size_t axis) { return std::max(image.group[axis], facts.longest_axes[axis]); };
  const struct {
    uint64_t needed, limit;
    const char *what;
  } limits[] = {{image.group_threads(), device.max_group_threads, "threads in a group"},
                {along(0), device.max_group_size[0], "threads along a group's x axis"},
                {along(1), device.max_group_size[1], "threads along a group's y axis"},
                {along(2), device.max_group_size[2], "threads along a group's z axis"},
                {facts.shared_bytes, device.max_shared_bytes, "bytes of shared memory"},
                {arrays, device.max_arrays, "arrays"},
                {scalar_bytes, device.max_scalar_bytes, "bytes of scalars"}};
  for (const auto &[needed, limit, what] : limits)
    if (limit != 0 && needed > limit) return concat(needed, " ", what, ", and the limit is ", limit);
  return {};
}

} // namespace

bool loads_format(const Description &device, std::string_view format) {
  return std::ranges::contains(split(device.formats), format);
}

std::string spell_version(uint32_t version) { return concat(version / 1000, ".", version % 1000 / 10); }

std::optional<Shortfall> find_shortfall(const Signature *signature, const Image &image, const ImageFacts &facts,
                                        std::string_view id, const Description &device) {
  const auto because = [&](const char *code, const std::string &predicate, std::string remedy = {}) {
    return Shortfall{code, concat("the ", image.name(), predicate), std::move(remedy)};
  };
  if (!target_fits(image.format, facts.target, device.target))
    return because("target", concat(" cannot run on ", spell_device(id, device)),
                   "add " + target_remedy(image.format, device.target));
  if (facts.api_version > device.info.api_version)
    return because("driver",
                   concat(" is ", facts.version, ", which needs a driver for ", spell_version(facts.api_version),
                          ", and ", id, " has one for ", spell_version(device.info.api_version)),
                   "update the driver, or build with an older toolkit");
  const std::vector<std::string> offered = split(device.features);
  std::vector<std::string> missing;
  for (const std::string &feature : facts.features)
    if (!std::ranges::contains(offered, feature)) missing.push_back(feature);
  if (!missing.empty()) return because("feature", concat(" needs ", join(missing, " and "), ", which ", id, " lacks"));
  if (const std::string limit = exceeded_limit(signature, image, facts, device.info); !limit.empty())
    return because("limit", concat(" cannot run on ", id, ": it needs ", limit));
  return std::nullopt;
}

Verdict accept(const Image &image, const ImageFacts &facts, std::string_view id) {
  const std::string subject = concat("the ", image.name());
  if (!facts.unknown.empty())
    return {Verdict::unknown, "unreadable",
            concat("only loading ", subject, " will tell whether it fits ", id, ": ", facts.unknown)};
  return {Verdict::fits, "fits",
          concat(subject, " fits ", id, image.format == "ptx" ? ", once the driver has compiled it" : "")};
}

Verdict match(const Signature &signature, const Image &image, const ImageFacts &facts, std::string_view id,
              const Description &device) {
  const std::optional<Shortfall> found = find_shortfall(&signature, image, facts, id, device);
  if (!found) return accept(image, facts, id);
  return reject(found->code, concat(found->cause, found->remedy.empty() ? "" : "; ", found->remedy));
}

std::array<int64_t, 3> preference(const Image &image, const ImageFacts &facts) {
  return {image.priority, specificity(image.format, facts.target), static_cast<int64_t>(facts.features.size())};
}

} // namespace berth
