// Loads libberth with dlopen, and leaves at a bad moment: leaver LIBRARY HOW MICROSECONDS.
//   exit     calls exit while other threads are making calls
//   dlclose  closes the library with the runtime still open, and goes on a while
//   late     closes the runtime from an exit handler, after the driver's own has run
#include <berth/berth.h>

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

void *library;
berth_runtime *runtime;

#define API(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

void call_once(berth_kernel *saxpy, decltype(&berth_run) run) {
  std::vector<float> x(1 << 17, 1), y(x.size(), 1);
  const auto n = std::ssize(x);
  const berth_arg args[] = {berth_i64(n), berth_f32(2), berth_array(x.data(), n, BERTH_F32),
                            berth_array(y.data(), n, BERTH_F32)};
  if (run(saxpy, args, 4, nullptr) != BERTH_OK || y.back() != 3) _exit(1);
}

} // namespace

int main(int /*argc*/, char **argv) {
  const std::string_view how = argv[2];
  library = dlopen(argv[1], RTLD_NOW);
  if (how == "late") std::atexit([] { API(berth_close)(runtime); });
  berth_kernel *saxpy = nullptr;
  if (library == nullptr || API(berth_open)(nullptr, &runtime) != BERTH_OK ||
      API(berth_find_kernel)(runtime, "saxpy", &saxpy) != BERTH_OK)
    return 1;
  for (int i = 0; how == "exit" && i < 3; ++i) {
    std::thread([saxpy, run = API(berth_run)] {
      for (;;) call_once(saxpy, run);
    }).detach();
  }
  if (how != "exit") call_once(saxpy, API(berth_run));
  if (how == "dlclose") dlclose(library);
  usleep(std::atoi(argv[3]));
  return 0;
}
