#include "formats/dag/schedule.h"

namespace inlay::dag {
namespace {

// Iterative, so that a long chain of nodes needs no stack. Only bodies recurse, and their nesting is limited.
class Scheduler {
 public:
  Scheduler(const GraphRecord& graph, const NameSet& fed) : graph_(graph), fed_(fed), nodes_(graph.nodes.size()) {}

  std::unique_ptr<Schedule> run(const Names& outputs) {
    index_definitions();
    for (const std::string_view name : outputs) need(name, nullptr);
    while (!pending_.empty()) {
      const size_t node = pending_.back();
      pending_.pop_back();
      need_inputs_of(node);
    }
    // The file's order is kept where it is valid: exporters write one that keeps few values alive.
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].stage == Stage::kNeeded) place_after_its_sources(node);
    }
    return std::move(schedule_);
  }

 private:
  enum class Stage : uint8_t { kUnneeded, kNeeded, kWaiting, kPlaced };
  struct NodeState {
    Stage stage = Stage::kUnneeded;
    std::vector<size_t> sources;
  };

  void index_definitions() {
    makers_.reserve(nodes_.size());
    schedule_->used.reserve(nodes_.size());
    schedule_->nodes.reserve(nodes_.size());
    for (const TensorPtr& tensor : graph_.initializers)
      schedule_->initializers[tensor->description.name] = tensor.get();
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (const std::string& name : graph_.nodes[node].outputs) {
        if (name.empty()) continue;
        if (!makers_.add(name, node) || schedule_->initializers.contains(name))
          invalid("the value ", Quoted{name}, " is defined twice");
      }
    }
  }

  void need(std::string_view name, NodeState* user) {
    const bool first_use = schedule_->used.insert(name).second;
    const size_t* maker = fed_.contains(name) ? nullptr : makers_.find(name);
    if (maker == nullptr) {
      const bool stored = !fed_.contains(name) && schedule_->initializers.contains(name);
      if (!stored && first_use) schedule_->free_names.push_back(name);
      return;
    }
    if (user != nullptr) user->sources.push_back(*maker);
    if (nodes_[*maker].stage != Stage::kUnneeded) return;
    nodes_[*maker].stage = Stage::kNeeded;
    pending_.push_back(*maker);
  }

  void need_inputs_of(size_t node) {
    for (const std::string& name : graph_.nodes[node].inputs) {
      if (!name.empty()) need(name, &nodes_[node]);
    }
    for (const Attribute& attribute : graph_.nodes[node].attributes) {
      if (!attribute.graph) continue;
      NameSet inputs;
      Names outputs;
      for (const ValueRecord& value : attribute.graph->inputs) inputs.insert(value.name);
      for (const ValueRecord& value : attribute.graph->outputs) outputs.emplace_back(value.name);
      const auto& body = schedule_->bodies[attribute.graph.get()] = make_schedule(*attribute.graph, outputs, inputs);
      for (const std::string_view name : body->free_names) {
        if (!inputs.contains(name)) need(name, &nodes_[node]);
      }
    }
  }

  void place_after_its_sources(size_t root) {
    pending_.assign(1, root);
    while (!pending_.empty()) {
      NodeState& node = nodes_[pending_.back()];
      node.stage = Stage::kWaiting;
      if (node.sources.empty()) {
        node.stage = Stage::kPlaced;
        schedule_->nodes.push_back(&graph_.nodes[pending_.back()]);
        pending_.pop_back();
        continue;
      }
      const size_t source = node.sources.back();
      node.sources.pop_back();
      if (nodes_[source].stage == Stage::kWaiting) refuse_cycle(graph_.nodes[source]);
      if (nodes_[source].stage != Stage::kPlaced) pending_.push_back(source);
    }
  }

  [[noreturn]] static void refuse_cycle(const NodeRecord& node) {
    invalid("the graph has a cycle: node ", Quoted{node.label()}, " (", node.op_type, ") depends on its own output");
  }

  const GraphRecord& graph_;
  const NameSet& fed_;
  std::unique_ptr<Schedule> schedule_ = std::make_unique<Schedule>();
  std::vector<NodeState> nodes_;
  std::vector<size_t> pending_;
  NameMap<size_t> makers_;
};

}  // namespace

std::unique_ptr<Schedule> make_schedule(const GraphRecord& graph, const Names& outputs, const NameSet& fed) {
  return std::make_unique<Scheduler>(graph, fed)->run(outputs);
}

}  // namespace inlay::dag
