// What matrix products and convolutions share: weights that are packed once, and the work fused after them.
#pragma once

#include "ops/gemm.h"
#include "ops/loops.h"

namespace inlay {

// output = activation(f(data, weights) * scale + bias + residual). Scale and bias have one element per index of the
// output's last axis, and a scale needs constant weights. The residual is broadcast like any addend.
class WeightedOp : public Op {
 public:
  enum Input : size_t { kData, kWeights, kBias, kResidual, kScale, kInputCount };

  WeightedOp(const OpTraits& traits, Activation then) : Op(traits), activation(then) {}
  void infer(const Operands& operands) const override;
  void pack(Packing& packing) final;

  // The same operator with another activation.
  virtual OpPtr with_activation(Activation then) const = 0;
  // Whether pack() takes weights of this shape.
  virtual bool can_pack(const Shape& /*weights*/) const { return true; }
  // Null unless pack() took them.
  const float* packed_weights() const { return packed_.as<float>(); }

  const Activation activation;

 protected:
  // Free dimensions can hide until run time whether the residual has the result's own shape. If it has not, or the
  // kernel cannot add it, the result goes to scratch memory first.
  struct Finish {
    bool separate;
    Scratch result;
    Scratch weights;
    Loops loops;
  };
  // What the kernel is to apply and write.
  struct Target {
    const float* weights;
    const float* bias;
    const float* addend;
    Activation activation;
    float* output;
  };

  // Of f(data, weights).
  virtual Shape result_shape(const Operands& operands) const = 0;
  virtual int64_t packed_size(const Kernels& kernels, const Shape& weights) const = 0;
  virtual void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                            float* packed) const = 0;

  // Returns the result's shape.
  Shape plan_finish(Planning& planning, Finish& finish, bool kernel_adds_residual) const;
  // Packs weights that are not constant.
  Target begin(const Running& running, const Finish& finish) const;
  void end(const Running& running, const Finish& finish) const;
  std::string fused_detail(const Operands& operands) const;

 private:
  Buffer packed_;
};

// Null if the operator is of another kind.
inline const WeightedOp* as_weighted(const Op& op) {
  return op.traits().weighted ? static_cast<const WeightedOp*>(&op) : nullptr;
}

}  // namespace inlay
