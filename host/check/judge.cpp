#include "check/judge.h"

#include "check/architecture.h"
#include "matching/match.h"
#include "matching/target.h"
#include "signature/words.h"

#include <algorithm>

namespace berth::checking {
namespace {

// fatbinary's zstd, the default from CUDA 13 on, is not known to drivers before this one.
constexpr uint32_t first_driver_with_zstd = 12040;

bool is_cuda_code(std::string_view format) { return is_cuda(format) || format == "unknown"; }

uint32_t oldest_driver(const FoundImage &found) {
  return std::max(found.facts.api_version, found.compression == "zstd" ? first_driver_with_zstd : 0);
}

uint32_t first_driver(const Description &device) {
  const Architecture *const architecture = find_architecture(device.target);
  return architecture != nullptr ? architecture->first_driver : 0;
}

bool predates_device(const Description &device) { return device.info.api_version < first_driver(device); }

void add_once(std::vector<std::string> &list, const std::string &text) {
  if (!text.empty() && !std::ranges::contains(list, text)) list.push_back(text);
}

std::string cuda_flag_for(const Module &module, const std::string &target) {
  std::string flag = module.signature ? concat("add ", target, " to berth-compile's --cuda-targets")
                                      : concat("build with -gencode arch=compute_", target.substr(3), ",code=", target);
  const Architecture *const architecture = find_architecture(target);
  if (architecture == nullptr || architecture->last_toolkit == 0) return flag;
  return concat(flag, module.signature ? ", with --nvcc from" : ", using", " a CUDA ", architecture->last_toolkit,
                " toolkit, as later ones refuse ", target);
}

class Judge {
public:
  Judge(Contents &contents, const NamedDevice &device)
      : contents_(contents), id_(device.id), device_(device.description), formats_(split(device_.formats)),
        features_(split(device_.features)) {}

  ModuleVerdict verdict_on(Module &module) {
    if (module.is_empty()) return {{Verdict::fits, "empty", "it has no kernel and no variable, so it needs no image"}};
    if (predates_device(device_))
      return {reject("driver", concat(spell_device(id_, device_), " itself needs a driver for ",
                                      spell_version(first_driver(device_)), " or later, and has one for ",
                                      spell_version(device_.info.api_version))),
              "update the driver"};
    ModuleVerdict own = best_image(module);
    if (own.verdict.kind != Verdict::rejected || !module.is_relinkable || !can_relink()) return own;
    return {{Verdict::fits, "fits", concat("the driver links it afresh for ", id_, ", from its relocatable code")},
            {},
            nullptr,
            true};
  }

private:
  bool can_relink() {
    if (!can_relink_)
      can_relink_ = !contents_.link_inputs.empty() && std::ranges::all_of(contents_.link_inputs, [&](Module &input) {
        return input.is_empty() || best_image(input).verdict.kind == Verdict::fits;
      });
    return *can_relink_;
  }

  ModuleVerdict best_image(Module &module) {
    std::vector<FoundImage *> candidates;
    for (FoundImage &found : module.images)
      if (takes(found.image.format) && target_fits(found.image.format, found.facts.target, device_.target))
        candidates.push_back(&found);
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const FoundImage *found) { return preference(found->image, found->facts); });
    std::optional<ModuleVerdict> best;
    bool tried_ptx = false;
    for (FoundImage *found : candidates) {
      // Driver 580 compiles a fatbin's PTX for the latest target that fits, and tries no other if that is too new.
      if (module.is_fatbin && found->image.format == "ptx" && std::exchange(tried_ptx, true)) continue;
      ModuleVerdict next = verdict_on(module, *found);
      if (!best || next.verdict.kind < best->verdict.kind) best = std::move(next);
      if (best->verdict.kind == Verdict::fits) break;
    }
    return best ? std::move(*best) : without_candidate(module);
  }

  // What no driver loads as it is, LTO IR or an unknown entry of a fatbin, may still serve a CUDA device.
  bool takes(const std::string &format) const {
    return std::ranges::contains(formats_, format) ||
           (format != "ptx" && is_cuda_code(format) && std::ranges::contains(formats_, "cubin"));
  }

