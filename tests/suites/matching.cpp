// The decisions that are pure functions, by table and by seeded property.
#include "formats/fatbin.h"
#include "loading/manifest.h"
#include "loading/survey.h"
#include "matching/filter.h"
#include "matching/fit.h"
#include "matching/match.h"
#include "matching/target.h"
#include "os/process.h"
#include "support/runtime.h"

#include <berth/kernel/half.hpp>

#include <cmath>
#include <set>

using namespace berth;

namespace {

const Signature saxpy = Signature::parse("saxpy(i64 n, f32 a, sliced in f32 x[n], sliced inout f32 y[n]) over (n)");

std::string sample(const std::string &name) { return test::read_file(test::built("tests/kernels/" + name)); }

std::string refusal(const std::function<void()> &work) {
  try {
    work();
  } catch (const Error &error) {
    return error.what();
  }
  return {};
}

} // namespace

TEST_SUITE("unit") {
  TEST_CASE("calls of different sizes, or with buffers in different places, never share their timings") {
    const Signature signature = Signature::parse("k(i64 n, in f32 x[1], in f32 y[1]) over (n)");
    const BufferShape shape{BERTH_F32, 1};
    const berth_arg arrays[] = {berth_array(nullptr, 1, BERTH_F32),
                                berth_buffer_arg(reinterpret_cast<const berth_buffer *>(&shape))};
    std::set<uint64_t> shapes;
    for (int64_t n = 1; n < int64_t{1} << 40; n *= 2)
      for (const berth_arg &x : arrays)
        for (const berth_arg &y : arrays)
          CHECK(shapes.insert(Call(signature, std::array{berth_i64(n), x, y}).shape()).second);
  }

  TEST_CASE("targets fit as the vendors say") {
    const std::tuple<const char *, const char *, const char *, bool> cases[] = {
        {"cubin", "sm_80", "sm_86", true},
        {"cubin", "sm_86", "sm_80", false},
        {"cubin", "sm_80", "sm_90", false},
        {"cubin", "sm_90a", "sm_90", true},
        {"cubin", "sm_100a", "sm_103", false},
        {"cubin", "sm_100f", "sm_103", true},
        {"cubin", "sm_100", "sm_120", false},
        {"cubin", "sm_101", "sm_110", true},
        {"cubin", "sm_101", "sm_103", false},
        {"ptx", "sm_75", "sm_120", true},
        {"ptx", "sm_100", "sm_90", false},
        {"ptx", "sm_90a", "sm_100", false},
        {"ptx", "sm_90a", "sm_90", true},
        {"ptx", "sm_120f", "sm_121", true},
        {"ptx", "sm_100f", "sm_110", false},
        {"spirv", "spirv1.3", "spirv1.6", true},
        {"spirv", "spirv1.6", "spirv1.5", false},
        {"cpu", "x86-64", "x86-64-v2", true},
        {"cpu", "x86-64-v4", "x86-64-v3", false},
        {"cpu", "x86-64", "aarch64", false},
        {"theirs", "gfx90a", "gfx90a", true},
        {"theirs", "gfx90a", "gfx942", false},
        {"theirs", "", "gfx942", true}};
    for (const auto &[format, image, device, fits] : cases) {
      const std::string label = concat(format, " ", image, " on ", device);
      CHECK_MESSAGE(target_fits(format, image, device) == fits, label);
    }
    CHECK(specificity("cubin", "sm_80") > specificity("ptx", "sm_86"));
    CHECK(specificity("cubin", "sm_90a") > specificity("cubin", "sm_90"));
    CHECK(specificity("cpu", "x86-64-v4") > specificity("cpu", "x86-64-v3"));
  }

  TEST_CASE("PTX needs the driver of its own version") {
    for (const auto &[version, driver] :
         {std::pair("7.4", 11040U), {"8.5", 12050}, {"8.6", 12070}, {"8.8", 12090}, {"9.0", 13000}, {"9.3", 13030}})
      CHECK(read_ptx(concat("// c\r\n.version ", version, "\r\n.target sm_80, debug\n.entry k() { ret; }"), "k")
                .api_version == driver);
    const ImageFacts facts = read_ptx(".version 8.0 .target sm_90a .visible .entry k(.param .u64 .ptr .align 1 p, "
                                      ".param .align 8 .b8 s[16]) .reqntid 32, 2 {}",
                                      "k");
    CHECK(facts.target == "sm_90a");
    CHECK(facts.slots.value_or(std::vector<Slot>(2))[1].size == 16);
    CHECK((facts.group == Size3{32, 2, 1}));
  }

  TEST_CASE("OpenCL C requires only what it uses unconditionally") {
    const auto needs = [](const std::string &text) {
      return read_opencl_c(text + "\nkernel void k(global float *x) {}", "k").features;
    };
    CHECK((needs("#pragma OPENCL EXTENSION cl_khr_fp16 : enable") == std::vector<std::string>{"cl_khr_fp16"}));
    CHECK((needs("double2 f();") == std::vector<std::string>{"cl_khr_fp64"}));
    CHECK(needs("// double\n/* #pragma OPENCL EXTENSION a : enable */ int doubled;").empty());
    CHECK(needs("#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ndouble x;\n#endif").empty());
    CHECK(!read_opencl_c("#define K(n) kernel void n() {}\nK(k)", "k").unknown.empty());
  }

  TEST_CASE("OpenCL C's fixed group is read however its numbers are spelt") {
    const auto group =
        read_opencl_c("kernel __attribute__((reqd_work_group_size(64u, 0x2, 010))) void k() {}", "k").group;
    CHECK((group == Size3{64, 2, 8}));
  }

  TEST_CASE("a cubin tells its target and its toolkit, and an unknown layout is unknown" *
            doctest::skip(!test::has_plugin("cuda"))) {
    CHECK(read_cubin(sample("saxpy-sm_90a.cubin"), "saxpy").target == "sm_90a");
    std::string bytes = sample("saxpy-sm_80.cubin");
    Image image;
    image.format = "cubin";
    Description device;
    device.target = "sm_86";
    device.info.api_version = 11040;
    const auto verdict = [&] { return match(saxpy, image, read_cubin(bytes, "saxpy"), "cuda:0", device); };
    CHECK(verdict().code == std::string("driver"));
    device.info.api_version = 99000;
    CHECK(verdict().kind == Verdict::fits);
    bytes[8] = 9;
    CHECK(verdict().kind == Verdict::unknown);
    for (const char *name : {"saxpy.fatbin", "saxpy-packed.fatbin"})
      for (const FatbinImage &inner : unpack_fatbin(sample(name)))
        CHECK(read_facts(inner.format, inner.bytes, "saxpy")
                  .value_or(ImageFacts{})
                  .slots.value_or(std::vector<Slot>())
                  .size() == 4);
  }

  TEST_CASE("an image cut at any byte is refused, and a damaged one does no harm" *
            doctest::skip(!test::has_all_fakes())) {
    std::minstd_rand random(1);
    for (const auto &[name, format] : {std::pair("saxpy-sm_90.cubin", "cubin"),
                                       {"saxpy.ptx", "ptx"},
                                       {"marked.spv", "spirv"},
                                       {"saxpy-packed.fatbin", "fatbin"}}) {
      const std::string whole = sample(name), kind = format;
      const auto read = [&](const std::string &bytes) {
        return refusal([&] {
          kind == "fatbin" ? void(unpack_fatbin(bytes))
                           : void(read_facts(kind, bytes, kind == "spirv" ? "main" : "saxpy"));
        });
      };
      CHECK(read(whole) == "");
      size_t accepted = 0;
      for (size_t size = 0; size < (kind == "ptx" ? whole.rfind('}') : whole.size()); ++size)
        accepted += read(whole.substr(0, size)).empty();
      CHECK_MESSAGE(accepted == 0, kind);
      for (int i = 0; i < 2000; ++i) {
        std::string damaged = whole;
        damaged[random() % damaged.size()] = static_cast<char>(random());
        CHECK_NOTHROW(read(damaged));
      }
    }
  }

  TEST_CASE("a manifest and a report read back as written, and never from a part") {
    Manifest manifest;
    manifest.name = "pack";
    manifest.kernels = {saxpy};
    Image &image = manifest.images.emplace_back();
    image.kernel = "saxpy";
    image.assertions = {"a \"quoted\" \\ text\n"};
    image.bytes = "bytes";
    const std::string written = manifest.write();
    CHECK(Manifest::read(written).images.at(0).assertions == image.assertions);
    CHECK(Manifest::read(written).images.at(0).bytes == image.bytes);
    Survey survey;
    survey.devices.emplace_back().info.kind = BERTH_CPU;
    const std::string report = survey.write_result();
    CHECK(Survey::read(report).devices.size() == 1);
    for (size_t size = 0; size < written.size(); ++size)
      CHECK(refusal([&] { Manifest::read(written.substr(0, size)); }) != "");
    for (size_t size = 0; size < report.size(); ++size) CHECK(!Survey::read(report.substr(0, size)).is_complete);
  }

  TEST_CASE("a signature has one spelling, and says what is wrong with it") {
    CHECK(Signature::parse(" k ( in f32 x[ (n+1)*2 ],i32 n)over(n)where(n%2==0)").text ==
          "k(in f32 x[(n + 1) * 2], i32 n) over (n) where (n % 2 == 0)");
    for (const auto &[text, message] :
         {std::pair("k(i32 n, i32 n) over (n)", "two parameters"),
          {"k(f32 n) over (n)", "integer parameter"},
          {"k(i32 n) over (n, n, n, n)", "three axes"},
          {"k(i32 n, sliced in f32 x[n * n]) over (n)", "multiple of n"},
          {"k(i32 n, sliced out f32 x[n + 1]) over (n)", "multiple of n"},
          {"k(i32 n, sliced in f32 x[n], out f32 y[1]) over (n)", "y must be sliced too"}})
      CHECK(test::has(refusal([text = text] { Signature::parse(text); }), message));
  }

  TEST_CASE("slices and split launches cover every item once, within the limits") {
    std::minstd_rand random(2);
    const Signature window =
        Signature::parse("w(i64 n, i32 k, sliced in u8 x[n * k + 3], sliced out f64 y[n]) over (n)");
    for (int trial = 0; trial < 500; ++trial) {
      const auto upto = [&](int most) { return 1 + static_cast<int>(random() % most); };
      const std::vector<uint8_t> x(50003);
      const std::vector<double> y(5000);
      const std::vector<berth_arg> args{berth_i64(upto(5000)), berth_i32(upto(10)), test::array(x), test::array(y)};
      const Call call(window, args);
      Image image;
      image.tile[0] = upto(70);
      image.takes_base = trial % 2 == 0;
      berth_device_info device{};
      device.max_binding_bytes = 15 + upto(9000);
      device.max_groups[0] = upto(9);
      const int64_t length = longest_slice(call, image, device);
      REQUIRE(length > 0);
      int64_t covered = 0;
      for (int64_t first = 0; first < call.length(); first += length) {
        const Call slice = call.slice(first, std::min(length, call.length() - first));
        CHECK((slice.args[2].value.host == &x[first * static_cast<int64_t>(args[1].value.bits)] &&
               slice.args[3].value.host == &y[first]));
        CHECK(std::max(slice.args[2].size, slice.args[3].size) <= device.max_binding_bytes);
        split_launch({}, slice.items, image.tile, device.max_groups, [&](const berth_launch &launch) {
          CHECK((first + launch.begin[0] == covered && launch.groups[0] <= device.max_groups[0] &&
                 (image.takes_base || launch.begin[0] == 0)));
          covered = first + std::min(launch.begin[0] + int64_t{launch.groups[0]} * image.tile[0], slice.length());
        });
      }
      CHECK(covered == call.length());
    }
  }

  TEST_CASE("32-bit indexes never meet more than 2^31 elements") {
    const std::vector<berth_arg> args{berth_i64(1LL << 33), berth_f32(1), berth_array(nullptr, 0, BERTH_F32),
                                      berth_array(nullptr, 0, BERTH_F32)};
    Image image;
    image.tile[0] = 256;
    CHECK(longest_slice(Call(saxpy, args), image, {}) == (1LL << 31) - 256);
    const Signature whole = Signature::parse("k(i64 n, f32 a, in f32 x[n], inout f32 y[n]) over (n)");
    CHECK(test::has(fit(Call(whole, args), image, "d:0", {}).reason, "32-bit indexes"));
  }

  TEST_CASE("the filter's cpu is the backend, and its gpu is any hardware GPU") {
    const Filter filter("Vulkan:1, gpu ,cpu,-opencl");
    CHECK(filter.tier_of("vulkan", 1, BERTH_SOFTWARE) == 0U);
    CHECK(filter.tier_of("vulkan", 0, BERTH_INTEGRATED_GPU) == 1U);
    CHECK(!filter.tier_of("vulkan", 0, BERTH_SOFTWARE));
    CHECK(!filter.tier_of("theirs", 0, BERTH_CPU));
    CHECK(!filter.tier_of("opencl", 0, BERTH_DISCRETE_GPU));
    CHECK(!filter.may_hold(1, "opencl", ~0U));
  }

  TEST_CASE("the thread count follows the tightest quota of the cgroup and those above it") {
    const test::Scratch root;
    root.write("proc/self/cgroup", "0::/a/b\n");
    root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    CHECK(!os::cgroup_cpus(root.path));
    root.write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
    CHECK(os::cgroup_cpus(root.path) == 3U);
    root.write("proc/self/cgroup", "4:memory:/\n3:cpu,cpuacct:/docker/x\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    CHECK(os::cgroup_cpus(root.path) == 1U);
  }

  TEST_CASE("every half converts exactly, and every tie rounds to even") {
    int wrong = 0;
    for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
      const float value =
          std::ldexp(static_cast<float>((bits & 1023) + (bits > 1023 ? 1024 : 0)), std::max(bits >> 10, 1) - 25);
      const float tie = bits == 0x7BFF ? 65520 : (value + from_half(bits + 1)) / 2;
      wrong += from_half(bits) != value || to_half(-value) != (bits | 0x8000) || to_half(tie) != ((bits + 1) & ~1) ||
               to_half(std::nextafter(tie, 0.0F)) != bits || to_half(std::nextafter(tie, INFINITY)) != bits + 1;
    }
    CHECK(wrong == 0);
    CHECK(std::isnan(from_half(to_half(NAN))));
  }
}
