// The top level of a source file: includes, constants, helper functions, kernels and native images.
#include "formats/text.h"
#include "language/parser.h"
#include "os/file.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth::compile {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_source_bytes = 1 << 20;

class FileReader {
public:
  FileReader(Program &program, const SourceFile &file) : program_(program), file_(file), parser_(file) {}

  void read() {
    while (parser_.peek().kind != Token::end) {
      if (parser_.accept("include")) include();
      else if (parser_.accept("kernel")) kernel();
      else if (parser_.peek().is("native") || parser_.peek().is("reference")) native();
      else if (parser_.peek().is("const")) constants();
      else if (!parser_.accept(";")) function();
    }
  }

private:
  // A file that the source names is found from the source's own folder.
  fs::path named_file() {
    if (parser_.peek().kind != Token::string) parser_.unexpected("a file's name in quotes");
    const Token token = parser_.take();
    fs::path path = file_.path.parent_path() / token.unquoted();
    if (!fs::is_regular_file(path)) token.fail(concat("there is no file ", path.string()));
    return path;
  }

  void include() {
    const fs::path path = named_file();
    parser_.expect(";");
    program_.read(path);
  }

  void constants() {
    for (Node &constant : parser_.declarations().children) program_.constants.push_back(std::move(constant));
    parser_.expect(";");
  }

  void function() {
    Function function;
    const std::optional<Type> result = parser_.accept("void") ? no_type : parser_.accept_type();
    if (!result) parser_.unexpected("kernel, native, reference, include, const or a function");
    function.result = *result;
    function.name = parser_.expect_name("a function's name");
    parser_.expect("(");
    parser_.list(")", [&] {
      const berth_role role = parser_.accept("in")      ? BERTH_IN
                              : parser_.accept("out")   ? BERTH_OUT
                              : parser_.accept("inout") ? BERTH_INOUT
                                                        : BERTH_SCALAR;
      const Type type = parser_.expect_type();
      function.parameters.push_back({parser_.expect_name("a parameter's name"), type, role});
      if (role == BERTH_SCALAR) return;
      parser_.expect("[");
      parser_.expect("]");
    });
    function.body = parser_.block();
    const Token name = function.name;
    if (!program_.functions.emplace(name.text, std::move(function)).second)
      name.fail(concat(name.text, " is already defined"));
  }

  std::vector<Option> options() {
    std::vector<Option> options;
    while (parser_.peek().kind == Token::name && !parser_.peek().is("kernel") && !parser_.peek().is("native")) {
      Option &option = options.emplace_back(Option{parser_.take(), {}});
      if (!parser_.accept("(")) continue;
      parser_.list(")", [&] {
        option.arguments.push_back(parser_.peek().kind == Token::string ? Node{Node::name, parser_.take()}
                                                                        : parser_.expression());
      });
    }
    return options;
  }

  // The host's parser reads the signature, so here it is only marked off: a word, a bracket, and again.
  void kernel() {
    KernelSource kernel;
    kernel.name = parser_.expect_name("the kernel's name");
    Token word = kernel.name;
    do {
      kernel.signature.push_back(word);
      kernel.signature.push_back(parser_.expect("("));
      for (int depth = 1; depth > 0; kernel.signature.push_back(parser_.take())) {
        const Token &next = parser_.peek();
        if (next.kind == Token::end || next.is("{") || next.is(";")) parser_.unexpected("')'");
        depth += next.is("(") ? 1 : next.is(")") ? -1 : 0;
      }
      word = parser_.peek();
    } while (parser_.accept("over") || parser_.accept("where"));
    kernel.options = options();
    if (!parser_.accept(";")) kernel.body = parser_.block();
    for (const KernelSource &other : program_.kernels)
      if (other.name.text == kernel.name.text)
        kernel.name.fail(concat(kernel.name.text, " is already defined, at ", other.name.place()));
    program_.kernels.push_back(std::move(kernel));
  }

  void native() {
    NativeSource native;
    native.is_reference = parser_.take().is("reference");
    native.kernel = parser_.expect_name("a kernel's name");
    native.file = parser_.peek();
    native.path = named_file();
    native.options = options();
    parser_.expect(";");
    program_.natives.push_back(std::move(native));
  }

  Program &program_;
  const SourceFile &file_;
  Parser parser_;
};

} // namespace

void Program::read(const fs::path &path) {
  std::string text;
  about(path.string() + ": error", [&] {
    const os::MappedFile mapped(path);
    if (mapped.bytes().size() > max_source_bytes) throw Error(BERTH_ERROR_ARGUMENT, "a source may be at most 1 MiB");
    text = decode_text(mapped.bytes());
    if (text.contains('\0'))
      throw Error(BERTH_ERROR_ARGUMENT, "it is not text, or it is UTF-16 without a byte-order mark",
                  "save it as UTF-8");
  });
  // A file is read once, however often it is included.
  if (std::ranges::any_of(files, [&](const SourceFile &file) { return fs::equivalent(file.path, path); })) return;
  const SourceFile &file = files.emplace_back(SourceFile{path, path.filename(), std::move(text)});
  FileReader(*this, file).read();
}

} // namespace berth::compile
