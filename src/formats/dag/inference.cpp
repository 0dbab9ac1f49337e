#include "formats/dag/inference.h"

#include "base/noinline.h"
#include "formats/dag/call.h"

namespace inlay::dag {
namespace {

// Whether it succeeded. Only a lack of memory is passed on.
template <class Step>
bool attempt(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (is_out_of_memory(error)) throw;
    return false;
  }
}

class Inference {
 public:
  std::vector<ValueDescription> run(const Document& document, LoadContext& context) {
    note_declared(document.graph);
    Names everything;
    for (const NodeRecord& node : document.graph.nodes) {
      for (const std::string& name : node.outputs) {
        if (!name.empty()) everything.emplace_back(name);
      }
    }
    attempt([&] {
      const std::unique_ptr<Schedule> schedule = make_schedule(document.graph, everything, {});
      Graph graph;
      Scope scope(*schedule, document, graph, context);
      const Scope::Visitor visitor = [this](Scope& inner, const NodeRecord& node) { visit(inner, node); };
      scope.set_visitor(visitor);
      for (const std::string_view name : schedule->free_names) define_as_declared(scope, name);
      // Weights whose data is missing still have shapes.
      for (const std::string_view name : schedule->initializers.names()) {
        if (!attempt([&] { scope.find(name); })) define_as_declared(scope, name);
      }
      scope.translate_nodes();
    });
    return std::move(values_).values();
  }

 private:
  void note_declared(const GraphRecord& graph) {
    for (const auto* values : {&graph.inner_values, &graph.outputs, &graph.inputs}) {
      for (const ValueDescription& value : *values) values_[value.name] = value;
    }
    for (const TensorPtr& tensor : graph.initializers) values_[tensor->description.name] = tensor->description;
    for (const NodeRecord& node : graph.nodes) {
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) note_declared(*attribute.graph);
      }
    }
  }

  void visit(Scope& scope, const NodeRecord& node) {
    const bool translated =
        can_translate(scope.document(), scope.builder().context(), node) && attempt([&] { scope.translate(node); });
    for (const std::string& name : node.outputs) {
      if (!name.empty() && !(translated && note_inferred(scope, node, name))) define_as_declared(scope, name);
    }
  }

  INLAY_NOINLINE void define_as_declared(Scope& scope, std::string_view name) {
    const ValueDescription* value = values_.find(name);
    if (value == nullptr || element_size(value->type) == 0) return;
    attempt([&] { scope.define(name, scope.builder().input(computed_type(value->type), value->shape())); });
  }

  INLAY_NOINLINE bool note_inferred(Scope& scope, const NodeRecord& node, std::string_view name) {
    ValueId id = kNoValue;
    if (!attempt([&] { id = scope.find(name); })) return false;
    const Builder& b = scope.builder();
    ValueDescription& value = values_[name];
    value.name = name;
    if (computed_type(value.type) != b.type(id))
      value.type = b.type(id) == DType::kFloat32 ? float_type(node) : b.type(id);
    if (b.shape(id).ranked()) value.set_shape(b.shape(id));
    return true;
  }

  // Inlay computes 16-bit floats as float32, so which of them the file means is followed here.
  DType float_type(const NodeRecord& node) const {
    std::vector<DType> clues;
    for (const Attribute& attribute : node.attributes) {
      if ((attribute.name == "to" || attribute.name == "dtype") && attribute.ints.size() == 1)
        clues.push_back(static_cast<DType>(attribute.ints[0]));
      if (attribute.tensor) clues.push_back(attribute.tensor->description.type);
    }
    for (const std::string& name : node.inputs) {
      if (const ValueDescription* input = values_.find(name))
        clues.insert(node.op_type == "CastLike" ? clues.begin() : clues.end(), input->type);
    }
    const auto found = std::ranges::find(clues, DType::kFloat32, computed_type);
    return found != clues.end() ? *found : DType::kFloat32;
  }

  NameMap<ValueDescription> values_;
};

}  // namespace

std::vector<ValueDescription> infer_values(const Document& document, LoadContext& context) {
  return Inference().run(document, context);
}

}  // namespace inlay::dag
