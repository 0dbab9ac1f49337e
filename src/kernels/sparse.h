// Kernels for sparse solvers, in float and double. As in kernels.h, there is no code here.
#pragma once

#include <cstdint>

#include "base/cpu.h"

namespace inlay {

constexpr int kSliceRows = 8;
constexpr int kBlockRows = 256;
constexpr int kBlockSlices = kBlockRows / kSliceRows;

// kBlockRows rows of a repacked matrix, as slices of kSliceRows. A slice's values lie one step after another, each step
// with one value for each of its rows, and zeros where a row has run out.
struct SparseBlock {
  enum class Kind : uint32_t {
    // The same steps in all slices. The indices are one int32 for each: the column that the block's first row reads.
    kDiagonals,
    // The indices are a RowOrder, then for each value its column less `base`: a uint16 if near, or else a uint32.
    kNear,
    kFar,
  };
  // Rows are sorted by length, so that a slice needs little padding.
  struct RowOrder {
    uint32_t steps[kBlockSlices];
    uint8_t rows[kBlockRows];
  };

  int64_t first_value;
  int64_t first_index_byte;
  Kind kind;
  uint32_t diagonals;
  uint32_t base;
};

// out = scale (factors[0] terms[0] + factors[1] terms[1]) + factors[2] terms[2], element by element. Any pointer but
// the first term may be null, and the output may be any of the inputs.
template <class T>
struct Combination {
  const T* terms[3];
  T factors[3];
  const T* scale;
  T* out;
  // Adds out . out to sums[0], and out . (weights partner) to sums[1].
  double* sums;
  const T* partner;
  const T* weights;
};

template <class T>
struct SparseKernelsOf {
  // Writes kBlockRows products, with zeros for the rows that a last block lacks.
  void (*multiply_block)(const SparseBlock&, const T* values, const void* indices, const T* x, T* products);
  void (*combine)(const Combination<T>&, int64_t length);
};

struct SparseKernels {
  SparseKernelsOf<float> floats;
  SparseKernelsOf<double> doubles;
};

// Memory is the limit, so AVX-512 has none of its own.
const SparseKernels& sparse_kernels_for(Isa isa);

namespace sse2 {
extern const SparseKernels kSparseKernels;
}
namespace neon {
extern const SparseKernels kSparseKernels;
}
namespace avx2 {
extern const SparseKernels kSparseKernels;
}

}  // namespace inlay
