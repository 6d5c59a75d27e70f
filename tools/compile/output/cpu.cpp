// Machine code: once for each level of the instruction set, and once more as the reference.
#include "formats/elf.h"
#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

#include <algorithm>

namespace berth::compile {
namespace {

struct Level {
  const char *format;
  std::string target;
};

#if defined(__x86_64__)
constexpr std::array cpu_targets{"x86-64", "x86-64-v3", "x86-64-v4"};
constexpr const char *wide_vectors = "-mprefer-vector-width=512";
#elif defined(__aarch64__)
constexpr std::array cpu_targets{"aarch64"};
constexpr const char *wide_vectors = "-ftree-vectorize";
#endif

std::string symbol_for(const Pack &pack, const std::string &stem, const Level &level) {
  return identifier(concat("berth_code_", pack.request.name, "_", stem, "_", level.format, "_", level.target));
}

// The linker keeps one copy of an inline function, and might keep an AVX-512 one for all. So everything in the object
// but its entry points is made private to it.
void compile(Pack &pack, const std::string &stem, const std::string &source, const Level &level, bool is_generated,
             Product &product) {
  Command command = pack.cxx();
  if (level.target.starts_with("x86-64")) command.insert(command.end(), {"-march=" + level.target, wide_vectors});
  if (level.target.empty()) command.emplace_back("-O2");
  if (is_generated) command.emplace_back("-w");
  command.insert(command.end(), {"-c", pack.tools.write(stem + ".cpp", source)});
  const std::string object = pack.tools.compile(command, stem + "-open.o");
  const auto is_initialiser = [](std::string_view name) { return name.starts_with("_GLOBAL__sub_I"); };
  if (!level.target.empty() && level.target != cpu_targets[0] &&
      std::ranges::any_of(Elf(object).functions(0), is_initialiser))
    throw Error(BERTH_ERROR_INCOMPATIBLE,
                concat("the native C++ of ", product.images[0].kernel, " has a static initialiser, which would run ",
                       level.target, " code on any processor that loads the pack"),
                "make such variables constexpr or local, and include <ostream> in place of <iostream>");
  product.object = pack.tools.file(stem + ".o");
  Command merge = split(pack.request.cxx);
  merge.insert(merge.end(), {"-r", "-nostdlib", "-Wl,--force-group-allocation", pack.tools.file(stem + "-open.o"), "-o",
                             product.object});
  pack.tools.run(merge);
  // GCC's unique symbols cannot be made local directly. Only they are weakened: a missing function must not become
  // null.
  Command weaken{"objcopy", product.object, pack.tools.file(stem + "-weak.o")};
  const auto is_unique = [](const Elf64_Sym &symbol) { return ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE; };
  for (const std::string_view name : Elf(object).symbols(is_unique)) weaken.push_back(concat("--weaken-symbol=", name));
  pack.tools.run(weaken);
  Command hide{"objcopy", pack.tools.file(stem + "-weak.o"), product.object};
  for (const Image &image : product.images) hide.push_back("--keep-global-symbol=" + image.entry);
  pack.tools.run(hide);
}

void compile_generated(Pack &pack, const Level &level, Product &product) {
  const bool is_reference = level.target.empty();
  std::string source = cpu_preamble(is_reference);
  for (const Unit &unit : pack.units) {
    if (!unit.cpu) continue;
    Image image = generated_image(*unit.cpu, level.format);
    image.target = level.target;
    image.entry = symbol_for(pack, image.kernel, level);
    if (is_reference) image.variant = "checked";
    else image.accumulates = accumulated_arrays(*unit.cpu);
    source += is_reference ? print_reference(*unit.cpu, image.entry) : print_cpu(*unit.cpu, image.entry);
    product.images.push_back(std::move(image));
  }
  if (!product.images.empty()) compile(pack, is_reference ? "reference" : level.target, source, level, true, product);
}

// Includes the user's file, and calls its function from a berth_function.
std::string thunk(const Unit &unit, const Native &native, const std::string &symbol) {
  std::vector<std::string> arguments;
  for (const Parameter &parameter : unit.signature().parameters) {
    const std::string arg = concat("launch->args[", arguments.size(), "]"), type = c_type(parameter.type);
    arguments.push_back(parameter.is_array()
                            ? concat("berth::Array<", parameter.is_written() ? "" : "const ", type, ">(", arg, ", ",
                                     c_string(parameter.name), ")")
                            : concat("berth::Exactly<", type, ">{berth::scalar<", type, ">(", arg, ")}"));
  }
  arguments.emplace_back("berth::Range{{begin[0], begin[1], begin[2]}, {end[0], end[1], end[2]}}");
  if (!native.image.assertions.empty())
    arguments.push_back(concat("berth::Status(launch->args[", unit.signature().parameters.size(), "])"));
  const Token &file = native.source.file;
  return concat(
      "#include <berth/kernel/native.hpp>\n#line ", file.line, " ", c_string(file.file->path.string()),
      "\nextern \"C\" berth_status ", symbol,
      "(const berth_launch *launch, berth_error *error) { const int64_t *begin = launch->begin, *end = launch->end; ",
      "return berth::guard_plugin(error, [&] { ::", native.image.entry, "(", join(arguments, ", "), "); }); }\n");
}

void compile_native(Pack &pack, const Unit &unit, const Native &native, const Level &level, Product &product) {
  Image image = native.image;
  image.format = level.format;
  image.target = level.target;
  image.entry = symbol_for(pack, native.stem, level);
  const std::string path = std::filesystem::absolute(native.source.path), stem = image.entry;
  if (path.find_first_of("\"\n") != std::string::npos)
    native.source.file.fail("C++ cannot include a file whose path has a quote or a line break");
  const std::string source = concat("#include \"", path, "\"\n", thunk(unit, native, image.entry));
  product.images.push_back(std::move(image));
  compile(pack, stem, source, level, false, product);
}

} // namespace

void add_cpu_jobs(Pack &pack) {
  std::vector<Level> levels;
  if (pack.wants("reference")) levels.push_back({"reference", ""});
  for (const char *target : cpu_targets)
    if (pack.wants("cpu")) levels.push_back({"cpu", target});
  for (const Level &level : levels) {
    pack.add_job([&pack, level](Product &product) { compile_generated(pack, level, product); });
    for (const Unit &unit : pack.units) {
      for (const Native &native : unit.natives) {
        if (native.source.path.extension() != ".cpp" || native.source.is_reference != level.target.empty()) continue;
        for (const std::string &target : native.targets)
          if (!std::ranges::contains(cpu_targets, target))
            native.source.file.fail(concat("the targets of C++ are ", join(cpu_targets, ", "), ", in quotes"));
        if (native.targets.empty() || std::ranges::contains(native.targets, level.target))
          pack.add_job(
              [&pack, &unit, &native, level](Product &product) { compile_native(pack, unit, native, level, product); });
      }
    }
  }
}

} // namespace berth::compile
