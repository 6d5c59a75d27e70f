// What makes a fake driver misbehave. An environment variable holds rules, separated by spaces:
//   WHEN=WHAT        WHEN is a function's name, NAME#N for its N-th call, #N for the N-th call of any, "load" or
//   "unload".
//                    WHAT is a result code, or crash, abort, exit, hang, print, babble, signals, flush, locale,
//                    setenv, cut or orphan.
//   WHEN=WHAT?FILE   Only while the file exists.
//   WHEN=WHAT!FILE   Likewise, and the file is then removed.
// Any other NAME=VALUE is a setting of that fake's own. If FAKE_TRACE names a file, each call adds a line to it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

class Script {
public:
  explicit Script(const char *variable);

  // Carries out the rule for this call, if there is one. Gives the code to fail with.
  std::optional<int> enter(const std::string &function);
  std::string setting(const std::string &name, const std::string &fallback = "") const;
  long number(const std::string &name, long fallback) const {
    return std::stol(setting(name, std::to_string(fallback)));
  }
  static void trace(const std::string &line);

private:
  std::map<std::string, std::string> rules_;
  std::map<std::string, long> calls_;
  std::mutex mutex_;
};
