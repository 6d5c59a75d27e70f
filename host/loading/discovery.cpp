#include "loading/discovery.h"

#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace fs = std::filesystem;
namespace {

std::error_code list_folder(const fs::path &folder, std::vector<FoundFile> &found) {
  std::error_code error;
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    paths.push_back(entry->path());
  std::ranges::sort(paths);
  for (const fs::path &path : paths) {
    found.push_back({path});
    if (path.extension() != ".so")
      found.back().problem.emplace(BERTH_ERROR_ARGUMENT, "its name does not end in .so", "rename it if it is a plugin");
  }
  return error;
}

} // namespace

std::vector<FoundFile> discover(std::string_view search_path, const fs::path &own_folder) {
  std::vector<FoundFile> found;
  std::vector<fs::path> seen;
  const auto search = [&](const fs::path &folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (error || std::ranges::contains(seen, real)) return error;
    seen.push_back(real);
    return list_folder(folder, found);
  };
  for (const fs::path folder : split(search_path, ":")) {
    // A relative path would make the working directory decide what code is loaded.
    if (!folder.is_absolute())
      found.push_back({folder, Error(BERTH_ERROR_ARGUMENT, "this entry of BERTH_PLUGIN_PATH is not an absolute path",
                                     "write the folder's full path, starting with /")});
    else if (const std::error_code error = search(folder))
      found.push_back(
          {folder, Error(BERTH_ERROR_ARGUMENT, "this entry of BERTH_PLUGIN_PATH cannot be searched: " + error.message(),
                         "name a folder that holds plugins")});
  }
  if (own_folder.is_absolute()) static_cast<void>(search(own_folder)); // Berth works without it.
  return found;
}

} // namespace berth
