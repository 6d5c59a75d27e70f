// The prose of `berth --help` and of berth(1).
#pragma once

#include "cli/page.h"

namespace berth::command::manual {

cli::Notes berth(), devices(), kernels(), explain(), run(), verify(), bench(), check(), conform();

} // namespace berth::command::manual
