// The C API, made brief for tests.
#pragma once

#include "support/process.h"

#include <berth/berth.h>

#include <doctest/doctest.h>

#include <mutex>
#include <random>

namespace test {

// As <berth/abi/types.h> numbers them.
template <class T>
constexpr berth_type type_of = sizeof(T) | (std::is_floating_point_v<T> ? 0x30
                                            : std::is_signed_v<T>       ? 0x10
                                                                        : 0x20);

template <class T> berth_arg array(const std::vector<T> &values, berth_type type = type_of<T>) {
  return berth_array(values.data(), std::ssize(values), type);
}

// Small whole numbers, so that sums of their products are exact in any order.
template <class T = float> std::vector<T> numbers(size_t count, unsigned seed, int least = -8, int most = 8) {
  std::minstd_rand random(seed);
  std::vector<T> values(count);
  for (T &value : values) value = static_cast<T>(least + static_cast<int>(random() % (most - least + 1)));
  return values;
}

struct Call {
  berth_status status;
  std::string device, image, error;
  uint32_t fallbacks;
  std::string reason;
};

struct Candidate {
  std::string image, verdict, code, reason;
};

class Runtime {
public:
  // Null: as the environment says.
  explicit Runtime(const char *devices = nullptr, berth_options options = BERTH_OPTIONS_INIT);
  Runtime(const Runtime &) = delete;
  Runtime &operator=(const Runtime &) = delete;
  ~Runtime() { berth_close(handle); }

  berth_kernel *kernel(const std::string &name) const;
  void load_pack(const std::string &name) const;
  Call run(const std::string &name, const std::vector<berth_arg> &args,
           const berth_placement *placement = nullptr) const;
  // Runs saxpy, and checks that the result is right, or after a failure that the input is intact.
  Call saxpy(int64_t n = 5003, const berth_placement *placement = nullptr) const;
  // By device, with the chosen one's id under "chosen" as a reason.
  std::map<std::string, Candidate> explain(const std::string &name, const std::vector<berth_arg> &args = {}) const;
  // Null if there is none.
  const berth_device *device(const std::string &id) const;
  const berth_plugin_info *plugin(const std::string &name) const;
  // Returns the error, or "".
  std::string add_image(const char *kernel, const char *format, const std::string &bytes,
                        berth_image_source source = BERTH_IMAGE_SOURCE_INIT) const;

  berth_runtime *handle = nullptr;
  std::string log;

private:
  std::mutex logging_;
};

} // namespace test
