#include "formats/tensorflow/translation.h"

#include "formats/call.h"
#include "formats/ends.h"
#include "formats/tensorflow/op_definitions.h"
#include "formats/tensorflow/scope.h"

namespace inlay::tensorflow {
namespace {

std::vector<std::string_view> names_of(std::span<const ValueDescription> values) {
  std::vector<std::string_view> names;
  for (const ValueDescription& value : values) names.emplace_back(value.name);
  return names;
}

// One choice of inputs and outputs, on its way to a graph.
class Translator {
 public:
  Translator(const GraphWithVariables& source, std::span<const ValueDescription> inputs, LoadContext& context,
             Descriptions* descriptions)
      : shared_(source, context.heap, descriptions),
        structure_(source.graph, shared_.effects, names_of(inputs)),
        region_(result_.graph, context) {
    for (const ValueDescription& input : inputs) {
      try {
        add_input(input);
      } catch (Error& error) {
        error.add_place(text("input ", Quoted{input.name}));
        throw;
      }
    }
  }

  Translation translate(const std::vector<std::string>& names) {
    Edges edges;
    NameSet seen;
    for (const std::string& name : names) {
      if (!seen.insert(name).second) continue;
      result_.outputs.push_back(declared(name, "output"));
      edges.push_back(structure_.resolve(name));
    }
    if (edges.empty()) invalid("the model has no outputs. Choose some");
    structure_.need(edges);
    const Items items = evaluate(edges);
    if (const FaultPtr fault = fault_among(items)) throw error_of(*fault);
    ValueIds outputs;
    for (size_t i = 0; i < items.size(); ++i) outputs.push_back(finish_output(result_.outputs[i], items[i]));
    region_.finish(std::move(outputs));

    result_.graph.inputs.resize(result_.inputs.size());
    for (const auto& [position, placeholder] : shared_.placeholders) {
      result_.inputs.push_back(placeholder.first);
      result_.graph.inputs.push_back(placeholder.second);
    }
    return std::move(result_);
  }

  void describe() {
    structure_.need(structure_.all_vertices(true));
    evaluate(structure_.all_vertices());
    for (ValueDescription& input : result_.inputs) {
      const TensorName name(input.name);
      input.name = value_name(name.node, name.output);
      shared_.descriptions->set(input);
    }
  }

 private:
  Items evaluate(const Edges& edges) {
    return std::make_unique<Scope>(shared_, structure_, region_, fed_)->evaluate(edges);
  }

  ValueDescription declared(std::string_view name, const char* role) const {
    const TensorName parts(name);
    const int32_t vertex = structure_.vertex_named(parts.node);
    if (vertex < 0) {
      std::vector<std::string_view> inputs;
      for (const NodeRecord& node : shared_.source.graph.nodes) {
        if (node.op == "Placeholder") inputs.emplace_back(node.name);
      }
      fail(Status::kInvalidArgument, "the model has no value named ", Quoted{name}, " to use as an ", role,
           inputs.empty() ? "" : ". Its placeholders are ", inputs.empty() ? "" : quoted_list(inputs),
           ". Inspect the model to see all its nodes");
    }
    const NodeRecord& node = *structure_[vertex].node;
    if (const auto types = output_types(node); types && parts.output >= std::ssize(*types))
      fail(Status::kInvalidArgument, "there is no value ", Quoted{name}, ": its node has ", types->size(),
           " output(s)");
    ValueDescription value = declared_output(shared_.source.graph, node, parts.output);
    // Only a Placeholder's shape is binding. Others are hints from when the graph was made.
    if (!node.op.starts_with("Placeholder") && value.ranked) value.set_shape(Shape::filled(std::ssize(value.dims)));
    value.name = name;
    return value;
  }

  void add_input(const ValueDescription& wish) {
    ValueDescription input = declared(wish.name, "input");
    if (shared_.descriptions != nullptr && element_size(input.type) == 0) {
      fed_.push_back(faulty({Status::kUnsupported, "its type is not supported"}));
      input.set_shape(wish.shape());
    } else {
      fed_.push_back({add_model_input(region_, input, wish)});
    }
    result_.inputs.push_back(std::move(input));
  }

  ValueId finish_output(ValueDescription& output, const Item& item) {
    if (item.list) unsupported("output ", Quoted{output.name}, " is a list, and only tensors are supported");
    return as_model_output(region_, output, item.value);
  }

  Shared shared_;
  Structure structure_;
  Translation result_;
  Region region_;
  Items fed_;
};

}  // namespace

Translation translate_graph(const GraphWithVariables& source, const Selection& selection, LoadContext& context) {
  return std::make_unique<Translator>(source, selection.inputs, context, nullptr)->translate(selection.outputs);
}

std::vector<ValueDescription> describe_graph(const GraphWithVariables& source, std::span<const ValueDescription> known,
                                             LoadContext& context) {
  Descriptions descriptions(source.graph);
  try {
    std::make_unique<Translator>(source, known, context, &descriptions)->describe();
  } catch (const Error& error) {
    if (is_out_of_memory(error)) throw;
  }
  return descriptions.finish();
}

}  // namespace inlay::tensorflow
