// Whether an image can run on a device: a pure function of their descriptions.
#pragma once

#include "matching/description.h"
#include "matching/image.h"
#include "matching/verdict.h"

namespace berth {

bool loads_format(const Description &device, std::string_view format);

// Why an image cannot run on a device.
struct Shortfall {
  const char *code; // As in Verdict.
  std::string cause, remedy;
};

// The device loads the image's format. Without a signature, the limits on arguments are not checked.
std::optional<Shortfall> find_shortfall(const Signature *signature, const Image &image, const ImageFacts &facts,
                                        std::string_view id, const Description &device);
// The verdict on an image without a shortfall.
Verdict accept(const Image &image, const ImageFacts &facts, std::string_view id);

// An api_version, as "12.4".
std::string spell_version(uint32_t version);

// The device loads the image's format. `facts` are inspect()'s.
Verdict match(const Signature &signature, const Image &image, const ImageFacts &facts, std::string_view id,
              const Description &device);

// Of two images that fit a device, the one with the greater preference is used.
std::array<int64_t, 3> preference(const Image &image, const ImageFacts &facts);

} // namespace berth
