// A line on stderr that says what a long run is doing.
#pragma once

#include <memory>
#include <string>

namespace berth::cli {

// The line appears once this has lived for half a second, and only if stderr is watched. It is erased with this, or if
// the program is interrupted. There is one at a time, and nothing may be printed while it lives.
class Progress {
public:
  explicit Progress(std::string task);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  // These name the next task, and say how far it has come. They do nothing if there is no line.
  static void task(std::string text);
  static void step(std::string text);

private:
  class Line;

  std::unique_ptr<Line> line_;
  static inline Line *current_ = nullptr;
};

// "3 of 10", for the one at `index`.
std::string position(size_t index, size_t count);

} // namespace berth::cli
