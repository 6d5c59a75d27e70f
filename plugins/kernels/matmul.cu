// c = a * b, with a 128x128 tile of c to a group and 8x8 of it in each thread's registers. While one panel of a and b
// is multiplied from shared memory, the next is on its way from global memory.
namespace {

constexpr int tile = 128, depth = 8;

// Elements `column` to `column + 3` of a row, or 0 outside the matrix.
template <bool whole> __device__ float4 load4(const float *at, bool has_row, int columns_left) {
  const auto one = [&](int i) { return has_row && i < columns_left ? at[i] : 0.0f; };
  return whole ? *reinterpret_cast<const float4 *>(at) : make_float4(one(0), one(1), one(2), one(3));
}

struct Panels {
  // a is transposed, and padded so that the transposing stores fall in different banks.
  alignas(16) float a[depth][tile + 4];
  alignas(16) float b[depth][tile];
};

// `whole`: the tile is inside c, and every row of the matrices is aligned for 16-byte accesses.
template <bool whole>
__device__ void multiply(int m, int n, int k, const float *__restrict__ a, const float *__restrict__ b,
                         float *__restrict__ c, Panels (&panels)[2]) {
  const int thread = threadIdx.x, top = blockIdx.y * tile, left = blockIdx.x * tile;
  const int a_row = thread / 2, a_column = thread % 2 * 4, b_row = thread / 32, b_column = thread % 32 * 4;
  // A warp covers 32x64 of the tile, as 4x8 threads with four 4x4 blocks each.
  const int warp = thread / 32, lane = thread % 32;
  const int row = warp / 2 * 32 + lane / 8 * 4, column = warp % 2 * 64 + lane % 8 * 4;
  a += (long long)(top + a_row) * k + a_column;
  b += (long long)b_row * n + left + b_column;

  float4 next_a, next_b;
  const auto fetch = [&](int k_left) {
    next_a = load4<whole>(a, a_row < m - top, k_left - a_column);
    next_b = load4<whole>(b, b_row < k_left, n - left - b_column);
    a += depth;
    b += (long long)depth * n;
  };
  const auto stash = [&](Panels &to) {
    to.a[a_column][a_row] = next_a.x;
    to.a[a_column + 1][a_row] = next_a.y;
    to.a[a_column + 2][a_row] = next_a.z;
    to.a[a_column + 3][a_row] = next_a.w;
    *reinterpret_cast<float4 *>(&to.b[b_row][b_column]) = next_b;
  };

  float total[8][8] = {};
  if (k > 0) {
    fetch(k);
    stash(panels[0]);
  }
  __syncthreads();
  for (int k_left = k, now = 0; k_left > 0; k_left -= depth, now ^= 1) {
    if (k_left > depth) fetch(k_left - depth);
#pragma unroll
    for (int t = 0; t < depth; ++t) {
      alignas(16) float x[8], y[8];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        *reinterpret_cast<float4 *>(&x[4 * half]) =
            *reinterpret_cast<const float4 *>(&panels[now].a[t][row + 16 * half]);
        *reinterpret_cast<float4 *>(&y[4 * half]) =
            *reinterpret_cast<const float4 *>(&panels[now].b[t][column + 32 * half]);
      }
#pragma unroll
      for (int i = 0; i < 64; ++i) total[i / 8][i % 8] = fmaf(x[i / 8], y[i % 8], total[i / 8][i % 8]);
    }
    if (k_left > depth) stash(panels[now ^ 1]);
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const int r = row + i / 8 * 16 + i / 2 % 4, s = column + i % 2 * 32;
    const float *from = &total[i / 2][i % 2 * 4];
    float *to = c + ((long long)top + r) * n + left + s;
    if (whole) *reinterpret_cast<float4 *>(to) = make_float4(from[0], from[1], from[2], from[3]);
#pragma unroll
    for (int j = 0; j < 4; ++j)
      if (!whole && r < m - top && s + j < n - left) to[j] = from[j];
  }
}

} // namespace

extern "C" __global__ void __launch_bounds__(256, 2)
    matmul(int m, int n, int k, const float *a, const float *b, float *c) {
  __shared__ Panels panels[2];
  const bool inside = m - int(blockIdx.y) * tile >= tile && n - int(blockIdx.x) * tile >= tile;
  if (inside && k % depth == 0 && n % 4 == 0) multiply<true>(m, n, k, a, b, c, panels);
  else multiply<false>(m, n, k, a, b, c, panels);
}
