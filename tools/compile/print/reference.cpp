// The CPU's code, with every access to an array put through <berth/kernel/checked.hpp>.
#include "print/cpu.h"

#include <ranges>

namespace berth::compile {
namespace {

class ReferencePrinter final : public CpuPrinter {
public:
  using CpuPrinter::CpuPrinter;

private:
  void declare_history(const Variable &memory, const Text &size, berth_role role) {
    line("berth::checked::History history_", memory.name, "(", c_string(memory.source_name), ", ", size, ", ", role,
         ");");
  }

  void start_call() override {
    line("berth::checked::Actor actor;");
    const Signature &signature = kernel_.header.signature;
    for (size_t i = 0; i < kernel_.parameters.size(); ++i)
      if (const Parameter &array = signature.parameters[i]; array.is_array())
        declare_history(*kernel_.parameters[i],
                        concat("(i64)(launch->args[", i, "].size / ", berth_type_size(array.type), ")"), array.role);
    for (const auto &[array, variable] : std::views::zip(signature.parameters, kernel_.parameters))
      if (array.sliced)
        line("history_", variable->name, ".slice(launch->end[", kernel_.axes() - 1, "], ",
             formula(array.extent, signature.slice_count), ");");
    for (const Variable &memory : kernel_.variables)
      if (memory.space == Variable::shared) declare_history(memory, concat(memory.elements()), BERTH_INOUT);
  }

  void end_call() override {
    for (const Variable *array : kernel_.parameters)
      if (kernel_.role_of(*array) == BERTH_OUT) line("history_", array->name, ".check_written();");
  }

  void start_item() override {
    const std::array<Text, 3> numbers{"item_x", "item_x + end_x * item_y",
                                      "item_x + end_x * (item_y + end_y * item_z)"};
    line("actor.become_item(", numbers[kernel_.axes() - 1], ", item_", kernel_.last_axis(), ");");
  }

  void start_turn() override { line("actor.become_turn();"); }

  void start_group() override {
    line("actor.cover(start_", kernel_.last_axis(), ", count_", kernel_.last_axis(), ");");
  }

  void end_block() override {
    start_group();
    for (const Variable &memory : kernel_.variables)
      if (memory.space == Variable::shared) line("history_", memory.name, ".forget();");
  }

  void group_statement(const Statement &statement) override {
    end_block(); // The group's own code may have read shared memory since the last block.
    CpuPrinter::group_statement(statement);
  }

  Text entry_body(const Text &call) const override {
    return concat("return berth::guard_plugin(error, [&] { ", call, "; });");
  }
  bool may_stream() const override { return false; }
  bool is_contended(const Variable & /*memory*/) const override { return false; }

  Text access(const Statement &statement) const override {
    const Variable &memory = *statement.memory;
    const Text place = c_string(statement.token.place()), index = cast(BERTH_I64, operand(statement, 0));
    const char *const kind = statement.kind == Statement::load    ? "read"
                             : statement.kind == Statement::store ? "write"
                                                                  : "atomic";
    if (memory.space == Variable::global || memory.space == Variable::shared)
      return element(statement, concat("history_", memory.name, ".touch(", place, ", ", index,
                                       ", berth::checked::", kind, ", actor)"));
    return element(statement, concat("(berth::checked::check_index(", place, ", ", c_string(memory.source_name), ", ",
                                     index, ", ", memory.length, ", berth::checked::", kind, "), ", index, ")"));
  }
};

} // namespace

std::string print_reference(const Kernel &kernel, const std::string &entry) {
  return ReferencePrinter(kernel).print_kernel(entry);
}

} // namespace berth::compile
