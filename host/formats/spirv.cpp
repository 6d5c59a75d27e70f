// Reads a SPIR-V module's requirements and interface. The numbers are those of the SPIR-V specification.
#include "formats/facts.h"
#include "signature/words.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace berth {
namespace {

enum Op : uint16_t {
  op_extension = 10,
  op_entry_point = 15,
  op_execution_mode = 16,
  op_capability = 17,
  op_type_bool = 20,
  op_type_int = 21,
  op_type_float = 22,
  op_type_vector = 23,
  op_type_matrix = 24,
  op_type_array = 28,
  op_type_struct = 30,
  op_type_pointer = 32,
  op_constant = 43,
  op_constant_composite = 44,
  op_spec_constant = 50,
  op_spec_constant_composite = 51,
  op_function = 54,
  op_function_end = 56,
  op_function_call = 57,
  op_variable = 59,
  op_decorate = 71,
  op_member_decorate = 72,
  op_execution_mode_id = 331
};
enum Storage : uint32_t { uniform_constant = 0, uniform = 2, workgroup = 4, push_constant = 9, storage_buffer = 12 };
enum Decoration : uint32_t { block = 2, built_in = 11, binding = 33, descriptor_set = 34, member_offset = 35 };
constexpr uint32_t magic = 0x07230203, compute_model = 5, kernel_model = 6, local_size = 17, local_size_id = 38,
                   workgroup_size = 25;

constexpr std::pair<uint32_t, std::string_view> capabilities[] = {{0, "Matrix"},
                                                                  {1, "Shader"},
                                                                  {6, "Kernel"},
                                                                  {9, "Float16"},
                                                                  {10, "Float64"},
                                                                  {11, "Int64"},
                                                                  {12, "Int64Atomics"},
                                                                  {22, "Int16"},
                                                                  {39, "Int8"},
                                                                  {61, "GroupNonUniform"},
                                                                  {62, "GroupNonUniformVote"},
                                                                  {63, "GroupNonUniformArithmetic"},
                                                                  {64, "GroupNonUniformBallot"},
                                                                  {65, "GroupNonUniformShuffle"},
                                                                  {66, "GroupNonUniformShuffleRelative"},
                                                                  {67, "GroupNonUniformClustered"},
                                                                  {68, "GroupNonUniformQuad"},
                                                                  {4433, "StorageBuffer16BitAccess"},
                                                                  {4434, "UniformAndStorageBuffer16BitAccess"},
                                                                  {4435, "StoragePushConstant16"},
                                                                  {4448, "StorageBuffer8BitAccess"},
                                                                  {4449, "UniformAndStorageBuffer8BitAccess"},
                                                                  {4450, "StoragePushConstant8"},
                                                                  {5345, "VulkanMemoryModel"},
                                                                  {5347, "PhysicalStorageBufferAddresses"},
                                                                  {6033, "AtomicFloat32AddEXT"},
                                                                  {6034, "AtomicFloat64AddEXT"}};

std::string capability_name(uint32_t number) {
  for (const auto &[known, name] : capabilities)
    if (known == number) return std::string(name);
  return concat("Capability", number);
}

struct Instruction {
  Bytes bytes;
  uint16_t op() const { return read<uint16_t>(bytes, 0); }
  size_t words() const { return bytes.size() / 4; }
  uint32_t operator[](size_t word) const { return read<uint32_t>(bytes, 4 * word); }
  std::string_view text(size_t word) const { return read_string(bytes, 4 * word); }
};

class Module {
public:
  explicit Module(Bytes bytes) {
    if (!is_spirv(bytes)) damaged("it is not a SPIR-V module");
    if (read<uint32_t>(bytes, 0) != magic) damaged("it is SPIR-V with its bytes swapped, which no driver here loads");
    for (size_t offset = 20; offset < bytes.size(); offset += instructions_.back().bytes.size()) {
      const size_t words = read<uint16_t>(bytes, offset + 2);
      if (words == 0) damaged("it is damaged: an instruction has no length");
      index(instructions_.emplace_back(Instruction{part(bytes, offset, 4 * words)}));
    }
    if (instructions_.empty() || instructions_.back().op() != op_function_end ||
        !std::ranges::includes(functions_, called_))
      damaged("it is truncated: a function is missing or has no end");
    const auto version = read<uint32_t>(bytes, 4);
    facts_.target = concat("spirv", version >> 16 & 0xFF, ".", version >> 8 & 0xFF);
  }

  // How it is called is not Berth's concern here, so any bindings and number of entry points will do.
  ImageFacts read_whole() {
    std::vector<uint32_t> functions;
    for (const Instruction &i : instructions_) {
      if (i.op() != op_entry_point || (i[1] != compute_model && i[1] != kernel_model)) continue;
      if (functions.empty()) facts_.first_entry = i.text(3);
      functions.push_back(i[2]);
    }
    facts_.is_empty = functions.empty();
    if (functions.size() != 1) return std::move(facts_);
    for (const Instruction &i : instructions_) {
      if (i.op() != op_variable) read_group(i, functions[0]);
      else if (i[3] == workgroup) read_variable(i);
    }
    return std::move(facts_);
  }

