// Prints what one item does, which reads nearly alike in every target language. A subclass supplies the spellings
// that differ, and the statements that concern a whole group.
#pragma once

#include "print/print.h"

#include <functional>

namespace berth::compile {

class Printer {
public:
  explicit Printer(const Kernel &kernel) : kernel_(kernel) {}
  Printer(const Printer &) = delete;
  Printer &operator=(const Printer &) = delete;
  virtual ~Printer() = default;

protected:
  using Text = std::string;

  // Each language defines i32, u32, i64, u64, f32 and f64.
  static Text type(Type of) { return name_of(held_as(of)); }
  static Type bits_type(Type of) { return berth_type_size(of) == 8 ? BERTH_U64 : BERTH_U32; }
  static const char *type_definitions(); // For the languages that have typedef.

  virtual Text cast(Type to, const Text &operand) const { return concat("((", type(to), ")", operand, ")"); }
  virtual Text bitcast(Type to, Type from, const Text &operand) const = 0;
  virtual Text literal(const Value &value) const;
  virtual Text declared(Type of) const { return type(of); }
  virtual Text function(const Text &name, Type of, const Text &arguments) const = 0;
  virtual Text load(const Statement &statement) { return element(statement); }
  virtual void store(const Statement &statement) { line(element(statement), " = ", operand(statement, 1), ";"); }
  virtual void atomic(const Statement &statement) = 0;
  virtual void fail(const Statement &statement) = 0;
  // A declaration of per_item or shared memory, a block, or a group function.
  virtual void group_statement(const Statement &statement) = 0;
  // Whether a `fail` leaves its block, rather than returning.
  virtual bool failure_leaves() const { return false; }

  template <class... Parts> void line(const Parts &...parts) { write(concat(parts...)); }
  void braces(const Text &head, const std::function<void()> &body);
  void print(const Statements &statements);
  virtual void print_one(const Statement &statement);
  void leave(int label);
  bool in_loop() const { return std::ranges::any_of(open_, &Breakable::is_loop); }

  Text value(const Value &value) const;
  Text operand(const Statement &statement, size_t i) const { return value(statement.operands[i]); }
  Text zero(Type of) const;
  // memory[operands[0]], at the current slot if the memory is per_item.
  Text element(const Statement &statement, const Text &index) const;
  Text element(const Statement &statement) const { return element(statement, operand(statement, 0)); }
  // A C operator that wraps, or "min" or "max", or an atomic's operation.
  Text combine(std::string_view op, Type of, const Text &a, const Text &b) const;
  Text identity(std::string_view op, Type of) const;
  // As an i64, with the parameter at `zeroed` taken as 0.
  Text formula(const Formula &formula, std::optional<size_t> zeroed = {}) const;

  const Kernel &kernel_;
  Text text_;

private:
  struct Breakable {
    int label;
    bool is_loop;
    std::set<int> passing = {}; // The outer labels that are left through it.
  };

  void write(const Text &text);
  void mark_line(const Token &token);
  Text computation(const Statement &statement) const;
  void declare(const Statement &statement);
  void breakable(const Statement &statement);
  bool leaves(const Statements &body, int label) const;

  std::vector<Breakable> open_;
  size_t depth_ = 0;
  Token marked_;
};

} // namespace berth::compile
