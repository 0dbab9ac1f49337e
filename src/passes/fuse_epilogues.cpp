#include <cmath>

#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/quantize.h"
#include "ops/rearrange.h"
#include "ops/reduce.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

using enum Binary;

// The node that makes a value which only the node in hand reads. What is fused keeps that node's name.
std::optional<Node> sole_maker(const Rewriter& r, ValueId value) {
  const int32_t producer = r.graph().values[value].producer;
  return producer >= 0 && r.used_once(value) ? std::optional(r.graph().nodes[producer]) : std::nullopt;
}

ValueIds add_changed(Rewriter& r, const Node& node) {
  r.set_node_name(node.name);
  return r.add_node(node.op, node.inputs, 1);
}

ValueIds fuse_activation(Rewriter& r, ValueId x, Activation activation) {
  std::optional<Node> host = r.type(x) == DType::kFloat32 ? sole_maker(r, x) : std::nullopt;
  if (!host) return {};
  const WeightedOp* weighted = as_weighted(*host->op);
  const BinaryOp* binary = host->op->as<BinaryOp>();
  const UnaryOp* unary = host->op->as<UnaryOp>();
  if (weighted == nullptr && unary == nullptr && (binary == nullptr || !binary->has_vector_kernel(DType::kFloat32)))
    return {};
  const std::optional<Activation> both = chained(weighted != nullptr ? weighted->activation
                                                 : unary != nullptr  ? unary->activation
                                                                     : binary->activation,
                                                 activation);
  if (!both) return {};
  host->op = weighted != nullptr ? weighted->with_activation(*both)
             : unary != nullptr  ? OpPtr(std::make_shared<UnaryOp>(*both))
                                 : OpPtr(std::make_shared<BinaryOp>(binary->kind, *both));
  return add_changed(r, *host);
}

// A constant that varies only along the last axis of x, as a vector of that length; otherwise kNoValue.
ValueId as_channel_vector(Rewriter& r, ValueId constant, ValueId x) {
  if (!r.is_constant(constant) || r.rank(x) < 1 || r.rank(constant) > r.rank(x)) return kNoValue;
  const int64_t channels = r.shape(x).from_end(1);
  const int64_t count = r.shape(constant).count();
  if (channels < 1 || count != r.shape(constant).from_end(1) || (count != 1 && count != channels)) return kNoValue;
  return r.add<ExpandOp>({r.reshape(constant, r.ints({count})), r.ints({channels})});
}

bool is_finite(const Rewriter& r, ValueId constant) {
  const Tensor& tensor = *r.content(constant);
  return std::all_of(tensor.floats(), tensor.floats() + tensor.count(), [](float x) { return std::isfinite(x); });
}

// Folds `kind` by a per-channel constant into the pair (scale, shift), either of which may be absent.
bool fold_channel_step(Rewriter& r, Binary kind, ValueId vector, ValueId& scale, ValueId& shift) {
  if (kind == kSubtract) vector = r.unary(Curve::kNegate, vector);
  if (kind == kDivide) vector = r.unary(Curve::kReciprocal, vector);
  if (!r.is_constant(vector) || (shift != kNoValue && !r.is_constant(shift))) return false;
  if (shift != kNoValue) shift = r.reshape(shift, r.ints({-1}));
  if (kind == kAdd || kind == kSubtract) {
    shift = shift != kNoValue ? r.binary(kAdd, shift, vector) : vector;
    return true;
  }
  if (!is_finite(r, vector)) return false;
  scale = scale != kNoValue ? r.binary(kMultiply, scale, vector) : vector;
  if (shift != kNoValue) shift = r.binary(kMultiply, shift, vector);
  return true;
}

