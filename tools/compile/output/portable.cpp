// OpenCL C and SPIR-V. Their devices vary, so a kernel gets a ladder of images: each rung asks less of the device,
// and the host takes the highest that fits.
#include "formats/text.h"
#include "language/builder.h"
#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

#include <cstdio>

namespace berth::compile {
namespace {

struct Rung {
  const char *variant;
  GpuOptions options;
};
constexpr Rung ladder[] = {{"", {256, true, true, true}},
                           {"shared-memory shuffles", {256, true, true, false}},
                           {"compare-and-swap", {256, true, false, false}},
                           {"word storage", {256, false, false, false}},
                           {"small groups", {64, false, false, false}}};

using Print = GpuSource (*)(const Kernel &, const GpuOptions &);
// Turns the source into the image's bytes.
using Compile = std::function<std::string(Image &, const std::string &source)>;

void add_ladder(const Kernel &kernel, const char *format, Print print, const Compile &compile, Product &product) {
  std::string above;
  for (const Rung &rung : ladder) {
    GpuSource source = print(kernel, rung.options);
    if (source.text == above) continue;
    Image image = generated_image(kernel, format);
    image.variant = rung.variant;
    image.priority = -static_cast<int32_t>(&rung - ladder);
    image.group = source.threads;
    image.features = source.features;
    image.takes_base = true;
    std::string bytes = compile(image, source.text);
    product.add(std::move(image), std::move(bytes));
    above = std::move(source.text);
  }
}

void add_natives(Pack &pack, const Unit &unit, const char *extension, const char *format,
                 const std::function<std::string(const Native &)> &compile) {
  for (const Native &native : unit.natives) {
    if (native.source.path.extension() != extension) continue;
    pack.add_job([&unit, &native, format, compile](Product &product) {
      std::string bytes = compile(native);
      Image image = native.image;
      image.format = format;
      complete(unit, native, image, bytes);
      product.add(std::move(image), std::move(bytes));
    });
  }
}

std::string glslc(Pack &pack, const std::string &source, const std::string &stem, const std::string &environment,
                  const Command &flags = {}) {
  Command command{pack.request.glslc, "--target-env=" + environment, source};
  command.insert(command.end(), flags.begin(), flags.end());
  return pack.tools.compile(command, stem + ".spv", "-MD");
}

// glslc refuses a byte-order mark, so it gets a plain copy of a source that has one.
std::string compile_shader(Pack &pack, const Native &native, const std::string &stem) {
  const std::filesystem::path path = std::filesystem::absolute(native.source.path);
  const std::string saved = read_file(path), text = decode_text(saved);
  return glslc(pack, text == saved ? path.string() : pack.tools.write(stem + ".comp", text), stem,
               native.targets.empty() ? "vulkan1.1" : native.targets[0], {"-I", path.parent_path()});
}

// lavapipe 22.3 silently ends every loop once a thread has made 65535 turns in all. So a kernel with loops ends with
// one more, of eight or nine turns, and fails if that one is cut short.
Kernel with_loop_check(Kernel kernel) {
  const auto is_loop = [](const Statement &s) {
    return s.kind == Statement::loop || (s.kind == Statement::each && !s.operands[0].is_constant());
  };
  if (!any_statement(kernel.body, is_loop)) return kernel;
  Builder build(kernel);
  build.where = kernel.body.back().token;
  Variable &items = build.make_variable("", BERTH_I32), &left = build.make_variable("left", BERTH_I32);
  items.name = "count_x";
  const Value one = constant(BERTH_I32, 1), zero = constant(BERTH_I32, 0);
  build.emit(Statement::declare, &left,
             {build.binary("+", build.binary("&", value_of(items), one), constant(BERTH_I32, 8))});
  Variable &turns = build.make_variable("turns", BERTH_I32);
  build.emit(Statement::declare, &turns);
  constexpr int label = INT32_MAX;
  Statements body = build.capture([&] {
    build.emit(Statement::assign, &turns,
               {build.binary("+", build.binary("*", value_of(turns), constant(BERTH_I32, 3)), one)});
    build.emit(Statement::assign, &left, {build.binary("-", value_of(left), one)});
    Statements leave = build.capture([&] { build.emit(Statement::leave).label = label; });
    build.emit(Statement::branch, nullptr, {build.binary("==", value_of(left), zero)}).body = std::move(leave);
  });
  Statement &loop = build.emit(Statement::loop);
  loop.label = label;
  loop.body = std::move(body);
  build.require(build.binary(">", value_of(turns), constant(BERTH_I32, 1000)),
                "the driver runs loops to their end (lavapipe stops at 65535 turns; use another device)");
  return kernel;
}

void add_spirv(Pack &pack, const Kernel &kernel, Product &product) try {
  const auto compile = [&](Image &image, const std::string &source) {
    const std::string stem = concat(image.kernel, image.priority == 0 ? "" : concat(image.priority));
    image.target = "spirv1.3";
    image.entry = "main";
    image.index_bits = 32;
    return glslc(pack, pack.tools.write(stem + ".comp", source), stem, "vulkan1.1");
  };
  add_ladder(with_loop_check(kernel), "spirv", print_glsl, compile, product);
} catch (const Error &error) {
  if (error.code != BERTH_ERROR_ABSENT) throw;
  std::fputs(
      concat("berth-compile: note: no spirv image of ", kernel.header.signature.name, ", since ", error.what(), "\n")
          .c_str(),
      stderr);
}

} // namespace

void add_opencl_jobs(Pack &pack) {
  if (!pack.wants("opencl-c")) return;
  for (const Unit &unit : pack.units) {
    add_natives(pack, unit, ".cl", "opencl-c",
                [](const Native &native) { return decode_text(read_file(native.source.path)); });
    if (!unit.gpu) continue;
    pack.add_job([&pack, &kernel = *unit.gpu](Product &product) {
      const auto keep = [&](Image &image, const std::string &source) {
        image.entry = entry_name(kernel);
        pack.tools.write(concat(image.kernel, image.priority == 0 ? "" : concat(image.priority), ".cl"), source);
        return source;
      };
      add_ladder(kernel, "opencl-c", print_opencl, keep, product);
    });
  }
}

void add_vulkan_jobs(Pack &pack) {
  if (!pack.wants("spirv")) return;
  if (!is_installed(pack.request.glslc))
    return pack.drop({"spirv"}, concat(pack.request.glslc, " is not installed or not on the PATH"));
  for (const Unit &unit : pack.units) {
    add_natives(pack, unit, ".comp", "spirv", [&pack, &unit](const Native &native) {
      return compile_shader(pack, native, concat(unit.signature().name, "-native", &native - unit.natives.data()));
    });
    if (unit.gpu) pack.add_job([&pack, &kernel = *unit.gpu](Product &product) { add_spirv(pack, kernel, product); });
  }
}

} // namespace berth::compile
