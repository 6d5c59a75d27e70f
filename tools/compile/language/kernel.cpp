// From a kernel's source to its header and its statements.
#include "language/lowering.h"
#include "signature/words.h"

#include <bit>
#include <ranges>
#include <span>

namespace berth::compile {
namespace {

constexpr int64_t max_tile_items = 1 << 20, max_subgroup = 64;

// A lowering that knows the program's constants, and no kernel.
struct Constants {
  explicit Constants(const Program &program) : lowering(program, kernel) {}
  Header header;
  Kernel kernel{header, {1, 1, 1}};
  Lowering lowering;
};

// An extent may use the program's constants, which the host does not know.
Signature read_signature(const Program &program, const KernelSource &source) {
  Constants constants(program);
  const std::vector<Token> &tokens = source.signature;
  const auto is_parameter = [&](const Token &name) {
    return std::ranges::adjacent_find(tokens, [&](const Token &a, const Token &b) {
             return type_named(a.text) != 0 && b.text == name.text;
           }) != tokens.end();
  };
  std::string text(source.name.text);
  for (const Token &token : std::span(tokens).subspan(1)) {
    const std::optional<Value> value =
        is_parameter(token) ? std::nullopt : constants.lowering.constant_named(token.text);
    const auto number =
        value && is_integer(value->type) ? std::optional(static_cast<int64_t>(value->integer)) : std::nullopt;
    text += !number ? concat(" ", token.text) : *number < 0 ? concat(" (0 ", *number, ")") : concat(" ", *number);
  }
  try {
    return Signature::parse(text);
  } catch (const Error &error) {
    source.name.fail(concat("in the signature, ", error.what()));
  }
}

void check_tile(const Option &option, const Size3 &tile, uint32_t subgroup) {
  if (!std::ranges::all_of(tile, std::has_single_bit<uint32_t>))
    option.name.fail("each side of a tile must be a power of two");
  if (tile[0] < subgroup) option.name.fail("a tile cannot be smaller than the subgroup");
}

} // namespace

Size3 read_size(const Program &program, const Option &option, size_t axes) {
  if (option.arguments.size() != axes)
    option.name.fail(concat(option.name.text, " takes ", axes, axes == 1 ? " number" : " numbers, one for each axis"));
  Constants constants(program);
  Size3 size{1, 1, 1};
  for (size_t axis = 0; axis < axes; ++axis)
    size[axis] =
        static_cast<uint32_t>(constants.lowering.whole_number(option.arguments[axis], 1, max_tile_items, "a size"));
  if (int64_t{size[0]} * size[1] * size[2] > max_tile_items)
    option.name.fail(concat("that is more than ", max_tile_items, " in all"));
  return size;
}

Header read_header(const Program &program, const KernelSource &source) {
  Header header{read_signature(program, source), {}, {}, 0};
  for (const Option &option : source.options) {
    if (!option.name.is("subgroup")) continue;
    header.subgroup = read_size(program, option, 1)[0];
    if (!std::has_single_bit(header.subgroup) || header.subgroup > max_subgroup)
      option.name.fail("a subgroup is a power of two up to 64");
  }
  for (const Option &option : source.options) {
    const Token &name = option.name;
    if (name.is("subgroup")) continue;
    if (!name.is("tile") && !name.is("gpu_tile") && !name.is("cpu_tile"))
      name.fail("expected tile, gpu_tile, cpu_tile, subgroup or the kernel's body");
    const Size3 tile = read_size(program, option, header.signature.axes.size());
    check_tile(option, tile, header.subgroup);
    if (!name.is("cpu_tile")) header.gpu_tile = tile;
    if (!name.is("gpu_tile")) header.cpu_tile = tile;
  }
  return header;
}

Kernel lower(const Program &program, const KernelSource &source, const Header &header, const Size3 &tile) {
  Kernel kernel{header, tile};
  Lowering(program, kernel).lower_kernel(source);
  // The program's constant arrays come first in every kernel, and most kernels use few of them.
  std::set<const Variable *> loaded;
  walk(kernel.body, [&](const Statement &statement) {
    if (statement.kind == Statement::load) loaded.insert(statement.memory);
  });
  std::erase_if(kernel.body, [&](const Statement &statement) {
    return statement.kind != Statement::scope &&
           !loaded.contains(statement.kind == Statement::store ? statement.memory : statement.target);
  });
  for (const auto &[parameter, variable] : std::views::zip(header.signature.parameters, kernel.parameters))
    if (parameter.role == BERTH_OUT && !variable->is_reassigned)
      source.name.fail(concat(variable->source_name,
                              " is 'out', so the kernel must write all of it, but it assigns none; "
                              "an array that is added to or partly written is 'inout'"));
  if (header.signature.slice_count) check_slicing(kernel);
  return kernel;
}

int64_t Kernel::bytes_in(Variable::Space space) const {
  int64_t bytes = 0;
  walk(body, [&](const Statement &statement) {
    const Variable *const variable = statement.target;
    if (statement.kind == Statement::declare && variable->space == space &&
        (space != Variable::plain || variable->length != 0))
      bytes += variable->elements() * std::max(berth_type_size(variable->type), 4U);
  });
  return bytes;
}

} // namespace berth::compile
