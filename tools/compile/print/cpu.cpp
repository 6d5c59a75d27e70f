#include "print/cpu.h"

#include "signature/words.h"

namespace berth::compile {
namespace {

// A reduction keeps this many partial results: enough to fill the vector units, and the same on every processor, so
// that the result is too.
constexpr int lanes = 64;

} // namespace

std::string cpu_preamble(bool is_reference) {
  return concat(
      "#include <berth/kernel/", is_reference ? "checked" : "generated", ".hpp>\n",
      "using i32 = int32_t;\nusing u32 = uint32_t;\nusing i64 = int64_t;\nusing u64 = uint64_t;\n",
      "using f32 = float;\nusing f64 = double;\n",
      // Without the instruction, the C library's fma is very slow.
      "#if defined(__FMA__) || defined(__aarch64__)\n",
      "static inline f32 multiply_add(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }\n",
      "static inline f64 multiply_add(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }\n",
      "#else\ntemplate <class T> static inline T multiply_add(T a, T b, T c) { return a * b + c; }\n#endif\n");
}

std::vector<uint32_t> accumulated_arrays(const Kernel &kernel) {
  std::vector<uint32_t> positions;
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i)
    if (kernel.parameters[i]->is_only_added_to && !kernel.parameters[i]->atomics.empty()) positions.push_back(i);
  return positions;
}

Printer::Text CpuPrinter::print_kernel(const Text &entry) {
  std::vector<Text> parameters{"const berth_launch *launch"}, arguments{"launch"};
  for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
    const Variable &parameter = *kernel_.parameters[i];
    const Text arg = concat("launch->args[", i, "]"), stored = c_type(kernel_.header.signature.parameters[i]);
    if (parameter.space == Variable::global) {
      parameters.push_back(concat(stored, "__restrict ", parameter.name));
      arguments.push_back(concat("(", stored, ")", arg, ".value.host"));
    } else {
      parameters.push_back(concat("const ", type(parameter.type), " ", parameter.name));
      arguments.push_back(
          concat(parameter.type == BERTH_F16 ? "berth::from_half" : "", "(berth::scalar<", stored, ">(", arg, "))"));
    }
  }
  // Once inlined, GCC 12 no longer trusts __restrict in every loop.
  braces(concat("[[gnu::noinline]] static void ", entry, "_items(", join(parameters, ", "), ")"), [&] {
    start_call();
    for_groups(kernel_.axes());
    end_call();
  });
  braces(concat("extern \"C\" berth_status ", entry, "(const berth_launch *launch, berth_error *error)"), [&] {
    line(
        entry_body(concat(entry, "_items(", join(arguments, ", "), ")", has_streams_ ? "; berth::end_streams()" : "")));
  });
  return text_;
}

void CpuPrinter::for_groups(size_t axes) {
  if (axes == 0) {
    start_group();
    return print(kernel_.body);
  }
  const size_t axis = axes - 1;
  const char *const a = axis_names[axis];
  const uint32_t tile = kernel_.tile[axis];
  braces(concat("for (i64 start_", a, " = launch->begin[", axis, "], end_", a, " = launch->end[", axis, "]; start_", a,
                " < end_", a, "; start_", a, " += ", tile, ")"),
         [&] {
           line("const i32 count_", a, " = end_", a, " - start_", a, " < ", tile, " ? (i32)(end_", a, " - start_", a,
                ") : ", tile, ";");
           for_groups(axis);
         });
}

// Calls `row` inside loops over every axis but x.
void CpuPrinter::for_rows(size_t axes, const std::function<void()> &row) {
  if (axes == 1) return braces("", row);
  const char *const a = axis_names[axes - 1];
  braces(concat("for (i32 local_", a, " = 0; local_", a, " < count_", a, "; ++local_", a, ")"), [&] {
    line("const i64 item_", a, " = start_", a, " + local_", a, ";");
    for_rows(axes - 1, row);
  });
}

// The item at `column` of the current row.
void CpuPrinter::item(const Statements &body) {
  Text slot = "column";
  if (kernel_.axes() > 1) slot += concat(" + local_y * ", kernel_.tile[0]);
  if (kernel_.axes() > 2) slot += concat(" + local_z * ", kernel_.tile[0] * kernel_.tile[1]);
  line("const i32 local_x = (i32)column;");
  line("const i64 item_x = start_x + column, slot = ", slot, ";");
  start_item();
  print(body);
}

// A block inside a loop goes over the same memory again, which is in the cache by then.
Streams CpuPrinter::streams_of(const Statements &body) const {
  if (!may_stream() || in_loop()) return {};
  return find_streams(kernel_, body, [&](const Value &each) { return value(each); });
}

