#include "loading/manifest.h"

#include "formats/json.h"
#include "matching/description.h"
#include "signature/words.h"

#include <utility>

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VisibilityRule, variable, vendor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BackendManifest, kinds, formats, priority, probe, remedy, visibility,
                                                shares, dlpack_devices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Image, kernel, format, target, entry, variant, features, priority,
                                                convention, group, tile, index_bits, takes_base, assertions,
                                                accumulates)

namespace {

using Json = nlohmann::json;

constexpr uint32_t max_text_bytes = 16 << 20;

berth_manifest_header read_header(Bytes bytes) {
  const auto header = read<berth_manifest_header>(bytes, 0);
  if (header.magic != BERTH_MANIFEST_MAGIC) damaged("its manifest is damaged: the magic number is wrong");
  if (header.abi_major != BERTH_ABI_MAJOR)
    throw Error(BERTH_ERROR_INCOMPATIBLE,
                concat("it was built for plugin ABI ", header.abi_major, ".", header.abi_minor,
                       ", and this Berth has ABI ", BERTH_ABI_MAJOR, ".", BERTH_ABI_MINOR),
                "rebuild it against this Berth, or use the Berth that it came with");
  if (header.text_size > max_text_bytes)
    damaged(concat("its manifest has more than ", max_text_bytes >> 20, " MiB of text"));
  return header;
}

void check(const Manifest &manifest) {
  // The name goes into device ids, and so into BERTH_DEVICES.
  if (manifest.name.empty() || manifest.name[0] == '-' || manifest.name == "gpu" ||
      manifest.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
    damaged(concat("its name, '", manifest.name, "', must be lower-case letters, digits, '_' and '-', and not 'gpu'"));
  if (!manifest.backend) return;
  if (manifest.backend->kinds.empty() || manifest.backend->formats.empty())
    damaged(concat("its manifest has a backend without the key \"",
                   manifest.backend->kinds.empty() ? "kinds" : "formats", "\", or with nothing in it"));
  for (const std::string &kind : manifest.backend->kinds)
    if (kind_named(kind) == 0) damaged(concat("its manifest has the unknown kind of device '", kind, "'"));
}

Image read_image(const Json &json, Bytes payload) {
  auto image = json.get<Image>();
  if (json.contains("function")) {
    image.function = json["function"].get<uint32_t>();
    return image;
  }
  const auto offset = json.at("offset").get<uint64_t>();
  image.bytes = part(payload, offset, json.at("size").get<uint64_t>());
  if (offset % 8 != 0 || read<char>(payload, offset + image.bytes.size()) != '\0')
    damaged("its manifest has an image that is not aligned to 8 bytes or not followed by a NUL");
  return image;
}

} // namespace

uint32_t BackendManifest::kind_bits() const {
  uint32_t bits = 0;
  for (const std::string &kind : kinds) bits |= 1U << kind_named(kind);
  return bits;
}

Bytes Manifest::bytes_at(const berth_manifest_header *header) {
  const auto *const start = reinterpret_cast<const char *>(header);
  const berth_manifest_header checked = read_header({start, sizeof *header});
  return {start, sizeof checked + checked.text_size + checked.payload_size};
}

Manifest Manifest::read(Bytes bytes) {
  const berth_manifest_header header = read_header(bytes);
  const Bytes text = part(bytes, sizeof header, header.text_size);
  return parse(text.substr(0, text.find('\0')), part(bytes, sizeof header + text.size(), header.payload_size));
}

Manifest Manifest::parse(std::string_view text, Bytes payload) try {
  const Json json = parse_json(text);
  Manifest manifest;
  manifest.text = text;
  manifest.name = json.at("name").get<std::string>();
  if (json.contains("backend")) manifest.backend = json["backend"].get<BackendManifest>();
  check(manifest);
  if (json.contains("kernels"))
    for (const Json &signature : json["kernels"])
      manifest.kernels.push_back(Signature::parse(signature.get<std::string>()));
  if (const bool is_chained = json.value("chained", false); json.contains("images")) {
    Json keys = Json::object();
    for (const Json &image : json["images"]) {
      keys.erase("function");
      if (is_chained) keys.update(image);
      manifest.images.push_back(read_image(is_chained ? keys : image, payload));
    }
  }
  for (const Image &image : manifest.images)
    if (std::ranges::count(manifest.kernels, image.kernel, &Signature::name) != 1)
      damaged(concat("its manifest has an image of '", image.kernel, "', and not exactly one signature for it"));
  return manifest;
} catch (const Json::exception &error) {
  damaged(concat("its manifest is damaged: ", error.what()));
}

std::string Manifest::write() const {
  Json json{{"name", name}, {"chained", true}};
  if (backend) json["backend"] = *backend;
  for (const Signature &kernel : kernels) json["kernels"].push_back(kernel.text);
  Json before = Image{};
  before.erase("convention");
  std::string payload;
  for (const Image &image : images) {
    Json entry = image;
    // The text is parsed at every start, so it says only what differs from the image before.
    const Json known = std::exchange(before, entry);
    for (const auto &[key, value] : known.items())
      if (entry[key] == value) entry.erase(key);
    if (image.function) {
      entry["function"] = *image.function;
    } else {
      entry.update({{"offset", payload.size()}, {"size", image.bytes.size()}});
      payload += image.bytes;
      payload.resize(round_up(payload.size() + 1, 8));
    }
    json["images"].push_back(std::move(entry));
  }
  std::string padded = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  padded.resize(round_up(padded.size(), 8));
  const berth_manifest_header header{BERTH_MANIFEST_MAGIC, BERTH_ABI_MAJOR, BERTH_ABI_MINOR,
                                     static_cast<uint32_t>(padded.size()), payload.size()};
  return concat(Bytes(reinterpret_cast<const char *>(&header), sizeof header), padded, payload);
}

} // namespace berth
