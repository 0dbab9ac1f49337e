#include "formats/dag/source.h"

#include <set>

#include "formats/dag/call.h"
#include "formats/dag/inference.h"
#include "formats/ends.h"

namespace inlay::dag {
namespace {

void list_nodes(const Document& document, const GraphRecord& graph, int32_t parent, Listing& listing) {
  for (const TensorPtr& tensor : graph.initializers) listing.weights.push_back(tensor->description);
  for (const NodeRecord& node : graph.nodes) {
    const auto index = static_cast<int32_t>(listing.nodes.size());
    listing.nodes.push_back(
        {node.name, node.op_type, node.inputs, node.outputs, parent, document.find_converter(node) != nullptr});
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) list_nodes(document, *attribute.graph, index, listing);
    }
  }
}

void find_unsupported(const Document& document, const LoadContext& context, const Schedule& schedule,
                      std::set<std::string_view>& missing) {
  for (const NodeRecord* node : schedule.nodes) {
    if (!can_translate(document, context, *node)) missing.insert(node->op_type);
  }
  for (const auto& [graph, body] : schedule.bodies) find_unsupported(document, context, *body, missing);
}

void refuse_unsupported(const Document& document, const LoadContext& context, const Schedule& schedule) {
  std::set<std::string_view> missing;
  find_unsupported(document, context, schedule, missing);
  if (!missing.empty()) throw missing_operators_error(Names(missing.begin(), missing.end()));
}

// One choice of inputs and outputs, on its way to a graph.
class Translator {
 public:
  Translator(const Document& document, LoadContext& context)
      : document_(document), graph_(document.graph), context_(context) {
    for (const auto* values : {&graph_.inner_values, &graph_.outputs, &graph_.inputs}) {
      for (const ValueRecord& value : *values) declared_[value.name] = &value;
    }
    for (const TensorPtr& tensor : graph_.initializers) stored_[tensor->description.name] = &tensor->description;
    made_.reserve(graph_.nodes.size());
    for (const NodeRecord& node : graph_.nodes) {
      for (const std::string& name : node.outputs) made_.insert(name);
    }
    for (const ValueRecord& input : graph_.inputs) {
      if (made_.contains(input.name) || !file_inputs_.insert(input.name).second)
        invalid("the value ", Quoted{input.name}, " is defined twice");
    }
  }

  Translation run(const Selection& selection) {
    const Names outputs = choose_outputs(selection);
    NameSet fed;
    for (const ValueDescription& input : selection.inputs) {
      require_value(input.name, "input", graph_.inputs);
      if (!fed.insert(input.name).second)
        fail(Status::kInvalidArgument, "the input ", Quoted{input.name}, " is named twice");
    }
    const std::unique_ptr<Schedule> schedule = make_schedule(graph_, outputs, fed);
    for (const std::string_view name : schedule->free_names) {
      if (!fed.contains(name) && !file_inputs_.contains(name))
        invalid("the value ", Quoted{name}, " is used, but nothing defines it");
    }
    refuse_unsupported(document_, context_, *schedule);

    result_.graph.reserve(schedule->nodes.size(), schedule->used.names().size());
    Scope scope(*schedule, document_, result_.graph, context_);
    for (const ValueDescription& input : selection.inputs) add_input(scope, input.name, input, true);
    for (const ValueRecord& input : graph_.inputs) {
      const bool needed = schedule->used.contains(input.name);
      const bool usable = input.is_tensor && element_size(input.type) > 0 && !input.is_on_demand;
      if (!fed.contains(input.name) && !stored_.contains(input.name) && (needed || (fed.empty() && usable)))
        add_input(scope, input.name, {}, false);
    }
    scope.translate_nodes();
    for (const std::string_view name : outputs) add_output(scope, name);
    return std::move(result_);
  }

 private:
  void require_value(std::string_view name, const char* role, const std::vector<ValueRecord>& usual) const {
    if (!name.empty() && (made_.contains(name) || stored_.contains(name) || file_inputs_.contains(name))) return;
    Names names;
    for (const ValueRecord& value : usual) {
      if (!stored_.contains(value.name) && !value.is_on_demand) names.emplace_back(value.name);
    }
    fail(Status::kInvalidArgument, "the model has no value named ", Quoted{name}, " to use as an ", role, ". Its own ",
         role, "s are ", quoted_list(names));
  }

  Names choose_outputs(const Selection& selection) const {
    Names outputs;
    NameSet seen;
    for (const std::string& name : selection.outputs) {
      require_value(name, "output", graph_.outputs);
      if (seen.insert(name).second) outputs.emplace_back(name);
    }
    for (const ValueRecord& output : graph_.outputs) {
      if (selection.outputs.empty() && seen.insert(output.name).second) outputs.emplace_back(output.name);
    }
    if (outputs.empty()) invalid("the model has no outputs");
    return outputs;
  }

