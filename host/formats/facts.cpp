#include "formats/facts.h"

#include "signature/words.h"

namespace berth {

std::optional<ImageFacts> read_facts(std::string_view format, Bytes bytes, Entry entry) {
  if (format == "cubin") return read_cubin(bytes, entry);
  if (format == "ptx") return read_ptx(bytes, entry);
  if (format == "spirv") return read_spirv(bytes, entry);
  if (format == "opencl-c") return read_opencl_c(bytes, entry);
  return std::nullopt;
}

void no_such_entry(std::string_view entry, const std::vector<std::string_view> &entries) {
  const bool mangled = std::ranges::any_of(entries, [](std::string_view name) { return name.starts_with("_Z"); });
  throw Error(BERTH_ERROR_INCOMPATIBLE,
              concat("it has no entry point named ", entry, entries.empty() ? "" : ", only " + join(entries, ", ")),
              mangled ? "declare the kernel extern \"C\"" : "");
}

} // namespace berth
