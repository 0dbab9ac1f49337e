// Matrix products and convolutions of unsigned bytes with constant 8-bit weights, summed exactly in int32.
#pragma once

#include <optional>

#include "ops/conv.h"
#include "ops/quantize.h"

namespace inlay {

// sum = f(data - data zero, weights - weight zeros); real = activation(sum * scales * factor + bias)
class IntegerLayerOp final : public Op {
 public:
  // The weights are int8 or uint8: as ConvOp's with a window, and otherwise a matrix. Their zeros are constant int32.
  // Zeros, scales and bias are optional and have an element per output channel; the factor is one optional number.
  enum Input : size_t { kData, kWeights, kDataZero, kWeightZeros, kScales, kFactor, kBias, kInputCount };
  using Result = IntegerPanel::Result;
  struct Attributes {
    std::optional<Window> window;
    int64_t groups = 1;
    bool transposed = false;  // the matrix is [columns, depth]
    Result result = Result::kSums;
    Activation activation = kNoActivation;  // for bytes, a clamp that keeps them in range
    int32_t result_zero = 0;
  };
  struct State {
    Geometry geometry;
    int64_t rows;
    int64_t block_rows;
    int64_t panel_groups;
    bool in_place;  // the data's rows are already those of the product
    Scratch bytes;
    Scratch words;
    Scratch row_sums;
  };
  static constexpr OpTraits kTraits{
      .name = "IntegerLayer", .required_inputs = 3, .state_bytes = sizeof(State), .varies = true};
  explicit IntegerLayerOp(const Attributes& given) : Op(kTraits), attributes(given) {}
  void infer(const Operands& operands) const override;
  void pack(Packing& packing) override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  const char* name() const override { return attributes.window ? "IntegerConv" : "IntegerMatMul"; }
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

  const Attributes attributes;

 private:
  void gather_rows(const Running& running, int64_t group, int64_t first, int64_t rows, uint8_t* to) const;
  void run_task(const Running& running, int64_t group, int64_t first, int64_t panel_group, int slot) const;

  int64_t depth_ = 0;
  int64_t words_ = 0;
  int64_t columns_ = 0;  // per group
  Buffer packed_;        // the groups' panels, and one with a column of ones for the rows' sums
  Buffer column_sums_;
  Buffer zeros_;  // empty if all are 0
};

// A depthwise ConvOp from bytes to bytes. Its few terms are summed in float32, a row at a time within the cache.
class ByteDepthwiseOp final : public WeightedOp {
 public:
  struct State {
    Geometry geometry;
    Scratch lines;
    Scratch held;
    Scratch sums;
  };
  static constexpr OpTraits kTraits{
      .name = "ByteDepthwise", .required_inputs = 2, .state_bytes = sizeof(State), .varies = true};
  // The weights must be constant.
  ByteDepthwiseOp(const Window& window, Grid from, Activation then, Grid to)
      : WeightedOp(kTraits, then), window_(window), from_(from), to_(to) {}
  OpPtr with_activation(Activation then) const override {
    return std::make_shared<ByteDepthwiseOp>(window_, from_, then, to_);
  }
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override { return convolution_flops(operands); }

 private:
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& /*kernels*/, const Shape& weights) const override { return 2 * weights.count(); }
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;

  Window window_;
  Grid from_;
  Grid to_;
};

}  // namespace inlay
