// A group on the CPU. One thread runs it, and a block is a loop over its items that the C++ compiler vectorises.
#pragma once

#include "print/printer.h"
#include "print/stream.h"

namespace berth::compile {

class CpuPrinter : public Printer {
public:
  using Printer::Printer;
  Text print_kernel(const Text &entry);

protected:
  // What the reference adds.
  virtual void start_call() {}
  virtual void end_call() {}
  virtual void start_group() {}
  virtual void start_item() {}
  virtual void start_turn() {}
  virtual void end_block() {}
  virtual Text entry_body(const Text &call) const { return concat(call, ";\n return BERTH_OK;"); }
  // The element that a load, a store or an atomic works on.
  virtual Text access(const Statement &statement) const { return element(statement); }
  virtual bool may_stream() const { return true; }
  // Whether other threads may be changing it.
  virtual bool is_contended(const Variable &memory) const {
    return memory.space == Variable::global && !memory.is_only_added_to;
  }

  void group_statement(const Statement &statement) override;

private:
  Text bitcast(Type to, Type from, const Text &operand) const override;
  Text function(const Text &name, Type of, const Text &arguments) const override;
  Text load(const Statement &statement) override;
  void store(const Statement &statement) override;
  void atomic(const Statement &statement) override;
  void fail(const Statement &statement) override;

  void for_groups(size_t axes);
  void for_rows(size_t axes, const std::function<void()> &row);
  void item(const Statements &body);
  Streams streams_of(const Statements &body) const;
  Text is_large(const Stream &stream) const;
  void prefetch(const Streams &streams, const Text &column, uint32_t count);
  void run_of_items(const Statements &body, const Text &low, const Text &high);
  void items(const Statement &statement);
  void reduce(const Statement &statement);

  const Statement *streamed_ = nullptr; // The store that now goes to a line in the making.
  bool has_streams_ = false;
};

} // namespace berth::compile
