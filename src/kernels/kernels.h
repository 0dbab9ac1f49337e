// The float32 kernels, as one table of functions per instruction set. Each runs on the calling thread, takes pointers
// at any element alignment, and touches no memory outside the ranges that it is given. Strides count elements.
//
// This header is compiled for every instruction set, so it holds no code that the linker could share between them.
#pragma once

#include <cstdint>

#include "base/cpu.h"
#include "kernels/integers.h"

namespace inlay {

// Functions of one element; `a` and `b` are parameters.
enum class Curve : uint8_t {
  kIdentity,
  kClamp,        // min(max(x, a), b)
  kLeakyRelu,    // x < 0 ? a x : x
  kThreshold,    // x > a ? x : 0
  kElu,          // b (x < 0 ? a (e^x - 1) : x)
  kHardSigmoid,  // clamp(a x + b, 0, 1)
  kHardSwish,    // x clamp(a x + b, 0, 1)
  kSigmoid,
  kSwish,  // x sigmoid(a x)
  kTanh,
  kScaledTanh,  // a tanh(b x)
  kGelu,
  kGeluTanh,
  kSoftplus,
  kSoftsign,
  kErf,
  kExp,
  kLog,
  kSqrt,
  kSquare,
  kReciprocal,
  kAbs,
  kNegate,
  kAffine,  // a x + b
};

struct Activation {
  Curve curve;
  float a;
  float b;
};

// kMax and kMin give NaN if either side is. kPrelu is x < 0 ? x y : x.
enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kMax, kMin, kPrelu };

// One side of a two-dimensional element-wise operation.
struct Operand {
  const float* data;
  int64_t row_stride;
  bool repeats;  // one value serves a whole row
};

// C = clamp(A B + bias + addend, low, high), for one panel of B's columns.
//
// A row of A is `taps` runs of `depth` elements. With `a_pointers`, run t of row r starts at
// a_pointers[t * a_stride + r]; that is how a convolution reads its input in place. Otherwise there is one run, at
// a + r * a_stride. B is packed: taps * depth rows, each of `columns` rounded up to whole vectors.
struct GemmPanel {
  const float* a;
  const float* const* a_pointers;
  int64_t a_stride;
  int64_t a_offset;  // added to the start of every run
  int64_t rows;
  int64_t taps;
  int64_t depth;
  const float* b;
  int64_t columns;  // 1 to Kernels::panel_width
  float* c;
  int64_t c_stride;
  const float* bias;    // one per column, or null
  const float* addend;  // like C, and may be C itself; or null
  int64_t addend_stride;
  float low;
  float high;
  // What is needed next, to be pulled towards the cache meanwhile. Only a hint: it is never dereferenced.
  const void* upcoming;
  int64_t upcoming_bytes;
  const int32_t* a_offsets;  // only for gemm_scattered: where each of a run's elements lies, from its start
};

// A panel for gemm_scattered has at most so many vectors of columns.
constexpr int kScatteredVectors = 2;

// Products of bfloat16 numbers, summed in float32. Each "float" of A and of B holds two neighbours along the depth.
struct Bfloat16Kernels {
  void (*round)(const float* input, float* pairs, int64_t pair_count);
  void (*gemm)(const GemmPanel&);
  void (*gemv)(const GemmPanel&);
};

// One output row of a depthwise convolution over channels-last pixels. The caller leaves out the kernel's rows that
// fall into padding.
struct DepthwiseRow {
  const float* input;  // the first row used
  int64_t input_row_stride;
  int64_t input_width;
  const float* weights;  // [kernel_rows][kernel_width][channels]
  const float* bias;     // or null
  float* output;
  int64_t output_width;
  int64_t channels;
  int64_t kernel_rows;
  int64_t kernel_width;
  int64_t stride;
  int64_t dilation;
  int64_t pad;
  float low;
  float high;
  // For an input that lies in a ring: the rows from `first_wrapped_row` on lie `wrap` elements earlier.
  int64_t first_wrapped_row;
  int64_t wrap;
};

// output = clamp(the tile's pixels + bias + addend, low, high).
struct WinogradTile {
  const float* points;  // `channels` products each
  int64_t point_stride;
  int64_t channels;
  float* output;
  int64_t rows;  // up to the tile's side: those that exist
  int64_t columns;
  int64_t row_stride;
  int64_t pixel_stride;
  const float* bias;    // or null
  const float* addend;  // like the output, and may be the output itself; or null
  float low;
  float high;
};

