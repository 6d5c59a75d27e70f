// The standard kernels as plain loops. Every index is checked, and every sum is kept in double. The reference device
// gets a whole call at once, so none of them looks at its range.
#include <berth/kernel/native.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

using berth::Array;
using berth::Range;
using berth::Status;

inline void saxpy(int64_t n, float a, Array<const float> x, Array<float> y, Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) y[i] += a * x[i];
}

inline void saxpy_f16(int64_t n, float a, Array<const uint16_t> x, Array<uint16_t> y, Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) y[i] = berth::to_half(berth::from_half(y[i]) + a * berth::from_half(x[i]));
}

inline void sum(int64_t n, Array<const float> x, Array<float> total, Range /*items*/) {
  double all = total[0];
  for (int64_t i = 0; i < n; ++i) all += x[i];
  total[0] = static_cast<float>(all);
}

inline void conv1d(int64_t n, int32_t width, Array<const float> x, Array<const float> taps, Array<float> y,
                   Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) {
    double total = 0;
    for (int32_t t = 0; t < width; ++t) total += double{taps[t]} * x[i + t];
    y[i] = static_cast<float>(total);
  }
}

inline void conv3x3(int32_t width, int32_t height, Array<const float> src, Array<const float> taps, Array<float> dst,
                    Range /*items*/) {
  const auto pixel = [&](int64_t y, int64_t x) {
    return src[std::clamp<int64_t>(y, 0, height - 1) * width + std::clamp<int64_t>(x, 0, width - 1)];
  };
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      double total = 0;
      for (int t = 0; t < 9; ++t) total += double{taps[t]} * pixel(y + t / 3 - 1, x + t % 3 - 1);
      dst[y * width + x] = static_cast<float>(total);
    }
  }
}

inline void histogram(int64_t n, Array<const uint8_t> x, Array<uint32_t> bins, Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) ++bins[x[i]];
}

inline void gather(int64_t n, int64_t m, Array<const int32_t> index, Array<const float> table, Array<float> y,
                   Range /*items*/, Status status) {
  for (int64_t i = 0; i < n; ++i) {
    if (index[i] < 0 || index[i] >= m) return status.fail(1);
    y[i] = table[index[i]];
  }
}

inline void scatter_add(int64_t n, int64_t m, Array<const int32_t> index, Array<const float> value, Array<float> table,
                        Range /*items*/, Status status) {
  float *const first = table;
  std::vector<double> totals(first, first + m);
  for (int64_t i = 0; i < n; ++i) {
    if (index[i] < 0 || index[i] >= m) return status.fail(1);
    totals.at(static_cast<size_t>(index[i])) += value[i];
  }
  std::transform(totals.begin(), totals.end(), first, [](double total) { return static_cast<float>(total); });
}

inline void matmul(int32_t m, int32_t n, int32_t k, Array<const float> a, Array<const float> b, Array<float> c,
                   Range /*items*/) {
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t column = 0; column < n; ++column) {
      double total = 0;
      for (int64_t t = 0; t < k; ++t) total += double{a[row * k + t]} * b[t * n + column];
      c[row * n + column] = static_cast<float>(total);
    }
  }
}

inline void nbody(int32_t n, float softening, Array<const float> body, Array<float> accel, Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) {
    double total[3] = {};
    for (int64_t j = 0; j < n; ++j) {
      if (j == i) continue;
      double d[3], square = double{softening} * softening;
      for (int axis = 0; axis < 3; ++axis) {
        d[axis] = double{body[4 * j + axis]} - body[4 * i + axis];
        square += d[axis] * d[axis];
      }
      const double pull = body[4 * j + 3] / (square * std::sqrt(square));
      for (int axis = 0; axis < 3; ++axis) total[axis] += pull * d[axis];
    }
    for (int axis = 0; axis < 3; ++axis) accel[3 * i + axis] = static_cast<float>(total[axis]);
  }
}
