#include "ops/conv.h"
#include "ops/quantize.h"
#include "ops/rearrange.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

// Each part costs a pass over the output, which a shorter sum would not hide.
constexpr int64_t kFewestPartChannels = 16;
// Slicing the weights takes memory while the model loads, and large ones come with small maps.
constexpr int64_t kMostSlicedWeights = 128 << 10;
constexpr int64_t kFewestJoinedElements = 32 << 10;

bool can_take_parts(const Graph& graph, const Node& node) {
  const auto* conv = node.op->as<ConvOp>();
  const Node* concat = conv != nullptr ? graph.made_by<ConcatOp>(node.inputs[ConvOp::kData]) : nullptr;
  if (concat == nullptr || conv->groups != 1) return false;
  const Shape& joined = graph.values[node.inputs[ConvOp::kData]].shape;
  const Value& weights = graph.values[node.inputs[ConvOp::kWeights]];
  if (weights.constant == nullptr || weights.shape.count() > kMostSlicedWeights || !joined.ranked() ||
      normalized_axis(concat->op->as<ConcatOp>()->axis, joined.rank()) != joined.rank() - 1 ||
      (joined.known() && joined.count() < kFewestJoinedElements))
    return false;
  // Parts on different grids can reach the integer kernels only apart, which pays with any window.
  return std::ranges::all_of(concat->inputs, [&](ValueId part) {
    return graph.values[part].shape.from_end(1) >= kFewestPartChannels &&
           (kernel_of(weights.shape).count() == 1 || graph.made_by<DequantizeOp>(part) != nullptr);
  });
}

ValueIds convolve_parts(Rewriter& r, const Node& node) {
  const auto* conv = node.op->as<ConvOp>();
  const ValueId weights = node.inputs[ConvOp::kWeights];
  const auto concat = r.maker<ConcatOp>(node.inputs[ConvOp::kData]);
  ValueIds inputs = node.inputs;
  inputs.resize(ConvOp::kInputCount, kNoValue);
  int64_t first = 0;
  for (size_t i = 0; i < concat.inputs.size(); ++i) {
    const int64_t end = first + r.shape(concat.inputs[i]).from_end(1);
    inputs[ConvOp::kData] = concat.inputs[i];
    inputs[ConvOp::kWeights] = r.slice(weights, 1, std::exchange(first, end), end);
    inputs[ConvOp::kResidual] = r.add<ConvOp>(inputs, conv->window, int64_t{1},
                                              i + 1 == concat.inputs.size() ? conv->activation : kNoActivation);
    inputs[ConvOp::kBias] = kNoValue;
  }
  return {inputs[ConvOp::kResidual]};
}

}  // namespace

void skip_concats(Graph& graph, LoadContext& context) {
  std::vector<int32_t> other_uses = count_uses(graph);
  bool any = false;
  for (const Node& node : graph.nodes) {
    if (can_take_parts(graph, node)) any = --other_uses[node.inputs[ConvOp::kData]] == 0 || any;
  }
  if (!any) return;
  Rewriter::apply(graph, context, [&](Rewriter& r, const Node& node) {
    const bool skips = can_take_parts(r.graph(), node) && other_uses[node.inputs[ConvOp::kData]] == 0;
    return skips ? convolve_parts(r, node) : ValueIds{};
  });
}

}  // namespace inlay
