#include "cli/temporary_folder.h"

#include "os/file.h"
#include "os/process.h"

#include <berth/sdk/error.hpp>

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

fs::path temporary_place() {
  const std::string chosen = os::environment("TMPDIR").value_or("");
  return fs::absolute(chosen.empty() ? "/tmp" : chosen);
}

} // namespace

std::string make_folder_in(const fs::path &parent, const char *prefix, const char *remedy) {
  std::string path = parent / concat(prefix, "-XXXXXX");
  if (mkdtemp(path.data()) == nullptr)
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("no temporary folder can be made in ", parent.string(), ": ", os::describe_errno(errno)),
                remedy);
  return path;
}

TemporaryFolder::TemporaryFolder(const char *prefix)
    : path(make_folder_in(temporary_place(), prefix, "set TMPDIR to another place")) {}

void TemporaryFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

} // namespace berth::cli
