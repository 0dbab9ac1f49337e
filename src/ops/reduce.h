// Operators that combine the elements along some axes.
#pragma once

#include "ir/op.h"

namespace inlay {

// A tensor seen from one run of axes.
struct AxisView {
  int64_t outer;
  int64_t length;
  int64_t inner;

  static AxisView of(const Shape& shape, int64_t axis) {
    const int along = normalized_axis(axis, shape.rank());
    return {shape.count(0, along), shape[along], shape.count(along + 1, shape.rank())};
  }
};

enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct };

// Inputs: data, axes. No axes means all of them, or none if `empty_is_none`.
class ReduceOp final : public Op {
 public:
  struct Attributes {
    Reduction reduction = Reduction::kSum;
    bool keep_dims = true;
    bool empty_is_none = false;
  };
  struct State {
    int passes;  // one per run of neighbouring axes
    AxisView views[kMaxRank / 2];
    int64_t terms;
    Scratch between[2];
  };
  static constexpr OpTraits kTraits{.name = "Reduce", .state_bytes = sizeof(State), .shape_reads = input_bit(1)};
  explicit ReduceOp(const Attributes& given) : Op(kTraits), attributes(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

  // One bit per axis.
  uint32_t reduced_axes(const IntList& listed, int rank) const;

  const Attributes attributes;
};

// On float32.
class SoftmaxOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Softmax"};
  SoftmaxOp(int64_t along, bool give_logarithm) : Op(kTraits), axis(along), logarithm(give_logarithm) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override { planning.may_overwrite = kAllInputs; }
  void run(const Running& running) const override;

  const int64_t axis;
  const bool logarithm;
};

// Layer normalisation of float32 over the axes from `axis` on, or RMS normalisation if it is not `centred`. Inputs:
// data, an optional gain and an optional shift, each with one element per normalised element.
class NormalizeOp final : public Op {
 public:
  enum Input : size_t { kData, kGain, kShift };
  struct Attributes {
    int64_t axis = -1;
    float epsilon = 0;
    bool centred = true;
  };
  static constexpr OpTraits kTraits{.name = "Normalize"};
  explicit NormalizeOp(const Attributes& given) : Op(kTraits), attributes(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override { planning.may_overwrite = input_bit(kData); }
  void run(const Running& running) const override;

  const Attributes attributes;
};

// Running sums or products. Inputs: data, axis.
class CumulativeOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Cumulative", .required_inputs = 2};
  CumulativeOp(bool exclusive, bool reverse, bool multiply = false)
      : Op(kTraits), exclusive_(exclusive), reverse_(reverse), multiply_(multiply) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

 private:
  bool exclusive_;
  bool reverse_;
  bool multiply_;
};

}  // namespace inlay