  // What the file says of a value. Only its own inputs' shapes are binding; others are hints that are often stale.
  ValueDescription description_of(std::string_view name) const {
    ValueDescription description;
    if (const ValueRecord* declared = declared_.value_or(name, nullptr)) {
      if (!declared->is_tensor)
        unsupported(Quoted{name},
                    " is a sequence, a map or an optional, and only tensors are supported as inputs and outputs");
      description = static_cast<const ValueDescription&>(*declared);
    } else if (const ValueDescription* stored = stored_.value_or(name, nullptr)) {
      description = *stored;
    }
    description.name = name;
    return description;
  }

  void add_input(Scope& scope, std::string_view name, const ValueDescription& wish, bool chosen) {
    ValueDescription input = description_of(name);
    try {
      const bool is_hint = file_inputs_.contains(name) && declared_[name]->is_hint;
      if (is_hint && wish.type != DType::kUnknown) input.type = wish.type;
      if ((is_hint || made_.contains(name)) && input.ranked) input.set_shape(Shape::filled(std::ssize(input.dims)));
      if (input.type == DType::kUnknown && !chosen) invalid("it has no element type");
      scope.define(name, add_model_input(scope.builder(), input, wish));
    } catch (Error& error) {
      error.add_place(text("input ", Quoted{name}));
      throw;
    }
    result_.inputs.push_back(std::move(input));
  }

  void add_output(Scope& scope, std::string_view name) {
    ValueDescription output = description_of(name);
    result_.graph.outputs.push_back(as_model_output(scope.builder(), output, scope.find(name)));
    result_.outputs.push_back(std::move(output));
  }

  const Document& document_;
  const GraphRecord& graph_;
  LoadContext& context_;
  NameMap<const ValueRecord*> declared_;
  NameMap<const ValueDescription*> stored_;
  NameSet made_;
  NameSet file_inputs_;
  Translation result_;
};

// A choice made with the values' own names, and how to show the caller's names again.
class Renaming {
 public:
  Renaming(const GraphRecord& graph, const Selection& asked) : selection(asked) {
    if (asked.inputs.empty() && asked.outputs.empty()) return;
    NameMap<std::string_view> own_names;
    for (const auto* values : {&graph.inputs, &graph.outputs, &graph.inner_values}) {
      for (const ValueRecord& value : *values) {
        own_names[value.name] = value.name;
        for (const std::string& alias : value.aliases) own_names.add(alias, value.name);
      }
    }
    const auto rename = [&](std::string& name, Spellings& spellings) {
      if (const std::string_view* own = own_names.find(name)) spellings[*own].push_back(std::exchange(name, *own));
    };
    for (ValueDescription& input : selection.inputs) rename(input.name, inputs_);
    for (std::string& output : selection.outputs) rename(output, outputs_);
  }

  void restore(Translation& translation) const {
    for (ValueDescription& input : translation.inputs) restore(input, inputs_);
    for (ValueDescription& output : translation.outputs) restore(output, outputs_);
  }

  Selection selection;

 private:
  using Spellings = NameMap<std::vector<std::string>>;

  static void restore(ValueDescription& value, const Spellings& spellings) {
    const std::vector<std::string>* asked = spellings.find(value.name);
    if (asked == nullptr) return;
    value.aliases.insert(value.aliases.end(), asked->begin(), asked->end());
    value.aliases.push_back(std::exchange(value.name, asked->front()));
  }

  Spellings inputs_;
  Spellings outputs_;
};

}  // namespace

Listing DocumentSource::list() const {
  Listing listing{.format = document_.format,
                  .format_version = static_cast<int32_t>(document_.version),
                  .producer = document_.producer};
  list_nodes(document_, document_.graph, -1, listing);
  NameSet stored;
  for (const TensorPtr& tensor : document_.graph.initializers) stored.insert(tensor->description.name);
  for (const ValueRecord& input : document_.graph.inputs) {
    if (stored.contains(input.name) || input.is_on_demand) continue;
    listing.inputs.push_back(input);
    if (input.is_type_open) listing.inputs.back().type = DType::kUnknown;
  }
  listing.outputs.assign(document_.graph.outputs.begin(), document_.graph.outputs.end());
  return listing;
}

std::vector<ValueDescription> DocumentSource::describe(LoadContext& context) const {
  return infer_values(document_, context);
}

Translation DocumentSource::translate(const Selection& selection, LoadContext& context) const {
  const Renaming renaming(document_.graph, selection);
  Translation translation = std::make_unique<Translator>(document_, context)->run(renaming.selection);
  renaming.restore(translation);
  return translation;
}

}  // namespace inlay::dag
