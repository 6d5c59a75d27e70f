// Each kernel's time on resident data, beside a plain copy on the same hardware in the same run.
#include "../table.h"
#include "bench.h"
#include "cli/progress.h"
#include "signature/words.h"

#include <nlohmann/json.hpp>

#include <barrier>
#include <chrono>
#include <cstring>
#include <format>
#include <functional>
#include <print>
#include <set>
#include <thread>

namespace berth::command {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t copy_bytes = 256 << 20;

// By default, arrays far larger than any cache. The two kernels that are bound by arithmetic get a moment's work, and
// no more unless they are named: at a size that suits the others, they would take hours.
int64_t items_for(std::string_view kernel, const berth_device &device, const Options &options) {
  if (kernel != "matmul" && kernel != "nbody")
    return options.size.value_or(device.info->kind == BERTH_SOFTWARE ? 1 << 24 : 1 << 26);
  const int64_t usual = kernel == "matmul" ? (is_gpu(device) ? 1 << 24 : 1 << 20) : is_gpu(device) ? 1 << 17 : 1 << 13;
  const int64_t wanted = options.size.value_or(usual);
  return options.kernels.empty() ? std::min(wanted, usual) : wanted;
}

// memcpy on threads that are already running, each with its own part of the arrays.
Timer memcpy_timer(unsigned threads) {
  return [threads, from = std::vector<char>(copy_bytes, 1),
          to = std::vector<char>(copy_bytes, 2)](uint32_t repeats) mutable {
    Clock::time_point start, end;
    std::barrier together(threads, [&]() noexcept { start = std::exchange(end, Clock::now()); });
    std::vector<std::thread> crew;
    crew.reserve(threads);
    for (size_t i = 0; i < threads; ++i) {
      crew.emplace_back([&, begin = copy_bytes * i / threads, size = copy_bytes / threads] {
        for (const uint32_t turns : {1U, repeats}) { // The first warms up.
          for (uint32_t turn = 0; turn < turns; ++turn) std::memcpy(&to[begin], &from[begin], size);
          together.arrive_and_wait();
        }
      });
    }
    for (std::thread &thread : crew) thread.join();
    return std::chrono::duration<double>(end - start).count() / repeats;
  };
}

// The fastest way to copy within one piece of hardware.
struct Copy {
  std::string method;
  Timer timer;
  double bytes = 0; // Read plus written.
  double bytes_per_second = 0;
};

Copy copy_on(berth_runtime *runtime, const berth_device &device) {
  const uint64_t most = device.info->max_allocation_bytes, bytes = most != 0 ? std::min(most, copy_bytes) : copy_bytes;
  const auto time_driver = [=](uint32_t repeats) {
    double seconds = 0;
    check(berth_time_copy(runtime, device.id, bytes, repeats, &seconds));
    return seconds;
  };
  Copy copy =
      device.threads != 0
          ? Copy{concat("memcpy on ", device.threads, " threads"), memcpy_timer(device.threads), 2.0 * copy_bytes}
          : Copy{concat("the driver's copy on ", device.id), time_driver, 2 * static_cast<double>(bytes)};
  copy.bytes_per_second = copy.bytes / measure({std::ref(copy.timer)})[0];
  return copy;
}

Json bench_kernel(const berth_device &device, const Workload &workload, const Copy &copy) {
  const berth_placement placement{sizeof placement, 0, device.id, nullptr, 0};
  const std::vector<berth_arg> args = workload.args();
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const auto time_kernel = [&](uint32_t repeats) {
    double seconds = 0;
    check(berth_time_kernel(workload.kernel, &placement, args.data(), args.size(), repeats, &seconds));
    return seconds;
  };
  const Timer time_call =
      timer_of([&] { check(berth_run_on(workload.kernel, &placement, args.data(), args.size(), &outcome)); });
  // A GPU's memory is its own, but the CPU's is shared with whatever else the machine is doing.
  const Timer time_copy =
      device.threads != 0 ? Timer(std::ref(copy.timer)) : [&](uint32_t) { return copy.bytes / copy.bytes_per_second; };
  Json result{{"kernel", name_of(workload.kernel)}, {"device", device.id}, {"scalars", workload.spell_scalars()}};
  try {
    const std::vector<double> times = measure({time_kernel, time_call, time_copy});
    const double kernel_seconds = times[0], call_seconds = times[1], copy_seconds = times[2];
    const double bandwidth = kernel_seconds != 0 ? static_cast<double>(workload.traffic()) / kernel_seconds : 0;
    result.update({{"image", outcome.image},
                   {"kernel_seconds", kernel_seconds},
                   {"call_seconds", call_seconds},
                   {"bytes_per_second", bandwidth},
                   {"copy_bytes_per_second", copy.bytes / copy_seconds},
                   {"of_copy", bandwidth * copy_seconds / copy.bytes},
                   {"copy", copy.method}});
  } catch (const Error &error) {
    result["reason"] = error.what();
  }
  return result;
}

} // namespace

void print_kernels(const Json &results) {
  std::vector<Row> rows{{"KERNEL", "DEVICE", "KERNEL TIME", "GB/S", "COPY GB/S", "OF COPY", "WHOLE CALL", "WITH"}};
  std::set<std::string> methods;
  for (const Json &result : results) {
    const auto number = [&](const char *key, double scale) {
      return std::format("{:.0f}", result[key].get<double>() * scale);
    };
    if (result.contains("reason")) {
      rows.push_back({result["kernel"], result["device"], "", "", "", "", "", result["reason"]});
      continue;
    }
    rows.push_back({result["kernel"], result["device"], spell_seconds(result["kernel_seconds"]),
                    number("bytes_per_second", 1e-9), number("copy_bytes_per_second", 1e-9),
                    number("of_copy", 100) + "%", spell_seconds(result["call_seconds"]), result["scalars"]});
    methods.insert(result["copy"].get<std::string>());
  }
  print_table(rows);
  std::print("\nKernel time is on data that is already on the device; a whole call starts and ends in host memory.\n"
             "The copy is the fastest on that hardware: {}.\n",
             join(methods, ", or "));
}

Json bench_kernels(berth_runtime *runtime, const Devices &devices, const Options &options) {
  std::map<std::string, Copy> copies;
  // Every route counts, allowed or not: NVIDIA's Vulkan driver copies at a third of the speed of its CUDA driver.
  for (const berth_device *route : list(runtime, berth_device_at)) {
    if (std::ranges::count(devices, std::string_view(route->hardware), &berth_device::hardware) == 0) continue;
    cli::Progress::step(concat("a plain copy on ", route->id));
    if (Copy copy = copy_on(runtime, *route); copy.bytes_per_second > copies[route->hardware].bytes_per_second)
      copies[route->hardware] = std::move(copy);
  }
  Json results = Json::array();
  const std::vector<berth_kernel *> kernels = chosen_kernels(runtime, options);
  for (berth_kernel *kernel : kernels) {
    std::optional<Workload> workload;
    for (const berth_device *device : devices) {
      cli::Progress::step(concat(name_of(kernel), " on ", device->id, " (",
                                 cli::position(results.size(), kernels.size() * devices.size()), ")"));
      const Shape shape = usual_shape(name_of(kernel), items_for(name_of(kernel), *device, options));
      if (Workload wanted(kernel, shape, options.settings); !workload || workload->extents != wanted.extents)
        workload.emplace(std::move(wanted)).generate(Pages::typical);
      results.push_back(bench_kernel(*device, *workload, copies[device->hardware]));
    }
  }
  return results;
}

} // namespace berth::command
