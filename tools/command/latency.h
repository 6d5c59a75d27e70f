// The part of berth bench that times what a worker process costs.
#pragma once

#include "command.h"

namespace berth::command {

// For each device that has a driver: one launch and wait, and a new program's first result, in the program and in a
// worker.
Json bench_latency(berth_runtime *runtime, const std::vector<const berth_device *> &devices);
void print_latency(const Json &results);

} // namespace berth::command
