// Files as people save them, files that are cut short, and files past a limit.
#include "suites/check.h"

using namespace test;

namespace {

const bool no_cuda = !has_plugin("cuda");

std::string utf16(const std::string &ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::vector<std::string> as_saved(const std::string &text) {
  const std::string crlf = replaced(text, "\n", "\r\n");
  return {crlf, "\xEF\xBB\xBF" + crlf, replaced(text, "\n", "\r"), utf16(crlf, false), utf16(text, true)};
}

size_t accepted_cuts(std::string_view whole, size_t end) {
  size_t accepted = 0;
  for (size_t size = 0; size < end; ++size) accepted += check_bytes(whole.substr(0, size)).status == BERTH_OK ? 1 : 0;
  return accepted;
}

} // namespace

TEST_SUITE("check") {
  TEST_CASE("text reads the same with any line ends and any byte-order mark") {
    const std::string report = sample_bytes("report.json");
    for (const std::string &text : {ptx("8.7", "sm_120"), sample_bytes("doubles.cl")}) {
      const Checked plain = check_against(text, report);
      REQUIRE(plain.status == BERTH_OK);
      for (const std::string &saved : as_saved(text)) CHECK(check_against(saved, report).reason == plain.reason);
      for (const std::string &saved : as_saved(report)) CHECK(check_against(text, saved).reason == plain.reason);
      CHECK(check_against(text, replaced(report, "card", "carte \xE9")).reason == plain.reason);
      CHECK(has(check_bytes(utf16(text, false).substr(2)).reason, "UTF-16 without a byte-order mark"));
    }
  }

  TEST_CASE("PTX with a byte-order mark gets a warning, as the driver would refuse it") {
    CHECK(check_bytes(ptx("8.0", "sm_80")).result->warning == std::string());
    CHECK(has(check_bytes("\xEF\xBB\xBF" + ptx("8.0", "sm_80")).result->warning, "byte-order mark"));
  }

  TEST_CASE("a kernel source gives the same pack however it was saved") {
    const Scratch folder;
    const auto compiled = [&](const std::string &text) {
      const Result result = run({built("tools/compile/berth-compile"), folder.write("k.berth", text), "-o",
                                 folder / "k.o", "--formats", "opencl-c", "--keep", folder / "work"});
      REQUIRE_MESSAGE(result.status == 0, result.err);
      return read_file(folder / "k.o");
    };
    const std::string source = sample_bytes("reverse.berth");
    CHECK((compiled(utf16(replaced(source, "\n", "\r\n"), false)) == compiled(source)));
  }

  TEST_CASE("a native source may have a byte-order mark, or is refused by that name" *
            doctest::skip(!has_plugin("vulkan"))) {
    const Scratch folder;
    const auto compile = [&](const std::string &name, const std::string &text) {
      folder.write(name, text);
      return run({built("tools/compile/berth-compile"), "-o", folder / "k.o", "--depfile", folder / "k.d", "--formats",
                  "spirv,opencl-c", folder.write("k.berth", "kernel k(i32 n) over (n);\nnative k \"" + name + "\";")});
    };
    folder.write("main.glsl", "void main() {}\n");
    CHECK(compile("k.comp", "\xEF\xBB\xBF#version 450\r\n#include \"main.glsl\"\r\n").status == 0);
    CHECK(has(read_file(folder / "k.d"), folder / "k.comp"));
    CHECK(compile("k.cl", utf16("kernel void k(int n) {}", false)).status == 0);
    CHECK(has(compile("k.cu", utf16("// Anything.", false)).err, "this file is UTF-16"));
  }

  TEST_CASE("a file that is cut at any byte is refused") {
    size_t files = 0;
    for (const fs::directory_entry &file : fs::directory_iterator(sample_path(""))) {
      const std::string whole = file.is_regular_file() ? read_file(file.path()) : "", name = file.path().filename();
      if (check_bytes(whole).status != BERTH_OK) continue;
      ++files;
      const bool is_text = name.ends_with(".ptx") || name.ends_with(".cl");
      CHECK_MESSAGE(accepted_cuts(whole, is_text ? whole.rfind('}') + 1 : whole.size()) == 0, name);
    }
    CHECK(files >= (no_cuda ? 3 : 14));
    const std::string report = sample_bytes("report.json"), code = ptx("8.0", "sm_80");
    for (size_t size = 0; size <= report.rfind('}'); ++size)
      REQUIRE(check_against(code, std::string_view(report).substr(0, size)).status == BERTH_ERROR_ARGUMENT);
  }

  TEST_CASE("text that is cut within a later kernel is refused") {
    for (const auto &[first, second] :
         {std::pair<std::string, std::string>(ptx("8.0", "sm_80"), ".visible .entry j(.param .u32 n) { ret; }"),
          {"kernel void k() {}\n", "kernel void j(int n) { }"}})
      for (size_t size = 1; size <= second.size(); ++size)
        CHECK((check_bytes(first + second.substr(0, size)).status == BERTH_OK) == (size == second.size()));
  }

  TEST_CASE("a fatbin that is cut short never reaches a driver" * doctest::skip(!has_all_fakes())) {
    const Scratch folder;
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90"}, {"FAKE_TRACE", folder / "trace"}}))) return;
    const Runtime runtime("cuda");
    const std::string whole = read_file(built("tests/kernels/saxpy-packed.fatbin"));
    const char *const kernel = "saxpy(i64 n, f32 a, sliced in f32 x[n], sliced inout f32 y[n]) over (n)";
    for (size_t size = 0; size < whole.size(); ++size)
      REQUIRE(runtime.add_image(kernel, "fatbin", whole.substr(0, size)) != "");
    CHECK(!has(read_file(std::getenv("FAKE_TRACE")), "cuModuleLoad"));
    CHECK(runtime.add_image(kernel, "fatbin", whole) == "");
    CHECK(runtime.saxpy().device == "cuda:0");
    CHECK(has(read_file(std::getenv("FAKE_TRACE")), "cuModuleLoad"));
  }

  TEST_CASE("what is not GPU code is refused with its cause") {
    for (const auto &[bytes, cause] : {std::pair<std::string, const char *>("", "it is empty"),
                                       {"int kernel = 1;", "it is not a cubin, PTX"},
                                       {"PK\3\4 a wheel", "unpack it"},
                                       {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
                                       {".version 8.0 .target sm_80", "has no kernel"},
                                       {ptx("7.0", "sm_90"), "write .version 7.8 or later"}})
      CHECK_MESSAGE(has(check_bytes(bytes).reason, cause), bytes);
    const std::string report = sample_bytes("report.json");
    for (const auto &[bytes, cause] :
         {std::pair<std::string, const char *>(" \n", "it is empty"),
          {berth({"devices", "--devices", "cpu"}).out, "it is the table"},
          {"$ berth devices --json\n" + report, "line 1"},
          {replaced(report, "sm_86", "sm86."), "not a CUDA compute capability"},
          {replaced(report, "discrete-gpu", "discrete"),
           "cuda:0 has the kind 'discrete', which is not one of discrete-gpu, integrated-gpu, cpu, software"},
          {"[]", "no list of devices"},
          {replaced(report, "13000", "13.0"), "api_version is not a whole number"},
          {replaced(report, "\"target\"", "\"aim\""), "'target' not found"}})
      CHECK_MESSAGE(has(check_against(ptx("8.0", "sm_80"), bytes).reason, cause), bytes);
  }

  TEST_CASE("a manifest with a number that is not whole is refused") {
    const std::string pack = replaced(sample_bytes("pack.o"), "\"index_bits\":64", "\"priority\":1e37");
    CHECK(has(check_bytes(pack).reason, "its manifest is damaged"));
  }

  TEST_CASE("text past its limit is refused") {
    const Scratch folder;
    for (const auto &[start, size, limit] :
         {std::tuple(ptx("8.0", "sm_80"), 256 << 20, "256 MiB"), {sample_bytes("doubles.cl"), 16 << 20, "16 MiB"}}) {
      fs::resize_file(folder.write("large", start), size + 1);
      CHECK(has(berth({"check", folder / "large"}).err, std::string("larger than ") + limit));
    }
    CHECK(has(check_against(ptx("8.0", "sm_80"), sample_bytes("report.json") + std::string(1 << 20, ' ')).reason,
              "larger than 1 MiB"));
  }

  TEST_CASE("a fatbin past a limit, or damaged within, is refused" * doctest::skip(no_cuda)) {
    const std::string fatbin = sample_bytes("sm_90-packed.fatbin");
    CHECK(has(check_bytes(patched<uint64_t>(fatbin, 72, (1 << 30) + 1)).reason, "more than 1024 MiB"));
    CHECK(has(check_bytes(patched<uint64_t>(fatbin, 72, 1 << 20)).reason, "does not decompress"));
    CHECK(has(check_bytes(patched<uint32_t>(sample_bytes("sm_90-plain.fatbin"), 80, 0)).reason, "not an ELF file"));
    std::string many = patched<uint64_t>(fatbin.substr(0, 16), 8, 4097 * (fatbin.size() - 16));
    for (int i = 0; i < 4097; ++i) many += fatbin.substr(16);
    CHECK(has(check_bytes(many).reason, "more than 4096 images in one fatbin"));
    many.clear();
    for (int i = 0; i <= 200000; ++i) many += patched<uint64_t>(fatbin.substr(0, 16), 8, 0);
    CHECK(has(check_bytes(many).reason, "more than 200000 images"));
  }
}
