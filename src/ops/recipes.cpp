#include "ops/recipes.h"

#include <cmath>

#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay {
namespace {

using enum Binary;

Permutation channels_last(int dimensions) { return dimensions == 1 ? Permutation{0, 2, 1} : Permutation{0, 2, 3, 1}; }

bool is_large_constant(const Builder& b, ValueId x) { return b.is_constant(x) && b.shape(x).count() > 1024; }

}  // namespace

ValueId matmul(Builder& b, ValueId left, ValueId right) {
  return b.type(left) == DType::kFloat32 ? b.add<MatMulOp>({left, right}) : b.add<PlainMatMulOp>({left, right});
}

ValueId matmul_transposed(Builder& b, ValueId left, ValueId right) {
  return b.type(left) == DType::kFloat32 ? b.add<MatMulOp>({left, right}, true)
                                         : matmul(b, left, swap_last_axes(b, right));
}

ValueId swap_last_axes(Builder& b, ValueId x) {
  if (b.rank(x) == 1) return x;
  if (b.rank(x) < 0) {
    const ValueId dims = b.shape_of(x);
    const ValueId rows = b.slice(dims, 0, -2, -1);
    const ValueId columns = b.slice(dims, 0, -1, kMaxRank);
    const ValueId stack =
        b.reshape(x, b.concat({b.ints({-1}), reduce(b, Reduction::kProduct, rows, kNoValue), columns}, 0));
    return b.reshape(b.transpose(stack, {0, 2, 1}), b.concat({b.slice(dims, 0, 0, -2), columns, rows}, 0));
  }
  Permutation order = identity_permutation(std::max(b.rank(x), 2));
  std::swap(order[order.rank() - 1], order[order.rank() - 2]);
  return b.transpose(x, order);
}

ValueId transposed_weights(Builder& b, ValueId weights, const Permutation& order) {
  if (!is_large_constant(b, weights) || b.rank(weights) != order.rank() || order == identity_permutation(order.rank()))
    return b.transpose(weights, order);
  LoadContext& context = b.context();
  const ConstantPtr source = b.graph().values[weights].constant;
  const Shape shape = permuted(source->shape(), order);
  const Loops loops(shape, {permuted(source->shape().strides(), order)});
  const auto read = [source, loops, &heap = context.heap, &kernels = context.kernels, &pool = context.pool](void* to) {
    Buffer spare;
    const Parallel parallel(pool, heap);
    copy_strided({{}, kernels, parallel, nullptr, nullptr, nullptr}, loops, source->type(), source->peek(spare), to);
  };
  return b.constant(std::make_shared<Constant>(context.heap, source->type(), shape, read));
}

ValueId reshaped_weights(Builder& b, ValueId weights, const Shape& shape) {
  if (b.shape(weights) == shape) return weights;
  if (!is_large_constant(b, weights) || shape.checked_count() != b.shape(weights).count())
    return b.reshape(weights, b.ints(shape));
  const ConstantPtr source = b.graph().values[weights].constant;
  return b.constant(std::make_shared<Constant>(b.context().heap, source->type(), shape, [source](void* to) {
    Buffer spare;
    copy_bytes(to, source->peek(spare), source->shape().count() * element_size(source->type()));
  }));
}

int64_t checked_axis(int64_t axis) {
  if (axis < -kMaxRank || axis >= kMaxRank) invalid("axis ", axis, " does not exist");
  return axis;
}

size_t checked_parts(int64_t count) {
  constexpr int64_t kMostParts = 65536;
  if (count < 1 || count > kMostParts) invalid("it has ", count, " parts, but must have from 1 to ", kMostParts);
  return static_cast<size_t>(count);
}

// Slices are better where they can be had: they may be views, and what is known of a list passes through them.
ValueIds split(Builder& b, ValueId x, int64_t axis, int64_t count, int64_t length) {
  ValueIds parts(checked_parts(count));
  const int64_t dim = b.rank(x) >= 0 ? b.shape(x)[normalized_axis(axis, b.rank(x))] : kUnknownDim;
  if (dim < 0) {
    const ValueId each =
        length >= 0 ? b.ints({length}) : b.with_scalar(kDivide, b.dim_of(x, axis), static_cast<double>(count));
    const ValueId lengths = b.add<ExpandOp>({each, b.ints({count})});
    return b.add_node(std::make_shared<SplitOp>(axis), {x, lengths}, parts.size());
  }
  if (dim % count != 0 || !may_equal(dim / count, length))
    invalid("axis ", axis, " of ", b.shape(x), " does not divide into its ", count, " parts");
  for (int64_t i = 0; i < count; ++i) parts[i] = b.slice(x, axis, dim / count * i, dim / count * (i + 1));
  return parts;
}

