#include "api/boundary.h"
#include "check/result.h"
#include "os/mapping.h"
#include "signature/words.h"

using namespace berth;
using namespace berth::api;
using namespace berth::checking;

namespace {

void check_request(const berth_check_request &request) {
  const auto set = [](auto... fields) { return ((fields != nullptr ? 1 : 0) + ...); };
  const char *fault = nullptr;
  if (set(request.path, request.address, request.bytes) != 1) fault = "one of path, address and bytes must be set";
  else if (set(request.runtime, request.targets, request.report) > 1)
    fault = "only one of runtime, targets and report may be set";
  else if (set(request.driver) > set(request.targets)) fault = "driver is set without targets";
  else if (set(request.devices) > set(request.runtime, request.report))
    fault = "devices is set without runtime or report";
  if (fault != nullptr) throw Error(BERTH_ERROR_ARGUMENT, concat("in the request, ", fault));
}

Machine this_machine(Runtime &runtime, const Contents &contents, const Filter &filter) {
  const auto wanted = [&](const Backend &backend) { return is_meant_for(contents, backend.manifest.formats); };
  Machine machine;
  for (const Device *device : runtime.inventory.devices(wanted)) {
    const berth_device_kind kind = device->description.info.kind;
    if (!filter.tier_of(device->backend.name(), device->index, kind)) continue;
    if (!device->hidden.empty()) machine.absences.push_back(why_hidden(*device));
    else if (!device->tier) machine.absences.push_back(runtime.settings.filter.leaves_out(device->id));
    else machine.devices.push_back({device->id, device->description});
  }
  const std::vector<Backend *> backends = runtime.inventory.backends(wanted);
  for (const Backend *backend : backends)
    if (const std::optional<Error> failure = backend->failure(); failure && filter.asks_for(backend->name()))
      machine.absences.push_back(concat(backend->name(), ": ", failure->what()));
  if (backends.empty()) machine.absences.emplace_back("no plugin for it is installed");
  return machine;
}

// A software device counts only if it is named, or it would hide that no GPU works.
void keep_relevant(Machine &machine, const Contents &contents, const Filter &filter) {
  std::erase_if(machine.devices, [&](const NamedDevice &device) {
    if (!is_meant_for(contents, split(device.description.formats))) return true;
    if (!filter.automatic || is_gpu(device.description.info.kind)) return false;
    machine.absences.push_back(concat(device.id, " is not a GPU, so it counts only if it is named"));
    return true;
  });
}

std::unique_ptr<Result> conclude(const berth_check_request &request, Contents &contents, const Machine &machine) {
  std::vector<DeviceAnswer> answers;
  answers.reserve(machine.devices.size());
  for (const NamedDevice &device : machine.devices) answers.push_back(judge(contents, device));
  const auto result = [&](Answer answer, const std::string &reason) {
    return std::make_unique<Result>(contents, answers, answer, reason);
  };
  if (!answers.empty())
    return result(overall(answers), std::ranges::max_element(answers, {}, &DeviceAnswer::answer)->reason);

  const std::string formats = join(contents.formats(), " or ");
  if (request.targets != nullptr)
    throw Error(BERTH_ERROR_INCOMPATIBLE, concat("a target says what CUDA code a device loads, and this is ", formats),
                "judge it against this machine, or against a saved `berth devices --json`");
  if (request.runtime == nullptr && request.report == nullptr) return result(Answer::unjudged, "no device was given");
  const std::string which = request.devices != nullptr ? concat("device matching '", request.devices, "'") : "GPU";
  const std::string reason =
      concat(request.report != nullptr ? "the report" : "this machine", " has no ", which, " that loads ", formats,
             machine.absences.empty() ? "" : concat(" (", join(machine.absences, "; "), ")"));
  // A device that is asked for by name and is not there is a no.
  return result(request.report != nullptr || request.devices != nullptr ? Answer::none : Answer::unjudged, reason);
}

std::unique_ptr<Result> check(const berth_check_request &request) {
  check_request(request);
  const Filter filter(request.devices != nullptr ? request.devices : "");
  Machine machine;
  if (request.targets != nullptr)
    machine = machine_with_targets(request.targets, request.driver != nullptr ? request.driver : "");
  if (request.report != nullptr)
    machine = machine_in_report({static_cast<const char *>(request.report), request.report_size}, filter);

  const std::filesystem::path path = request.address != nullptr ? os::file_holding(request.address)
                                     : request.path != nullptr  ? request.path
                                                                : "";
  std::unique_ptr<Result> result;
  about(request.bytes != nullptr ? "the bytes to check" : path.string(), [&] {
    Files files;
    const Bytes bytes = request.bytes != nullptr ? Bytes(static_cast<const char *>(request.bytes), request.size)
                                                 : map_file(files, path);
    Contents contents = read_contents(bytes, path);
    if (request.runtime != nullptr) machine = this_machine(object(request.runtime), contents, filter);
    keep_relevant(machine, contents, filter);
    result = conclude(request, contents, machine);
  });
  return result;
}

} // namespace

berth_status berth_check(const berth_check_request *request, const berth_check_result **result) {
  return guarded([&] {
    *required(result, "result") = nullptr;
    *result = check(read_struct(request, "request")).release();
  });
}

void berth_free_check_result(const berth_check_result *result) { delete static_cast<const Result *>(result); }

berth_status berth_can_run_own_code(berth_runtime *runtime, const void *address, const char *device) {
  return guarded([&] {
    object(runtime);
    berth_check_request request = BERTH_CHECK_REQUEST_INIT;
    request.runtime = runtime;
    request.address = required(address, "address");
    request.devices = required(device, "device");
    const std::unique_ptr<Result> result = check(request);
    if (result->device_count == 0) throw Error(BERTH_ERROR_NO_DEVICE, result->reason);
    for (const berth_device_answer *answer : std::span(result->devices, result->device_count))
      if (answer->answer == Bytes("some") || answer->answer == Bytes("none"))
        throw Error(BERTH_ERROR_INCOMPATIBLE, concat(os::file_holding(address).string(), ": ", answer->reason),
                    answer->remedy);
  });
}