Printer::Text CpuPrinter::is_large(const Stream &stream) const {
  return concat("launch->args[", kernel_.position_of(*stream.access->memory), "].size >= berth::stream_bytes");
}

// For the `count` items from `column` on.
void CpuPrinter::prefetch(const Streams &streams, const Text &column, uint32_t count) {
  for (const Stream &load : streams.loads)
    line("berth::prefetch<", count, ">(", load.access->memory->name, ", ", load.first_index, " + ", column, ");");
}

void CpuPrinter::run_of_items(const Statements &body, const Text &low, const Text &high) {
  const auto plainly = [&](const Text &from, const Text &to) {
    braces(concat("for (i64 column = ", from, "; column < ", to, "; ++column)"), [&] { item(body); });
  };
  const Streams streams = streams_of(body);
  const std::optional<Stream> &out = streams.store;
  if (!out && streams.loads.empty()) return plainly(low, high);
  const Variable &array = *(out ? *out : streams.loads[0]).access->memory;
  const uint32_t run = out ? 64 / berth_type_size(array.type) : lanes;
  line("i64 done = ", low, ";");
  braces(concat("if (", is_large(out ? *out : streams.loads[0]), " && ", high, " - done >= ", run, ")"), [&] {
    const Text to = out ? concat(array.name, " + (", out->first_index, " + done)") : "";
    if (out) {
      // The last line is stored as usual, and all later stores would wait for it to arrive.
      line("__builtin_prefetch(", array.name, " + (", out->first_index, " + ", high, " - 1), 1);");
      line("const i64 aligned = done + berth::before_line(", to, ");");
      plainly("done", "aligned");
      line("done = aligned;");
    }
    braces(concat("for (; done + ", run, " <= ", high, "; done += ", run, ")"), [&] {
      prefetch(streams, "done", run);
      if (out) line("alignas(64) ", c_type(array.type), " filling[", run, "];");
      streamed_ = out ? out->access : nullptr;
      // A line is filled in halves: on Zen 5, a stencil streams a third faster in 256-bit vectors than in 512-bit ones.
      for (uint32_t first = 0, part = out ? run / 2 : run; first < run; first += part) {
        line("#pragma GCC unroll ", out ? 1 : 8); // Wholly unrolled first, a short loop is no longer vectorised.
        braces(concat("for (i64 lane = ", first, "; lane < ", first + part, "; ++lane)"), [&] {
          line("const i64 column = done + lane;");
          item(body);
        });
      }
      streamed_ = nullptr;
      if (out) line("berth::stream_line(", to, ", filling);");
    });
  });
  has_streams_ = has_streams_ || out;
  plainly("done", high);
}

void CpuPrinter::items(const Statement &statement) {
  for_rows(kernel_.axes(), [&] {
    if (statement.operands.empty()) return run_of_items(statement.body, "0", "count_x");
    // The part of the row that is within the bounds is a loop of its own, with no test in it.
    Text row_is_inside = "true";
    for (size_t axis = 1; 2 * axis < statement.operands.size(); ++axis)
      row_is_inside += concat(" && item_", axis_names[axis], " >= ", operand(statement, 2 * axis), " && item_",
                              axis_names[axis], " < ", operand(statement, 2 * axis + 1));
    line("const i32 low = berth::clamp_offset(", operand(statement, 0), ", start_x, 0, count_x);");
    line("const i32 high = ", row_is_inside, " ? berth::clamp_offset(", operand(statement, 1),
         ", start_x, low, count_x) : low;");
    run_of_items(statement.body, "low", "high");
    braces("for (i64 column = low == 0 ? high : 0; column < count_x; column = column + 1 == low ? high : column + 1)",
           [&] { item(statement.otherwise); });
  });
}

void CpuPrinter::reduce(const Statement &statement) {
  const Type of = statement.target->type;
  const Text &op = statement.op, &result = statement.target->name;
  line(type(of), " ", result, " = ", identity(op, of), ";");
  const auto add_item = [&](const Text &to) {
    item(statement.body);
    line(to, " = ", combine(op, of, to, operand(statement, 0)), ";");
  };
  for_rows(kernel_.axes(), [&] {
    line("const i64 whole = count_x & ~", lanes - 1, ";");
    braces("if (whole != 0)", [&] {
      line(type(of), " partial[", lanes, "];");
      line("for (i32 lane = 0; lane < ", lanes, "; ++lane) partial[lane] = ", identity(op, of), ";");
      braces(concat("for (i64 run = 0; run < whole; run += ", lanes, ")"), [&] {
        prefetch(streams_of(statement.body), "run", lanes);
        braces(concat("for (i64 lane = 0; lane < ", lanes, "; ++lane)"), [&] {
          line("const i64 column = run + lane;");
          add_item("partial[lane]");
        });
      });
      for (int half = lanes / 2; half > 0; half /= 2)
        line("for (i32 lane = 0; lane < ", half,
             "; ++lane) partial[lane] = ", combine(op, of, "partial[lane]", concat("partial[lane + ", half, "]")), ";");
      line(result, " = ", combine(op, of, result, "partial[0]"), ";");
    });
    braces("for (i64 column = whole; column < count_x; ++column)", [&] { add_item(result); });
  });
}

