#include "ops/subgraph.h"

#include "ops/control.h"

namespace inlay {

ValueId BodyBuilder::adopt(ValueId outer_value) {
  if (outer_ == nullptr || outer_value == kNoValue) return outer_value;
  if (const auto known = adopted_.find(outer_value); known != adopted_.end()) return known->second;
  const Value& value = outer_->values[outer_value];
  if (value.constant) return adopted_[outer_value] = constant(value.constant);
  captured_.push_back(outer_value);
  const ValueId added = input(value.type, value.shape);
  graph().values[added].partial = value.partial;
  return adopted_[outer_value] = added;
}

ValueId refuse_if(Builder& b, ValueId condition, bool forbidden, std::string message, ValueId x) {
  const auto guard = std::make_shared<IfOp>();
  guard->faults[forbidden ? 0 : 1] = std::move(message);
  Graph& allowed = guard->branches[forbidden ? 1 : 0];
  allowed.outputs = {Builder(allowed, b.context()).input(b.type(x), b.shape(x))};
  return b.add_node(guard, {condition, x}, 1)[0];
}

ValueIds repeat(Builder& b, ValueId count, const ValueIds& carried, bool joined, const Iteration& iteration) {
  using enum LoopOp::Collection;
  const auto op = std::make_shared<LoopOp>(carried.size(), joined ? kJoined : kStacked);
  BodyBuilder inner(op->body, b.context(), &b.graph());
  ValueIds given{inner.input(DType::kInt64, {})};
  op->body.outputs = {inner.input(DType::kBool, {})};
  for (const ValueId value : carried) given.push_back(inner.input(b.type(value), Shape::filled(b.rank(value))));
  for (const ValueId output : iteration(inner, given)) op->body.outputs.push_back(output);
  op->declared_shapes.assign(op->body.outputs.size(), Shape::unranked());
  ValueIds inputs{count, kNoValue};
  for (const ValueIds* more : {&carried, &inner.captured()}) inputs.insert(inputs.end(), more->begin(), more->end());
  return b.add_node(op, inputs, op->body.outputs.size() - 1);
}

}  // namespace inlay
