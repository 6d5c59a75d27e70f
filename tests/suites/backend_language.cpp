// What tests/kernels/language.berth must give, worked out here in plain C++.
#include "suites/backend.h"

#include <berth/kernel/half.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

using namespace test;

namespace {

// An array that a kernel writes: the value that fills it beforehand, and what it must hold afterwards.
template <class T> struct Output {
  T start;
  std::vector<T> wanted;
};

template <class T> Output<T> from(std::type_identity_t<T> start, std::vector<T> wanted) {
  return {start, std::move(wanted)};
}

// Nothing here is a u16, so those stand for f16.
template <class T> constexpr berth_type element_type = std::is_same_v<T, uint16_t> ? berth_type{BERTH_F16} : type_of<T>;

template <class T> void compare(int output, const std::vector<T> &got, const std::vector<T> &wanted) {
  const auto differing = std::ranges::mismatch(got, wanted);
  CHECK_MESSAGE((differing.in1 == got.end()), "output ", output, ", element ", differing.in1 - got.begin(), ": ",
                +*differing.in1, " is not ", +*differing.in2);
}

// Runs every image with `args`, followed by a fresh array for each output.
template <class... T>
void expect(const std::string &kernel, const std::vector<berth_arg> &args, const Output<T> &...outputs) {
  const auto run_on = [&](std::vector<T> &&...arrays) {
    std::vector<berth_arg> all = args;
    (all.push_back(array(arrays, element_type<T>)), ...);
    Backend::get().run(kernel, all);
    int output = 0;
    (compare(output++, arrays, outputs.wanted), ...);
  };
  Backend::get().with_each_image(kernel, [&] { run_on(std::vector<T>(outputs.wanted.size(), outputs.start)...); });
}

// The errors that docs/language.md allows.
double exact(double /*wanted*/) { return 0; }
double three_ulps(double wanted) { return wanted == 0 ? 0 : std::ldexp(3, std::ilogb(wanted) - 23); }
double of_exp(double wanted) { return 1e-5 * std::max(1.0, std::abs(wanted)); }
double of_sin(double wanted) { return 5e-4 * std::max(1.0, std::abs(wanted)); }

} // namespace

