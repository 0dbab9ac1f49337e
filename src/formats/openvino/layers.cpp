// OpenVINO's products, convolutions, pooling and recurrent layers.
#include "formats/openvino/operators.h"
#include "ops/conv.h"
#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/recipes.h"
#include "ops/reshape.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using Cell = RecurrentOp::Cell;

// ---- Products

ValueIds product(const Call& call) {
  Builder& b = call.builder();
  const ValueId left = call.flag("transpose_a") ? swap_last_axes(b, call.in(0)) : call.in(0);
  const ValueId right = call.in(1);
  if (!call.flag("transpose_b")) return {matmul(b, left, right)};
  // A transpose of computed data stays a node, where the passes can see it.
  return {b.is_constant(right) && b.rank(right) > 1 ? matmul_transposed(b, left, right)
                                                    : matmul(b, left, swap_last_axes(b, right))};
}

// An ellipsis if there is any, then in alphabetical order the letters that occur at least once, or exactly once.
std::string axes_in(std::string_view terms, bool only_once) {
  std::string axes = terms.find('.') != std::string_view::npos ? "..." : "";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const auto count = std::ranges::count(terms, letter);
    if (count == 1 || (count > 1 && !only_once)) axes += letter;
  }
  return axes;
}

// More than two operands are taken from the left, keeping the axes that are named later.
ValueIds einstein_sum(const Call& call) {
  constexpr size_t kLongest = 1024;
  std::string equation(call.word("equation"));
  std::erase(equation, ' ');
  if (equation.size() > kLongest) invalid("its equation is longer than ", kLongest, " characters");
  if (equation.find("->") == std::string::npos) equation += "->" + axes_in(equation, true);
  ValueIds operands = call.inputs();
  while (operands.size() > 2 && std::ranges::count(equation, ',') > 1) {
    const size_t end = equation.find(',', equation.find(',') + 1);
    const std::string pair = equation.substr(0, end);
    std::string kept = axes_in(pair, false);
    std::erase_if(kept, [&](char axis) { return axis != '.' && equation.find(axis, end) == std::string::npos; });
    operands[1] = einsum(call.builder(), text(pair, "->", kept), {operands[0], operands[1]});
    operands.erase(operands.begin());
    equation.replace(0, end, kept);
  }
  return {einsum(call.builder(), equation, operands)};
}

// Written out as the passes know it.
ValueIds attention(const Call& call) {
  Builder& b = call.builder();
  if (call.optional(5) != kNoValue) unsupported("attention with a sink is not supported");
  const ValueId queries = call.in(0);
  const ValueId keys = call.in(1);
  const DType type = b.type(queries);
  const ValueId scale = call.optional(4) != kNoValue
                            ? as_scalar(b, call.in(4))
                            : b.unary(Curve::kReciprocal, b.unary(Curve::kSqrt, b.cast(b.dim_of(queries, -1), type)));
  ValueId mask = call.optional(3);
  if (call.flag("causal")) {
    const ValueId rows = b.unsqueeze(indices_below(b, b.dim_of(queries, -2)), {1});
    mask = b.binary(kLessOrEqual, indices_below(b, b.dim_of(keys, -2)), rows);
  }
  if (mask != kNoValue && b.type(mask) == DType::kBool)
    mask = b.select(mask, b.scalar(type, 0), b.scalar(type, std::numeric_limits<float>::lowest()));
  ValueId scores = b.binary(kMultiply, matmul(b, queries, swap_last_axes(b, keys)), scale);
  if (mask != kNoValue && b.number(mask) != 0) scores = b.binary(kAdd, scores, mask);
  return {matmul(b, softmax_along(b, scores, -1, false), call.in(2))};
}

// ---- Windows

// An attribute with a number for each spatial axis. Signals are images of height 1, so the last two count.
std::array<int64_t, 2> per_axis(const Call& call, std::string_view name, int64_t dimensions, int64_t fallback) {
  const std::span<const int64_t> values = call.ints(name);
  if (!values.empty() && std::ssize(values) != dimensions)
    invalid("its attribute ", Quoted{name}, " needs ", dimensions, " numbers, but has ", values.size());
  std::array<int64_t, 2> both{fallback, fallback};
  std::ranges::copy_backward(values, both.end());
  return both;
}

