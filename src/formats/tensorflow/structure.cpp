#include "formats/tensorflow/structure.h"

#include <unordered_set>

#include "formats/tensorflow/op_definitions.h"

namespace inlay::tensorflow {
namespace {

constexpr int32_t kDeepestContext = 256;
constexpr int32_t kDefinedTwice = -3;

// Calls visit(name) for whatever may name a function: the operator itself, and attributes.
template <class Visit>
void for_each_callee(const NodeRecord& node, const Visit& visit) {
  visit(node.op);
  for (const Attribute& attribute : node.attributes) {
    if (attribute.kind != Attribute::Kind::kFunction) continue;
    for (const std::string& name : attribute.strings) visit(name);
  }
}

}  // namespace

Role role_of(std::string_view op) {
  if (op.starts_with("Ref")) op.remove_prefix(3);
  if (op == "Switch") return Role::kSwitch;
  if (op == "Merge") return Role::kMerge;
  if (op == "Enter") return Role::kEnter;
  if (op == "Exit") return Role::kExit;
  if (op == "NextIteration") return Role::kNextIteration;
  return op == "LoopCond" ? Role::kLoopCondition : Role::kPlain;
}

bool changes_variable(std::string_view op) {
  for (const std::string_view start : {"Assign", "Apply", "ResourceApply", "ResourceScatter", "ResourceSparseApply"}) {
    if (op.starts_with(start)) return true;
  }
  return op.ends_with("SliceAssign") || (op.starts_with("Scatter") && op != "ScatterNd");
}

FunctionNames functions_with_effects(const GraphRecord& graph) {
  NameMap<std::vector<std::string_view>> callers;
  std::vector<std::string_view> pending;
  for (const auto& entry : graph.functions) {
    for (const NodeRecord& node : entry.second.nodes) {
      if (changes_variable(node.op)) pending.emplace_back(entry.first);
      for_each_callee(node, [&](std::string_view name) {
        if (graph.functions.contains(name)) callers[name].emplace_back(entry.first);
      });
    }
  }
  FunctionNames found;
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (found.insert(name).second) pending.insert(pending.end(), callers[name].begin(), callers[name].end());
  }
  return found;
}

Structure::Structure(const GraphRecord& graph, const FunctionNames& effects, std::span<const std::string_view> fed)
    : graph_(graph) {
  connect(graph.nodes, fed);
  analyse(effects);
}

Structure::Structure(const GraphRecord& graph, const FunctionNames& effects, const Function& function)
    : graph_(graph), function_(&function) {
  for (size_t i = 0; i < function.inputs.size(); ++i) arguments_[function.inputs[i].name] = static_cast<int32_t>(i);
  connect(function.nodes, {});
  analyse(effects);
}

void Structure::connect(const Nodes& nodes, std::span<const std::string_view> fed) {
  vertices_.reserve(nodes.size());
  numbers_.reserve(nodes.size());
  for (const NodeRecord& node : nodes) {
    if (!numbers_.add(node.name, size())) numbers_[node.name] = kDefinedTwice;
    vertices_.push_back({.node = &node, .role = role_of(node.op)});
  }
  for (size_t i = 0; i < fed.size(); ++i) {
    const Edge edge = resolve(fed[i]);
    if (edge.vertex == Edge::kArgument) fail(Status::kInvalidArgument, "the input ", Quoted{fed[i]}, " is named twice");
    if (edge.vertex >= 0) fed_[edge] = static_cast<int32_t>(i);
  }
  for (Vertex& vertex : vertices_) {
    for (const std::string_view input : vertex.node->inputs) {
      if (!input.starts_with('^')) {
        vertex.inputs.push_back(resolve(input));
      } else if (const int32_t source = vertex_named(input.substr(1)); source >= 0) {
        vertex.controls.push_back({source, -1});
      }
    }
  }
}

int32_t Structure::vertex_named(std::string_view name) const {
  const int32_t number = numbers_.value_or(name, Edge::kUndefined);
  return number != kDefinedTwice ? number : Edge::kUndefined;
}

Edge Structure::resolve(std::string_view input) const {
  if (function_ != nullptr) return resolve_in_function(input);
  const TensorName name(input);
  const Edge edge{vertex_named(name.node), name.output};
  const auto fed = fed_.find(edge);
  return fed != fed_.end() ? Edge{Edge::kArgument, fed->second} : edge;
}

