// lavapipe 22.3 silently ends every loop once a thread has made 65535 turns in all. So a kernel with loops ends with
// one more, of eight or nine turns, and fails if that one is cut short.
#include "language/builder.h"

namespace berth::compile {

Kernel with_loop_check(Kernel kernel) {
  const auto is_loop = [](const Statement &s) {
    return s.kind == Statement::loop || (s.kind == Statement::each && !s.operands[0].is_constant());
  };
  if (!any_statement(kernel.body, is_loop)) return kernel;
  Builder build(kernel);
  build.where = kernel.body.back().token;
  Variable &items = build.make_variable("", BERTH_I32), &left = build.make_variable("left", BERTH_I32);
  items.name = "count_x";
  const Value one = constant(BERTH_I32, 1), zero = constant(BERTH_I32, 0);
  build.emit(Statement::declare, &left,
             {build.binary("+", build.binary("&", value_of(items), one), constant(BERTH_I32, 8))});
  Variable &turns = build.make_variable("turns", BERTH_I32);
  build.emit(Statement::declare, &turns);
  constexpr int label = INT32_MAX;
  Statements body = build.capture([&] {
    build.emit(Statement::assign, &turns,
               {build.binary("+", build.binary("*", value_of(turns), constant(BERTH_I32, 3)), one)});
    build.emit(Statement::assign, &left, {build.binary("-", value_of(left), one)});
    Statements leave = build.capture([&] { build.emit(Statement::leave).label = label; });
    build.emit(Statement::branch, nullptr, {build.binary("==", value_of(left), zero)}).body = std::move(leave);
  });
  Statement &loop = build.emit(Statement::loop);
  loop.label = label;
  loop.body = std::move(body);
  build.require(build.binary(">", value_of(turns), constant(BERTH_I32, 1000)),
                "the driver runs loops to their end (lavapipe stops at 65535 turns; use another device)");
  return kernel;
}

} // namespace berth::compile
