#include "ops/blas.h"

#include "ops/matmul.h"

namespace inlay {

Shape BlasProductOp::result_shape(const Operands& operands) const {
  return matmul_shape(operands.in(kData).shape, operands.in(kWeights).shape.slice(0, 2), transposed_);
}

void BlasProductOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                                 float* packed) const {
  const int64_t depth = shape[transposed_ ? 1 : 0];
  const int64_t columns = shape[transposed_ ? 0 : 1];
  if (transposed_) kernels.transpose(weights, depth, packed, columns, columns, depth);
  if (!transposed_) std::copy_n(weights, depth * columns, packed);
  if (scale != nullptr)
    kernels.arithmetic(Arithmetic::kMultiply, {packed, columns, false}, {scale, 0, false}, packed, depth, columns);
}

void BlasProductOp::run(const Running& running) const {
  // The library counts in 32 bits, and a cancel is seen between calls.
  constexpr int64_t kMostRows = 16384;
  const Target target = begin(running, running.state<Finish>());
  const Tensor& data = running.in(kData);
  const int64_t depth = data.shape.from_end(1);
  const int64_t columns = running.in(kWeights).count() / depth;
  const Kernels& kernels = running.kernels;
  for (int64_t first = 0, all_rows = data.count() / depth; first < all_rows; first += kMostRows) {
    running.parallel.throw_if_cancelled();
    const int64_t rows = std::min(kMostRows, all_rows - first);
    float* c = target.output + first * columns;
    if (target.addend != nullptr && target.addend != target.output)
      std::copy_n(target.addend + first * columns, rows * columns, c);
    blas_->multiply(running.parallel.slots(), static_cast<int32_t>(rows), static_cast<int32_t>(depth),
                    static_cast<int32_t>(columns), data.floats() + first * depth, target.weights,
                    target.addend != nullptr ? 1 : 0, c);
    // On this thread, since the library's are still spinning on the other cores.
    for (float* row = c; row < c + rows * columns; row += columns) {
      if (target.bias != nullptr)
        kernels.arithmetic(Arithmetic::kAdd, {row, 0, false}, {target.bias, 0, false}, row, 1, columns);
      activate_in_place(kernels, target.activation, row, columns);
    }
  }
  end(running, running.state<Finish>());
}

std::string BlasProductOp::detail(const Operands& operands) const {
  return text("depth ", operands.in(kData).shape.from_end(1), fused_detail(operands));
}

double BlasProductOp::flops(const Operands& operands) const { return product_flops(operands); }

}  // namespace inlay
