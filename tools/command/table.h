// Text in aligned columns.
#pragma once

#include <string>
#include <vector>

namespace berth::command {

using Row = std::vector<std::string>;

// The first row is the heading. The last column is not padded, so it suits sentences. On a terminal, a cell
// in one of the columns `verdicts` is coloured by its first word, such as "fits" or "FAILED".
void print_table(const std::vector<Row> &rows, const std::vector<size_t> &verdicts = {});

// Prints it as one line, whatever characters it has.
void print_line(const std::string &text);

// With three digits and a unit: "41.2 us", "1.50 GiB".
std::string spell_seconds(double seconds);
std::string spell_bytes(double bytes);

} // namespace berth::command
