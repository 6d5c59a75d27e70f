#include "cli/spelling.h"

#include "matching/filter.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <numeric>

namespace berth::cli {
namespace {

// How many characters must be added, dropped, changed, or swapped with their neighbour.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1), above = row, two_above = row;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// An option's dashes would make any two short options look alike.
std::string letters_of(std::string_view name) {
  return normalise_name(name.substr(std::min(name.find_first_not_of('-'), name.size())));
}

} // namespace

std::string suggest(std::string_view typed, const std::vector<std::string> &names) {
  const std::string word = letters_of(typed);
  const size_t most_edits = word.size() / 3;
  const std::string *best = nullptr;
  size_t least = SIZE_MAX;
  for (const std::string &name : names) {
    const std::string known = letters_of(name);
    // One that is the start of the other was cut short or spelt out, as "hist" and "benchmark" are.
    const bool shares_start =
        std::min(word.size(), known.size()) >= 3 && (known.starts_with(word) || word.starts_with(known));
    const size_t edits = edit_distance(word, known);
    if ((edits > most_edits && !shares_start) || edits >= least) continue;
    best = &name;
    least = edits;
  }
  return best != nullptr ? concat("did you mean '", *best, "'?") : "";
}

std::string suggest_or_list(std::string_view typed, const std::vector<std::string> &names, std::string_view plural) {
  const std::string suggestion = suggest(typed, names);
  return !suggestion.empty() ? suggestion : concat("the ", plural, " are ", join(names, ", "));
}

} // namespace berth::cli
