// The ranks of a job on one node: who they are, and which GPU each gets.
#include "matching/launcher.h"
#include "matching/seats.h"
#include "support/runtime.h"
#include "support/trace.h"

#include <sstream>

using namespace test;

namespace {

// "NAME=VALUE NAME=VALUE"
Environment variables(const std::string &text) {
  Environment environment;
  std::istringstream words(text);
  for (std::string word; words >> word;) environment[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  return environment;
}

// `settings` are more variables.
Environment with_gpus(const std::string &script, const std::string &settings) {
  Environment environment = variables(settings);
  environment["FAKE_CUDA"] = script;
  return with_fakes(environment);
}

berth::Description gpu(int bus, const char *target = "sm_90", uint64_t gibibytes = 80) {
  berth::Description device;
  device.info.kind = BERTH_DISCRETE_GPU;
  device.info.memory_bytes = gibibytes << 30;
  device.target = target;
  device.uuid.emplace().fill(static_cast<uint8_t>(100 - bus));
  device.set_pci_address(0, bus, 0, 0);
  return device;
}

std::string turns(const std::vector<berth::Description> &gpus, uint32_t rank) {
  std::vector<const berth::Description *> pointers(gpus.size());
  std::ranges::transform(gpus, pointers.begin(), [](const berth::Description &each) { return &each; });
  std::string text;
  for (const berth::Seat &seat : berth::assign_seats(pointers, rank)) text += std::to_string(seat.turn);
  return text;
}

// The fake GPU does this in no time, and the CPU would take many seconds.
Call long_call(const Runtime &runtime) {
  constexpr int n = 400000;
  const std::vector<float> body = numbers(4 * n, 1);
  std::vector<float> accel(3 * n);
  return runtime.run("nbody", {berth_i32(n), berth_f32(1), array(body), array(accel)});
}

berth_options as_rank(const char *rank) {
  berth_options options = BERTH_OPTIONS_INIT;
  options.local_rank = rank;
  return options;
}

} // namespace

TEST_SUITE("unit") {
  TEST_CASE("the innermost launcher that started several processes gives the local rank") {
    const std::string batch = "SLURM_LOCALID=0 SLURM_NODEID=0 ", daemon = batch + "SLURM_STEP_TASKS_PER_NODE=1(x2) ";
    const std::string ompi = "OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=4 ";
    const std::pair<std::string, const char *> cases[] = {
        {"", "alone"},
        {batch, "alone"},
        {daemon, "alone"},
        {"LOCAL_RANK=-1", "alone"},
        {"LOCAL_RANK=0 LOCAL_WORLD_SIZE=1", "alone"},
        {"LOCAL_RANK=3", "3/0"},
        {"LOCAL_RANK=3 LOCAL_WORLD_SIZE=2", "3/0"},
        {batch + ompi, "2/4"},
        {daemon + "LOCAL_RANK=5 LOCAL_WORLD_SIZE=8", "5/8"},
        {ompi + "LOCAL_RANK=1 LOCAL_WORLD_SIZE=2", "1/2"},
        {ompi + "LOCAL_RANK=0 LOCAL_WORLD_SIZE=1", "2/4"},
        {ompi + "LOCAL_RANK=0", "2/4"},
        {daemon + "MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=3", "1/3"},
        {daemon + "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "1/2"},
        {"PALS_LOCAL_RANKID=11 PALS_LOCAL_SIZE=12", "11/12"},
        {"SLURM_LOCALID=1 SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE=4(x2),3", "1/4"},
        {"SLURM_LOCALID=0 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=4(x2),3", "0/3"},
        {"SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=(x", "1/0"}};
    for (const auto &[text, expected] : cases) {
      Environment environment = variables(text);
      const auto found = berth::launchers_local_rank([&](const char *name) { return environment[name]; });
      CHECK_MESSAGE((found ? std::to_string(found->rank) + "/" + std::to_string(found->count) : "alone") == expected,
                    text);
    }
  }

  TEST_CASE(
      "ranks take equal GPUs in turn by their addresses, in whatever order and through whatever API they see them") {
    CHECK(turns({gpu(1), gpu(2), gpu(3)}, 0) == "012");
    CHECK(turns({gpu(1), gpu(2), gpu(3)}, 4) == "201");
    CHECK(turns({gpu(2), gpu(3), gpu(1)}, 1) == "012");
    CHECK(turns({gpu(1), gpu(2), gpu(2, "spirv1.6"), gpu(1, "spirv1.6")}, 1) == "1001");
    CHECK(turns({gpu(1), gpu(2, "sm_75"), gpu(3), gpu(4, "sm_90", 40)}, 1) == "1000");
    CHECK(turns({gpu(1, "sm_86", 48), gpu(2, "sm_86", 45)}, 1) == "10");
    std::vector<berth::Description> slices{gpu(1), gpu(2)};
    slices[1].pci_address = slices[0].pci_address;
    CHECK(turns(slices, 0) != turns(slices, 1));
  }
}

TEST_SUITE("cluster" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a list gives each rank its own GPU, unless it names one") {
    const struct {
      const char *script, *settings, *device;
    } cases[] = {
        {"gpus=90,90", "BERTH_DEVICES=cuda", "cuda:0"},
        {"gpus=90,90", "BERTH_DEVICES=cuda LOCAL_RANK=1", "cuda:1"},
        {"gpus=90,90", "BERTH_DEVICES=gpu LOCAL_RANK=2", "cuda:0"},
        {"gpus=90,90", "BERTH_DEVICES=gpu LOCAL_RANK=5", "cuda:1"},
        {"gpus=90,90", "BERTH_DEVICES=cuda:0,cuda:1 LOCAL_RANK=1", "cuda:0"},
        {"gpus=90,90", "LOCAL_RANK=1 BERTH_LOCAL_RANK=Off", "cuda:0"},
        {"gpus=90,90", "LOCAL_RANK=0 BERTH_LOCAL_RANK=1/2", "cuda:1"},
        {"gpus=90,90", "LOCAL_RANK=1 CUDA_VISIBLE_DEVICES=1", "cuda:0"},
        {"gpus=90,90,90", "LOCAL_RANK=1 BERTH_DEVICES=cuda,-cuda:1", "cuda:2"},
        {"gpus=90,75", "LOCAL_RANK=1", "cuda:0"},
        {"gpus=90,75,90", "LOCAL_RANK=1", "cuda:2"},
        {"gpus=90,90,90 cuDevicePrimaryCtxRetain#1=2", "LOCAL_RANK=1", "cuda:2"},
        // The fake Vulkan reaches GPU 0 alone. That is one more way to rank 0's GPU, but only a last for rank 1.
        {"gpus=90,90 cuLaunchKernel#1=1", "LOCAL_RANK=0 FAKE_VULKAN=gpu=4318", "vulkan:0"},
        {"gpus=90,90 cuLaunchKernel#1=1", "LOCAL_RANK=1 FAKE_VULKAN=gpu=4318", "cuda:0"}};
    for (const auto &[script, settings, device] : cases) {
      INFO(std::string(script), " ", std::string(settings));
      const std::string said = first_program(with_gpus(script, settings));
      CHECK_MESSAGE(said.starts_with(std::string("ran on ") + device), said);
    }
  }

  TEST_CASE("explain says whose each GPU is, and ids stay as they are") {
    if (relaunched(with_gpus("gpus=90,90", "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 FAKE_OPENCL=gpu=4318"))) return;
    const Runtime runtime;
    auto verdicts = runtime.explain("saxpy");
    CHECK(verdicts["chosen"].reason == "cuda:1");
    CHECK(has(verdicts["cuda:1"].reason, "of 2 equal GPUs, this one is for local rank 1 (MPI_LOCALRANKID)"));
    CHECK(has(verdicts["cuda:0"].reason, "only a failover for local rank 1"));
    CHECK(has(verdicts["opencl:0"].reason, "only a failover for local rank 1"));
    CHECK(runtime.device("cuda:0")->info->name == std::string("Fake GPU 0"));
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.device = "cuda:0";
    CHECK(runtime.saxpy(5003, &placement).device == "cuda:0");
  }

  TEST_CASE("ranks that are not bound share the processors") {
    const auto threads = [](const char *rank) { return Runtime("cpu", as_rank(rank)).device("cpu:0")->threads; };
    CHECK(threads("1") == threads("off"));
    CHECK(threads("0/1") == threads("off"));
    CHECK(threads("0/100000") == 1);
  }

  TEST_CASE("a local rank that cannot be meant is refused") {
    for (const char *rank : {"-1", "One", "2/2", "1/", "/2", "1 2", "1 of 4"}) {
      const berth_options options = as_rank(rank);
      berth_runtime *runtime = nullptr;
      CHECK(berth_open(&options, &runtime) == BERTH_ERROR_ARGUMENT);
      CHECK(has(berth_last_error(), std::string("BERTH_LOCAL_RANK is '") + rank));
    }
  }

  TEST_CASE("the automatic choice keeps a rank on its own GPU, however slow, and opens no other") {
    const Scratch scratch;
    if (relaunched_with_fakes(scratch, {{"FAKE_CUDA", "gpus=90,90 slow=" + scratch / "slow"},
                                        {"FAKE_OPENCL", "gpu=4318"},
                                        {"BERTH_DEVICES", "-vulkan"},
                                        {"BERTH_CACHE_DIR", scratch / "cache"}}))
      return;
    {
      const Runtime first("-opencl,-cpu", as_rank("0/2"));
      for (int call = 0; call < 20; ++call) CHECK(long_call(first).device == "cuda:0");
    }
    arm("slow");
    const std::string calls = traced([] {
      const Runtime second(nullptr, as_rank("1/2"));
      for (int call = 0; call < 40; ++call) CHECK(long_call(second).device == "cuda:1");
    });
    CHECK(count(calls, "cuDevicePrimaryCtxRetain") == 1);
    CHECK(!has(calls, "clCreateContext"));
  }

  TEST_CASE("the automatic choice fails over to the next rank's GPU, and comes back") {
    const Scratch scratch;
    if (relaunched_with_fakes(scratch, {{"FAKE_CUDA", "gpus=90,90,90 cuLaunchKernel=1!" + scratch / "fault"},
                                        {"BERTH_DEVICES", ""},
                                        {"BERTH_CACHE_DIR", "off"},
                                        {"LOCAL_RANK", "1"}}))
      return;
    const Runtime runtime;
    CHECK(long_call(runtime).device == "cuda:1");
    arm("fault");
    const Call failed = long_call(runtime);
    CHECK(failed.device == "cuda:2");
    CHECK(has(failed.reason, "cuda:1"));
    for (int call = 0; call < 3; ++call) long_call(runtime);
    CHECK(long_call(runtime).device == "cuda:1");
  }
}

TEST_SUITE("mpirun" * doctest::skip(!has_plugin("cuda") || !fs::exists(built("docs/examples/mpi/ranks")))) {
  TEST_CASE("under mpirun, ranks spread across two GPUs") {
    // As in a batch script of Slurm's, whose own local rank every process inherits.
    const Result result = run({"mpirun.mpich", "-launcher", "fork", "-n", "3", built("docs/examples/mpi/ranks")},
                              with_gpus("gpus=90,90", "BERTH_DEVICES=gpu SLURM_LOCALID=0"));
    INFO(result.out, result.err);
    CHECK(result.status == 0);
    CHECK(result.err == "");
    for (const char *line :
         {"rank 0 ran on cuda:0", "rank 1 ran on cuda:1", "rank 2 ran on cuda:0", "the total is right"})
      CHECK(has(result.out, line));
  }
}
