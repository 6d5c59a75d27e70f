#include "formats/archive.h"

#include "signature/words.h"

#include <ar.h>

namespace berth {
namespace {

constexpr std::string_view thin_magic = "!<thin>\n";

template <size_t Size> Bytes field(Bytes header, size_t offset) {
  const Bytes text = header.substr(offset, Size);
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

uint64_t number(Bytes text) {
  const auto value = parse_number<uint64_t>(text);
  if (!value) damaged("it is damaged: a member's header has no valid size or name");
  return *value;
}

uint64_t big_endian(Bytes bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// An archive does not state its length, so only its index of symbols shows a cut between two members.
void check_index(Bytes index, size_t width, Bytes archive) {
  const uint64_t count = big_endian(part(index, 0, width));
  for (uint64_t i = 1; i <= count; ++i) part(archive, big_endian(part(index, i * width, width)), sizeof(ar_hdr));
}

} // namespace

bool is_archive(Bytes bytes) { return bytes.starts_with(ARMAG) || bytes.starts_with(thin_magic); }

std::vector<ArchiveMember> read_archive(Bytes bytes) {
  if (!is_archive(bytes)) damaged("it is not an archive");
  std::vector<ArchiveMember> members;
  Bytes long_names;
  for (uint64_t offset = SARMAG; offset < bytes.size();) {
    const Bytes header = part(bytes, offset, sizeof(ar_hdr));
    if (!header.ends_with(ARFMAG)) damaged(concat("it is damaged: no member starts at offset ", offset));
    Bytes name = field<sizeof ar_hdr::ar_name>(header, offsetof(ar_hdr, ar_name));
    const bool is_table = name == "/" || name == "//" || name == "/SYM64/";
    const bool is_elsewhere = bytes.starts_with(thin_magic) && !is_table;
    const uint64_t size = is_elsewhere ? 0 : number(field<sizeof ar_hdr::ar_size>(header, offsetof(ar_hdr, ar_size)));
    Bytes content = part(bytes, offset + header.size(), round_up(size, 2)).substr(0, size);
    offset += header.size() + round_up(size, 2);

    if (name == "//") long_names = content;
    else if (is_table) check_index(content, name == "/" ? 4 : 8, bytes);
    if (is_table) continue;
    if (name.starts_with("#1/")) { // BSD: the name comes first in the content.
      name = part(content, 0, number(name.substr(3)));
      content.remove_prefix(name.size());
    } else if (name.starts_with('/')) { // GNU: the name is in the table of long ones.
      name = long_names.substr(part(long_names, 0, number(name.substr(1, name.find_first_of(" /", 1) - 1))).size());
    }
    name = name.substr(0, max_name_bytes);
    name = name.substr(0, name.find_first_of(Bytes("\n\0", 2)));
    if (name.ends_with('/')) name.remove_suffix(1);
    members.push_back({name, is_elsewhere ? std::nullopt : std::optional(content)});
  }
  return members;
}

} // namespace berth
