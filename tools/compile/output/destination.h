// The files that the user asked for, which must cost no other.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace berth::compile {

// Throws if one of the outputs is an input or another output, under any name. Empty ones are passed over.
void check_destinations(const std::vector<std::string> &outputs, const std::set<std::string> &inputs);

// Replaces a file whole, through any link to it. A pipe or a device, such as /dev/stdout, is written to instead.
void write_destination(const std::string &path, std::string_view bytes);

} // namespace berth::compile
