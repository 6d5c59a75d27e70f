// A kernel pack in the making. Each format adds jobs, the jobs run in parallel, and their images are linked.
#pragma once

#include "language/ir.h"
#include "loading/manifest.h"
#include "output/toolchain.h"

namespace berth::compile {

struct Request {
  std::string source, output, header, depfile;
  std::string name, symbol;
  std::string backend; // A manifest's JSON, for a plugin that has a backend too.
  std::vector<std::string> formats;
  std::vector<std::string> cuda_targets;
  std::string nvcc = "nvcc", glslc = "glslc", cxx = "c++";
  std::vector<std::string> cxx_flags;
  std::string keep;
};

// A native source, with its options read.
struct Native {
  const NativeSource &source;
  std::string stem; // For the names of its files.
  Image image;      // All but the format, the target and the bytes.
  std::vector<std::string> targets = {};
};

// One kernel, lowered for each kind of target unless it has only native images.
struct Unit {
  Header header;
  std::optional<Kernel> gpu = {}, cpu = {};
  std::vector<Native> natives = {};

  const Signature &signature() const { return header.signature; }
};

// What one job makes.
struct Product {
  // Keeps the bytes alive.
  void add(Image image, std::string bytes);

  std::vector<Image> images; // Those of machine code have the function's symbol as their entry.
  std::deque<std::string> storage;
  std::string object; // The path of that machine code.
};

class Pack {
public:
  // Reads and checks the source. Throws an Error that points at the fault.
  explicit Pack(Request request);
  void build();

  bool wants(std::string_view format) const;
  // Whether one of them is wanted and the compiler is there. Without it, this prints a note, or throws if the user
  // named the format.
  bool can_make(const std::vector<std::string> &formats, const std::string &compiler) const;
  void add_job(std::function<void(Product &)> job);
  // The C++ compiler, with the flags that all of a pack's C++ takes.
  Command cxx() const;

  Request request;
  std::deque<Unit> units;
  Toolchain tools;

private:
  std::string link();                   // Returns the pack's bytes.
  std::set<std::string> inputs() const; // The files that have been read so far.
  void write_depfile() const;

  Program program_;
  Manifest manifest_;
  std::vector<std::function<void()>> jobs_;
  std::deque<Product> products_;
};

inline constexpr std::array all_formats{"cubin", "ptx", "opencl-c", "spirv", "cpu", "reference"};

Native read_native(const Program &program, const NativeSource &source, const Unit &unit);
// Reads what the bytes tell, and checks them against the signature. Throws an Error that points at the source.
void complete(const Unit &unit, const Native &native, Image &image, Bytes bytes);
// What is common to all the images that are generated from `kernel`.
Image generated_image(const Kernel &kernel, const char *format);

void add_cuda_jobs(Pack &pack);
void add_opencl_jobs(Pack &pack);
void add_vulkan_jobs(Pack &pack);
void add_cpu_jobs(Pack &pack);

// A header with a typed function for each kernel.
std::string wrapper_header(const Pack &pack);

// `name` with each '-' as '_', and a prefix if it starts with a digit.
std::string identifier(std::string name);

} // namespace berth::compile
