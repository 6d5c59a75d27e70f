// Tensors and wrapped memory on the host. tests/interop has those on devices.
#include "support/buffers.h"

#include <dlpack/dlpack.h>

using namespace test;

namespace {

// As DLPack 1.0 lays it out.
struct Versioned {
  uint32_t major, minor;
  void *manager_ctx;
  void (*deleter)(Versioned *);
  uint64_t flags;
  DLTensor dl_tensor;
};

DLManagedTensorVersioned *opaque(Versioned *tensor) { return reinterpret_cast<DLManagedTensorVersioned *>(tensor); }

// Two rows of three, which start at the second of `values`.
struct Matrix {
  std::vector<float> values{0, 1, 2, 3, 4, 5, 6};
  std::array<int64_t, 2> shape{2, 3}, strides{3, 1};
  int deletions = 0;
  Versioned tensor{
      1,          0,
      &deletions, [](Versioned *own) { ++*static_cast<int *>(own->manager_ctx); },
      0,          {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), strides.data(), sizeof(float)}};
};

} // namespace

TEST_SUITE("api") {
  TEST_CASE("a host tensor is worked on in place, and is deleted once, when nothing has it any more") {
    const Runtime runtime("reference");
    Matrix matrix;
    berth_buffer *y = nullptr;
    OK(berth_from_dlpack_versioned(runtime.handle, opaque(&matrix.tensor), &y));
    CHECK((berth_buffer_type(y) == BERTH_F32 && berth_buffer_count(y) == 6));
    const std::vector<float> x(6, 10);
    {
      const Sequence sequence(runtime);
      sequence.add("saxpy", saxpy_args(6, 1, array(x), berth_buffer_arg(y)));
      CHECK(has(runtime.run("saxpy", saxpy_args(6, 1, array(matrix.values), berth_buffer_arg(y))).error, "overlap"));
      berth_free_buffer(y);
      const Queue queue(runtime, nullptr);
      OK(berth_replay(queue.handle, sequence.handle));
      OK(berth_finish(queue.handle));
      CHECK(matrix.deletions == 0);
    }
    CHECK((matrix.deletions == 1 && matrix.values == std::vector<float>{0, 11, 12, 13, 14, 15, 16}));
  }

  TEST_CASE("a tensor that Berth cannot use is refused with the cause, and stays the caller's") {
    const Runtime runtime("cpu");
    const std::pair<const char *, void (*)(Matrix &)> faults[] = {
        {"not contiguous", [](Matrix &m) { m.strides = {1, 2}; }},
        {"size of -3", [](Matrix &m) { m.shape[1] = -3; }},
        {"size of", [](Matrix &m) { m.shape = {INT64_MAX, 3}; }},
        {"rank", [](Matrix &m) { m.tensor.dl_tensor.ndim = -1; }},
        {"shape", [](Matrix &m) { m.tensor.dl_tensor.shape = nullptr; }},
        {"type code 4", [](Matrix &m) { m.tensor.dl_tensor.dtype = {kDLBfloat, 16, 1}; }},
        {"4 lanes", [](Matrix &m) { m.tensor.dl_tensor.dtype.lanes = 4; }},
        {"136 bits", [](Matrix &m) { m.tensor.dl_tensor.dtype = {kDLInt, 136, 1}; }},
        {"aligned", [](Matrix &m) { m.tensor.dl_tensor.byte_offset = 1; }},
        {"null", [](Matrix &m) { m.tensor.dl_tensor.data = nullptr; }},
        {"device of type 8", [](Matrix &m) { m.tensor.dl_tensor.device.device_type = kDLMetal; }},
        {"DLPack 2", [](Matrix &m) { m.tensor.major = 2; }}};
    for (const auto &fault : faults) {
      Matrix matrix;
      fault.second(matrix);
      berth_buffer *none = nullptr;
      CHECK(berth_from_dlpack_versioned(runtime.handle, opaque(&matrix.tensor), &none) == BERTH_ERROR_ARGUMENT);
      CHECK_MESSAGE((last_error_has(fault.first) && matrix.deletions == 0), std::string(berth_last_error()));
    }
  }

  TEST_CASE("a read-only tensor is never written, and is given on as read-only") {
    Matrix matrix;
    const Runtime runtime("cpu");
    matrix.tensor.flags = 1;
    berth_buffer *x = nullptr;
    OK(berth_from_dlpack_versioned(runtime.handle, opaque(&matrix.tensor), &x));
    std::vector<float> y(6);
    void *data = nullptr;
    OK(runtime.run("saxpy", saxpy_args(6, 1, berth_buffer_arg(x), array(y))).status);
    CHECK(has(runtime.run("saxpy", saxpy_args(6, 1, array(y), berth_buffer_arg(x))).error, "read-only"));
    CHECK((berth_write_buffer(x, 0, 6, y.data()) != BERTH_OK && berth_map_buffer(x, BERTH_OUT, &data) != BERTH_OK));
    DLManagedTensor *plain = nullptr;
    DLManagedTensorVersioned *given = nullptr;
    CHECK(berth_to_dlpack(x, nullptr, nullptr, 0, &plain) == BERTH_ERROR_ARGUMENT);
    OK(berth_to_dlpack_versioned(x, nullptr, nullptr, 0, &given));
    auto *const versioned = reinterpret_cast<Versioned *>(given);
    CHECK((versioned->major == 1 && versioned->flags == 1 && versioned->dl_tensor.data == &matrix.values[1]));
    versioned->deleter(versioned);
    CHECK((y[5] == 6 && matrix.values == Matrix().values));
  }

  TEST_CASE("a buffer of any type and size comes back from a tensor as it was, after its runtime has closed") {
    for (const berth_type type : {BERTH_I8, BERTH_I64, BERTH_U16, BERTH_U32, BERTH_F16, BERTH_F64})
      for (const int64_t rows : {0, 3}) {
        const std::array<int64_t, 2> shape{rows, 5};
        const std::vector<uint8_t> bytes = numbers<uint8_t>(5 * rows * berth_type_size(type), type, 0, 255);
        DLManagedTensor *tensor = nullptr;
        berth_buffer *buffer = nullptr;
        {
          const Runtime giver("cpu");
          OK(berth_create_buffer(giver.handle, type, 5 * rows, &buffer));
          OK(berth_write_buffer(buffer, 0, 5 * rows, bytes.data()));
          CHECK(berth_to_dlpack(buffer, nullptr, &shape[1], 1, &tensor) == BERTH_ERROR_ARGUMENT);
          OK(berth_to_dlpack(buffer, "cpu", shape.data(), 2, &tensor));
        }
        CHECK((tensor->dl_tensor.strides[0] == 5 && tensor->dl_tensor.dtype.bits == 8 * berth_type_size(type)));
        const Runtime taker("cpu");
        OK(berth_from_dlpack(taker.handle, tensor, &buffer));
        std::vector<uint8_t> seen(bytes.size());
        OK(berth_read_buffer(buffer, 0, berth_buffer_count(buffer), seen.data()));
        CHECK((berth_buffer_type(buffer) == type && seen == bytes));
      }
  }

  TEST_CASE("a backend with no handles says so") {
    const Runtime runtime("cpu");
    void *handle = nullptr;
    CHECK((berth_share_queue(Queue(runtime, "cpu:0").handle, &handle) != BERTH_OK && last_error_has("no handles")));
    CHECK((berth_share_queue(Queue(runtime, nullptr).handle, &handle) != BERTH_OK && last_error_has("name a device")));
    CHECK(berth_share_buffer(Buffer(runtime, 1).handle, "cuba", &handle) == BERTH_ERROR_NOT_FOUND);
  }
}
