// `berth check` beside those that know: NVIDIA's cuobjdump, and a real driver.
#include "suites/backend.h"
#include "suites/check.h"

#include <dlfcn.h>

#include <set>
#include <sstream>

using namespace test;

namespace {

const fs::path toolkit = fs::path(NVCC).parent_path().parent_path();

// On the PATH or beside nvcc, or "".
std::string cuobjdump() {
  const char *const path = std::getenv("PATH");
  std::istringstream folders((toolkit / "bin").string() + ":" + (path != nullptr ? path : ""));
  for (std::string folder; std::getline(folders, folder, ':');)
    if (fs::exists(folder + "/cuobjdump")) return folder + "/cuobjdump";
  return {};
}

Checked check_file(const std::string &path, berth_runtime *runtime = nullptr, const char *device = nullptr) {
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.path = path.c_str();
  request.runtime = runtime;
  request.devices = device;
  return Checked(request);
}

void compare_with_cuobjdump(const std::string &path) {
  std::istringstream lines(run({cuobjdump(), "-lelf", "-lptx", path}).out);
  std::vector<std::string> listed;
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with("ELF file") || line.starts_with("PTX file")) listed.push_back(line.substr(line.rfind("sm_")));
  CHECK_MESSAGE((!listed.empty() && check_file(path).images == listed), path);
}

// The first GPU, through the driver's own functions and none of Berth's.
class Driver {
public:
  Driver() {
    REQUIRE(library_ != nullptr);
    void *context = nullptr;
    REQUIRE(call("cuInit", 0U) == 0);
    REQUIRE(call("cuDevicePrimaryCtxRetain", &context, 0) == 0);
    REQUIRE(call("cuCtxSetCurrent", context) == 0);
  }

  // The driver's error, or 0. It loads lazily, so the kernel is asked about too.
  int load(const fs::path &path) const {
    if (path.extension() == ".so") {
      void *const library = dlopen(path.c_str(), RTLD_NOW);
      REQUIRE(library != nullptr);
      return reinterpret_cast<int (*)()>(dlsym(library, "load_scale"))();
    }
    void *module = nullptr, *kernel = nullptr;
    int threads = 0, error = call("cuModuleLoadData", &module, read_file(path).c_str());
    if (error != 0) return error;
    error = call("cuModuleGetFunction", &kernel, module, "scale");
    if (error == 0) error = call("cuFuncGetAttribute", &threads, 0, kernel);
    call("cuModuleUnload", module);
    return error;
  }

private:
  template <class... Args> int call(const char *name, Args... args) const {
    return reinterpret_cast<int (*)(Args...)>(dlsym(library_, name))(args...);
  }

  void *library_ = dlopen("libcuda.so.1", RTLD_NOW);
};

} // namespace

TEST_SUITE("cuobjdump" * doctest::skip(!has_plugin("cuda") || cuobjdump().empty())) {
  TEST_CASE("the samples' images are those that cuobjdump lists, in its order") {
    for (const char *name : {"two.a", "portable.o", "relocatable.o", "relinked.so", "loads/portable.so"})
      compare_with_cuobjdump(sample_path(name));
    for (const fs::directory_entry &file : fs::directory_iterator(sample_path("loads")))
      if (file.path().extension() == ".fatbin") compare_with_cuobjdump(file.path());
  }

  TEST_CASE("the images of cuRAND and cuBLAS are those that cuobjdump lists, in its order" *
            doctest::skip(!has_plugin("cuda") || cuobjdump().empty() || !fs::exists(toolkit / "lib64/libcublas.so"))) {
    for (const char *name : {"lib64/libcurand.so", "lib64/libcublas.so"}) compare_with_cuobjdump(toolkit / name);
  }
}

TEST_SUITE("gpu-loads" * doctest::skip(Backend::is_missing())) {
  TEST_CASE("every verdict is what the driver does when it loads the image") {
    const Runtime runtime("cuda");
    const Driver driver;
    size_t loaded = 0, refused = 0;
    for (const fs::path &path : std::set<fs::path>(fs::directory_iterator(sample_path("loads")), {})) {
      const Checked checked = check_file(path, runtime.handle, "cuda:0");
      const int error = driver.load(path);
      ++(error == 0 ? loaded : refused);
      const bool agrees =
          error == 0 ? checked.answer == "all" : checked.answer == "none" || checked.status == BERTH_ERROR_INCOMPATIBLE;
      CHECK_MESSAGE(agrees, path.filename().string(), ": the driver answers ", error, ", and Berth ", checked.reason);
    }
    MESSAGE("the driver loaded ", loaded, " images and refused ", refused);
    CHECK((loaded >= 10 && refused >= 10 && loaded + refused >= 40));
  }
}
