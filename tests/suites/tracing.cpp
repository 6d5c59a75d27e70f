// BERTH_TRACE.
#include "support/buffers.h"

#include <nlohmann/json.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

using namespace test;
using Json = nlohmann::json;

namespace {

// The events in that category. The file must be whole JSON.
std::vector<Json> events(const std::string &path, const std::string &category) {
  std::vector<Json> found;
  for (const Json &event : Json::parse(read_file(path)))
    if (event.value("cat", "") == category) found.push_back(event);
  return found;
}

berth_options tracing_to(const std::string &path) {
  berth_options options = BERTH_OPTIONS_INIT;
  options.trace = path.c_str();
  return options;
}

} // namespace

TEST_SUITE("drivers" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a trace has a call's probe, start, compilation, transfers, launch and fallback, nested in time") {
    const Scratch scratch;
    const std::string path = scratch / "a \"trace\".json";
    CHECK(first_program(
              with_fakes({{"FAKE_CUDA", "cuLaunchKernel=701"}, {"FAKE_OPENCL", "gpu=4098"}, {"BERTH_TRACE", path}}))
              .starts_with("ran on opencl:0"));
    std::map<std::string, Json> probes;
    for (const Json &probe : events(path, "probe")) probes[probe["name"]] = probe;
    CHECK((probes["probe cuda"]["args"]["devices"] == 1 && probes["probe cuda"]["tid"] != probes["probe cuda"]["pid"]));
    CHECK(probes["probe vulkan"]["args"].contains("problem"));
    CHECK(has(events(path, "fallback").at(0)["args"]["reason"], "701"));
    const std::vector<Json> calls = events(path, "call");
    CHECK((calls.at(0)["args"]["result"] == "failed" && calls.at(1)["args"]["items"] == 5003));
    const double start = calls[1]["ts"], end = start + calls[1]["dur"].get<double>();
    for (const char *category : {"start", "compile", "transfer", "launch", "wait"}) {
      const Json last = events(path, category).back();
      CHECK_MESSAGE((last["ts"] >= start && last["ts"].get<double>() + last["dur"].get<double>() <= end), last.dump());
    }
    CHECK(events(path, "transfer").back()["args"] == Json{{"device", "opencl:0"}, {"bytes", 5003 * sizeof(float)}});
  }

  TEST_CASE("queued launches and replays are in a trace") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}}))) return;
    const Scratch scratch;
    const std::string path = scratch / "trace";
    const Runtime runtime("cuda", tracing_to(path));
    const Queue queue(runtime, "cuda:0");
    const Buffer x(runtime, 9), y(runtime, 9);
    const Sequence sequence(runtime);
    sequence.add("saxpy", saxpy_args(9, 1, x, y));
    for (int i = 0; i < 5; ++i) queue.add("saxpy", saxpy_args(9, 1, x, y));
    OK(berth_replay(queue.handle, sequence.handle));
    OK(berth_finish(queue.handle));
    std::map<std::string, int> names;
    for (const Json &launch : events(path, "launch")) ++names[launch["name"]];
    CHECK((names["saxpy"] == 5 && names["replay"] == 1));
  }
}

TEST_SUITE("threads") {
  TEST_CASE("threads and runtimes that share a trace lose no event") {
    const Scratch scratch;
    const std::string path = scratch / "trace";
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int i = 0; i < 3; ++i)
      threads.emplace_back([&] {
        const Runtime runtime("cpu", tracing_to(path));
        for (int call = 0; call < 50; ++call) runtime.saxpy(9);
      });
    threads.clear();
    CHECK(events(path, "call").size() == 150);
  }
}

TEST_SUITE("api") {
  TEST_CASE("processes that overlap share a trace, even one that is killed, and a later run starts it afresh") {
    const Scratch scratch;
    const std::string path = scratch / "trace", alone = scratch / "alone";
    const Runtime runtime("cpu", tracing_to(path));
    std::jthread other([&] { first_program({{"BERTH_DEVICES", "cpu"}, {"BERTH_TRACE", path}}, 9, 2000); });
    for (int call = 0; call < 2000; ++call) runtime.saxpy(9);
    other.join();
    CHECK(!holds_in_child([&] { return runtime.saxpy(9), raise(SIGKILL) == 0; }));
    std::set<int> processes;
    for (const Json &call : events(path, "call")) processes.insert(call["pid"].get<int>());
    CHECK((events(path, "call").size() == 4001 && processes.size() == 3));
    for (int turn = 0; turn < 2; ++turn) first_program({{"BERTH_DEVICES", "cpu"}, {"BERTH_TRACE", alone + "\r"}});
    CHECK(events(alone, "call").size() == 1);
    for (const char *rank : {"0", "1"}) // One rank may have ended before the next has started.
      first_program({{"BERTH_DEVICES", "cpu"}, {"BERTH_TRACE", scratch / "ranks"}, {"MPI_LOCALRANKID", rank}});
    CHECK(events(scratch / "ranks", "call").size() == 2);
  }

  TEST_CASE("a trace that cannot be written is refused at the start, and no other file is overwritten") {
    const Scratch scratch;
    const std::string notes = scratch.write("notes.json", "[1]");
    for (const auto &fault : std::map<std::string, std::string>{{notes, "not a trace"},
                                                                {scratch / "no/trace", "No such file"},
                                                                {scratch.path, "directory"},
                                                                {"/dev/null", "regular"},
                                                                {"1", "a path"},
                                                                {"~/trace", "expanded"}}) {
      const berth_options options = tracing_to(fault.first);
      berth_runtime *none = nullptr;
      CHECK(berth_open(&options, &none) == BERTH_ERROR_ARGUMENT);
      CHECK_MESSAGE((last_error_has("BERTH_TRACE") && last_error_has(fault.second)), std::string(berth_last_error()));
    }
    CHECK(read_file(notes) == "[1]");
    CHECK((Runtime("cpu", tracing_to("OFF")).saxpy().status == BERTH_OK && !fs::exists("OFF")));
  }

  TEST_CASE("a trace that outgrows its room ends whole, with one warning, and the calls go on") {
    const Scratch scratch;
    const std::string path = scratch / "trace";
    CHECK(holds_in_child([&] {
      const rlimit limit{5000, 5000};
      setrlimit(RLIMIT_FSIZE, &limit);
      const Runtime runtime("cpu", tracing_to(path));
      for (int call = 0; call < 100; ++call)
        if (runtime.saxpy(9).status != BERTH_OK) return false;
      return count(runtime.log, "the trace ends here") == 1;
    }));
    CHECK(events(path, "call").size() > 10);
  }
}
