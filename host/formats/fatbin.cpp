#include "formats/fatbin.h"

#include <lz4.h>
#include <zstd.h>

namespace berth {
namespace {

constexpr uint32_t magic = 0xBA55ED50;
constexpr uint16_t kind_ptx = 1, kind_cubin = 2;
constexpr uint64_t flag_lz4 = 0x2000, flag_zstd = 0x8000;

std::string decompress(Bytes header, Bytes payload, uint64_t &budget) {
  const auto flags = read<uint64_t>(header, 40);
  if ((flags & (flag_lz4 | flag_zstd)) == 0) return std::string(payload);
  const Bytes packed = part(payload, 0, read<uint32_t>(header, 16));
  const auto size = read<uint64_t>(header, 56);
  if (size > budget || packed.size() > max_fatbin_bytes)
    damaged(concat("it would take more than ", max_fatbin_bytes >> 20, " MiB once decompressed"));
  budget -= size;
  std::string bytes(size, '\0');
  const auto written = (flags & flag_zstd) != 0
                           ? ZSTD_decompress(bytes.data(), size, packed.data(), packed.size())
                           : static_cast<size_t>(LZ4_decompress_safe(
                                 packed.data(), bytes.data(), static_cast<int>(packed.size()), static_cast<int>(size)));
  if (written != size) damaged("it is damaged: a compressed image does not decompress");
  return bytes;
}

} // namespace

std::vector<FatbinImage> unpack_fatbin(Bytes bytes) {
  if (bytes.size() < 4 || read<uint32_t>(bytes, 0) != magic) damaged("it is not a fatbin");
  const Bytes entries = part(bytes, read<uint16_t>(bytes, 6), read<uint64_t>(bytes, 8));
  std::vector<FatbinImage> images;
  uint64_t budget = max_fatbin_bytes;
  for (uint64_t offset = 0; offset < entries.size();) {
    const Bytes header = part(entries, offset, read<uint32_t>(entries, offset + 4));
    const Bytes payload = part(entries, offset + header.size(), read<uint64_t>(header, 8));
    const auto kind = read<uint16_t>(header, 0);
    if (kind == kind_ptx || kind == kind_cubin)
      images.push_back({kind == kind_ptx ? "ptx" : "cubin", decompress(header, payload, budget)});
    offset += header.size() + payload.size();
  }
  if (images.empty()) damaged("it holds no cubin and no PTX");
  return images;
}

} // namespace berth