  ModuleVerdict verdict_on(const Module &module, FoundImage &found) {
    const uint32_t driver = device_.info.api_version;
    const auto is_uncertain = [&] {
      return found.unopened && found.facts.api_version <= driver && driver < found.unopened->certain_from;
    };
    if (is_uncertain() && found.size <= contents_.budget) found.open(contents_.budget);
    ImageFacts facts = module.signature ? found.facts : knowable_facts(found);
    if (is_uncertain()) facts.unknown = "its toolkit is not known, as the limit on decompression has been reached";
    const Signature *const signature = module.signature ? &*module.signature : nullptr;
    if (const auto shortfall = find_shortfall(signature, found.image, facts, id_, device_))
      return {reject(shortfall->code, shortfall->cause), remedy_for(*shortfall, module, found)};
    facts.api_version = oldest_driver(found);
    facts.version = "compressed with zstd";
    if (driver < facts.api_version)
      return {reject("driver", find_shortfall(signature, found.image, facts, id_, device_)->cause),
              "update the driver, or build with --compress-mode=none"};
    return {accept(found.image, facts, id_), {}, &found, found.image.format == "ptx"};
  }

  // A description lists only the features of SPIR-V that Berth's own kernels can use. Of the others it says nothing.
  ImageFacts knowable_facts(const FoundImage &found) const {
    ImageFacts facts = found.facts;
    if (found.image.format != "spirv") return facts;
    std::vector<std::string> unlisted;
    std::erase_if(facts.features, [&](const std::string &feature) {
      const bool is_unlisted = !std::ranges::contains(features_, feature) && !is_described_spirv_feature(feature);
      if (is_unlisted) unlisted.push_back(feature);
      return is_unlisted;
    });
    if (!unlisted.empty()) facts.unknown = concat("Berth does not ask a device for ", join(unlisted, " or "));
    return facts;
  }

  std::string remedy_for(const Shortfall &shortfall, const Module &module, const FoundImage &found) const {
    // berth-compile has no option that makes its own images ask for less.
    if (shortfall.code == Bytes("feature"))
      return module.signature ? "give the kernel a native image that does without it, as docs/packs.md describes"
                              : "build a variant that does without it";
    if (shortfall.code == Bytes("limit")) return "use smaller groups, less shared memory or fewer arguments";
    if (found.image.format != "ptx") return shortfall.remedy;
    // A cubin asks only for a driver of its toolkit's major version.
    if (found.facts.api_version / 1000 > device_.info.api_version / 1000) return shortfall.remedy;
    return concat("update the driver, or ", flag_for(module));
  }

  std::string flag_for(const Module &module) const {
    const std::string &target = device_.target;
    if (std::ranges::contains(formats_, "cubin") && target.starts_with("sm_")) return cuda_flag_for(module, target);
    if (module.signature) return concat("add ", join(formats_, " or "), " to berth-compile's --formats");
    if (target.starts_with("spirv")) return concat("build with glslc --target-spv=spv", target.substr(5));
    return "add " + target_remedy(formats_.at(0), target);
  }

  ModuleVerdict without_candidate(const Module &module) const {
    std::vector<std::string> names;
    bool needs_compiler = false;
    for (const FoundImage &found : module.images) {
      const std::string &format = found.image.format;
      if (format == "ptx" && std::ranges::contains(formats_, "cubin") &&
          target_fits(format, found.facts.target, device_.target))
        needs_compiler = true;
      if (names.size() < 32 && (takes(format) || (format == "ptx" && takes("cubin"))))
        add_once(names, found.image.name());
    }
    if (needs_compiler)
      return {reject("format", concat("only its PTX fits ", id_, ", whose driver is set not to compile PTX")),
              concat("let the driver compile PTX, or ", flag_for(module))};
    if (names.empty())
      return {reject("format", concat("it has no image in a format that ", id_, " loads")), flag_for(module)};
    return {reject("target", concat(names.size() == 1 ? "the " : "none of ", join(names, ", "),
                                    names.size() == 1 ? " cannot" : " can", " run on ", spell_device(id_, device_))),
            flag_for(module)};
  }

