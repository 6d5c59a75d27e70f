// A static library, as GNU or BSD `ar` writes it.
#pragma once

#include "formats/bytes.h"

#include <optional>
#include <vector>

namespace berth {

struct ArchiveMember {
  std::string_view name;
  std::optional<Bytes> bytes; // Empty in a thin archive, where the name is a path from the archive's folder.
};

bool is_archive(Bytes bytes);

// Throws ERROR_INCOMPATIBLE if it is damaged.
std::vector<ArchiveMember> read_archive(Bytes bytes);

} // namespace berth
