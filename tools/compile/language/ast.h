// A source as it was written: parsed, but not yet typed.
#pragma once

#include "language/lexer.h"
#include "signature/types.h"

#include <deque>
#include <map>
#include <optional>

namespace berth::compile {

// A berth_type, or one of these.
using Type = berth_type;
inline constexpr Type no_type = 0, boolean = 1;

inline const char *name_of(Type type) { return type == no_type ? "void" : type == boolean ? "bool" : type_name(type); }

struct Node {
  enum Kind {
    nothing,
    // Expressions. `token` is the literal, the name or the operator.
    number,
    name,
    member,      // [name], and `token` is x, y or z
    unary,       // [operand]
    binary,      // [left, right]
    conditional, // [condition, then, else]
    call,        // [arguments...]
    index,       // [index], and `token` is the array
    cast,        // [operand], to `type`
    list,        // [elements...]: an array's initialiser, or the bounds of `within`
    // Statements.
    block,       // [statements...]
    sequence,    // [statements...], in the enclosing scope
    declaration, // [length or nothing, initialiser or nothing], with `type`, and `text` is the qualifier
    assignment,  // [target, value], and `text` is the operator of a compound one
    branch,      // [condition, then, else or nothing]
    loop,        // [start, condition or nothing, step, body], and `text` is "unroll" or ""
    jump,        // [value or nothing], and `token` is break, continue or return
    assertion,   // [condition], and `text` is the message
    evaluation,  // [call]
    each_item,   // [bounds or nothing, body, else or nothing]
    each         // [count or nothing for `once`, body], and `token` is the counter
  };

  explicit operator bool() const { return kind != nothing; }
  const Node &operator[](size_t i) const { return children[i]; }

  Kind kind = nothing;
  Token token = {};
  std::vector<Node> children = {};
  Type type = no_type;
  std::string text = {};
};

struct Function {
  struct Parameter {
    Token name;
    Type type;
    berth_role role;
  };
  Token name;
  Type result = no_type;
  std::vector<Parameter> parameters;
  Node body;
};

// A word with arguments after a kernel's signature or a native image's file: `tile (16, 16)`.
struct Option {
  Token name;
  std::vector<Node> arguments;
};

struct KernelSource {
  Token name;
  std::vector<Token> signature;
  std::vector<Option> options;
  Node body; // Nothing if it has only native images.
};

struct NativeSource {
  Token kernel;
  bool is_reference = false;
  Token file;
  std::filesystem::path path;
  std::vector<Option> options;
};

struct Program {
  // Reads the file and all that it includes. Throws an Error that points at the fault.
  void read(const std::filesystem::path &path);

  std::deque<SourceFile> files;
  std::vector<Node> constants;
  std::map<std::string_view, Function> functions;
  std::vector<KernelSource> kernels;
  std::vector<NativeSource> natives;
};

} // namespace berth::compile
