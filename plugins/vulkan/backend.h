// The Vulkan compute backend. It links only Vulkan 1.1.
#pragma once

#include <berth/plugin.hpp>

#include <vulkan/vulkan.h>

#include <mutex>
#include <vector>

namespace berth::vulkan {

// Throws unless `result` is success. `call` names the driver's function.
void check(VkResult result, const char *call);

// A zeroed structure of the given type.
template <class T> T structure(VkStructureType type) {
  T value{};
  value.sType = type;
  return value;
}

struct Device : sdk::Device {
  VkPhysicalDevice handle = nullptr;
  uint32_t version = 0; // The lower of the instance's and the device's.
  uint32_t queue_family = 0;
  uint64_t offset_alignment = 1;
  uint64_t import_alignment = 0; // 0 if it cannot import host memory.
  std::vector<std::string> extensions;

  bool has_extension(std::string_view name) const { return std::ranges::count(extensions, name) != 0; }
};

// The optional features that compute shaders use, as far as a device has them. They are both what Berth reports
// and what it enables, so an image is never matched against a feature that is off.
class Features {
public:
  explicit Features(const Device &device);
  Features(const Features &) = delete;
  Features &operator=(const Features &) = delete;

  // Adds the SPIR-V capabilities and extensions that they allow.
  void report(Device &device) const;

  VkPhysicalDeviceFeatures2 chain{};
  std::vector<const char *> extensions;

private:
  template <class T>
  void link(const Device &device, T &features, VkStructureType type, uint32_t core_version, const char *extension);

  VkPhysicalDevice16BitStorageFeatures storage16_{};
  VkPhysicalDevice8BitStorageFeatures storage8_{};
  VkPhysicalDeviceShaderFloat16Int8Features small_types_{};
  VkPhysicalDeviceShaderAtomicInt64Features atomic64_{};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float_{};
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types_{};
  VkPhysicalDeviceScalarBlockLayoutFeatures scalar_layout_{};
  VkPhysicalDeviceMaintenance4Features maintenance4_{};
};

struct Instance {
  explicit Instance(const berth_instance_options &options);
  static void list_drivers(berth_driver_visitor visit, void *user);

  sdk::Owner<VkInstance> handle;
  std::vector<Device> devices;
};

struct Context {
  Context(Instance &instance, uint32_t index);

  // Owns what one of the vkCreate... functions makes.
  template <class Handle, class Create, class Info>
  sdk::Owner<Handle> make(const char *call, Create create,
                          void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks *), const Info &info) const {
    Handle made = VK_NULL_HANDLE;
    check(create(handle.get(), &info, nullptr, &made), call);
    return {made, [device = handle.get(), destroy](Handle owned) { destroy(device, owned, nullptr); }};
  }

  const Device &device;
  sdk::Owner<VkDevice> handle;
  VkPhysicalDeviceMemoryProperties memory{};
  VkQueue queue = nullptr; // Shared by all of Berth's queues.
  std::mutex submitting;
};

struct Memory {
  Memory(Context &context, uint32_t kind, uint64_t size);
  Memory(Context &context, void *host, uint64_t size, berth_role role);
  void *host() const { return mapping; }

  sdk::Owner<VkDeviceMemory> allocation;
  sdk::Owner<VkBuffer> buffer;
  void *mapping = nullptr;
  uint64_t start = 0; // Where it begins in the buffer, which holds whole pages if it is imported.
};

struct Program {
  Program(Context &context, const berth_image &image);
  static uint32_t max_group_threads() { return 0; }
  std::string export_code() const;

  Context &context;
  sdk::Owner<VkDescriptorSetLayout> set_layout;
  sdk::Owner<VkPipelineLayout> layout;
  sdk::Owner<VkPipelineCache> cache;
  sdk::Owner<VkPipeline> pipeline;
};

// A launch, as Vulkan takes it.
struct Dispatch {
  void pack(const Program &with, const berth_launch &launch);

  const Program *program = nullptr;
  std::vector<VkDescriptorBufferInfo> arrays;
  std::vector<uint8_t> scalars;
  std::array<uint32_t, 3> groups{};
};

// A command buffer with its descriptors, in which each command sees what the earlier ones wrote.
class Commands {
public:
  Commands(Context &context, VkCommandBufferLevel level);

  // Forgets what it had.
  void begin(VkCommandBufferUsageFlags usage);
  // The command buffer, with a barrier after whatever came before.
  VkCommandBuffer next();
  void add(const Dispatch &dispatch);
  void barrier(VkPipelineStageFlags stages, VkAccessFlags access) const;

  Context &context;
  VkCommandBuffer handle = nullptr;

private:
  VkDescriptorSet allocate_set(VkDescriptorSetLayout layout, uint32_t arrays);

  sdk::Owner<VkCommandPool> pool_;
  std::vector<sdk::Owner<VkDescriptorPool>> descriptor_pools_;
  size_t pools_used_ = 0;
  uint32_t descriptors_left_ = 0;
  bool follows_dispatch_ = false;
};

// The commands between two events.
class Batch {
public:
  explicit Batch(Context &context);
  Batch(const Batch &) = delete;
  Batch &operator=(const Batch &) = delete;
  ~Batch();

  void begin();
  void execute(std::shared_ptr<Commands> recorded);
  void submit();
  VkResult wait(uint64_t timeout_ns);

  Commands commands;

private:
  sdk::Owner<VkFence> fence_;
  std::vector<std::shared_ptr<Commands>> executed_;
  bool running_ = false;
};

class Queue {
public:
  explicit Queue(Context &context) : context(context) {}
  void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size);
  void launch(Program &program, const berth_launch &launch);
  Batch &open_batch();
  std::shared_ptr<Batch> submit();

  Context &context;

private:
  std::vector<std::shared_ptr<Batch>> batches_; // One that has finished, and that no event holds, is used again.
  std::shared_ptr<Batch> open_;
  Dispatch dispatch_; // Kept between launches, so that a launch allocates nothing.
};

// A secondary command buffer. Scalars are push constants, so new ones take a new one.
class Recording {
public:
  explicit Recording(Queue &queue) : queue_(queue) {}
  void set_launch(uint32_t index, Program &program, const berth_launch &launch);
  void replay();

private:
  Queue &queue_;
  std::vector<Dispatch> dispatches_;
  std::vector<std::shared_ptr<Commands>> versions_; // One that no batch holds is used again.
  std::shared_ptr<Commands> current_;
};

struct Event {
  explicit Event(Queue &queue) : batch(queue.submit()) {}
  void wait(uint64_t timeout_ns) const;

  std::shared_ptr<Batch> batch;
};

struct Backend {
  using Instance = vulkan::Instance;
  using Context = vulkan::Context;
  using Memory = vulkan::Memory;
  using Program = vulkan::Program;
  using Queue = vulkan::Queue;
  using Event = vulkan::Event;
  using Recording = vulkan::Recording;
};

} // namespace berth::vulkan
