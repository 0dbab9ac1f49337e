#include "ops/blas.h"
#include "ops/matmul.h"
#include "ops/winograd.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

ValueIds send_to_blas(Rewriter& r, const Node& node) {
  const auto* product = node.op->as<MatMulOp>();
  const auto* conv = node.op->as<ConvOp>();
  if ((product == nullptr && conv == nullptr) || !r.is_constant(node.inputs[WeightedOp::kWeights])) return {};
  const Shape weights = r.shape(node.inputs[WeightedOp::kWeights]);
  const bool is_product = conv != nullptr ? conv->is_pointwise(weights) : weights.rank() == 2;
  if (!is_product || !BlasProductOp::is_large(weights)) return {};
  return {r.add<BlasProductOp>(node.inputs, r.context().blas, conv != nullptr || product->transposed,
                               as_weighted(*node.op)->activation)};
}

ValueIds choose(Rewriter& r, const Node& node) {
  if (ValueIds sent = r.context().blas != nullptr ? send_to_blas(r, node) : ValueIds(); !sent.empty()) return sent;
  const auto* conv = node.op->as<ConvOp>();
  if (conv == nullptr || !r.is_constant(node.inputs[ConvOp::kWeights]) || r.rank(node.outputs[0]) != 4) return {};
  if (!WinogradConvOp::pays_for(*conv, r.shape(node.inputs[ConvOp::kWeights]), r.shape(node.outputs[0]))) return {};
  return {r.add<WinogradConvOp>(node.inputs, conv->window, conv->activation)};
}

}  // namespace

void choose_algorithms(Graph& graph, LoadContext& context) { Rewriter::apply(graph, context, choose); }

}  // namespace inlay
