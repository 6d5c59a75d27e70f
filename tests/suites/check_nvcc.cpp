// What `berth check` answers for the objects, archives and libraries that nvcc makes.
#include "suites/check.h"

using namespace test;
using Names = std::vector<std::string>;

namespace {

const bool no_cuda = !has_plugin("cuda");

} // namespace

TEST_SUITE("check") {
  TEST_CASE("each module needs an image, and the answer has the flag that adds one" * doctest::skip(no_cuda)) {
    const std::string archive = sample_bytes("two.a");
    CHECK(check_bytes(archive, "sm_86").answer == "all");
    CHECK(check_bytes(archive, "sm_75").answer == "none");
    const Checked checked = check_bytes(archive, "sm_120");
    REQUIRE(checked.answer == "some");
    CHECK(checked.reason == "1 of its 2 modules cannot run; in module 2 (a-member-with-a-long-name.o), the sm_80 cubin "
                            "cannot run on sm_120");
    const berth_device_answer &device = *checked.result->devices[0];
    CHECK(device.remedy == std::string("build with -gencode arch=compute_120,code=sm_120"));
    CHECK((device.compiled_count == 1 && device.modules[0]->image->format == std::string("ptx")));
    CHECK(device.modules[1]->image == nullptr);
    CHECK(check_bytes(archive, "sm_86").result->devices[0]->compiled_count == 0);
  }

  TEST_CASE("a module without a name has its first kernel's, also in a large library" * doctest::skip(no_cuda)) {
    const Checked linked = check_bytes(sample_bytes("loads/fixed.so"));
    CHECK(linked.result->module_names[linked.result->module_count - 1] == std::string("kernel scale"));
    const std::string fatbin = sample_bytes("sm_90-packed.fatbin");
    std::string large;
    for (int i = 0; i < 4000; ++i) large += fatbin;
    for (const std::string &bytes : {fatbin + fatbin, large})
      CHECK(has(check_bytes(bytes, "sm_120").reason, "in module 1 (kernel scale), the sm_90 cubin cannot run"));
  }

  TEST_CASE("the empty module that nvcc links into a program needs no image" * doctest::skip(no_cuda)) {
    const Checked checked = check_bytes(sample_bytes("loads/portable.so"), "sm_90");
    REQUIRE(checked.answer == "all");
    CHECK(checked.result->devices[0]->modules[0]->code == std::string("empty"));
    CHECK(check_bytes(sample_bytes("loads/fixed.so"), "sm_90").answer == "none");
  }

  TEST_CASE("separately compiled code reaches a newer device through its relocatable PTX" * doctest::skip(no_cuda)) {
    const Checked checked = check_bytes(sample_bytes("relinked.so"), "sm_90");
    CHECK(checked.images == Names{"sm_80.cubin"});
    REQUIRE(checked.answer == "all");
    CHECK(checked.result->devices[0]->compiled_count == 1);
    CHECK(check_bytes(sample_bytes("relinked.so"), "sm_75").answer == "none");
    CHECK(check_bytes(sample_bytes("relinked.so"), "sm_90", "11.4").answer == "none");
  }

  TEST_CASE("a cubin needs a driver of its toolkit's major version, also in a large library" * doctest::skip(no_cuda)) {
    const std::string fatbin = sample_bytes("sm_90-packed.fatbin");
    const std::string oldest = check_bytes(fatbin, "sm_90").result->devices[0]->oldest_driver;
    const std::string older = std::to_string(std::stoi(oldest) - 1) + ".8";
    std::string large;
    for (int i = 0; i < 4000; ++i) large += fatbin;
    for (const std::string &bytes : {fatbin, large}) {
      CHECK(check_bytes(bytes, "sm_90", oldest.c_str()).answer == "all");
      CHECK(has(check_bytes(bytes, "sm_90", older.c_str()).reason, "needs a driver for " + oldest));
    }
  }

  TEST_CASE("zstd needs a driver for 12.4, even for older PTX" * doctest::skip(no_cuda)) {
    const Checked checked = check_bytes(sample_bytes("old-and-newer-ptx.fatbin"), "sm_86", "12.3");
    const bool is_zstd = checked.result->images[0]->compression == std::string("zstd"); // As from CUDA 13 on.
    CHECK(checked.answer == (is_zstd ? "none" : "all"));
    CHECK(has(checked.reason, "compressed with zstd, which needs a driver for 12.4") == is_zstd);
  }

  TEST_CASE("of a fatbin's PTX, only that for the latest target counts" * doctest::skip(no_cuda)) {
    const std::string fatbin = sample_bytes("old-and-newer-ptx.fatbin");
    CHECK(check_bytes(fatbin, "sm_86", "13.0").answer == "all");
    CHECK(has(check_bytes(fatbin, "sm_90", "13.0").reason, "the sm_90 ptx is PTX 9.4, which needs a driver for 13.4"));
  }

  TEST_CASE("an unknown layout is unknown, and no rejection" * doctest::skip(no_cuda)) {
    const std::string fatbin = sample_bytes("sm_90-packed.fatbin");
    for (const std::string &bytes : {patched<uint8_t>(sample_bytes("sm_90.cubin"), 8, 9), // The ELF layout.
                                     patched<uint16_t>(fatbin, 4, 2),                     // The fatbin's version.
                                     patched<uint16_t>(fatbin, 16, 64),                   // The entry's kind.
                                     patched<uint16_t>(fatbin, 18, 0x201),                // The entry's version.
                                     patched<uint64_t>(fatbin, 56, 0x40011),              // Its compression.
                                     sample_bytes("sm_80.lto")})
      CHECK(check_bytes(bytes, "sm_90").answer == "unknown");
    CHECK(check_bytes(sample_bytes("sm_80.lto"), "sm_75").answer == "none");
    const Scratch folder;
    CHECK(berth({"check", folder.write("later", patched<uint16_t>(fatbin, 4, 2)), "--target", "sm_75"}).status == 0);
  }

  TEST_CASE("images are found in a program's plain data, and those of one kernel are one module" *
            doctest::skip(no_cuda)) {
    const Scratch folder;
    const std::string data = std::string(300000, 'x') + sample_bytes("sm_90.cubin") + sample_bytes("sm_80.ptx") +
                             "\x7F"
                             "ELF\2\1\1 .version 8.0 .target }" +
                             sample_bytes("sm_90-packed.fatbin");
    REQUIRE(run({"ld", "-r", "-b", "binary", folder.write("data", data), "-o", folder / "data.o"}).status == 0);
    const Checked checked = check_bytes(read_file(folder / "data.o"), "sm_86");
    CHECK(checked.images == Names{"sm_90.cubin", "sm_80.ptx", "sm_90.cubin"});
    CHECK(has(checked.reason, "1 of its 2 modules cannot run"));

    // Without its section headers, as sstrip leaves a library.
    const std::string library = sample_bytes("loads/portable.so");
    CHECK(check_bytes(patched<uint64_t>(library, 40, 0)).images == check_bytes(library).images);
    // With the least of a Windows header, whose one section is the data.
    std::string windows = patched<uint32_t>("MZ" + std::string(254, '\0'), 0x3C, 64);
    windows = patched(patched<uint16_t>(windows, 70, 1), 104, std::array{uint32_t(data.size()), 256U}) + data;
    CHECK(check_bytes(windows).images == checked.images);
    CHECK(has(check_bytes(windows.substr(0, windows.size() - 1)).reason, "truncated"));
  }

  TEST_CASE("a thin archive's members are found from its folder" * doctest::skip(no_cuda)) {
    const Scratch folder;
    REQUIRE(run({"ar", "rcsT", folder / "thin.a", folder.write("in/a.o", sample_bytes("portable.o"))}).status == 0);
    CHECK(has(berth({"check", folder / "thin.a", "--target", "sm_90"}).out, "archive, 2 images in 1 module"));
    fs::remove(folder / "in/a.o");
    CHECK(has(berth({"check", folder / "thin.a"}).err, "a.o: it cannot be read: No such file"));
  }
}
