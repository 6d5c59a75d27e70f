#include "execution/cache.h"

#include "os/file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <map>

namespace berth {
namespace fs = std::filesystem;
namespace {

constexpr size_t digest_size = 32;
constexpr uintmax_t max_folder_bytes = 256 << 20;
constexpr std::string_view extension = ".code";

} // namespace

std::string digest(std::initializer_list<std::string_view> parts) {
  XXH128_hash_t hash{};
  for (const std::string_view part : parts) {
    const std::array<XXH128_hash_t, 2> chain{hash, XXH3_128bits(part.data(), part.size())};
    hash = XXH3_128bits(chain.data(), sizeof chain);
  }
  std::string text;
  for (size_t digit = 0; digit < digest_size; ++digit)
    text += "0123456789abcdef"[(digit < 16 ? hash.high64 : hash.low64) >> 4 * (digit % 16) & 15];
  return text;
}

CodeCache::CodeCache(fs::path folder, std::string_view backend, const Description &device, const Log &log)
    : folder_(std::move(folder)),
      device_(digest({BERTH_VERSION, backend, device.name, device.driver, device.target, device.features})), log_(log) {
}

std::string CodeCache::key(const Image &image) const {
  return digest({device_, image.format, image.entry, image.bytes});
}

// An entry is its checksum and then the code. A driver may crash on anything less: PoCL 3.1 does on a short binary.
std::string CodeCache::find(const Image &image) const try {
  const std::string name = key(image), entry(os::MappedFile(folder_ / concat(name, extension)).bytes());
  std::string code = entry.substr(std::min(entry.size(), digest_size));
  return entry.starts_with(digest({name, code})) ? code : "";
} catch (const std::exception &) {
  return {};
}

void CodeCache::store(const Image &image, std::string_view code) const try {
  const std::string name = key(image);
  // A driver runs what is in here, so nobody else may put anything in.
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  os::replace_file(folder_ / concat(name, extension), concat(digest({name, code}), code));
  prune();
} catch (const std::exception &error) {
  log_.write(BERTH_LOG_INFO, "compiled code is not kept in ", folder_.string(), ": ", error.what());
}

void CodeCache::prune() const {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder_))
    if (entry.path().extension() == extension && entry.path().stem().native().size() == digest_size &&
        entry.is_regular_file())
      newest_first.emplace(entry.last_write_time(), entry);
  uintmax_t total = 0;
  for (const auto &[time, entry] : newest_first)
    if ((total += entry.file_size()) > max_folder_bytes) fs::remove(entry);
}

} // namespace berth
