// Events in the JSON trace event format.
#include "trace/trace.h"

#include "trace/file.h"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <cerrno>

namespace berth {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json &event) { return event.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string naming(const char *kind, int thread, const std::string &name) {
  return text_of({{"ph", "M"}, {"name", kind}, {"pid", getpid()}, {"tid", thread}, {"args", {{"name", name}}}});
}

double microseconds(os::Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

} // namespace

Trace::Trace(const std::filesystem::path &path, bool is_rank, const Log &log) : log_(log) {
  if (path.empty()) return;
  about(concat("BERTH_TRACE is '", path.native(), "'"), [&] {
    file_ = &TraceFile::at(path, is_rank);
    file_->append(naming("process_name", getpid(), program_invocation_short_name));
  });
}

void Trace::write(const std::function<Event()> &describe, os::Clock::time_point start, int helper) const noexcept {
  const os::Clock::time_point end = os::Clock::now();
  const auto append = [&] {
    const Event event = describe();
    const bool is_span = start != os::Clock::time_point();
    Json json{{"ph", is_span ? "X" : "i"},
              {"cat", event.category},
              {"name", event.name},
              {"pid", getpid()},
              {"tid", helper != 0 ? helper : gettid()},
              {"ts", microseconds((is_span ? start : end).time_since_epoch())}};
    if (is_span) json["dur"] = microseconds(end - start);
    for (const auto &[key, value] : event.details)
      json["args"][key] = std::visit([](const auto &held) { return Json(held); }, value);
    if (helper != 0) file_->append(naming("thread_name", helper, "berth-helper"));
    file_->append(text_of(json));
  };
  guard(append, [&](berth_status, const char *message, const char *, bool) {
    guard([&] { log_.write(BERTH_LOG_WARNING, "the trace ends here: ", message); }, [](auto...) {});
  });
}

} // namespace berth
