// Finding the distinct rows of a matrix.
#pragma once

#include "ir/op.h"

namespace inlay {

// The groups of equal rows are in ascending order, or in that of their first appearance. All outputs are int64.
class UniqueRowsOp final : public Op {
 public:
  enum Output : size_t { kFirstRows, kGroupOfRow, kGroupSizes, kOutputCount };
  static constexpr OpTraits kTraits{.name = "Unique", .state_bytes = sizeof(Scratch), .dynamic = true};
  explicit UniqueRowsOp(bool ascending) : Op(kTraits), ascending_(ascending) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  bool ascending_;
};

}  // namespace inlay
