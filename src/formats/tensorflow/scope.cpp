// Evaluation recurses only into calls, branches and loops, and what lies on that path keeps its frame small.
#include "formats/tensorflow/scope.h"

#include "base/fuzzing.h"
#include "base/noinline.h"
#include "formats/extensions.h"
#include "formats/tensorflow/op_definitions.h"
#include "formats/tensorflow/operators.h"
#include "formats/tensorflow/tensors.h"

namespace inlay::tensorflow {
namespace {

// Of calls, branches and loops together. It keeps the recursion within a 64 KiB stack.
constexpr int kDeepestNesting = 24;
// A fuzzer would spend most of its time on the way to the real limit.
constexpr int64_t kSpareNodes = kFuzzing ? 2'000 : 200'000;
constexpr int64_t kVisitsPerNode = 32;

const Special* find_special(std::string_view op) {
  for (const auto& family : {value_operators(), function_operators(), list_operators()}) {
    for (const Special& special : family) {
      if (special.name == op) return &special;
    }
  }
  return nullptr;
}

ValueIds translate_custom(const CustomOperator& custom, const Call& call) {
  const auto tensor = [&](std::string_view name) {
    const std::vector<TensorRecord>& tensors = call.find(name)->tensors;
    return tensors.empty() ? nullptr : read_tensor(tensors[0], call.builder().context().heap);
  };
  const auto types = output_types(call.node());
  return custom.translate({call, types ? types->size() : 1, tensor});
}

INLAY_NOINLINE Items convert(Builder& builder, const NodeRecord& node, const Items& inputs) {
  const FaultPtr earlier = fault_among(inputs);
  const Operator::Converter converter = find_converter(node.op);
  const CustomOperator* custom = find_custom(builder.context(), node.op);
  if (converter == nullptr && custom == nullptr) {
    Fault fault{{Status::kUnsupported, ""}, {node.op}};
    if (changes_variable(node.op)) {
      fault = {{Status::kUnsupported,
                "it changes a variable, and a model in Inlay holds no state. Export the model for inference, with any "
                "state as inputs and outputs"},
               {},
               true};
      name_node_in(fault.error, node.name, node.op);
    }
    return {{.fault = combined(std::make_shared<Fault>(std::move(fault)), earlier)}};
  }
  if (earlier) return {{.fault = earlier}};
  Items outputs;
  const Call call(builder, node, tensors_of(inputs));
  for (const ValueId value : custom != nullptr ? translate_custom(*custom, call) : converter(call))
    outputs.push_back({value});
  return outputs;
}

INLAY_NOINLINE Item missing_output(const NodeRecord& node, int32_t output) {
  Error error(Status::kUnsupported, text("its output ", output, " does not exist or is not supported"));
  name_node_in(error, node.name, node.op);
  return faulty(std::move(error));
}

}  // namespace

Nested::Nested(int& nesting) : nesting_(nesting) {
  if (nesting > kDeepestNesting)
    unsupported("its calls, branches and loops are nested deeper than the limit of ", kDeepestNesting);
  ++nesting;
}

bool is_supported(std::string_view op) {
  return find_special(op) != nullptr || role_of(op) != Role::kPlain || find_converter(op) != nullptr;
}

Shared::Shared(const GraphWithVariables& from, Heap& heap, Descriptions* notes)
    : source(from), effects(functions_with_effects(from.graph)), variables(from, heap), descriptions(notes) {
  size_t nodes = from.graph.nodes.size();
  for (const auto& entry : from.graph.functions) nodes += entry.second.nodes.size();
  nodes_left_ = kSpareNodes + kVisitsPerNode * static_cast<int64_t>(nodes);
}

void Shared::count_node() {
  if (--nodes_left_ < 0) {
    unsupported("its calls and loops expand beyond the limit of ", kVisitsPerNode, " times its nodes and ", kSpareNodes,
                " more");
  }
}

const Callee& Shared::callee(std::string_view name) {
  if (const auto known = callees_.find(name); known != callees_.end()) return known->second;
  const auto found = source.graph.functions.find(name);
  if (found == source.graph.functions.end()) invalid("the function ", Quoted{name}, " is not in the file");
  const Function& function = found->second;
  Callee made{found->first, &function, Structure(source.graph, effects, function)};
  for (const Argument& output : function.outputs) {
    const auto result = function.results.find(output.name);
    made.results.push_back(result != function.results.end() ? made.structure.resolve(result->second) : Edge{});
  }
  for (const std::string& node : function.control_results) {
    const Edge edge = made.structure.resolve(node);
    if (edge.vertex >= 0 && made.structure[edge.vertex].after_effect) made.effects.push_back({edge.vertex, -1});
  }
  Edges needed = descriptions != nullptr ? made.structure.all_vertices(true) : made.effects;
  needed.insert(needed.end(), made.results.begin(), made.results.end());
  made.structure.need(needed);
  return callees_.emplace(found->first, std::move(made)).first->second;
}

Items Scope::evaluate(const Edges& edges) {
  const Nested nested(shared_.nesting);
  std::vector<int32_t> pending;
  Items items;
  for (const Edge edge : edges) {
    if (!is_ready(edge)) pending.push_back(edge.vertex);
    while (!pending.empty()) {
      const int32_t vertex = pending.back();
      if (outputs_.contains(vertex)) {
        pending.pop_back();
      } else if (!wait_for_sources(vertex, pending)) {
        translate(vertex);
      }
    }
    items.push_back(item_at(edge));
  }
  return items;
}

INLAY_NOINLINE void Scope::define(int32_t vertex, Items outputs) {
  if (shared_.descriptions != nullptr)
    shared_.descriptions->note(function_, *structure_[vertex].node, region_, outputs);
  waiting_.erase(vertex);
  outputs_[vertex] = std::move(outputs);
}

bool Scope::is_outside(Edge edge) const {
  return outer_ != nullptr && (edge.vertex < 0 || !structure_.is_within(structure_[edge.vertex].context, context_));
}

// A control edge, whose output is -1, gives whatever is wrong with the vertex. So does an output beyond the last.
Item Scope::item_at(Edge edge) {
  if (edge.vertex == Edge::kUndefined) return faulty({Status::kInvalidModel, "a function's result is not defined"});
  if (is_outside(edge)) {
    return region_.adopt(outer_->region_, outer_->is_ready(edge) ? outer_->item_at(edge) : outer_->evaluate({edge})[0]);
  }
  if (edge.vertex == Edge::kArgument) return arguments_[edge.output];
  const Items& outputs = outputs_.at(edge.vertex);
  if (edge.output >= 0 && edge.output < std::ssize(outputs)) return outputs[edge.output];
  const FaultPtr fault = fault_among(outputs);
  return fault || edge.output < 0 ? Item{.fault = fault} : missing_output(*structure_[edge.vertex].node, edge.output);
}

std::optional<bool> Scope::known_predicate(int32_t merge) {
  const Item predicate = item_at(structure_.context(structure_.group_of(merge).context).predicate);
  const std::optional<double> number =
      predicate.fault || predicate.list ? std::nullopt : region_.number(predicate.value);
  return number ? std::optional(*number != 0) : std::nullopt;
}

// What must be known before a vertex can be translated, as far as can be told yet.
Edges Scope::sources_of(int32_t number) {
  const Vertex& vertex = structure_[number];
  Edges sources = vertex.controls;
  const Edges* more = &vertex.inputs;
  if (vertex.role == Role::kLoopMerge) return {};
  if (vertex.group >= 0) more = &structure_.group_of(number).outer_inputs;
  if (vertex.group >= 0 && vertex.role == Role::kMerge) {
    const Edge predicate = structure_.context(structure_.group_of(number).context).predicate;
    if (!is_ready(predicate)) return {predicate};
    if (const std::optional<bool> side = known_predicate(number)) {
      sources.push_back(structure_.chosen_input(number, *side));
      return sources;
    }
  }
  sources.insert(sources.begin(), more->begin(), more->end());
  return sources;
}

INLAY_NOINLINE bool Scope::wait_for_sources(int32_t vertex, std::vector<int32_t>& pending) {
  waiting_.insert(vertex);
  const size_t before = pending.size();
  const Edges sources = sources_of(vertex);
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    if (is_ready(*source)) continue;
    if (waiting_.contains(source->vertex)) {
      Error error(Status::kInvalidModel, "the graph has a cycle: this node depends on its own output");
      give_up(vertex, error);
      pending.resize(before);
      return true;
    }
    pending.push_back(source->vertex);
  }
  return pending.size() > before;
}

