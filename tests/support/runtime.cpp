#include "support/runtime.h"

namespace test {

Runtime::Runtime(const char *devices, berth_options options) {
  options.devices = devices;
  options.log_user = this;
  options.log = [](void *self, uint32_t, const char *message) {
    Runtime &runtime = *static_cast<Runtime *>(self);
    const std::lock_guard lock(runtime.logging_);
    (runtime.log += message) += '\n';
  };
  REQUIRE_MESSAGE(berth_open(&options, &handle) == BERTH_OK, std::string(berth_last_error()));
}

berth_kernel *Runtime::kernel(const std::string &name) const {
  berth_kernel *found = nullptr;
  REQUIRE_MESSAGE(berth_find_kernel(handle, name.c_str(), &found) == BERTH_OK, std::string(berth_last_error()));
  return found;
}

void Runtime::load_pack(const std::string &name) const {
  REQUIRE_MESSAGE(berth_load_plugin(handle, built("tests/kernels/" + name + ".so").c_str()) == BERTH_OK,
                  std::string(berth_last_error()));
}

Call Runtime::run(const std::string &name, const std::vector<berth_arg> &args, const berth_placement *placement) const {
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const berth_status status = placement != nullptr
                                  ? berth_run_on(kernel(name), placement, args.data(), args.size(), &outcome)
                                  : berth_run(kernel(name), args.data(), args.size(), &outcome);
  return {status,        outcome.device, outcome.image, status != BERTH_OK ? berth_last_error() : "", outcome.fallbacks,
          outcome.reason};
}

Call Runtime::saxpy(int64_t n, const berth_placement *placement) const {
  const std::vector<float> x = numbers(n, 1);
  std::vector<float> y = numbers(n, 2), wanted = y;
  Call call = run("saxpy", {berth_i64(n), berth_f32(3), array(x), array(y)}, placement);
  for (int64_t i = 0; call.status == BERTH_OK && i < n; ++i) wanted[i] += 3 * x[i];
  CHECK_MESSAGE((y == wanted), call.device, " ", call.error);
  return call;
}

std::map<std::string, Candidate> Runtime::explain(const std::string &name, const std::vector<berth_arg> &args) const {
  const berth_explanation *explanation = nullptr;
  REQUIRE_MESSAGE(berth_explain(kernel(name), args.empty() ? nullptr : args.data(), args.size(), &explanation) ==
                      BERTH_OK,
                  std::string(berth_last_error()));
  std::map<std::string, Candidate> found{
      {"chosen", {"", "", "", explanation->chosen != nullptr ? explanation->chosen : ""}}};
  for (size_t i = 0; i < explanation->count; ++i) {
    const berth_candidate &each = *explanation->candidates[i];
    found[each.device] = {each.image != nullptr ? each.image->name : "", each.verdict, each.code, each.reason};
  }
  berth_free_explanation(explanation);
  return found;
}

const berth_device *Runtime::device(const std::string &id) const {
  for (size_t i = 0;; ++i)
    if (const berth_device *each = berth_device_at(handle, i); each == nullptr || each->id == id) return each;
}

const berth_plugin_info *Runtime::plugin(const std::string &name) const {
  for (size_t i = 0;; ++i)
    if (const berth_plugin_info *each = berth_plugin_at(handle, i); each == nullptr || each->name == name) return each;
}

std::string Runtime::add_image(const char *kernel, const char *format, const std::string &bytes,
                               berth_image_source source) const {
  source.kernel = kernel;
  source.format = format;
  source.bytes = bytes.data();
  source.size = bytes.size();
  return berth_register_image(handle, &source) == BERTH_OK ? "" : berth_last_error();
}

} // namespace test
