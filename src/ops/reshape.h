// Operators that change a shape and leave the elements where they are, and those that make tensors from shapes.
#pragma once

#include "ir/op.h"

namespace inlay {

class ViewOp : public Op {
 public:
  using Op::Op;
  void plan(Planning& planning) const final { planning.view_offset = 0; }
  void run(const Running& running) const final;
};

class IdentityOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{.name = "Identity", .moves = input_bit(0)};
  IdentityOp() : ViewOp(kTraits) {}
  void infer(const Operands& operands) const override;
};

// The same bytes as another type of the same size.
class BitCastOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{.name = "BitCast"};
  explicit BitCastOp(DType to) : ViewOp(kTraits), to_(to) {}
  void infer(const Operands& operands) const override;

 private:
  DType to_;
};

// Inputs: data, shape. One -1 takes what is left, and a 0 may copy the input's dimension.
class ReshapeOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{
      .name = "Reshape", .required_inputs = 2, .shape_reads = input_bit(1), .moves = input_bit(0)};
  explicit ReshapeOp(bool zero_copies = false) : ViewOp(kTraits), zero_copies_(zero_copies) {}
  void infer(const Operands& operands) const override;

 private:
  bool zero_copies_;
};

// To two dimensions: those before `axis`, and the rest.
class FlattenOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{.name = "Flatten"};
  explicit FlattenOp(int64_t axis) : ViewOp(kTraits), axis_(axis) {}
  void infer(const Operands& operands) const override;

 private:
  int64_t axis_;
};

// Inputs: data, axes. Without axes, every dimension of 1 goes.
class SqueezeOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{.name = "Squeeze", .shape_reads = input_bit(1), .moves = input_bit(0)};
  SqueezeOp() : ViewOp(kTraits) {}
  void infer(const Operands& operands) const override;
};

// Inputs: data, axes of the output.
class UnsqueezeOp final : public ViewOp {
 public:
  static constexpr OpTraits kTraits{
      .name = "Unsqueeze", .required_inputs = 2, .shape_reads = input_bit(1), .moves = input_bit(0)};
  UnsqueezeOp() : ViewOp(kTraits) {}
  void infer(const Operands& operands) const override;
};

// The input's dimensions, as int64.
class ShapeOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Shape", .data_unread = input_bit(0)};
  ShapeOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

// Inputs: start, limit, step.
class RangeOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "Range", .required_inputs = 3, .shape_reads = kAllInputs};
  RangeOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
};

// A list of sizes as a shape, with whatever is known of it.
Shape shape_from(const IntList& sizes);

}  // namespace inlay
