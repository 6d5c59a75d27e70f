#include "print/stream.h"

namespace berth::compile {
namespace {

// An i64 that is `text` at the first item of a row, and grows by `step` from each item to the next.
struct Line {
  std::string text;
  int step;
};

class Tracer {
public:
  Tracer(const Statements &body, const std::function<std::string(const Value &)> &spell) : spell_(spell) {
    walk(body, [&](const Statement &statement) { definitions_.emplace(statement.target, &statement); });
  }

  std::optional<Line> trace(const Value &value, int depth = 0) const {
    const Variable *const variable = value.variable;
    const auto found = definitions_.find(variable);
    if (variable != nullptr && (variable->space == Variable::per_item || variable->name == "local_x"))
      return std::nullopt;
    if (variable != nullptr && variable->name == "item_x") return Line{"start_x", 1};
    if (variable == nullptr || found == definitions_.end()) return Line{concat("(i64)", spell_(value)), 0};

    const Statement &definition = *found->second;
    if (variable->type != BERTH_I64 || variable->is_reassigned || definition.operands.empty() || depth == max_depth)
      return std::nullopt;
    const std::string &op = definition.op;
    std::optional<Line> left = trace(definition.operands[0], depth + 1);
    if (definition.kind == Statement::declare || op == "convert") return left;
    if (!left || (op != "+" && op != "-" && op != "*")) return std::nullopt;
    const std::optional<Line> right = trace(definition.operands[1], depth + 1);
    if (!right || (op == "*" && (left->step != 0 || right->step != 0))) return std::nullopt;
    return Line{concat("(i64)((u64)", left->text, " ", op, " (u64)", right->text, ")"),
                left->step + (op == "-" ? -right->step : right->step)};
  }

private:
  static constexpr int max_depth = 10;
  const std::function<std::string(const Value &)> &spell_;
  std::map<const Variable *, const Statement *> definitions_;
};

} // namespace

std::vector<const Statement *> final_stores(const Statements &body) {
  const Statement &scope = body.back();
  if (any_statement(scope.body, [&](const Statement &s) {
        return s.kind == Statement::fail || (s.kind == Statement::leave && s.label == scope.label);
      }))
    return {};
  std::map<const Variable *, const Statement *> last;
  walk(body, [&](const Statement &statement) { last[statement.memory] = &statement; });
  std::vector<const Statement *> stores;
  for (const Statement &store : scope.body)
    if (store.kind == Statement::store && store.memory->space == Variable::global && last[store.memory] == &store)
      stores.push_back(&store);
  return stores;
}

Streams find_streams(const Kernel &kernel, const Statements &body,
                     const std::function<std::string(const Value &)> &spell) {
  const Tracer tracer(body, spell);
  const auto as_stream = [&](const Statement &access) -> std::optional<Stream> {
    const std::optional<Line> index =
        access.memory->space == Variable::global ? tracer.trace(access.operands[0]) : std::nullopt;
    if (!index || index->step != 1) return std::nullopt;
    return Stream{&access, index->text};
  };
  Streams streams;
  walk(body, [&](const Statement &load) {
    const std::optional<Stream> stream = load.kind == Statement::load ? as_stream(load) : std::nullopt;
    if (!stream) return;
    // A stencil's last load is usually its furthest on.
    std::erase_if(streams.loads, [&](const Stream &earlier) { return earlier.access->memory == load.memory; });
    streams.loads.push_back(*stream);
  });

  for (const Statement *store : final_stores(body)) {
    const auto touches_it = [&](const Statement &other) { return &other != store && other.memory == store->memory; };
    if (!streams.store && kernel.role_of(*store->memory) == BERTH_OUT && !any_statement(body, touches_it))
      streams.store = as_stream(*store);
  }
  return streams;
}

} // namespace berth::compile