// "argument", or "node:output:k", where k counts within that named output.
Edge Structure::resolve_in_function(std::string_view input) const {
  const TensorName name(input);
  if (const int32_t* argument = arguments_.find(name.node)) return {Edge::kArgument, *argument};
  const size_t colon = name.node.rfind(':');
  const int32_t vertex = vertex_named(name.node.substr(0, colon));
  if (vertex < 0 || colon == std::string_view::npos) return {vertex, name.output};
  const NodeRecord& node = *vertices_[vertex].node;
  const std::string_view output = name.node.substr(colon + 1);
  if (const auto callee = graph_.functions.find(node.op); callee != graph_.functions.end()) {
    const std::vector<Argument>& outputs = callee->second.outputs;
    const auto found = std::find_if(outputs.begin(), outputs.end(), [&](const auto& a) { return a.name == output; });
    return found != outputs.end() ? Edge{vertex, static_cast<int32_t>(found - outputs.begin())} : Edge{};
  }
  if (!is_registered(node.op)) return {vertex, name.output};
  const std::optional<int32_t> first = first_output_of(node, output);
  return first && name.output < INT32_MAX - *first ? Edge{vertex, *first + name.output} : Edge{};
}

std::string Structure::explain_undefined(std::string_view input) const {
  const bool twice = numbers_.value_or(input.substr(0, input.find(':')), 0) == kDefinedTwice;
  return text("the value ", Quoted{input}, twice ? " is defined twice" : " is used, but nothing defines it");
}

// Places each vertex after its sources. Only an edge from a NextIteration may close a cycle; others are found later.
void Structure::analyse(const FunctionNames& effects) {
  enum class Stage : uint8_t { kNew, kWaiting, kPlaced };
  std::vector<Stage> stages(vertices_.size());
  first_branch_.assign(vertices_.size(), -1);
  origins_.resize(vertices_.size());
  std::vector<int32_t> pending;
  for (int32_t root = 0; root < size(); ++root) {
    pending.assign(1, root);
    while (!pending.empty()) {
      const int32_t number = pending.back();
      if (stages[number] != Stage::kNew) {
        pending.pop_back();
        if (std::exchange(stages[number], Stage::kPlaced) == Stage::kWaiting) place(number, effects);
        continue;
      }
      stages[number] = Stage::kWaiting;
      for (const Edges* edges : {&vertices_[number].inputs, &vertices_[number].controls}) {
        for (const Edge edge : *edges) {
          if (edge.vertex >= 0 && stages[edge.vertex] == Stage::kNew &&
              vertices_[edge.vertex].role != Role::kNextIteration)
            pending.push_back(edge.vertex);
        }
      }
    }
  }
}

void Structure::place(int32_t number, const FunctionNames& effects) {
  Vertex& vertex = vertices_[number];
  const auto role_at = [&](Edge edge) { return edge.vertex >= 0 ? vertices_[edge.vertex].role : Role::kPlain; };
  const auto passed_on = [&](Edge edge) {
    return edge.vertex >= 0 && origins_[edge.vertex] != Edge{} ? origins_[edge.vertex] : edge;
  };
  vertex.after_effect = changes_variable(vertex.node->op);
  for_each_callee(*vertex.node, [&](std::string_view name) { vertex.after_effect |= effects.contains(name); });
  for (const Edges* edges : {&vertex.inputs, &vertex.controls}) {
    for (const Edge edge : *edges) {
      if (role_at(edge) == Role::kNextIteration && vertex.role == Role::kMerge) vertex.role = Role::kLoopMerge;
      if (edge.vertex < 0 || role_at(edge) == Role::kNextIteration) continue;
      vertex.after_effect |= vertices_[edge.vertex].after_effect;
      vertex.merges_before = std::max(vertex.merges_before, vertices_[edge.vertex].merges_before);
      if (contexts_[context_of(edge)].depth > contexts_[vertex.context].depth) vertex.context = context_of(edge);
    }
  }
  if (vertex.inputs.empty()) return;
  if (vertex.role == Role::kSwitch || vertex.node->op == "Identity") origins_[number] = passed_on(vertex.inputs[0]);

  if (vertex.role == Role::kSwitch && role_at(passed_on(vertex.inputs.back())) != Role::kLoopCondition) {
    const auto [entry, is_new] = branches_.try_emplace({vertex.context, passed_on(vertex.inputs.back())});
    if (is_new) {
      entry->second = add_context({.parent = vertex.context, .predicate = vertex.inputs.back(), .side = false});
      add_context({.parent = vertex.context, .predicate = vertex.inputs.back(), .side = true});
    }
    first_branch_[number] = entry->second;
  } else if (vertex.role == Role::kMerge) {
    ++vertex.merges_before;
    vertex.context = context_of(vertex.inputs[0]);
    for (const Edge input : vertex.inputs) vertex.context = common_context(vertex.context, context_of(input));
  } else if (vertex.role == Role::kEnter) {
    const auto [entry, is_new] = loops_.try_emplace(vertex.node->word("frame_name"));
    if (is_new) entry->second = add_context({.parent = vertex.context, .is_loop = true});
    vertex.context = entry->second;
  } else if (vertex.role == Role::kExit && contexts_[vertex.context].is_loop) {
    vertex.context = contexts_[vertex.context].parent;
  } else if (vertex.role == Role::kLoopCondition && contexts_[vertex.context].is_loop) {
    contexts_[vertex.context].predicate = {number, 0};
  }
}

