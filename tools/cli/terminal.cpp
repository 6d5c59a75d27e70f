#include "cli/terminal.h"

#include "os/process.h"

#include <berth/sdk/error.hpp>

#include <unistd.h>

#include <algorithm>

namespace berth::cli {
namespace {
bool is_stdout_json = false;
}

bool is_watched(FILE *stream) {
  static const std::string kind = os::environment("TERM").value_or("");
  static const bool out_is_terminal = isatty(STDOUT_FILENO) != 0, err_is_terminal = isatty(STDERR_FILENO) != 0;
  if (kind.empty() || kind == "dumb" || (is_stdout_json && out_is_terminal)) return false;
  return stream == stdout ? out_is_terminal : err_is_terminal;
}

void expect_program_on_stdout() { is_stdout_json = true; }

std::string styled(FILE *stream, Style style, std::string_view text) {
  if (style == Style::plain || text.empty() || !is_watched(stream) || !os::environment("NO_COLOR").value_or("").empty())
    return std::string(text);
  return concat("\033[", static_cast<int>(style), "m", text, "\033[0m");
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return text;
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(BERTH_ERROR_ARGUMENT, "the output cannot be written");
}

void complain(std::string_view program, std::string_view message, std::string_view remedy, Style style) {
  std::fflush(stdout);
  const std::string line =
      concat(styled(stderr, style, concat(program, ":")), " ", message, remedy.empty() ? "" : "; ", remedy, "\n");
  std::fputs(line.c_str(), stderr);
}

} // namespace berth::cli
