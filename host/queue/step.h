// A call that is kept to be run later, and a list of them that is replayed.
#pragma once

#include "runtime/runtime.h"

namespace berth {

// The buffers that some work uses, each once.
class Accesses {
public:
  struct Access {
    std::shared_ptr<Buffer> buffer;
    bool writes;
  };

  void add(Buffer &buffer, bool writes);
  void add(const Call &call);
  size_t index_of(const Buffer &buffer) const { return indexes_.at(&buffer); }

  std::vector<Access> list;

private:
  std::map<const Buffer *, size_t> indexes_;
};

struct Step {
  // The arguments have been checked.
  Step(Kernel &kernel, std::span<const berth_arg> args);
  Call call() const { return {kernel.signature, args}; }

  Kernel &kernel;
  const std::vector<berth_arg> args;
  const uint64_t stamp; // No two steps have the same.
};

// A sequence as it stood at one replay.
struct Script {
  std::vector<std::shared_ptr<const Step>> steps;
  Accesses accesses;
  bool has_host_arrays = false;
  uint64_t layout = 0;              // Changes unless only scalars that size nothing have.
  std::shared_ptr<const int> owner; // The sequence's identity.
};

class Sequence {
public:
  explicit Sequence(Runtime &runtime) : runtime(runtime) { draft_.owner = std::make_shared<int>(); }

  // These throw ERROR_ARGUMENT, and have then changed nothing.
  void add(Kernel &kernel, std::span<const berth_arg> args);
  void set_scalar(size_t step, size_t position, const berth_arg &value);

  std::shared_ptr<const Script> script();

  Runtime &runtime;

private:
  os::Gate changing_;
  Script draft_;
  std::shared_ptr<const Script> script_; // Null if the draft has changed since.
};

} // namespace berth
