#pragma once

#include "ir/op.h"

namespace inlay {

// Position-sensitive pooling of images [N, C, H, W] over rows of (image, box). The output is [rows, channels, size,
// size]; a box in no image gives zeros.
class SensitivePoolOp final : public Op {
 public:
  struct Attributes {
    int64_t channels = 1;
    int64_t size = 1;
    float scale = 1;
    // Without `sampled`, each output is the mean of whole cells in a channel of its own. With it, a box is in fractions
    // and has parts; each part is resized from channels of its own, and the output is the mean over the parts.
    bool sampled = false;
    int64_t parts[2] = {1, 1};
  };
  static constexpr OpTraits kTraits{.name = "SensitivePool", .required_inputs = 2, .varies = true};
  explicit SensitivePoolOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

 private:
  Attributes attributes_;
};

}  // namespace inlay
