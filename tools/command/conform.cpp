// berth conform: hands over to berth-conform, which calls a plugin directly and so needs more than the public API.
#include "command.h"
#include "os/file.h"

#include <unistd.h>

namespace berth::command {

Exit hand_over_to_conform(const Options &options) {
  conform::Request request = options.conform;
  request.json = options.json;
  const std::string program = own_folder() / "berth-conform", text = request.text();
  execl(program.c_str(), program.c_str(), text.c_str(), nullptr);
  throw Error(BERTH_ERROR_ARGUMENT, concat(program, " cannot start: ", os::describe_errno(errno)), "reinstall Berth");
}

} // namespace berth::command