ValueIds fuse_into_weighted(Rewriter& r, Node host, Binary kind, ValueId x, ValueId other) {
  const WeightedOp& op = *as_weighted(*host.op);
  ValueIds& inputs = host.inputs;
  inputs.resize(std::max<size_t>(inputs.size(), WeightedOp::kInputCount), kNoValue);
  if (op.activation.curve != Curve::kIdentity || inputs[WeightedOp::kResidual] != kNoValue) return {};
  const ValueId weights = inputs[WeightedOp::kWeights];
  const bool shifts = kind == kAdd || kind == kSubtract;
  // A product with a vector on the right has no axis of channels.
  if (r.rank(weights) >= 2 && (shifts || (r.is_constant(weights) && op.can_pack(r.shape(weights))))) {
    const ValueId vector = as_channel_vector(r, other, x);
    if (vector != kNoValue && fold_channel_step(r, kind, vector, inputs[WeightedOp::kScale], inputs[WeightedOp::kBias]))
      return add_changed(r, host);
  }
  if (kind != kAdd || r.rank(other) < 0 || !may_equal(r.shape(other), r.shape(x))) return {};
  inputs[WeightedOp::kResidual] = other;
  return add_changed(r, host);
}

ValueIds fuse_into_normalize(Rewriter& r, Node host, Binary kind, ValueId x, ValueId other) {
  const int64_t axis = host.op->as<NormalizeOp>()->attributes.axis;
  const ValueId vector = axis == -1 || axis == r.rank(x) - 1 ? as_channel_vector(r, other, x) : kNoValue;
  host.inputs.resize(NormalizeOp::kShift + 1, kNoValue);
  if (vector == kNoValue ||
      !fold_channel_step(r, kind, vector, host.inputs[NormalizeOp::kGain], host.inputs[NormalizeOp::kShift]))
    return {};
  return add_changed(r, host);
}

std::optional<Activation> as_activation(Binary kind, std::optional<double> scalar) {
  if (!scalar || std::isnan(*scalar)) return std::nullopt;
  const auto value = static_cast<float>(*scalar);
  if (kind == kMax) return Activation{Curve::kClamp, value, kInfinity};
  if (kind == kMin) return Activation{Curve::kClamp, -kInfinity, value};
  if (kind == kPrelu) return Activation{Curve::kLeakyRelu, value, 0};
  return std::nullopt;
}

ValueIds fuse_binary(Rewriter& r, Binary kind, const ValueIds& inputs) {
  // The later input first: the earlier has to wait in memory in any case.
  const bool commutes = kind == kAdd || kind == kMultiply || kind == kMax || kind == kMin;
  const size_t later = commutes && r.graph().values[inputs[1]].producer > r.graph().values[inputs[0]].producer ? 1 : 0;
  for (size_t attempt = 0; attempt < (commutes ? 2 : 1); ++attempt) {
    const ValueId x = inputs[later ^ attempt];
    const ValueId other = inputs[later ^ attempt ^ 1];
    const std::optional<Node> host = sole_maker(r, x);
    if (!host) continue;
    ValueIds fused;
    if (const std::optional<Activation> activation = as_activation(kind, r.scalar_beside(other, x))) {
      fused = fuse_activation(r, x, *activation);
      if (fused.empty() && host->op->as<DequantizeOp>() != nullptr) fused = {r.unary(*activation, x)};
    } else if (kind <= kDivide && as_weighted(*host->op) != nullptr) {
      fused = fuse_into_weighted(r, *host, kind, x, other);
    } else if (kind <= kDivide && host->op->as<NormalizeOp>() != nullptr) {
      fused = fuse_into_normalize(r, *host, kind, x, other);
    }
    if (!fused.empty()) return fused;
  }
  return {};
}

