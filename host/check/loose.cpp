// Images in a binary's ordinary data, as bin2c, .incbin or include_bytes! leave them. They are known by how they
// start, and what then does not read as an image is taken for other data.
#include "check/collector.h"
#include "formats/elf.h"

#include <map>

namespace berth::checking {
namespace {

// Data that only looks like an image is rare. The limit keeps a file that is full of it from taking long.
constexpr int max_false_starts = 1000;

size_t locate(Bytes bytes, Bytes wanted, size_t from) {
  if (from >= bytes.size()) return Bytes::npos;
  const void *const found = memmem(bytes.data() + from, bytes.size() - from, wanted.data(), wanted.size());
  return found != nullptr ? static_cast<size_t>(static_cast<const char *>(found) - bytes.data()) : Bytes::npos;
}

class Search {
public:
  explicit Search(Collector &collector) : collector_(collector) {}

  void run(Bytes bytes) {
    struct Kind {
      Bytes start;
      size_t (Search::*take)(Bytes);
      size_t next = 0;
    };
    std::array<Kind, 3> kinds{
        {{fatbin_start, &Search::take_fatbin}, {ELFMAG "\2\1\1", &Search::take_cubin}, {ptx_start, &Search::take_ptx}}};
    // Block by block, so that the second and third searches find the data in the cache.
    for (size_t offset = 0; offset < bytes.size();) {
      const size_t end = offset + (256 << 10);
      for (Kind &kind : kinds) kind.next = locate(bytes.substr(0, end + kind.start.size()), kind.start, offset);
      while (true) {
        const Kind &first = *std::ranges::min_element(kinds, {}, &Kind::next);
        if (first.next >= end) break;
        offset = first.next + take(first.take, bytes.substr(first.next));
        for (Kind &kind : kinds)
          if (kind.next < offset) kind.next = locate(bytes.substr(0, end + kind.start.size()), kind.start, offset);
      }
      offset = std::max(offset, end);
    }
  }

private:
  static constexpr Bytes ptx_start = ".version ";

  // How many bytes to go on by.
  size_t take(size_t (Search::*reader)(Bytes), Bytes rest) {
    const size_t before = modules().size();
    try {
      return std::max<size_t>((this->*reader)(rest), 1);
    } catch (const Error &) {
      modules().resize(before);
      if (collector_.is_full()) throw;
      if (++false_starts_ > max_false_starts) damaged(concat("it has more than ", max_false_starts, " damaged images"));
      return 1;
    }
  }

  size_t take_fatbin(Bytes rest) {
    Fatbin fatbin = read_fatbin(rest);
    if (fatbin.entries.empty()) return 0;
    collector_.add_fatbin(std::move(fatbin.entries), modules());
    return fatbin.size;
  }

  size_t take_cubin(Bytes rest) {
    if (!is_cubin(rest)) return 0;
    return add(collector_.read_image("cubin", rest.substr(0, Elf(rest).size)));
  }

  // Not every language ends a string with a NUL, so the text ends with its last block.
  size_t take_ptx(Bytes rest) {
    if (locate(rest.substr(0, 256), ".target", 0) == Bytes::npos) return 0;
    Bytes text = rest.substr(0, std::min(locate(rest, ptx_start, 1), size_t{max_ptx_bytes}));
    const auto is_text = [](unsigned char c) { return (c >= ' ' && c < 127) || (c >= '\t' && c <= '\r'); };
    text = text.substr(0, static_cast<size_t>(std::ranges::find_if_not(text, is_text) - text.begin()));
    if (locate(text, ".entry", 0) == Bytes::npos) return 0;
    const size_t last = text.rfind("\n}");
    return add(collector_.read_image("ptx", text.substr(0, last != Bytes::npos ? last + 2 : text.rfind('}') + 1)));
  }

  // The program chooses among these by itself. Those with the same first kernel are taken for one module.
  size_t add(FoundImage found) {
    const size_t size = found.size;
    if (found.facts.is_empty) return size;
    const auto [place, is_new] = by_entry_.try_emplace(found.facts.first_entry, modules().size());
    if (is_new) modules().push_back({collector_.member});
    modules()[place->second].images.push_back(std::move(found));
    return size;
  }

  std::vector<Module> &modules() { return collector_.contents.modules; }

  Collector &collector_;
  std::map<std::string, size_t> by_entry_;
  int false_starts_ = 0;
};

} // namespace

void add_loose_images(Collector &collector, Bytes bytes) { Search(collector).run(bytes); }

} // namespace berth::checking
