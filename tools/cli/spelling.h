// Suggestions for misspelt names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth::cli {

// "did you mean 'NAME'?", for the first of the names that are nearest to `typed`. Empty if none is near enough to have
// been meant. Case does not count.
std::string suggest(std::string_view typed, const std::vector<std::string> &names);

// That, or else "the PLURAL are A, B, C".
std::string suggest_or_list(std::string_view typed, const std::vector<std::string> &names, std::string_view plural);

} // namespace berth::cli
