// A dense 3x3 convolution of stride 1 with 2.25 or 4 times fewer multiplications, and larger weights.
#pragma once

#include "ops/conv.h"

namespace inlay {

// Takes the inputs of a ConvOp. An infinity in the input turns the whole tiles that it reaches into NaN.
class WinogradConvOp final : public WeightedOp {
 public:
  struct State {
    Finish finish;
    Geometry geometry;
    const WinogradKernels* method;
    int64_t outputs;
    int64_t tiles_across;
    int64_t tiles_down;
    int64_t blocks;  // of tiles
    int64_t panel_groups;
    int64_t input_stride;  // between the points of a block
    int64_t product_stride;
    Cycles work;
    Scratch zeros;
    Scratch inputs;
    Scratch products;
  };
  static constexpr OpTraits kTraits{
      .name = "Conv", .required_inputs = 2, .state_bytes = sizeof(State), .weighted = true};
  WinogradConvOp(const Window& window, const WinogradKernels* method, Activation then)
      : WeightedOp(kTraits, then), window_(window), method_(method) {}

  // The fastest form for this convolution, from what is known of the output's shape. Null if ConvOp is faster.
  static const WinogradKernels* best_method(const Kernels& kernels, const ConvOp& conv, const Shape& weights,
                                            const Shape& output);

  OpPtr with_activation(Activation then) const override {
    return std::make_shared<WinogradConvOp>(window_, method_, then);
  }
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

 private:
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& kernels, const Shape& weights) const override;
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;

  Window window_;
  const WinogradKernels* method_;
};

}  // namespace inlay
