// A kernel once it is typed: helper functions inlined, every conversion explicit, and one operation to a
// statement. What the target compilers would each treat in their own way is already spelt out.
#pragma once

#include "formats/facts.h"
#include "language/ast.h"
#include "signature/signature.h"

#include <algorithm>
#include <set>

namespace berth::compile {

__extension__ using Wide = __int128; // Holds any i64 or u64.

struct Variable {
  enum Space {
    plain,    // One for the group, or one for an item if it is declared in a block.
    per_item, // One for each item, kept from block to block.
    shared,
    global // An array of the signature.
  };

  bool is_array() const { return length != 0 || space == global; }
  bool is_memory() const { return is_array() || space == shared; }
  // Whether its elements are f16 in memory. See held_as().
  bool stores_halves() const { return space == global && type == BERTH_F16; }
  // How many are to be declared: a shared or per_item scalar is an array of one.
  int64_t elements() const { return std::max<int64_t>(length, 1); }

  std::string name; // Unique, and no word of any target language.
  std::string source_name;
  Type type = no_type;
  Space space = plain;
  int64_t length = 0; // Of an array other than a global one.
  // How the kernel uses it.
  bool is_reassigned = false;
  bool is_only_added_to = true;       // By atomic_add, with the result unused.
  std::set<std::string> atomics = {}; // "add", "min" and so on.
};

// A variable, or a constant if that is null.
struct Value {
  bool is_constant() const { return variable == nullptr; }

  Type type = no_type;
  const Variable *variable = nullptr;
  Wide integer = 0;
  double real = 0;
  bool is_untyped = false; // A literal, which takes the type that its context needs.
};

inline Value value_of(const Variable &variable) { return {variable.type, &variable}; }

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum Kind {
    declare, // target, zeroed; or set to operands[0]; or left unset if op is "unset"
    compute, // declares target = op(operands...)
    assign,  // target = operands[0]
    load,    // declares target = memory[operands[0]]
    store,   // memory[operands[0]] = operands[1]
    atomic,  // declares target = op(memory[operands[0]], operands[1...])
    branch,  // if (operands[0]) body else otherwise
    scope,   // body, which may `leave` this label
    loop,    // body, again and again until it leaves this label
    leave,
    fail,  // assertion number operands[0]; label is that of the enclosing block's scope, or 0 outside one
    items, // body for each item; with operands, for those within these bounds, and otherwise for the rest
    each,  // body for target from 0 up to operands[0]
    // Across the group.
    reduce, // declares target = op over the items of operands[0], which body computes
    scan,   // the per_item target becomes its own exclusive prefix sum
    shuffle // the per_item target = operands[0] of the lane operands[1], which are per_item too
  };

  Kind kind;
  Token token;
  const Variable *target = nullptr;
  std::string op = {};
  std::vector<Value> operands = {};
  const Variable *memory = nullptr;
  int label = 0;
  Statements body = {}, otherwise = {};
};

// Visits each statement before those inside it.
template <class Visit> void walk(const Statements &statements, const Visit &visit) {
  for (const Statement &statement : statements) {
    visit(statement);
    walk(statement.body, visit);
    walk(statement.otherwise, visit);
  }
}

template <class Test> bool any_statement(const Statements &statements, const Test &test) {
  bool found = false;
  walk(statements, [&](const Statement &statement) { found = found || test(statement); });
  return found;
}

// What a source says about a kernel, apart from its body.
struct Header {
  Signature signature;
  std::optional<Size3> gpu_tile, cpu_tile; // `tile` sets both.
  uint32_t subgroup = 0;
};

inline constexpr std::array<const char *, 3> axis_names{"x", "y", "z"};

// A kernel for one size of tile. The printers define the variables item_x, local_x, start_x and count_x, and
// likewise for the other axes.
struct Kernel {
  const Header &header;
  Size3 tile;
  std::deque<Variable> variables = {};
  std::vector<const Variable *> parameters = {};
  Statements body = {};
  std::vector<std::string> assertions = {};
  bool has_item_loop = false; // Some item runs a loop, so items may be costly.

  size_t axes() const { return header.signature.axes.size(); }
  const char *last_axis() const { return axis_names[axes() - 1]; }
  uint32_t tile_items() const { return tile[0] * tile[1] * tile[2]; }
  // Of a variable among the parameters; their count if it is none of them.
  size_t position_of(const Variable &variable) const {
    return static_cast<size_t>(std::ranges::find(parameters, &variable) - parameters.begin());
  }
  berth_role role_of(const Variable &variable) const {
    return variable.space == Variable::global ? header.signature.parameters[position_of(variable)].role
                                              : berth_role{BERTH_SCALAR};
  }
  int64_t bytes_in(Variable::Space space) const; // For per_item, those of one item.
};

// Narrow types are stored so only in global arrays. Elsewhere they are held in this one.
constexpr Type held_as(Type type) {
  if (type == boolean || berth_type_size(type) >= 4) return type;
  return is_float(type) ? BERTH_F32 : BERTH_I32;
}

// These throw an Error that points at the source.
Header read_header(const Program &program, const KernelSource &source);
Kernel lower(const Program &program, const KernelSource &source, const Header &header, const Size3 &tile);
Size3 read_size(const Program &program, const Option &option, size_t axes);
// A kernel with sliced arrays must give the same results however it is cut.
void check_slicing(const Kernel &kernel);

// A copy that fails if its driver cuts its loops short. It refers to the variables of `kernel`.
Kernel with_loop_check(Kernel kernel);

} // namespace berth::compile
