#include "formats/text.h"

#include <boost/locale/encoding_utf.hpp>

#include <bit>

namespace berth {

std::string decode_text(Bytes bytes) {
  if (!is_utf16(bytes)) return std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (bytes.size() % 2 != 0) damaged("it is truncated: it ends within a UTF-16 character");
  std::u16string units(bytes.size() / 2 - 1, u'\0');
  std::memcpy(units.data(), bytes.data() + 2, bytes.size() - 2);
  if (read<char16_t>(bytes, 0) != u'\uFEFF')
    for (char16_t &unit : units) unit = std::byteswap(unit);
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string_view image_text(Bytes bytes) {
  if (is_utf16(bytes)) throw Error(BERTH_ERROR_INCOMPATIBLE, "it is UTF-16, which no driver reads", "save it as UTF-8");
  return bytes.substr(0, bytes.find('\0'));
}

} // namespace berth
