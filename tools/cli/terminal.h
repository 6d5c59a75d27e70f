// What is written only to a terminal, and what must never reach one.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace berth::cli {

// Whether stdout or stderr is a terminal that takes escape sequences, and is not being read by a program.
bool is_watched(FILE *stream);

// Says that stdout is JSON. If it is a terminal, a program may be reading that terminal, stderr and all.
void expect_program_on_stdout();

enum class Style { plain = 0, heading = 1, bad = 31, good = 32, doubtful = 33 }; // ECMA-48's numbers.

// The text in that style if the stream is watched and NO_COLOR is unset or empty; otherwise the text itself.
std::string styled(FILE *stream, Style style, std::string_view text);

// With spaces for control characters: a file's name or a driver's message must not move the cursor.
std::string printable(std::string text);

// Throws if stdout cannot be written.
void flush_output();

// Writes "PROGRAM: MESSAGE; REMEDY" to stderr, after whatever has been written to stdout.
void complain(std::string_view program, std::string_view message, std::string_view remedy = {},
              Style style = Style::bad);

} // namespace berth::cli
