// The arrays that a block's items walk through in order. When those are large, the CPU code helps them along:
// - The hardware prefetcher stops at every page, so it asks for its input some pages ahead.
// - An ordinary store first reads its cache line, so filling an `out` array costs twice its size in traffic. It writes
//   whole lines past the cache instead.
#pragma once

#include "language/ir.h"

#include <functional>

namespace berth::compile {

struct Stream {
  const Statement *access;
  std::string first_index; // A C++ expression for the index that the first item of a row uses.
};

struct Streams {
  std::vector<Stream> loads; // One for each array.
  std::optional<Stream> store;
};

// The stores to global arrays that every item of a block makes, each as its last access to that array.
std::vector<const Statement *> final_stores(const Statements &body);

// `body` is a block's. `spell` prints a value that is defined outside it.
Streams find_streams(const Kernel &kernel, const Statements &body,
                     const std::function<std::string(const Value &)> &spell);

} // namespace berth::compile
