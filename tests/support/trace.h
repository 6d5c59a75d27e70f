// For a test case that runs again in a child, over fake drivers that write down their calls.
#pragma once

#include "support/process.h"

#include <fstream>

namespace test {

// The child of relaunched_with_fakes() finds its parent's scratch folder here.
inline std::string shared(const std::string &name) { return fs::path(std::getenv("FAKE_TRACE")).parent_path() / name; }
inline std::string trace() { return read_file(std::getenv("FAKE_TRACE")); }

// Makes the file that a fake's script is waiting for.
inline void arm(const std::string &name) { std::ofstream(shared(name)).flush(); }

// What is added to the trace by `work`.
inline std::string traced(const std::function<void()> &work) {
  const size_t before = trace().size();
  work();
  return trace().substr(before);
}

inline bool relaunched_with_fakes(const Scratch &scratch, Environment environment) {
  environment["FAKE_TRACE"] = scratch / "trace";
  return relaunched(with_fakes(std::move(environment)));
}

} // namespace test
