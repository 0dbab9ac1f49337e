#include "ops/bfloat16.h"
#include "ops/blas.h"
#include "ops/matmul.h"
#include "ops/rearrange.h"
#include "ops/thin_conv.h"
#include "ops/winograd.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

// `conv` is null for a matrix product.
struct PlainLayer {
  const Node& node;
  const ConvOp* conv;
  Shape weights;
  bool outputs_first;  // among the weights' axes
  Activation activation;
};

ValueId send_to_blas(Rewriter& r, const PlainLayer& layer) {
  const bool is_product = layer.conv == nullptr || layer.conv->is_pointwise(layer.weights);
  if (!is_product || !BlasProductOp::is_large(layer.weights)) return kNoValue;
  return r.add<BlasProductOp>(layer.node.inputs, r.context().blas, layer.outputs_first, layer.activation);
}

ValueId by_winograd(Rewriter& r, const PlainLayer& layer) {
  const ValueId output = layer.node.outputs[0];
  if (r.rank(output) != 4) return kNoValue;
  const auto* method = WinogradConvOp::best_method(r.context().kernels, *layer.conv, layer.weights, r.shape(output));
  return method != nullptr ? r.add<WinogradConvOp>(layer.node.inputs, layer.conv->window, method, layer.activation)
                           : kNoValue;
}

ValueId as_thin(Rewriter& r, const PlainLayer& layer) {
  const Shape& output = r.shape(layer.node.outputs[0]);
  const int64_t pixels =
      ThinConvOp::pixels_per_row(r.context().kernels, *layer.conv, layer.weights,
                                 output.rank() == layer.weights.rank() ? output.from_end(2) : kUnknownDim);
  if (pixels == 0) return kNoValue;
  ValueIds inputs = layer.node.inputs;
  const auto turned = r.maker<TransposeOp>(inputs[ConvOp::kData]);
  const bool planar = turned && turned.op->order == ThinConvOp::to_channels_last(layer.conv->window);
  if (planar) inputs[ConvOp::kData] = turned.inputs[0];
  return r.add<ThinConvOp>(inputs, ThinConvOp::Attributes{layer.conv->window, pixels, planar}, layer.activation);
}

ValueId in_bfloat16(Rewriter& r, const PlainLayer& layer) {
  constexpr int64_t kFewestChannels = 64;
  const int depth_axis = layer.outputs_first ? 1 : 0;
  const int64_t depth = layer.weights[depth_axis];
  if (depth % 2 != 0 || std::min(depth, layer.weights[1 - depth_axis]) < kFewestChannels ||
      (layer.conv != nullptr && layer.conv->groups != 1))
    return kNoValue;
  ValueIds inputs = layer.node.inputs;
  ValueId& weights = inputs[WeightedOp::kWeights];
  const int rank = layer.weights.rank();
  // The output channels go first and the depth last.
  Permutation order{1 - depth_axis};
  for (int axis = 2; axis < rank; ++axis) order.push_back(axis);
  order.push_back(depth_axis);
  weights = r.transpose(weights, order);
  if (layer.node.input(WeightedOp::kScale) != kNoValue) {
    Shape column = Shape::filled(rank, 1);
    column[0] = -1;
    const ValueId scale = std::exchange(inputs[WeightedOp::kScale], kNoValue);
    weights = r.binary(Binary::kMultiply, weights, r.reshape(scale, r.ints(column)));
  }
  weights = r.transpose(r.add<RoundToPairsOp>({weights}), inverse(order));
  inputs[WeightedOp::kData] = r.add<RoundToPairsOp>({inputs[WeightedOp::kData]});
  return r.add<Bfloat16LayerOp>(inputs, layer.node.op);
}

ValueIds choose(Rewriter& r, const Node& node) {
  const auto* product = node.op->as<MatMulOp>();
  const auto* conv = node.op->as<ConvOp>();
  if ((product == nullptr && conv == nullptr) || !r.is_constant(node.inputs[WeightedOp::kWeights])) return {};
  const PlainLayer layer{node, conv, r.shape(node.inputs[WeightedOp::kWeights]), conv != nullptr || product->transposed,
                         as_weighted(*node.op)->activation};
  if (conv == nullptr && layer.weights.rank() != 2) return {};
  ValueId result = r.context().blas != nullptr ? send_to_blas(r, layer) : kNoValue;
  if (result == kNoValue && conv != nullptr) result = by_winograd(r, layer);
  if (result == kNoValue && conv != nullptr) result = as_thin(r, layer);
  if (result == kNoValue && r.context().in_bfloat16) result = in_bfloat16(r, layer);
  return result != kNoValue ? ValueIds{result} : ValueIds{};
}

}  // namespace

void choose_algorithms(Graph& graph, LoadContext& context) { Rewriter::apply(graph, context, choose); }

}  // namespace inlay
