// A command line, with its help, its man page, and suggestions for what is misspelt in it.
#pragma once

#include "cli/page.h"

#include <CLI/CLI.hpp>

#include <map>

namespace berth::cli {

// Declare the options on `app` and on its subcommands. The help shows an option's type_name as its value, and an
// argument's name in capitals.
class Parser {
public:
  Parser(const std::string &program, Notes notes);

  CLI::App &add_subcommand(const std::string &name, Notes notes);

  // False if it has printed the help, the version or the man page, and nothing is left to do. Throws ERROR_ARGUMENT.
  bool parse(int argc, char **argv);

  CLI::App app;

private:
  Page page_of(const CLI::App &command) const;
  const CLI::App &chosen() const;
  void refuse_unknown_words() const;

  std::map<const CLI::App *, Notes> notes_;
};

// For an option whose value is one of `names`, each of which is a `noun`.
CLI::Validator one_of(const std::string &noun, const std::vector<std::string> &names);

} // namespace berth::cli
