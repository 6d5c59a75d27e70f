// berth-helper PLUGIN: starts the plugin's driver, and reports its devices to the host that spawned it.
#include "loading/driver.h"
#include "loading/survey.h"
#include "os/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int argc, char **argv) {
  using namespace berth;
  FILE *const reply = fdopen(os::reply_descriptor, "w");
  if (argc != 2 || reply == nullptr) {
    std::fputs("berth-helper is started by libberth. To see this machine's devices, run: berth devices\n", stderr);
    return 2;
  }
  fcntl(os::reply_descriptor, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_PDEATHSIG, SIGKILL);

  Survey survey;
  const Log log;
  std::optional<Plugin> plugin;
  std::optional<Driver> driver;
  guard([&] { survey.devices = driver.emplace(plugin.emplace(std::filesystem::path(argv[1])), log).devices; },
        [&](berth_status code, const char *message, const char *remedy, bool) { survey.problem.emplace(code, message, remedy); });
  std::fflush(stdout);
  std::fputs(survey.write().c_str(), reply);
  std::fclose(reply);
  _exit(0); // The driver is not shut down: that takes time, and can only go wrong.
}
