// Quantisation in all its forms, for readers. Layers are built in float32 between these, and the passes move them to
// the integer kernels.
#pragma once

#include "ops/expression.h"

namespace inlay {

// The scale and the optional zero are one number; or one per index of the axis; or per `block` indices of it, and then
// they have the data's other dimensions too.
struct Quantization {
  Expr scale;
  Expr zero;
  int64_t axis = 1;
  int64_t block = 0;
};

// `type` may have fewer than 8 bits; the result is its computed type.
Expr quantized(const Expr& x, const Quantization& how, DType type);
Expr dequantized(const Expr& codes, const Quantization& how);

// Unsigned bytes as they are, and signed ones plus 128.
Expr as_unsigned(const Expr& bytes);

// To uint8, over the range from the smallest to the largest element and 0.
Quantization fitted_quantization(const Expr& x);

}  // namespace inlay
