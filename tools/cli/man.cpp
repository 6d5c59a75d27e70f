#include "cli/page.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <cctype>

namespace berth::cli {
namespace {

// Left alone, roff would print these as typographic signs, which a shell does not take.
std::string escaped(std::string_view text) {
  std::string roff = "\\&";
  for (const char c : text) {
    switch (c) {
    case '\\': roff += "\\e"; break;
    case '-': roff += "\\-"; break;
    case '\'': roff += "\\(aq"; break;
    case '`': roff += "\\(ga"; break;
    case '^': roff += "\\(ha"; break;
    default: roff += c;
    }
  }
  return roff;
}

std::string bold(std::string_view text) { return concat("\\fB", escaped(text), "\\fR"); }

std::string entries(const std::vector<Entry> &list) {
  std::string roff;
  for (const Entry &entry : list) roff += concat(".TP\n", bold(entry.term), "\n", escaped(entry.meaning), "\n");
  return roff;
}

std::string synopsis(const Page &page) { return concat(bold(page.name), " ", escaped(page.operands), "\n"); }

std::string subsection(const Page &page) {
  return concat(".SS ", escaped(page.name), "\n", synopsis(page), ".PP\n", escaped(page.notes.summary), ".\n",
                escaped(page.notes.details), "\n", entries(page.arguments), entries(page.options), ".PP\nExamples:\n",
                entries(page.notes.examples), ".PP\nExit status:\n", entries(page.notes.statuses));
}

} // namespace

std::string man_page(const Page &page) {
  std::string title = page.name, summary = page.notes.summary;
  for (char &c : title) c = static_cast<char>(std::toupper(c));
  summary[0] = static_cast<char>(std::tolower(summary[0]));
  std::string roff = concat(".TH ", title, " 1 \"\" \"Berth " BERTH_VERSION "\" \"Berth Manual\"\n.nh\n.ad l\n",
                            ".SH NAME\n", page.name, " \\- ", summary, "\n.SH SYNOPSIS\n", synopsis(page));
  for (const Page &subcommand : page.subcommands) roff += ".br\n" + synopsis(subcommand);
  roff += concat(".SH DESCRIPTION\n", escaped(page.notes.details), "\n.SH OPTIONS\n", entries(page.arguments),
                 entries(page.options), page.subcommands.empty() ? "" : ".SH COMMANDS\n");
  for (const Page &subcommand : page.subcommands) roff += subsection(subcommand);
  roff += concat(".SH EXIT STATUS\n", entries(page.notes.statuses), ".SH ENVIRONMENT\n", entries(page.notes.variables),
                 ".SH EXAMPLES\n", entries(page.notes.examples), ".SH SEE ALSO\n");
  for (const std::string &other : page.notes.related) roff += concat(bold(other), "(1)\n");
  return roff;
}

} // namespace berth::cli
