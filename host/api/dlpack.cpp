#include "api/native.h"
#include "signature/words.h"

#include <berth/api/dlpack.h>

#include <dlpack/dlpack.h>

#include <algorithm>

// It came with DLPack 1.0, which is newer than Debian 12's header.
#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void *manager_ctx;
  void (*deleter)(DLManagedTensorVersioned *);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

using namespace berth;
using namespace berth::api;

namespace {

constexpr uint64_t read_only_flag = 1;
constexpr size_t most_dimensions = 64;

template <class Managed> constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

[[noreturn]] void refuse(const std::string &problem, const char *remedy = "") {
  throw Error(BERTH_ERROR_ARGUMENT, "the tensor " + problem, remedy);
}

// Berth's three kinds of number are in the order of DLPack's first three codes.
DLDataType dlpack_type(berth_type type) {
  return {static_cast<uint8_t>((type >> 4) - 1), static_cast<uint8_t>(8 * berth_type_size(type)), 1};
}

berth_type type_of(DLDataType given) {
  const berth_type type = (given.code + 1U) << 4 | given.bits / 8U;
  if (given.lanes != 1 || given.bits % 8 != 0 || given.bits > 64 || type_named(type_name(type)) == 0)
    refuse(concat("has the type code ", +given.code,
                  given.code == kDLBfloat    ? " (bfloat)"
                  : given.code == kDLComplex ? " (complex)"
                                             : "",
                  " with ", +given.bits, " bits and ", given.lanes, " lanes"),
           "convert it to plain integers or floats");
  return type;
}

// Fills in the strides of a row-major array, and returns its count.
int64_t lay_out(std::span<const int64_t> shape, std::span<int64_t> strides) {
  int64_t count = 1;
  for (size_t axis = shape.size(); axis-- > 0;)
    if (strides[axis] = count; shape[axis] < 0 || __builtin_mul_overflow(count, shape[axis], &count))
      refuse(concat("cannot have a size of ", shape[axis], " on axis ", axis));
  return count;
}

std::span<const int64_t> shape_of(const int64_t *sizes, size_t rank) {
  if (rank > most_dimensions) refuse(concat("has a rank that is not from 0 to ", most_dimensions));
  return {rank != 0 ? required(sizes, "shape") : nullptr, rank};
}

int64_t count_of(const DLTensor &tensor) {
  const std::span<const int64_t> shape = shape_of(tensor.shape, static_cast<size_t>(tensor.ndim));
  std::array<int64_t, most_dimensions> strides{};
  const int64_t count = lay_out(shape, strides);
  for (size_t axis = 0; tensor.strides != nullptr && count != 0 && axis < shape.size(); ++axis)
    if (shape[axis] != 1 && tensor.strides[axis] != strides[axis])
      refuse(
          concat("is not contiguous: axis ", axis, " has a stride of ", tensor.strides[axis], ", not ", strides[axis]),
          "make a contiguous copy");
  return count;
}

// Null for the host.
const char *backend_of(Runtime &runtime, const DLDevice &device) {
  int32_t kind = 0; // It may be newer than the header's enum.
  std::memcpy(&kind, &device.device_type, sizeof kind);
  if (kind == kDLCPU || kind == kDLCUDAHost || kind == kDLROCMHost) return nullptr;
  const std::vector<Backend *> found = runtime.inventory.select(
      [&](const Backend &backend) { return std::ranges::contains(backend.manifest.dlpack_devices, kind); });
  if (found.empty()) refuse(concat("is on a device of type ", kind, ", which no plugin here takes"));
  return found[0]->name().c_str();
}

template <class Managed> berth_status take(berth_runtime *runtime, Managed *managed, berth_buffer **buffer) {
  return guarded([&] {
    *required(buffer, "buffer") = nullptr;
    const DLTensor &tensor = required(managed, "tensor")->dl_tensor;
    bool is_read_only = false;
    if constexpr (is_versioned<Managed>) {
      if (managed->version.major != 1) refuse(concat("is of DLPack ", managed->version.major, ", and Berth takes 1"));
      is_read_only = (managed->flags & read_only_flag) != 0;
    }
    const std::shared_ptr<Buffer> made =
        wrap(object(runtime), backend_of(object(runtime), tensor.device), tensor.data, tensor.byte_offset,
             type_of(tensor.dtype), count_of(tensor), is_read_only);
    *buffer = hand_out(made);
    made->origin = {managed, [](void *owned) {
                      if (auto *const own = static_cast<Managed *>(owned); own->deleter != nullptr) own->deleter(own);
                    }};
  });
}

DLDevice device_of(const Anchor &anchor) {
  if (anchor.device == nullptr) return {kDLCPU, 0};
  const std::vector<int32_t> &kinds = anchor.device->backend.manifest.dlpack_devices;
  if (kinds.empty()) refuse(concat("cannot be on ", anchor.place(), ", whose plugin has no DLPack device type"));
  DLDevice device{kDLCPU, static_cast<int>(anchor.device->place)};
  std::memcpy(&device.device_type, kinds.data(), sizeof kinds[0]);
  return device;
}

template <class Managed> struct Loan {
  std::shared_ptr<Runtime> runtime; // First, so that it outlives the buffer.
  std::shared_ptr<Buffer> buffer;
  std::vector<int64_t> shape, strides;
  Managed managed;
};

template <class Managed>
berth_status give(berth_buffer *buffer, const char *device, const int64_t *shape, size_t rank, Managed **tensor) {
  return guarded([&] {
    *required(tensor, "tensor") = nullptr;
    Buffer &given = object(buffer);
    const std::span<const int64_t> sizes =
        shape != nullptr || rank != 0 ? shape_of(shape, rank) : std::span(&given.count, 1);
    std::unique_ptr<Loan<Managed>> loan(new Loan<Managed>{given.store.runtime.self,
                                                          given.shared_from_this(),
                                                          {sizes.begin(), sizes.end()},
                                                          std::vector<int64_t>(sizes.size()),
                                                          {}});
    if (const int64_t count = lay_out(sizes, loan->strides); count != given.count)
      refuse(concat("would have ", count, " elements, and the buffer has ", given.count));
    given.await_queues(true);
    const Anchor &anchor = share(given, device);
    Managed &managed = loan->managed;
    if constexpr (is_versioned<Managed>) {
      managed.version = {1, 0};
      managed.flags = anchor.is_read_only ? read_only_flag : 0;
    } else if (anchor.is_read_only) {
      refuse("would not say that it is read-only", "use berth_to_dlpack_versioned");
    }
    managed.dl_tensor = {anchor.handle,
                         device_of(anchor),
                         static_cast<int>(sizes.size()),
                         dlpack_type(given.type),
                         loan->shape.data(),
                         loan->strides.data(),
                         0};
    managed.deleter = [](Managed *own) { delete static_cast<Loan<Managed> *>(own->manager_ctx); };
    managed.manager_ctx = loan.release();
    *tensor = &managed;
  });
}

} // namespace

berth_status berth_from_dlpack(berth_runtime *runtime, DLManagedTensor *tensor, berth_buffer **buffer) {
  return take(runtime, tensor, buffer);
}

berth_status berth_from_dlpack_versioned(berth_runtime *runtime, DLManagedTensorVersioned *tensor,
                                         berth_buffer **buffer) {
  return take(runtime, tensor, buffer);
}

berth_status berth_to_dlpack(berth_buffer *buffer, const char *device, const int64_t *shape, size_t rank,
                             DLManagedTensor **tensor) {
  return give(buffer, device, shape, rank, tensor);
}

berth_status berth_to_dlpack_versioned(berth_buffer *buffer, const char *device, const int64_t *shape, size_t rank,
                                       DLManagedTensorVersioned **tensor) {
  return give(buffer, device, shape, rank, tensor);
}
