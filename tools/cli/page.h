// What there is to say of a program or a subcommand. Its --help and its man page are both written from this.
#pragma once

#include <string>
#include <vector>

namespace berth::cli {

struct Entry {
  std::string term, meaning;
};

// What the declarations of the options do not tell.
struct Notes {
  std::string summary;         // One line, with no full stop.
  std::string details;         // A paragraph.
  std::vector<Entry> examples; // Each is a command for the shell, and what it does.
  std::vector<Entry> statuses;
  std::vector<Entry> variables = {};
  std::vector<std::string> related = {}; // Other man pages, of section 1.
};

struct Page {
  std::string name;     // "berth run"
  std::string operands; // What follows the name: "[OPTION...] KERNEL"
  Notes notes;
  std::vector<Entry> arguments = {}, options = {};
  std::vector<Page> subcommands = {};
};

// For stdout, in 80 columns. It leaves the variables to the man page.
std::string help_text(const Page &page);

// In roff, with the subcommands.
std::string man_page(const Page &page);

} // namespace berth::cli
