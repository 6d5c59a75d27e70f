#include "print/gpu.h"

namespace berth::compile {
namespace {

// Every device can convert to and from half, with or without cl_khr_fp16.
constexpr const char *half_helpers = R"(f32 from_half(ushort bits) { return vload_half(0, (const half *)&bits); }
f32 round_f16(f32 x) { ushort bits; vstore_half_rte(x, 0, (half *)&bits); return from_half(bits); })";

class OpenClPrinter final : public GpuPrinter {
public:
  using GpuPrinter::GpuPrinter;

private:
  static Text stored_type(Type of, bool is_array) {
    if (of == BERTH_F16) return is_array ? "half" : "ushort";
    if (is_float(of)) return of == BERTH_F32 ? "float" : "double";
    constexpr std::array names{"", "char", "short", "", "int", "", "", "", "long"};
    return concat(is_signed(of) ? "" : "u", names[berth_type_size(of)]);
  }

  static const char *space(const Variable &memory) { return memory.space == Variable::shared ? "local" : "global"; }

  void enable(const char *extension) { line("#pragma OPENCL EXTENSION ", extension, " : enable"); }

  // NVIDIA's driver has no extension for float atomics, but takes PTX in line.
  void define_float_add() {
    line("#ifdef cl_nv_pragma_unroll");
    line("f32 float_add(global f32 *place, f32 x) { f32 old; "
         "asm volatile(\"atom.global.add.f32 %0, [%1], %2;\" : \"=f\"(old) : \"l\"(place), \"f\"(x) : \"memory\"); "
         "return old; }");
    line("#else");
    line("f32 float_add(global f32 *place, f32 x) { volatile global u32 *bits = (volatile global u32 *)place; "
         "for (u32 seen = atomic_cmpxchg(bits, 0u, 0u);;) { "
         "u32 found = atomic_cmpxchg(bits, seen, as_uint(as_float(seen) + x)); if (found == seen) return "
         "as_float(seen); seen = found; } }");
    line("#endif");
  }

  Text preamble() override {
    line("#pragma OPENCL FP_CONTRACT OFF\n", type_definitions());
    if (uses(BERTH_F64)) {
      enable("cl_khr_fp64");
      line("typedef double f64;");
    }
    if (uses(BERTH_F16)) line(half_helpers);
    bool wide = false, wide_extended = false, adds_floats = false;
    for (const Variable &memory : kernel_.variables) {
      for (const std::string &op : memory.atomics) {
        const bool is_basic = is_float(memory.type) || op == "add" || op.ends_with("exchange");
        (is_basic ? wide : wide_extended) |= berth_type_size(memory.type) == 8;
        adds_floats |= has_float_add(op, memory);
      }
    }
    if (wide) enable("cl_khr_int64_base_atomics");
    if (wide_extended) enable("cl_khr_int64_extended_atomics");
    if (adds_floats) define_float_add();
    const Text parameters = parameter_list([](const Variable &parameter, berth_role role) {
      if (role == BERTH_SCALAR) return stored_type(parameter.type, false);
      return concat("global ", role == BERTH_IN ? "const " : "", stored_type(parameter.type, true), " *restrict");
    });
    return concat("kernel __attribute__((reqd_work_group_size(", threads_[0], ", ", threads_[1], ", ", threads_[2],
                  "))) void ", entry_name(kernel_), "(", parameters, ")");
  }

  void prologue() override {
    for (const Variable &memory : shared_)
      line("local ", type(memory.type), " ", memory.name, "[", memory.elements(), "];");
    unpack_parameters();
  }

  Text thread_index(size_t axis) const override { return concat("get_local_id(", axis, ")"); }
  Text group_index(size_t axis) const override { return concat("get_group_id(", axis, ")"); }
  Text barrier() const override { return "barrier(CLK_LOCAL_MEM_FENCE);"; }
  Text bitcast(Type to, Type /*from*/, const Text &operand) const override {
    return concat("as_", stored_type(to, false), "(", operand, ")");
  }
  Text function(const Text &name, Type /*of*/, const Text &arguments) const override {
    return concat(name, "(", arguments, ")");
  }

  Text load(const Statement &statement) override {
    return statement.memory->stores_halves()
               ? concat("vload_half(", operand(statement, 0), ", ", statement.memory->name, ")")
               : element(statement);
  }

  void store(const Statement &statement) override {
    if (statement.memory->stores_halves())
      line("vstore_half_rte(", operand(statement, 1), ", ", operand(statement, 0), ", ", statement.memory->name, ");");
    else GpuPrinter::store(statement);
  }

  static bool has_float_add(const Text &op, const Variable &memory) {
    return op == "add" && memory.type == BERTH_F32 && memory.space == Variable::global;
  }

  Text native_atomic(const Text &op, const Variable &memory, const Text &place, const Text &operands) const override {
    if (is_float(memory.type))
      return has_float_add(op, memory) ? concat("float_add(&", place, ", ", operands, ")") : "";
    return concat(berth_type_size(memory.type) == 8 ? "atom_" : "atomic_",
                  op == "exchange"           ? "xchg"
                  : op == "compare_exchange" ? "cmpxchg"
                                             : op,
                  "((volatile ", space(memory), " ", type(memory.type), " *)&", place, ", ", operands, ")");
  }

  Text swap_bits(const Variable &memory, const Text &place, const Text &expected, const Text &desired) const override {
    return native_atomic("compare_exchange", {"", "", bits_type(memory.type), memory.space}, place,
                         concat(expected, ", ", desired));
  }
};

} // namespace

GpuSource print_opencl(const Kernel &kernel, const GpuOptions &options) {
  return OpenClPrinter(kernel, options).print_kernel();
}

} // namespace berth::compile
