// Drivers in worker processes. The "backend" suite also runs whole with BERTH_ISOLATE=1.
#include "support/buffers.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

using namespace test;

extern "C" const berth_plugin_entry berth_pack_squares;

namespace {

const Environment isolated_cuda =
    with_fakes({{"FAKE_CUDA", ""}, {"BERTH_ISOLATE", "1"}, {"BERTH_DEVICES", "cuda,cpu"}});

// Nanoseconds on a processor, over all its threads.
long cpu_time(int process) {
  long total = 0;
  for (const fs::directory_entry &task : fs::directory_iterator("/proc/" + std::to_string(process) + "/task"))
    total += std::atol(read_file(task.path() / "schedstat").c_str());
  return total;
}

} // namespace

TEST_SUITE("worker" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a worker killed at random moments in 1000 calls causes no wrong result and no hang") {
    if (relaunched(isolated_cuda)) return;
    const Runtime runtime;
    std::map<std::string, int> devices;
    const std::jthread killer([](const std::stop_token &stop) {
      for (std::minstd_rand random(4); !stop.stop_requested(); usleep(random() % (SANITIZED ? 200000 : 30000)))
        for (const int child : children_of(getpid())) kill(child, SIGKILL);
    });
    std::minstd_rand random(5);
    for (int i = 0; i < 1000; ++i) {
      const Call call = runtime.saxpy(i % 50 == 0 ? 5000000 : 1 + static_cast<int64_t>(random() % 100000));
      CHECK(call.status == BERTH_OK);
      ++devices[call.device];
      if (call.device == "cpu:0" && call.fallbacks == 0) berth_rescan(runtime.handle);
    }
    CHECK(devices["cuda:0"] > 100);
    CHECK(berth_fallback_count(runtime.handle) > 10);
  }

  TEST_CASE("a helper gets the whole of a list that the program's own OpenCL loader has cut up in place") {
    if (relaunched(with_fakes({{"FAKE_VULKAN", "gpu=4098"}, {"BERTH_ISOLATE", "1"}}))) return;
    for (char *folder = std::strtok(std::getenv("LD_LIBRARY_PATH"), ":"); folder != nullptr;)
      folder = std::strtok(nullptr, ":");
    CHECK(Runtime().saxpy().device == "vulkan:0"); // Only the fake, in the last folder, makes it a GPU.
  }

  // On one processor, the worker's answer wakes the caller before the worker has counted that command as done.
  TEST_CASE("a full ring of commands right after a wait is not taken for a corrupt reply") {
    if (relaunched(isolated_cuda)) return;
    keep_to_one_cpu();
    const Runtime runtime;
    const Queue queue(runtime, "cuda:0");
    const Buffer x(runtime, std::vector<float>{1}), y(runtime, 1);
    for (int round = 0; round < 100; ++round) {
      for (int i = 0; i < 300; ++i) queue.add("saxpy", saxpy_args(1, 1, x, y));
      OK(berth_finish(queue.handle));
    }
    CHECK(y.read()[0] == 30000);
  }

  TEST_CASE("with every driver in a worker, none is loaded into the program, and an idle worker uses no CPU") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}, {"FAKE_OPENCL", ""}, {"FAKE_VULKAN", ""}, {"BERTH_ISOLATE", "1"}})))
      return;
    for (const char *backend : {"opencl", "vulkan"}) CHECK(Runtime(backend).saxpy().status == BERTH_OK);
    const Runtime runtime("cuda");
    CHECK(runtime.saxpy().device == "cuda:0");
    for (const char *library : {"libcuda", "libOpenCL", "libvulkan"})
      CHECK(!has(read_file("/proc/self/maps"), library));
    const int worker = children_of(getpid()).at(0);
    usleep(100000);
    const long before = cpu_time(worker);
    usleep(300000);
    CHECK((before > 0 && cpu_time(worker) == before));
  }

  TEST_CASE("a worker outlives the thread that started it, and ends with the program however that ends") {
    if (relaunched(isolated_cuda)) return;
    for (const std::string end : {"kill", "exec", "kill, with a child"}) {
      int link[2];
      REQUIRE(pipe(link) == 0);
      const pid_t program = fork();
      if (program == 0) {
        const Runtime runtime;
        std::jthread([&] { runtime.saxpy(); }).join();
        usleep(50000);
        const int worker = runtime.saxpy().fallbacks == 0 ? children_of(getpid()).at(0) : 0;
        if (has(end, "child") && fork() == 0) sleep(8), _exit(0);
        if (write(link[1], &worker, sizeof worker) > 0 && end == "exec") execlp("sleep", "sleep", "60", nullptr);
        raise(SIGKILL);
      }
      int worker = 0;
      CHECK((read(link[0], &worker, sizeof worker) > 0 && worker != 0 && ends(worker)));
      kill(program, SIGKILL);
      waitpid(program, nullptr, 0);
    }
  }

  TEST_CASE("a worker that dies while idle costs no call") {
    if (relaunched(isolated_cuda)) return;
    const Runtime runtime("cuda");
    for (int i = 0; i < 5; ++i) {
      CHECK(runtime.saxpy().device == "cuda:0");
      kill(children_of(getpid()).at(0), SIGKILL);
      usleep(200000);
    }
  }

  TEST_CASE("a third party's in-place backend goes on in a forked child") {
    const Runtime runtime("third");
    REQUIRE(berth_load_plugin(runtime.handle, built("tests/fakes/third.so").c_str()) == BERTH_OK);
    CHECK(runtime.saxpy().device == "third:0");
    CHECK(holds_in_child([&] { return runtime.saxpy().device == "third:0"; }));
  }

  TEST_CASE("a corrupt reply is an error, never a crash") {
    if (relaunched(isolated_cuda)) return;
    const Runtime runtime;
    std::minstd_rand random(6);
    for (int trial = 0; trial < 20; ++trial) {
      CHECK(runtime.saxpy().device == "cuda:0");
      // Between calls, the counters and the reply at the start of each shared region are written over.
      std::istringstream maps(read_file("/proc/self/maps"));
      for (std::string line; std::getline(maps, line);) {
        auto *const start = reinterpret_cast<unsigned char *>(std::stoul(line, nullptr, 16));
        for (int i = 64 * (trial % 3); has(line, "memfd:berth") && i < 512; ++i)
          start[i] = static_cast<unsigned char>(random());
      }
      CHECK(runtime.saxpy().status == BERTH_OK);
      runtime.saxpy();
    }
    CHECK(has(runtime.log, "corrupt reply"));
  }

  TEST_CASE("a deadline ends a runaway kernel, which is not run again, and the device comes back") {
    const Runtime runtime("opencl,cpu");
    runtime.load_pack("language");
    std::vector<uint32_t> state{1};
    berth_placement patient = BERTH_PLACEMENT_INIT, hasty = patient;
    patient.deadline_ms = 600000;
    hasty.deadline_ms = 300;
    CHECK(runtime.run("spin", {berth_i64(5), array(state)}, &patient).device == "opencl:0");
    for (const char *device : {"opencl:0", "opencl:0", "opencl:0", "cpu:0", "cpu:0"}) {
      hasty.device = patient.device = device;
      const Call call = runtime.run("spin", {berth_i64(INT64_MAX), array(state)}, &hasty);
      CHECK(call.status == BERTH_ERROR_TIMEOUT);
      CHECK(has(call.error, "within the deadline, 300 ms"));
    }
    CHECK(runtime.saxpy(5003, &patient).device == "cpu:0");
    CHECK(runtime.saxpy().device == "opencl:0");
    hasty.device = nullptr;
    CHECK(has(Runtime("reference").saxpy(9, &hasty).error, "cannot be stopped at a deadline"));
    berth_options never = BERTH_OPTIONS_INIT;
    never.isolate = "0";
    CHECK(has(Runtime("opencl", never).saxpy(9, &hasty).error, "a deadline needs a worker process"));
  }

  TEST_CASE("machine code that is linked into the program is refused in a worker, with the remedy") {
    const Runtime runtime("cpu");
    CHECK(berth_register_plugin(runtime.handle, &berth_pack_squares) == BERTH_OK);
    std::vector<float> y(4);
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.deadline_ms = 60000;
    CHECK(has(runtime.run("fill", {berth_i64(4), array(y)}, &placement).error,
              "cannot cross into a worker process; build the pack as a .so"));
    CHECK(runtime.run("fill", {berth_i64(4), array(y)}).device == "cpu:0");
    CHECK(y[3] == 9);
  }

  TEST_CASE("a kernel that crashes a software driver is run again only on the reference") {
    const Runtime runtime("opencl,cpu,reference");
    runtime.load_pack("faults");
    std::vector<float> y{1};
    const Call call = runtime.run("illegal", {berth_i64(1), array(y)});
    CHECK_MESSAGE(call.device == "reference:0", call.reason);
    CHECK(y[0] == 2);
    CHECK(runtime.saxpy().device == "opencl:0");
  }
}
