// A lowered kernel as the source of each target language.
#pragma once

#include "language/ir.h"

namespace berth::compile {

// How a tile's items are spread over a GPU's threads, and which optional features the code may use.
struct GpuOptions {
  uint32_t max_threads = 256;
  bool narrow_storage = true; // 8- and 16-bit buffers. Without them, whole words are read and merged.
  bool float_atomics = true;  // Without them, compare-and-swap.
  bool subgroups = true;      // Without them, shuffles go through shared memory.
};

struct GpuSource {
  std::string text;
  Size3 threads;
  std::vector<std::string> features = {}; // What it needs that the compiled image does not show.
};

// The tile for each kind of target: the kernel's own if it states one. `sample` is the kernel with the trial tile.
Size3 trial_tile(const Header &header);
Size3 gpu_tile(const Kernel &sample);
Size3 cpu_tile(const Kernel &sample);
Size3 gpu_threads(const Kernel &kernel, uint32_t max_threads);

// The name of the entry point in CUDA and OpenCL, where the kernel's own might be a built-in's.
inline std::string entry_name(const Kernel &kernel) { return "berth_" + kernel.header.signature.name; }

// These throw ERROR_ABSENT if the language cannot express the kernel.
GpuSource print_cuda(const Kernel &kernel, const GpuOptions &options);
GpuSource print_opencl(const Kernel &kernel, const GpuOptions &options);
GpuSource print_glsl(const Kernel &kernel, const GpuOptions &options);

// C++ that defines the berth_function `entry`, and must follow cpu_preamble().
std::string print_cpu(const Kernel &kernel, const std::string &entry);
std::string print_reference(const Kernel &kernel, const std::string &entry);
std::string cpu_preamble(bool is_reference);

// The arrays that the CPU code adds to without atomics. See Image::accumulates.
std::vector<uint32_t> accumulated_arrays(const Kernel &kernel);

// "float", "int64_t"; an f16 is "uint16_t".
std::string c_type(Type type);
// The same for a scalar, and for an array a pointer to it, which is const if the array is only read.
std::string c_type(const Parameter &parameter);
// A C string literal.
std::string c_string(std::string_view text);

} // namespace berth::compile
