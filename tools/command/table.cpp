#include "table.h"

#include "cli/terminal.h"
#include "signature/words.h"

#include <algorithm>
#include <array>
#include <format>
#include <print>

namespace berth::command {
namespace {

std::string with_unit(double value, double step, std::initializer_list<const char *> units) {
  const auto *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return std::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, *unit);
}

cli::Style style_of(std::string_view verdict) {
  const std::string_view word = verdict.substr(0, verdict.find_first_of(" :"));
  if (std::ranges::contains(std::array{"yes", "all", "chosen", "fits", "passed", "equal", "within"}, word))
    return cli::Style::good;
  if (std::ranges::contains(std::array{"no", "none", "rejected", "FAILED"}, word)) return cli::Style::bad;
  return std::ranges::contains(std::array{"some", "unknown", "skipped"}, word) ? cli::Style::doubtful
                                                                               : cli::Style::plain;
}

size_t width_of(const std::string &text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; }));
}

} // namespace

void print_table(const std::vector<Row> &rows, const std::vector<size_t> &verdicts) {
  std::vector<size_t> widths(rows.at(0).size());
  for (const Row &row : rows)
    for (size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  for (const Row &row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const cli::Style style = &row == rows.data()                       ? cli::Style::heading
                               : std::ranges::contains(verdicts, column) ? style_of(row[column])
                                                                         : cli::Style::plain;
      line += cli::styled(stdout, style, cli::printable(row[column]));
      if (column + 1 < row.size()) line.append(widths[column] + 2 - width_of(row[column]), ' ');
    }
    std::println("{}", line.erase(line.find_last_not_of(' ') + 1));
  }
}

void print_line(const std::string &text) { std::println("{}", cli::printable(text)); }

std::string spell_seconds(double seconds) { return with_unit(seconds * 1e9, 1000, {"ns", "us", "ms", "s"}); }
std::string spell_bytes(double bytes) { return with_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

} // namespace berth::command
