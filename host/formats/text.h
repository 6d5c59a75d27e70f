// Text files, as editors and shells save them.
#pragma once

#include "formats/bytes.h"

namespace berth {

inline bool is_utf16(Bytes bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

// As UTF-8 without a byte-order mark. PowerShell's `>` writes UTF-16, which is known by its mark.
std::string decode_text(Bytes bytes);

// The text of an image as a driver reads it, up to its first NUL. Throws ERROR_INCOMPATIBLE if it is UTF-16.
std::string_view image_text(Bytes bytes);

} // namespace berth