BACKEND_SUITE {
  TEST_CASE("integer arithmetic wraps, divides as C does, and masks its shifts") {
    std::vector<int32_t> a, b;
    std::vector<int64_t> wanted;
    for (const int64_t x : {0, 1, -1, 7, -7, 200, -129, 65537, INT32_MAX, INT32_MIN}) {
      for (const int64_t y : {1, -1, 2, -2, 31, 32, 33, 100, INT32_MAX, INT32_MIN}) {
        a.push_back(static_cast<int32_t>(x));
        b.push_back(static_cast<int32_t>(y));
        const auto wrap = [](int64_t value) { return static_cast<int32_t>(value); };
        const auto bits = static_cast<uint32_t>(x);
        wanted.insert(wanted.end(),
                      {wrap(x + y), wrap(x * y), wrap(x / y), x % y, x >> (y & 31), wrap(bits << (y & 31)),
                       bits >> (y & 31), wrap(std::abs(x)), static_cast<int8_t>(x), x & 0xFFFF, (x & 255) + (y & 255),
                       static_cast<int64_t>(static_cast<uint64_t>(x) >> 1), x * y % 1000,
                       std::popcount(static_cast<uint64_t>(x)), std::countl_zero(bits), -31});
      }
    }
    expect("integers", {berth_i32(100), array(a), array(b)}, from(0, wanted));
  }

  TEST_CASE("conversions saturate and round to even, and nothing is fused") {
    const std::vector<float> x{0,     1.9F, -1.9F, 300.5F, 2049, 2051, 1.00048828125F, 1.000244140625F,
                               65519, 3e9F, -3e9F, 1e19F};
    const std::vector<uint16_t> halves{0,      0x3F9A, 0xBF9A, 0x5CB2, 0x6800, 0x6802,
                                       0x3C00, 0x3C00, 0x7BFF, 0x7C00, 0xFC00, 0x7C00};
    // The last three would give NaN in half arithmetic, whose bits are free.
    const std::vector<float> finite(x.begin(), x.end() - 3);
    std::vector<uint16_t> squares;
    std::vector<float> unfused;
    for (size_t i = 0; i < finite.size(); ++i) {
      const float h = berth::from_half(halves[i]);
      const volatile float square = x[i] * x[i];
      squares.push_back(berth::to_half(berth::from_half(berth::to_half(h * h)) - h));
      unfused.push_back(square - 1);
    }
    expect("conversions", {berth_i32(9), array(finite)}, from<int32_t>(0, {0, 1, -1, 300, 2049, 2051, 1, 1, 65519}),
           from<uint8_t>(9, {0, 1, 0, 255, 255, 255, 1, 1, 255}),
           from<int64_t>(0, {0, 1, -1, 300, 2049, 2051, 1, 1, 65519}),
           from<uint16_t>(0, {halves.begin(), halves.end() - 3}), from(0, squares), from(0, unfused));

    const std::vector<float> huge{3e9F, -3e9F, 1e19F, NAN};
    std::vector<int32_t> as_int(4);
    std::vector<uint8_t> as_byte(4);
    std::vector<int64_t> as_long(4);
    std::vector<uint16_t> as_half(4), unused(4);
    Backend::get().run("conversions", {berth_i32(4), array(huge), array(as_int), array(as_byte), array(as_long),
                                       array(as_half, BERTH_F16), array(unused, BERTH_F16), array(unfused)});
    CHECK((as_int == std::vector{INT32_MAX, INT32_MIN, INT32_MAX, 0}));
    CHECK((as_byte == std::vector<uint8_t>{255, 0, 255, 0}));
    CHECK((as_long == std::vector<int64_t>{3000000000, -3000000000, INT64_MAX, 0}));
    CHECK(std::equal(halves.end() - 3, halves.end(), as_half.begin()));
  }

  TEST_CASE("scalars of every width arrive whole") {
    expect("narrow_scalars",
           {berth_i8(-5), berth_u8(250), berth_i16(-300), berth_u16(65000), berth_f16_bits(0xC100),
            berth_u64(1ULL << 40), berth_f32(9), berth_i64(-(1LL << 50))},
           from<int64_t>(0, {-5, 250, -300, 65000, -10, 1LL << 40, 9, -(1LL << 50)}));
  }

  TEST_CASE("a NaN loses to a number in min and max") {
    expect("extremes", {berth_f32(NAN), berth_f32(2)}, from<float>(0, {2, 2, 2, 2, 18}));
  }

  TEST_CASE("rounding to a whole number is exact, at ties and at every magnitude") {
    std::vector<double> x{0, 0.25, std::nextafter(0.5, 0.0), std::nextafter(0.5, 1.0), 1e-20, 1e30}, wide;
    for (int power = 0; power <= 64; ++power)
      for (const double offset : {-1.0, -0.5, 0.25, 0.5, 0.75, 1.5}) x.push_back(std::ldexp(1, power) + offset);
    for (const double positive : auto(x)) x.push_back(-positive);
    std::vector<float> narrow;
    for (const double v : x) {
      const auto w = static_cast<float>(v);
      wide.insert(wide.end(), {std::floor(v), std::ceil(v), std::trunc(v), std::rint(v)});
      narrow.insert(narrow.end(), {std::floor(w), std::ceil(w), std::trunc(w), std::rint(w)});
    }
    expect("roundings", {berth_i32(static_cast<int32_t>(x.size())), array(x)}, from(0, wide), from(0, narrow));
  }

  TEST_CASE("the maths functions are within their stated tolerance") {
    std::vector<float> x(97), got(16 * x.size());
    for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i) / 16 - 3;
    Backend::get().run("maths", {berth_i32(97), array(x), array(got)});
    for (size_t i = 0; i < x.size(); ++i) {
      const double v = x[i], size = std::abs(v);
      const struct {
        const char *name;
        double wanted, (*tolerance)(double);
      } results[] = {{"sqrt", std::sqrt(size), three_ulps},
                     {"rsqrt", 1 / std::sqrt(size + 1), three_ulps},
                     {"exp", std::exp(v), of_exp},
                     {"exp2", std::exp2(v), of_exp},
                     {"log", std::log(size + 1), of_exp},
                     {"log2", std::log2(size + 1), of_exp},
                     {"sin", std::sin(v), of_sin},
                     {"cos", std::cos(v), of_sin},
                     {"tanh", std::tanh(40 * v), of_sin},
                     {"atan2", std::atan2(v, 0.5), of_sin},
                     {"pow", v * v * v, of_exp},
                     {"floor", std::floor(v), exact},
                     {"ceil", std::ceil(v), exact},
                     {"rint", std::rint(v), exact},
                     {"fma", v * v + v, exact}, // Sixteenths lose nothing, fused or not.
                     {"division", 1 / (v + 9), three_ulps}};
      for (const float *ours = &got[std::size(results) * i]; const auto &result : results)
        CHECK_MESSAGE(std::abs(*ours++ - result.wanted) <= result.tolerance(result.wanted), std::string(result.name),
                      " at ", v);
    }
  }

  TEST_CASE("jumps and the order of evaluation have one meaning") {
    std::vector<int32_t> counter, factor;
    for (int i = 0; i < 300; ++i) {
      int first = 2;
      while (first < i && i % first != 0) ++first;
      counter.push_back(i % 5 != 0 && i % 7 == 0 ? 4 : 3);
      factor.push_back(i % 5 == 0 || i % 7 == 0 ? -1 : std::min(first, i));
    }
    expect("control", {berth_i32(300)}, from(1, counter), from(0, factor), from(0, std::vector<int32_t>(300, 8)));
  }

  TEST_CASE("scans, shuffles and reductions cover the items that exist") {
    constexpr int n = 1300;
    const std::vector<int32_t> x = numbers<int32_t>(n, 1, 1, 999);
    std::vector<int32_t> before(n), partner(n), totals;
    for (int start = 0; start < n; start += 512) {
      const auto first = x.begin() + start, last = x.begin() + std::min(start + 512, n);
      std::exclusive_scan(first, last, before.begin() + start, 0);
      totals.insert(totals.end(),
                    {std::accumulate(first, last, 0), *std::min_element(first, last), *std::max_element(first, last)});
    }
    const std::vector<float> values(x.begin(), x.end());
    std::vector<float> sums(n - n % 32);
    for (int i = 0; i < n; ++i) partner[i] = (i ^ 3) < n ? x[i ^ 3] : 0;
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = std::accumulate(&values[i / 32 * 32], &values[i / 32 * 32 + 32], 0.0F);
    expect("group_functions", {berth_i32(n), array(x)}, from(0, before), from(0, partner), from(0, totals));
    expect("warp_sum", {berth_i32(n - n % 32), array(values)}, from(0, sums));
  }

  TEST_CASE("shared memory passes between blocks, on two and three axes") {
    constexpr int width = 131, height = 70;
    const std::vector<float> src = numbers(size_t{width} * height, 1);
    std::vector<float> dst(src.size());
    for (int i = 0; i < width * height; ++i)
      dst[i] = (src[i - (i % width != 0)] + 2 * src[i] + src[i + (i % width != width - 1)]) / 4;
    expect("smooth", {berth_i32(width), berth_i32(height), array(src)}, from(0, dst));

    std::vector<int32_t> codes(size_t{67} * 9 * 19);
    for (int i = 0; i < std::ssize(codes); ++i) codes[i] = i % 67 + 1000 * (i / 67 % 9) + 1000000 * (i / 67 / 9);
    expect("coordinates", {berth_i32(67), berth_i32(9), berth_i32(19)}, from(0, codes));
  }

  TEST_CASE("atomics mean the same everywhere") {
    constexpr int n = 20011;
    const std::vector<int32_t> x = numbers<int32_t>(n, 1, -50, 70);
    const int sum = std::accumulate(x.begin(), x.end(), 0),
              parity = std::accumulate(x.begin(), x.end(), 0, std::bit_xor());
    expect("atomics", {berth_i32(n), array(x)}, from<int32_t>(0, {sum, -50, 70, 0xFFFF, parity, 1, 1}),
           from<float>(0, {static_cast<float>(sum), -50, 70}));
    const int few = std::accumulate(x.begin(), x.begin() + 64, 0), least = *std::min_element(x.begin(), x.begin() + 64);
    expect("wide_atomics", {berth_i32(64), array(x)}, from<int64_t>(0, {few * (1LL << 33), least * (1LL << 33)}),
           from<double>(0, {few * 1e12 + 32}));
  }

  TEST_CASE("a failed assertion stops its group before any bad access") {
    Backend &backend = Backend::get();
    std::vector<int32_t> x(3000, 6), r(3000);
    backend.with_each_image("guarded", [&] {
      x[2500] = -1;
      CHECK(has(backend.call("guarded", {berth_i32(3000), berth_i32(2), array(x), array(r)}).error,
                R"(assertion failed: x[item] >= 0 (no \ negative ?? input))"));
      x[2500] = 6;
      CHECK(has(backend.call("guarded", {berth_i32(3000), berth_i32(0), array(x), array(r)}).error,
                "the divisor is not zero"));
      backend.run("guarded", {berth_i32(3000), berth_i32(2), array(x), array(r)});
      CHECK(std::ranges::count(r, 3) == 3000);
    });
  }

  TEST_CASE("a long loop runs to its end, or the call says that the driver cut it short") {
    std::vector<uint32_t> state{1};
    uint32_t wanted = 1;
    for (int i = 0; i < 100000; ++i) wanted = (wanted ^ wanted >> 7) * 69069 + 1;
    const Call call = Backend::get().call("spin", {berth_i64(100000), array(state)});
    const bool is_lavapipe = has(Backend::get().runtime.device(Backend::get().id)->info->name, "llvmpipe");
    CHECK((call.status == BERTH_OK ? state[0] == wanted : is_lavapipe && has(call.error, "runs loops to their end")));
  }

  TEST_CASE("more than 2^31 items run, or are rejected beforehand, and nothing wraps") {
    Backend &backend = Backend::get();
    std::vector<int64_t> last{0};
    const std::vector<berth_arg> args{berth_i64((1LL << 32) + 1), array(last)};
    if (backend.runtime.explain("last_item", args)[backend.id].code == "size") {
      CHECK(backend.call("last_item", args).status == BERTH_ERROR_NO_DEVICE);
    } else {
      backend.run("last_item", args);
      CHECK(last[0] == 1LL << 32);
    }
  }

  TEST_CASE("random programs agree with the reference, bit for bit") {
    constexpr size_t programs = 6; // As tests/kernels/meson.build asks for.
    std::vector<std::string> options{"--tolerance", "0", "--size", "1000"};
    for (size_t k = 0; k < programs; ++k) options.push_back("random" + std::to_string(k));
    options.insert(options.end(), {"--pack", built("tests/kernels/random.so")});
    Backend::get().verify(options, programs);
  }
}
