#include "formats/facts.h"
#include "formats/text.h"
#include "signature/words.h"

namespace berth {
namespace {

// The first CUDA release whose driver compiles this PTX, from the release history in the PTX ISA manual.
uint32_t first_cuda(uint32_t major, uint32_t minor) {
  if (major == 8 && minor >= 6) ++minor; // CUDA 12.6 kept PTX 8.5.
  if (major < 7) return 0;               // Older than any driver that Berth runs on.
  return (major + 4) * 1000 + minor * 10;
}

// The first PTX, as 10 * major + minor, that has the target. 0 if that is not known.
uint32_t first_ptx(std::string_view target) {
  static constexpr std::pair<std::string_view, uint32_t> firsts[] = {
      {"sm_70", 60},  {"sm_75", 63},  {"sm_80", 70},   {"sm_86", 71},   {"sm_87", 74},
      {"sm_89", 78},  {"sm_90a", 80}, {"sm_90", 78},   {"sm_100f", 88}, {"sm_100", 86},
      {"sm_103", 88}, {"sm_110", 90}, {"sm_120f", 88}, {"sm_120", 87},  {"sm_121", 88}};
  for (const auto &[known, version] : firsts)
    if (target.starts_with(known)) return version;
  return 0;
}

void read_head(Words &words, ImageFacts &facts) {
  if (!words.accept(".version")) damaged("it is not PTX: it does not start with .version");
  const std::string_view version = words.take();
  const size_t dot = version.find('.');
  const auto major = parse_number<uint8_t>(version.substr(0, dot));
  const auto minor = parse_number<uint8_t>(dot == std::string_view::npos ? "" : version.substr(dot + 1));
  if (!major || !minor) damaged("its .version is not a number");
  set_ptx_version(*major, *minor, facts);
  if (!words.accept(".target") || !words.peek().starts_with("sm_")) damaged("it has no .target");
  facts.target = words.take();
  if (const uint32_t first = first_ptx(facts.target); *major * 10U + *minor < first)
    throw Error(BERTH_ERROR_INCOMPATIBLE, concat("its target, ", facts.target, ", does not exist in ", facts.version),
                concat("write .version ", first / 10, ".", first % 10, " or later"));
}

// Whether the word, which may have been cut short, begins something that only a ';' or a '}' can end.
bool declares(std::string_view word) {
  constexpr std::array<std::string_view, 10> words{".visible", ".weak",   ".extern", ".common", ".entry",
                                                   ".func",    ".global", ".const",  ".shared", ".section"};
  return std::ranges::any_of(words, [&](std::string_view whole) { return whole.starts_with(word); });
}

// ".param .u32 n", ".param .align 8 .b8 s[16]" or ".param .u64 .ptr .align 1 p"
Slot read_parameter(Words &words) {
  Slot slot;
  while (!words.done() && words.peek() != "," && words.peek() != ")") {
    const std::string_view word = words.take();
    const auto bits = word.size() > 2 && word[0] == '.' ? parse_number<uint8_t>(word.substr(2)) : std::nullopt;
    if (bits) {
      slot.size = *bits / 8U;
      if (word[1] != 'b') slot.is_float = word[1] == 'f';
    } else if (word == ".ptr") {
      slot.is_array = true;
    } else if (word == "[") {
      slot.size *= parse_number<uint16_t>(words.take()).value_or(0);
    }
  }
  return slot;
}

Size3 read_size(Words &words) {
  Size3 size{1, 1, 1};
  for (uint32_t &axis : size) {
    axis = parse_number<uint32_t>(words.take()).value_or(1);
    if (!words.accept(",")) break;
  }
  return size;
}

void read_entry(Words &words, ImageFacts &facts) {
  std::vector<Slot> slots;
  if (words.accept("(") && words.peek() != ")") {
    do slots.push_back(read_parameter(words));
    while (words.accept(","));
  }
  facts.slots = std::move(slots);
  while (!words.done() && words.peek() != "{" && words.peek() != ";") {
    const std::string_view word = words.take();
    if (word == ".reqntid") facts.group = read_size(words);
    if (word == ".maxntid") {
      const Size3 bounds = read_size(words);
      facts.max_group_threads = bounds[0] * bounds[1] * bounds[2];
    }
  }
  if (words.done()) damaged("it is truncated: its entry point has no body");
}

} // namespace

void set_ptx_version(uint32_t major, uint32_t minor, ImageFacts &facts) {
  facts.version = concat("PTX ", major, ".", minor);
  facts.api_version = first_cuda(major, minor);
}

bool is_ptx(Bytes bytes) { return Words(bytes).peek() == ".version"; }

ImageFacts read_ptx(Bytes bytes, Entry entry) {
  Words words(image_text(bytes));
  ImageFacts facts;
  read_head(words, facts);

  std::vector<std::string_view> entries;
  int64_t depth = 0;
  bool in_declaration = false;
  facts.is_empty = true;
  while (!words.done()) {
    const std::string_view word = words.take();
    depth += word == "{" ? 1 : word == "}" ? -1 : 0;
    if (depth != 0) continue;
    in_declaration = word != ";" && word != "}" && (in_declaration || declares(word) || word == "/");
    if (word == ".entry" || word == ".func" || word == ".global" || word == ".const") facts.is_empty = false;
    if (word != ".entry") continue;
    entries.push_back(words.take());
    if (entries.back() == entry) read_entry(words, facts);
  }
  if (depth != 0 || in_declaration || words.ended_in_comment())
    damaged("it is truncated: a block or a declaration is not closed");
  if (!entries.empty()) facts.first_entry = entries[0];
  if (entry && !facts.slots) no_such_entry(*entry, entries);
  return facts;
}

} // namespace berth
