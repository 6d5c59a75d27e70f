#include "cli/parser.h"

#include "cli/spelling.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <algorithm>

namespace berth::cli {
namespace {

struct CallForManPage : CLI::Success {};

std::string full_name(const CLI::App &command) {
  return command.get_parent() != nullptr ? concat(command.get_parent()->get_name(), " ", command.get_name())
                                         : command.get_name();
}

std::string see_help(const CLI::App &command) { return concat("see `", full_name(command), " --help`"); }

std::vector<const CLI::App *> subcommands_of(const CLI::App &command) { return command.get_subcommands({}); }

std::vector<std::string> spellings_of(const CLI::Option &option) {
  std::vector<std::string> names;
  for (const std::string &name : option.get_snames()) names.push_back("-" + name);
  for (const std::string &name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

std::vector<std::string> option_names(const CLI::App &command) {
  std::vector<std::string> names;
  for (const CLI::Option *option : command.get_options())
    for (const std::string &name : spellings_of(*option)) names.push_back(name);
  return names;
}

Entry entry_for(const CLI::Option &option) {
  const bool repeats = option.get_expected_max() > 1;
  if (option.get_positional()) {
    std::string name = option.get_name();
    for (char &c : name) c = static_cast<char>(std::toupper(c));
    return {concat(name, repeats ? "..." : ""), option.get_description()};
  }
  const std::string type = option.get_type_name(), preset = option.get_default_str(); // "N:INT in [0 - 9]"
  const bool is_flag = option.get_items_expected_max() == 0;
  return {concat(join(spellings_of(option), ", "), is_flag ? "" : " " + type.substr(0, type.find(':'))),
          concat(option.get_description(), is_flag || preset.empty() ? "" : concat(" (default: ", preset, ")"),
                 repeats ? "; may be repeated" : "")};
}

[[noreturn]] void refuse_option(const CLI::App &command, const std::string &name) {
  const CLI::App &top = command.get_parent() != nullptr ? *command.get_parent() : command;
  std::vector<std::string> owners;
  for (const CLI::App *other : subcommands_of(top))
    if (std::ranges::contains(option_names(*other), name)) owners.push_back(other->get_name());
  if (std::ranges::contains(option_names(top), name)) owners.push_back(top.get_name() + " itself");
  std::string remedy = suggest(name, option_names(command));
  if (!owners.empty())
    remedy = &command == &top ? "put it after the command" : "it is an option of " + join(owners, ", ");
  throw Error(BERTH_ERROR_ARGUMENT, concat("`", full_name(command), "` has no option '", name, "'"),
              remedy.empty() ? see_help(command) : remedy);
}

[[noreturn]] void refuse_word(const CLI::App &command, const std::string &word) {
  if (word.size() > 1 && word[0] == '-') refuse_option(command, word.substr(0, word.find('=')));
  std::vector<std::string> names;
  for (const CLI::App *subcommand : subcommands_of(command)) names.push_back(subcommand->get_name());
  if (names.empty() || std::ranges::contains(names, word))
    throw Error(BERTH_ERROR_ARGUMENT, concat("'", word, "' is one argument too many"), see_help(command));
  throw Error(BERTH_ERROR_ARGUMENT, concat("there is no command named '", word, "'"),
              suggest_or_list(word, names, "commands"));
}

} // namespace

Parser::Parser(const std::string &program, Notes notes) : app("", program), notes_{{&app, std::move(notes)}} {
  app.set_help_flag("-h,--help", "Print the help");
  app.set_version_flag("--version", program + " " BERTH_VERSION, "Print the version");
  app.add_flag_callback("--man", [] { throw CallForManPage(); }, "Print the man page, in roff");
  app.require_subcommand(0, 1);
}

CLI::App &Parser::add_subcommand(const std::string &name, Notes notes) {
  CLI::App &subcommand = *app.add_subcommand(name);
  notes_.emplace(&subcommand, std::move(notes));
  return subcommand;
}

Page Parser::page_of(const CLI::App &command) const {
  Page page{full_name(command), "[OPTION...]", notes_.at(&command)};
  for (const CLI::Option *option : command.get_options()) {
    const Entry &entry = (option->get_positional() ? page.arguments : page.options).emplace_back(entry_for(*option));
    if (option->get_positional())
      page.operands += option->get_required() ? " " + entry.term : concat(" [", entry.term, "]");
    else if (option->get_required())
      page.operands += concat(" ", spellings_of(*option)[0], " ", split(entry.term).back());
  }
  for (const CLI::App *subcommand : subcommands_of(command)) page.subcommands.push_back(page_of(*subcommand));
  if (!page.subcommands.empty()) page.operands = "COMMAND [OPTION...]";
  return page;
}

const CLI::App &Parser::chosen() const { return app.get_subcommands().empty() ? app : *app.get_subcommands()[0]; }

void Parser::refuse_unknown_words() const {
  for (const CLI::App *command : {&app, &chosen()})
    for (const std::string &word : command->remaining())
      if (word != "--") refuse_word(*command, word);
}

bool Parser::parse(int argc, char **argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  const bool has_subcommands = !subcommands_of(app).empty();
  if (has_subcommands && !words.empty() && words[0] == "help") words[0] = "--help";
  std::ranges::reverse(words); // As CLI11 takes them.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp &) {
    std::fputs(help_text(page_of(chosen())).c_str(), stdout);
    return false;
  } catch (const CLI::CallForVersion &version) {
    std::puts(version.what());
    return false;
  } catch (const CallForManPage &) {
    std::fputs(man_page(page_of(app)).c_str(), stdout);
    return false;
  } catch (const CLI::ParseError &error) {
    // CLI11 looks at these last, though they cause its other complaints: a misspelt option's value passes for a file.
    refuse_unknown_words();
    const std::string_view message = error.what();
    throw Error(BERTH_ERROR_ARGUMENT, error.what(), !message.contains("; ") ? see_help(chosen()) : "");
  }
  if (has_subcommands && &chosen() == &app) throw Error(BERTH_ERROR_ARGUMENT, "a command is required", see_help(app));
  return true;
}

CLI::Validator one_of(const std::string &noun, const std::vector<std::string> &names) {
  const auto complaint = [noun, names](const std::string &value) {
    return std::ranges::contains(names, value)
               ? ""
               : concat("there is no ", noun, " named '", value, "'; ", suggest_or_list(value, names, noun + "s"));
  };
  return {complaint, ""};
}

} // namespace berth::cli
