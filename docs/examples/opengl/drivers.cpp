// Finds the drivers where libglvnd does, so that the host can try each alone if they fail together.
#include "backend.h"

#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

namespace berth::opengl {

void Instance::list_drivers(berth_driver_visitor visit, void *user) {
  namespace fs = std::filesystem;
  const char *const named = secure_getenv("__EGL_VENDOR_LIBRARY_FILENAMES");
  const char *const folders = secure_getenv("__EGL_VENDOR_LIBRARY_DIRS");
  std::istringstream paths(named != nullptr     ? named
                           : folders != nullptr ? folders
                                                : "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d");
  std::set<std::string> files;
  for (std::string path; std::getline(paths, path, ':');) {
    if (named != nullptr) files.insert(path);
    std::error_code not_a_folder;
    for (const fs::directory_entry &entry : fs::directory_iterator(path, not_a_folder))
      if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  files.erase("");
  for (const std::string &file : files) visit(user, file.c_str(), ("__EGL_VENDOR_LIBRARY_FILENAMES=" + file).c_str());
}

} // namespace berth::opengl
