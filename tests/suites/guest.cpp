// Berth in a program that has threads, signals, descriptors and children of its own.
#include "support/runtime.h"
#include "support/trace.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <sstream>
#include <thread>

using namespace test;

namespace {

long entries_in(const char *folder) { return std::distance(fs::directory_iterator(folder), {}); }

} // namespace

TEST_SUITE("guest" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a million calls grow neither memory nor descriptors") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}}))) return;
    berth_runtime *runtime = nullptr;
    berth_kernel *saxpy = nullptr;
    berth_open(nullptr, &runtime);
    berth_find_kernel(runtime, "saxpy", &saxpy);
    std::vector<float> x(4, 1), y(4);
    const berth_arg args[] = {berth_i64(4), berth_f32(1), array(x), array(y)};
    const auto call = [&](int times) {
      for (int i = 0; i < times; ++i) {
        const berth_placement placement{sizeof placement, 0, i % 10 == 0 ? nullptr : "cpu:0", nullptr, 0};
        berth_run_on(saxpy, &placement, args, 4, nullptr);
        if (i % 1000 == 0) berth_run(saxpy, args, 3, nullptr), berth_device_at(runtime, 0);
        if (i % 100000 == 0) berth_rescan(runtime);
      }
    };
    call(10000);
    const size_t bytes = mallinfo2().uordblks;
    const long descriptors = entries_in("/proc/self/fd");
    call(1000000);
    CHECK(y[3] == 1010000);
    CHECK(mallinfo2().uordblks <= bytes + 32768);
    CHECK(entries_in("/proc/self/fd") == descriptors);
    berth_close(runtime);
  }

  TEST_CASE("signal handlers, the floating-point mode, the locale and the environment stay as they were") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "load=signals cuInit=flush"},
                               {"FAKE_OPENCL", "clGetPlatformIDs=locale clGetDeviceIDs=setenv clCreateContext=cut"},
                               {"FAKE_LIST", "a:b"}})))
      return;
    const auto handlers = [] {
      std::vector<void (*)(int)> all;
      for (int signal = 1; signal < 32; ++signal)
        if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0) all.push_back(action.sa_handler);
      return all;
    };
    std::signal(SIGPIPE, SIG_IGN);
    const auto before = handlers();
    for (const char *isolate : {"", "0"}) {
      berth_options options = BERTH_OPTIONS_INIT;
      options.isolate = isolate;
      const Runtime cuda("cuda", options);
      CHECK(cuda.saxpy().device == "cuda:0");
      CHECK(cuda.plugin("cuda")->reason ==
            std::string("its driver changes 1 signal handler, and changes the floating-point mode"));
      CHECK(has(cuda.plugin("opencl")->reason, "changes the locale"));
      CHECK(Runtime("opencl", options).saxpy().device == "opencl:0");
      CHECK((handlers() == before));
      CHECK(std::getenv("FAKE_LIST") == std::string("a:b"));
      CHECK(std::fegetround() == FE_TONEAREST);
      // Only a worker can keep these two from a driver.
      if (*isolate == '\0')
        CHECK((std::setlocale(LC_ALL, nullptr) == std::string("C") && std::getenv("FAKE_WAS_HERE") == nullptr));
    }
  }

  TEST_CASE("the caller's own CUDA context stays current") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90,90 cuLaunchKernel#2=701"}}))) return;
    void *const cuda = dlopen("libcuda.so.1", RTLD_NOW);
    void *own = nullptr, *current = nullptr;
    reinterpret_cast<int (*)(unsigned)>(dlsym(cuda, "cuInit"))(0);
    reinterpret_cast<int (*)(void **, int)>(dlsym(cuda, "cuDevicePrimaryCtxRetain"))(&own, 1);
    reinterpret_cast<int (*)(void *)>(dlsym(cuda, "cuCtxPushCurrent_v2"))(own);
    {
      const Runtime runtime("cuda:0,cpu");
      CHECK((runtime.saxpy().device == "cuda:0" && runtime.saxpy().device == "cpu:0" &&
             runtime.saxpy().device == "cuda:0"));
    }
    reinterpret_cast<int (*)(void **)>(dlsym(cuda, "cuCtxGetCurrent"))(&current);
    CHECK((own != nullptr && current == own));
  }

  TEST_CASE("a forked child uses the GPU through a worker, or else the CPU, whatever other threads were doing") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}}))) return;
    for (const std::string isolate : {"", "0", "1"}) {
      berth_options options = BERTH_OPTIONS_INIT;
      options.isolate = isolate.c_str();
      berth_runtime *runtime = nullptr;
      berth_kernel *saxpy = nullptr;
      berth_open(&options, &runtime);
      berth_find_kernel(runtime, "saxpy", &saxpy);
      const auto runs_on = [&](const char *wanted, const char *device) {
        std::vector<float> x(400000, 1), y(x.size(), 1);
        const berth_arg args[] = {berth_i64(std::ssize(x)), berth_f32(2), array(x), array(y)};
        const berth_placement placement{sizeof placement, 0, device, nullptr, 0};
        berth_outcome outcome = BERTH_OUTCOME_INIT;
        return berth_run_on(saxpy, &placement, args, 4, &outcome) == BERTH_OK &&
               outcome.device == std::string(wanted) && std::ranges::count(y, 3) == std::ssize(y);
      };
      CHECK((runs_on("cuda:0", nullptr) && runs_on("cpu:0", "cpu:0")));
      {
        // AddressSanitizer does not survive a fork while another thread is allocating, starting or ending. So under it
        // this thread does nothing, and is given time to be gone.
        const std::jthread busy([&](const std::stop_token &stop) {
          while (!SANITIZED && !stop.stop_requested()) CHECK((runs_on("cuda:0", nullptr) && runs_on("cpu:0", "cpu:0")));
        });
        if (SANITIZED) usleep(500000);
        for (int i = 0; i < 10; ++i)
          CHECK(holds_in_child([&] {
            return runs_on(isolate == "0" ? "cpu:0" : "cuda:0", nullptr) && runs_on("cpu:0", "cpu:0") &&
                   (berth_close(runtime), true);
          }));
      }
      CHECK(runs_on("cuda:0", nullptr));
      berth_close(runtime);
    }
  }

  TEST_CASE("the probe works with signals ignored and blocked and no standard descriptors, and leaves no process") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", "cuInit=orphan"},
                                                               {"FAKE_VULKAN", "load=hang"},
                                                               {"BERTH_PROBE_TIMEOUT_MS", "700"},
                                                               {"BERTH_ISOLATE", "1"}}))
      return;
    for (const bool is_unusual : {false, true}) {
      CHECK(holds_in_child([&] {
        sigset_t all;
        sigfillset(&all);
        if (is_unusual)
          std::signal(SIGCHLD, SIG_IGN), sigprocmask(SIG_BLOCK, &all, nullptr), close(0), close(1), close(2);
        const bool ran = Runtime().saxpy().device == "cuda:0";
        return ran && children_of(getpid()).empty() && (!is_unusual || open("/dev/null", O_RDONLY) == 0);
      }));
    }
    std::istringstream lines(trace());
    int orphans = 0;
    for (std::string line; std::getline(lines, line);) orphans += has(line, "orphan") && ends(std::stoi(line));
    CHECK(orphans == 2);
  }

  TEST_CASE("exit and dlclose are clean at any moment") {
    std::minstd_rand random(3);
    for (int trial = 0; trial < 60; ++trial) {
      const std::string how = trial < 4 ? "dlclose" : trial < 8 ? "late" : "exit";
      const std::string delay = std::to_string(random() % (trial % 3 == 0 ? 5000 : 40000));
      const Result result = run({built("tests/leaver"), built("host/api/libberth.so"), how, delay},
                                with_fakes({{"FAKE_CUDA", ""},
                                            {"BERTH_DEVICES", "cuda,cpu,reference"},
                                            {"BERTH_ISOLATE", trial % 2 == 0 ? "" : "1"},
                                            {"ASAN_OPTIONS", "detect_leaks=0"}}));
      CHECK_MESSAGE((result.status == 0 && result.err.empty()), how, " after ", delay, ": ", result.status, " ",
                    result.err);
    }
  }

  TEST_CASE("the thread count follows affinity") {
    if (relaunched()) return;
    keep_to_one_cpu();
    const Runtime runtime("cpu");
    CHECK(runtime.saxpy(5000000).device == "cpu:0");
    CHECK(entries_in("/proc/self/task") == 1);
  }
}
