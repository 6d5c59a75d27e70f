// Whether an image fits a device, with the reason.
#pragma once

#include <string>

namespace berth {

struct Verdict {
  enum Kind { fits, unknown, rejected };

  const char *word() const { return kind == fits ? "fits" : kind == unknown ? "unknown" : "rejected"; }

  Kind kind = fits;
  const char *code = "fits"; // docs/selection.md lists them.
  std::string reason;
};

inline Verdict reject(const char *code, std::string reason) { return {Verdict::rejected, code, std::move(reason)}; }

} // namespace berth
