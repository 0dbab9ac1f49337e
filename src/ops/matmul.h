// Matrix products as numpy's matmul defines them: the last two axes multiply, and those before them broadcast.
#pragma once

#include "ops/weighted.h"

namespace inlay {

// On float32. The weights are the right operand, with their last two axes swapped if `transposed`.
class MatMulOp final : public WeightedOp {
 public:
  struct State {
    Finish finish;
    Tiling tiling;
    int64_t rows;
    int64_t depth;
    int64_t columns;
    // Only for a batch of right operands:
    Shape batch;
    Shape left_strides;
    Shape right_strides;
    Scratch packed;
    bool batch_in_parallel;
  };
  static constexpr OpTraits kTraits{
      .name = "MatMul", .required_inputs = 2, .state_bytes = sizeof(State), .weighted = true};
  explicit MatMulOp(bool right_transposed = false, Activation then = kNoActivation)
      : WeightedOp(kTraits, then), transposed(right_transposed) {}

  OpPtr with_activation(Activation then) const override { return std::make_shared<MatMulOp>(transposed, then); }
  bool can_pack(const Shape& weights) const override { return weights.rank() == 1 || weights.rank() == 2; }
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

  const bool transposed;

 private:
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& kernels, const Shape& weights) const override;
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;
  StridedMatrix right_matrix(const Shape& shape, const float* data) const;
};

// On any other type of number, without tuning.
class PlainMatMulOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "PlainMatMul", .required_inputs = 2};
  PlainMatMulOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
  double flops(const Operands& operands) const override;
};

double product_flops(const Operands& operands);

// The axes before the last two.
inline Shape batch_axes(const Shape& shape) { return shape.slice(0, std::max(shape.rank() - 2, 0)); }

// Where entry `index` of a batch starts, given a stride for each of the batch's axes.
int64_t batch_offset(const Shape& batch, const Shape& strides, int64_t index);

// A vector stands for one row on the left and one column on the right, and that axis is dropped from the result.
Shape matmul_shape(const Shape& left, Shape right, bool right_transposed = false);

}  // namespace inlay
