#include "check/collector.h"

namespace berth::checking {
namespace {

// A module without code takes under 2 KiB for each target. Opening no larger ones keeps a large library quick.
constexpr uint64_t max_empty_bytes = 4 << 10;
// The mangled name of a template can fill a screen.
constexpr size_t max_shown_bytes = 100;

FoundImage found_image(std::string_view format, ImageFacts facts, uint64_t size) {
  FoundImage found{{}, std::move(facts), size};
  found.image.format = format;
  found.image.target = found.facts.target;
  found.image.group = found.facts.group.value_or(found.image.group);
  return found;
}

} // namespace

void FoundImage::open(uint64_t &budget) {
  if (!unopened) return;
  about(concat("the ", image.name(), " in it"), [&] {
    ImageFacts whole = *read_facts(image.format, unopened->unpack(budget), std::nullopt);
    whole.target = facts.target; // The driver goes by the header's.
    facts = std::move(whole);
  });
  unopened.reset();
}

bool Module::is_empty() const {
  return !signature && std::ranges::all_of(images, [](const FoundImage &found) { return found.facts.is_empty; });
}

void Module::name_after_kernel(uint64_t &budget) {
  if (!name.empty() || images.empty()) return;
  const auto cost = [](const FoundImage &found) {
    return found.unopened ? found.size : found.facts.first_entry.empty() ? UINT64_MAX : 0;
  };
  FoundImage cheapest = *std::ranges::min_element(images, {}, cost); // A copy, so that naming changes no verdict.
  if (cost(cheapest) <= std::min(budget, max_opened_bytes)) cheapest.open(budget);
  const std::string &kernel = cheapest.facts.first_entry;
  if (!kernel.empty())
    name = concat("kernel ", kernel.substr(0, max_shown_bytes), kernel.size() > max_shown_bytes ? "..." : "");
}

void Collector::count_images(size_t more) {
  images_ += more;
  if (is_full()) damaged(concat("it has more than ", max_images, " images"));
}

void Collector::add_fatbin(std::vector<FatbinEntry> entries, std::vector<Module> &modules) {
  count_images(std::max<size_t>(entries.size(), 1));
  Module &module = modules.emplace_back(Module{.name = member, .is_fatbin = true});
  module.images.reserve(entries.size());
  bool may_be_empty = true;
  for (FatbinEntry &entry : entries) {
    if (module.name.empty()) module.name = entry.source;
    FoundImage &found = module.images.emplace_back(found_image(entry.format, std::move(entry.facts), entry.size));
    found.compression = entry.compression;
    if (entry.can_unpack()) found.unopened = std::move(entry);
    may_be_empty = may_be_empty && found.size <= max_empty_bytes;
  }
  for (size_t i = 0; may_be_empty && i < module.images.size(); ++i) {
    module.images[i].open(contents.budget);
    may_be_empty = module.images[i].facts.is_empty;
  }
}

FoundImage Collector::read_image(const char *format, Bytes bytes) {
  count_images(1);
  return found_image(format, *read_facts(format, bytes, std::nullopt), bytes.size());
}

} // namespace berth::checking
