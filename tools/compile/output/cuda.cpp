// Cubins for each architecture, and PTX for the oldest, from which the driver builds for any newer GPU.
#include "output/pack.h"
#include "print/print.h"
#include "signature/words.h"

#include <algorithm>
#include <ranges>

namespace berth::compile {
namespace {

// A cubin also runs on the later GPUs of its major version, so one of each covers all; sm_86 is the commonest.
// Before sm_60 there is no atomic addition of doubles.
constexpr std::array usual_targets{"sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_110", "sm_120"};

// 90 for sm_90 or sm_90a, and 0 for what is no target.
int number_of(std::string_view target) {
  if (!target.starts_with("sm_") || target.size() < 5) return 0;
  if (target.ends_with('a') || target.ends_with('f')) target.remove_suffix(1);
  return static_cast<int>(parse_number(target.substr(3)).value_or(0));
}

std::vector<std::string> choose_targets(const Pack &pack) {
  if (!pack.request.cuda_targets.empty()) return pack.request.cuda_targets;
  const std::vector<std::string> known = split(pack.tools.run({pack.request.nvcc, "--list-gpu-code"}), "\n");
  const auto is_known = [&](const char *target) { return std::ranges::contains(known, target); };
  std::vector<std::string> targets(std::from_range, std::views::filter(usual_targets, is_known));
  if (targets.empty())
    throw Error(BERTH_ERROR_INCOMPATIBLE, concat(pack.request.nvcc, " lists none of ", join(usual_targets, ", ")),
                "name its targets with --cuda-targets");
  return targets;
}

using Add = std::function<void(const char *format, const std::string &target, std::string bytes)>;

// Generated code is the same for every architecture, so its PTX is made once and only assembled for each.
void compile(Pack &pack, const std::string &source, const std::string &stem, std::vector<std::string> targets,
             bool is_generated, const Add &add) {
  for (const std::string &target : targets)
    if (number_of(target) == 0)
      throw Error(BERTH_ERROR_ARGUMENT, concat("'", target, "' is not a CUDA target"),
                  "write one such as sm_86 or sm_90a");
  std::ranges::stable_sort(targets, {},
                           [](const std::string &target) { return std::pair(number_of(target), target.size()); });
  const auto nvcc = [&](const std::string &input, const char *kind, const std::string &target) {
    Command command{pack.request.nvcc, kind, "-arch=" + target, "--fmad=false", "-Wno-deprecated-gpu-targets", input};
    // nvcc 13.0 refuses GCC 16, which here only preprocesses, and reads its headers only as C++17.
    command.insert(command.end(), {"-allow-unsupported-compiler", "-std=c++17"});
    if (is_generated) command.emplace_back("-w");
    return command;
  };
  const std::string ptx = pack.tools.compile(nvcc(source, "-ptx", targets[0]), stem + ".ptx");
  if (pack.wants("ptx")) add("ptx", targets[0], ptx);
  const bool assembles = is_generated && std::isdigit(targets[0].back()) != 0;
  for (const std::string &target : pack.wants("cubin") ? targets : std::vector<std::string>()) {
    const std::string cubin = concat(stem, "-", target, ".cubin");
    Command command = nvcc(assembles ? pack.tools.file(stem + ".ptx") : source, "-cubin", target);
    command.insert(command.end(), {"-o", pack.tools.file(cubin)});
    pack.tools.run(command);
    add("cubin", target, read_file(pack.tools.file(cubin)));
  }
}

void compile_generated(Pack &pack, const Kernel &kernel, const std::vector<std::string> &targets, Product &product) {
  const GpuSource source = print_cuda(kernel, {});
  const std::string &stem = kernel.header.signature.name;
  compile(pack, pack.tools.write(stem + ".cu", source.text), stem, targets, true,
          [&](const char *format, const std::string &target, std::string bytes) {
            Image image = generated_image(kernel, format);
            image.target = target;
            image.entry = entry_name(kernel);
            image.group = source.threads;
            image.takes_base = true;
            product.add(std::move(image), std::move(bytes));
          });
}

} // namespace

void add_cuda_jobs(Pack &pack) {
  if (!pack.can_make({"cubin", "ptx"}, pack.request.nvcc)) return;
  const std::vector<std::string> targets = choose_targets(pack);
  for (const Unit &unit : pack.units) {
    for (const Native &native : unit.natives) {
      if (native.source.path.extension() != ".cu") continue;
      pack.add_job([&, targets](Product &product) {
        compile(pack, std::filesystem::absolute(native.source.path), native.stem,
                native.targets.empty() ? targets : native.targets, false,
                [&](const char *format, const std::string &target, std::string bytes) {
                  Image image = native.image;
                  image.format = format;
                  image.target = target;
                  complete(unit, native, image, bytes);
                  product.add(std::move(image), std::move(bytes));
                });
      });
    }
    if (unit.gpu)
      pack.add_job([&, targets](Product &product) { compile_generated(pack, *unit.gpu, targets, product); });
  }
}

} // namespace berth::compile
