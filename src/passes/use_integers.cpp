#include "ops/expression.h"
#include "ops/integer_layer.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/weight_codes.h"

namespace inlay {
namespace {

using Layer = IntegerLayerOp;
constexpr int kMostMoves = 4;

// Of a QuantizeOp or a DequantizeOp, if it is constant and its scale is an ordinary number.
std::optional<Grid> grid_of(const Rewriter& r, const ValueIds& inputs) {
  const std::optional<double> scale = inputs.empty() ? std::nullopt : r.number(inputs[1]);
  const std::optional<double> zero = inputs.empty() ? std::nullopt : r.number(inputs[2]);
  if (!scale || !zero || !(*scale > 1e-20 && *scale < 1e20)) return std::nullopt;
  return Grid{static_cast<float>(*scale), static_cast<int32_t>(*zero)};
}

struct Bytes {
  ValueId value;
  Grid grid;
};

// The bytes that a value was dequantised from. What has moved or padded it since is done to them too.
std::optional<Bytes> bytes_of(Rewriter& r, ValueId value, int most_moves = kMostMoves) {
  if (r.graph().values[value].producer < 0) return std::nullopt;
  Node node = r.graph().nodes[r.graph().values[value].producer];
  if (node.op->as<DequantizeOp>() != nullptr) {
    const std::optional<Grid> grid = grid_of(r, node.inputs);
    return grid ? std::optional(Bytes{node.inputs[0], *grid}) : std::nullopt;
  }
  const bool pads = node.op->as<PadOp>() != nullptr &&
                    (node.input(PadOp::kValue) == kNoValue || r.number(node.inputs[PadOp::kValue]) == 0);
  const bool moves = pads || node.op->traits().moves == input_bit(0) || node.op->as<FlattenOp>() != nullptr;
  std::optional<Bytes> bytes = moves && most_moves > 0 ? bytes_of(r, node.inputs[0], most_moves - 1) : std::nullopt;
  if (!bytes) return std::nullopt;
  node.inputs[0] = bytes->value;
  if (pads) {
    node.inputs.resize(PadOp::kAxes + 1, kNoValue);
    node.inputs[PadOp::kValue] = r.scalar(DType::kUint8, bytes->grid.zero);
  }
  return Bytes{r.add_node(node.op, node.inputs, 1)[0], bytes->grid};
}

// The position of the operand that a clamp, or a maximum or minimum with one number, limits.
std::optional<size_t> limited_operand(const Rewriter& r, const Node& node) {
  if (const auto* unary = node.op->as<UnaryOp>(); unary != nullptr && unary->activation.curve == Curve::kClamp)
    return 0;
  const auto* binary = node.op->as<BinaryOp>();
  if (binary == nullptr || (binary->kind != Binary::kMax && binary->kind != Binary::kMin)) return std::nullopt;
  for (const size_t side : {0, 1}) {
    if (r.is_constant(node.inputs[1 - side]) && r.number(node.inputs[1 - side])) return side;
  }
  return std::nullopt;
}

ValueIds drop_rounding(Rewriter& r, const Node& node) {
  if (node.op->as<DequantizeOp>() != nullptr) {
    const auto rounding = r.maker<QuantizeOp>(node.inputs[0]);
    const std::optional<Grid> grid = grid_of(r, node.inputs);
    if (!grid || grid != grid_of(r, rounding.inputs)) return {};
    const std::optional<Bytes> earlier = bytes_of(r, rounding.inputs[0]);
    return earlier && earlier->grid == grid ? ValueIds{rounding.inputs[0]} : ValueIds{};
  }
  if (node.op->as<QuantizeOp>() == nullptr || r.graph().values[node.inputs[0]].producer < 0) return {};
  // Rounding keeps the order of numbers, so rounding before a limit and after it is rounding after it.
  Node limit = r.graph().nodes[r.graph().values[node.inputs[0]].producer];
  const std::optional<size_t> side = limited_operand(r, limit);
  const auto real = side ? r.maker<DequantizeOp>(limit.inputs[*side]) : Rewriter::Maker<DequantizeOp>{};
  const auto rounding = r.maker<QuantizeOp>(real.input(0));
  const std::optional<Grid> grid = grid_of(r, node.inputs);
  if (!side || !grid || grid != grid_of(r, real.inputs) || grid != grid_of(r, rounding.inputs)) return {};
  // A layer fuses only one activation, and must then round.
  const auto earlier = r.maker<UnaryOp>(rounding.inputs[0]);
  if (earlier && earlier.op->activation.curve != Curve::kClamp) return {};
  limit.inputs[*side] = rounding.inputs[0];
  return {r.add<QuantizeOp>({r.add_node(limit.op, limit.inputs, 1)[0], node.inputs[1], node.inputs[2]})};
}

bool is_depthwise_layer(const Rewriter& r, const ConvOp& conv, ValueId weights) {
  return r.is_constant(weights) && conv.groups > 1 && r.shape(weights)[0] == conv.groups && r.shape(weights)[1] == 1;
}

ValueIds to_integer_layer(Rewriter& r, const Node& node) {
  const auto* conv = node.op->as<ConvOp>();
  const auto* product = node.op->as<MatMulOp>();
  const ValueId weights = node.inputs[WeightedOp::kWeights];
  if (!r.is_constant(weights) || (conv != nullptr ? is_depthwise_layer(r, *conv, weights) : r.rank(weights) != 2))
    return {};
  const std::optional<Bytes> data = bytes_of(r, node.inputs[WeightedOp::kData]);
  const auto found = data ? find_codes(r, weights, product != nullptr && !product->transposed) : std::nullopt;
  if (!data || !found) return {};
  Expr scales = Expr(r, found->steps) * data->grid.scale;
  if (node.input(WeightedOp::kScale) != kNoValue) scales = scales * Expr(r, node.inputs[WeightedOp::kScale]);
  const Activation activation = as_weighted(*node.op)->activation;
  const ValueId residual = node.input(WeightedOp::kResidual);
  const ValueId y =
      r.add<Layer>({data->value, found->codes, r.scalar(DType::kUint8, data->grid.zero), found->zeros, scales.id(),
                    kNoValue, node.input(WeightedOp::kBias)},
                   Layer::Attributes{.window = conv != nullptr ? std::optional(conv->window) : std::nullopt,
                                     .groups = conv != nullptr ? conv->groups : 1,
                                     .transposed = true,
                                     .result = Layer::Result::kReals,
                                     .activation = residual == kNoValue ? activation : kNoActivation});
  return {residual == kNoValue ? y : r.add<BinaryOp>({y, residual}, Binary::kAdd, activation)};
}

// A layer that only the node in hand reads, with all its inputs listed.
Rewriter::Maker<Layer> sole_layer(const Rewriter& r, ValueId value, Layer::Result result) {
  auto layer = r.maker<Layer>(value);
  if (!layer || !r.used_once(value) || layer.op->attributes.result != result) return {};
  layer.inputs.resize(Layer::kInputCount, kNoValue);
  return layer;
}

// A scale, a bias or an activation joins the layer before it.
ValueIds join_layer(Rewriter& r, const Node& node, size_t side) {
  const ValueId x = node.inputs[side];
  auto layer = sole_layer(r, x, Layer::Result::kReals);
  if (!layer || layer.op->attributes.activation.curve != Curve::kIdentity) return {};
  Layer::Attributes attributes = layer.op->attributes;
  if (const auto* unary = node.op->as<UnaryOp>()) {
    attributes.activation = unary->activation;
    return {r.add<Layer>(layer.inputs, attributes)};
  }
  const BinaryOp& binary = *node.op->as<BinaryOp>();
  const ValueId other = node.inputs[1 - side];
  const Shape shape = r.shape(other);
  if (!shape.known() || shape.rank() > std::max(r.rank(x), 1) || shape.count() != shape.from_end(1) ||
      layer.inputs[Layer::kBias] != kNoValue)
    return {};
  const bool per_channel = r.rank(x) > 0 && shape.count() == r.shape(x).from_end(1);
  const size_t role = binary.kind == Binary::kAdd ? Layer::kBias : per_channel ? Layer::kScales : Layer::kFactor;
  if ((binary.kind != Binary::kAdd && binary.kind != Binary::kMultiply) || layer.inputs[role] != kNoValue ||
      (!per_channel && (role == Layer::kBias || shape.count() != 1)))
    return {};
  layer.inputs[role] = other;
  attributes.activation = binary.activation;
  return {r.add<Layer>(layer.inputs, attributes)};
}

// A clamp in units of the grid's steps, and within its range. Nothing for another activation.
std::optional<Activation> clamp_on(const Grid& grid, Activation activation) {
  const SplitActivation split(activation);
  if (split.rest.curve != Curve::kIdentity) return std::nullopt;
  const auto step_of = [&](float bound) {
    return std::clamp(bound / grid.scale, static_cast<float>(-grid.zero), static_cast<float>(255 - grid.zero));
  };
  return Activation{Curve::kClamp, step_of(split.low), step_of(split.high)};
}

ValueIds layer_to_bytes(Rewriter& r, ValueId x, const Grid& grid) {
  const auto in_steps = [&](ValueId y) { return y != kNoValue ? r.with_scalar(Binary::kDivide, y, grid.scale) : y; };
  if (auto layer = sole_layer(r, x, Layer::Result::kReals)) {
    Layer::Attributes attributes = layer.op->attributes;
    const std::optional<Activation> clamp = clamp_on(grid, attributes.activation);
    if (!clamp || layer.inputs[Layer::kScales] == kNoValue) return {};
    for (const size_t i : {Layer::kScales, Layer::kBias}) layer.inputs[i] = in_steps(layer.inputs[i]);
    attributes.result = Layer::Result::kBytes;
    attributes.activation = *clamp;
    attributes.result_zero = grid.zero;
    return {r.add<Layer>(layer.inputs, attributes)};
  }
  auto conv = r.maker<ConvOp>(x);
  if (!conv || !r.used_once(x) || conv.input(ConvOp::kResidual) != kNoValue ||
      !is_depthwise_layer(r, *conv.op, conv.inputs[ConvOp::kWeights]) ||
      (conv.input(ConvOp::kBias) != kNoValue && !r.is_constant(conv.inputs[ConvOp::kBias])))
    return {};
  const std::optional<Bytes> data = bytes_of(r, conv.inputs[ConvOp::kData]);
  if (!data) return {};
  conv.inputs[ConvOp::kData] = data->value;
  const std::optional<Activation> clamp = clamp_on(grid, conv.op->activation);
  if (!clamp) return {r.add<ByteDepthwiseOp>(conv.inputs, conv.op->window, data->grid, conv.op->activation, grid)};
  // In the output's steps from the start, which saves a division for each element.
  if (conv.input(ConvOp::kBias) != kNoValue) conv.inputs[ConvOp::kBias] = in_steps(conv.inputs[ConvOp::kBias]);
  return {r.add<ByteDepthwiseOp>(conv.inputs, conv.op->window, Grid{data->grid.scale / grid.scale, data->grid.zero},
                                 *clamp, Grid{1, grid.zero})};
}

ValueIds to_bytes(Rewriter& r, ValueId x, const Grid& grid) {
  if (ValueIds fused = layer_to_bytes(r, x, grid); !fused.empty()) return fused;
  RequantizeOp::Attributes attributes{.inputs = {}, .output = grid};
  ValueIds inputs{x};
  if (const auto unary = r.maker<UnaryOp>(x)) {
    inputs = unary.inputs;
    attributes.activation = unary.op->activation;
  } else if (const auto binary = r.maker<BinaryOp>(x); binary && binary.op->has_vector_kernel(DType::kFloat32)) {
    inputs = binary.inputs;
    attributes.arithmetic = static_cast<Arithmetic>(binary.op->kind);
    attributes.activation = binary.op->activation;
  }
  const bool unchanged = inputs[0] == x;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Bytes> bytes = bytes_of(r, inputs[i]);
    if (!bytes) return {};
    inputs[i] = bytes->value;
    attributes.inputs[i] = bytes->grid;
  }
  return unchanged && attributes.inputs[0] == grid ? inputs : ValueIds{r.add<RequantizeOp>(inputs, attributes)};
}

bool keeps_grid(Op& op) {
  if (const auto* pool = op.as<PoolOp>()) return pool->takes_largest();
  return op.as<TransposeOp>() != nullptr || op.as<ConcatOp>() != nullptr;
}

// Where the inputs share a grid and the node keeps to it, it is quicker on their bytes.
ValueIds apply_to_bytes(Rewriter& r, const Node& node) {
  if (!keeps_grid(*node.op)) return {};
  ValueIds first = r.maker<DequantizeOp>(node.inputs[0]).inputs;
  const std::optional<Grid> grid = grid_of(r, first);
  ValueIds parts;
  for (const ValueId part : node.inputs) {
    const auto real = r.maker<DequantizeOp>(part);
    if (!grid || grid_of(r, real.inputs) != grid) return {};
    parts.push_back(real.inputs[0]);
  }
  first[0] = r.add_node(node.op, parts, 1)[0];
  return {r.add<DequantizeOp>(first)};
}

ValueIds move_to_integers(Rewriter& r, const Node& node) {
  Op& op = *node.op;
  if (op.as<ConvOp>() != nullptr || op.as<MatMulOp>() != nullptr) return to_integer_layer(r, node);
  if (op.as<QuantizeOp>() != nullptr) {
    const std::optional<Grid> grid = grid_of(r, node.inputs);
    return grid ? to_bytes(r, node.inputs[0], *grid) : ValueIds{};
  }
  if (op.as<CastOp>() != nullptr && r.type(node.outputs[0]) == DType::kFloat32) {
    const auto layer = sole_layer(r, node.inputs[0], Layer::Result::kSums);
    if (!layer) return {};
    Layer::Attributes attributes = layer.op->attributes;
    attributes.result = Layer::Result::kReals;
    return {r.add<Layer>(layer.inputs, attributes)};
  }
  if (op.as<UnaryOp>() == nullptr && op.as<BinaryOp>() == nullptr) return {};
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    if (ValueIds joined = join_layer(r, node, side); !joined.empty()) return joined;
  }
  return {};
}

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return node.op->as<DequantizeOp>() != nullptr || node.op->as<Layer>() != nullptr;
  });
}

}  // namespace

void drop_repeated_rounding(Graph& graph, LoadContext& context) {
  if (is_quantized(graph)) Rewriter::apply(graph, context, drop_rounding);
}

void use_integers(Graph& graph, LoadContext& context) {
  if (!is_quantized(graph)) return;
  Rewriter::apply(graph, context, apply_to_bytes);
  skip_concats(graph, context);
  Rewriter::apply(graph, context, move_to_integers);
}

}  // namespace inlay
