// The determinants of the square float64 matrices in the last two axes.
#pragma once

#include "ir/op.h"

namespace inlay {

class DeterminantOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Determinant", .state_bytes = sizeof(Scratch)};
  DeterminantOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  double flops(const Operands& operands) const override;
};

}  // namespace inlay
