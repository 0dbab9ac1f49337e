// Operators that run graphs.
#pragma once

#include "ir/graph.h"

namespace inlay {

// Deeper nesting is refused, which keeps every recursion within a 64 KiB stack.
constexpr int kMaxNesting = 32;

inline void check_nesting(int nesting) {
  if (nesting > kMaxNesting) unsupported("its branches and loops are nested deeper than the limit of ", kMaxNesting);
}

// Inputs: the condition, then the first branch's inputs, then the second's.
class IfOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "If", .dynamic = true};
  IfOp() : Op(kTraits) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
  std::span<Graph> bodies() override { return branches; }

  Graph branches[2];
  // A branch may be wrong for the shapes that are known, and never be taken. It then has no graph, only its error.
  std::string faults[2];
};

// Inputs: an optional trip count, an optional condition, the carried values, then what else the body reads.
// The body takes the iteration's number, the condition and those inputs; it gives the condition, the carried values and
// any others. Outputs: the carried values at the end, then the others collected over the iterations.
class LoopOp final : public Op {
 public:
  enum Input : size_t { kTripCount, kCondition, kFirstCarried };
  static constexpr OpTraits kTraits{.name = "Loop", .required_inputs = 0, .dynamic = true};
  // Along a new first axis, or as vectors end to end.
  enum class Collection : uint8_t { kStacked, kJoined };
  explicit LoopOp(size_t carried, Collection collection = Collection::kStacked)
      : Op(kTraits), carried_(carried), collection_(collection) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;
  std::span<Graph> bodies() override { return {&body, 1}; }

  Graph body;
  std::vector<Shape> declared_shapes;  // of the body's outputs, for stacking when no iteration runs

 private:
  size_t carried_;
  Collection collection_;
};

// What is true of a value that has either shape.
Shape either(const Shape& a, const Shape& b);
// The first, with what it leaves unknown taken from the second.
Shape refined(const Shape& a, const Shape& b);

}  // namespace inlay
