#include "cli/progress.h"

#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "os/process.h"

#include <berth/sdk/error.hpp>

#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>

namespace berth::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Drawing is rare enough not to show in what `berth bench` times.
constexpr std::chrono::milliseconds delay{500}, period{200};
constexpr const char *erase_line = "\r\033[K";

// A job in the background would draw over the shell's prompt.
bool is_in_background() {
  const pid_t owner = tcgetpgrp(STDERR_FILENO);
  return owner > 0 && owner != getpgrp();
}

// A line that wraps cannot be erased, so room is left for an echoed "^C". No character has more columns than bytes.
std::string cut_to_fit(std::string text) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int columns = window.ws_col != 0 ? window.ws_col : 80;
  size_t end = std::min<size_t>(text.size(), std::max(columns - 3, 0));
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.erase(end);
}

} // namespace

class Progress::Line {
public:
  explicit Line(std::string task) : task_(std::move(task)) {}
  ~Line() {
    end();
    thread_.join();
  }

  void set_task(std::string text) {
    const std::lock_guard lock(mutex_);
    task_ = std::move(text);
    step_.clear();
  }

  void set_step(std::string text) {
    const std::lock_guard lock(mutex_);
    step_ = std::move(text);
  }

private:
  void keep_drawing() {
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex_);
    for (auto pause = delay; !ended_.wait_for(lock, pause, [this] { return has_ended_; }); pause = period) {
      if (is_in_background()) continue;
      const auto seconds = std::chrono::floor<std::chrono::seconds>(Clock::now() - start).count();
      const std::string text = concat("[", seconds, " s] ", task_, step_.empty() ? "" : ": ", step_);
      std::fputs((erase_line + cut_to_fit(printable(text))).c_str(), stderr);
      is_drawn_ = true;
    }
  }

  void end() {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    ended_.notify_one();
    if (std::exchange(is_drawn_, false) && !is_in_background()) std::fputs(erase_line, stderr);
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::string task_, step_;
  bool is_drawn_ = false, has_ended_ = false;
  OnInterrupt on_interrupt_{[this] { end(); }};
  std::thread thread_ = os::start_thread([this] { keep_drawing(); });
};

Progress::Progress(std::string task) {
  // A log has stderr to itself.
  if (!is_watched(stderr) || !os::environment("BERTH_LOG").value_or("").empty()) return;
  line_ = std::make_unique<Line>(std::move(task));
  current_ = line_.get();
}

Progress::~Progress() { current_ = nullptr; }

void Progress::task(std::string text) {
  if (current_ != nullptr) current_->set_task(std::move(text));
}

void Progress::step(std::string text) {
  if (current_ != nullptr) current_->set_step(std::move(text));
}

std::string position(size_t index, size_t count) { return concat(index + 1, " of ", count); }

} // namespace berth::cli
