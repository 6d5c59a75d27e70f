#include "loading/driver.h"

namespace berth {
namespace {

constexpr uint32_t max_devices = 1024;

template <class... Functions> void require(const char *which, Functions... functions) {
  if ((!functions || ...))
    throw Error(BERTH_ERROR_DRIVER, concat("its backend lacks one of the required functions ", which),
                "report this to its author");
}

void forward_log(void *log, uint32_t level, const char *message) {
  ErrorBuffer ignored;
  const uint32_t known = std::clamp<uint32_t>(level, BERTH_LOG_ERROR, BERTH_LOG_DEBUG);
  guard_plugin(&ignored, [&] { static_cast<const Log *>(log)->write(known, message); });
}

} // namespace

void ErrorBuffer::raise(berth_status code) {
  message[sizeof message - 1] = remedy[sizeof remedy - 1] = '\0';
  Error error(code,
              message[0] != '\0' ? message : concat("the backend failed with code ", code, ", and gave no reason"),
              remedy);
  error.ran = ran != 0;
  throw Error(error);
}

berth_backend backend_of(const Plugin &plugin) {
  const berth_backend *const given = plugin.entry().backend;
  if (given == nullptr)
    throw Error(BERTH_ERROR_DRIVER, "its manifest has a backend, but its entry has none", "report this to its author");
  const berth_backend table = read_sized(given);
  require("from create_instance to launch", table.create_instance, table.destroy_instance, table.device_at,
          table.create_context, table.destroy_context, table.load, table.unload, table.launch);
  return table;
}

berth_instance_options Driver::options_for(const Log &log) {
  return {sizeof(berth_instance_options), forward_log, const_cast<Log *>(&log)};
}

Driver::Driver(const berth_backend &table, const berth_instance_options &options, Traits traits)
    : table_{table, {}, {}, {}}, traits_(std::move(traits)) {
  if ((table_.flags & BERTH_BACKEND_ONE_THREAD) != 0) {
    thread_ = std::make_unique<BoundThread>();
    traits_.survives_fork = false;
  }
  berth_instance *instance = nullptr;
  set_up(&berth_backend::create_instance, &options, &instance);
  instance_ = own(instance, &berth_backend::destroy_instance);
  list_devices();
  find_extension<berth_import_extension>(BERTH_IMPORT_EXTENSION);
  find_extension<berth_record_extension>(BERTH_RECORD_EXTENSION);
  find_extension<berth_native_extension>(BERTH_NATIVE_EXTENSION);
  if (can_share())
    require("for native handles", table_.wrap_memory, table_.wrap_queue, table_.memory_handle, table_.queue_handle);
  if (can_join()) require("for native contexts", table_.context_handle);
  if (can_record()) require("for recording", table_.create_recording, table_.destroy_recording, table_.set_launch);
}

template <class Extension> void Driver::find_extension(const char *name) {
  if (table_.find_extension == nullptr) return;
  ErrorBuffer ignored; // The host works without it.
  enter(ignored, [&] {
    if (const void *const found = table_.find_extension(instance(), name))
      static_cast<Extension &>(table_) = read_sized(static_cast<const Extension *>(found));
  });
}

sdk::Owner<berth_memory *> Driver::import(berth_context *context, void *host, uint64_t bytes, berth_role role) try {
  if (!can_import()) return {};
  berth_memory *memory = nullptr;
  call(&berth_import_extension::import_memory, context, host, bytes, role, &memory);
  return own(memory, &berth_backend::release);
} catch (const Error &error) {
  if (error.code == BERTH_ERROR_DEVICE_LOST || error.code == BERTH_ERROR_KERNEL_FAULT) throw;
  return {};
}

Driver::~Driver() {
  instance_ = {};
  if (!is_usable()) static_cast<void>(thread_.release()); // The thread stayed in the parent.
}

berth_status Driver::enter_with_care(const os::DriverCall &call, berth_error &error,
                                     const std::function<void()> &work) {
  if (!call.is_granted())
    return guard_plugin(&error, [] { throw Error(BERTH_ERROR_DEVICE_LOST, "the program is exiting"); });
  berth_status thrown = BERTH_OK;
  thread_->run([&] { thrown = guard_plugin(&error, work); });
  return thrown;
}

void Driver::list_devices() {
  ErrorBuffer error;
  const berth_status status = enter(error, [&] {
    for (uint32_t index = 0; index < max_devices; ++index) {
      const berth_device_info *const info = table_.device_at(instance(), index);
      if (info == nullptr) break;
      devices.push_back(describe(info));
    }
  });
  if (status != BERTH_OK) error.raise(status);
  if (devices.empty()) throw Error(BERTH_ERROR_ABSENT, "the backend lists no device", "check that its driver sees one");
  if (std::ranges::any_of(devices,
                          [](const Description &device) { return (device.info.flags & BERTH_DEVICE_IN_PLACE) == 0; }))
    require("for memory, queues and events", table_.allocate, table_.release, table_.create_queue, table_.destroy_queue,
            table_.copy, table_.record_event, table_.wait, table_.destroy_event);
}

void Driver::refuse() {
  throw Error(BERTH_ERROR_DEVICE_LOST,
              "its driver was started before this process was forked, and does not work in the child",
              "leave BERTH_ISOLATE unset, so that a worker process can take over");
}

} // namespace berth
