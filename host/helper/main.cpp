// berth-helper PLUGIN PARENT VERSION serve|rehearse: starts the plugin's driver, reports its devices to the host that
// spawned it, and then either serves as that host's worker until it is killed, or shuts the driver down and exits as a
// program would.
#include "helper/server.h"
#include "helper/witness.h"
#include "loading/survey.h"
#include "os/child.h"
#include "signature/words.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

namespace {

using namespace berth;

void reply(const std::string &text) {
  std::fflush(nullptr); // So that the host has seen all that the driver printed.
  if (dprintf(os::reply_descriptor, "%s", text.c_str()) < 0) _exit(1);
}

std::vector<InstalledDriver> list_drivers(const Plugin &plugin) {
  std::vector<InstalledDriver> drivers;
  const auto add = [](void *list, const char *name, const char *setting) {
    static_cast<decltype(drivers) *>(list)->push_back({name, setting});
  };
  ErrorBuffer ignored; // Without the list, the drivers are only judged together.
  if (const auto list = backend_of(plugin).list_drivers) list(add, &drivers, &ignored);
  return drivers;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 5 || fcntl(os::reply_descriptor, F_SETFD, FD_CLOEXEC) != 0 ||
      fcntl(os::shared_descriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("berth-helper is started by libberth. To see this machine's devices, run: berth devices\n", stderr);
    return 2;
  }
  const rlimit no_core{0, 0}; // A crash here is expected, and must not litter the program's folder.
  setrlimit(RLIMIT_CORE, &no_core);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);

  Survey survey;
  const Log log;
  std::optional<Plugin> plugin;
  std::shared_ptr<Driver> driver;
  const auto start = [&] {
    os::end_with_parent(parse_number<pid_t>(argv[2]).value_or(0));
    if (argv[3] != std::string_view(BERTH_VERSION))
      throw Error(BERTH_ERROR_DRIVER,
                  concat("the helper is from Berth ", BERTH_VERSION, ", and libberth from ", argv[3]),
                  "restart the program, or reinstall Berth");
    helper::install_witness();
    const os::ProcessState before;
    survey.drivers = list_drivers(plugin.emplace(std::filesystem::path(argv[1])));
    reply(survey.write_drivers());
    // The traits are empty so that nothing the driver does is undone.
    driver = std::make_shared<Driver>(backend_of(*plugin), Driver::options_for(log), Driver::Traits{});
    survey.devices = driver->devices;
    survey.changed_signals = before.changed_signals();
    for (const std::string &change : before.changes()) survey.changes.push_back("changes " + change);
  };
  survey.problem = failure_of(start);
  guard(
      [&] {
        reply(survey.write_result());
        if (driver == nullptr) return;
        if (argv[4] == std::string_view("serve")) helper::serve(*driver);
        driver.reset();
        std::exit(0);
      },
      [](berth_status, const char *message, const char *, bool) { std::fputs(message, stderr); });
  _exit(0); // A driver that did not start is not shut down: that can only go wrong.
}
