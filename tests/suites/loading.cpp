// How plugins are found and loaded, and what becomes of a file that is no good.
#include "support/runtime.h"

#include <elf.h>
#include <sys/stat.h>

using namespace test;

namespace {

berth_options with_path(const std::string &path) {
  berth_options options = BERTH_OPTIONS_INIT;
  options.plugin_path = path.c_str();
  return options;
}

} // namespace

TEST_SUITE("api") {
  TEST_CASE("whatever lands in a plugin folder is reported with a remedy, and skipped") {
    const Scratch folder;
    const std::string good = read_file(built("tests/kernels/natives.so")), magic = "BERTH\r\n\x1a";
    std::string foreign = good, narrow = good;
    foreign[offsetof(Elf64_Ehdr, e_machine)] = EM_PPC64;
    narrow[EI_CLASS] = ELFCLASS32;
    const std::tuple<const char *, std::string, const char *> files[] = {
        {"empty.so", "", "it is empty"},
        {"text.so", "version https://git-lfs.github.com/spec/v1\n", "not an ELF file"},
        {"cut.so", good.substr(0, 8192), "truncated"},
        {"cut-late.so", good.substr(0, good.size() - 1), "truncated"},
        {"foreign.so", foreign, "another processor architecture"},
        {"narrow.so", narrow, "another processor architecture"},
        {"future.so", replaced(good, magic + '\1', magic + '\2'),
         "built for plugin ABI 2.0, and this Berth has ABI 1.0"},
        {"garbled.so", replaced(good, "\"images\":[", "\"images\":]"), "manifest is damaged"},
        {"library.so", read_file(built("tests/fakes/fake-icd.so")), "not a Berth plugin"},
        {"natives.so.bak", good, "does not end in .so"},
        {"z-copy.so", good, "a plugin named natives came first"},
        {"z-other.so",
         replaced(replaced(good, "\"name\":\"natives\"", "\"name\":\"nativez\""), "marked(i64 n", "marked(u64 n"),
         "already means marked(i64 n"}};
    for (const auto &[name, bytes, reason] : files) folder.write(name, bytes);
    folder.write("natives.so", good);
    fs::create_directory(folder / "folder.so");
    fs::create_symlink("nowhere", folder / "dangling.so");
    mkfifo((folder / "pipe.so").c_str(), 0600);

    const std::string path = folder.path;
    const Runtime runtime("cpu", with_path(path));
    const auto check_skipped = [&](const std::string &name, const std::string &reason) {
      const berth_plugin_info *const plugin = runtime.plugin(name);
      REQUIRE_MESSAGE(plugin != nullptr, name);
      CHECK(plugin->loaded == 0);
      CHECK_MESSAGE(has(plugin->reason, reason), std::string(plugin->reason));
      CHECK(plugin->remedy != std::string());
    };
    for (const auto &[name, bytes, reason] : files) check_skipped(name, reason);
    check_skipped("folder.so", "it is a folder");
    check_skipped("dangling.so", "No such file");
    check_skipped("pipe.so", "not a regular file");
    std::vector<float> x{2};
    CHECK(runtime.run("marked", {berth_i64(1), berth_f32(3), array(x)}).device == "cpu:0");
    CHECK(x[0] == 106);
  }

  TEST_CASE("the working directory is never searched") {
    if (relaunched()) return;
    const Scratch folder;
    fs::copy(built("tests/kernels/natives.so"), folder.path);
    fs::current_path(folder.path);
    const std::string path = ":.::/no/such/folder";
    const Runtime runtime("cpu", with_path(path));
    CHECK(runtime.plugin("natives") == nullptr);
    CHECK(has(runtime.plugin(".")->reason, "not an absolute path"));
    CHECK(has(runtime.plugin("folder")->reason, "cannot be searched"));
  }

  TEST_CASE("with no plugin and no helper, a call runs on the reference") {
    const Scratch folder;
    fs::copy(built("host/api/libberth.so.0"), folder / "libberth.so.0");
    CHECK(first_program({{"LD_LIBRARY_PATH", folder.path}}) == "ran on reference:0\n");
    // With plugins but still no helper, it says so and uses the CPU.
    fs::create_directories(folder / "berth/plugins");
    for (const std::string &plugin : {built("plugins/berth-cpu.so"), built("tests/fakes/third.so")})
      fs::copy(plugin, folder / "berth/plugins");
    CHECK(first_program({{"LD_LIBRARY_PATH", folder.path}, {"BERTH_DEVICES", "third,cpu"}}) == "ran on cpu:0\n");
    CHECK(has(first_program({{"LD_LIBRARY_PATH", folder.path}, {"BERTH_DEVICES", "third"}}),
              "berth-helper cannot start"));
  }

  TEST_CASE("a plugin that is replaced after it was read is not loaded") {
    const Scratch folder;
    const std::string path = folder.path, bytes = read_file(built("tests/kernels/natives.so"));
    folder.write("natives.so", bytes);
    const Runtime runtime("cpu", with_path(path));
    fs::rename(folder.write("new", bytes.substr(0, 8192)), folder / "natives.so");
    std::vector<float> x{2};
    CHECK(has(runtime.run("marked", {berth_i64(1), berth_f32(3), array(x)}).error,
              "has changed since it was first read"));
  }

  TEST_CASE("a third party's plugin is probed as ours are, and may be longer, bound to a thread, or throw") {
    const Scratch folder;
    fs::copy(built("tests/fakes/third.so"), folder.path);
    const auto with = [&](const char *script, const char *devices = "third,cpu", const char *isolate = "") {
      return first_program({{"BERTH_PLUGIN_PATH", folder.path},
                            {"BERTH_DEVICES", devices},
                            {"FAKE_BACKEND", script},
                            {"BERTH_ISOLATE", isolate}});
    };
    CHECK(with("") == "ran on third:0\n");
    CHECK(with("", "third", "1") == "ran on third:0\n");
    CHECK(with("create_instance=abort") == "ran on cpu:0\n");
    CHECK(has(with("create_instance=abort", "third"), "was killed by SIGABRT, in " + folder / "third.so"));
    CHECK(with("load_image=1") == "ran on cpu:0\n");
    CHECK(has(with("load_image=1", "third"), "an exception of unknown type"));
  }
}
