#include "print/gpu.h"

namespace berth::compile {
namespace {

constexpr const char *helpers = R"(typedef double f64;
static __device__ f32 from_half(unsigned short bits) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
static __device__ unsigned short to_half(f32 x) { unsigned short bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
template <class T> static __device__ T load_once(const T *at) {
#if __CUDA_ARCH__ >= 700
  u32 bits; asm("ld.global.nc.L1::no_allocate.b32 %0, [%1];" : "=r"(bits) : "l"(at)); return *(T *)&bits;
#else
  return *at;
#endif
}
template <class T> static __device__ void store_once(T *at, T value) {
#if __CUDA_ARCH__ >= 700
  asm volatile("st.global.L1::no_allocate.b32 [%0], %1;" : : "l"(at), "r"(*(u32 *)&value));
#else
  *at = value;
#endif
})";

class CudaPrinter final : public GpuPrinter {
public:
  using GpuPrinter::GpuPrinter;

private:
  static Text stored_type(Type of) {
    if (berth_type_size(of) >= 4) return type(of);
    return concat(is_signed(of) ? "signed " : "unsigned ", berth_type_size(of) == 1 ? "char" : "short");
  }

  Text preamble() override {
    line(type_definitions(), helpers);
    const Text parameters = parameter_list([](const Variable &parameter, berth_role role) {
      return concat(role == BERTH_IN ? "const " : "", stored_type(parameter.type),
                    role != BERTH_SCALAR ? " *__restrict__" : "");
    });
    return concat("extern \"C\" __global__ void __launch_bounds__(", thread_count(), ") ", entry_name(kernel_), "(",
                  parameters, ")");
  }

  void prologue() override {
    for (const Variable &memory : shared_)
      line("__shared__ ", type(memory.type), " ", memory.name, "[", memory.elements(), "];");
    unpack_parameters();
  }

  Text thread_index(size_t axis) const override { return concat("threadIdx.", axis_names[axis]); }
  Text group_index(size_t axis) const override { return concat("blockIdx.", axis_names[axis]); }
  Text barrier() const override { return "__syncthreads();"; }

  Text bitcast(Type to, Type from, const Text &operand) const override {
    if (to == BERTH_F32 || to == BERTH_F64)
      return concat(to == BERTH_F32 ? "__int_as_float(" : "__longlong_as_double(", operand, ")");
    return cast(to, concat(from == BERTH_F32 ? "__float_as_int(" : "__double_as_longlong(", operand, ")"));
  }

  Text function(const Text &name, Type of, const Text &arguments) const override {
    if (name == "round_f16") return concat("from_half(to_half(", arguments, "))");
    if (name == "popcount" || name == "clz") return concat(name == "clz" ? "__clz(" : "__popc(", arguments, ")");
    return concat(name, of == BERTH_F32 && !name.starts_with("is") ? "f(" : "(", arguments, ")");
  }

  // Where items look things up in a table, the arrays that they pass over once should leave it the first-level cache.
  bool passes_once(const Statement &access) const {
    const Signature &signature = kernel_.header.signature;
    const auto parameter = [&](const Variable *memory) {
      return memory != nullptr && memory->space == Variable::global
                 ? &signature.parameters[kernel_.position_of(*memory)]
                 : nullptr;
    };
    const auto is_lookup = [&](const Statement &s) {
      return s.kind == Statement::load && parameter(s.memory) != nullptr && !parameter(s.memory)->sliced;
    };
    const Parameter *const array = parameter(access.memory);
    return array != nullptr && array->sliced && array->role != BERTH_INOUT && berth_type_size(array->type) == 4 &&
           array->extent.steps == signature.axes.back().steps &&
           !any_statement(kernel_.body,
                          [&](const Statement &other) { return other.memory == access.memory && &other != &access; }) &&
           any_statement(kernel_.body, [&](const Statement &block) {
             return block.kind == Statement::items && any_statement(block.body, is_lookup);
           });
  }

  Text load(const Statement &statement) override {
    if (passes_once(statement)) return concat("load_once(&", element(statement), ")");
    return statement.memory->stores_halves() ? concat("from_half(", element(statement), ")") : element(statement);
  }

  void store(const Statement &statement) override {
    if (statement.memory->stores_halves()) line(element(statement), " = to_half(", operand(statement, 1), ");");
    else if (passes_once(statement)) line("store_once(&", element(statement), ", ", operand(statement, 1), ");");
    else GpuPrinter::store(statement);
  }

  Text native_atomic(const Text &op, const Variable &memory, const Text &place, const Text &operands) const override {
    if (is_float(memory.type) && op != "add") return {};
    const Text name = op == "exchange" ? "atomicExch" : op == "compare_exchange" ? "atomicCAS" : atomic_named(op);
    // The 64-bit integer overloads are for `long long`, and most of them for the unsigned one only.
    const bool is_ordered = is_signed(memory.type) && (op == "min" || op == "max");
    const Text as = is_float(memory.type) || berth_type_size(memory.type) == 4 ? type(memory.type)
                    : is_ordered                                               ? "long long"
                                                                               : "unsigned long long";
    return cast(memory.type, concat(name, "((", as, " *)&", place, ", ", operands, ")"));
  }

  Text swap_bits(const Variable &memory, const Text &place, const Text &expected, const Text &desired) const override {
    return native_atomic("compare_exchange", {"", "", bits_type(memory.type)}, place, concat(expected, ", ", desired));
  }

  Text native_shuffle(Type /*of*/, const Text &value, const Text &lane) const override {
    if (kernel_.header.subgroup > 32 || thread_count() < 32) return {};
    return concat("__shfl_sync(0xFFFFFFFFu, ", value, ", ", lane, ", ", kernel_.header.subgroup, ")");
  }
};

} // namespace

GpuSource print_cuda(const Kernel &kernel, const GpuOptions &options) {
  return CudaPrinter(kernel, options).print_kernel();
}

} // namespace berth::compile
