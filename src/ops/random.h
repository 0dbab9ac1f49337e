// Random numbers.
#pragma once

#include <optional>

#include "ir/op.h"

namespace inlay {

// Input: a shape. Each runner has its own stream, which goes on from run to run. With a seed it is the stream that
// ONNX Runtime draws on Linux; without one it starts from the clock.
class RandomOp final : public Op {
 public:
  struct Attributes {
    DType type = DType::kFloat32;
    bool normal = false;  // with mean a and deviation b; otherwise uniform from a to b
    float a = 0;
    float b = 1;
    std::optional<float> seed;
  };
  struct State {
    mutable uint32_t generator;  // 0 before the first run
  };
  static constexpr OpTraits kTraits{
      .name = "Random", .state_bytes = sizeof(State), .shape_reads = input_bit(0), .varies = true};
  explicit RandomOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

 private:
  Attributes attributes_;
};

}  // namespace inlay
