// A float32 product with weights of 2, 4 or 8 bits that are quantised in blocks along the depth. They stay that small,
// and are widened a piece at a time within the cache.
#pragma once

#include "ops/gemm.h"

namespace inlay {

// All inputs but the data are constant: codes [columns, blocks, bytes] as uint8, the first in the lowest bits; scales
// and offsets [columns, blocks]. A weight is code * scale - offset.
class BlockMatMulOp final : public Op {
 public:
  enum Input : size_t { kData, kCodes, kScales, kOffsets };
  struct Attributes {
    int64_t depth;
    int64_t columns;
    int64_t bits;
    int64_t block;  // a power of two, at least 16

    int64_t blocks() const { return ceil_div(depth, block); }
    int64_t block_words() const { return block * bits / 32; }
  };
  static constexpr OpTraits kTraits{
      .name = "BlockMatMul", .required_inputs = 4, .state_bytes = sizeof(Scratch), .varies = true};
  explicit BlockMatMulOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void pack(Packing& packing) override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  double flops(const Operands& operands) const override;

 private:
  int64_t piece_depth() const { return std::max<int64_t>(attributes_.block, 256); }
  void run_panel(const Running& running, int64_t panel, int slot) const;

  Attributes attributes_;
  Buffer packed_[kOffsets + 1];
};

}  // namespace inlay
