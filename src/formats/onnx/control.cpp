// ONNX's If, Loop and Scan. These recurse, so their large locals live on the heap.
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

// Entry i of a list that may be left out, and is all zeros then.
int64_t entry_of(const Call& call, std::string_view name, size_t i) {
  const std::span<const int64_t> list = call.ints(name);
  if (!list.empty() && i >= list.size()) invalid("its attribute ", Quoted{name}, " is too short");
  return list.empty() ? 0 : list[i];
}

Expr backwards_if(bool backwards, const Expr& x) { return backwards ? x.slice(0, -1, -kMaxSize, -1) : x; }

// Gives the loop's inputs, but for those that the body captures.
INLAY_NOINLINE ValueIds declare_scan_inputs(const Call& call, const GraphRecord& body, Scope& scope, size_t states) {
  Builder& inner = scope.builder();
  const Expr step(inner, inner.input(DType::kInt64, {}));
  inner.graph().outputs = {inner.input(DType::kBool, {})};
  ValueIds inputs{input(call, states).dim(entry_of(call, "scan_input_axes", 0)).id(), kNoValue};
  for (size_t i = 0; i < states; ++i) {
    const int rank = call.builder().rank(inputs.emplace_back(call.in(i)));
    scope.define(body.inputs[i].name,
                 inner.input(input(call, i).type(), rank < 0 ? Shape::unranked() : Shape::filled(rank)));
  }
  for (size_t i = states; i < body.inputs.size(); ++i) {
    const Expr place = entry_of(call, "scan_input_directions", i - states) != 0 ? -1 - step : step;
    const Expr slice = step.with(scope.adopt(call.in(i))).gather(place, entry_of(call, "scan_input_axes", i - states));
    scope.define(body.inputs[i].name, slice.id());
  }
  return inputs;
}

INLAY_NOINLINE ValueIds add_scan(const Call& call, const std::shared_ptr<LoopOp>& op, const ValueIds& inputs,
                                 size_t states) {
  if (!keeps_ranks(op->body, states)) invalid("its body changes the rank of a state");
  op->declared_shapes.insert(op->declared_shapes.begin(), Shape());
  ValueIds outputs = call.builder().add_node(op, inputs, call.output_count());
  for (size_t i = states; i < outputs.size(); ++i) {
    outputs[i] = backwards_if(entry_of(call, "scan_output_directions", i - states) != 0, {call.builder(), outputs[i]})
                     .move_axis(0, entry_of(call, "scan_output_axes", i - states))
                     .id();
  }
  return outputs;
}

ValueIds scan(const Call& call) {
  if (call.opset() < 9) unsupported("its form of opset 8 is not supported. Convert the model to a later opset");
  const auto scanned = static_cast<size_t>(positive(call, "num_scan_inputs"));
  const size_t states = call.inputs().size() - scanned;
  if (scanned > call.inputs().size() || states > call.output_count()) invalid("it has too few inputs or outputs");
  const GraphRecord& body = body_of(call, "body", call.inputs().size(), call.output_count());
  const auto op = std::make_shared<LoopOp>(states);
  const auto scope = std::make_unique<Scope>(call.scope(), body, op->body);
  ValueIds inputs = declare_scan_inputs(call, body, *scope, states);
  for (const ValueId output : translate_body(*scope, body)) op->body.outputs.push_back(output);
  inputs.insert(inputs.end(), scope->captured().begin(), scope->captured().end());
  note_declared_shapes(body, *op);
  return add_scan(call, op, inputs, states);
}

constexpr Operator kControlTable[] = {{"If", dag::branch}, {"Loop", loop}, {"Scan", scan}};

}  // namespace

std::span<const Operator> control_operators() { return kControlTable; }

}  // namespace inlay::onnx
