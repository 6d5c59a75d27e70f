// Finds the drivers' manifests where the Vulkan loader does, by the rules of its LoaderDriverInterface.md.
#include "backend.h"

#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace berth::vulkan {
namespace {

namespace fs = std::filesystem;

std::string variable(const char *name, const std::string &fallback = {}) {
  const char *const value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

void add_manifests(const std::string &list, const char *subfolder, std::vector<fs::path> &manifests) {
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (fs::path(entry).extension() == ".json") manifests.emplace_back(entry);
    std::error_code not_a_folder;
    for (const fs::directory_entry &file : fs::directory_iterator(entry + subfolder, not_a_folder))
      if (file.path().extension() == ".json") manifests.push_back(file.path());
  }
}

} // namespace

void Instance::list_drivers(berth_driver_visitor visit, void *user) {
  std::vector<fs::path> manifests;
  if (const std::string chosen = variable("VK_DRIVER_FILES", variable("VK_ICD_FILENAMES")); !chosen.empty()) {
    add_manifests(chosen, "", manifests);
  } else {
    const std::string home = variable("HOME");
    add_manifests(variable("VK_ADD_DRIVER_FILES"), "", manifests);
    add_manifests(concat(variable("XDG_CONFIG_HOME", home + "/.config"), ":", variable("XDG_CONFIG_DIRS", "/etc/xdg"),
                         ":/etc:", variable("XDG_DATA_HOME", home + "/.local/share"), ":",
                         variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share")),
                  "/vulkan/icd.d", manifests);
  }
  std::ranges::sort(manifests);
  manifests.erase(std::unique(manifests.begin(), manifests.end()), manifests.end());
  // An implicit layer can take the loader down just as a driver can, and computing needs none.
  for (const fs::path &manifest : manifests)
    visit(user, manifest.c_str(),
          concat("VK_DRIVER_FILES=", manifest.string(), "\nVK_ICD_FILENAMES=", manifest.string(),
                 "\nVK_LOADER_LAYERS_DISABLE=~implicit~")
              .c_str());
}

} // namespace berth::vulkan