// The window with a Pad's zeros added to its own padding, if that can be. `sign` is -1 for a Pad that must only crop.
std::optional<Window> widened(const Rewriter& r, Window window, const PadOp& op, ValueIds pad, int64_t sign) {
  pad.resize(PadOp::kAxes + 1, kNoValue);
  const auto absent_or = [&](size_t input, bool condition) { return pad[input] == kNoValue || condition; };
  if (op.mode != PadMode::kConstant || window.padding != Padding::kExplicit || !r.is_constant(pad[PadOp::kPads]) ||
      !absent_or(PadOp::kValue, r.number(pad[PadOp::kValue]) == 0) ||
      !absent_or(PadOp::kAxes, r.is_constant(pad[PadOp::kAxes]))) {
    return std::nullopt;
  }
  const int rank = window.dimensions + 2;
  const IntList pads(r.content(pad[PadOp::kPads]));
  const Shape axes = IntList(r.content(pad[PadOp::kAxes])).axes(rank, rank);
  if (pads.size() != 2 * int64_t{axes.rank()}) return std::nullopt;
  constexpr int64_t kLargestAbsorbed = 1024;
  for (int i = 0; i < 2 * axes.rank(); ++i) {
    const int64_t along = axes[i % axes.rank()];
    if (pads[i] == 0) continue;
    if (along == 0 || along == rank - 1 || (pads[i] < 0) != (sign < 0) || pads[i] > kLargestAbsorbed)
      return std::nullopt;
    WindowAxis& axis = window.axes[along + 1 - window.dimensions];
    int64_t& own = i < axes.rank() ? axis.pad_before : axis.pad_after;
    own += pads[i];
    if (own < 0 || (sign < 0 && axis.stride != 1)) return std::nullopt;
  }
  return window;
}

ValueIds absorb_padding(Rewriter& r, const ConvOp& conv, ValueIds inputs) {
  std::optional<Window> window;
  // Two at most: the layer's own, and one that makes the image divide into blocks.
  for (int absorbed = 0; absorbed < 2; ++absorbed) {
    const auto pad = r.maker<PadOp>(inputs[ConvOp::kData]);
    const std::optional<Window> wider =
        pad ? widened(r, window.value_or(conv.window), *pad.op, pad.inputs, 1) : std::nullopt;
    if (!wider) break;
    window = wider;
    inputs[ConvOp::kData] = pad.inputs[PadOp::kData];
  }
  return window ? ValueIds{r.add<ConvOp>(inputs, *window, conv.groups, conv.activation)} : ValueIds{};
}

// What is cropped from a convolution's output need not have been padded.
ValueIds absorb_cropping(Rewriter& r, const PadOp& crop, const ValueIds& inputs) {
  std::optional<Node> host = sole_maker(r, inputs[PadOp::kData]);
  const ConvOp* conv = host ? host->op->as<ConvOp>() : nullptr;
  if (!host || conv == nullptr || host->input(ConvOp::kResidual) != kNoValue) return {};
  const std::optional<Window> window = widened(r, conv->window, crop, inputs, -1);
  if (!window) return {};
  host->op = std::make_shared<ConvOp>(*window, conv->groups, conv->activation);
  return add_changed(r, *host);
}

// Packing reads the right operand either way round.
ValueIds absorb_transpose(Rewriter& r, const MatMulOp& product, ValueIds inputs) {
  const auto transpose = r.maker<TransposeOp>(inputs[MatMulOp::kWeights]);
  if (!transpose || transpose.op->order.rank() < 2) return {};
  Permutation swap = identity_permutation(transpose.op->order.rank());
  std::swap(swap[swap.rank() - 1], swap[swap.rank() - 2]);
  if (transpose.op->order != swap) return {};
  inputs[MatMulOp::kWeights] = transpose.inputs[0];
  return {r.add<MatMulOp>(inputs, !product.transposed, product.activation)};
}

ValueIds fuse(Rewriter& r, const Node& node) {
  if (const auto* unary = node.op->as<UnaryOp>()) return fuse_activation(r, node.inputs[0], unary->activation);
  if (const auto* conv = node.op->as<ConvOp>()) return absorb_padding(r, *conv, node.inputs);
  if (const auto* pad = node.op->as<PadOp>()) return absorb_cropping(r, *pad, node.inputs);
  if (const auto* product = node.op->as<MatMulOp>()) return absorb_transpose(r, *product, node.inputs);
  const auto* binary = node.op->as<BinaryOp>();
  return binary != nullptr && binary->has_vector_kernel(r.type(node.inputs[0]))
             ? fuse_binary(r, binary->kind, node.inputs)
             : ValueIds{};
}

}  // namespace

void fuse_epilogues(Graph& graph, LoadContext& context) { Rewriter::apply(graph, context, fuse); }

}  // namespace inlay
