#include "cli/temporary_folder.h"

#include "os/file.h"
#include "os/process.h"

#include <berth/sdk/error.hpp>

namespace berth::cli {
namespace {

namespace fs = std::filesystem;

std::string make_folder(const char *prefix) {
  const std::string chosen = os::environment("TMPDIR").value_or("");
  const fs::path parent = fs::absolute(chosen.empty() ? "/tmp" : chosen);
  std::string path = parent / concat(prefix, "-XXXXXX");
  if (mkdtemp(path.data()) == nullptr)
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("no temporary folder can be made in ", parent.string(), ": ", os::describe_errno(errno)),
                "set TMPDIR to another place");
  return path;
}

} // namespace

TemporaryFolder::TemporaryFolder(const char *prefix) : path(make_folder(prefix)) {}

void TemporaryFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

} // namespace berth::cli