Window window_of(const Call& call) {
  call.require("strides");
  const int64_t dimensions = std::ssize(call.ints("strides"));
  if (dimensions < 1 || dimensions > 2) unsupported(dimensions, "-D windows are not supported, only 1-D and 2-D");
  constexpr size_t kValid = 3;
  const size_t padding = call.choice("auto_pad", {"explicit", "same_upper", "same_lower", "valid", "notset"});
  Window window{.dimensions = static_cast<int>(dimensions), .axes = {}};
  if (padding < kValid) window.padding = static_cast<Padding>(padding);
  for (const int i : {0, 1}) {
    window.axes[i].stride = per_axis(call, "strides", dimensions, 1)[i];
    window.axes[i].dilation = per_axis(call, "dilations", dimensions, 1)[i];
    if (window.padding != Padding::kExplicit || padding == kValid) continue;
    window.axes[i].pad_before = per_axis(call, "pads_begin", dimensions, 0)[i];
    window.axes[i].pad_after = per_axis(call, "pads_end", dimensions, 0)[i];
  }
  window.check();
  return window;
}

struct Filters {
  ValueId weights;
  int64_t groups = 1;
};

// Grouped weights have the groups as an axis of their own.
Filters filters_of(const Call& call, const Window& window, bool grouped) {
  Builder& b = call.builder();
  const ValueId weights = call.in(1);
  if (!grouped) return {weights};
  const Shape shape = b.shape(weights);
  if (shape.rank() != window.dimensions + 3 || shape[0] < 0)
    invalid("its weights ", shape, " need ", window.dimensions + 3, " axes and a known number of groups");
  if (!shape.known()) return {merge_axes(b, weights, 0, 2), shape[0]};
  Shape merged = shape.slice(1, shape.rank());
  merged[0] *= shape[0];
  return {reshaped_weights(b, weights, merged), shape[0]};
}

template <bool kGrouped>
ValueIds convolution(const Call& call) {
  Builder& b = call.builder();
  const Window window = window_of(call);
  const auto [weights, groups] = filters_of(call, window, kGrouped);
  const ValueId x = to_channels_last(b, call.in(0), window.dimensions);
  return {to_channels_first(b, b.add<ConvOp>({x, weights, kNoValue}, window, groups), window.dimensions)};
}

// What must be cut from the start and from the end of an unpadded result, for it to have the size in the third input.
std::pair<ValueId, ValueId> cuts_for_size(const Call& call, const ConvTransposeOp::Attributes& attributes) {
  Builder& b = call.builder();
  const Window& window = attributes.window;
  const auto listed = [&](int64_t height, int64_t width) {
    return b.ints(Shape{height, width}.slice(2 - window.dimensions, 2));
  };
  const auto spanned = [&](ValueId x, ValueId steps) {
    const ValueId lengths = b.slice(b.shape_of(x), 0, -window.dimensions, kMaxRank);
    return b.binary(kMultiply, b.with_scalar(kSubtract, lengths, 1), steps);
  };
  const auto& [y, x] = window.axes;
  ValueId full = listed(attributes.extra_size[0] + 1, attributes.extra_size[1] + 1);
  full = b.binary(kAdd, full, spanned(call.in(0), listed(y.stride, x.stride)));
  full = b.binary(kAdd, full, spanned(call.in(1), listed(y.dilation, x.dilation)));
  const ValueId excess = b.binary(kSubtract, full, b.cast(call.in(2), DType::kInt64));
  const ValueId rounded = b.with_scalar(kAdd, relu(b, excess), window.padding == Padding::kSameUpper ? 1 : 0);
  const ValueId before =
      window.padding == Padding::kExplicit ? listed(y.pad_before, x.pad_before) : b.with_scalar(kDivide, rounded, 2);
  return {before, b.binary(kSubtract, excess, before)};
}

