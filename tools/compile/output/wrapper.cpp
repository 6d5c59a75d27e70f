// The header of typed functions. What they have in common is in <berth/typed.h> and <berth/cpp/kernel.hpp>.
#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

#include <ranges>
#include <set>

namespace berth::compile {
namespace {

std::string upper_case(std::string text) {
  for (char &c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

// In C++ an f16 has a type of its own.
std::string cpp_type(const Parameter &parameter) {
  std::string type = c_type(parameter);
  const std::string bits = c_type(BERTH_F16);
  return parameter.type == BERTH_F16 ? type.replace(type.find(bits), bits.size(), "berth::Half") : type;
}

// A kernel's names in the header, and the arguments that find it in a runtime.
struct Wrapped {
  const Signature &signature;
  std::string call, type, find, found_by;
};

std::string c_functions(const Wrapped &kernel, bool is_linked) {
  std::string parameters;
  std::vector<std::string> args;
  for (const Parameter &parameter : kernel.signature.parameters) {
    // The prefixes keep a parameter's name from being a keyword or a macro.
    const std::string own = "arg_" + parameter.name, count = "count_" + parameter.name,
                      code = "BERTH_" + upper_case(type_name(parameter.type));
    parameters += concat(c_type(parameter), parameter.is_array() ? concat(own, ", int64_t ", count) : " " + own, ", ");
    args.push_back(parameter.is_array() ? concat("berth_array_or_buffer(", own, ", ", count, ", ", code, ")")
                                        : concat("berth_scalar(", code, ", &", own, ")"));
  }
  return concat("typedef struct { berth_kernel *handle; } ", kernel.type, ";\n", "static inline berth_status ",
                kernel.find, "(berth_runtime *runtime, ", kernel.type, " *kernel) {\n  return ",
                is_linked ? "berth_find_in_pack(" : "berth_find_kernel(", kernel.found_by, ", &kernel->handle);\n}\n",
                "static inline berth_status ", kernel.call, "(", kernel.type, " kernel, ", parameters,
                "berth_how how) {\n  const berth_arg args[] = {", join(args, ", "), "};\n",
                "  return berth_submit(kernel.handle, args, ", args.size(), ", how);\n}\n");
}

std::string cpp_function(const Wrapped &kernel) {
  const auto types = std::views::transform(kernel.signature.parameters, cpp_type);
  return concat("inline auto ", kernel.find, "(const berth::Runtime &runtime) {\n  return berth::TypedKernel<",
                join(types, ", "), ">::find(", kernel.found_by, ");\n}\n");
}

} // namespace

std::string wrapper_header(const Pack &pack) {
  const std::string prefix = identifier(pack.request.name), &symbol = pack.request.symbol;
  const bool is_linked = symbol != "berth_plugin";
  std::string c, cpp;
  std::set<std::string> names;
  for (const Unit &unit : pack.units) {
    const Signature &signature = unit.signature();
    const std::string call = concat(prefix, "_", signature.name);
    const Wrapped kernel{signature, call, call + "_kernel", call + "_find",
                         concat("runtime, ", is_linked ? concat("&", symbol, ", ") : "", c_string(signature.text))};
    for (const std::string &name : {kernel.call, kernel.type, kernel.find})
      if (!names.insert(name).second)
        throw Error(BERTH_ERROR_ARGUMENT, concat("the header would give the name ", name, " to two kernels"),
                    "rename the one that ends in _kernel or _find");
    c += concat("\n/* ", signature.text, " */\n", c_functions(kernel, is_linked));
    cpp += cpp_function(kernel);
  }
  const std::string guard = concat("BERTH_PACK_", upper_case(prefix), "_H");
  return concat("/* Made by berth-compile. Find a kernel once, and then run, queue or record it. */\n", "#ifndef ",
                guard, "\n#define ", guard, "\n\n#include <berth/typed.h>\n",
                is_linked ? concat("\nBERTH_EXTERN const berth_plugin_entry ", symbol, ";\n") : "", c,
                "\n#if defined(__cplusplus) && __cplusplus >= 201703L\n#include <berth/berth.hpp>\n", cpp,
                "#endif\n\n#endif\n");
}

} // namespace berth::compile
