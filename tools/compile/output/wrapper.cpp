#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

namespace berth::compile {
namespace {

std::string upper_case(std::string text) {
  for (char &c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

// The prefix keeps a parameter's name from being a keyword or a macro.
std::string name_for(const Parameter &parameter) { return "arg_" + parameter.name; }

std::string c_function(const std::string &name, const Signature &signature) {
  std::vector<std::string> parameters, args;
  for (const Parameter &parameter : signature.parameters) {
    const std::string own = name_for(parameter), type = c_type(parameter.type),
                      code = "BERTH_" + upper_case(type_name(parameter.type));
    parameters.push_back(parameter.is_array() ? concat(parameter.is_written() ? "" : "const ", type, " *", own,
                                                       ", int64_t count_", parameter.name)
                                              : concat(type, " ", own));
    args.push_back(parameter.is_array() ? concat("berth_array(", own, ", count_", parameter.name, ", ", code, ")")
                                        : concat("berth_scalar(", code, ", &", own, ")"));
  }
  return concat("static inline berth_status ", name, "(berth_runtime *runtime, ", join(parameters, ", "),
                ", berth_outcome *outcome) {\n", "  const berth_arg args[] = {", join(args, ", "),
                "};\n  berth_kernel *kernel;\n", "  const berth_status found = berth_find_kernel(runtime, ",
                c_string(signature.text), ", &kernel);\n",
                "  return found != BERTH_OK ? found : berth_run(kernel, args, ", args.size(), ", outcome);\n}\n");
}

// An overload that takes each array as anything with data() and size().
std::string cpp_function(const std::string &name, const Signature &signature) {
  std::vector<std::string> types, parameters, args;
  for (const Parameter &parameter : signature.parameters) {
    const std::string own = name_for(parameter);
    if (parameter.is_array()) types.push_back("class Array_" + parameter.name);
    parameters.push_back(parameter.is_array() ? concat("Array_", parameter.name, " &&", own)
                                              : concat(c_type(parameter.type), " ", own));
    args.push_back(parameter.is_array() ? concat(own, ".data(), static_cast<int64_t>(", own, ".size())") : own);
  }
  if (types.empty()) return {};
  return concat("#ifdef __cplusplus\ntemplate <", join(types, ", "), ">\nberth_status ", name,
                "(berth_runtime *runtime, ", join(parameters, ", "), ", berth_outcome *outcome = nullptr) {\n  return ",
                name, "(runtime, ", join(args, ", "), ", outcome);\n}\n#endif\n");
}

} // namespace

std::string wrapper_header(const Pack &pack) {
  const std::string prefix = identifier(pack.request.name), guard = concat("BERTH_PACK_", upper_case(prefix), "_H");
  std::string text = concat(
      "/* Made by berth-compile. Each function checks its kernel's signature, and is then berth_run. */\n#ifndef ",
      guard, "\n#define ", guard, "\n\n#include <berth/berth.h>\n");
  if (pack.request.symbol != "berth_plugin")
    text += concat("\n/* Pass its address to berth_register_plugin before the first call. */\n#ifdef "
                   "__cplusplus\nextern \"C\"\n#else\nextern\n#endif\n",
                   "const berth_plugin_entry ", pack.request.symbol, ";\n");
  for (const Unit &unit : pack.units) {
    const std::string name = concat(prefix, "_", unit.signature().name);
    text += concat("\n/* ", unit.signature().text, " */\n", c_function(name, unit.signature()),
                   cpp_function(name, unit.signature()));
  }
  return text + "\n#endif\n";
}

} // namespace berth::compile
