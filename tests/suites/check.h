// berth_check and `berth check`, made brief for tests.
#pragma once

#include "support/runtime.h"

#include <array>
#include <memory>

namespace test {

// One of the files that tests/check/samples.py makes.
inline std::string sample_path(const std::string &name) { return built("tests/check/samples/" + name); }
inline std::string sample_bytes(const std::string &name) { return read_file(sample_path(name)); }

struct Checked {
  explicit Checked(const berth_check_request &request) {
    const berth_check_result *found = nullptr;
    status = berth_check(&request, &found);
    result.reset(found);
    answer = found != nullptr ? found->answer : "error";
    reason = found != nullptr ? found->reason : berth_last_error();
    for (size_t i = 0; found != nullptr && i < found->image_count; ++i)
      images.push_back(std::string(found->images[i]->target) + "." + found->images[i]->format);
  }

  berth_status status;
  std::unique_ptr<const berth_check_result, decltype(&berth_free_check_result)> result{nullptr,
                                                                                       berth_free_check_result};
  std::string answer, reason;
  std::vector<std::string> images; // "sm_90.cubin"
};

inline Checked check_bytes(std::string_view bytes, const char *targets = nullptr, const char *driver = nullptr) {
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.bytes = bytes.empty() ? "" : bytes.data();
  request.size = bytes.size();
  request.targets = targets;
  request.driver = driver;
  return Checked(request);
}

inline Checked check_against(std::string_view bytes, std::string_view report, const char *devices = nullptr) {
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.bytes = bytes.data();
  request.size = bytes.size();
  request.report = report.data();
  request.report_size = report.size();
  request.devices = devices;
  return Checked(request);
}

inline std::string ptx(const std::string &version, const std::string &target) {
  return "// A comment.\n.version " + version + "\n.target " + target + "\n.visible .entry k()\n{\nret;\n}\n";
}

template <class T> std::string patched(std::string bytes, size_t offset, T value) {
  return bytes.replace(offset, sizeof value, reinterpret_cast<const char *>(&value), sizeof value);
}

} // namespace test
