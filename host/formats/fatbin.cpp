// NVIDIA does not document this format. A layout that has not been seen is "unknown", never a rejection.
#include "formats/fatbin.h"

#include <lz4.h>
#include <zstd.h>

namespace berth {
namespace {

constexpr uint16_t kind_ptx = 1, kind_cubin = 2, kind_lto = 8, entry_version = 0x101;
constexpr uint64_t flag_lz4 = 0x2000, flag_zstd = 0x8000, flag_specific = 0x100000, flag_family = 0x200000;

[[noreturn]] void too_large() {
  damaged(concat("it would take more than ", max_fatbin_bytes >> 20, " MiB once decompressed"));
}

FatbinEntry unknown_entry(Bytes payload, const char *what, uint32_t number) {
  FatbinEntry entry;
  entry.facts.unknown = concat(what, ", ", number, ", is not one that Berth knows");
  entry.size = payload.size();
  return entry;
}

// A cubin's header has its ELF layout, but not its toolkit. Layout 7 ended with CUDA 12, which had layout 8 only
// from sm_100 on.
void bound_toolkit(uint16_t layout, uint32_t architecture, FatbinEntry &entry) {
  entry.certain_from = layout <= 7 ? 12000 : 13000;
  if (layout > 8) entry.facts.unknown = concat("its ELF layout, version ", layout, ", is not one that Berth knows");
  if (layout != 8 || architecture >= 100) return;
  entry.facts.api_version = 13000;
  entry.facts.version = "code from CUDA 13";
}

FatbinEntry read_entry(Bytes header, Bytes payload) {
  const auto kind = read<uint16_t>(header, 0), version = read<uint16_t>(header, 2);
  if (version != entry_version) return unknown_entry(payload, "the version of its header", version);
  if (kind != kind_ptx && kind != kind_cubin && kind != kind_lto) return unknown_entry(payload, "its kind", kind);

  const auto minor = read<uint16_t>(header, 24), major = read<uint16_t>(header, 26);
  const auto packed_size = read<uint32_t>(header, 16), architecture = read<uint32_t>(header, 28);
  const auto flags = read<uint64_t>(header, 40);
  FatbinEntry entry;
  entry.format = kind == kind_ptx ? "ptx" : kind == kind_cubin ? "cubin" : "lto-ir";
  // A cubin for a family runs where a plain one does, and NVIDIA's tools name the two alike.
  const bool is_family = (flags & flag_family) != 0 && kind != kind_cubin;
  entry.facts.target = concat("sm_", architecture, (flags & flag_specific) != 0 ? "a" : is_family ? "f" : "");
  if (kind == kind_ptx) set_ptx_version(major, minor, entry.facts);
  if (kind == kind_cubin) bound_toolkit(minor, architecture, entry);
  if (kind == kind_lto) entry.facts.unknown = "it has yet to be linked, by nvcc or nvJitLink";
  const Bytes source = header.substr(std::min<size_t>(read<uint32_t>(header, 32), header.size()),
                                     std::min<size_t>(read<uint32_t>(header, 36), max_name_bytes));
  entry.source = source.substr(0, source.find_last_not_of(' ') + 1);

  entry.compression = (flags & flag_zstd) != 0 ? "zstd" : (flags & flag_lz4) != 0 ? "lz4" : "";
  entry.payload = entry.compression.empty() ? payload : part(payload, 0, packed_size);
  entry.size = entry.compression.empty() ? payload.size() : read<uint64_t>(header, 56);
  if (std::max<uint64_t>(entry.size, payload.size()) > max_fatbin_bytes) too_large();
  if (entry.compression.empty() && packed_size != 0) {
    entry.compression = "unknown";
    entry.facts.unknown = "it is compressed in a way that Berth does not know";
  }
  return entry;
}

} // namespace

std::string FatbinEntry::unpack(uint64_t &budget) const {
  if (size > budget) too_large();
  budget -= size;
  if (compression.empty()) return std::string(payload);
  // Before any memory is taken for a size that the payload cannot have. LZ4 shrinks by 255 to 1 at most.
  const uint64_t most =
      compression == "zstd" ? ZSTD_getFrameContentSize(payload.data(), payload.size()) : payload.size() * 255;
  const auto fail = [] { damaged("it is damaged: a compressed image does not decompress"); };
  if (size > most || most == ZSTD_CONTENTSIZE_ERROR) fail();
  std::string bytes(size, '\0');
  const auto written =
      compression == "zstd"
          ? ZSTD_decompress(bytes.data(), size, payload.data(), payload.size())
          : static_cast<size_t>(LZ4_decompress_safe(payload.data(), bytes.data(), static_cast<int>(payload.size()),
                                                    static_cast<int>(size)));
  if (written != size) fail();
  return bytes;
}

Fatbin read_fatbin(Bytes bytes) {
  if (!is_fatbin(bytes)) damaged("it is not a fatbin");
  // Where it ends is then not known either.
  if (const auto version = read<uint16_t>(bytes, 4); version != 1)
    return {{unknown_entry(bytes, "the version of its fatbin", version)}, bytes.size()};
  const auto start = read<uint16_t>(bytes, 6);
  if (start < 16) damaged("it is damaged: a fatbin's header is too short");
  const Bytes entries = part(bytes, start, read<uint64_t>(bytes, 8));
  Fatbin fatbin{{}, start + entries.size()};
  for (uint64_t offset = 0; offset < entries.size();) {
    if (fatbin.entries.size() == max_fatbin_entries)
      damaged(concat("it has more than ", max_fatbin_entries, " images in one fatbin"));
    const Bytes header = part(entries, offset, read<uint32_t>(entries, offset + 4));
    const Bytes payload = part(entries, offset + header.size(), read<uint64_t>(header, 8));
    fatbin.entries.push_back(read_entry(header, payload));
    offset += header.size() + payload.size();
  }
  return fatbin;
}

std::vector<FatbinImage> unpack_fatbin(Bytes bytes) {
  std::vector<FatbinEntry> entries = read_fatbin(bytes).entries;
  const std::string cause = entries.empty() ? "" : entries[0].facts.unknown;
  std::erase_if(entries, [](const FatbinEntry &entry) { return !entry.can_unpack(); });
  if (entries.empty())
    damaged(concat("it holds no cubin and no PTX", cause.empty() ? "" : ", only another image: ", cause));
  uint64_t total = 0, budget = max_fatbin_bytes;
  for (const FatbinEntry &entry : entries) total += entry.size;
  if (total > budget) too_large();
  std::vector<FatbinImage> images;
  images.reserve(entries.size());
  for (const FatbinEntry &entry : entries) images.push_back({std::string(entry.format), entry.unpack(budget)});
  return images;
}

} // namespace berth
