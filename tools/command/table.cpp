#include "table.h"

#include <fmt/format.h>

#include <algorithm>

namespace berth::command {
namespace {

std::string with_unit(double value, double step, std::initializer_list<const char *> units) {
  const auto *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, *unit);
}

// A file's name or a driver's message must not move the cursor.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return text;
}

size_t width_of(const std::string &text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; }));
}

} // namespace

void print_table(const std::vector<Row> &rows) {
  std::vector<size_t> widths(rows.at(0).size());
  for (const Row &row : rows)
    for (size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  for (const Row &row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column)
      line += printable(row[column]) +
              std::string(column + 1 < row.size() ? widths[column] + 2 - width_of(row[column]) : 0, ' ');
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string spell_seconds(double seconds) { return with_unit(seconds * 1e9, 1000, {"ns", "us", "ms", "s"}); }
std::string spell_bytes(double bytes) { return with_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

} // namespace berth::command
