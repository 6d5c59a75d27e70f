// Sharing with OpenCL, on the first device of the kind that BERTH_TEST_DEVICE names: opencl/gpu or opencl/software.
#include "interop/own_code.h"
#include "suites/backend.h"

#include <CL/cl.h>
#include <unistd.h>

#include <deque>
#include <thread>

#define CL(call) REQUIRE((call) == CL_SUCCESS)

namespace test {
namespace {

cl_device_id own_device() {
  const bool wants_gpu = Runtime("").device(OwnCode::device())->info->kind != BERTH_SOFTWARE;
  std::array<cl_platform_id, 16> platforms{};
  CL(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  cl_device_id device = nullptr;
  for (cl_platform_id platform : platforms)
    if (platform != nullptr && device == nullptr)
      clGetDeviceIDs(platform, wants_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  return device;
}

struct Session {
  cl_device_id device = own_device();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  std::deque<std::vector<float>> writes;
};

Session &session() {
  static Session &own = *new Session;
  return own;
}

cl_mem buffer_in(cl_context context, std::vector<float> content, cl_mem_flags flags = CL_MEM_READ_WRITE) {
  return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, content.size() * sizeof(float), content.data(), nullptr);
}

} // namespace

const char *const OwnCode::backend = "opencl";
const int OwnCode::dlpack_type = 4;

const std::string &OwnCode::device() {
  static const std::string id = Backend::is_missing() ? "" : Backend::wanted();
  return id;
}

void *OwnCode::allocate(const std::vector<float> &content) { return buffer_in(session().context, content); }
void *OwnCode::make_queue() { return clCreateCommandQueue(session().context, session().device, 0, nullptr); }

void OwnCode::write_late(void *queue, void *memory, const std::vector<float> &content) {
  cl_context context = nullptr;
  CL(clGetMemObjectInfo(static_cast<cl_mem>(memory), CL_MEM_CONTEXT, sizeof(void *), &context, nullptr));
  cl_event gate = clCreateUserEvent(context, nullptr);
  std::thread([gate] {
    usleep(20000);
    clSetUserEventStatus(gate, CL_COMPLETE);
  }).detach();
  CL(clEnqueueWriteBuffer(static_cast<cl_command_queue>(queue), static_cast<cl_mem>(memory), CL_FALSE, 0,
                          content.size() * sizeof(float), session().writes.emplace_back(content).data(), 1, &gate,
                          nullptr));
}

std::vector<float> OwnCode::read(void *queue, void *memory, size_t count) {
  std::vector<float> content(count);
  CL(clEnqueueReadBuffer(static_cast<cl_command_queue>(queue), static_cast<cl_mem>(memory), CL_TRUE, 0,
                         count * sizeof(float), content.data(), 0, nullptr, nullptr));
  return content;
}

INTEROP_SUITE {
  TEST_CASE("a buffer that Berth used before the program's context came keeps its content") {
    const Runtime runtime(OwnCode::device().c_str());
    const Buffer x(runtime, numbers(99, 1)), y(runtime, numbers(99, 2));
    OK(runtime.run("saxpy", saxpy_args(99, 1, x, y)).status);
    OK(runtime.run("saxpy", saxpy_args(99, 1, arg(wrapped(runtime, OwnCode::allocate(numbers(99, 1)), 99)), y)).status);
    CHECK(y.read() == plus(numbers(99, 2), 2, numbers(99, 1)));
  }

  TEST_CASE("each of two contexts works, and one call cannot use both") {
    const Runtime runtime("");
    cl_context other = clCreateContext(nullptr, 1, &session().device, nullptr, nullptr, nullptr);
    const auto x = wrapped(runtime, OwnCode::allocate({1}), 1), far = wrapped(runtime, buffer_in(other, {2}), 1),
               near = wrapped(runtime, OwnCode::allocate({3}), 1);
    CHECK(has(runtime.run("saxpy", saxpy_args(1, 1, arg(x), arg(far))).error, "another context"));
    std::vector<float> y{0};
    OK(runtime.run("saxpy", saxpy_args(1, 1, arg(x), arg(near))).status);
    for (const auto &each : {near, far}) OK(runtime.run("saxpy", saxpy_args(1, 1, arg(each), array(y))).status);
    CHECK(y[0] == 6);
  }

  TEST_CASE("a read-only sub-buffer can be read in slices, and not written") {
    constexpr size_t skipped = 1024, n = 5000003;
    const Runtime runtime("");
    const std::vector<float> whole = numbers(skipped + n, 1);
    const cl_buffer_region part{skipped * sizeof(float), n * sizeof(float)};
    const auto x = wrapped(runtime,
                           clCreateSubBuffer(buffer_in(session().context, whole, CL_MEM_READ_ONLY), 0,
                                             CL_BUFFER_CREATE_TYPE_REGION, &part, nullptr),
                           n);
    std::vector<float> y(n);
    OK(runtime.run("saxpy", saxpy_args(n, 1, arg(x), array(y))).status);
    CHECK(y == std::vector(whole.begin() + skipped, whole.end()));
    CHECK(has(runtime.run("saxpy", saxpy_args(n, 1, array(y), arg(x))).error, "read-only"));
  }

  TEST_CASE("a queue that runs out of order is refused") {
    berth_work_queue *none = nullptr;
    void *const queue =
        clCreateCommandQueue(session().context, session().device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    CHECK((berth_wrap_queue(Runtime("").handle, "opencl", queue, &none) != BERTH_OK && last_error_has("out of order")));
  }
}

} // namespace test
