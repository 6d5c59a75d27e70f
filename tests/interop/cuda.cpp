// Sharing with CUDA's driver API: a real GPU's, or the fake's.
#include "interop/own_code.h"

#include <cuda.h>
#include <unistd.h>

#define CUDA(call) REQUIRE((call) == CUDA_SUCCESS)

namespace test {
namespace {

CUdeviceptr address(void *memory) { return reinterpret_cast<CUdeviceptr>(memory); }

float *pinned_copy(const std::vector<float> &content) {
  void *pinned = nullptr;
  CUDA(cuMemHostAlloc(&pinned, content.size() * sizeof(float), 0));
  std::ranges::copy(content, static_cast<float *>(pinned));
  return static_cast<float *>(pinned);
}

} // namespace

const char *const OwnCode::backend = "cuda";
const int OwnCode::dlpack_type = 2;

// It is the last GPU, which a handle has to tell Berth.
const std::string &OwnCode::device() {
  static const std::string id = [] {
    int count = 0;
    CUcontext primary = nullptr;
    if (cuInit(0) != CUDA_SUCCESS || cuDeviceGetCount(&count) != CUDA_SUCCESS ||
        cuDevicePrimaryCtxRetain(&primary, count - 1) != CUDA_SUCCESS || cuCtxPushCurrent(primary) != CUDA_SUCCESS)
      return std::string();
    return "cuda:" + std::to_string(count - 1);
  }();
  return id;
}

void *OwnCode::allocate(const std::vector<float> &content) {
  CUdeviceptr memory = 0;
  CUDA(cuMemAlloc(&memory, content.size() * sizeof(float)));
  CUDA(cuMemcpyHtoDAsync(memory, pinned_copy(content), content.size() * sizeof(float), nullptr));
  CUDA(cuStreamSynchronize(nullptr));
  return reinterpret_cast<void *>(memory);
}

void *OwnCode::make_queue() {
  static auto &streams = *new std::vector<CUstream>;
  CUDA(cuStreamCreate(&streams.emplace_back(), CU_STREAM_NON_BLOCKING));
  return streams.back();
}

void OwnCode::write_late(void *queue, void *memory, const std::vector<float> &content) {
  float *const pinned = pinned_copy(content);
  CUDA(cuLaunchHostFunc(static_cast<CUstream>(queue), [](void *) { usleep(20000); }, nullptr));
  CUDA(cuMemcpyHtoDAsync(address(memory), pinned, content.size() * sizeof(float), static_cast<CUstream>(queue)));
}

std::vector<float> OwnCode::read(void *queue, void *memory, size_t count) {
  float *const pinned = pinned_copy(std::vector<float>(count));
  CUDA(cuMemcpyDtoHAsync(pinned, address(memory), count * sizeof(float), static_cast<CUstream>(queue)));
  CUDA(cuStreamSynchronize(static_cast<CUstream>(queue)));
  return {pinned, pinned + count};
}

INTEROP_SUITE {
  constexpr int64_t n = 4099;

  TEST_CASE("without a shared queue, Berth still comes after the program's unfinished work on any stream") {
    const Runtime runtime("");
    void *const own = OwnCode::allocate(numbers(n, 1)), *const stream = OwnCode::make_queue();
    const auto x = wrapped(runtime, own, n);
    const Queue queue(runtime, OwnCode::device().c_str());
    const Buffer y(runtime, n);
    std::vector<float> expected(n), seen(n);
    for (unsigned turn = 0; turn < 6; ++turn) {
      OwnCode::write_late(stream, own, numbers(n, turn + 2));
      if (turn % 2 == 0) queue.add("saxpy", saxpy_args(n, 1, arg(x), y));
      else OK(runtime.run("saxpy", saxpy_args(n, 1, arg(x), y)).status);
      CHECK(y.read() == (expected = plus(expected, 1, numbers(n, turn + 2))));
    }
    OwnCode::write_late(stream, own, numbers(n, 9));
    OK(berth_read_buffer(x.get(), 0, n, seen.data()));
    CHECK(seen == numbers(n, 9));
  }

  TEST_CASE("the default stream can be shared, and the program's current context is left as it was") {
    const Runtime runtime("");
    CUcontext before = nullptr, after = nullptr;
    cuCtxGetCurrent(&before);
    void *const own = OwnCode::allocate(numbers(n, 1));
    const auto x = wrapped(runtime, OwnCode::allocate(numbers(n, 2)), n), y = wrapped(runtime, own, n);
    const auto queue = made(berth_free_queue, berth_wrap_queue, runtime.handle, OwnCode::device().c_str(), nullptr);
    for (unsigned seed = 3; seed < 6; ++seed) {
      OwnCode::write_late(nullptr, own, numbers(n, seed));
      OK(berth_enqueue(queue.get(), runtime.kernel("saxpy"), saxpy_args(n, 1, arg(x), arg(y)).data(), 4));
      CHECK(OwnCode::read(nullptr, own, n) == plus(numbers(n, seed), 1, numbers(n, 2)));
    }
    cuCtxGetCurrent(&after);
    CHECK(after == before);
  }

  TEST_CASE("a part of an allocation can be wrapped, unless kernels could not use it") {
    const Runtime runtime("");
    auto *const own = static_cast<float *>(OwnCode::allocate(std::vector<float>(16, 1)));
    const auto x = wrapped(runtime, own, 5), y = wrapped(runtime, own + 8, 5), across = wrapped(runtime, own + 4, 5);
    OK(runtime.run("saxpy", saxpy_args(5, 1, arg(x), arg(y))).status);
    CHECK(OwnCode::read(nullptr, own + 7, 7) == std::vector<float>{1, 2, 2, 2, 2, 2, 1});
    CHECK(has(runtime.run("saxpy", saxpy_args(5, 1, arg(x), arg(across))).error, "overlap"));
    berth_buffer *none = nullptr;
    berth_work_queue *no_queue = nullptr;
    std::vector<float> on_host(4);
    CHECK((berth_wrap_buffer(runtime.handle, "cuda", own + 1, BERTH_F32, 4, &none) != 0 &&
           last_error_has("multiple of 16")));
    CHECK((berth_wrap_buffer(runtime.handle, "cuda", on_host.data(), BERTH_F32, 4, &none) != 0 &&
           last_error_has("on a GPU")));
    CHECK((berth_wrap_queue(runtime.handle, "cuda", CU_STREAM_PER_THREAD, &no_queue) != 0 &&
           last_error_has("PerThread")));
    if (OwnCode::device() == "cuda:0") return;
    CHECK((berth_wrap_buffer(runtime.handle, "cuda:0", own, BERTH_F32, 4, &none) != 0 &&
           last_error_has("not to cuda:0")));
    CHECK((berth_wrap_queue(runtime.handle, "cuda", nullptr, &no_queue) != 0 && last_error_has("name one")));
  }
}

} // namespace test
