// ONNX's If and Loop. These recurse, so their large locals live on the heap.
#include "ops/control.h"

#include "base/noinline.h"
#include "formats/dag/bodies.h"
#include "formats/onnx/operators.h"

namespace inlay::onnx {
namespace {

INLAY_NOINLINE void declare_loop_inputs(const Call& call, const GraphRecord& body, Scope& scope, bool ranks_hold) {
  const Builder& outer = call.builder();
  Builder& inner = scope.builder();
  scope.define(body.inputs[LoopOp::kTripCount].name, inner.input(DType::kInt64, {}));
  scope.define(body.inputs[LoopOp::kCondition].name, inner.input(DType::kBool, {}));
  for (size_t i = LoopOp::kFirstCarried; i < body.inputs.size(); ++i) {
    const int rank = ranks_hold ? outer.rank(call.in(i)) : -1;
    scope.define(body.inputs[i].name,
                 inner.input(outer.type(call.in(i)), rank < 0 ? Shape::unranked() : Shape::filled(rank)));
  }
}

bool keeps_ranks(const Graph& body, size_t carried) {
  for (size_t i = 0; i < carried; ++i) {
    const int before = body.values[body.inputs[LoopOp::kFirstCarried + i]].shape.rank();
    if (before >= 0 && before != body.values[body.outputs[1 + i]].shape.rank()) return false;
  }
  return true;
}

// What the file says of the stacked values matters only if there is no iteration to show it.
INLAY_NOINLINE void note_declared_shapes(const GraphRecord& body, LoopOp& op) {
  for (const ValueRecord& output : body.outputs)
    op.declared_shapes.push_back(output.dims.size() < kMaxRank ? output.shape() : Shape::unranked());
}

INLAY_NOINLINE size_t count_carried(const Call& call) {
  const size_t carried = std::max<size_t>(call.inputs().size(), LoopOp::kFirstCarried) - LoopOp::kFirstCarried;
  if (call.output_count() < carried)
    invalid("it carries ", carried, " values, but has only ", call.output_count(), " outputs");
  return carried;
}

INLAY_NOINLINE ValueIds add_loop(const Call& call, const std::shared_ptr<LoopOp>& op, size_t carried,
                                 const ValueIds& captured) {
  ValueIds inputs = call.inputs();
  inputs.resize(LoopOp::kFirstCarried + carried, kNoValue);
  inputs.insert(inputs.end(), captured.begin(), captured.end());
  return call.builder().add_node(op, std::move(inputs), call.output_count());
}

// Carried values nearly always keep their rank, and knowing it lets the body be optimised. So that is assumed, checked,
// and given up if it fails; but not in deep nests, where second tries would multiply.
ValueIds loop(const Call& call) {
  constexpr int kDeepestGuess = 3;
  const size_t carried = count_carried(call);
  const GraphRecord& body = body_of(call, "body", LoopOp::kFirstCarried + carried, 1 + call.output_count());
  for (bool ranks_hold = call.scope().nesting() < kDeepestGuess;; ranks_hold = false) {
    const auto op = std::make_shared<LoopOp>(carried);
    const auto scope = std::make_unique<Scope>(call.scope(), body, op->body);
    declare_loop_inputs(call, body, *scope, ranks_hold);
    op->body.outputs = translate_body(*scope, body);
    if (!keeps_ranks(op->body, carried)) continue;
    note_declared_shapes(body, *op);
    return add_loop(call, op, carried, scope->captured());
  }
}

constexpr Operator kControlTable[] = {{"If", dag::branch}, {"Loop", loop}};

}  // namespace

std::span<const Operator> control_operators() { return kControlTable; }

}  // namespace inlay::onnx
