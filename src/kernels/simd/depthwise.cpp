// Depthwise convolution: vectors run along the channels, so no weight is broadcast and no lane is shuffled.
#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA {
namespace {

// With a row of up to seven weights and one input, this many sums fill sixteen registers.
constexpr int kPixels = 7;

INLAY_INLINE Index row_offset(const DepthwiseRow& p, Index row) {
  return row * p.input_row_stride - (row >= p.first_wrapped_row ? p.wrap : 0);
}

// Neighbouring outputs share most inputs, so each input is loaded once and feeds every sum that needs it.
template <int kWidth, int kStride, bool kAtEdge, class Lanes>
INLAY_INLINE void sliding_tile(const DepthwiseRow& p, Index x, Index channel, Lanes lanes) {
  const Index channels = p.channels;
  const Index first_column = x * kStride - p.pad;
  const auto input_width = static_cast<uintptr_t>(p.input_width);
  Vec sums[kPixels];
  const Vec bias = p.bias != nullptr ? load(p.bias + channel, lanes) : splat(0);
  INLAY_UNROLL for (Vec& sum : sums) sum = bias;

  for (Index row = 0; row < p.kernel_rows; ++row) {
    Vec weights[kWidth];
    INLAY_UNROLL for (int k = 0; k < kWidth; ++k) {
      weights[k] = load(p.weights + (row * kWidth + k) * channels + channel, lanes);
    }
    Index offset = row_offset(p, row) + first_column * channels + channel;
    INLAY_UNROLL for (int column = 0; column < (kPixels - 1) * kStride + kWidth; ++column, offset += channels) {
      if (kAtEdge && static_cast<uintptr_t>(first_column + column) >= input_width) continue;
      const Vec input = in_register(load(p.input + offset, lanes));
      INLAY_UNROLL for (int k = 0; k < kWidth; ++k) {
        const int pixel = (column - k) / kStride;
        if (column >= k && (column - k) % kStride == 0 && pixel < kPixels) {
          sums[pixel] = multiply_add(input, weights[k], sums[pixel]);
        }
      }
    }
  }

  const Vec low = splat(p.low);
  const Vec high = splat(p.high);
  const Index pixels = p.output_width - x;
  float* output = p.output + x * channels + channel;
  INLAY_UNROLL for (int pixel = 0; pixel < kPixels; ++pixel) {
    if (!kAtEdge || pixel < pixels) store(output + pixel * channels, clamp(sums[pixel], low, high), lanes);
  }
}

template <int kWidth, int kStride>
void sliding_row(const DepthwiseRow& row) {
  const DepthwiseRow p = row;  // a copy that stores cannot alias
  const Index whole = p.channels / kLanes * kLanes;
  for (Index x = 0; x < p.output_width; x += kPixels) {
    const bool inside = x * kStride >= p.pad && (x + kPixels - 1) * kStride + kWidth - p.pad <= p.input_width &&
                        x + kPixels <= p.output_width;
    if (inside) {
      for (Index c = 0; c < whole; c += kLanes) sliding_tile<kWidth, kStride, false>(p, x, c, Whole{});
    } else {
      for (Index c = 0; c < whole; c += kLanes) sliding_tile<kWidth, kStride, true>(p, x, c, Whole{});
    }
    if (whole < p.channels) sliding_tile<kWidth, kStride, true>(p, x, whole, first_lanes(p.channels - whole));
  }
}

// Any width, stride and dilation.
void general_row(const DepthwiseRow& p) {
  constexpr int kTogether = 4;
  const Index channels = p.channels;
  for (Index x = 0; x < p.output_width; x += kTogether) {
    const Index pixels = smaller(kTogether, p.output_width - x);
    for_each_vector(channels, [&](Index channel, auto lanes) {
      Vec sums[kTogether];
      const Vec bias = p.bias != nullptr ? load(p.bias + channel, lanes) : splat(0);
      INLAY_UNROLL for (Vec& sum : sums) sum = bias;
      for (Index row = 0; row < p.kernel_rows; ++row) {
        const float* input = p.input + row_offset(p, row) + channel;
        for (Index k = 0; k < p.kernel_width; ++k) {
          const Vec weight = load(p.weights + (row * p.kernel_width + k) * channels + channel, lanes);
          INLAY_UNROLL for (int pixel = 0; pixel < kTogether; ++pixel) {
            const int64_t column = (x + pixel) * p.stride + k * p.dilation - p.pad;
            if (static_cast<uint64_t>(column) >= static_cast<uint64_t>(p.input_width)) continue;
            sums[pixel] = multiply_add(load(input + column * channels, lanes), weight, sums[pixel]);
          }
        }
      }
      INLAY_UNROLL for (int pixel = 0; pixel < kTogether; ++pixel) {
        if (pixel >= pixels) break;
        store(p.output + (x + pixel) * channels + channel, clamp(sums[pixel], splat(p.low), splat(p.high)), lanes);
      }
    });
  }
}

}  // namespace

void depthwise(const DepthwiseRow& row) {
  if (row.dilation == 1 && row.stride == 1) {
    if (row.kernel_width == 3) return sliding_row<3, 1>(row);
    if (row.kernel_width == 5) return sliding_row<5, 1>(row);
    if (row.kernel_width == 7) return sliding_row<7, 1>(row);
  } else if (row.dilation == 1 && row.stride == 2) {
    if (row.kernel_width == 3) return sliding_row<3, 2>(row);
    if (row.kernel_width == 5) return sliding_row<5, 2>(row);
  }
  general_row(row);
}

}  // namespace inlay::INLAY_ISA
