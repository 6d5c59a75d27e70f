// What a backend has to offer, and the form in which a helper process reports it.
#pragma once

#include "matching/description.h"

#include <berth/sdk/error.hpp>

#include <vector>

namespace berth {

struct Survey {
  // Empty unless `text` is a complete report.
  static std::optional<Survey> read(std::string_view text);
  std::string write() const;

  std::vector<Description> devices;
  std::optional<Error> problem; // Why there are none.
};

} // namespace berth
