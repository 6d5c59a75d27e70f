// What `berth conform` prints.
#pragma once

#include "supervisor.h"

namespace berth::conform {

void print_as_json(const std::string &plugin, const Supervisor &outcome, bool ok);
void print_as_text(const Supervisor &outcome);

} // namespace berth::conform
