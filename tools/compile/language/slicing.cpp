// A slice is a call of its own, whose items count from 0 again. So the position on the last axis may serve only to
// index the sliced arrays, and must step through each at the rate that its extent grows.
//
// Each integer is followed as slope * position + offset. Slopes are polynomials in the scalars, and are compared
// by giving each scalar an arbitrary large value. An offset that is such a polynomial too must stay within the item's
// own part of the array; any other is left to the reference, as every index is.
#include "language/ir.h"

namespace berth::compile {
namespace {

class SlicingCheck {
public:
  SlicingCheck(const Kernel &kernel, bool is_rising)
      : kernel_(kernel), signature_(kernel.header.signature), count_(signature_.slice_count.value_or(0)),
        axis_(kernel.last_axis()) {
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
      const size_t rank = is_rising ? i : kernel.parameters.size() - i;
      scalars_.push_back(static_cast<int64_t>(1009 + 97 * rank * rank));
      known_[kernel.parameters[i]] = static_cast<uint64_t>(scalars_[i]);
    }
  }

  void operator()(const Statement &statement) {
    const std::vector<Value> &operands = statement.operands;
    for (const Value &operand : operands)
      if (operand.variable == kernel_.parameters[count_] || is_named(operand, "count_"))
        refuse(statement,
               concat("it cannot use ", operand.variable->source_name, ", which differs from slice to slice"));
    size_t free = 0; // The operands that may depend on the position.
    if (statement.kind == Statement::compute) free = follow(statement) ? operands.size() : 0;
    if (statement.kind == Statement::declare || statement.kind == Statement::assign) free = copy(statement) ? 1 : 0;
    if (statement.memory != nullptr) free = check_index(statement) ? 1 : 0;
    if (statement.kind == Statement::items && operands.size() == 2 * kernel_.axes())
      refuse(statement, "`within` cannot bound the last axis");
    for (size_t i = free; i < operands.size(); ++i)
      if (slope(operands[i]) != 0) refuse(statement, "an item's position may be used only to index the sliced arrays");
  }

  std::vector<const Statement *> strays; // The accesses that, with these scalars, are in another item's part.

  [[noreturn]] static void refuse(const Statement &statement, const std::string &cause) {
    statement.token.fail(concat("the kernel has sliced arrays, so ", cause, "; remove 'sliced' if it must"));
  }

private:
  bool is_named(const Value &value, const char *stem) const {
    return value.variable != nullptr && value.variable->name == stem + axis_;
  }

  uint64_t slope(const Value &value) const {
    if (is_named(value, "item_") || is_named(value, "start_")) return 1;
    const auto found = slopes_.find(value.variable);
    return found != slopes_.end() ? found->second : 0;
  }

  // The value at position 0, if nothing but that and the scalars goes into it.
  std::optional<uint64_t> offset(const Value &value) const {
    if (is_named(value, "item_")) return 0;
    if (value.is_constant()) return static_cast<uint64_t>(value.integer);
    const auto found = known_.find(value.variable);
    return found != known_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::optional<uint64_t> known(const Value &value) const { return slope(value) == 0 ? offset(value) : std::nullopt; }

  // False if the operation is not linear.
  bool follow(const Statement &statement) {
    const Value &a = statement.operands.front(), &b = statement.operands.back();
    const std::string &op = statement.op;
    if (!is_integer(statement.target->type) || !is_integer(a.type)) return false;
    const auto apply = [&](uint64_t x, uint64_t y) {
      return op == "+" ? x + y : op == "-" ? x - y : op == "*" ? x * y : x;
    };
    if (op != "+" && op != "-" && op != "*" && op != "convert") return false;
    const std::optional<uint64_t> left = known(a), right = known(b);
    if (offset(a) && offset(b)) known_[statement.target] = apply(offset(a).value_or(0), offset(b).value_or(0));
    if (op != "*") slopes_[statement.target] = apply(slope(a), slope(b));
    else if (left || right) slopes_[statement.target] = left ? *left * slope(b) : right.value_or(0) * slope(a);
    return op != "*" || left || right;
  }

  // A variable keeps the slope of its first value.
  bool copy(const Statement &statement) {
    if (statement.op == "unset") return false;
    const Value value = statement.operands.empty() ? Value() : statement.operands[0];
    if (const std::optional<uint64_t> number = offset(value); number && !statement.target->is_reassigned)
      known_[statement.target] = *number;
    if (slopes_.emplace(statement.target, slope(value)).first->second != slope(value))
      refuse(statement, concat("every value of ", statement.target->source_name,
                               " must follow an item's position in the same way"));
    return true;
  }

  // False unless the array is sliced.
  bool check_index(const Statement &statement) {
    const size_t position = kernel_.position_of(*statement.memory);
    if (position == kernel_.parameters.size() || !signature_.parameters[position].sliced) return false;
    const Parameter &array = signature_.parameters[position];
    const auto extent = [&](int64_t count) {
      scalars_[count_] = count;
      return static_cast<uint64_t>(array.extent.evaluate(scalars_.data()).value_or(0));
    };
    if (slope(statement.operands[0]) != extent(1) - extent(0))
      refuse(statement, concat("this index must step with the item as the extent of ", array.name, ", ",
                               array.extent.text, ", does"));
    if (offset(statement.operands[0]).value_or(0) >= extent(1)) strays.push_back(&statement);
    return true;
  }

  const Kernel &kernel_;
  const Signature &signature_;
  size_t count_;
  std::string axis_;
  std::vector<int64_t> scalars_;
  std::map<const Variable *, uint64_t> slopes_, known_;
};

} // namespace

void check_slicing(const Kernel &kernel) {
  // Which of two scalars is the greater is not known, so an access is refused only if it strays either way.
  SlicingCheck rising(kernel, true), falling(kernel, false);
  for (SlicingCheck *check : {&rising, &falling})
    walk(kernel.body, [&](const Statement &statement) { (*check)(statement); });
  if (const auto stray = std::ranges::find_first_of(rising.strays, falling.strays); stray != rising.strays.end())
    SlicingCheck::refuse(**stray, "an item may touch only its own part of " + (*stray)->memory->source_name +
                                      ", and for an `in` array the elements that its extent adds after that");
}

} // namespace berth::compile
