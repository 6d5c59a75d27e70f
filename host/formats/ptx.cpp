#include "formats/facts.h"
#include "signature/words.h"

namespace berth {
namespace {

// The first CUDA release whose driver compiles this PTX, from the release history in the PTX ISA manual.
uint32_t first_cuda(uint32_t major, uint32_t minor) {
  if (major == 8 && minor >= 6) ++minor; // CUDA 12.6 kept PTX 8.5.
  if (major < 7) return 0;               // Older than any driver that Berth runs on.
  return (major + 4) * 1000 + minor * 10;
}

void read_version(std::string_view word, ImageFacts &facts) {
  const size_t dot = word.find('.');
  const auto major = parse_number<uint8_t>(word.substr(0, dot));
  const auto minor = parse_number<uint8_t>(dot == std::string_view::npos ? "" : word.substr(dot + 1));
  if (!major || !minor) damaged("its .version is not a number");
  facts.version = concat("PTX ", word);
  facts.api_version = first_cuda(*major, *minor);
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

ImageFacts read_ptx(Bytes bytes, std::string_view entry) {
  Words words(bytes.substr(0, bytes.find('\0')));
  if (!words.accept(".version")) damaged("it is not PTX: it does not start with .version");
  ImageFacts facts;
  read_version(words.take(), facts);
  if (!words.accept(".target") || !words.peek().starts_with("sm_")) damaged("it has no .target");
  facts.target = words.take();

  std::vector<std::string_view> entries;
  int64_t depth = 0;
  while (!words.done()) {
    const std::string_view word = words.take();
    depth += word == "{" ? 1 : word == "}" ? -1 : 0;
    if (word != ".entry") continue;
    entries.push_back(words.take());
    if (entries.back() == entry) read_entry(words, facts);
  }
  if (depth != 0 || words.ended_in_comment()) damaged("it is truncated: a block is not closed");
  if (!facts.slots) no_such_entry(entry, entries);
  return facts;
}

} // namespace berth