int32_t Structure::context_of(Edge edge) const {
  if (edge.vertex < 0) return 0;
  const int32_t branch = first_branch_[edge.vertex];
  return branch >= 0 && edge.output >= 0 ? branch + std::min(edge.output, 1) : vertices_[edge.vertex].context;
}

int32_t Structure::add_context(Context context) {
  context.depth = contexts_[context.parent].depth + 1;
  context.in_loop = context.is_loop || contexts_[context.parent].in_loop;
  if (context.depth > kDeepestContext)
    unsupported("its Switch and Enter nodes are nested deeper than the limit of ", kDeepestContext);
  contexts_.push_back(std::move(context));
  return static_cast<int32_t>(contexts_.size() - 1);
}

int32_t Structure::common_context(int32_t a, int32_t b) const {
  while (a != b) {
    int32_t& deeper = contexts_[a].depth > contexts_[b].depth ? a : b;
    deeper = contexts_[deeper].parent;
  }
  return a;
}

bool Structure::is_within(int32_t context, int32_t outer) const {
  return outer == 0 || common_context(context, outer) == outer;
}

int32_t Structure::branch_of(const Vertex& merge, size_t input) const {
  int32_t context = context_of(merge.inputs[input]);
  while (context > 0 && context != merge.context && contexts_[context].parent != merge.context)
    context = contexts_[context].parent;
  return context > 0 && !contexts_[context].is_loop ? context : merge.context;
}

Edge Structure::chosen_input(int32_t merge, bool predicate) const {
  const Vertex& vertex = vertices_[merge];
  const size_t telling = branch_of(vertex, 0) != vertex.context ? 0 : 1;
  return vertex.inputs[contexts_[branch_of(vertex, telling)].side == predicate ? telling : 1 - telling];
}

Edge Structure::origin(Edge edge) const {
  return edge.vertex >= 0 && vertices_[edge.vertex].node->op == "Identity" ? origins_[edge.vertex] : edge;
}

Edges Structure::all_vertices(bool in_loops_too) const {
  Edges edges;
  for (int32_t number = 0; number < size(); ++number) {
    if (in_loops_too || !contexts_[vertices_[number].context].in_loop) edges.push_back({number, -1});
  }
  return edges;
}

void Structure::need(const Edges& results) {
  for (Edges pending = results; !pending.empty();) {
    const int32_t number = pending.back().vertex;
    pending.pop_back();
    if (number < 0 || std::exchange(vertices_[number].needed, true)) continue;
    Vertex& vertex = vertices_[number];
    // Once the contexts are known, a control edge matters only if it would change a variable.
    std::erase_if(vertex.controls, [&](Edge edge) { return !vertices_[edge.vertex].after_effect; });
    for (const Edges* edges : {&vertex.inputs, &vertex.controls})
      pending.insert(pending.end(), edges->begin(), edges->end());
  }
  form_groups();
}

// Merges with equally many Merges before them cannot depend on each other.
void Structure::form_groups() {
  std::map<std::pair<int32_t, int32_t>, int32_t> known;
  for (int32_t number = 0; number < size(); ++number) {
    Vertex& vertex = vertices_[number];
    if (!vertex.needed) continue;
    if (vertex.role == Role::kLoopMerge) contexts_[vertex.context].variables.push_back(number);
    int32_t inside = vertex.context;
    if (vertex.role == Role::kExit && vertex.inputs.size() == 1 && contexts_[context_of(vertex.inputs[0])].is_loop)
      inside = context_of(vertex.inputs[0]);
    if (vertex.role == Role::kMerge && vertex.inputs.size() == 2) {
      inside = branch_of(vertex, branch_of(vertex, 0) != vertex.context ? 0 : 1);
      if (inside != vertex.context && contexts_[inside].side) --inside;
    }
    if (inside == vertex.context) continue;
    const auto [entry, is_new] = known.try_emplace({inside, vertex.role == Role::kMerge ? vertex.merges_before : 0},
                                                   static_cast<int32_t>(groups_.size()));
    if (is_new) groups_.push_back({.context = inside});
    vertex.group = entry->second;
    groups_[vertex.group].members.push_back(number);
  }
  for (Group& group : groups_) find_outer_inputs(group);
}

void Structure::find_outer_inputs(Group& group) const {
  const Context& inside = contexts_[group.context];
  Edges pending;
  for (const int32_t member : group.members)
    pending.insert(pending.end(), vertices_[member].inputs.begin(), vertices_[member].inputs.end());
  std::unordered_set<int32_t> seen;
  while (!pending.empty()) {
    const Edge edge = pending.back();
    pending.pop_back();
    if (edge.vertex < 0 || !seen.insert(edge.vertex).second) continue;
    const Vertex& vertex = vertices_[edge.vertex];
    if (contexts_[vertex.context].depth < inside.depth) {
      group.outer_inputs.push_back(edge);
      continue;
    }
    for (const Edges* edges : {&vertex.inputs, &vertex.controls})
      pending.insert(pending.end(), edges->begin(), edges->end());
  }
}

}  // namespace inlay::tensorflow
