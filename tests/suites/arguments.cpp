// What a call may be given, and how the rest is refused.
#include "support/runtime.h"

using namespace test;

TEST_SUITE("api") {
  TEST_CASE("a bad call names its argument, and leaves the arrays alone") {
    const Runtime runtime("cpu");
    const std::vector<float> x(8, 1), y(8, 2);
    const std::vector<int32_t> whole(8);
    const berth_arg n = berth_i64(8), a = berth_f32(2), X = array(x), Y = array(y);
    const std::tuple<const char *, std::vector<berth_arg>, const char *> cases[] = {
        {"saxpy", {n, a, X}, "takes 4 arguments, but got 3, so y is missing"},
        {"saxpy", {n, a, X, Y, Y}, "but got 5"},
        {"saxpy", {berth_i32(8), a, X, Y}, "argument 1 (n) must be a scalar i64, but is a scalar i32"},
        {"saxpy", {n, a, array(whole), Y}, "argument 3 (x) must be an array of f32, but is an array of i32"},
        {"saxpy", {n, X, X, Y}, "argument 2 (a) must be a scalar f32"},
        {"saxpy", {n, berth_arg{}, X, Y}, "(a) must be a scalar f32, but is not initialised"},
        {"saxpy", {n, a, berth_array(nullptr, 8, BERTH_F32), Y}, "the array x is a null pointer"},
        {"saxpy", {berth_i64(-1), a, X, Y}, "n is -1, but a size cannot be negative"},
        {"saxpy", {berth_i64(INT64_MAX), a, X, Y}, "overflows or is undefined (n = 9223372036854775807)"},
        {"saxpy", {n, a, X, berth_array(y.data(), -8, BERTH_F32)}, "the array y cannot have -8 elements"},
        {"saxpy", {n, a, X, berth_array(y.data(), INT64_MAX, BERTH_F32)}, "the array y cannot have"},
        {"saxpy", {berth_i64(9), a, X, Y}, "the array x has 8 elements, but needs 9"},
        {"saxpy", {n, a, Y, Y}, "the arrays x and y overlap, and y is written"},
        {"saxpy", {berth_i64(4), a, Y, berth_array(&y[3], 4, BERTH_F32)}, "overlap"},
        {"saxpy",
         {berth_i64(4), a, X, berth_array(reinterpret_cast<const char *>(y.data()) + 1, 4, BERTH_F32)},
         "y is not aligned"},
        {"conv1d", {berth_i64(4), berth_i32(0), X, X, Y}, "needs width >= 1 (width = 0)"},
        {"conv1d",
         {berth_i64(7), berth_i32(3), X, X, Y},
         "x has 8 elements, but needs 9: n + width - 1 (n = 7, width = 3)"},
        {"conv3x3", {berth_i32(-2), berth_i32(-2), X, X, Y}, "width is -2"},
        {"conv3x3",
         {berth_i32(INT32_MAX), berth_i32(INT32_MAX), X, X, Y},
         "the extent of src, width * height, overflows"},
        {"conv3x3", {berth_i32(65536), berth_i32(65536), X, X, Y}, "src has 8 elements, but needs 4294967296"}};
    for (const auto &[kernel, args, message] : cases) {
      const Call call = runtime.run(kernel, args);
      const std::string wanted = message;
      CHECK(call.status == BERTH_ERROR_ARGUMENT);
      CHECK_MESSAGE(has(call.error, wanted), call.error);
      CHECK(call.device == "none");
      CHECK((y == std::vector<float>(8, 2)));
    }
  }

  TEST_CASE("arrays may touch, be longer than their extent, and overlap if they are only read") {
    const Runtime runtime("cpu");
    std::vector<float> all(8, 1), y(4);
    CHECK(runtime.run("saxpy", {berth_i64(4), berth_f32(2), array(all), berth_array(&all[4], 4, BERTH_F32)}).status ==
          BERTH_OK);
    CHECK((all == std::vector<float>{1, 1, 1, 1, 3, 3, 3, 3}));
    CHECK(runtime.run("conv1d", {berth_i64(4), berth_i32(2), array(all), array(all), array(y)}).status == BERTH_OK);
    CHECK((y == std::vector<float>{2, 2, 2, 4}));
  }

  TEST_CASE("a call with no items succeeds and does nothing, even with no device") {
    const Runtime runtime("nothing");
    const berth_arg none = berth_array(nullptr, 0, BERTH_F32);
    const Call call = runtime.run("saxpy", {berth_i64(0), berth_f32(2), none, none});
    CHECK(call.status == BERTH_OK);
    CHECK(call.device == "none");
    CHECK(runtime.run("conv3x3", {berth_i32(0), berth_i32(5), none, none, none}).status == BERTH_OK);
  }

  TEST_CASE("null handles and unknown names are errors") {
    const Runtime runtime("cpu");
    berth_kernel *kernel = runtime.kernel("saxpy");
    const auto says = [](berth_status status, const char *text) {
      return status != BERTH_OK && has(berth_last_error(), text);
    };
    CHECK(says(berth_run(kernel, nullptr, 4, nullptr), "args is null"));
    CHECK(says(berth_can_run(kernel, "cpu:7"), "cpu has cpu:0"));
    CHECK(says(berth_can_run(kernel, "metal:0"), "no backend is named 'metal'"));
    CHECK(says(berth_find_kernel(runtime.handle, "saxpy(i32 n) over (n)", &kernel), "already means saxpy(i64 n"));
    CHECK(berth_find_kernel(runtime.handle, "saxpi", &kernel) == BERTH_ERROR_NOT_FOUND);
    CHECK(has(berth_last_error(), "no kernel named 'saxpi'"));
    CHECK(says(berth_run(kernel, nullptr, 0, nullptr),
               "kernel is a null pointer, after this thread's last failure: there is no kernel named 'saxpi'"));
    CHECK(says(berth_open(nullptr, nullptr), "runtime is a null pointer"));
    CHECK(says(berth_find_kernel(runtime.handle, nullptr, &kernel), "name is a null pointer"));
    CHECK(berth_device_at(nullptr, 0) == nullptr);
    berth_close(nullptr);
  }
}
