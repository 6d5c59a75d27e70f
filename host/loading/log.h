// Where a runtime's log goes: to the program's callback, to stderr if BERTH_LOG asks, or nowhere.
#pragma once

#include <berth/sdk/error.hpp>

namespace berth {

class Log {
public:
  Log() = default;
  Log(berth_log_sink sink, void *user) : sink_(sink), user_(user), level_(BERTH_LOG_DEBUG) {}
  // `level` is a value of BERTH_LOG. Throws ERROR_ARGUMENT if it names no level.
  static Log to_stderr(std::string_view level);

  template <class... Parts> void write(uint32_t level, const Parts &...parts) const {
    if (level <= level_) sink_(user_, level, concat(parts...).c_str());
  }

private:
  berth_log_sink sink_ = nullptr;
  void *user_ = nullptr;
  uint32_t level_ = 0;
};

} // namespace berth
