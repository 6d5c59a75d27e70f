// OpenCL C and SPIR-V. Their devices vary, so a kernel gets a ladder of images: each rung asks less of the device,
// and the host takes the highest that fits.
#include "formats/text.h"
#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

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

// For the names of a rung's files: "sum", "sum-2".
std::string stem_of(const Image &image) {
  return image.priority == 0 ? image.kernel : concat(image.kernel, image.priority);
}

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
  command.append_range(flags);
  return pack.tools.compile(command, stem + ".spv", "-MD");
}

// glslc refuses a byte-order mark, so it gets a plain copy of a source that has one.
std::string compile_shader(Pack &pack, const Native &native) {
  const std::filesystem::path path = std::filesystem::absolute(native.source.path);
  const std::string saved = read_file(path), text = decode_text(saved);
  return glslc(pack, text == saved ? path.string() : pack.tools.write(native.stem + ".comp", text), native.stem,
               native.targets.empty() ? "vulkan1.1" : native.targets[0], {"-I", path.parent_path()});
}

void add_spirv(Pack &pack, const Kernel &kernel, Product &product) try {
  const auto compile = [&](Image &image, const std::string &source) {
    const std::string stem = stem_of(image);
    image.target = "spirv1.3";
    image.entry = "main";
    image.index_bits = 32;
    return glslc(pack, pack.tools.write(stem + ".comp", source), stem, "vulkan1.1");
  };
  add_ladder(with_loop_check(kernel), "spirv", print_glsl, compile, product);
} catch (const Error &error) {
  if (error.code != BERTH_ERROR_ABSENT) throw;
  note(concat("no spirv image of ", kernel.header.signature.name, ", since ", error.what()));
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
        pack.tools.write(stem_of(image) + ".cl", source);
        return source;
      };
      add_ladder(kernel, "opencl-c", print_opencl, keep, product);
    });
  }
}

void add_vulkan_jobs(Pack &pack) {
  if (!pack.can_make({"spirv"}, pack.request.glslc)) return;
  for (const Unit &unit : pack.units) {
    add_natives(pack, unit, ".comp", "spirv", [&pack](const Native &native) { return compile_shader(pack, native); });
    if (unit.gpu) pack.add_job([&pack, &kernel = *unit.gpu](Product &product) { add_spirv(pack, kernel, product); });
  }
}

} // namespace berth::compile
