#include "check/result.h"

#include "matching/match.h"
#include "signature/words.h"

namespace berth::checking {

Result::Result(const Contents &contents, const std::vector<DeviceAnswer> &answers, Answer overall,
               const std::string &why)
    : berth_check_result{} {
  for (const Module &module : contents.modules) {
    first_images_.push_back(images_.size());
    for (const FoundImage &found : module.images)
      image_list_.push_back(&images_.emplace_back(berth_found_image{
          keep(found.image.format), keep(found.facts.target), keep(found.facts.version),
          keep(join(found.facts.features, " ")), keep(std::string(found.compression)), found.size, names_.size()}));
    names_.push_back(keep(module.name));
  }
  for (const DeviceAnswer &device : answers) add_device(contents, device);
  kind = keep(contents.kind);
  answer = answer_name(overall);
  reason = keep(why);
  warning = keep(contents.warning);
  image_count = image_list_.size();
  images = image_list_.data();
  module_count = names_.size();
  module_names = names_.data();
  device_count = device_list_.size();
  devices = device_list_.data();
}

void Result::add_device(const Contents &contents, const DeviceAnswer &device) {
  std::vector<const berth_module_verdict *> &list = verdict_lists_.emplace_back();
  for (size_t i = 0; i < device.modules.size(); ++i) {
    const auto &[verdict, remedy, found, compiles] = device.modules[i];
    const berth_found_image *const image =
        found != nullptr ? &images_[first_images_[i] + static_cast<size_t>(found - contents.modules[i].images.data())]
                         : nullptr;
    list.push_back(&verdicts_.emplace_back(berth_module_verdict{verdict.word(), verdict.code, keep(verdict.reason),
                                                                keep(remedy), image, compiles ? 1U : 0U}));
  }
  const Description &description = device.device.description;
  device_list_.push_back(&devices_.emplace_back(berth_device_answer{
      keep(device.device.id), keep(description.name), keep(description.target), answer_name(device.answer),
      keep(device.reason), keep(device.remedy),
      keep(device.oldest_driver != 0 ? spell_version(device.oldest_driver) : ""), device.compiled, list.data()}));
}

} // namespace berth::checking
