// Finds the drivers where either loader does. ocl-icd takes a file or a library in OCL_ICD_VENDORS. Khronos's, which
// the CUDA toolkit brings, takes only a folder there, and libraries in OCL_ICD_FILENAMES. So a driver is named in both.
#include "backend.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace berth::opencl {

void Instance::list_drivers(berth_driver_visitor visit, void *user) {
  namespace fs = std::filesystem;
  const auto add = [&](const std::string &name, const std::string &library) {
    if (!library.empty())
      visit(user, name.c_str(), concat("OCL_ICD_VENDORS=", name, "\nOCL_ICD_FILENAMES=", library).c_str());
  };
  const char *const listed = secure_getenv("OCL_ICD_FILENAMES"), *const chosen = secure_getenv("OCL_ICD_VENDORS");
  std::istringstream libraries(listed != nullptr ? listed : "");
  for (std::string library; std::getline(libraries, library, ':');) add(library, library);

  std::vector<fs::path> files;
  std::error_code not_a_folder; // Then it names one driver, which is alone already.
  for (const fs::directory_entry &entry :
       fs::directory_iterator(chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors", not_a_folder))
    if (entry.path().extension() == ".icd") files.push_back(entry.path());
  std::ranges::sort(files);
  for (const fs::path &file : files) {
    std::string library;
    std::getline(std::ifstream(file), library);
    add(file, library);
  }
}

} // namespace berth::opencl
