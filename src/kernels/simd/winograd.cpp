// Winograd's F(4x4, 3x3): a 6x6 patch and a 3x3 kernel are evaluated at six points along each axis, multiplied there,
// and interpolated to 4x4 outputs. That is 36 multiplications for 144. F(2x2, 3x3) takes 16 for 36, with smaller
// weights.
#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA {
namespace {

// The points are 0, +-a, +-b and infinity. With a b near 1 the rounding error is a third of that with the usual 1 and
// 2, and these two keep the factors on the data exact.
constexpr float kA = 0.625F;
constexpr float kB = 1.5F;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;

// Each row of this transform is the polynomial that is zero at all the other finite points.
INLAY_INLINE void spread_input(const Vec (&d)[6], Vec (&out)[6]) {
  const auto outer = [&](int i) {
    return multiply_add(splat(kAA * kBB), d[i], multiply_add(splat(-(kAA + kBB)), d[i + 2], d[i + 4]));
  };
  const Vec even_a = multiply_add(splat(-kBB), d[2], d[4]);
  const Vec odd_a = multiply_add(splat(-kBB), d[1], d[3]);
  const Vec even_b = multiply_add(splat(-kAA), d[2], d[4]);
  const Vec odd_b = multiply_add(splat(-kAA), d[1], d[3]);
  out[0] = outer(0);
  out[1] = multiply_add(splat(kA), odd_a, even_a);
  out[2] = multiply_add(splat(-kA), odd_a, even_a);
  out[3] = multiply_add(splat(kB), odd_b, even_b);
  out[4] = multiply_add(splat(-kB), odd_b, even_b);
  out[5] = outer(1);
}

// The kernel's value at each point, divided by that polynomial's.
INLAY_INLINE void spread_weights(const Vec (&g)[3], Vec (&out)[6]) {
  const auto at = [&](float point, float square, float other_square) {
    return multiply_add(splat(point), g[1], multiply_add(splat(square), g[2], g[0])) *
           splat(1 / (2 * square * (square - other_square)));
  };
  out[0] = g[0] * splat(1 / (kAA * kBB));
  out[1] = at(kA, kAA, kBB);
  out[2] = at(-kA, kAA, kBB);
  out[3] = at(kB, kBB, kAA);
  out[4] = at(-kB, kBB, kAA);
  out[5] = g[2];
}

// Output i sums the products times their points to the power i.
INLAY_INLINE void gather_output(const Vec (&m)[6], Vec (&out)[4]) {
  const Vec even_a = m[1] + m[2];
  const Vec odd_a = m[1] - m[2];
  const Vec even_b = m[3] + m[4];
  const Vec odd_b = m[3] - m[4];
  out[0] = m[0] + even_a + even_b;
  out[1] = multiply_add(splat(kA), odd_a, splat(kB) * odd_b);
  out[2] = multiply_add(splat(kAA), even_a, splat(kBB) * even_b);
  out[3] = multiply_add(splat(kAA * kA), odd_a, multiply_add(splat(kBB * kB), odd_b, m[5]));
}

// The same three at the points 0, 1, -1 and infinity.
INLAY_INLINE void spread_input(const Vec (&d)[4], Vec (&out)[4]) {
  out[0] = d[0] - d[2];
  out[1] = d[1] + d[2];
  out[2] = d[2] - d[1];
  out[3] = d[3] - d[1];
}

INLAY_INLINE void spread_weights(const Vec (&g)[3], Vec (&out)[4]) {
  out[0] = g[0];
  out[1] = (g[0] + g[2] + g[1]) * splat(0.5F);
  out[2] = (g[0] + g[2] - g[1]) * splat(0.5F);
  out[3] = g[2];
}

INLAY_INLINE void gather_output(const Vec (&m)[4], Vec (&out)[2]) {
  out[0] = m[0] + m[1] + m[2];
  out[1] = m[1] - m[2] + m[3];
}

// Applies a one-dimensional transform down the columns of a square, then along its rows. All reads precede all writes.
template <int kIn, int kOut, void kTransform(const Vec (&)[kIn], Vec (&)[kOut]), class Read, class Write>
INLAY_INLINE void transform_square(const Read& read, const Write& write) {
  Vec halfway[kOut][kIn];
  INLAY_UNROLL for (int x = 0; x < kIn; ++x) {
    Vec column[kIn];
    Vec result[kOut];
    INLAY_UNROLL for (int y = 0; y < kIn; ++y) column[y] = in_register(read(y, x));
    kTransform(column, result);
    INLAY_UNROLL for (int y = 0; y < kOut; ++y) halfway[y][x] = result[y];
  }
  INLAY_UNROLL for (int y = 0; y < kOut; ++y) {
    Vec result[kOut];
    kTransform(halfway[y], result);
    INLAY_UNROLL for (int x = 0; x < kOut; ++x) write(y, x, result[x]);
  }
}

template <int kPatch>
void transform_weights(float* points, int64_t length) {
  const float* taps = points + (kPatch * kPatch - 9) * length;
  for (Index i = 0; i < length; i += kLanes) {
    transform_square<3, kPatch, spread_weights>(
        [=](int y, int x) { return load(taps + (y * 3 + x) * length + i); },
        [=](int y, int x, Vec value) { store(points + (y * kPatch + x) * length + i, value); });
  }
}

template <int kPatch>
void transform_input(const float* const* pixels, int64_t channels, float* points, int64_t point_stride) {
  for_each_vector(channels, [=](Index i, auto lanes) {
    Index offset = i - point_stride;
    transform_square<kPatch, kPatch, spread_input>(
        [=](int y, int x) { return load(pixels[y * kPatch + x] + i, lanes); },
        [&](int, int, Vec value) { store(points + (offset += point_stride), value, lanes); });
  });
}

template <int kPatch>
void transform_output(const WinogradTile& given) {
  const WinogradTile tile = given;  // a copy that stores cannot alias
  const Vec low = splat(tile.low);
  const Vec high = splat(tile.high);
  for_each_vector(tile.channels, [&](Index i, auto lanes) {
    const Vec bias = tile.bias != nullptr ? load(tile.bias + i, lanes) : splat(0);
    transform_square<kPatch, kPatch - 2, gather_output>(
        [&](int y, int x) { return load(tile.points + (y * kPatch + x) * tile.point_stride + i, lanes); },
        [&](int y, int x, Vec value) {
          if (y >= tile.rows || x >= tile.columns) return;
          const Index offset = y * tile.row_stride + x * tile.pixel_stride + i;
          if (tile.addend != nullptr) value = value + load(tile.addend + offset, lanes);
          store(tile.output + offset, clamp(value + bias, low, high), lanes);
        });
  });
}

}  // namespace

constinit const WinogradKernels kWinograd2x2 = {2, 16, transform_weights<4>, transform_input<4>, transform_output<4>};
constinit const WinogradKernels kWinograd4x4 = {4, 36, transform_weights<6>, transform_input<6>, transform_output<6>};

}  // namespace inlay::INLAY_ISA
