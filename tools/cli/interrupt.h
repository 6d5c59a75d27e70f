// Tidying up when the program is ended by Ctrl-C, a hang-up or `kill`.
#pragma once

#include <functional>
#include <list>

namespace berth::cli {

// While this lives, such a signal first has `tidy` called, on another thread, and then ends the program as it would
// have. A signal that the program was started to ignore stays ignored.
class OnInterrupt {
public:
  explicit OnInterrupt(std::function<void()> tidy);
  OnInterrupt(const OnInterrupt &) = delete;
  OnInterrupt &operator=(const OnInterrupt &) = delete;
  ~OnInterrupt();

private:
  std::list<std::function<void()>>::iterator place_;
};

} // namespace berth::cli
