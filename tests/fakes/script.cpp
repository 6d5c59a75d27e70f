#include "script.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstring>
#include <sstream>

namespace {

[[noreturn]] void hang() {
  for (;;) pause();
}

std::optional<int> carry_out(const std::string &action) {
  if (action == "crash") std::raise(SIGSEGV);
  else if (action == "abort") std::abort();
  else if (action == "exit") std::exit(7);
  else if (action == "hang") hang();
  else if (action == "print") std::puts("fake driver says hello"), std::fputs("fake driver complains\n", stderr);
  else if (action == "babble") dprintf(3, "{\"devices\": [{\"name\": \"half"), _exit(0);
  else if (action == "signals") std::signal(SIGPIPE, [](int) {});
  else if (action == "flush") std::fesetround(FE_TOWARDZERO);
  else if (action == "locale") std::setlocale(LC_ALL, "C.UTF-8");
  else if (action == "setenv") setenv("FAKE_WAS_HERE", "1", 1);
  else if (action == "cut") std::strtok(std::getenv("FAKE_LIST"), ":");
  else if (action != "orphan") return std::stoi(action);
  else if (fork() == 0) Script::trace("orphan"), hang();
  return std::nullopt;
}

} // namespace

Script::Script(const char *variable) {
  const char *const text = std::getenv(variable);
  std::istringstream words(text != nullptr ? text : "");
  for (std::string word; words >> word;) rules_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  if (rules_.contains("load")) carry_out(rules_["load"]);
  if (rules_.contains("unload"))
    on_exit([](int, void *action) { carry_out(static_cast<char *>(action)); }, strdup(rules_["unload"].c_str()));
}

std::optional<int> Script::enter(const std::string &function) {
  trace(function);
  std::unique_lock lock(mutex_);
  const std::string names[] = {function + "#" + std::to_string(++calls_[function]), "#" + std::to_string(++calls_[""]),
                               function};
  lock.unlock();
  for (const std::string &name : names) {
    const std::string rule = setting(name);
    const size_t mark = rule.find_first_of("?!");
    const char *const file = mark != std::string::npos ? rule.c_str() + mark + 1 : nullptr;
    if (!rule.empty() && (file == nullptr || (rule[mark] == '?' ? access(file, F_OK) : unlink(file)) == 0))
      return carry_out(rule.substr(0, mark));
  }
  return std::nullopt;
}

std::string Script::setting(const std::string &name, const std::string &fallback) const {
  const auto found = rules_.find(name);
  return found != rules_.end() ? found->second : fallback;
}

void Script::trace(const std::string &line) {
  const char *const path = std::getenv("FAKE_TRACE");
  const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (file < 0) return;
  dprintf(file, "%d %s %s\n", getpid(),
          program_invocation_short_name == std::string("berth-helper") ? "helper" : "program", line.c_str());
  close(file);
}
