#include "suites/backend.h"

namespace test {

std::string Backend::wanted() {
  const char *const text = std::getenv("BERTH_TEST_DEVICE");
  return text != nullptr ? text : "";
}

constexpr const char *third_party = "third:0";
std::string third_partys_plugin() { return built("tests/fakes/third.so"); }

Backend::Backend() : id(wanted()) {
  for (const char *pack : {"language", "natives"}) runtime.load_pack(pack);
  if (id == third_party) REQUIRE(berth_load_plugin(runtime.handle, third_partys_plugin().c_str()) == BERTH_OK);
  placement.device = id.c_str();
}

Backend &Backend::get() {
  // Closed during exit, it would leave its driver alone, which looks like a leak.
  static Backend &backend = *new Backend;
  return backend;
}

// This runs before main, so it cannot use doctest's assertions.
bool Backend::is_missing() {
  static const bool missing = [] {
    const std::string text = wanted();
    const size_t slash = text.find('/');
    if (slash == std::string::npos) return text.empty();
    berth_runtime *runtime = nullptr;
    berth_open(nullptr, &runtime);
    for (size_t i = 0; const berth_device *device = berth_device_at(runtime, i); ++i)
      if (wanted() == text && std::string(device->id).starts_with(text.substr(0, slash) + ":") &&
          has(device->kind, text.substr(slash + 1)))
        setenv("BERTH_TEST_DEVICE", device->id, 1);
    berth_close(runtime);
    return wanted() == text;
  }();
  return missing;
}

void Backend::with_each_image(const std::string &kernel, const std::function<void()> &check) {
  const berth_explanation *explanation = nullptr;
  REQUIRE(berth_explain(runtime.kernel(kernel), nullptr, 0, &explanation) == BERTH_OK);
  std::vector<const berth_image_info *> images;
  for (size_t i = 0; i < explanation->count; ++i)
    for (const berth_candidate *each = explanation->candidates[i]; each != nullptr; each = each->next_image)
      if (each->device == id && each->verdict == std::string("fits")) images.push_back(each->image);
  berth_free_explanation(explanation);
  CHECK_MESSAGE(!images.empty(), runtime.explain(kernel)[id].reason);
  for (const berth_image_info *image : images) {
    INFO(std::string(image->name));
    placement.image = image;
    check();
  }
  placement.image = nullptr;
}

void Backend::run(const std::string &kernel, const std::vector<berth_arg> &args) const {
  const Call result = call(kernel, args);
  CHECK_MESSAGE(result.status == BERTH_OK, result.error);
}

void Backend::verify(std::vector<std::string> options, size_t images) const {
  options.insert(options.begin(), {"verify", "--devices", id});
  if (id == third_party) options.insert(options.end(), {"--pack", third_partys_plugin()});
  const Result result = berth(options);
  CHECK_MESSAGE(result.status == 0, result.out, result.err);
  CHECK(count(result.out, id) >= images);
}

} // namespace test
