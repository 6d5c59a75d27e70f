#include "support/runtime.h"

using namespace test;

namespace {

Result compile(std::vector<std::string> arguments, const Environment &environment = {}) {
  arguments.insert(arguments.begin(), built("tools/compile/berth-compile"));
  return run(arguments, environment);
}

const std::string scale = "kernel scale(i64 n, f32 a, inout f32 x[n]) over (n) {\n  each_item { x[item] *= a; }\n}\n";

} // namespace

TEST_SUITE("compile") {
  TEST_CASE("an error points at the user's file and line, and says what to do") {
    const Scratch scratch;
    const std::string head = "kernel k(i64 n, i32 w, u32 u, in f32 x[n], out f32 y[n]) over (n) {\n";
    const std::string sliced = "kernel k(i64 n, i32 w, sliced in f32 x[n * w], sliced out f32 y[n]) over (n) {\n";
    const std::pair<std::string, const char *> cases[] = {
        {head + "each_item { y[item] = z; } }", "there is no variable named z"},
        {head + "each_item { y[item] = 1 } }", "expected ';'"},
        {head + "each_item { x[item] = 1; } }", "x is read-only"},
        {head + "each_item { y[item] = w; } }", "write f32(...)"},
        {head + "each_item { y[w + u] = 1; } }", "mixes i32 and u32"},
        {head + "each_item { y[0.5] = 1; } }", "an index must be an integer"},
        {head + "each_item { if (w) y[0] = 1; } }", "a condition must be a bool"},
        {head + "each_item { y[w / 0] = 1; } }", "divides by zero"},
        {head + "each_item { y[item] = sqrtf(1.0); } }", "no function named sqrtf"},
        {head + "each_item { each_item {} } }", "cannot be inside a block"},
        {head + "each_item { return; } }", "return cannot leave a block"},
        {head + "f32 t = 0; each_item { t += 1; } }", "t belongs to the whole group"},
        {head + "y[0] = 1; }", "only inside each_item"},
        {head + "f32 t = x[item]; }", "differs from item to item"},
        {head + "float t = 1; }", "write f32"},
        {head + "i32 t = 010; }", "octal"},
        {head + "u8 t = 256; }", "does not fit in u8"},
        {head + "f32 t[4]; t[4] = 1; }", "the index 4 is outside t"},
        {head + "i32 t = \xE2\x80\x93 1; }", "not plain ASCII"},
        {head + "i32 t = " + std::string(5000, '(') + "1; }", "nested more than"},
        {"\n#define N 4\n", "there is no preprocessor"},
        {"\ninclude \"missing.berth\";", "there is no file"},
        {"\nkernel k(i64 n, f32 x[n]) over (n) {}", "needs 'in', 'out' or 'inout'"},
        {"\nkernel k(i64 n, out f32 x[n]) over (n) {}", "must write all of it"},
        {"\nkernel k(i64 n) over (n) tile (100) {}", "power of two"},
        {"\nkernel k(i64 n) over (n) { shared f64 big[65536]; }", "bytes of shared memory"},
        {"\ni32 f(i32 a) { return f(a); } kernel k(i32 n) over (n) { i32 a = f(n); }", "cannot call itself"},
        {"\ni32 f(i32 a) { if (a > 0) return 1; } kernel k(i32 n) over (n) { i32 a = f(n); }",
         "without returning a value"},
        {sliced + "each_item { y[item] = f32(item); } }", "only to index the sliced arrays"},
        {sliced + "each_item { y[item] = x[item]; } }", "must step with the item"},
        {sliced + "each_item { y[item] = x[item * w - 1]; } }", "only its own part of x"},
        {sliced + "each_item { y[item] = x[item * w + w]; } }", "only its own part of x"},
        {sliced + "each_item { y[item + 1] = 1; } }", "only its own part of y"},
        {"\nkernel k(i64 n) over (n) { each_item { i32 big[9000]; } }", "its own arrays take"},
        {sliced + "each_item { y[n - 1 - item] = 1; } }", "cannot use n"}};
    for (const auto &[text, message] : cases) {
      const Result result = compile({scratch.write("bad.berth", text), "-o", scratch / "bad.so"});
      const std::string wanted = message;
      CHECK(result.status == 1);
      CHECK_MESSAGE((result.err.starts_with(scratch / "bad.berth:2:") && has(result.err, wanted)), result.err);
    }
    CHECK(has(compile({scratch.write("wide.berth", std::string("k\0e\0", 4)), "-o", scratch / "bad.so"}).err,
              "save it as UTF-8"));
    CHECK(has(compile({scratch.write("huge.berth", std::string(2 << 20, ' ')), "-o", scratch / "bad.so"}).err,
              "at most 1 MiB"));
    CHECK(compile({scratch / "bad.berth", "-o", scratch / "bad.txt"}).status == 2);
    CHECK(!fs::exists(scratch / "bad.so"));
  }

  TEST_CASE("a header that would use one name twice is refused, and leaves no pack") {
    const Scratch scratch;
    const std::string text = scale + "kernel scale_find(i64 n) over (n) {}";
    const Result result = compile({scratch.write("k.berth", text), "-o", scratch / "k.o", "--header", scratch / "k.h"});
    CHECK_MESSAGE((result.status == 1 && has(result.err, "the name k_scale_find to two kernels")), result.err);
    CHECK(!fs::exists(scratch / "k.o"));
  }

  TEST_CASE("CUDA targets that are misspelt or missing are refused with the remedy") {
    const Scratch scratch;
    // `true` stands for an nvcc that lists no target.
    const std::vector<std::string> start{
        scratch.write("k.berth", scale), "-o", scratch / "k.so", "--formats", "ptx", "--nvcc", "true"};
    CHECK(has(compile(start).err, "name its targets with --cuda-targets"));
    for (const std::string target : {"sm_aa", "sm_9a0", "90"}) {
      std::vector<std::string> arguments = start;
      arguments.insert(arguments.end(), {"--cuda-targets", target});
      CHECK(has(compile(arguments).err, "'" + target + "' is not a CUDA target"));
    }
  }

  TEST_CASE("an output never overwrites an input or another output, under any name") {
    const Scratch scratch;
    const std::string included = scratch.write("included.berth", scale), pack = scratch / "k.o";
    const std::string main = scratch.write("k.berth", "include \"included.berth\";");
    fs::create_symlink("k.berth", scratch / "link.h");
    for (const std::string &victim : {main, included, pack, scratch / "./k.berth", scratch / "link.h"}) {
      for (const char *option : {"--header", "--depfile"}) {
        const Result result = compile({main, "-o", pack, "--formats", "opencl-c", option, victim});
        CHECK_MESSAGE((result.status == 1 && has(result.err, "would overwrite")), victim);
      }
    }
    CHECK((read_file(included) == scale && has(read_file(main), "included.berth") && !fs::exists(pack)));
  }

  TEST_CASE("--keep overwrites nothing, and says where the generated sources are") {
    const Scratch scratch;
    const std::string source = scratch.write("k.berth", scale);
    const auto keep_in = [&](const std::string &folder) {
      return compile({source, "-o", scratch / "k.o", "--formats", "opencl-c", "--keep", folder});
    };
    CHECK((keep_in(scratch / "new").err.empty() && has(read_file(scratch / "new/scale.cl"), "scale")));
    const std::array own{scratch.write("scale.cl", "mine"), scratch.write("entry.cpp", "mine")};
    const Result result = keep_in(scratch.path);
    for (const std::string &path : own) CHECK(read_file(path) == "mine");
    const size_t start = result.err.rfind(scratch / "berth-");
    REQUIRE_MESSAGE((result.status == 0 && start != std::string::npos), result.err);
    CHECK(read_file(result.err.substr(start, result.err.size() - start - 1) + "/scale.cl") ==
          read_file(scratch / "new/scale.cl"));
  }

  TEST_CASE("a header that cannot be written leaves no pack") {
    const Scratch scratch;
    const Result result = compile({scratch.write("k.berth", scale), "-o", scratch / "k.o", "--formats", "opencl-c",
                                   "--header", scratch / "absent/k.h"});
    CHECK((result.status == 1 && !fs::exists(scratch / "k.o")));
  }

  TEST_CASE("an output that is a link or a pipe is written through, and stays what it is") {
    const Scratch scratch;
    fs::create_symlink("real.d", scratch / "link.d");
    const char *const script = R"(cd "$1" && mkfifo pipe && { timeout 60 cat pipe & } &&
                                  "$0" k.berth -o k.o --formats opencl-c --header pipe --depfile link.d; wait)";
    scratch.write("k.berth", scale);
    const Result result = run({"sh", "-c", script, built("tools/compile/berth-compile"), scratch.path});
    CHECK_MESSAGE(has(result.out, "k_scale_find"), result.err);
    CHECK((fs::is_fifo(scratch / "pipe") && fs::is_symlink(scratch / "link.d")));
    CHECK(read_file(scratch / "real.d").starts_with("k.o:"));
  }

  TEST_CASE("verify says that a kernel has no reference") {
    const Scratch scratch;
    REQUIRE(compile({scratch.write("k.berth", scale), "-o", scratch / "k.so", "--formats", "opencl-c"}).status == 0);
    const Result result = berth({"verify", "scale", "--pack", scratch / "k.so", "--devices", "cpu"});
    CHECK((result.status == 1 && has(result.out, "it has no reference to compare with")));
  }

  TEST_CASE("native C++ that calls a missing function is refused when it is loaded, and never run") {
    const Scratch scratch;
    scratch.write(
        "scale.cpp",
        "#include <berth/kernel/native.hpp>\nvoid nowhere();\ninline int &calls() { static int n; return n; }\n"
        "void scale(int64_t, float, float *, berth::Range) { ++calls(); nowhere(); }");
    REQUIRE(compile({scratch.write("k.berth", scale + "native scale \"scale.cpp\";"), "-o", scratch / "k.so",
                     "--formats", "cpu"})
                .status == 0);
    const Result result = berth({"run", "scale", "--pack", scratch / "k.so", "--devices", "cpu"});
    CHECK((result.status == 1 && has(result.err, "nowhere")));
    CHECK(!has(run({"readelf", "-sW", scratch / "k.so"}).out, "UNIQUE"));
  }

  TEST_CASE("a native source that disagrees with the signature is refused") {
    const Scratch scratch;
    scratch.write("scale.cl", "kernel void scale(int n, float a, global float *x) {}");
    scratch.write("scale.cpp",
                  "#include <berth/kernel/native.hpp>\nvoid scale(int n, float a, float *x, berth::Range) {}");
    scratch.write("eager.cpp", "#include <berth/kernel/native.hpp>\nstd::string s(99, 1);\nvoid scale(int64_t, float, "
                               "float *, berth::Range) {}");
    for (const auto &[file, message] : {std::pair("scale.cl", "takes 4 bytes where the signature has i64 n"),
                                        {"scale.cpp", "k.berth:4"},
                                        {"eager.cpp", "static initialiser"}}) {
      const Result result = compile({scratch.write("k.berth", scale + "native scale \"" + file + "\";"), "-o",
                                     scratch / "k.so", "--formats", "cpu,opencl-c"});
      CHECK((result.status == 1 && has(result.err, message)));
    }
  }

  TEST_CASE(
      "the output is the same from any folder, with CRLF or a byte-order mark, and the depfile names every input") {
    const Scratch scratch;
    std::vector<std::string> packs;
    for (const std::string folder : {"a", "b c$ 'd'"}) {
      const bool is_windows = folder != "a";
      scratch.write(folder + "/parts/two.berth", "const f32 two = 2;");
      scratch.write(folder + "/mark.h", "#define MARK 1\n");
      scratch.write(folder + "/k.cpp", "#include <berth/kernel/native.hpp>\n#include \"mark.h\"\nvoid scale(int64_t, "
                                       "float, float *, berth::Range) {}");
      std::string text = "include \"parts/two.berth\";\n" + scale + "native scale \"k.cpp\";\n";
      if (is_windows) text = "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n");
      const Result result = compile(
          {scratch.write(folder + "/k.berth", text), "-o", scratch / (folder + "/k.so"), "--depfile", scratch / "k.d"});
      CHECK_MESSAGE(result.status == 0, result.err);
      packs.push_back(read_file(scratch / (folder + "/k.so")));
    }
    CHECK((packs[0] == packs[1] && !packs[0].empty()));
    for (const char *input : {"k.berth", "parts/two.berth", "k.cpp", "mark.h"})
      CHECK(has(read_file(scratch / "k.d"), std::string("b\\ c$$\\ 'd'/") + input));
  }

  TEST_CASE("a missing compiler drops its format with a note, unless it was asked for") {
    const Scratch scratch;
    std::vector<std::string> arguments{
        scratch.write("k.berth", scale), "-o", scratch / "k.so", "--nvcc", "no-nvcc", "--glslc", "/no/glslc"};
    const Result result = compile(arguments);
    CHECK(result.status == 0);
    CHECK(has(result.err, "note: no cubin or ptx images, since no-nvcc is not installed"));
    CHECK(has(result.err, "note: no spirv images"));
    CHECK(berth({"run", "scale"}, {{"BERTH_PLUGIN_PATH", scratch.path}}).status == 0);
    arguments.insert(arguments.end(), {"--formats", "spirv"});
    CHECK(compile(arguments).status == 1);
  }

  TEST_CASE("a pack adds a new GPU's images to a program that has shipped" * doctest::skip(!has_all_fakes())) {
    const Scratch scratch;
    fs::copy(built("tests/kernels/only-sm_80.so"), scratch.path);
    const Environment environment = with_fakes({{"FAKE_CUDA", "gpus=90"}, {"BERTH_PLUGIN_PATH", scratch.path}});
    CHECK(first_program(environment) == "ran on cpu:0\n");
    CHECK(compile({source("plugins/kernels/saxpy.berth"), "-o", scratch / "hopper.so", "--formats", "cubin",
                   "--cuda-targets", "sm_90", "--nvcc", NVCC})
              .status == 0);
    CHECK(first_program(environment) == "ran on cuda:0\n");
  }

  TEST_CASE("CUDA images are made with the default GCC, though it is newer than nvcc" *
            doctest::skip(!has_plugin("cuda"))) {
    const Scratch scratch;
    const Result result = compile({source("plugins/kernels/matmul.berth"), "-o", scratch / "k.so", "--formats", "cubin",
                                   "--cuda-targets", "sm_90", "--nvcc", NVCC},
                                  {{"NVCC_APPEND_FLAGS", "-ccbin=g++"}});
    CHECK_MESSAGE(result.status == 0, result.err);
  }

  TEST_CASE("the kernels of the test packs are free of faults by the checked reference") {
    const Result result = berth({"verify", "--devices", "cpu", "--pack", built("tests/kernels/language.so"), "smooth",
                                 "group_functions", "warp_sum", "coordinates"});
    CHECK_MESSAGE(result.status == 0, result.out);
  }
}
