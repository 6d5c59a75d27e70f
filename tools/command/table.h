// Text in aligned columns.
#pragma once

#include <string>
#include <vector>

namespace berth::command {

using Row = std::vector<std::string>;

// The first row is the heading. The last column is not padded, so it suits sentences.
void print_table(const std::vector<Row> &rows);

// With three digits and a unit: "41.2 us", "1.50 GiB".
std::string spell_seconds(double seconds);
std::string spell_bytes(double bytes);

} // namespace berth::command
