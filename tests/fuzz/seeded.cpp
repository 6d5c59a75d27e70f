// seeded FOLDER: the fuzzers' quick stand-in. Each parser must accept its samples, refuse some damaged copies of them,
// and keep its properties on all.
#include "parsers.h"

#include "os/file.h"
#include "signature/words.h"

#include <print>
#include <random>
#include <set>

namespace {

namespace fs = std::filesystem;

constexpr int copies = 2000;

std::string damage(std::string bytes, std::minstd_rand &random) {
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    // A binary format has most of its structure at its two ends.
    const size_t near = random() % std::min<size_t>(bytes.size(), 1024), length = 1 + random() % 8;
    const size_t at = std::array<size_t, 3>{near, bytes.size() - 1 - near, random() % bytes.size()}[random() % 3];
    switch (random() % 5) {
    case 0: bytes[at] = static_cast<char>(random()); break;
    case 1: bytes.replace(at, length, length, '\xFF'); break;
    case 2: bytes.replace(at, length, length, '\0'); break;
    case 3: bytes.erase(at, length); break;
    default: bytes.insert(at, bytes.substr(random() % bytes.size(), length));
    }
  }
  return bytes;
}

void try_sample(const test::Parser &parser, const fs::path &path) {
  const std::string whole(berth::os::MappedFile(path).bytes());
  if (!parser.accepts(whole)) throw std::logic_error("the sample itself is refused");
  std::minstd_rand random(1);
  int refused = 0;
  for (int i = 0; i < copies; ++i) refused += parser.accepts(damage(whole, random)) ? 0 : 1;
  if (refused == 0) throw std::logic_error("no damaged copy is refused");
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  const std::set<fs::path> samples(fs::directory_iterator(argv[1]), {});
  int tried = 0, failed = 0;
  for (const test::Parser &parser : test::parsers()) {
    const int before = tried;
    for (const fs::path &path : samples) {
      if (!std::ranges::contains(berth::split(parser.extensions), path.extension().string())) continue;
      ++tried;
      try {
        try_sample(parser, path);
      } catch (const std::exception &error) {
        ++failed;
        std::println("{} FAILED on {}: {}", parser.name, path.string(), error.what());
      }
    }
    if (tried == before) std::println("{} is skipped: the compiler of its samples is not installed", parser.name);
  }
  return failed != 0 ? 1 : tried == 0 ? 77 : 0;
}
