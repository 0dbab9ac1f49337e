#include "formats/dag/scope.h"

#include "base/noinline.h"
#include "formats/dag/call.h"
#include "formats/extensions.h"

namespace inlay::dag {
namespace {

INLAY_NOINLINE void define_outputs(Scope& scope, const Schedule& schedule, const NodeRecord& node,
                                   const ValueIds& results) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (i < results.size() && !node.outputs[i].empty()) scope.define(node.outputs[i], results[i]);
    // An output that nothing reads may be one that is not supported.
    if (i >= results.size() && schedule.used.contains(node.outputs[i]))
      unsupported("its output ", i, " is not supported");
  }
}

INLAY_NOINLINE ValueIds translate_custom(const CustomOperator& custom, const Call& call) {
  return custom.translate({call, call.output_count(), [&](std::string_view name) {
                             const TensorPtr& tensor = call.required(name).tensor;
                             return tensor ? tensor->read(call.builder().context().heap) : nullptr;
                           }});
}

}  // namespace

bool can_translate(const Document& document, const LoadContext& context, const NodeRecord& node) {
  return document.find_converter(node) != nullptr || find_custom(context, node.op_type) != nullptr;
}

Scope::Scope(Scope& outer, const GraphRecord& body, Graph& graph)
    : schedule_(*outer.schedule_.bodies.at(&body)),
      document_(outer.document_),
      builder_(graph, outer.builder_.context(), &outer.builder_.graph()),
      outer_(&outer),
      visitor_(outer.visitor_),
      nesting_(outer.nesting_ + 1) {}

ValueId Scope::find(std::string_view name) {
  if (const ValueId* known = values_.find(name)) return *known;
  ValueId value = kNoValue;
  if (const StoredTensor* stored = schedule_.initializers.value_or(name, nullptr)) {
    value = builder_.constant(stored->read(builder_.context().heap));
  } else if (outer_ != nullptr) {
    value = builder_.adopt(outer_->find(name));
  } else {
    invalid("the value ", Quoted{name}, " is not defined");
  }
  define(name, value);
  return value;
}

ValueIds Scope::inputs_of(const NodeRecord& node) {
  ValueIds inputs;
  inputs.reserve(node.inputs.size());
  for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? kNoValue : find(name));
  return inputs;
}

void Scope::translate_nodes() {
  for (const NodeRecord* node : schedule_.nodes) {
    try {
      visitor_ != nullptr ? (*visitor_)(*this, *node) : translate(*node);
    } catch (Error& error) {
      name_node_in(error, node->label(), node->op_type, document_.node_word);
      throw;
    }
  }
}

void Scope::translate(const NodeRecord& node) {
  Call call(*this, node);
  builder_.set_node_name(node.label());
  const CustomOperator* custom = find_custom(builder_.context(), node.op_type);
  define_outputs(*this, schedule_, node,
                 custom != nullptr ? translate_custom(*custom, call) : document_.find_converter(node)(call));
}

}  // namespace inlay::dag
