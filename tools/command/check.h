// What `berth check` prints for a file that it could read.
#pragma once

#include "command.h"

namespace berth::command {

// Without `every_image`, equal images share a row.
void print_check(const std::string &file, const berth_check_result &result, bool every_image);

Json to_json(const berth_check_result &result);

} // namespace berth::command
