// A libcuda.so.1 with no GPU behind it. It holds its caller to the real driver's rules, and scripted by FAKE_CUDA,
// breaks them itself. Its settings:
//   gpus=90,80  version=13000  grid=N  memory=BYTES  integrated=1  watchdog=1  all=CODE  empty=FILE  garble=1
//   maps=0 (kernels cannot use pinned memory)  old=1 (a launch needs a current context)  slow=FILE (launches are, while
//   it exists)
#pragma once

#include "../script.h"

#include <cuda.h>

#include <atomic>
#include <functional>
#include <vector>

struct Gpu {
  int sm;
  int number; // Before CUDA_VISIBLE_DEVICES renumbers them.
};

struct CUctx_st {
  Gpu gpu;
  std::map<uintptr_t, size_t> memory = {};
};

struct Fake {
  Script script{"FAKE_CUDA"};
  std::recursive_mutex mutex;
  std::vector<CUctx_st> devices;
  std::map<uintptr_t, size_t> allocations; // With what is pinned or registered.
  int sticky = 0;
  std::atomic<int> started_in = 0; // Read without the mutex, which a forked child may find locked for good.
  bool has_exited = false;
  // A launch does not say how many items a group has, so its work is done when the next call shows where it ended.
  std::function<void(int64_t end)> unfinished;
};

Fake &fake();
std::vector<CUcontext> &context_stack();
// Whether the bytes lie within one allocation.
bool is_allocated(uintptr_t address, size_t size);

// Does what the stream has held back, as before any later command on it. Returns 0.
int catch_up(CUstream stream);

// Does a launch's work. A value of `args` is 8 bytes or fewer.
int run_kernel(CUfunction function, unsigned groups, void **args);
size_t parameter_count(CUfunction function);

enum Needs { nothing, initialisation, a_context };
CUresult call(const char *name, Needs needs, const std::function<int()> &body);
