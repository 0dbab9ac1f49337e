// The kernels for 8-bit numbers. kernels.h has the rules that all kernels follow.
#pragma once

#include <cstdint>

namespace inlay {

// Both operands of a product are given as 32-bit words, each holding IntegerKernels::per_word neighbours along the
// depth: four bytes, unsigned in A and signed in B, or the same numbers as two int16. No sum saturates.
//
//   sum = A B - a_zero * column_sums - row_sums * b_zeros, in wrapping int32
//   real = clamp(sum * scales * factor + bias, low, high)
//   byte = real, rounded to even, + c_zero
struct IntegerPanel {
  enum class Result : uint8_t { kSums, kReals, kBytes };

  const void* a;  // rows of `words` words
  int64_t rows;
  int64_t words;
  const int32_t* b;  // `words` rows, each of `columns` rounded up to whole vectors
  int64_t columns;   // 1 to IntegerKernels::panel_width
  int32_t a_zero;
  const int32_t* column_sums;  // may be null, like the next four
  const int32_t* row_sums;
  const int32_t* b_zeros;
  const float* scales;
  const float* bias;
  float factor;
  float low;
  float high;
  int32_t c_zero;
  Result result;
  void* c;
  int64_t c_stride;
};

// output[k][column] = code k of the column * scales[column] - offsets[column], for rows of `width` columns. A word
// holds 32 / bits codes, the first in its lowest bits.
struct CodeBlock {
  const int32_t* words;
  int64_t word_rows;
  int64_t width;  // whole vectors
  int32_t bits;
  const float* scales;
  const float* offsets;
  float* output;
};

struct IntegerKernels {
  int64_t lanes;
  int64_t panel_width;
  int64_t per_word;

  void (*multiply)(const IntegerPanel&);
  // Bytes to int16. Null where a word holds bytes.
  void (*widen)(const uint8_t* input, int16_t* output, int64_t length);
  // input / scale, rounded to even, + zero, within 0 to 255. NaN gives 0.
  void (*quantize)(const float* input, uint8_t* output, int64_t length, float scale, int32_t zero);
  // (input - zero) * scale
  void (*dequantize)(const uint8_t* input, float* output, int64_t length, float scale, int32_t zero);
  void (*expand_codes)(const CodeBlock&);
};

namespace sse2 {
extern const IntegerKernels kIntegerKernels;
}
namespace avx2 {
extern const IntegerKernels kIntegerKernels;
}
// Needs VNNI too.
namespace avx512 {
extern const IntegerKernels kIntegerKernels;
}
namespace neon {
extern const IntegerKernels kIntegerKernels;
}
namespace portable {
extern const IntegerKernels kIntegerKernels;
}

}  // namespace inlay
