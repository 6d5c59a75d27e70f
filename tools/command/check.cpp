// berth check: the GPU code in any binary, and whether it will run on a device.
#include "command.h"

namespace berth::command {

Action declare_check(CLI::App & /*subcommand*/) {
  return [](const Options &) -> Exit { throw Error(BERTH_ERROR_ARGUMENT, "check is not implemented"); };
}

} // namespace berth::command
