// Compiled by standards.sh under each standard, with exceptions and without, and also run without them. With -DREFUSED,
// each line that ends in a comment must be an error with that text.
#include "typed.h"

#if __cplusplus >= 202002L
#include <algorithm>
#include <span>
#endif
#if __cplusplus >= 202002L && defined(__cpp_exceptions)
#include <berth/kernel/half.hpp>
#include <berth/kernel/native.hpp>
#include <berth/plugin.hpp>
#endif

#include <vector>

using namespace berth;

int main() {
  const Runtime runtime = *Runtime::open("reference");
  const auto add = *typed_add_find(runtime);
  const Kernel any = *Kernel::find(runtime, "add");
  const std::vector<float> x(2, 1);
  std::vector<float> y(2);
  Buffer<float> buffer = *Buffer<float>::copy_of(runtime, x);
  Pinned<float> pinned = *Pinned<float>::create(runtime, 2);
  Sequence sequence = *Sequence::create(runtime);
  Queue queue = *Queue::create(runtime);

  bool ok = add(x.size(), 1, x, y) && any.run(2U, 1, x, y) && any.explain(2, 1, x, x) && add.extents(2, 1, x, x) &&
            sequence.record(add, 2, 2.0F, Span(x.data(), 2), buffer) && queue.replay(sequence) &&
            queue.read(buffer, pinned) && queue.enqueue(any, 2, 1, pinned, y) &&
            queue.mark()->wait_for(std::chrono::minutes(1)) && y[1] == 5 && !any(2, 1, y, x) && !check("");
#if __cplusplus >= 202002L
  ok = ok && queue.enqueue(add, 2, 1, std::span(x), std::span<float, 2>(y)) && queue.finish() &&
       std::ranges::count(runtime.devices(), nullptr) == 0;
#endif

#ifdef REFUSED
  const Buffer<float> &fixed = buffer;
  std::vector<double> wide(2);
  (void)add(2, 1, y, x);                                     // a const array cannot be written
  (void)add(2, 1, y, fixed);                                 // a const array cannot be written
  (void)buffer.read(x);                                      // a const array cannot be written
  (void)add(2, 1, wide, y);                                  // an array of another type is wanted
  (void)add(2, 1, 3, y);                                     // an array of another type is wanted
  (void)add(2, 0.1, x, y);                                   // a scalar of another type is wanted
  (void)add(2.5F, 1, x, y);                                  // a scalar of another type is wanted
  (void)add(2, 1, x);                                        // another number of arguments
  (void)any(2, 1, x.data(), y);                              // a pointer needs its count
  (void)any(true, 1, x, y);                                  // an argument is an integer
  (void)buffer.write(wide);                                  // not of the buffer's type
  (void)queue.enqueue(add, 2, 1, std::vector<float>(2), y);  // a temporary array would be gone
  (void)queue.enqueue(any, 2, 1, std::array<float, 2>(), y); // a temporary array would be gone
  (void)sequence.record(add, 2, 1, std::move(pinned), y);    // a temporary array would be gone
  (void)queue.write(buffer, std::vector<float>(2));          // a temporary array would be gone
  (void)queue.read(buffer, std::array<float, 1>());          // a temporary array would be gone
  (void)Buffer<float>().map();                               // deleted
  add(2, 1, x, y);                                           // nodiscard
#endif
  return ok ? 0 : 1;
}
