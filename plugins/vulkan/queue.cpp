#include "backend.h"

#include <cstring>
#include <span>

namespace berth::vulkan {

Batch &Queue::open_batch() {
  if (open_ != nullptr) return *open_;
  const auto is_free = [](const std::shared_ptr<Batch> &batch) {
    return batch.use_count() == 1 && batch->wait(0) == VK_SUCCESS;
  };
  const auto free = std::ranges::find_if(batches_, is_free);
  const std::shared_ptr<Batch> &batch =
      free != batches_.end() ? *free : batches_.emplace_back(std::make_shared<Batch>(context_));
  batch->begin();
  open_ = batch;
  return *open_;
}

void Queue::copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) {
  const VkBufferCopy region{from_offset, to_offset, size};
  vkCmdCopyBuffer(open_batch().next_command(), from.buffer.get(), to.buffer.get(), 1, &region);
}

void Queue::launch(Program &program, const berth_launch &launch) {
  std::vector<VkDescriptorBufferInfo> arrays;
  arrays.reserve(launch.arg_count);
  std::vector<uint8_t> scalars(8 * size_t{launch.arg_count});
  uint32_t scalar_bytes = 0;
  for (const berth_launch_arg &arg : std::span(launch.args, launch.arg_count)) {
    if (arg.role == BERTH_SCALAR)
      std::memcpy(&scalars[berth_place_scalar(arg.type, &scalar_bytes)], arg.value.bytes, arg.size);
    else arrays.push_back({sdk::object<Memory>(arg.value.memory).buffer.get(), arg.offset, arg.size});
  }

  Batch &batch = open_batch();
  VkCommandBuffer commands = batch.next_command();
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program.pipeline.get());
  if (!arrays.empty()) {
    // One write runs on through the consecutive bindings.
    auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    write.descriptorCount = static_cast<uint32_t>(arrays.size());
    write.dstSet = batch.allocate_set(program.set_layout.get(), write.descriptorCount);
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    write.pBufferInfo = arrays.data();
    vkUpdateDescriptorSets(context_.handle.get(), 1, &write, 0, nullptr);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program.layout.get(), 0, 1, &write.dstSet, 0,
                            nullptr);
  }
  if (scalar_bytes != 0)
    vkCmdPushConstants(commands, program.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, scalar_bytes, scalars.data());
  vkCmdDispatch(commands, launch.groups[0], launch.groups[1], launch.groups[2]);
}

std::shared_ptr<Batch> Queue::submit() {
  open_batch();
  std::shared_ptr<Batch> batch = std::exchange(open_, nullptr);
  batch->submit();
  return batch;
}

void Event::wait(uint64_t timeout_ns) const {
  const VkResult result = batch->wait(timeout_ns);
  if (result == VK_TIMEOUT) throw sdk::timed_out();
  check(result, "vkWaitForFences");
}

} // namespace berth::vulkan