// Automatic padding means none, unless the output's size is given.
template <bool kGrouped>
ValueIds transposed_convolution(const Call& call) {
  Builder& b = call.builder();
  ConvTransposeOp::Attributes attributes{.window = window_of(call)};
  Window& window = attributes.window;
  const int dimensions = window.dimensions;
  const auto [weights, groups] = filters_of(call, window, kGrouped);
  attributes.groups = groups;
  std::ranges::transform(per_axis(call, "output_padding", dimensions, 0), attributes.extra_size, checked_size);
  ValueId crops = kNoValue;
  if (call.optional(2) != kNoValue) {
    const auto [before, after] = cuts_for_size(call, attributes);
    const bool known = b.is_constant(after) && b.shape(after) == Shape{dimensions};
    for (int i = 0; i < dimensions; ++i) {
      const int at = 2 - dimensions + i;
      const int64_t last = known ? std::clamp(IntList(b.content(after))[i], -kMaxSize, kMaxSize) : 0;
      window.axes[at].pad_before = known ? IntList(b.content(before))[i] : 0;
      window.axes[at].pad_after = std::max<int64_t>(last, 0);
      attributes.extra_size[at] -= std::min<int64_t>(last, 0);
    }
    if (!known) crops = negate(b, b.concat({before, after}, 0));
  }
  window.padding = Padding::kExplicit;
  ValueId y = b.add<ConvTransposeOp>({to_channels_last(b, call.in(0), dimensions), weights, kNoValue}, attributes);
  if (crops != kNoValue)
    y = b.add<PadOp>({y, crops, kNoValue, b.ints(Shape{1, 2}.slice(0, dimensions))}, PadMode::kConstant);
  return {to_channels_first(b, y, dimensions)};
}

ValueIds pool(const Call& call, Pooling kind) {
  constexpr size_t kCeil = 1;
  Builder& b = call.builder();
  Window window = window_of(call);
  call.require("kernel");
  const std::array<int64_t, 2> lengths = per_axis(call, "kernel", window.dimensions, 1);
  const size_t rounding = call.choice("rounding_type", {"floor", "ceil", "ceil_torch"});
  window.round_up = rounding != 0;
  // Unlike PyTorch's, this rounding keeps a last window that covers only padding. More padding has the same effect.
  const auto may_miss = [&](int i) {
    const WindowAxis& axis = window.axes[i];
    return axis.pad_after + axis.stride - 1 > checked_product(checked_size(lengths[i]), axis.dilation) - axis.dilation;
  };
  if (rounding == kCeil && (may_miss(0) || may_miss(1))) {
    window.round_up = false;
    for (WindowAxis& axis : window.axes) axis.pad_after += axis.stride - 1;
  }
  const ValueId x = to_channels_last(b, b.cast(call.in(0), DType::kFloat32), window.dimensions);
  // A mean that counts padding also counts what hangs beyond it.
  const bool overhangs = kind == Pooling::kMeanWithPadding && window.round_up;
  ValueId y =
      b.add<PoolOp>({x}, overhangs ? Pooling::kSum : kind, window, Shape(lengths).slice(2 - window.dimensions, 2));
  if (overhangs) y = b.with_scalar(kDivide, y, static_cast<double>(lengths[0] * lengths[1]));
  return {b.cast(to_channels_first(b, y, window.dimensions), b.type(call.in(0)))};
}

ValueIds average_pool(const Call& call) {
  const bool excluded = call.flag("exclude-pad", call.flag("exclude_pad"));
  return pool(call, excluded ? Pooling::kMean : Pooling::kMeanWithPadding);
}

