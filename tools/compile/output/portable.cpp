// OpenCL C and SPIR-V. Their devices vary, so a kernel gets a ladder of images: each rung asks less of the device,
// and the host takes the highest that fits.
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

std::string glslc(Pack &pack, const std::string &source, const std::string &stem, const std::string &environment) {
  return pack.tools.compile({pack.request.glslc, "--target-env=" + environment, source}, stem + ".spv", "-MD");
}

void add_spirv(Pack &pack, const Kernel &kernel, Product &product) try {
  const auto compile = [&](Image &image, const std::string &source) {
    const std::string stem = concat(image.kernel, image.priority == 0 ? "" : concat(image.priority));
    image.target = "spirv1.3";
    image.entry = "main";
    image.index_bits = 32;
    return glslc(pack, pack.tools.write(stem + ".comp", source), stem, "vulkan1.1");
  };
  add_ladder(kernel, "spirv", print_glsl, compile, product);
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
    add_natives(pack, unit, ".cl", "opencl-c", [](const Native &native) { return read_file(native.source.path); });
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
      return glslc(pack, std::filesystem::absolute(native.source.path),
                   concat(unit.signature().name, "-native", &native - unit.natives.data()),
                   native.targets.empty() ? "vulkan1.1" : native.targets[0]);
    });
    if (unit.gpu) pack.add_job([&pack, &kernel = *unit.gpu](Product &product) { add_spirv(pack, kernel, product); });
  }
}

} // namespace berth::compile
