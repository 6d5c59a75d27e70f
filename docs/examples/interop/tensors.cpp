// A buffer goes out as a DLPack tensor, and that tensor comes back as a buffer on the same memory.
#include <berth/berth.hpp>

#include <dlpack/dlpack.h>

#include <print>

int main() try {
  const berth::Runtime runtime = berth::Runtime::open().value();
  auto first = berth::Buffer<float>::create(runtime, 6).value();
  DLManagedTensor *const tensor = berth::to_dlpack<DLManagedTensor>(first, {}, {2, 3}).value();
  if (berth::from_dlpack<int32_t>(runtime, tensor)) return 1; // It is refused, and stays ours.
  auto second = berth::from_dlpack<float>(runtime, tensor).value();

  auto *const values = berth::share<float *>(first).value();
  auto third = berth::wrap_buffer<float>(runtime, {}, values, 6).value();
  third.write(std::vector<float>{7}, 5).value();
  const float last = second.map(BERTH_IN).value()[5];
  std::println("all three have {}", last);
  return last != 7;
} catch (const std::exception &failure) {
  std::println(stderr, "{}", failure.what());
  return 1;
}
