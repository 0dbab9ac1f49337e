// Matrix products that go to a BLAS library which the caller named.
#pragma once

#include "ops/weighted.h"

namespace inlay {

class Blas {
 public:
  virtual ~Blas() = default;
  // C = A B + beta C, all dense and row-major, on up to so many of the library's own threads.
  virtual void multiply(int threads, int32_t rows, int32_t depth, int32_t columns, const float* a, const float* b,
                        float beta, float* c) const = 0;
};

// The data's last axis times constant weights: [depth, columns], or if `transposed` [columns, depth, 1...].
class BlasProductOp final : public WeightedOp {
 public:
  static constexpr OpTraits kTraits{
      .name = "BlasProduct", .required_inputs = 2, .state_bytes = sizeof(Finish), .weighted = true};
  BlasProductOp(const Blas* blas, bool transposed, Activation then)
      : WeightedOp(kTraits, then), blas_(blas), transposed_(transposed) {}

  static bool is_large(const Shape& weights) {
    return std::min(weights[0], weights[1]) >= 64 && std::max(weights[0], weights[1]) <= INT32_MAX;
  }

  OpPtr with_activation(Activation then) const override {
    return std::make_shared<BlasProductOp>(blas_, transposed_, then);
  }
  void plan(Planning& planning) const override { plan_finish(planning, planning.state<Finish>(), true); }
  void run(const Running& running) const override;
  std::string detail(const Operands& operands) const override;
  double flops(const Operands& operands) const override;

 private:
  Shape result_shape(const Operands& operands) const override;
  int64_t packed_size(const Kernels&, const Shape& weights) const override { return weights.count(); }
  void pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) const override;

  const Blas* blas_;
  bool transposed_;
};

}  // namespace inlay
