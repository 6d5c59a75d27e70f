// berth bench: each kernel's time on resident data, beside a plain copy on the same hardware in the same run.
#include "compare.h"
#include "latency.h"
#include "table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <barrier>
#include <chrono>
#include <cstring>
#include <functional>
#include <set>
#include <thread>

namespace berth::command {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int rounds = 5;
constexpr double round_seconds = 0.02, slow_seconds = 0.5;
constexpr uint64_t copy_bytes = 256 << 20;

// Gives the mean seconds of that many repeats.
using Timer = std::function<double(uint32_t repeats)>;

// The median of several means for each. They take turns, so that a change in the machine's load falls on all alike.
template <size_t count> std::array<double, count> measure(const std::array<Timer, count> &timers) {
  std::array<std::vector<double>, count> means;
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < count; ++i) {
      if (round > 1 && means[i][0] > slow_seconds) continue;
      means[i].push_back(
          timers[i](round == 0 ? 1 : static_cast<uint32_t>(std::clamp(round_seconds / means[i].back(), 1.0, 1000.0))));
    }
  }
  std::array<double, count> medians{};
  for (size_t i = 0; i < count; ++i) {
    std::sort(means[i].begin() + 1, means[i].end()); // The first only sets the number of repeats.
    medians[i] = means[i][means[i].size() / 2];
  }
  return medians;
}

// Arrays far larger than any cache, or for the two kernels that are bound by arithmetic, a moment's work.
Shape usual_shape(std::string_view kernel, const berth_device_info &device) {
  const bool is_gpu = device.kind == BERTH_DISCRETE_GPU || device.kind == BERTH_INTEGRATED_GPU;
  const int64_t side = is_gpu ? 4096 : 1024;
  if (kernel == "matmul") return {side * side, side};
  if (kernel == "nbody") return {is_gpu ? 1 << 17 : 1 << 13};
  return {device.kind == BERTH_SOFTWARE ? 1 << 24 : 1 << 26,
          kernel == "gather" || kernel == "scatter_add" ? 1 << 16 : 5};
}

// memcpy on threads that are already running, each with its own part of the arrays.
Timer memcpy_timer(unsigned threads) {
  return [threads, from = std::vector<char>(copy_bytes, 1),
          to = std::vector<char>(copy_bytes, 2)](uint32_t repeats) mutable {
    Clock::time_point start, end;
    std::barrier together(threads, [&]() noexcept { start = std::exchange(end, Clock::now()); });
    std::vector<std::thread> crew;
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
  copy.bytes_per_second = copy.bytes / measure<1>({std::ref(copy.timer)})[0];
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
  const auto time_call = [&](uint32_t repeats) {
    const Clock::time_point start = Clock::now();
    for (uint32_t i = 0; i < repeats; ++i)
      check(berth_run_on(workload.kernel, &placement, args.data(), args.size(), &outcome));
    return std::chrono::duration<double>(Clock::now() - start).count() / repeats;
  };
  // A GPU's memory is its own, but the CPU's is shared with whatever else the machine is doing.
  const Timer time_copy =
      device.threads != 0 ? Timer(std::ref(copy.timer)) : [&](uint32_t) { return copy.bytes / copy.bytes_per_second; };
  Json result{{"kernel", name_of(workload.kernel)}, {"device", device.id}, {"scalars", workload.spell_scalars()}};
  try {
    const auto [kernel_seconds, call_seconds, copy_seconds] = measure<3>({time_kernel, time_call, time_copy});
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

void print(const Json &results) {
  std::vector<Row> rows{{"KERNEL", "DEVICE", "KERNEL TIME", "GB/S", "COPY GB/S", "OF COPY", "WHOLE CALL", "WITH"}};
  std::set<std::string> methods;
  for (const Json &result : results) {
    const auto number = [&](const char *key, double scale) {
      return fmt::format("{:.0f}", result[key].get<double>() * scale);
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
  fmt::print("\nKernel time is on data that is already on the device; a whole call starts and ends in host memory.\n"
             "The copy is the fastest on that hardware: {}.\n",
             fmt::join(methods, ", or "));
}

} // namespace

Exit bench(berth_runtime *runtime, const Options &options) {
  const std::vector<berth_kernel *> kernels = chosen_kernels(runtime, options);
  check_settings(kernels, options);
  std::vector<const berth_device *> devices = list(runtime, berth_device_at);
  std::erase_if(devices, [](const berth_device *device) { return device->allowed == 0; });
  // Software devices are slow, so they are timed only when the device list is all software.
  const auto is_software = [](const berth_device *device) { return device->info->kind == BERTH_SOFTWARE; };
  if (!std::ranges::all_of(devices, is_software)) std::erase_if(devices, is_software);
  if (devices.empty())
    throw Error(BERTH_ERROR_NO_DEVICE, "BERTH_DEVICES matches no device", "`berth devices` lists them");

  std::map<std::string, Copy> copies;
  // Every route counts, allowed or not: NVIDIA's Vulkan driver copies at a third of the speed of its CUDA driver.
  for (const berth_device *route : list(runtime, berth_device_at)) {
    if (std::ranges::count(devices, std::string_view(route->hardware), &berth_device::hardware) == 0) continue;
    if (Copy copy = copy_on(runtime, *route); copy.bytes_per_second > copies[route->hardware].bytes_per_second)
      copies[route->hardware] = std::move(copy);
  }
  Json results = Json::array();
  for (berth_kernel *kernel : kernels) {
    std::optional<Workload> workload;
    for (const berth_device *device : devices) {
      Shape shape = usual_shape(name_of(kernel), *device->info);
      shape.items = options.size.value_or(shape.items);
      if (Workload wanted(kernel, shape, options.settings); !workload || workload->extents != wanted.extents)
        workload.emplace(std::move(wanted)).generate();
      results.push_back(bench_kernel(*device, *workload, copies[device->hardware]));
    }
  }
  const bool has_saxpy = std::ranges::count(kernels, std::string_view("saxpy"), name_of) != 0;
  const Json latency = has_saxpy && !options.size ? bench_latency(runtime, devices) : Json::array();
  if (options.json) {
    print_json({{"kernels", results}, {"latency", latency}});
  } else {
    print(results);
    print_latency(latency);
  }
  return std::ranges::all_of(results, [](const Json &result) { return result.contains("reason"); }) ? no : yes;
}

} // namespace berth::command