  ImageFacts read_entry(std::string_view entry) {
    std::vector<std::string_view> entries;
    uint32_t function = 0;
    for (const Instruction &i : instructions_) {
      if (i.op() != op_entry_point || i[1] != compute_model) continue;
      entries.push_back(i.text(3));
      if (entries.back() == entry) function = i[2];
    }
    if (function == 0) no_such_entry(entry, entries);
    facts_.slots.emplace();
    for (const Instruction &i : instructions_) {
      if (i.op() == op_variable) read_variable(i);
      else read_group(i, function);
    }
    // Which variables belong to which entry point is not worked out.
    if (entries.size() > 1) damaged("it has several compute entry points, and Berth takes one per module");
    return std::move(facts_);
  }

private:
  void index(const Instruction &i) {
    const uint16_t op = i.op();
    if (op == op_capability) facts_.features.push_back(capability_name(i[1]));
    else if (op == op_extension) facts_.features.emplace_back(i.text(1));
    else if (op == op_entry_point) called_.insert(i[2]);
    else if (op == op_function_call) called_.insert(i[3]);
    else if (op == op_function) functions_.insert(i[2]);
    else if (op == op_decorate) decorations_[{i[1], i[2]}] = i.words() > 3 ? i[3] : 0;
    else if (op == op_member_decorate && i[3] == member_offset) offsets_[{i[1], i[2]}] = i[4];
    else if (op >= op_type_bool && op <= op_type_pointer) define_type(i);
    else if (op >= op_constant && op <= op_spec_constant_composite) definitions_[i[2]] = i;
  }

  // Types come before their uses, so a size is worked out once, and without recursion.
  void define_type(const Instruction &type) {
    definitions_[type[1]] = type;
    uint64_t size = 0;
    if (type.op() == op_type_bool) size = 4;
    if (type.op() == op_type_int || type.op() == op_type_float) size = type[2] / 8;
    if (type.op() == op_type_vector || type.op() == op_type_matrix) size = sizes_[type[2]] * type[3];
    if (type.op() == op_type_array) size = sizes_[type[2]] * constant(type[3]);
    for (size_t member = 2; type.op() == op_type_struct && member < type.words(); ++member)
      size += sizes_[type[member]];
    sizes_[type[1]] = std::min<uint64_t>(size, UINT32_MAX);
  }

  const Instruction &definition(uint32_t id) const {
    const auto found = definitions_.find(id);
    if (found == definitions_.end()) damaged("it is damaged: it uses a type that it does not define");
    return found->second;
  }

  // 0 if it is computed from specialisation constants.
  uint32_t constant(uint32_t id) const {
    const auto found = definitions_.find(id);
    if (found == definitions_.end()) return 0;
    return found->second.op() == op_constant || found->second.op() == op_spec_constant ? found->second[3] : 0;
  }

  std::optional<uint32_t> decoration(uint32_t id, Decoration which) const {
    const auto found = decorations_.find({id, which});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
  }

  void read_group(const Instruction &i, uint32_t function) {
    const uint16_t op = i.op();
    const bool is_composite = op == op_constant_composite || op == op_spec_constant_composite;
    const bool by_id = op == op_execution_mode_id && i[1] == function && i[2] == local_size_id;
    if (op == op_execution_mode && i[1] == function && i[2] == local_size) facts_.group = {i[3], i[4], i[5]};
    // The WorkgroupSize built-in comes later in a module, and overrides the execution mode.
    if (by_id || (is_composite && decoration(i[2], built_in) == workgroup_size))
      facts_.group = {constant(i[3]), constant(i[4]), constant(i[5])};
    if (by_id) facts_.features.emplace_back("LocalSizeId");
  }

  void read_variable(const Instruction &variable) {
    const uint32_t storage = variable[3];
    if (storage != workgroup && storage != push_constant && storage != storage_buffer && storage != uniform &&
        storage != uniform_constant)
      return;
    const uint32_t type = definition(variable[1])[3];
    if (storage == workgroup) {
      facts_.shared_bytes += sizes_[type];
    } else if (storage == push_constant) {
      read_push_constants(definition(type));
    } else {
      const bool is_uniform = storage == uniform_constant || (storage == uniform && decoration(type, block));
      if (is_uniform || decoration(variable[2], descriptor_set).value_or(0) != 0 ||
          definition(type).op() != op_type_struct)
        damaged("it binds something other than single storage buffers in descriptor set 0");
      facts_.bindings.push_back(decoration(variable[2], binding).value_or(0));
    }
  }

  void read_push_constants(const Instruction &members) {
    std::vector<Slot> slots;
    for (uint32_t member = 0; member + 2 < members.words(); ++member) {
      const uint32_t type = members[member + 2];
      slots.push_back({static_cast<uint32_t>(sizes_[type]), false, definition(type).op() == op_type_float, 0,
                       offsets_[{members[1], member}]});
    }
    facts_.slots = std::move(slots);
  }

  std::vector<Instruction> instructions_;
  std::map<uint32_t, Instruction> definitions_;
  std::map<uint32_t, uint64_t> sizes_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> decorations_, offsets_;
  std::set<uint32_t> functions_, called_;
  ImageFacts facts_;
};

} // namespace

bool is_spirv(Bytes bytes) {
  return bytes.size() >= 4 && std::ranges::contains(std::array{magic, std::byteswap(magic)}, read<uint32_t>(bytes, 0));
}

ImageFacts read_spirv(Bytes bytes, Entry entry) {
  return entry ? Module(bytes).read_entry(*entry) : Module(bytes).read_whole();
}

bool is_described_spirv_feature(std::string_view feature) {
  // Berth enables neither of these, so no description has them, though many devices do.
  if (feature == "VulkanMemoryModel" || feature == "PhysicalStorageBufferAddresses") return false;
  return feature == "LocalSizeId" ||
         std::ranges::any_of(capabilities, [&](const auto &known) { return known.second == feature; });
}

} // namespace berth
