// JSON whose numbers are all meant to be whole.
#pragma once

#include <nlohmann/json.hpp>

namespace berth {

// Any other number becomes null, and so an error wherever it is read. nlohmann would cast it to an integer, which is
// undefined for a large one.
inline nlohmann::json parse_json(std::string_view text) {
  nlohmann::json json = nlohmann::json::parse(text);
  for (std::vector<nlohmann::json *> pending{&json}; !pending.empty();) {
    nlohmann::json &next = *pending.back();
    pending.pop_back();
    if (next.is_number_float()) next = nullptr;
    if (!next.is_structured()) continue;
    for (nlohmann::json &inner : next) pending.push_back(&inner);
  }
  return json;
}

} // namespace berth
