#include "formats/onnx/functions.h"

#include <unordered_map>

#include "ops/control.h"

namespace inlay::onnx {
namespace {

using dag::Attribute, dag::GraphRecord, dag::NodeRecord;

// Calls within calls multiply, so a small file could ask for any amount.
constexpr int64_t kMostCopiedBytes = int64_t{256} << 20;
constexpr int kDeepestCall = 100;

class CopyBudget {
 public:
  explicit CopyBudget(Heap& heap) : heap_(heap) {}
  void spend(size_t bytes) {
    heap_.charge_bookkeeping(bytes);
    if ((spent_ += static_cast<int64_t>(bytes)) > kMostCopiedBytes)
      unsupported("its functions expand to more than the limit of ", kMostCopiedBytes >> 20, " MiB of nodes");
  }

 private:
  Heap& heap_;
  int64_t spent_ = 0;
};

// Copies nodes. Given a call, it renames their values and fills in the call's attributes.
class NodeCopier {
 public:
  explicit NodeCopier(CopyBudget& budget) : budget_(budget) {}
  NodeCopier(CopyBudget& budget, const Function& function, const NodeRecord& call, int64_t number)
      : budget_(budget), function_(&function), call_(&call), prefix_(text(call.op_type, "#", number, "/")) {
    if (call.inputs.size() > function.inputs.size() || call.outputs.size() > function.outputs.size())
      invalid("node ", Quoted{call.label()}, " has more inputs or outputs than its function ", Quoted{call.op_type});
    budget.spend(sizeof(std::string) * (function.inputs.size() + call.outputs.size() + 1));
    for (size_t i = 0; i < function.inputs.size(); ++i)
      actual_[function.inputs[i]] = i < call.inputs.size() ? call.inputs[i] : std::string_view();
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (!call.outputs[i].empty()) actual_.emplace(function.outputs[i], call.outputs[i]);
    }
  }

  void copy(const NodeRecord& from, NodeRecord& to) {
    budget_.spend(2 * sizeof(NodeRecord) + from.op_type.size() + prefix_.size() + from.name.size());
    if (!from.name.empty()) to.name = prefix_ + from.name;
    to.op_type = from.op_type;
    to.version = function_ != nullptr ? function_->opset : from.version;
    for (const std::string& name : from.inputs) to.inputs.push_back(renamed(name));
    for (const std::string& name : from.outputs) to.outputs.push_back(renamed(name));
    for (const Attribute& attribute : from.attributes) {
      if (attribute.reference.empty() || call_ == nullptr) {
        copy(attribute, to.attributes.emplace_back());
        continue;
      }
      const Attribute* given = find_attribute(call_->attributes, attribute.reference);
      if (given == nullptr) given = find_attribute(function_->defaults, attribute.reference);
      if (given == nullptr) continue;
      std::make_unique<NodeCopier>(budget_)->copy(*given, to.attributes.emplace_back(), nesting_);
      to.attributes.back().name = attribute.name;
    }
  }

 private:
  std::string renamed(const std::string& name) {
    const auto known = actual_.find(name);
    std::string result = known != actual_.end() ? std::string(known->second) : name.empty() ? name : prefix_ + name;
    budget_.spend(sizeof(std::string) + result.size());
    return result;
  }

  void copy(const Attribute& from, Attribute& to, int nesting) {
    nesting_ = nesting;
    copy(from, to);
  }

  void copy(const Attribute& from, Attribute& to) {
    budget_.spend(sizeof(Attribute) + from.name.size() + 8 * (from.ints.size() + from.floats.size()));
    for (const std::string& word : from.strings) budget_.spend(sizeof(std::string) + word.size());
    static_cast<AttributeValues&>(to) = from;
    to.tensor = from.tensor;
    if (!from.graph) return;
    check_nesting(++nesting_);
    to.graph = std::make_unique<GraphRecord>();
    for (const NodeRecord& node : from.graph->nodes) copy(node, to.graph->nodes.emplace_back());
    --nesting_;
    for (const dag::TensorPtr& tensor : from.graph->initializers) {
      const auto named = std::make_shared<TensorRecord>(static_cast<const TensorRecord&>(*tensor));
      rename(named->description);
      to.graph->initializers.push_back(named);
    }
    to.graph->inputs = from.graph->inputs;
    to.graph->outputs = from.graph->outputs;
    for (auto* values : {&to.graph->inputs, &to.graph->outputs}) {
      for (ValueDescription& value : *values) rename(value);
    }
  }

  void rename(ValueDescription& value) {
    budget_.spend(sizeof(TensorRecord) + value.dims.size() * 2 * sizeof(std::string));
    value.name = renamed(value.name);
  }

  CopyBudget& budget_;
  const Function* function_ = nullptr;
  const NodeRecord* call_ = nullptr;
  std::string prefix_;
  std::unordered_map<std::string_view, std::string_view> actual_;
  int nesting_ = 0;
};

class Inliner {
 public:
  Inliner(const Functions& functions, Heap& heap) : functions_(functions), budget_(heap) {}

  void expand(GraphRecord& graph, int nesting, int first_depth) {
    check_nesting(nesting);
    std::vector<std::pair<NodeRecord, int>> pending;  // the next one last, each with its depth of calls
    for (; !graph.nodes.empty(); graph.nodes.pop_back())
      pending.emplace_back(std::move(graph.nodes.back()), first_depth);
    while (!pending.empty()) {
      auto [node, depth] = std::move(pending.back());
      pending.pop_back();
      const auto called = functions_.find(node.op_type);
      if (called == functions_.end()) {
        for (const Attribute& attribute : graph.nodes.emplace_back(std::move(node)).attributes) {
          if (attribute.graph) expand(*attribute.graph, nesting + 1, depth);
        }
        continue;
      }
      if (depth == kDeepestCall)
        invalid("its function ", Quoted{node.op_type}, " calls itself, or lies more than ", kDeepestCall,
                " calls deep");
      const Function& function = called->second;
      const auto copier = std::make_unique<NodeCopier>(budget_, function, node, ++calls_);
      for (size_t i = function.nodes.size(); i-- > 0;)
        copier->copy(function.nodes[i], pending.emplace_back(NodeRecord(), depth + 1).first);
    }
  }

 private:
  const Functions& functions_;
  CopyBudget budget_;
  int64_t calls_ = 0;
};

}  // namespace

void inline_functions(GraphRecord& graph, const Functions& functions, Heap& heap) {
  if (!functions.empty()) Inliner(functions, heap).expand(graph, 0, 0);
}

}  // namespace inlay::onnx
