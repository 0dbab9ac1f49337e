#include "ops/attention.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/rearrange.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

bool keeps_last_axis(const Permutation& order) { return order.rank() > 0 && order.from_end(1) == order.rank() - 1; }

// Looks through a multiplication or division by a scalar, which joins `scale`.
ValueId unscaled(const Rewriter& r, ValueId value, double& scale) {
  const auto node = r.maker<BinaryOp>(value);
  if (!node || !r.used_once(value)) return value;
  for (const size_t side : {1, 0}) {
    const std::optional<double> factor = r.scalar_beside(node.inputs[side], node.inputs[1 - side]);
    if (!factor || !(node.op->kind == Binary::kMultiply || (node.op->kind == Binary::kDivide && side == 1))) continue;
    scale = node.op->kind == Binary::kMultiply ? scale * *factor : scale / *factor;
    return node.inputs[1 - side];
  }
  return value;
}

// The operands of a product of two computed matrices, if nothing else reads it.
ValueIds product_operands(const Rewriter& r, ValueId value) {
  const auto product = r.maker<MatMulOp>(value);
  return product && r.used_once(value) && !product.op->transposed && !r.is_constant(product.inputs[1]) ? product.inputs
                                                                                                       : ValueIds{};
}

// The scores and a mask in either order, or only the scores. Replacing scores by a hugely negative number is adding one
// that swallows them.
ValueIds added_in(Rewriter& r, ValueId scores) {
  if (!r.used_once(scores)) return {};
  if (const auto sum = r.made_by(Binary::kAdd, scores)) return sum.inputs;
  const auto select = r.maker<SelectOp>(scores);
  for (size_t side = 1; select && side < 3; ++side) {
    const double filler = r.scalar_beside(select.inputs[3 - side], select.inputs[side]).value_or(0);
    if (!(filler <= -1e9)) continue;
    ValueIds mask{select.inputs[0], kNoValue, kNoValue};
    mask[side] = r.scalar(DType::kFloat32, 0);
    mask[3 - side] = r.scalar(DType::kFloat32, std::min(filler, -1e30));
    return {select.inputs[side], r.add<SelectOp>(mask)};
  }
  return {scores};
}

ValueIds fuse_products(Rewriter& r, const Node& node) {
  const auto softmax = r.maker<SoftmaxOp>(node.inputs[0]);
  const int rank = r.rank(node.inputs[0]);
  if (!softmax || softmax.op->logarithm || !r.used_once(node.inputs[0]) || rank < 2 ||
      normalized_axis(softmax.op->axis, rank) != rank - 1)
    return {};

  const ValueIds terms = added_in(r, softmax.inputs[0]);
  for (size_t side = 0; side < terms.size(); ++side) {
    double scale = 1;
    ValueIds inputs = product_operands(r, unscaled(r, terms[side], scale));
    if (inputs.empty()) continue;
    inputs.push_back(node.inputs[1]);
    if (std::any_of(inputs.begin(), inputs.end(), [&](ValueId input) { return r.rank(input) != rank; })) continue;

    AttentionOp::Attributes attributes{.result_order = identity_permutation(rank)};
    for (const size_t i : {AttentionOp::kQueries, AttentionOp::kKeys, AttentionOp::kValues}) {
      const auto transpose = r.maker<TransposeOp>(inputs[i]);
      const bool absorbed = transpose && transpose.op->order.ranked() &&
                            (i != AttentionOp::kQueries || keeps_last_axis(transpose.op->order));
      attributes.orders[i] = absorbed ? transpose.op->order : identity_permutation(rank);
      if (absorbed) inputs[i] = transpose.inputs[0];
      if (i != AttentionOp::kValues) inputs[i] = unscaled(r, inputs[i], scale);
    }
    attributes.scale = static_cast<float>(scale);
    if (terms.size() == 2) inputs.push_back(terms[1 - side]);
    return {r.add<AttentionOp>(inputs, attributes)};
  }
  return {};
}

ValueId shape_before_transposing(Rewriter& r, ValueId value) {
  const auto transpose = r.maker<TransposeOp>(value);
  if (!transpose || !transpose.op->order.ranked()) return r.shape_of(value);
  return r.add<GatherOp>({r.shape_of(transpose.inputs[0]), r.ints(transpose.op->order)}, 0);
}

// A mask is often sized by the scores' shape. Taking that from the operands leaves the scores with one reader.
ValueIds infer_scores_shape(Rewriter& r, const Node& node) {
  if (node.op->as<ShapeOp>() == nullptr) return {};
  ValueId scores = node.inputs[0];
  if (const auto scaled = r.maker<BinaryOp>(scores); scaled && r.scalar_beside(scaled.inputs[1], scaled.inputs[0]))
    scores = scaled.inputs[0];
  const auto product = r.maker<MatMulOp>(scores);
  const int rank = r.rank(scores);
  if (!product || product.op->transposed || rank < 3 || r.rank(product.inputs[0]) != rank ||
      r.rank(product.inputs[1]) != rank)
    return {};
  const ValueId left = shape_before_transposing(r, product.inputs[0]);
  const ValueId right = shape_before_transposing(r, product.inputs[1]);
  const ValueId broadcast = r.select(r.with_scalar(Binary::kEqual, left, 1), right, left);
  return {r.concat({r.slice(broadcast, 0, 0, -2), r.slice(left, 0, -2, -1), r.slice(right, 0, -1, rank)}, 0)};
}

ValueIds fuse_heads(Rewriter& r, const Node& node) {
  if (const auto* product = node.op->as<MatMulOp>())
    return product->transposed || r.is_constant(node.inputs[1]) ? ValueIds{} : fuse_products(r, node);
  const auto* transpose = node.op->as<TransposeOp>();
  if (transpose == nullptr || !keeps_last_axis(transpose->order) || !r.used_once(node.inputs[0])) return {};
  const auto attention = r.maker<AttentionOp>(node.inputs[0]);
  if (!attention) return {};
  AttentionOp::Attributes attributes = attention.op->attributes;
  attributes.result_order = permuted(attributes.result_order, transpose->order);
  return {r.add<AttentionOp>(attention.inputs, attributes)};
}

}  // namespace

void fuse_attention(Graph& graph, LoadContext& context) {
  const auto is_softmax = [](const Node& node) { return node.op->as<SoftmaxOp>() != nullptr; };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), is_softmax)) return;
  Rewriter::apply(graph, context, infer_scores_shape);
  Rewriter::apply(graph, context, fuse_heads);
}

}  // namespace inlay
