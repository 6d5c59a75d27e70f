// What BERTH_TRACE records. An event is described only if there is a file, so with none each costs one test.
#pragma once

#include "loading/log.h"
#include "os/process.h"

#include <variant>
#include <vector>

namespace berth {

class TraceFile;

class Trace {
public:
  struct Event {
    const char *category;
    std::string name;
    std::vector<std::pair<const char *, std::variant<std::string, uint64_t>>> details = {};
  };

  // An event that lasts as long as this does. `describe` is called at its end.
  template <class Describe> class Span {
  public:
    Span(const Trace &trace, Describe describe) : trace_(trace), describe_(describe) {
      if (trace.is_on()) [[unlikely]]
        start_ = os::Clock::now();
    }
    Span(const Span &) = delete;
    Span &operator=(const Span &) = delete;
    ~Span() { trace_.add(describe_, start_); }

  private:
    const Trace &trace_;
    Describe describe_;
    os::Clock::time_point start_;
  };

  // An empty path turns it off. Throws ERROR_ARGUMENT if the file cannot be used. A rank keeps what is in it, since
  // another may have ended already.
  Trace(const std::filesystem::path &path, bool is_rank, const Log &log);

  bool is_on() const { return file_ != nullptr; }

  // An event from `start` until now, or with no start, an instant. It goes on this thread's track, or on that of a
  // helper process.
  template <class Describe>
  void add(const Describe &describe, os::Clock::time_point start = {}, int helper = 0) const noexcept {
    if (is_on()) [[unlikely]]
      write(std::cref(describe), start, helper);
  }

private:
  [[gnu::cold]] void write(const std::function<Event()> &describe, os::Clock::time_point start,
                           int helper) const noexcept;

  TraceFile *file_ = nullptr;
  const Log &log_;
};

} // namespace berth
