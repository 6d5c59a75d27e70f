// Finding plugin files.
#pragma once

#include <berth/sdk/error.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace berth {

struct FoundFile {
  std::filesystem::path path;
  std::optional<Error> problem = {}; // Why it is not worth opening.
};

// Everything in the folders of `search_path`, and then in `own_folder`; within a folder, by name.
std::vector<FoundFile> discover(std::string_view search_path, const std::filesystem::path &own_folder);

} // namespace berth
