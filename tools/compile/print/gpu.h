// A group on a GPU, in any of its languages. A block is a loop over the thread's own items, its slots, guarded at the
// tail; barriers stand only between blocks, where every thread reaches them.
#pragma once

#include "print/printer.h"

namespace berth::compile {

class GpuPrinter : public Printer {
public:
  GpuPrinter(const Kernel &kernel, const GpuOptions &options);
  GpuSource print_kernel();

protected:
  // Prints all that comes before the entry point's body, and returns the entry point's head. The kernel's scalars,
  // base_x and the other bases, and status must then be in scope.
  virtual Text preamble() = 0;
  // Prints the start of the body.
  virtual void prologue() = 0;
  virtual Text thread_index(size_t axis) const = 0;
  virtual Text group_index(size_t axis) const = 0;
  virtual Text barrier() const = 0;
  virtual Text unrolled() const { return "#pragma unroll"; }
  // An atomic on `place` that returns the old value, or "" if there is none for this float.
  virtual Text native_atomic(const Text &op, const Variable &memory, const Text &place, const Text &operands) const = 0;
  // A compare-and-swap on the bits of a float.
  virtual Text swap_bits(const Variable &memory, const Text &place, const Text &expected,
                         const Text &desired) const = 0;
  // The `value` of another lane of the subgroup, or "" if it must go through shared memory.
  virtual Text native_shuffle(Type /*of*/, const Text & /*value*/, const Text & /*lane*/) const { return {}; }
  virtual Text place(const Statement &statement) const { return element(statement); }
  virtual Text stored_zero(const Variable &memory) const { return zero(memory.type); }

  // For the languages that pass arguments as parameters: each one's declaration, given those of its type.
  Text parameter_list(const std::function<Text(const Variable &, berth_role)> &declare) const;
  // Gives the scalars that parameter_list named their real names and types.
  void unpack_parameters();
  // "atomicAdd" for "add", as CUDA and GLSL have it.
  static Text atomic_named(const Text &op) {
    return concat("atomic", static_cast<char>(op[0] - 'a' + 'A'), op.substr(1));
  }
  // Whether any value of the kernel has this type.
  bool uses(Type of) const;
  uint32_t thread_count() const { return threads_[0] * threads_[1] * threads_[2]; }

  const GpuOptions options_;
  const Size3 threads_;
  std::deque<Variable> shared_; // The kernel's own, and what its group functions and assertions need.
  const Variable status_{"status", "status", BERTH_U32, Variable::global};
  std::vector<std::string> features_;

private:
  void print_one(const Statement &statement) override;
  void atomic(const Statement &statement) override;
  void fail(const Statement &statement) override;
  void group_statement(const Statement &statement) override;
  bool failure_leaves() const override { return synchronises_; }

  void find_positions();
  void declare_for_group(const Statement &statement);
  void for_slots(const std::function<void()> &body);
  void for_items(const Statement &block, const std::function<void()> &inside);
  void with_stores_last(const Statements &body, const std::function<void()> &print_slots);
  void end_block(const Statement &block);
  void reduce(const Statement &statement);
  void scan(const Statement &statement);
  void shuffle(const Statement &statement);
  static Text scratch(Type of) { return "scratch_" + type(of); }

  uint32_t slots_;
  bool has_shared_, synchronises_ = false;
  bool in_block_ = false;
  std::map<const Statement *, std::pair<Variable, Variable>> held_stores_; // Each one's index and value.
};

} // namespace berth::compile
