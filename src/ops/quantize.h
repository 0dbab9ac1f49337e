// Between float32 and unsigned bytes that stand for (byte - zero) * scale. Signed bytes are shifted to these, and every
// other form of quantisation is written out in arithmetic.
#pragma once

#include "ops/elementwise.h"

namespace inlay {

struct Grid {
  float scale = 1;
  int32_t zero = 0;

  bool operator==(const Grid&) const = default;
};

// Inputs of both: the data, one float32 scale, one uint8 zero.
class QuantizeOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Quantize", .required_inputs = 3};
  QuantizeOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

class DequantizeOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Dequantize", .required_inputs = 3};
  DequantizeOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

// From bytes to bytes: an activation of one input, or of the sum or product of two.
class RequantizeOp final : public Op {
 public:
  struct Attributes {
    Grid inputs[2];
    Arithmetic arithmetic = Arithmetic::kAdd;
    Activation activation = kNoActivation;
    Grid output;
  };
  static constexpr OpTraits kTraits{.name = "Requantize", .state_bytes = sizeof(Loops)};
  explicit RequantizeOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  Attributes attributes_;
};

}  // namespace inlay
