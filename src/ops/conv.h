// Convolutions in one and two dimensions, on channels-last float32 data.
#pragma once

#include "ops/weighted.h"
#include "ops/window.h"

namespace inlay {

// The weights are [output channels, input channels / groups, kernel...].
class ConvOp final : public WeightedOp {
 public:
  enum class Method : uint8_t {
    kDepthwise,
    kPointwise,  // the input is already the matrix A
    kByTap,      // A is read through a pointer per pixel and tap
    kByRow,      // the same per row of taps: with few channels a single tap is too short a run
  };
  struct State {
    Finish finish;
    Geometry geometry;
    Method method;
    int64_t outputs;  // channels per group
    int64_t runs;     // per pixel
    int64_t depth;    // of one run
    Tiling tiling;
    Scratch pointers;
    Scratch patches;
    Scratch zeros;
  };
  static constexpr OpTraits kTraits{
      .name = "Conv", .required_inputs = 2, .state_bytes = sizeof(State), .weighted = true};
  ConvOp(const Window& sliding, int64_t group_count, Activation then = kNoActivation);

  OpPtr with_activation(Activation then) const override { return std::make_shared<ConvOp>(window, groups, then); }
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

  // Whether it is one matrix product over the pixels as they lie, whatever the input's size.
  bool is_pointwise(const Shape& weights) const;
  bool is_depthwise(const Shape& weights) const { return groups > 1 && weights[0] == groups && weights[1] == 1; }

  const Window window;
  const int64_t groups;

 private:
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& kernels, const Shape& weights) const override;
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;
  void run_depthwise(const Running& running, const Target& target) const;
  void run_products(const Running& running, const Target& target) const;
};

// Each input pixel spreads its window over the output. The weights are [input channels, output channels / groups,
// kernel...], and the window's pads crop the output.
class ConvTransposeOp final : public WeightedOp {
 public:
  // An optional input: the height and width of the image that the window would slide over to give the input.
  static constexpr size_t kOutputSize = kInputCount;
  struct Attributes {
    Window window;
    int64_t groups = 1;
    int64_t extra_size[2] = {0, 0};                       // added at the end of each axis
    int64_t output_size[2] = {kUnknownDim, kUnknownDim};  // if given, the pads follow from it
  };
  struct State {
    Finish finish;
    Geometry geometry;
    int64_t outputs;  // channels, of all groups
    Tiling tiling;
    Scratch spread;
    Scratch pointers;
  };
  static constexpr OpTraits kTraits{.name = "ConvTranspose",
                                    .required_inputs = 2,
                                    .state_bytes = sizeof(State),
                                    .shape_reads = input_bit(kOutputSize),
                                    .weighted = true};
  explicit ConvTransposeOp(const Attributes& given, Activation then = kNoActivation);

  OpPtr with_activation(Activation then) const override { return std::make_shared<ConvTransposeOp>(attributes_, then); }
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

 private:
  Geometry geometry_of(const Operands& operands) const;
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels& kernels, const Shape& weights) const override;
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;
  bool is_depthwise(const Shape& weights) const { return weights[0] == attributes_.groups && weights[1] == 1; }
  void place_span(const Running& running, const Target& target, const Geometry::Span& span) const;
  void gather_span(const Running& running, const Target& target, const Geometry::Span& span, int slot) const;

  Attributes attributes_;
};

Shape convolution_shape(const Window& window, int64_t groups, const Operands& operands);
double convolution_flops(const Operands& operands);

inline Shape kernel_of(const Shape& weights) { return weights.slice(2, weights.rank()); }

// Rows of an image. Row y lies at place y % count, so a whole image is a ring that never wraps.
struct RowRing {
  const float* rows;
  int64_t count;
};

// One span of a depthwise convolution's output.
void convolve_depthwise(const Kernels& kernels, const Geometry& geometry, const Geometry::Span& span, RowRing input,
                        const float* weights, const float* bias, Activation activation, float* output);

// From [channel][tap] to [tap][channel].
void pack_depthwise(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed);

}  // namespace inlay
