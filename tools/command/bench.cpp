// berth bench: each kernel's time on resident data, beside a plain copy on the same hardware in the same run.
#include "compare.h"
#include "table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <barrier>
#include <chrono>
#include <cstring>
#include <thread>

namespace berth::command {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int rounds = 5;
constexpr double round_seconds = 0.02;
constexpr uint64_t copy_bytes = 256 << 20;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// `time(repeats)` gives the mean of that many. This is the median of several such means.
template <class Time> double measure(Time &&time) {
  const double first = time(1U);
  std::vector<double> means(first > 0.25 ? 1 : rounds);
  for (double &mean : means) mean = time(static_cast<uint32_t>(std::clamp(round_seconds / first, 1.0, 1000.0)));
  std::ranges::sort(means);
  return means[means.size() / 2];
}

// Arrays far larger than any cache, or for the two kernels that are bound by arithmetic, a moment's work.
Shape usual_shape(std::string_view kernel, const berth_device_info &device) {
  const bool is_gpu = device.kind == BERTH_DISCRETE_GPU || device.kind == BERTH_INTEGRATED_GPU;
  const int64_t side = is_gpu ? 4096 : 1024;
  if (kernel == "matmul") return {side * side, side};
  if (kernel == "nbody") return {is_gpu ? 1 << 17 : 1 << 13};
  return {device.kind == BERTH_SOFTWARE ? 1 << 24 : 1 << 26, kernel == "gather" || kernel == "scatter_add" ? 1 << 16 : 5};
}

// memcpy on threads that are already running, each with its own part of the arrays.
double time_memcpy(unsigned threads) {
  const std::vector<char> from(copy_bytes, 1);
  std::vector<char> to(copy_bytes, 2);
  return measure([&](uint32_t repeats) {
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
  });
}

// Bytes read plus bytes written, per second.
double copy_bandwidth(berth_runtime *runtime, const berth_device &device) {
  if (device.threads != 0) return 2.0 * copy_bytes / time_memcpy(device.threads);
  const uint64_t most = device.info->max_allocation_bytes, bytes = most != 0 ? std::min(most, copy_bytes) : copy_bytes;
  return 2.0 * static_cast<double>(bytes) / measure([&](uint32_t repeats) {
           double seconds = 0;
           check(berth_time_copy(runtime, device.id, bytes, repeats, &seconds));
           return seconds;
         });
}

Json bench_kernel(const berth_device &device, const Workload &workload, double ceiling) {
  const berth_placement placement{sizeof placement, 0, device.id, nullptr};
  const std::vector<berth_arg> args = workload.args();
  Json result{{"kernel", name_of(workload.kernel)}, {"device", device.id}, {"scalars", workload.spell_scalars()}};
  try {
    const double kernel_seconds = measure([&](uint32_t repeats) {
      double seconds = 0;
      check(berth_time_kernel(workload.kernel, &placement, args.data(), args.size(), repeats, &seconds));
      return seconds;
    });
    berth_outcome outcome = BERTH_OUTCOME_INIT;
    const double call_seconds = measure([&](uint32_t repeats) {
      const Clock::time_point start = Clock::now();
      for (uint32_t i = 0; i < repeats; ++i) check(berth_run_on(workload.kernel, &placement, args.data(), args.size(), &outcome));
      return seconds_since(start) / repeats;
    });
    const double bandwidth = kernel_seconds != 0 ? static_cast<double>(workload.traffic()) / kernel_seconds : 0;
    result.update({{"image", outcome.image}, {"kernel_seconds", kernel_seconds}, {"call_seconds", call_seconds},
                   {"bytes_per_second", bandwidth}, {"of_copy", bandwidth / ceiling}});
  } catch (const Error &error) {
    result["reason"] = error.what();
  }
  return result;
}

void print(const Json &report) {
  std::vector<Row> rows{{"DEVICE", "KERNEL", "KERNEL TIME", "GB/S", "OF COPY", "WHOLE CALL", "WITH"}};
  const auto gigabytes = [](const Json &entry) { return fmt::format("{:.1f}", entry["bytes_per_second"].get<double>() / 1e9); };
  for (const Json &copy : report["copies"]) {
    rows.push_back({copy["device"], "(copy)", "", gigabytes(copy), "", "", copy["method"]});
    for (const Json &result : report["kernels"]) {
      if (result["device"] != copy["device"]) continue;
      if (result.contains("reason")) rows.push_back({result["device"], result["kernel"], "", "", "", "", result["reason"]});
      else
        rows.push_back({result["device"], result["kernel"], spell_seconds(result["kernel_seconds"]), gigabytes(result),
                        fmt::format("{:.0f}%", 100 * result["of_copy"].get<double>()), spell_seconds(result["call_seconds"]), result["scalars"]});
    }
  }
  print_table(rows);
  fmt::print("\nKernel time is on data that is already on the device; a whole call starts and ends in host memory.\n"
             "Of copy is against the fastest copy that any route has on that hardware.\n");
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
  if (devices.empty()) throw Error(BERTH_ERROR_NO_DEVICE, "BERTH_DEVICES matches no device", "`berth devices` lists them");

  Json report{{"copies", Json::array()}, {"kernels", Json::array()}};
  std::map<std::string, double> ceilings;
  for (const berth_device *device : devices) {
    const double bandwidth = copy_bandwidth(runtime, *device);
    ceilings[device->hardware] = std::max(ceilings[device->hardware], bandwidth);
    report["copies"].push_back({{"device", device->id},
                                {"bytes_per_second", bandwidth},
                                {"method", device->threads != 0 ? concat("memcpy on ", device->threads, " threads") : "the driver's own copy"}});
  }
  for (berth_kernel *kernel : kernels) {
    std::optional<Workload> workload;
    for (const berth_device *device : devices) {
      Shape shape = usual_shape(name_of(kernel), *device->info);
      shape.items = options.size.value_or(shape.items);
      if (Workload wanted(kernel, shape, options.settings); !workload || workload->extents != wanted.extents) workload.emplace(std::move(wanted)).generate();
      report["kernels"].push_back(bench_kernel(*device, *workload, ceilings[device->hardware]));
    }
  }
  if (options.json) print_json(report);
  else print(report);
  return std::ranges::all_of(report["kernels"], [](const Json &result) { return result.contains("reason"); }) ? no : yes;
}

} // namespace berth::command
