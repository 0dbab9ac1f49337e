// The discrete Fourier transform, of any length.
#pragma once

#include "ir/op.h"

namespace inlay {

// Of each row of [..., length, 2], whose last axis holds the real and the imaginary part. It is computed in double
// precision, and the inverse is divided by the length.
class FourierOp final : public Op {
 public:
  struct State {
    int64_t padded;  // the length that is really transformed
    Scratch tables;
    Scratch rows;
  };
  static constexpr OpTraits kTraits{.name = "Fourier", .state_bytes = sizeof(State)};
  explicit FourierOp(bool inverse) : Op(kTraits), inverse_(inverse) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  bool inverse_;
};

}  // namespace inlay
