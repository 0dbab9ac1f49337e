// A depthwise convolution with a pointwise one before it, after it or both, as in an inverted residual block.
#pragma once

#include <vector>

#include "ops/conv.h"

namespace inlay {

// On large maps each thread takes a band of rows through all the layers, a few rows at a time, so that what lies
// between the layers never leaves the cache. On small ones the layers simply run in turn.
//
// The inputs are those of each layer in turn, with no data but the first layer's and no residual but the last one's.
// The weights are constant.
class SeparableConvOp final : public Op {
 public:
  static constexpr size_t kMostLayers = 3;
  struct State {
    ConvOp::State layers[kMostLayers];
    Shape shapes[kMostLayers - 1];  // between the layers
    Scratch between[kMostLayers - 1];
    bool in_bands;
    int64_t bands;  // per image
    int64_t step_rows;
    int64_t ring_rows;
    Cycles work;
  };
  static constexpr OpTraits kTraits{.name = "SeparableConv", .required_inputs = 2, .state_bytes = sizeof(State)};
  SeparableConvOp(std::vector<OpPtr> convolutions, size_t depthwise_layer)
      : Op(kTraits), layers(std::move(convolutions)), depthwise(depthwise_layer) {}

  // Whether a depthwise convolution between these shapes, as far as they are known, is worth running in bands.
  static bool is_large(const Shape& input, const Shape& output);

  void infer(const Operands& operands) const override;
  void pack(Packing& packing) override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

  const std::vector<OpPtr> layers;  // each a ConvOp
  const size_t depthwise;

 private:
  class Wiring;

  bool expands() const { return depthwise > 0; }
  bool projects() const { return depthwise + 1 < layers.size(); }
  void plan_bands(Planning& planning, State& state, Cycles work) const;
  void run_band(const Running& running, int64_t image, int64_t first, int64_t end, int slot) const;
  void run_pointwise(const Running& running, size_t layer, const float* input, int64_t pixels, const float* addend,
                     float* output, std::span<const float> upcoming = {}) const;
};

}  // namespace inlay
