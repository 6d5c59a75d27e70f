// The files that this process is made of.
#pragma once

#include <filesystem>

namespace berth::os {

// The executable or shared library that holds a function or a static variable. Throws ERROR_ARGUMENT if none does.
std::filesystem::path file_holding(const void *address);

} // namespace berth::os
