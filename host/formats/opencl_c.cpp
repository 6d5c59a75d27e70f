// Reads what can be known of OpenCL C without running the preprocessor. Text under an #if may be the
// source's own fallback for a missing feature, so it is never counted as a requirement.
#include "formats/facts.h"
#include "formats/text.h"
#include "signature/types.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

constexpr std::array<NamedType, 11> opencl_types{{{BERTH_I8, "char"},
                                                  {BERTH_I16, "short"},
                                                  {BERTH_I32, "int"},
                                                  {BERTH_I64, "long"},
                                                  {BERTH_U8, "uchar"},
                                                  {BERTH_U16, "ushort"},
                                                  {BERTH_U32, "uint"},
                                                  {BERTH_U64, "ulong"},
                                                  {BERTH_F16, "half"},
                                                  {BERTH_F32, "float"},
                                                  {BERTH_F64, "double"}}};

Slot read_parameter(Words &words) {
  Slot slot{.is_array = false};
  for (int depth = 0; !words.done() && (depth > 0 || (words.peek() != "," && words.peek() != ")"));) {
    const std::string_view word = words.take();
    depth += word == "(" ? 1 : word == ")" ? -1 : 0;
    if (word == "*" || word == "[") slot.is_array = true;
    for (const NamedType &named : opencl_types) {
      if (word != named.name || slot.size != 0) continue;
      slot.size = berth_type_size(named.type);
      slot.is_float = is_float(named.type);
      slot.element = named.type;
    }
  }
  if (slot.is_array == true) return {.size = 8, .is_array = true, .element = slot.element};
  return slot.size == 0 ? Slot{} : slot; // A typedef or a macro may hide anything.
}

// "8192", "8192u", "0x2000" or "020000"
std::optional<uint32_t> parse_literal(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("uUlL") + 1);
  const int base = word.starts_with("0x") || word.starts_with("0X") ? 16 : word.starts_with('0') ? 8 : 10;
  if (base == 16) word.remove_prefix(2);
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

std::optional<Size3> read_group(Words words) {
  Size3 group{};
  for (uint32_t &axis : group) {
    words.take(); // "(" or ","
    axis = parse_literal(words.take()).value_or(0);
  }
  return std::ranges::contains(group, 0U) || words.peek() != ")" ? std::nullopt : std::optional(group);
}

bool is_kernel_word(std::string_view word) { return word == "kernel" || word == "__kernel"; }

class Reader {
public:
  Reader(Bytes bytes, Entry entry) : words_(image_text(bytes)), entry_(entry) {}

  ImageFacts read() {
    while (!words_.done()) {
      const std::string_view word = words_.take();
      if (word == "#") directive(words_.take_line());
      else if (conditional_depth_ == 0) code(word);
      else preprocessed_ = true;
    }
    if (((depth_ != 0 || in_declaration_) && !preprocessed_) || conditional_depth_ != 0 || words_.ended_in_comment())
      damaged("it is truncated: a block or a declaration is not closed");
    const bool found = entry_ ? facts_.slots.has_value() : !entries_.empty();
    if (!found && !preprocessed_ && entry_) no_such_entry(*entry_, entries_);
    if (!found && preprocessed_) facts_.unknown = "its entry point cannot be found without running the preprocessor";
    if (!entries_.empty()) facts_.first_entry = entries_[0];
    facts_.is_empty = !found && !preprocessed_;
    return std::move(facts_);
  }

private:
  void require(std::string_view feature) {
    if (!std::ranges::contains(facts_.features, feature)) facts_.features.emplace_back(feature);
  }

  void directive(const std::vector<std::string_view> &line) {
    if (line.empty()) return;
    if (line[0].starts_with("if")) ++conditional_depth_;
    if (line[0] == "endif") --conditional_depth_;
    if (line[0] == "define" || line[0] == "include") preprocessed_ = true;
    const bool enables = line.size() == 6 && line[0] == "pragma" && line[2] == "EXTENSION" && line[5] == "enable";
    if (enables && conditional_depth_ == 0 && line[3] != "all") require(line[3]);
  }

  void code(std::string_view word) {
    depth_ += word == "{" ? 1 : word == "}" ? -1 : 0;
    brackets_ = in_kernel_head_ ? brackets_ + (word == "(" ? 1 : word == ")" ? -1 : 0) : 0;
    in_declaration_ = word != ";" && word != "}";
    if (word.starts_with("double") && (word.size() == 6 || parse_number(word.substr(6)))) require("cl_khr_fp64");
    if (word == "reqd_work_group_size" && entry_) group_ = read_group(words_);
    if (word == "reqd_work_group_size" && !entry_) add_group();
    if (is_kernel_word(word)) in_kernel_head_ = true;
    if (word == "{" || word == ";") {
      in_kernel_head_ = false;
      group_.reset();
    }
    if (!in_kernel_head_ || words_.peek() != "(" || word == "__attribute__" || brackets_ != 0) return;
    entries_.push_back(word);
    if (word == entry_) parameters();
  }

  // The source as a whole needs a device that can launch each of its kernels.
  void add_group() {
    const std::optional<Size3> group = read_group(words_);
    if (!group) return;
    const auto threads = [](const Size3 &size) { return 1.0 * size[0] * size[1] * size[2]; }; // It may pass 2^64.
    if (!facts_.group || threads(*group) > threads(*facts_.group)) facts_.group = group;
    for (size_t axis = 0; axis < 3; ++axis)
      facts_.longest_axes[axis] = std::max(facts_.longest_axes[axis], (*group)[axis]);
  }

  void parameters() {
    Words words = words_; // A copy, so that the parameters' types are also seen by code().
    std::vector<Slot> slots;
    while (words.accept("(") || words.accept(","))
      if (words.peek() != ")") slots.push_back(read_parameter(words));
    if (!words.accept(")") || words.done()) damaged("it is truncated: its entry point has no body");
    facts_.slots = std::move(slots);
    facts_.group = group_;
  }

  Words words_;
  Entry entry_;
  ImageFacts facts_;
  std::vector<std::string_view> entries_;
  std::optional<Size3> group_;
  int64_t depth_ = 0, brackets_ = 0, conditional_depth_ = 0;
  bool in_declaration_ = false, in_kernel_head_ = false, preprocessed_ = false;
};

} // namespace

bool is_opencl_c(Bytes bytes) {
  for (Words words(bytes); !words.done();)
    if (is_kernel_word(words.take()) && (words.peek() == "void" || words.peek() == "__attribute__")) return true;
  return false;
}

ImageFacts read_opencl_c(Bytes bytes, Entry entry) { return Reader(bytes, entry).read(); }

} // namespace berth
