#include "fixture.h"

#include <limits>

using namespace test;

namespace {

// One kernel, with its parameters declared or not.
struct Declared {
  template <class Kernel> static Kernel from(Kernel kernel) { return kernel; }
};
struct Undeclared {
  template <class Kernel> static berth::Kernel from(const Kernel &kernel) {
    return berth::Kernel::adopt(kernel.runtime(), kernel.get()).value();
  }
};

} // namespace

TEST_SUITE("cpp") {
  TEST_CASE_TEMPLATE("whatever has data and a size is an array", Way, Declared, Undeclared) {
    const auto add = Way::from(typed_add_find(open()).value());
    const Floats x{1, 2, 3};
    std::array<float, 3> fixed{};
    float plain[3] = {};
    Floats grown(5);
    auto pinned = berth::Pinned<float>::create(add.runtime(), 3).value();
    auto buffer = berth::Buffer<float>::create(add.runtime(), 3).value();
    add(x.size(), 2, x, fixed).value();
    add(3, 2, fixed, plain).value();
    add(3, 2, plain, berth::Span(grown.data() + 1, 3)).value();
    add(3, 2, berth::Span<const float>(grown.data() + 1, 3U), pinned).value();
    add(3, 2, std::as_const(pinned), buffer).value();
    add(berth_i64(3), 1.0F, Floats{1, 1, 1}, berth_buffer_arg(buffer.get())).value();
    CHECK(content(buffer) == Floats{33, 65, 97});
    CHECK(grown == Floats{0, 8, 16, 24, 0});
    CHECK(fails(add(4, 2, x, grown), BERTH_ERROR_ARGUMENT, "the array x has 3 elements, but needs 4"));
    CHECK(fails(add(1, 2, berth::Span(plain, -1), grown), BERTH_ERROR_ARGUMENT, "cannot have -1 elements"));
    CHECK(add(0, 2, Floats(), berth::Span<float>()));
  }

  TEST_CASE_TEMPLATE("a scalar arrives with its value, or the call is refused", Way, Declared, Undeclared) {
    const auto echo = Way::from(typed_echo_find(open()).value());
    std::array<int64_t, 6> whole{};
    std::array<double, 2> real{};
    echo(-128, 255LL, size_t{INT32_MAX}, int64_t{UINT32_MAX}, uint64_t{INT64_MAX}, 7, 1 << 24, 0.1F, whole, real)
        .value();
    CHECK(whole == std::array<int64_t, 6>{-128, 255, INT32_MAX, UINT32_MAX, INT64_MAX, 7});
    CHECK(real == std::array<double, 2>{0x1p24, 0.1F});
    CHECK(echo(0, 0, 0, 0, 0, 0, 0, std::numeric_limits<float>::quiet_NaN(), whole, real));

    whole[0] = 99;
    const auto refused = [&](const std::string &part, auto... scalars) {
      CHECK(fails(echo(scalars..., whole, real), BERTH_ERROR_ARGUMENT, "echo: argument " + part));
    };
    refused("1 (a) is -129, which i8 cannot hold", -129, 0, 0, 0, 0, 0, 0, 0);
    refused("1 (a) is 128, which i8", uint8_t{128}, 0, 0, 0, 0, 0, 0, 0);
    refused("2 (b) is -1, which u8", 0, int8_t{-1}, 0, 0, 0, 0, 0, 0);
    refused("2 (b) is 256, which u8", 0, 256, 0, 0, 0, 0, 0, 0);
    refused("3 (c) is 4294967297, which i32", 0, 0, (size_t{1} << 32) + 1, 0, 0, 0, 0, 0);
    refused("4 (d) is -1, which u32", 0, 0, 0, -1, 0, 0, 0, 0);
    refused("5 (e) is 18446744073709551615, which i64", 0, 0, 0, 0, SIZE_MAX, 0, 0, 0);
    refused("6 (f) is -9223372036854775808, which u64", 0, 0, 0, 0, 0, INT64_MIN, 0, 0);
    refused("7 (g) is 16777217, which f32", 0, 0, 0, 0, 0, 0, (1 << 24) + 1, 0);
    refused("8 (h) is 18446744073709551615, which f64", 0, 0, 0, 0, 0, 0, 0, UINT64_MAX);
    refused("7 (g) is 2147483647, which f32", 0, 0, 0, 0, 0, 0, INT32_MAX, 0);
    CHECK(whole[0] == 99);
    CHECK((echo(0, 0, 0, 0, 0, 0, INT64_MIN, uint64_t{1} << 63, whole, real) && real[0] == -real[1] &&
           real[1] == 0x1p63));
  }

  TEST_CASE("a kernel with no declared parameters refuses when called what the compiler would have") {
    const auto saxpy = Undeclared::from(typed_add_find(open()).value());
    const Floats x(3, 1), fixed(3);
    Floats y(3);
    const auto buffer = berth::Buffer<float>::create(saxpy.runtime(), 3).value();
    auto queue = berth::Queue::create(saxpy.runtime()).value();
    auto sequence = berth::Sequence::create(saxpy.runtime()).value();
    const std::string is_const = "add: argument 4 (y) is const, but the kernel writes it";
    CHECK(fails(saxpy(3, 2, x, fixed), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(fails(saxpy.run(3, 2, x, buffer), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(fails(saxpy.run_on("reference:0", 3, 2, x, berth::Span(fixed.data(), 3)), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(fails(saxpy.time(BERTH_PLACEMENT_INIT, 1, 3, 2, x, fixed), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(fails(queue.enqueue(saxpy, 3, 2, x, fixed), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(fails(sequence.record(saxpy, 3, 2, x, buffer), BERTH_ERROR_ARGUMENT, is_const));
    CHECK(saxpy.explain(3, 2, x, fixed));
    CHECK(fails(saxpy(3, 0.1, x, y), BERTH_ERROR_ARGUMENT, "(a) must be a scalar f32, but is a scalar f64"));
    CHECK(fails(saxpy(2.5F, 2, x, y), BERTH_ERROR_ARGUMENT, "(n) must be a scalar i64"));
    CHECK(fails(saxpy(3, 2, std::vector<int>(3), y), BERTH_ERROR_ARGUMENT, "(x) must be an array of f32"));
    CHECK(fails(saxpy(3, 2, 1, y), BERTH_ERROR_ARGUMENT, "(x) must be an array of f32"));
    CHECK(fails(saxpy(3, 2, x), BERTH_ERROR_ARGUMENT, "y is missing"));
    CHECK(fails(saxpy(), BERTH_ERROR_ARGUMENT, "takes 4 arguments"));
    CHECK(fails(saxpy(3, 2, x, y, 5, fixed), BERTH_ERROR_ARGUMENT, "but got 6"));
    CHECK((y == Floats(3) && fixed == Floats(3)));
  }

  TEST_CASE("a kernel is found only by a declaration that matches it") {
    using berth::TypedKernel;
    const berth::Runtime runtime = open();
    CHECK(TypedKernel<int64_t, float, const float *, float *>::find(runtime, "saxpy"));
    const auto refused = [&](const auto &kernel, const char *part) {
      const auto found = std::decay_t<decltype(kernel)>::find(runtime, std::string("saxpy"));
      CHECK((fails(found, BERTH_ERROR_INCOMPATIBLE, part) && !*found));
    };
    refused(TypedKernel<int32_t, float, const float *, float *>(), "argument 1 (n)");
    refused(TypedKernel<int64_t, float, float, float *>(), "argument 3 (x)");
    refused(TypedKernel<int64_t, float, const float *, const float *>(), "argument 4 (y)");
    refused(TypedKernel<int64_t, float>(), "the number of parameters");
  }

  TEST_CASE("halves are passed as Half, whatever the kernel and its parameters are named") {
    const berth::Half one[] = {{0x3C00}};
    berth::Half two[1] = {};
    typed_delete_find(open()).value()(1, one, two).value();
    CHECK(two[0].bits == 0x4000);
  }

  TEST_CASE("a failure keeps its own message, is thrown by value(), and passes through what uses its value") {
    const berth::Runtime runtime = open();
    const auto missing = berth::Kernel::find(runtime, "nothing");
    CHECK(fails((*missing)(1), BERTH_ERROR_ARGUMENT, "no kernel named 'nothing'"));
    CHECK(fails(berth::Queue::create(runtime, "nowhere:0"), BERTH_ERROR_NOT_FOUND, "nowhere:0"));
    CHECK(fails(missing, BERTH_ERROR_NOT_FOUND, "no kernel named 'nothing'"));
    CHECK_THROWS_WITH_AS(missing.value(), missing.message(), berth::Failure);
    CHECK(missing.error().code() == BERTH_ERROR_NOT_FOUND);

    std::vector<int32_t> zeros(2);
    const auto outcome = typed_fail_find(runtime).value().run(2, zeros);
    CHECK(fails(outcome, BERTH_ERROR_ASSERTION, "x has no zero"));
    CHECK(outcome->reason != nullptr);
  }

  TEST_CASE("a kernel tells where it ran, where it would, and what it needs") {
    const auto add = typed_add_find(open()).value();
    Floats x(8, 1), y(8);
    CHECK(std::string(add.run(8, 1, x, y).value().device) == "reference:0");
    CHECK(fails(add.run_on("nowhere:0", 8, 1, x, y), BERTH_ERROR_NOT_FOUND, "nowhere:0"));
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.device = "reference:0";
    placement.image = add.images()[0];
    CHECK(std::string(add.run_on(placement, 8, 1, x, y).value().image) == placement.image->name);
    add.calibrate(8, 1, x, y).value();
    CHECK(y == Floats(8, 2));
    CHECK(add.time(placement, 2, 8, 1, x, y).value() > 0);

    const berth::Span<float> none;
    CHECK(add.extents(5, 0, none, none).value() == std::array<int64_t, 4>{0, 0, 5, 5});
    CHECK(std::string(add.explain().value().chosen()) == "reference:0");
    const berth::Explanation explanation = add.explain(5, 0, none, none).value();
    CHECK(std::string((*explanation.begin())->verdict) == "fits");
    CHECK(add.can_run("reference:0"));
    CHECK(fails(add.can_run("nowhere:0"), BERTH_ERROR_NOT_FOUND, "nowhere:0"));
    std::string names = add.info()->name;
    for (const berth_parameter_info *parameter : add.parameters()) names += std::string(" ") + parameter->name;
    CHECK(names == "add n a x y");
  }

  TEST_CASE("a runtime lists what the C functions do") {
    const berth::Runtime runtime = berth::Runtime::open("reference,nowhere").value();
    size_t count = 0;
    for (const berth_device *device : runtime.devices()) CHECK(device == berth_device_at(runtime.get(), count++));
    CHECK((count > 0 && count == runtime.devices().size() && berth_device_at(runtime.get(), count) == nullptr));
    CHECK(std::string(runtime.unmatched_entries()[0]) == "nowhere");
    const size_t kernels = runtime.kernels().size(), plugins = runtime.plugins().size();
    runtime.register_plugin(&berth_pack_typed).value();
    runtime.rescan().value();
    CHECK((runtime.kernels().size() == kernels + 4 && runtime.plugins().size() == plugins + 1));
    CHECK(!runtime.load_plugin("/no/such/pack.so"));
    CHECK(fails(runtime.register_image(BERTH_IMAGE_SOURCE_INIT), BERTH_ERROR_ARGUMENT, "source.kernel"));
    CHECK(fails(runtime.time_copy("reference:0", 8, 1), BERTH_ERROR_ARGUMENT, "works in place"));
    CHECK((runtime.trim() && runtime.fallback_count() == 0));
  }

  TEST_CASE("a check gives a file's images, or says why it cannot") {
    const berth::CheckResult result = berth::check(PACK_FILE).value();
    REQUIRE(result.images().size() == 8);
    CHECK(result.images()[7] == result->images[7]);
    CHECK((result.module_names().size() == result->module_count && result.devices().empty()));
    CHECK(berth::check(PACK_FILE, open()).value().images().size() == 8);
    CHECK(berth::check(PACK_FILE, "sm_90").code() == BERTH_ERROR_INCOMPATIBLE);
    const auto missing = berth::check("/no/such/file");
    CHECK((fails(missing, BERTH_ERROR_NOT_FOUND, "/no/such/file") && missing->images().empty()));
    CHECK(berth::can_run_own_code(open(), &berth_pack_typed, "nowhere:0").code() == BERTH_ERROR_NO_DEVICE);
  }
}
