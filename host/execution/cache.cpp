#include "execution/cache.h"

#include "os/file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <map>

namespace berth {
namespace fs = std::filesystem;
namespace {

constexpr size_t digest_size = 32;
constexpr uintmax_t max_folder_bytes = 256 << 20;
constexpr std::string_view extension = ".entry";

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

// An entry is its checksum and then its bytes. A driver may crash on anything less: PoCL 3.1 does on a short binary.
std::string Cache::find(const std::string &key) const try {
  const fs::path file = folder_ / concat(key, extension);
  // The first exception of a process takes longer than a small call does from start to end.
  if (std::error_code ignored; !is_on() || !fs::exists(file, ignored)) return {};
  const std::string entry(os::MappedFile(file).bytes());
  std::string bytes = entry.substr(std::min(entry.size(), digest_size));
  return entry.starts_with(digest({key, bytes})) ? bytes : "";
} catch (const std::exception &) {
  return {};
}

void Cache::store(const std::string &key, std::string_view bytes) const try {
  if (!is_on()) return;
  // A driver runs what is in here, so nobody else may put anything in.
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  os::replace_file(folder_ / concat(key, extension), concat(digest({key, bytes}), bytes));
  prune();
} catch (const std::exception &error) {
  log_.write(BERTH_LOG_INFO, "nothing is kept in ", folder_.string(), ": ", error.what());
}

void Cache::prune() const {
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
