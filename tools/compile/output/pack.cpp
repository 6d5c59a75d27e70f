#include "output/pack.h"

#include "output/destination.h"
#include "print/print.h"
#include "signature/words.h"

#include <algorithm>

namespace berth::compile {
namespace fs = std::filesystem;
namespace {

// CUDA's limit for static shared memory, and what a thread's stack can be trusted to hold.
constexpr int64_t max_shared_bytes = 48 << 10, max_group_bytes = 256 << 10;
// Each thread of a GPU has its own copy of a plain array, and PoCL keeps a whole group's on one stack.
constexpr int64_t max_plain_bytes = 16 << 10;

void lower_unit(const Program &program, const KernelSource &source, Unit &unit) {
  const Header &header = unit.header;
  const Kernel sample = lower(program, source, header, trial_tile(header));
  const Kernel &gpu = unit.gpu.emplace(lower(program, source, header, gpu_tile(sample)));
  const Kernel &cpu = unit.cpu.emplace(lower(program, source, header, cpu_tile(sample)));
  if (gpu.bytes_in(Variable::shared) > max_shared_bytes)
    source.name.fail(concat("with a tile of ", gpu.tile_items(), " items, this needs ", gpu.bytes_in(Variable::shared),
                            " bytes of shared memory, and a GPU has ", max_shared_bytes,
                            "; use less, or state a smaller tile"));
  if (gpu.bytes_in(Variable::plain) > max_plain_bytes)
    source.name.fail(concat("its own arrays take ", gpu.bytes_in(Variable::plain), " bytes, and the limit is ",
                            max_plain_bytes, "; pass a large table as an `in` array"));
  for (const Kernel *kernel : {&gpu, &cpu}) {
    const int64_t bytes = kernel->bytes_in(Variable::shared) + kernel->bytes_in(Variable::plain) +
                          kernel->bytes_in(Variable::per_item) * kernel->tile_items();
    if (bytes > max_group_bytes)
      source.name.fail(concat("with a tile of ", kernel->tile_items(), " items, a group's variables take ", bytes,
                              " bytes, and the limit is ", max_group_bytes, "; use fewer, or state a smaller tile"));
  }
}

// A pack is named after its source, as far as a plugin's name allows.
std::string default_name(const fs::path &source) {
  std::string name = source.stem();
  for (char &c : name) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  return name;
}

std::string entry_source(const std::string &symbol, const std::string &manifest_path, const std::string &backend,
                         const std::vector<std::string> &functions) {
  const std::string assembly = concat(".pushsection " BERTH_MANIFEST_SECTION ", \"a\"\n.balign 8\n", symbol,
                                      "_manifest:\n.incbin ", c_string(manifest_path), "\n.popsection");
  std::string text =
      concat("#include <berth/plugin.h>\n__asm__(", c_string(assembly), ");\n#pragma GCC visibility push(hidden)\n",
             "extern \"C\" {\nextern const berth_manifest_header ", symbol, "_manifest;\n");
  if (!backend.empty()) text += concat("extern const berth_backend ", backend, ";\n");
  for (const std::string &function : functions)
    text += concat("berth_status ", function, "(const berth_launch *, berth_error *);\n");
  return concat(text, "}\n#pragma GCC visibility pop\nstatic const berth_function functions[] = {",
                join(functions, ", "), functions.empty() ? "" : ", ",
                "nullptr};\nBERTH_PLUGIN_EXPORT const berth_plugin_entry ", symbol, " = {sizeof(berth_plugin_entry), ",
                functions.size(), ", &", symbol, "_manifest, ", backend.empty() ? "nullptr" : "&" + backend,
                ", functions};\n");
}

} // namespace

std::string identifier(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name[0] >= '0' && name[0] <= '9' ? "pack_" + name : name;
}

void Product::add(Image image, std::string bytes) {
  image.bytes = storage.emplace_back(std::move(bytes));
  images.push_back(std::move(image));
}

Image generated_image(const Kernel &kernel, const char *format) {
  Image image;
  image.kernel = kernel.header.signature.name;
  image.format = format;
  image.tile = kernel.tile;
  image.index_bits = 64;
  image.assertions = kernel.assertions;
  return image;
}

Pack::Pack(Request given) : request(std::move(given)), tools(request.keep) {
  if (!request.backend.empty())
    about(request.backend, [&] { manifest_ = Manifest::parse(read_file(request.backend)); });
  else manifest_.name = request.name.empty() ? default_name(request.source) : request.name;
  about("the pack cannot be made", [&] { Manifest::read(manifest_.write()); });
  request.name = manifest_.name;
  if (request.symbol.empty())
    request.symbol = request.output.ends_with(".so") ? "berth_plugin" : "berth_pack_" + identifier(request.name);

  program_.read(request.source);
  if (program_.kernels.empty()) throw Error(BERTH_ERROR_ARGUMENT, concat(request.source, ": error: it has no kernel"));
  for (const KernelSource &source : program_.kernels) {
    Unit &unit = units.emplace_back(Unit{read_header(program_, source)});
    if (source.body) lower_unit(program_, source, unit);
    manifest_.kernels.push_back(unit.signature());
  }
  for (const NativeSource &source : program_.natives) {
    const auto unit =
        std::ranges::find(units, source.kernel.text, [](const Unit &each) { return each.signature().name; });
    if (unit == units.end())
      source.kernel.fail(concat("there is no kernel named ", source.kernel.text, "; declare it: kernel ",
                                source.kernel.text, "(...) over (...);"));
    unit->natives.push_back(read_native(program_, source, *unit));
  }
}

bool Pack::wants(std::string_view format) const {
  return request.formats.empty() || std::ranges::contains(request.formats, format);
}

bool Pack::can_make(const std::vector<std::string> &formats, const std::string &compiler) const {
  if (std::ranges::none_of(formats, [&](const std::string &format) { return wants(format); })) return false;
  if (is_installed(compiler)) return true;
  const std::string cause = compiler + " is not installed or not on the PATH";
  if (!request.formats.empty()) throw Error(BERTH_ERROR_ABSENT, cause);
  note(concat("no ", join(formats, " or "), " images, since ", cause));
  return false;
}

void Pack::add_job(std::function<void(Product &)> job) {
  jobs_.emplace_back([job = std::move(job), &product = products_.emplace_back()] { job(product); });
}

Command Pack::cxx() const {
  // The headers are in the same place beside the program in the build tree as in an install.
  const fs::path include = fs::canonical("/proc/self/exe").parent_path().parent_path() / "include";
  Command command = split(request.cxx);
  command.insert(command.end(), {"-std=c++23", "-O3", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off",
                                 "-fno-math-errno", "-fno-trapping-math", "-I" + include.string()});
  command.append_range(request.cxx_flags);
  return command;
}

void Pack::build() {
  const std::string header = request.header.empty() ? "" : wrapper_header(*this); // A refusal leaves no output.
  add_cpu_jobs(*this);                                                            // The longest first.
  add_cuda_jobs(*this);
  add_vulkan_jobs(*this);
  add_opencl_jobs(*this);
  run_in_parallel(jobs_);
  check_destinations({request.output, request.header, request.depfile}, inputs());
  const std::string pack = link();
  if (!request.header.empty()) write_destination(request.header, header);
  if (!request.depfile.empty()) write_depfile();
  write_destination(request.output, pack); // Last, so that make never takes a failed run's pack as up to date.
}

std::string Pack::link() {
  Command command = cxx();
  std::vector<std::string> functions;
  for (const Product &product : products_) {
    if (!product.object.empty()) command.push_back(product.object);
    for (Image image : product.images) {
      if (!product.object.empty()) {
        image.function = functions.size();
        functions.push_back(std::exchange(image.entry, ""));
      }
      manifest_.images.push_back(std::move(image));
    }
  }
  if (manifest_.images.empty())
    throw Error(BERTH_ERROR_ARGUMENT, "there is no image to pack",
                "give a kernel a body or a native source in one of the formats");
  const std::string backend = manifest_.backend ? "berth_backend_" + identifier(request.name) : "";
  const std::string entry =
      entry_source(request.symbol, tools.write("manifest.bin", manifest_.write()), backend, functions);
  Command compile_entry = cxx();
  compile_entry.insert(compile_entry.end(), {"-c", tools.write("entry.cpp", entry)});
  tools.compile(compile_entry, "entry.o");

  command.insert(command.end(), {tools.file("entry.o"), "-o", tools.file("pack")});
  if (request.output.ends_with(".so")) // It must load where the C++ runtime is older than this compiler's.
    command.insert(command.end(), {"-shared", "-static-libstdc++", "-lgcc", "-Wl,--gc-sections", "-Xlinker",
                                   "--version-script=" +
                                       tools.write("exports", concat("{ global: ", request.symbol, "; local: *; };"))});
  else command.insert(command.end(), {"-r", "-nostdlib", "-fno-sanitize=all"});
  tools.run(command);
  return read_file(tools.file("pack"));
}

std::set<std::string> Pack::inputs() const {
  std::set<std::string> paths = tools.dependencies;
  for (const SourceFile &file : program_.files) paths.insert(file.path);
  for (const NativeSource &native : program_.natives) paths.insert(native.path);
  if (!request.backend.empty()) paths.insert(request.backend);
  return paths;
}

void Pack::write_depfile() const {
  const auto escaped = [](std::string_view path) {
    std::string text;
    for (const char c : path) (text += c == ' ' || c == '#' ? "\\" : c == '$' ? "$" : "") += c;
    return text;
  };
  std::string rule = escaped(request.output) + ":";
  for (const std::string &path : inputs()) rule += " \\\n  " + escaped(path);
  write_destination(request.depfile, rule + "\n");
}

} // namespace berth::compile
