// A dense convolution with few channels, whose runs are too short or whose vectors too empty for ConvOp.
#pragma once

#include "ops/conv.h"

namespace inlay {

// It copies a band of the input with its padding, so that every window has the same table of offsets. With fewer
// output channels than a vector has lanes, one row of the product makes several neighbouring pixels, each with zeros
// for the taps of the others. So an infinity or NaN in the input spoils all the pixels that are made with it.
//
// Takes the inputs of a ConvOp.
class ThinConvOp final : public WeightedOp {
 public:
  struct Attributes {
    Window window;
    int64_t pixels;  // per row of the product
    bool planar;     // the data is channels-first
  };
  struct State {
    Finish finish;
    Geometry geometry;
    int64_t outputs;
    int64_t depth;
    int64_t block_lines;  // of the output, per task
    int64_t block_width;  // likewise; a multiple of `pixels`
    int64_t band_lines;
    int64_t band_width;
    Cycles work;
    Scratch offsets;
    Scratch bias;
    Scratch band;
    Scratch pointers;
    Scratch overhang;  // for results, if a line is not a multiple of `pixels`
  };
  static constexpr OpTraits kTraits{
      .name = "Conv", .required_inputs = 2, .state_bytes = sizeof(State), .weighted = true};
  ThinConvOp(const Attributes& given, Activation then) : WeightedOp(kTraits, then), attributes_(given) {}

  // The best value of `pixels`, or 0 if ConvOp is the better choice. The output's width may be unknown.
  static int64_t pixels_per_row(const Kernels& kernels, const ConvOp& conv, const Shape& weights, int64_t width);
  static Permutation to_channels_last(const Window& window) {
    return window.dimensions == 1 ? Permutation{0, 2, 1} : Permutation{0, 2, 3, 1};
  }

  OpPtr with_activation(Activation then) const override { return std::make_shared<ThinConvOp>(attributes_, then); }
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override { return convolution_flops(operands); }

 private:
  // Output pixels.
  struct Block {
    int64_t image;
    int64_t y;
    int64_t x;
    int64_t lines;
    int64_t width;
  };

  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& kernels, const Shape& weights) const override;
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;
  Tensor channels_last(const Tensor& data) const;
  // The input pixels along a line that one row of the product reads.
  int64_t reach(const Shape& weights) const;
  void fill_offsets(const State& state, int32_t* offsets) const;
  void copy_band(const Running& running, const Block& block, float* band) const;
  void run_block(const Running& running, const Target& target, const Block& block, int slot) const;

  Attributes attributes_;
};

}  // namespace inlay