// Winograd's method makes a square tile of pixels from products at as many points as its patch of input has pixels.
struct WinogradKernels {
  int64_t side;  // of a tile; that of its patch is 2 more
  int64_t points;
  // In place: `length` elements, in whole vectors, for each point. The last nine runs hold the taps to begin with.
  void (*weights)(float* points, int64_t length);
  // From a patch, row by row.
  void (*input)(const float* const* pixels, int64_t channels, float* points, int64_t point_stride);
  void (*output)(const WinogradTile&);
};
constexpr int64_t kMostWinogradPoints = 36;

// output[i] from inputs[t][i] over all t: one pixel of a pooling, a resize or a transposed convolution.
struct Blend {
  enum class Kind : uint8_t {
    kMax,       // of nothing, -infinity
    kSum,       // scale * (bias[i] + sum)
    kWeighted,  // the sum of factors[t] * inputs[t][i]
    kProducts,  // bias[i] + the sum of weights[t][i] * inputs[t][i]
  };
  Kind kind;
  const float* const* inputs;
  int64_t taps;
  int64_t length;
  float* output;
  float scale;
  const float* bias;  // or null
  const float* factors;
  const float* const* weights;
};

// Of nothing: 0, -infinity and infinity.
enum class Fold : uint8_t { kSum, kMax, kMin };

// softmax(scale * input + mask), or its logarithm, over each row. The output may be the input.
struct SoftmaxRows {
  const float* input;
  float* output;
  int64_t rows;
  int64_t length;
  int64_t stride;  // of both
  float scale;
  Operand mask;  // data may be null
  bool logarithm;
};

// (x - mean) / sqrt(variance + epsilon) * gain + shift, over each row. The output may be the input.
struct NormalizeRows {
  const float* input;
  float* output;
  int64_t rows;
  int64_t length;
  const float* gain;   // one per column, or null
  const float* shift;  // likewise
  float epsilon;
  bool centred;  // if not, the mean counts as 0
};

struct Kernels {
  int64_t lanes;
  int64_t panel_width;
  int64_t tile_rows;  // of a full panel's register tile
  // What a register tile one vector wide costs, in quarters of its multiplications: it waits for its broadcasts.
  int64_t narrow_tile_cost;
  const IntegerKernels* integers;
  const Bfloat16Kernels* bfloat16;  // null where the CPU has no such products

  // A result does not depend on how the caller cuts the rows into calls.
  void (*gemm)(const GemmPanel&);
  // The same for exactly one row. It adds in another order, to keep more sums in flight.
  void (*gemv)(const GemmPanel&);
  void (*gemm_scattered)(const GemmPanel&);
  void (*depthwise)(const DepthwiseRow&);
  void (*blend)(const Blend&);
  const WinogradKernels* winograd_2x2;
  const WinogradKernels* winograd_4x4;

  // The output may be an input, here and in `arithmetic`, whose output rows are contiguous.
  void (*activate)(Activation, const float* input, float* output, int64_t length);
  void (*arithmetic)(Arithmetic, Operand left, Operand right, float* output, int64_t rows, int64_t length);

  // One result per row of `length` contiguous elements; or one per column, over `length` rows. Sums are scaled.
  void (*fold_rows)(Fold, const float* input, int64_t rows, int64_t length, float scale, float* output);
  void (*fold_columns)(Fold, const float* input, int64_t length, int64_t stride, int64_t columns, float scale,
                       float* output);

  void (*softmax_rows)(const SoftmaxRows&);
  void (*softmax_columns)(const float* input, float* output, int64_t length, int64_t stride, int64_t columns,
                          bool logarithm);
  void (*normalize_rows)(const NormalizeRows&);

  // output[c * output_stride + r] = input[r * input_stride + c], bit for bit, so it serves any 4-byte type.
  void (*transpose)(const float* input, int64_t input_stride, float* output, int64_t output_stride, int64_t rows,
                    int64_t columns);
  // Copies rows of up to panel_width elements into a packed panel, with zeros up to whole vectors.
  void (*pack_rows)(const float* input, int64_t input_stride, float* panel, int64_t rows, int64_t columns);

  // Does nothing but independent multiply-adds, as fast as the core can. Returns how many, counting each lane.
  int64_t (*exercise_multipliers)(int64_t rounds, float* sink);
};

// This asks the CPU, which is slow in a virtual machine.
const Kernels& kernels_for(Isa isa);
// The same with the costs of this CPU.
Kernels tuned_kernels_for(Isa isa);

namespace sse2 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
extern const Kernels kKernelsWithVnni;
extern const Kernels kKernelsWithBfloat16;  // and VNNI
}  // namespace avx512
namespace neon {
extern const Kernels kKernels;
}
// AVX-512's tilings in plain C++, built only into the tests, so that any machine can check them.
namespace portable {
extern const Kernels kKernels;
}

}  // namespace inlay
