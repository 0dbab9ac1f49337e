// Moves elements without looking at them.
#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif

#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA {
namespace {

#ifdef __aarch64__

INLAY_INLINE void move_one(const float* from, float* to) { *to = *from; }

INLAY_INLINE void transpose_4x4(const float* input, Index input_stride, float* output, Index output_stride) {
  const float32x4x2_t even = vzipq_f32(vld1q_f32(input), vld1q_f32(input + 2 * input_stride));
  const float32x4x2_t odd = vzipq_f32(vld1q_f32(input + input_stride), vld1q_f32(input + 3 * input_stride));
  INLAY_UNROLL for (int half = 0; half < 2; ++half) {
    vst1q_f32(output + 2 * half * output_stride, vzip1q_f32(even.val[half], odd.val[half]));
    vst1q_f32(output + (2 * half + 1) * output_stride, vzip2q_f32(even.val[half], odd.val[half]));
  }
}

#else

// Through a vector register: the x87 unit, which a 32-bit compiler may use for a plain float, alters some NaNs.
INLAY_INLINE void move_one(const float* from, float* to) { _mm_storeu_si32(to, _mm_loadu_si32(from)); }

INLAY_INLINE void transpose_4x4(const float* input, Index input_stride, float* output, Index output_stride) {
  __m128 rows[4];
  INLAY_UNROLL for (int i = 0; i < 4; ++i) rows[i] = _mm_loadu_ps(input + i * input_stride);
  _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
  INLAY_UNROLL for (int i = 0; i < 4; ++i) _mm_storeu_ps(output + i * output_stride, rows[i]);
}

#endif

}  // namespace

// Strips of one cache line of output columns, so that both sides use each line that they touch in full.
void transpose(const float* input, int64_t input_stride, float* output, int64_t output_stride, int64_t rows,
               int64_t columns) {
  constexpr Index kStrip = 16;
  const Index whole_rows = rows / 4 * 4;
  const Index whole_columns = columns / 4 * 4;
  for (Index strip = 0; strip < whole_rows; strip += kStrip) {
    const Index end = smaller(strip + kStrip, whole_rows);
    for (Index c = 0; c < whole_columns; c += 4) {
      for (Index r = strip; r < end; r += 4) {
        transpose_4x4(input + r * input_stride + c, input_stride, output + c * output_stride + r, output_stride);
      }
    }
  }
  for (Index c = whole_columns; c < columns; ++c) {
    for (Index r = 0; r < whole_rows; ++r) move_one(input + r * input_stride + c, output + c * output_stride + r);
  }
  for (Index r = whole_rows; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) move_one(input + r * input_stride + c, output + c * output_stride + r);
  }
}

void pack_rows(const float* input, int64_t input_stride, float* panel, int64_t rows, int64_t columns) {
  const Index width = (columns + kLanes - 1) / kLanes * kLanes;
  for (Index row = 0; row < rows; ++row) {
    for_each_vector(columns, [=](Index i, auto lanes) {
      store(panel + row * width + i, load(input + row * input_stride + i, lanes));
    });
  }
}

}  // namespace inlay::INLAY_ISA
