// The tests run each example.
#include "manual.h"

namespace berth::command::manual {
namespace {

std::vector<cli::Entry> statuses(const char *yes, const char *no, const char *bad = "Bad usage, or unreadable input") {
  if (no == nullptr) return {{"0", yes}, {"2", bad}};
  return {{"0", yes}, {"1", no}, {"2", bad}};
}

std::vector<cli::Entry> variables() {
  return {
      {"BERTH_DEVICES",
       "Unset or empty, each call goes where it would finish first. With a list such as cuda,vulkan:1,cpu, it goes to "
       "the first of these that can run it. gpu is any hardware GPU, and -opencl leaves a backend out. --devices takes "
       "its place."},
      {"BERTH_PLUGIN_PATH", "More folders of plugins and packs, separated by colons. They are searched first."},
      {"BERTH_PROBE_TIMEOUT_MS", "How long a driver may take to answer; 10000 by default."},
      {"BERTH_ISOLATE", "1 runs every driver in a worker process, and 0 none. Unset, only those that need it."},
      {"BERTH_CACHE_DIR",
       "The folder for timings and compiled code, or off. By default it is berth in the XDG cache folder."},
      {"BERTH_QUARANTINE", "KERNEL@FINGERPRINT,... keeps each kernel off one model of device for as long as it has one "
                           "driver version. berth verify prints the value."},
      {"BERTH_LOCAL_RANK",
       "This process's number among the ranks on its node, as 1, or with their count as 1/4. Ranks spread across equal "
       "GPUs. Unset, it is what MPI, Slurm or torchrun says; off ignores them."},
      {"BERTH_LOG", "error, warning, info or debug writes a log to stderr, in place of the progress line."},
      {"BERTH_TRACE", "A file for a trace of probes, compilations, transfers, launches and fallbacks, which Perfetto "
                      "opens."},
      {"CUDA_VISIBLE_DEVICES", "If it is set, an NVIDIA GPU counts on any backend only if CUDA lists it."},
      {"NO_COLOR", "Unless it is empty, there is no colour, even on a terminal."},
      {"TERM", "If it is dumb or unset, there is neither colour nor a progress line."},
      {"TMPDIR", "Where bench and conform keep their temporary folders."}};
}

} // namespace

cli::Notes berth() {
  return {
      "Run compute kernels on whichever device fits, and say why",
      "A kernel has images for CUDA, OpenCL, Vulkan, the CPU or another backend. berth shows what the Berth library "
      "makes of them on this machine, as a program that uses it would find. `berth COMMAND --help` tells of each "
      "command.",
      {{"berth devices", "See what this machine has"},
       {"berth explain saxpy", "Ask where a kernel would run"},
       {"berth run saxpy", "Run it there"}},
      statuses("The answer is yes", "The answer is no"),
      variables(),
      {"berth-compile"}};
}

cli::Notes devices() {
  return {"List the devices and the plugins",
          "Each driver is asked in a process of its own. A plugin that did not load is listed with the reason and the "
          "remedy.",
          {{"berth devices", "Show the tables"},
           {"berth devices --json > machine.json", "Save a report, for `berth check --report` on another machine"}},
          statuses("They were listed", nullptr)};
}

cli::Notes kernels() {
  return {"Show which image of each kernel each device would run",
          "An image with a question mark fits as far as can be told without loading it.",
          {{"berth kernels", "Show them all"}, {"berth kernels scale --pack scale.so", "Show a kernel of your own"}},
          statuses("They were listed", nullptr)};
}

cli::Notes explain() {
  return {"Say which device would run a kernel, and why no other",
          "With --size or --set it also checks the devices' limits and predicts their times, for which it may time a "
          "small part of the call on the CPU.",
          {{"berth explain saxpy", "Give each device's verdict"},
           {"berth explain matmul --size 2^16 --set k=256", "Predict a product of 256 by 256 matrices"}},
          statuses("A device would run it", "No allowed device can")};
}

cli::Notes run() {
  return {"Run a kernel once, and check its result",
          "The input is generated from the kernel's signature, and is the same each time. The result is compared with "
          "that of the reference backend.",
          {{"berth run saxpy --size 2^20+3", "Run it where it would finish first"},
           {"berth run conv1d --devices gpu,cpu --set width=9", "Prefer a GPU, and choose a scalar"},
           {"berth run scale --pack scale.so --set x=0:100", "Run a kernel of your own, on values from 0 to 100"}},
          statuses("It ran, and its result agrees", "It did not run, or its result differs")};
}

cli::Notes verify() {
  return {"Check every image on every device against the reference",
          "It tries awkward sizes up to 300007 items, with guard zones round the arrays, and reports the first "
          "difference for each image.",
          {{"berth verify --size 5000", "Check all the kernels, at the smaller sizes"},
           {"berth verify scale --pack scale.so --tolerance 0", "Check a kernel of your own, allowing no error"}},
          statuses("All agree", "One differs, or could not be checked")};
}

cli::Notes bench() {
  return {"Time kernels and calls beside their baselines",
          "The parts are kernels (on resident data, beside a plain copy), calls (each way to call saxpy, beside plain "
          "driver code), starts (a new program's first result) and choice (the automatic choice, beside each device). "
          "The default is all but choice; with a kernel or a size, it is kernels alone. Software devices are timed "
          "only if --devices names nothing else.",
          {{"berth bench saxpy --size 2^22", "Time one kernel on each device"},
           {"berth bench --part starts", "Time a new program's first result"},
           {"berth bench sum --size 2^12 --plot times.svg", "Draw time against size, up to that size"}},
          statuses("Something was timed", "Nothing could be")};
}

cli::Notes check() {
  return {
      "Say whether the GPU code in any binary will run on a device",
      "It lists the images in each file, and runs none of them. Without --target or --report, it judges against "
      "this machine's GPUs.",
      {{"berth check libmine.so --target sm_86,sm_120", "Judge a library against two CUDA devices"},
       {"berth check libmine.so --report theirs.json", "Judge it against what `berth devices --json` gave elsewhere"}},
      statuses("All of the code will run, or nothing says otherwise", "Some or none of it will",
               "Bad usage, or a file is unreadable or has no GPU code")};
}

cli::Notes conform() {
  return {"Check that a backend keeps every rule of the plugin ABI",
          "The plugin runs in a child process, so a crash or a hang fails one rule. BERTH_DEVICES has no say.",
          {{"berth conform berth-mine.so", "Check every rule on each of its devices"},
           {"berth conform berth-mine.so --rule memory,launch.range", "Check one group of rules, and one more rule"}},
          statuses("No rule is broken", "One is, or there is no device to test",
                   "Bad usage, or the file is no shared library")};
}

} // namespace berth::command::manual
