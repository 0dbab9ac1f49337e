// A sequence of tensors is a tensor of their own type that holds a record for each, end to end: a header with the rank
// and the dimensions as int64, then the elements. So it passes through branches and loops like any other value.
#pragma once

#include "ir/op.h"

namespace inlay {

constexpr int64_t kHeaderNumbers = kMaxRank + 1;
inline int64_t header_length(DType type) { return kHeaderNumbers * 8 / element_size(type); }

// A tensor's record, as a vector.
class RecordOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Record", .varies = true};
  RecordOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

// Outputs: where each record starts, and the last one ends, [n + 1]; their headers, [n, kHeaderNumbers].
class FindRecordsOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "FindRecords", .dynamic = true};
  FindRecordsOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

}  // namespace inlay
