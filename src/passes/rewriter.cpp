#include "passes/rewriter.h"

#include <numeric>

namespace inlay {

void Rewriter::apply(Graph& graph, LoadContext& context, const Rule& rule) {
  Rewriter rewriter(graph, context);
  rewriter.uses_ = count_uses(graph);
  ValueIds replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);

  std::vector<Node> originals = std::exchange(graph.nodes, {});
  graph.nodes.reserve(originals.size());
  bool replaced = false;
  for (Node& node : originals) {
    for (ValueId& input : node.inputs) input = input != kNoValue ? replacement[input] : kNoValue;
    rewriter.set_node_name(node.name);
    const ValueIds results = rule(rewriter, node);
    rewriter.uses_.resize(graph.values.size());
    for (size_t i = 0; i < results.size(); ++i) {
      replacement[node.outputs[i]] = results[i];
      rewriter.uses_[results[i]] += rewriter.uses_[node.outputs[i]];
    }
    replaced = replaced || !results.empty();
    if (!results.empty()) continue;
    for (const ValueId output : node.outputs) graph.values[output].producer = static_cast<int32_t>(graph.nodes.size());
    graph.nodes.push_back(std::move(node));
  }
  for (ValueId& output : graph.outputs) output = replacement[output];
  if (replaced || graph.values.size() > replacement.size()) prune(graph);
}

Rewriter::Maker<BinaryOp> Rewriter::made_by(Binary kind, ValueId value) const {
  Maker<BinaryOp> found = maker<BinaryOp>(value);
  return found && found.op->kind == kind && found.op->activation.curve == Curve::kIdentity ? found : Maker<BinaryOp>{};
}

ValueId Rewriter::argument_of(Curve curve, ValueId value) const {
  const Maker<UnaryOp> found = maker<UnaryOp>(value);
  return found && found.op->activation.curve == curve ? found.inputs[0] : kNoValue;
}

std::optional<double> Rewriter::scalar_beside(ValueId value, ValueId partner) const {
  if (type(value) != DType::kFloat32 || rank(value) > std::max(rank(partner), 0)) return std::nullopt;
  return number(value);
}

}  // namespace inlay
