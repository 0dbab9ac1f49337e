// The operators that bring values into a graph, and those that only pass them on.
#include "formats/ends.h"
#include "formats/tensorflow/operators.h"
#include "formats/tensorflow/scope.h"
#include "formats/tensorflow/tensors.h"

namespace inlay::tensorflow {
namespace {

Items pass_on(Scope& /*scope*/, int32_t /*vertex*/, const Items& inputs) { return inputs; }

Items nothing(Scope& /*scope*/, int32_t /*vertex*/, const Items& /*inputs*/) { return {}; }

Items constant(Scope& scope, int32_t vertex, const Items& /*inputs*/) {
  const Attribute* value = scope.structure()[vertex].node->find("value");
  if (value == nullptr || value->tensors.size() != 1) invalid("it has no value");
  Builder& b = scope.region();
  return {{b.constant(read_tensor(value->tensors[0], b.context().heap))}};
}

// What a branch gives where only the other has something to give.
Items fake_value(Scope& scope, int32_t vertex, const Items& /*inputs*/) {
  Builder& b = scope.region();
  return {{b.scalar(computed_type(Call(b, *scope.structure()[vertex].node, {}).type("dtype")), 0)}};
}

Items placeholder(Scope& scope, int32_t vertex, const Items& /*inputs*/) {
  const NodeRecord& node = *scope.structure()[vertex].node;
  Builder& b = scope.region();
  ValueDescription input = declared_output(scope.shared().source.graph, node, 0);
  input.type = Call(b, node, {}).type("dtype");
  if (is_learning_phase(node) && scope.shared().descriptions == nullptr) return {{b.scalar(input.type, 0)}};
  if (!scope.is_main()) unsupported("a Placeholder inside a function, a branch or a loop cannot be fed");
  const ValueId value = add_model_input(b, input, {});
  scope.shared().placeholders[vertex] = {input, b.graph().inputs.back()};
  return {{value}};
}

// A description must hold for whatever may be fed instead.
Items placeholder_with_default(Scope& scope, int32_t /*vertex*/, const Items& inputs) {
  return scope.shared().descriptions != nullptr ? Items{} : inputs;
}

Items variable(Scope& scope, int32_t vertex, const Items& /*inputs*/) {
  const NodeRecord& node = *scope.structure()[vertex].node;
  Builder& b = scope.region();
  if (scope.shared().descriptions == nullptr) return {{b.constant(scope.shared().variables.value_of(node))}};
  const Attribute* shape = node.find("shape");
  return {{b.input(computed_type(Call(b, node, {}).type("dtype")),
                   shape != nullptr && shape->shapes.size() == 1 ? shape->shapes[0].shape() : Shape::unranked())}};
}

Items variable_shape(Scope& scope, int32_t vertex, const Items& inputs) {
  Builder& b = scope.region();
  const Call call(b, *scope.structure()[vertex].node, tensors_of(inputs));
  return {{b.cast(b.shape_of(call.in(0)), call.type("out_type", DType::kInt32))}};
}

constexpr Special kValuesTable[] = {
    {"Assert", nothing, true},
    {"CheckNumerics", pass_on},
    {"Const", constant},
    {"DeepCopy", pass_on},
    {"EnsureShape", pass_on},
    {"FakeParam", fake_value},
    {"GuaranteeConst", pass_on},
    {"Identity", pass_on, true},
    {"IdentityN", pass_on, true},
    {"NoOp", nothing},
    {"Placeholder", placeholder},
    {"PlaceholderV2", placeholder},
    {"PlaceholderWithDefault", placeholder_with_default, true},
    {"PreventGradient", pass_on},
    {"Print", pass_on, true},
    {"ReadVariableOp", pass_on},
    {"RefIdentity", pass_on},
    {"Snapshot", pass_on},
    {"StopGradient", pass_on},
    {"VarHandleOp", variable},
    {"Variable", variable},
    {"VariableShape", variable_shape},
    {"VariableV2", variable},
};

}  // namespace

bool is_learning_phase(const NodeRecord& node) { return node.name.ends_with("keras_learning_phase"); }

std::span<const Special> value_operators() { return kValuesTable; }

}  // namespace inlay::tensorflow