// Output i of n covers the cells from floor(i length / n) to ceil((i + 1) length / n). Windows are gathered at the
// greatest width, the shorter ones repeating their last cell.
ValueId pooled_to(Builder& b, Reduction reduction, ValueId x, int axis, ValueId count) {
  const ValueId length = b.dim_of(x, axis);
  const auto rounded_up = [&](ValueId n) { return negate(b, b.binary(kFloorDivide, negate(b, n), count)); };
  const ValueId scaled = b.binary(kMultiply, b.unsqueeze(indices_below(b, count), {1}), length);
  const ValueId first = b.binary(kDivide, scaled, count);
  const ValueId end = rounded_up(b.binary(kAdd, scaled, length));
  const ValueId cells = b.binary(kAdd, first, indices_below(b, b.with_scalar(kAdd, rounded_up(length), 1)));
  const ValueId windows = b.add<GatherOp>({x, b.binary(kMin, cells, b.with_scalar(kSubtract, end, 1))}, axis);
  if (reduction == Reduction::kMax) return reduce(b, reduction, windows, b.ints({axis + 1}), false);
  ValueId shares = b.binary(kDivide, b.cast(b.binary(kLess, cells, end), b.type(x)),
                            b.cast(b.binary(kSubtract, end, first), b.type(x)));
  for (int later = axis + 1; later < b.rank(x); ++later) shares = b.unsqueeze(shares, {-1});
  return reduce(b, Reduction::kSum, b.binary(kMultiply, windows, shares), b.ints({axis + 1}), false);
}

template <Reduction kReduction>
ValueIds adaptive_pool(const Call& call) {
  Builder& b = call.builder();
  ValueId x = call.in(0);
  const ValueId sizes = b.cast(call.in(1), DType::kInt64);
  if (b.number(reduce(b, Reduction::kProduct, sizes, kNoValue)) == 1)
    return {reduce(b, kReduction, x, axes_from(b, x, 2))};
  const int rank = known_rank(b, x);
  for (int axis = 2; axis < rank; ++axis) x = pooled_to(b, kReduction, x, axis, element_of(b, sizes, axis - 2));
  return {x};
}

// ---- Recurrent layers

void read_activations(const Call& call, RecurrentOp::Attributes& attributes) {
  constexpr Activation kSigmoid{Curve::kSigmoid, 0, 0};
  constexpr Activation kTanh{Curve::kTanh, 0, 0};
  std::string names = lower_case(call.word("activations"));
  std::erase(names, ' ');
  for (size_t i = 0; i < 3; ++i) {
    const std::string name = names.substr(0, names.find(','));
    names.erase(0, name.size() + 1);
    const bool sigmoid = name == "sigmoid" || (name.empty() && i == 0 && attributes.cell != Cell::kSimple);
    if (!sigmoid && !name.empty() && name != "tanh" && name != "relu")
      invalid("its activation ", Quoted{name}, " is none of 'sigmoid', 'tanh' and 'relu'");
    attributes.activations[0][i] = attributes.activations[1][i] = sigmoid ? kSigmoid : name == "relu" ? kRelu : kTanh;
  }
}

ValueId in_gate_order(const Call& call, ValueId gates) {
  const std::string order = call.has("weights_format") ? lower_case(call.word("weights_format")) : "fico";
  if (!std::ranges::is_permutation(order, std::string_view("fico"))) invalid(Quoted{order}, " is no order of gates");
  const ValueIds parts = split(call.builder(), gates, 1, 4);
  ValueIds ordered;
  for (const char gate : {'i', 'o', 'f', 'c'}) ordered.push_back(parts[order.find(gate)]);
  return call.builder().concat(ordered, 1);
}

// The operator has one bias for each product.
ValueId paired_biases(Builder& b, ValueId biases, bool has_fourth) {
  if (!has_fourth) return b.concat({biases, full_like(b, biases, b.scalar(b.type(biases), 0))}, 1);
  const ValueIds parts = split(b, biases, 1, 4);
  const ValueId zeros = full_like(b, parts[0], b.scalar(b.type(biases), 0));
  return b.concat({parts[0], parts[1], parts[2], zeros, zeros, parts[3]}, 1);
}

