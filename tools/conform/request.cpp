#include "request.h"

#include <berth/sdk/error.hpp>

#include <nlohmann/json.hpp>

namespace berth::conform {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, plugin, packs, rules, device, timeout_seconds, json)

Request Request::read(const char *text) { return nlohmann::json::parse(text).get<Request>(); }

std::string Request::text() const try {
  return nlohmann::json(*this).dump();
} catch (const nlohmann::json::type_error &) {
  throw Error(BERTH_ERROR_ARGUMENT, "a path or a rule's name is not UTF-8", "rename the file, or link to it");
}

} // namespace berth::conform