ValueId of_rank(Builder& b, ValueId x, int rank) { return b.transpose(x, identity_permutation(rank)); }

ValueId as_scalar(Builder& b, ValueId x) { return b.rank(x) == 0 ? x : b.reshape(x, b.ints({})); }

ValueId element_of(Builder& b, ValueId list, int64_t i) {
  return b.add<GatherOp>({list, b.constant(DType::kInt64, {}, &i)}, 0);
}

ValueId element_count(Builder& b, ValueId x) { return reduce(b, Reduction::kProduct, b.shape_of(x), kNoValue, false); }

ValueId merge_axes(Builder& b, ValueId x, int64_t first, int64_t count) {
  if (count == 1) return x;
  const ValueId dims = b.shape_of(x);
  const ValueId merged = reduce(b, Reduction::kProduct, b.slice(dims, 0, first, first + count), kNoValue);
  return b.reshape(x, b.concat({b.slice(dims, 0, 0, first), merged, b.slice(dims, 0, first + count, kMaxRank)}, 0));
}

ValueId reduce(Builder& b, Reduction reduction, ValueId x, ValueId axes, bool keep_dims) {
  return b.add<ReduceOp>({x, axes}, ReduceOp::Attributes{reduction, keep_dims, axes != kNoValue});
}

ValueId axes_from(Builder& b, ValueId x, int64_t first) {
  return b.range(b.scalar(DType::kInt64, static_cast<double>(first)),
                 first < 0 ? b.scalar(DType::kInt64, 0) : b.rank_of(x));
}

ValueId along_axis(Builder& b, ValueId vector, ValueId x, int64_t axis) {
  const ValueId later_axes =
      checked_axis(axis) < 0 ? b.ints({-axis - 1}) : b.binary(kSubtract, b.rank_of(x), b.ints({axis + 1}));
  return b.reshape(vector, b.concat({b.ints({-1}), b.add<ExpandOp>({b.ints({1}), later_axes})}, 0));
}

ValueId scale_channels(Builder& b, ValueId x, ValueId scale, ValueId shift) {
  const ValueId scaled = b.binary(kMultiply, x, along_axis(b, scale, x, 1));
  return b.binary(kAdd, scaled, along_axis(b, shift, x, 1));
}

ValueId to_channels_last(Builder& b, ValueId x, int dimensions) { return b.transpose(x, channels_last(dimensions)); }

ValueId to_channels_first(Builder& b, ValueId x, int dimensions) {
  return b.transpose(x, inverse(channels_last(dimensions)));
}

ValueId one_hot(Builder& b, ValueId places, ValueId count, int64_t axis) {
  const ValueId wanted = b.unsqueeze(places, {axis});
  return b.binary(kEqual, wanted, along_axis(b, b.range(b.scalar(DType::kInt64, 0), count), wanted, axis));
}

ValueId full_like(Builder& b, ValueId x, ValueId scalar) { return b.add<ExpandOp>({scalar, b.shape_of(x)}); }

ValueId logical_not(Builder& b, ValueId x) { return b.with_scalar(kEqual, x, 0); }

ValueId absolute(Builder& b, ValueId x) {
  if (is_real(b.type(x))) return b.unary(Curve::kAbs, x);
  const ValueId zero = b.scalar(b.type(x), 0);
  const ValueId negative = b.binary(kLess, x, zero);
  return b.select(negative, b.binary(kSubtract, zero, x), x);
}

ValueId bitwise_not(Builder& b, ValueId x) {
  return b.binary(kBitXor, x, b.cast(b.scalar(DType::kInt64, -1), b.type(x)));
}

ValueId not_a_number(Builder& b, ValueId x) { return logical_not(b, b.binary(kEqual, x, x)); }

ValueId stored_as(Builder& b, ValueId x, DType type) { return b.cast(b.cast(x, type), computed_type(type)); }

ValueId negate(Builder& b, ValueId x) {
  return is_real(b.type(x)) ? b.unary(Curve::kNegate, x) : b.binary(kSubtract, b.scalar(b.type(x), 0), x);
}

ValueId sign(Builder& b, ValueId x) {
  return math(b, x, [](double number) { return number > 0 ? 1 : number < 0 ? -1 : number; });
}