// Data and states are time-major and direction-major here.
ValueIds add_recurrent(const Call& call, Cell kind, RecurrentOperands operands) {
  Builder& b = call.builder();
  const size_t direction =
      call.choice("direction", {"forward", "reverse", "bidirectional", "Forward", "Backward", "Bidirectional"}) % 3;
  RecurrentOp::Attributes attributes{.cell = kind,
                                     .directions = direction == 2 ? 2 : 1,
                                     .backwards = direction == 1,
                                     .clip = call.real("clip", 0) > 0 ? call.real("clip") : kInfinity,
                                     .reset_after_product = kind == Cell::kGru && call.flag("linear_before_reset"),
                                     .coupled_forget = call.flag("input_forget")};
  read_activations(call, attributes);
  for (ValueId* gates : {&operands.input_weights, &operands.state_weights, &operands.biases}) {
    if (kind == Cell::kLstm && *gates != kNoValue) *gates = in_gate_order(call, *gates);
  }
  const ValueIds inputs{
      operands.data,
      operands.input_weights,
      operands.state_weights,
      operands.biases != kNoValue ? paired_biases(b, operands.biases, attributes.reset_after_product) : kNoValue,
      operands.lengths != kNoValue ? b.cast(operands.lengths, DType::kInt32) : kNoValue,
      operands.state,
      operands.cell,
      operands.peepholes};
  return b.add_node(std::make_shared<RecurrentOp>(attributes), inputs, kind == Cell::kLstm ? 3 : 2);
}

template <Cell kKind, bool kSequence>
ValueIds recurrent(const Call& call) {
  size_t next = 0;
  const RecurrentOperands operands{.data = call.in(next++),
                                   .state = call.in(next++),
                                   .cell = kKind == Cell::kLstm ? call.in(next++) : kNoValue,
                                   .lengths = kSequence ? call.in(next++) : kNoValue,
                                   .input_weights = call.in(next),
                                   .state_weights = call.in(next + 1),
                                   .biases = call.optional(next + 2),
                                   .peepholes = kKind == Cell::kLstm ? call.optional(next + 3) : kNoValue};
  return kSequence ? recurrent_sequence(call, kKind, operands) : recurrent_cell(call, kKind, operands);
}

constexpr Operator kLayersTable[] = {
    {"AdaptiveAvgPool", adaptive_pool<Reduction::kMean>},
    {"AdaptiveMaxPool", adaptive_pool<Reduction::kMax>},
    {"AvgPool", average_pool},
    {"Convolution", convolution<false>},
    {"ConvolutionBackpropData", transposed_convolution<false>},
    {"Einsum", einstein_sum},
    {"GRUCell", recurrent<Cell::kGru, false>},
    {"GRUSequence", recurrent<Cell::kGru, true>},
    {"GroupConvolution", convolution<true>},
    {"GroupConvolutionBackpropData", transposed_convolution<true>},
    {"LSTMCell", recurrent<Cell::kLstm, false>},
    {"LSTMSequence", recurrent<Cell::kLstm, true>},
    {"MatMul", product},
    {"MaxPool", [](const Call& call) { return pool(call, Pooling::kMax); }},
    {"RNNCell", recurrent<Cell::kSimple, false>},
    {"RNNSequence", recurrent<Cell::kSimple, true>},
    {"ScaledDotProductAttention", attention},
};

}  // namespace

std::span<const Operator> layer_operators() { return kLayersTable; }

ValueIds recurrent_cell(const Call& call, Cell kind, RecurrentOperands operands) {
  Builder& b = call.builder();
  for (ValueId* operand : {&operands.data, &operands.state, &operands.cell, &operands.input_weights,
                           &operands.state_weights, &operands.biases, &operands.peepholes}) {
    if (*operand != kNoValue) *operand = b.unsqueeze(*operand, {0});
  }
  ValueIds results = add_recurrent(call, kind, operands);
  results.erase(results.begin());
  for (ValueId& result : results) result = b.add<SqueezeOp>({result, b.ints({0})});
  return results;
}

ValueIds recurrent_sequence(const Call& call, Cell kind, const RecurrentOperands& operands) {
  Builder& b = call.builder();
  const Permutation swap{1, 0, 2};
  RecurrentOperands swapped = operands;
  for (ValueId* operand : {&swapped.data, &swapped.state, &swapped.cell}) {
    if (*operand != kNoValue) *operand = b.transpose(*operand, swap);
  }
  ValueIds results = add_recurrent(call, kind, swapped);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = b.transpose(results[i], i == 0 ? Permutation{2, 1, 0, 3} : swap);
  return results;
}

}  // namespace inlay::openvino