void Scope::translate(int32_t vertex) {
  try {
    shared_.count_node();
    const FaultPtr effect = effect_before(structure_[vertex]);
    define(vertex, effect ? Items{{.fault = effect}} : outputs_of(vertex));
  } catch (Error& error) {
    if (is_out_of_memory(error)) throw;
    shared_.count_failure();
    give_up(vertex, error);
  }
}

INLAY_NOINLINE void Scope::give_up(int32_t vertex, Error& error) {
  name_node_in(error, structure_[vertex].node->name, structure_[vertex].node->op);
  define(vertex, {faulty(error)});
}

INLAY_NOINLINE FaultPtr Scope::effect_before(const Vertex& vertex) {
  for (const Edge control : vertex.controls) {
    const Item before = is_ready(control) ? item_at(control) : Item{};
    if (before.fault && before.fault->changes_state) return before.fault;
  }
  return nullptr;
}

INLAY_NOINLINE Items Scope::inputs_of(const Vertex& vertex) {
  Items inputs;
  auto edge = vertex.inputs.begin();
  for (const std::string& name : vertex.node->inputs) {
    if (name.starts_with('^')) continue;
    if (edge->vertex == Edge::kUndefined) invalid(structure_.explain_undefined(name));
    inputs.push_back(item_at(*edge++));
  }
  region_.set_node_name(vertex.node->name);
  return inputs;
}

Items Scope::outputs_of(int32_t number) {
  const Vertex& vertex = structure_[number];
  const NodeRecord& node = *vertex.node;
  if (vertex.role == Role::kMerge) return translate_merge(number);
  if (vertex.role == Role::kExit || vertex.role == Role::kLoopMerge) return translate_loop(number);
  if (vertex.role == Role::kSwitch) return translate_switch(vertex);
  Items inputs = inputs_of(vertex);
  if (vertex.role != Role::kPlain) return inputs;
  if (shared_.source.graph.functions.contains(node.op))
    return call_function(shared_, region_, node.op, std::move(inputs));
  const Special* special = find_special(node.op);
  if (special == nullptr) return convert(region_, node, inputs);
  const FaultPtr fault = special->takes_faults ? nullptr : fault_among(inputs);
  return fault ? Items{{.fault = fault}} : special->translate(*this, number, inputs);
}

}  // namespace inlay::tensorflow