ValueId square(Builder& b, ValueId x) {
  return is_real(b.type(x)) ? b.unary(Curve::kSquare, x) : b.binary(kMultiply, x, x);
}

ValueId relu(Builder& b, ValueId x) { return is_real(b.type(x)) ? b.unary(kRelu, x) : b.with_scalar(kMax, x, 0); }

ValueId power(Builder& b, ValueId base, ValueId exponent) {
  const DType type = b.type(base);
  const std::optional<double> fixed = b.rank(exponent) <= std::max(b.rank(base), 0) ? b.number(exponent) : std::nullopt;
  if (is_real(type)) {
    if (fixed == 1) return base;
    if (fixed == 2) return square(b, base);
    if (fixed == 3) return b.binary(kMultiply, square(b, base), base);
    if (fixed == 0.5) return b.unary(Curve::kSqrt, base);
    if (fixed == -1) return b.unary(Curve::kReciprocal, base);
  }
  const DType common = !is_real(type) && is_real(b.type(exponent)) ? DType::kFloat64 : type;
  return b.cast(b.binary(kPower, b.cast(base, common), b.cast(exponent, common)), type);
}

ValueId clipped(Builder& b, ValueId x, ValueId low, ValueId high) {
  const std::optional<double> least = low == kNoValue ? -kInfinity : b.number(low);
  const std::optional<double> most = high == kNoValue ? kInfinity : b.number(high);
  if (b.type(x) == DType::kFloat32 && least && most)
    return b.unary({Curve::kClamp, static_cast<float>(*least), static_cast<float>(*most)}, x);
  if (low != kNoValue) x = b.binary(kMax, x, as_scalar(b, low));
  return high != kNoValue ? b.binary(kMin, x, as_scalar(b, high)) : x;
}

ValueId math(Builder& b, ValueId x, MathOp::Function function) {
  const DType type = b.type(x);
  return b.cast(b.add<MathOp>({is_real(type) ? x : b.cast(x, DType::kFloat64)}, function), type);
}

double complementary_erf(double x) { return std::erfc(x); }

ValueId softmax_along(Builder& b, ValueId x, int64_t axis, bool logarithm) {
  if (b.type(x) == DType::kFloat32) return b.add<SoftmaxOp>({x}, axis, logarithm);
  const ValueId shifted = b.binary(kSubtract, x, reduce(b, Reduction::kMax, x, b.ints({axis})));
  const ValueId powers = b.unary(Curve::kExp, shifted);
  const auto sum_of = [&](ValueId terms) { return reduce(b, Reduction::kSum, terms, b.ints({axis})); };
  if (!logarithm) return b.binary(kDivide, powers, sum_of(powers));
  // One of the terms of 1 is left out of the sum, where it would swallow the others.
  const ValueId tops = b.cast(b.with_scalar(kEqual, shifted, 0), b.type(x));
  const ValueId rest =
      b.binary(kAdd, sum_of(b.binary(kSubtract, powers, tops)), b.with_scalar(kSubtract, sum_of(tops), 1));
  return b.binary(kSubtract, shifted, math(b, rest, [](double number) { return std::log1p(number); }));
}

Moments moments(Builder& b, ValueId x, ValueId axes, bool centred) {
  const ValueId mean = centred ? reduce(b, Reduction::kMean, x, axes) : kNoValue;
  const ValueId deviation = centred ? b.binary(kSubtract, x, mean) : x;
  return {mean, deviation, reduce(b, Reduction::kMean, square(b, deviation), axes)};
}

// Seen as [N, C, rest], the window over channels is an ordinary one over a channels-last signal.
ValueId response_norm(Builder& b, ValueId x, int64_t size, float alpha, float bias, float beta) {
  const Window window{.dimensions = 1, .axes = {{}, {.pad_before = (size - 1) / 2, .pad_after = size / 2}}};
  const ValueId squares = b.add<ReshapeOp>({b.unary(Curve::kSquare, x), b.ints({0, 0, -1})}, true);
  const ValueId sums = b.reshape(b.add<PoolOp>({squares}, Pooling::kSum, window, Shape{size}), b.shape_of(x));
  const ValueId logarithm = b.unary(Curve::kLog, b.unary({Curve::kAffine, alpha, bias}, sums));
  return b.binary(kMultiply, x, b.unary(Curve::kExp, b.with_scalar(kMultiply, logarithm, -beta)));
}

}  // namespace inlay
