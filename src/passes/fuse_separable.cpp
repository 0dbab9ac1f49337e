#include "ops/separable.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

// Each step of a band reads all the weights again, so they must stay in the cache beside its rows.
constexpr int64_t kMostPointwiseWeights = 64 << 10;

// Null unless it is an image's convolution with constant weights.
const ConvOp* fusable_conv(const Rewriter& r, const Node* node) {
  const ConvOp* conv = node != nullptr ? node->op->as<ConvOp>() : nullptr;
  const bool suits = conv != nullptr && conv->window.dimensions == 2 && r.is_constant(node->inputs[ConvOp::kWeights]) &&
                     r.shape(node->inputs[ConvOp::kWeights]).count() > 0;
  return suits ? conv : nullptr;
}

bool is_small_pointwise(const Rewriter& r, const Node* node) {
  const ConvOp* conv = fusable_conv(r, node);
  if (conv == nullptr) return false;
  const Shape& weights = r.shape(node->inputs[ConvOp::kWeights]);
  return conv->is_pointwise(weights) && weights.count() <= kMostPointwiseWeights;
}

bool has_residual(const Node& node) { return node.input(ConvOp::kResidual) != kNoValue; }

bool is_large_depthwise(const Rewriter& r, const Node* node) {
  const ConvOp* conv = fusable_conv(r, node);
  if (conv == nullptr || !conv->is_depthwise(r.shape(node->inputs[ConvOp::kWeights])) || has_residual(*node) ||
      conv->window.axes[0].dilation != 1)
    return false;
  const ValueId data = node->inputs[ConvOp::kData];
  return r.rank(data) == 4 && SeparableConvOp::is_large(r.shape(data), r.shape(node->outputs[0]));
}

ValueIds joined(Rewriter& r, const Node& first, std::vector<OpPtr> layers, size_t depthwise, const Node& next) {
  ValueIds inputs = first.inputs;
  inputs.resize(layers.size() * ConvOp::kInputCount, kNoValue);
  inputs.push_back(kNoValue);
  inputs.insert(inputs.end(), next.inputs.begin() + 1, next.inputs.end());
  layers.push_back(next.op);
  inputs.resize(layers.size() * ConvOp::kInputCount, kNoValue);
  return {r.add<SeparableConvOp>(inputs, layers, depthwise)};
}

ValueIds join_layers(Rewriter& r, const Node& node) {
  if (fusable_conv(r, &node) == nullptr || !r.used_once(node.inputs[ConvOp::kData])) return {};
  const Node* before = r.graph().made_by<ConvOp>(node.inputs[ConvOp::kData]);
  if (is_large_depthwise(r, &node) && is_small_pointwise(r, before) && !has_residual(*before))
    return joined(r, *before, {before->op}, 1, node);
  if (!is_small_pointwise(r, &node)) return {};
  if (is_large_depthwise(r, before)) return joined(r, *before, {before->op}, 0, node);
  const Node* pair = r.graph().made_by<SeparableConvOp>(node.inputs[ConvOp::kData]);
  const auto* separable = pair != nullptr ? pair->op->as<SeparableConvOp>() : nullptr;
  if (separable == nullptr || separable->depthwise + 1 != separable->layers.size()) return {};
  return joined(r, *pair, separable->layers, 1, node);
}

}  // namespace

void fuse_separable(Graph& graph, LoadContext& context) { Rewriter::apply(graph, context, join_layers); }

}  // namespace inlay
