// What a driver has to offer, and the form in which a helper process reports it.
#pragma once

#include "matching/description.h"

#include <berth/sdk/error.hpp>

#include <vector>

namespace berth {

// One installed driver (ICD), as list_drivers gives it.
struct InstalledDriver {
  std::string name, setting;
};

struct Survey {
  // A report is lines of JSON, which the helper writes as it learns more. This takes in all that are whole.
  static Survey read(std::string_view report);
  std::string write_drivers() const;
  std::string write_result() const;
  // The helper's last words: the library in which it crashed, hung or exited, and whether that is a kernel's code.
  // They are written from a signal handler, so they are a plain line: this mark, '0' or '1', and the path.
  static constexpr char fault_mark = '!';

  std::vector<InstalledDriver> drivers;
  bool is_complete = false;
  std::vector<Description> devices;
  std::optional<Error> problem;     // Why there are none.
  std::vector<std::string> changes; // What the driver did to its process.
  std::vector<int> changed_signals;
  std::string faulty_library;
  bool fault_is_kernels = false;
};

} // namespace berth
