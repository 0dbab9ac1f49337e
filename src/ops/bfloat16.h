// Layers in bfloat16. Two neighbours along the depth share the room of one float32, so a float32 layer of half the
// depth does all the packing, padding and tiling, and only its innermost kernel differs.
#pragma once

#include "ops/conv.h"
#include "ops/matmul.h"

namespace inlay {

// Halves the last axis, which must be even.
class RoundToPairsOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "RoundToBfloat16"};
  RoundToPairsOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

// A ConvOp or a MatMulOp whose data and weights are such pairs, and which has no scale.
class Bfloat16LayerOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Bfloat16Layer",
                                    .required_inputs = 2,
                                    .state_bytes = std::max(sizeof(ConvOp::State), sizeof(MatMulOp::State))};
  explicit Bfloat16LayerOp(OpPtr layer) : Op(kTraits), layer_(std::move(layer)) {}

  void infer(const Operands& operands) const override { layer_->infer(operands); }
  void pack(Packing& packing) override { layer_->pack(packing); }
  void plan(Planning& planning) const override { layer_->plan(planning); }
  void run(const Running& running) const override;
  const char* name() const override { return layer_->name(); }
  std::string detail(const Operands& operands) const override { return "bfloat16 pairs, " + layer_->detail(operands); }
  double flops(const Operands& operands) const override { return 2 * layer_->flops(operands); }

 private:
  OpPtr layer_;
};

}  // namespace inlay
