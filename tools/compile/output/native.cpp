// The options of a `native` or `reference` statement.
#include "formats/text.h"
#include "output/pack.h"
#include "signature/words.h"

#include <algorithm>

namespace berth::compile {
namespace {

std::vector<std::string> words_of(const Option &option) {
  std::vector<std::string> words;
  for (const Node &argument : option.arguments) {
    const Token &word = argument.token;
    if (argument.kind != Node::name) word.fail("expected a word, or text in quotes");
    words.emplace_back(word.kind == Token::string ? word.unquoted() : word.text);
  }
  return words;
}

// Without messages of its own, a native image reports the kernel's assertions, by their numbers.
std::vector<std::string> assertions_of(const Option &option, const Unit &unit) {
  std::vector<std::string> messages = words_of(option);
  for (std::string &message : messages) message = concat(option.name.place(), ": assertion failed: ", message);
  if (messages.empty() && unit.gpu) messages = unit.gpu->assertions;
  if (messages.empty())
    option.name.fail("the kernel has no assertions; name the image's own, as in asserts (\"the index is in range\")");
  return messages;
}

} // namespace

Native read_native(const Program &program, const NativeSource &source, const Unit &unit) {
  const std::string extension = source.path.extension();
  const bool is_cpp = extension == ".cpp";
  if (!is_cpp && (source.is_reference || !std::ranges::contains(std::array{".cu", ".cl", ".comp"}, extension)))
    source.file.fail(source.is_reference ? "a reference is a .cpp file"
                                         : "a native source is a .cu, .cl, .comp or .cpp file");
  if ((is_cpp || extension == ".cu") && is_utf16(read_file(source.path)))
    source.file.fail("this file is UTF-16, which its compiler does not read; save it as UTF-8");
  Native native{source, concat(unit.signature().name, "-native", unit.natives.size()), {}};
  Image &image = native.image;
  image.kernel = unit.signature().name;
  image.entry = extension == ".comp" ? "main" : image.kernel;
  image.variant = "native";
  image.priority = native_priority;
  image.index_bits = is_cpp ? 64 : 32;
  image.group = is_cpp ? Size3{1, 1, 1} : Size3{};
  image.tile = is_cpp ? Size3{1024, 1, 1} : Size3{};
  for (const Option &option : source.options) {
    const Token &name = option.name;
    if (name.is("group") && !is_cpp) image.group = read_size(program, option, unit.signature().axes.size());
    else if (name.is("tile")) image.tile = read_size(program, option, unit.signature().axes.size());
    else if (name.is("index_bits")) image.index_bits = read_size(program, option, 1)[0];
    else if (name.is("entry") && option.arguments.size() == 1) image.entry = words_of(option)[0];
    else if (name.is("features")) image.features = words_of(option);
    else if (name.is("targets")) native.targets = words_of(option);
    else if (name.is("asserts")) image.assertions = assertions_of(option, unit);
    else
      name.fail(
          concat("expected ", is_cpp ? "" : "group, ", "tile, index_bits, entry (name), features, targets or asserts"));
    if (image.index_bits != 32 && image.index_bits != 64) name.fail("index_bits is 32 or 64");
  }
  return native;
}

void complete(const Unit &unit, const Native &native, Image &image, Bytes bytes) try {
  image.bytes = bytes;
  complete_native(unit.signature(), image);
} catch (const Error &error) {
  native.source.file.fail(concat("the ", image.name(), " is refused: ", error.with_remedy()));
}

} // namespace berth::compile