  Contents &contents_;
  const std::string &id_;
  const Description &device_;
  const std::vector<std::string> formats_, features_;
  std::optional<bool> can_relink_;
};

// The reason of the first module that falls short stands for the others.
void conclude(Contents &contents, DeviceAnswer &result) {
  std::array<size_t, 3> counts{};
  std::vector<std::string> remedies;
  size_t worst = 0;
  const auto rank = [&](size_t i) {
    return std::pair(result.modules[i].verdict.kind, !contents.modules[i].is_empty());
  };
  for (size_t i = 0; i < result.modules.size(); ++i) {
    const ModuleVerdict &module = result.modules[i];
    if (!contents.modules[i].is_empty()) ++counts[module.verdict.kind];
    if (rank(i) > rank(worst)) worst = i;
    add_once(remedies, module.remedy);
    result.compiled += module.compiles ? 1 : 0;
    if (module.image != nullptr) result.oldest_driver = std::max(result.oldest_driver, oldest_driver(*module.image));
  }
  const auto [fitting, unknown, rejected] = counts;
  const size_t total = fitting + unknown + rejected;
  result.answer = rejected == total ? Answer::none
                  : rejected != 0   ? Answer::some
                  : unknown != 0    ? Answer::unknown
                                    : Answer::all;
  result.remedy = join(remedies, "; ");
  result.reason = result.modules[worst].verdict.reason;
  if (predates_device(result.device.description)) return; // No module is at fault.
  if (total > 1 && result.answer != Answer::all) contents.modules[worst].name_after_kernel(contents.budget);
  const std::string &name = contents.modules[worst].name;
  const std::string modules =
      concat(" of its ", total, " modules", total != result.modules.size() ? " with code " : " ");
  if (total > 1 && result.answer == Answer::all)
    result.reason = concat("each", modules, "has an image that fits ", result.device.id);
  else if (total > 1)
    result.reason =
        concat(rejected != 0 ? rejected : unknown, modules, rejected != 0 ? "cannot" : "may not", " run; in module ",
               worst + 1, name.empty() ? "" : concat(" (", name, ")"), ", ", result.reason);
}

// What the answer owes to the device, whatever the images.
void qualify(DeviceAnswer &result) {
  const Description &device = result.device.description;
  if (result.answer != Answer::none) result.oldest_driver = std::max(result.oldest_driver, first_driver(device));
  if (result.device.is_driver_unknown && result.oldest_driver != 0) {
    result.answer = std::max(result.answer, Answer::unknown);
    result.reason += concat("; what fits needs a driver for ", spell_version(result.oldest_driver),
                            ", and the version of ", result.device.id, "'s is not known");
  }
  if (loads_format(device, "cubin") && find_architecture(device.target) == nullptr)
    result.reason += concat("; note that ", device.target, " is not an architecture that Berth knows");
}

} // namespace

const char *answer_name(Answer answer) {
  constexpr std::array names{"all", "unknown", "some", "none", "unjudged"};
  return names[static_cast<size_t>(answer)];
}

bool is_meant_for(const Contents &contents, const std::vector<std::string> &formats) {
  return std::ranges::any_of(contents.formats(), [&](const std::string &format) {
    return std::ranges::contains(formats, format) || (is_cuda_code(format) && std::ranges::contains(formats, "cubin"));
  });
}

DeviceAnswer judge(Contents &contents, const NamedDevice &device) {
  Judge judge(contents, device);
  DeviceAnswer result{device};
  result.modules.reserve(contents.modules.size());
  for (Module &module : contents.modules) result.modules.push_back(judge.verdict_on(module));
  conclude(contents, result);
  qualify(result);
  return result;
}

Answer overall(const std::vector<DeviceAnswer> &devices) {
  const auto [best, worst] = std::ranges::minmax_element(devices, {}, &DeviceAnswer::answer);
  return worst->answer == Answer::none && best->answer != Answer::none ? Answer::some : worst->answer;
}

} // namespace berth::checking
