#include "print/gpu.h"

#include "print/stream.h"
#include "signature/words.h"

namespace berth::compile {
namespace {

constexpr uint32_t max_unrolled_slots = 32;

bool can_fail(const Statement &block) {
  const auto is_failure = [](const Statement &statement) { return statement.kind == Statement::fail; };
  return any_statement(block.body, is_failure) || any_statement(block.otherwise, is_failure);
}

} // namespace

GpuPrinter::GpuPrinter(const Kernel &kernel, const GpuOptions &options)
    : Printer(kernel), options_(options), threads_(gpu_threads(kernel, options.max_threads)),
      slots_(kernel.tile_items() / thread_count()), has_shared_(kernel.bytes_in(Variable::shared) != 0) {
  walk(kernel.body, [&](const Statement &statement) {
    if (statement.kind == Statement::declare && statement.target->space == Variable::shared)
      shared_.push_back(*statement.target);
    if (statement.kind < Statement::reduce) return;
    const Type of = held_as(statement.target->type);
    if (std::ranges::count(shared_, scratch(of), &Variable::name) == 0)
      shared_.push_back({scratch(of), "", of, Variable::shared, thread_count()});
  });
  synchronises_ = !shared_.empty();
  if (synchronises_ && !kernel.assertions.empty()) shared_.push_back({"failed", "", BERTH_U32, Variable::shared, 1});
}

GpuSource GpuPrinter::print_kernel() {
  braces(preamble(), [&] {
    prologue();
    find_positions();
    if (synchronises_ && !kernel_.assertions.empty()) line("if (thread == 0) failed[0] = 0u;\n", barrier());
    print(kernel_.body);
  });
  return {text_, threads_, features_};
}

Printer::Text GpuPrinter::parameter_list(const std::function<Text(const Variable &, berth_role)> &declare) const {
  std::vector<Text> list;
  for (const Variable *parameter : kernel_.parameters) {
    const berth_role role = kernel_.role_of(*parameter);
    list.push_back(concat(declare(*parameter, role), role == BERTH_SCALAR ? " given_" : " ", parameter->name));
  }
  for (size_t axis = 0; axis < kernel_.axes(); ++axis) list.push_back(concat("i64 base_", axis_names[axis]));
  if (!kernel_.assertions.empty()) list.push_back(declare(status_, BERTH_INOUT) + " status");
  return join(list, ", ");
}

void GpuPrinter::unpack_parameters() {
  for (const Variable *scalar : kernel_.parameters)
    if (const Text given = "given_" + scalar->name; scalar->space == Variable::plain)
      line(type(scalar->type), " ", scalar->name, " = ",
           scalar->type == BERTH_F16 ? concat("from_half(", given, ")") : given, ";");
}

bool GpuPrinter::uses(Type of) const {
  return std::ranges::count(kernel_.parameters, of, &Variable::type) != 0 ||
         any_statement(kernel_.body, [&](const Statement &statement) {
           return (statement.target != nullptr && statement.target->type == of) ||
                  std::ranges::count(statement.operands, of, &Value::type) != 0;
         });
}

// Along x, neighbouring threads take neighbouring items, so that their accesses coalesce. Along the other axes a
// thread's own items are neighbours.
void GpuPrinter::find_positions() {
  Text thread, full;
  for (size_t axis = kernel_.axes(); axis-- > 0;) {
    const char *const a = axis_names[axis];
    const uint32_t tile = kernel_.tile[axis];
    line("i32 thread_", a, " = ", cast(BERTH_I32, thread_index(axis)), ";");
    line("i64 start_", a, " = base_", a, " + ", cast(BERTH_I64, group_index(axis)), " * ", tile, "l;");
    line("i64 rest_", a, " = ", formula(kernel_.header.signature.axes[axis]), " - start_", a, ";");
    line("i32 count_", a, " = rest_", a, " < ", tile, "l ? ", cast(BERTH_I32, concat("rest_", a)), " : ", tile, ";");
    line("i32 own_", a, " = thread_", a, " * ", axis == 0 ? 1 : tile / threads_[axis], ";");
    line("i64 first_", a, " = start_", a, " + ", cast(BERTH_I64, concat("own_", a)), ";");
    thread = thread.empty() ? concat("thread_", a) : concat("(", thread, ") * ", threads_[axis], " + thread_", a);
    full += concat(full.empty() ? "" : " && ", "count_", a, " == ", tile);
  }
  line("i32 thread = ", thread, ";");
  line("bool full = ", full, ";");
}

void GpuPrinter::for_slots(const std::function<void()> &body) {
  if (slots_ <= max_unrolled_slots) {
    line(unrolled());
    return braces(concat("for (i32 slot = 0; slot < ", slots_, "; ++slot)"), body);
  }
  braces(concat("for (i32 run = 0; run < ", slots_, "; run += ", max_unrolled_slots / 2, ")"), [&] {
    line(unrolled());
    braces(concat("for (i32 turn = 0; turn < ", max_unrolled_slots / 2, "; ++turn)"), [&] {
      line("i32 slot = run + turn;");
      body();
    });
  });
}

// A compiler will not move one item's load above another's store to the same array, so each item would wait for
// memory in turn. Items are independent, which lets their stores come after all their loads.
void GpuPrinter::with_stores_last(const Statements &body, const std::function<void()> &print_slots) {
  std::vector<const Statement *> stores =
      slots_ <= max_unrolled_slots ? final_stores(body) : std::vector<const Statement *>();
  std::erase_if(stores, [&](const Statement *store) { return kernel_.role_of(*store->memory) != BERTH_INOUT; });
  for (const Statement *store : stores) {
    const auto hold = [&](const char *stem, size_t which) {
      Variable held{stem + store->memory->name, "", store->operands[which].type, Variable::per_item};
      line(type(held.type), " ", held.name, "[", slots_, "];");
      return held;
    };
    held_stores_[store] = {hold("at_", 0), hold("new_", 1)};
  }
  print_slots();
  for (const Statement *held : stores) {
    Statement late = *held;
    late.operands = {value_of(held_stores_[held].first), value_of(held_stores_[held].second)};
    for_slots([&] { store(late); });
  }
  held_stores_.clear();
}

void GpuPrinter::for_items(const Statement &block, const std::function<void()> &inside) {
  const std::vector<Value> bounds = block.kind == Statement::items ? block.operands : std::vector<Value>();
  std::vector<Text> exists, is_inside, all_inside{"full"};
  for (size_t axis = 0; axis < kernel_.axes(); ++axis) {
    const char *const a = axis_names[axis];
    exists.push_back(concat("local_", a, " < count_", a));
    if (2 * axis >= bounds.size()) continue;
    const Text low = value(bounds[2 * axis]), high = value(bounds[2 * axis + 1]);
    is_inside.push_back(concat("item_", a, " >= ", low, " && item_", a, " < ", high));
    all_inside.push_back(concat("start_", a, " >= ", low, " && start_", a, " + ", kernel_.tile[axis], "l <= ", high));
  }
  const auto slots = [&](bool guarded) {
    for_slots([&] {
      uint32_t stride = 1;
      for (size_t axis = 0; axis < kernel_.axes(); ++axis) {
        const char *const a = axis_names[axis];
        const uint32_t own = kernel_.tile[axis] / threads_[axis];
        line("i32 step_", a, " = (slot / ", stride, " & ", own - 1, ") * ", axis == 0 ? threads_[0] : 1, ";");
        line("i32 local_", a, " = own_", a, " + step_", a, ";");
        line("i64 item_", a, " = first_", a, " + ", cast(BERTH_I64, concat("step_", a)), ";");
        stride *= own;
      }
      if (!guarded) return inside();
      braces(concat("if (", join(exists, " && "), ")"), [&] {
        if (bounds.empty()) return inside();
        braces(concat("if (", join(is_inside, " && "), ")"), inside);
        braces("else", [&] { print(block.otherwise); });
      });
    });
  };
  in_block_ = true;
  // Without branches between a thread's items, the compiler can start all their loads at once.
  if (slots_ > 1)
    braces(concat("if (", join(all_inside, " && "), ")"), [&] { with_stores_last(block.body, [&] { slots(false); }); });
  braces(slots_ > 1 ? "else" : "", [&] { slots(true); });
  in_block_ = false;
}

// After a failed assertion the whole group stops, since shared memory may now hold anything.
void GpuPrinter::end_block(const Statement &block) {
  const bool checks = synchronises_ && can_fail(block);
  if (has_shared_ || checks) line(barrier());
  if (checks) braces("", [&] { line("bool stop = failed[0] != 0u;\n", barrier(), "\nif (stop) return;"); });
}

void GpuPrinter::print_one(const Statement &statement) {
  if (const auto held = held_stores_.find(&statement); held != held_stores_.end())
    return line(held->second.first.name, "[slot] = ", operand(statement, 0), "; ", held->second.second.name,
                "[slot] = ", operand(statement, 1), ";");
  Printer::print_one(statement);
  // The next block may overwrite what a slower thread has yet to read.
  if (statement.kind == Statement::load && statement.memory->space == Variable::shared && !in_block_) line(barrier());
}

void GpuPrinter::fail(const Statement &statement) {
  line(native_atomic("max", status_, "status[0]", operand(statement, 0)), ";");
  if (!synchronises_ || statement.label == 0) return line("return;");
  line(native_atomic("max", shared_.back(), "failed[0]", "1u"), ";");
  leave(statement.label);
}

void GpuPrinter::atomic(const Statement &statement) {
  const Variable &memory = *statement.memory;
  const Text where = place(statement), &old = statement.target->name;
  const Text operands = statement.operands.size() == 2 ? operand(statement, 1)
                                                       : concat(operand(statement, 1), ", ", operand(statement, 2));
  if (const Text native = native_atomic(statement.op, memory, where, operands); !native.empty())
    return line(type(memory.type), " ", old, " = ", native, ";");
  // Bits are compared, not floats, so that a NaN cannot make this spin for ever. The first try only reads.
  const Type bits = bits_type(memory.type);
  line(type(memory.type), " ", old, ";");
  braces(concat("for (", type(bits), " seen = ", swap_bits(memory, where, zero(bits), zero(bits)), ";;)"), [&] {
    line(old, " = ", bitcast(memory.type, bits, "seen"), ";");
    line(declared(memory.type), " next = ", combine(statement.op, memory.type, old, operands), ";");
    line(type(bits), " found = ", swap_bits(memory, where, "seen", bitcast(bits, memory.type, "next")), ";");
    line("if (found == seen) break;");
    line("seen = found;");
  });
}

void GpuPrinter::declare_for_group(const Statement &statement) {
  const Variable &variable = *statement.target;
  const int64_t length = variable.elements();
  if (variable.space == Variable::shared) {
    line("for (i32 i = thread; i < ", length, "; i += ", thread_count(), ") ", variable.name,
         "[i] = ", stored_zero(variable), ";");
    return line(barrier());
  }
  line(declared(variable.type), " ", variable.name, "[", slots_ * length, "];");
  line(unrolled());
  line("for (i32 i = 0; i < ", slots_ * length, "; ++i) ", variable.name, "[i] = ", zero(variable.type), ";");
}

void GpuPrinter::group_statement(const Statement &statement) {
  switch (statement.kind) {
  case Statement::declare: return declare_for_group(statement);
  case Statement::items: for_items(statement, [&] { print(statement.body); }); return end_block(statement);
  case Statement::each:
    in_block_ = true;
    braces(concat("for (i64 turn = ", cast(BERTH_I64, "thread"), "; turn < ", cast(BERTH_I64, operand(statement, 0)),
                  "; turn += ", thread_count(), "l)"),
           [&] {
             line("i32 ", statement.target->name, " = ", cast(BERTH_I32, "turn"), ";");
             print(statement.body);
           });
    in_block_ = false;
    return end_block(statement);
  case Statement::reduce: return reduce(statement);
  case Statement::scan: return braces("", [&] { scan(statement); });
  default: return shuffle(statement);
  }
}

void GpuPrinter::reduce(const Statement &statement) {
  const Type of = statement.target->type;
  const Text &result = statement.target->name, tree = scratch(of);
  line(declared(of), " ", result, " = ", identity(statement.op, of), ";");
  for_items(statement, [&] {
    print(statement.body);
    line(result, " = ", combine(statement.op, of, result, operand(statement, 0)), ";");
  });
  if (can_fail(statement)) end_block(statement);
  line(tree, "[thread] = ", result, ";\n", barrier());
  for (uint32_t half = thread_count() / 2; half > 0; half /= 2) {
    const Text own = tree + "[thread]";
    line("if (thread < ", half, ") ", own, " = ", combine(statement.op, of, own, concat(tree, "[thread + ", half, "]")),
         ";\n", barrier());
  }
  line(result, " = ", tree, "[0];\n", barrier());
}

// A slot's items are consecutive across the threads, so each slot is scanned in turn, by doubling steps.
void GpuPrinter::scan(const Statement &statement) {
  const Type of = statement.target->type;
  const Text sums = scratch(of), own = sums + "[thread]";
  line(declared(of), " carry = ", zero(of), ", earlier;");
  for (uint32_t slot = 0; slot < slots_; ++slot) {
    const Text value = concat(statement.target->name, "[", slot, "]");
    line(own, " = ", value, ";\n", barrier());
    for (uint32_t step = 1; step < thread_count(); step *= 2) {
      line("earlier = thread >= ", step, " ? ", sums, "[thread - ", step, "] : ", zero(of), ";\n", barrier());
      line(own, " = ", combine("+", of, "earlier", own), ";\n", barrier());
    }
    line(value, " = thread > 0 ? ", combine("+", of, "carry", sums + "[thread - 1]"), " : carry;");
    line("carry = ", combine("+", of, "carry", concat(sums, "[", thread_count() - 1, "]")), ";\n", barrier());
  }
}

void GpuPrinter::shuffle(const Statement &statement) {
  const Type of = held_as(statement.target->type);
  const uint32_t mask = kernel_.header.subgroup - 1;
  for (uint32_t slot = 0; slot < slots_; ++slot) {
    const auto at_slot = [&](const Variable *variable) { return concat(variable->name, "[", slot, "]"); };
    const Text result = at_slot(statement.target), source = at_slot(statement.operands[0].variable);
    const Text lane = concat("(", cast(BERTH_I32, at_slot(statement.operands[1].variable)), " & ", mask, ")");
    if (const Text native = native_shuffle(of, source, lane); !native.empty()) {
      line(result, " = ", native, ";");
      continue;
    }
    line(scratch(of), "[thread] = ", source, ";\n", barrier());
    line(result, " = ", scratch(of), "[(thread & ~", mask, ") | ", lane, "];\n", barrier());
  }
}

} // namespace berth::compile