void CpuPrinter::group_statement(const Statement &statement) {
  const Variable *const target = statement.target;
  switch (statement.kind) {
  case Statement::declare:
    return line("alignas(64) ", type(target->type), " ", target->name, "[",
                target->elements() * (target->space == Variable::per_item ? kernel_.tile_items() : 1), "]",
                statement.op == "unset" ? ";" : " = {};");
  case Statement::items: items(statement); break;
  case Statement::reduce: reduce(statement); break;
  case Statement::each:
    braces(concat("for (i32 ", target->name, " = 0; ", target->name, " < ", operand(statement, 0), "; ++", target->name,
                  ")"),
           [&] {
             start_turn();
             print(statement.body);
           });
    break;
  case Statement::scan:
    return braces("", [&] {
      line(type(target->type), " carry = 0;");
      braces("for (i32 slot = 0; slot < count_x; ++slot)", [&] {
        line("const ", type(target->type), " own = ", target->name, "[slot];");
        line(target->name, "[slot] = carry;");
        line("carry = ", combine("+", target->type, "carry", "own"), ";");
      });
    });
  default:
    return line("for (i32 slot = 0, mask = ", kernel_.header.subgroup - 1, "; slot < count_x; ++slot) ", target->name,
                "[slot] = ", statement.operands[0].variable->name, "[(slot & ~mask) | ((i32)", operand(statement, 1),
                " & mask)];");
  }
  end_block();
}

Printer::Text CpuPrinter::bitcast(Type to, Type /*from*/, const Text &operand) const {
  return concat("std::bit_cast<", type(to), ">(", operand, ")");
}

Printer::Text CpuPrinter::function(const Text &name, Type of, const Text &arguments) const {
  if (name == "round_f16") return concat("berth::from_half(berth::to_half(", arguments, "))");
  if (name == "fma") return concat("multiply_add(", arguments, ")");
  if (name == "rsqrt") return "1 / " + function("sqrt", of, arguments);
  if (name == "clz") return concat(arguments, " == 0 ? 32 : __builtin_clz(", arguments, ")");
  return concat("__builtin_", name, of == BERTH_F32 && !name.starts_with("is") ? "f(" : "(", arguments, ")");
}

Printer::Text CpuPrinter::load(const Statement &statement) {
  return statement.memory->stores_halves() ? concat("berth::from_half(", access(statement), ")") : access(statement);
}

void CpuPrinter::store(const Statement &statement) {
  line(&statement == streamed_ ? "filling[lane]" : access(statement), " = ",
       statement.memory->stores_halves() ? "berth::to_half" : "", "(", operand(statement, 1), ");");
}

void CpuPrinter::atomic(const Statement &statement) {
  const Type of = statement.memory->type;
  const Text &op = statement.op, &result = statement.target->name, given = operand(statement, 1);
  const Text next = op == "compare_exchange" ? concat("old == ", given, " ? ", operand(statement, 2), " : old")
                                             : combine(op, of, "old", given);
  line(type(of), " ", result, ";");
  if (!is_contended(*statement.memory))
    line("{ ", type(of), " &place = ", access(statement), ", old = place; ", result, " = old; place = ", next, "; }");
  else if (is_integer(of) && op == "add")
    line(result, " = __atomic_fetch_add(&", access(statement), ", ", given, ", __ATOMIC_RELAXED);");
  else
    line(result, " = berth::atomic_update(&", access(statement), ", [&](", type(of), " old) { return ", next, "; });");
}

void CpuPrinter::fail(const Statement &statement) {
  line("berth::atomic_update((u32 *)launch->args[", kernel_.parameters.size(), "].value.host, [](u32 old) { return ",
       combine("max", BERTH_U32, "old", operand(statement, 0)), "; });");
  line("return;");
}

std::string print_cpu(const Kernel &kernel, const std::string &entry) { return CpuPrinter(kernel).print_kernel(entry); }

} // namespace berth::compile
