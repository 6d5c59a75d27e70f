#include "parsers.h"

#include "check/result.h"
#include "formats/archive.h"
#include "language/ir.h"
#include "loading/manifest.h"
#include "loading/survey.h"
#include "signature/words.h"

#include <sys/mman.h>
#include <unistd.h>

namespace test {
namespace {

using namespace berth;
using namespace berth::checking;

void require(bool holds, const char *property) {
  if (!holds) throw std::logic_error(property);
}

// A driver that is newer never makes the answer worse.
void read_file(Bytes bytes) {
  Contents contents = read_contents(bytes, {});
  static const Machine older = machine_with_targets("sm_86", "11.8"), newer = machine_with_targets("sm_86", "");
  const std::vector<DeviceAnswer> answers{judge(contents, older.devices[0]), judge(contents, newer.devices[0])};
  for (size_t i = 0; i < contents.modules.size(); ++i)
    require(answers[1].modules[i].verdict.kind <= answers[0].modules[i].verdict.kind, "a newer driver loads less");
  const Result result(contents, answers, overall(answers), "");
  require(result.image_count != 0, "a file without images was accepted");
}

void read_members(Bytes bytes) {
  for (const ArchiveMember &member : read_archive(bytes))
    require(!member.bytes || member.bytes->end() <= bytes.end(), "a member lies outside its archive");
}

// Selection and `berth check` read the same requirements.
template <ImageFacts (*read)(Bytes, Entry)> void read_image(Bytes bytes) {
  const ImageFacts whole = read(bytes, std::nullopt);
  try {
    const ImageFacts entry = read(bytes, whole.first_entry);
    require(entry.target == whole.target && entry.api_version == whole.api_version, "two readings differ");
  } catch (const Error &) { // Selection asks more of an image.
  }
}

void read_entries(Bytes bytes) {
  uint64_t budget = 1 << 20;
  for (const FatbinEntry &entry : read_fatbin(bytes).entries)
    if (entry.can_unpack()) require(entry.unpack(budget).size() == entry.size, "an image has another size than stated");
  unpack_fatbin(bytes);
}

void read_manifest(Bytes bytes) {
  const Manifest manifest = Manifest::read(bytes);
  const std::string written = manifest.write();
  require(Manifest::read(written).write() == written, "a manifest does not read back as written");
}

void read_signature(Bytes bytes) {
  const Signature signature = Signature::parse(bytes);
  require(Signature::parse(signature.text).same_as(signature), "a signature's own spelling means something else");
}

void read_survey(Bytes bytes) {
  const Survey survey = Survey::read(bytes);
  if (!survey.is_complete) damaged("it is incomplete");
  require(Survey::read(survey.write_result()).devices.size() == survey.devices.size(), "a survey does not read back");
}

void read_filter(Bytes bytes) {
  const Filter filter(bytes);
  require(Filter(filter.text).tier_of("cuda", 1, BERTH_DISCRETE_GPU) == filter.tier_of("cuda", 1, BERTH_DISCRETE_GPU),
          "a filter's own spelling means something else");
}

void read_report(Bytes bytes) {
  const size_t devices = machine_in_report(bytes, Filter("")).devices.size();
  require(machine_in_report(bytes, Filter("gpu")).devices.size() <= devices, "a filter adds devices");
}

// The targets, and on a second line the driver.
void read_targets(Bytes bytes) {
  const size_t end = std::min(bytes.find('\n'), bytes.size());
  for (const NamedDevice &device : machine_with_targets(bytes.substr(0, end), bytes.substr(end)).devices)
    require(machine_with_targets(device.id, "").devices.at(0).id == device.id, "a target does not read back");
}

void read_kernel_source(Bytes bytes) {
  // The language's include would read files that are no part of the test.
  if (bytes.contains("include")) damaged("it includes a file");
  const os::Descriptor file(memfd_create("source", MFD_CLOEXEC));
  require(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "the source cannot be written");
  compile::Program program;
  program.read(concat("/proc/self/fd/", file.get()));
  for (const compile::KernelSource &source : program.kernels) {
    const compile::Header header = compile::read_header(program, source);
    if (source.body) compile::lower(program, source, header, header.gpu_tile.value_or(Size3{64, 1, 1}));
  }
}

constexpr Parser table[] = {{"file", ".o .so .a .fatbin .lto .cubin .ptx .spv .cl", read_file},
                            {"archive", ".a", read_members},
                            {"fatbin", ".fatbin", read_entries},
                            {"cubin", ".cubin", read_image<read_cubin>},
                            {"ptx", ".ptx", read_image<read_ptx>},
                            {"spirv", ".spv", read_image<read_spirv>},
                            {"opencl-c", ".cl", read_image<read_opencl_c>},
                            {"manifest", ".manifest", read_manifest},
                            {"signature", ".signature", read_signature},
                            {"survey", ".survey", read_survey},
                            {"filter", ".filter", read_filter},
                            {"report", ".json", read_report},
                            {"targets", ".targets", read_targets},
                            {"language", ".berth", read_kernel_source}};

} // namespace

bool Parser::accepts(std::string_view bytes) const try {
  read(bytes);
  return true;
} catch (const Error &) {
  return false;
}

std::span<const Parser> parsers() { return table; }

} // namespace test
