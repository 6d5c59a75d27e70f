#include "backend.h"

#include <spirv-tools/libspirv.hpp>

#include <span>

namespace berth::vulkan {
namespace {

// A driver may do anything with invalid SPIR-V; lavapipe 22.3 crashes.
void validate(const Device &device, const berth_image &image) {
  const uint32_t minor = VK_API_VERSION_MINOR(device.version);
  spvtools::SpirvTools tools(minor == 1 ? SPV_ENV_VULKAN_1_1 : minor == 2 ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_3);
  std::string complaint;
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char *, const spv_position_t &, const char *message) { complaint = message; });
  spvtools::ValidatorOptions options;
  options.SetAllowLocalSizeId(true); // The host has matched it against the device.
  options.SetScalarBlockLayout(device.has_extension("VK_EXT_scalar_block_layout"));
  if (!tools.Validate(static_cast<const uint32_t *>(image.bytes), image.size / 4, options))
    throw Error(BERTH_ERROR_INCOMPATIBLE, "it is not valid SPIR-V: " + complaint.substr(0, complaint.find('\n')));
}

void make_layouts(Program &program, const berth_image &image) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  VkPushConstantRange scalars{VK_SHADER_STAGE_COMPUTE_BIT, 0, 0};
  for (const berth_launch_arg &parameter : std::span(image.parameters, image.parameter_count)) {
    if (parameter.role == BERTH_SCALAR) berth_place_scalar(parameter.type, &scalars.size);
    else
      bindings.push_back({static_cast<uint32_t>(bindings.size()), VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                          VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  }
  auto set = structure<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  set.bindingCount = static_cast<uint32_t>(bindings.size());
  set.pBindings = bindings.data();
  program.set_layout = program.context.make("vkCreateDescriptorSetLayout", vkCreateDescriptorSetLayout,
                                            vkDestroyDescriptorSetLayout, set);

  VkDescriptorSetLayout set_layout = program.set_layout.get();
  auto layout = structure<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = 1;
  layout.pSetLayouts = &set_layout;
  layout.pushConstantRangeCount = scalars.size != 0 ? 1 : 0;
  layout.pPushConstantRanges = &scalars;
  program.layout =
      program.context.make("vkCreatePipelineLayout", vkCreatePipelineLayout, vkDestroyPipelineLayout, layout);
}

} // namespace

Program::Program(Context &context, const berth_image &image) : context(context) {
  validate(context.device, image);
  make_layouts(*this, image);

  auto known = structure<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
  known.initialDataSize = image.compiled_size;
  known.pInitialData = image.compiled;
  cache = context.make("vkCreatePipelineCache", vkCreatePipelineCache, vkDestroyPipelineCache, known);

  auto code = structure<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = image.size;
  code.pCode = static_cast<const uint32_t *>(image.bytes);
  const auto module = context.make("vkCreateShaderModule", vkCreateShaderModule, vkDestroyShaderModule, code);

  auto info = structure<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage = structure<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
  info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  info.stage.module = module.get();
  info.stage.pName = image.entry;
  info.layout = layout.get();
  const auto create = [&](VkDevice device, const VkComputePipelineCreateInfo *one, const VkAllocationCallbacks *,
                          VkPipeline *made) {
    const VkResult result = vkCreateComputePipelines(device, cache.get(), 1, one, nullptr, made);
    if (result == VK_ERROR_UNKNOWN || result == VK_ERROR_INITIALIZATION_FAILED || result == VK_ERROR_INVALID_SHADER_NV)
      throw Error(BERTH_ERROR_INCOMPATIBLE,
                  concat("it does not compile (vkCreateComputePipelines gave ", static_cast<int>(result), ")"));
    return result;
  };
  pipeline = context.make("vkCreateComputePipelines", create, vkDestroyPipeline, info);
}

std::string Program::export_code() const {
  size_t size = 0;
  check(vkGetPipelineCacheData(context.handle.get(), cache.get(), &size, nullptr), "vkGetPipelineCacheData");
  std::string data(size, '\0');
  check(vkGetPipelineCacheData(context.handle.get(), cache.get(), &size, data.data()), "vkGetPipelineCacheData");
  return data.erase(size);
}

} // namespace berth::vulkan
