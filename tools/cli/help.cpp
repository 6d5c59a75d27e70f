#include "cli/page.h"
#include "cli/terminal.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth::cli {
namespace {

constexpr size_t line_width = 80;

// Goes on from `line`, and starts each further line as far in as that is long.
std::string wrapped(std::string line, std::string_view text) {
  const size_t indent = line.size();
  std::string lines;
  for (const std::string &word : split(text)) {
    if (line.size() > indent && line.size() + 1 + word.size() > line_width)
      lines += std::exchange(line, std::string(indent, ' ')) + "\n";
    line += concat(line.size() > indent ? " " : "", word);
  }
  return lines + line + "\n";
}

std::string heading(const char *title) { return concat("\n", styled(stdout, Style::heading, title)); }

std::string section(const char *title, const std::vector<Entry> &entries) {
  size_t widest = 0;
  for (const Entry &entry : entries) widest = std::max(widest, entry.term.size());
  std::string text = entries.empty() ? "" : heading(title) + "\n";
  for (const Entry &entry : entries)
    text += wrapped(concat("  ", entry.term, std::string(widest + 2 - entry.term.size(), ' ')), entry.meaning);
  return text;
}

} // namespace

std::string help_text(const Page &page) {
  std::vector<Entry> subcommands;
  subcommands.reserve(page.subcommands.size());
  for (const Page &subcommand : page.subcommands)
    subcommands.push_back({split(subcommand.name).back(), subcommand.notes.summary});
  std::string text =
      concat(wrapped("", page.notes.summary + "."), heading("Usage:"), " ", page.name, " ", page.operands, "\n\n",
             wrapped("", page.notes.details), section("Commands:", subcommands), section("Arguments:", page.arguments),
             section("Options:", page.options), heading("Examples:"), "\n");
  for (const Entry &example : page.notes.examples)
    text += concat("  ", example.term, "\n", wrapped("      ", example.meaning));
  return concat(text, section("Exit status:", page.notes.statuses), "\n`man ", split(page.name)[0],
                "` also lists the environment variables.\n");
}

} // namespace berth::cli
