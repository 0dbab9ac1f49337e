// OpenVINO's reductions, normalisations and searches.
#include "formats/openvino/operators.h"
#include "ops/indexing.h"
#include "ops/pool.h"
#include "ops/recipes.h"
#include "ops/reshape.h"
#include "ops/search.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using Reduction::kSum;

ValueId reduced(const Call& call, Reduction reduction, ValueId x) {
  return reduce(call.builder(), reduction, x, as_indices(call.builder(), call.in(1)), call.flag("keep_dims"));
}

template <Reduction kReduction>
ValueIds plain_reduction(const Call& call) {
  return {reduced(call, kReduction, call.in(0))};
}

ValueIds euclidean_norm(const Call& call) {
  Builder& b = call.builder();
  return {power(b, reduced(call, kSum, square(b, call.in(0))), b.scalar(DType::kFloat32, 0.5))};
}

template <bool kLogarithm>
ValueIds softmax(const Call& call) {
  return {softmax_along(call.builder(), call.in(0), call.integer("axis", 1), kLogarithm)};
}

// How many axes these are, if they are known to be the last ones of x. Otherwise 0.
int64_t count_if_last(const Builder& b, ValueId axes, ValueId x) {
  if (!b.is_constant(axes) || b.rank(x) < 0) return b.number(axes) == -1 ? 1 : 0;
  const Shape listed = IntList(b.content(axes)).axes(b.rank(x));
  const bool last = std::ranges::all_of(listed, [&](int64_t axis) { return axis >= b.rank(x) - listed.rank(); });
  return last ? listed.rank() : 0;
}

ValueId standardized(Builder& b, ValueId x, ValueId axes, float epsilon) {
  if (const int64_t count = count_if_last(b, axes, x); count > 0 && b.type(x) == DType::kFloat32)
    return b.add<NormalizeOp>({x}, NormalizeOp::Attributes{-count, epsilon});
  const Moments of_x = moments(b, x, axes);
  return b.binary(kDivide, of_x.deviation, b.unary(Curve::kSqrt, b.with_scalar(kAdd, of_x.variance, epsilon)));
}

// The axes are attributes before opset 6.
ValueIds mean_variance_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId axes = call.optional(1) != kNoValue           ? as_indices(b, call.in(1))
                       : !call.ints("reduction_axes").empty() ? b.ints(call.ints("reduction_axes"))
                                                              : axes_from(b, x, call.flag("across_channels") ? 1 : 2);
  if (!call.flag("normalize_variance")) return {moments(b, x, axes).deviation};
  if (call.choice("eps_mode", {"inside_sqrt", "outside_sqrt"}) == 0)
    return {standardized(b, x, axes, call.real("eps"))};
  const Moments of_x = moments(b, x, axes);
  return {
      b.binary(kDivide, of_x.deviation, b.with_scalar(kAdd, b.unary(Curve::kSqrt, of_x.variance), call.real("eps")))};
}

ValueIds group_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId groups = b.add<ReshapeOp>({call.in(0), b.ints({0, call.integer("num_groups"), -1})}, true);
  const ValueId normal = standardized(b, groups, b.ints({-1}), call.real("epsilon"));
  return {scale_channels(b, b.reshape(normal, b.shape_of(call.in(0))), call.in(1), call.in(2))};
}

// In opset 1 the data may come third, after the gain and the shift.
ValueIds batch_norm(const Call& call) {
  Builder& b = call.builder();
  const size_t data = call.opset() < 5 && b.rank(call.in(2)) != 1 ? 2 : 0;
  const size_t gain = data == 0 ? 1 : 0;
  const ValueId spread = b.unary(Curve::kSqrt, b.with_scalar(kAdd, call.in(4), call.real("epsilon")));
  const ValueId scale = b.binary(kDivide, call.in(gain), spread);
  const ValueId shift = b.binary(kSubtract, call.in(gain + 1), b.binary(kMultiply, call.in(3), scale));
  return {scale_channels(b, call.in(data), scale, shift)};
}

ValueId unit_length(Builder& b, ValueId x, ValueId axes, Binary guard, float epsilon) {
  const ValueId sum = reduce(b, kSum, square(b, x), axes);
  return b.binary(kDivide, x, b.unary(Curve::kSqrt, b.with_scalar(guard, sum, epsilon)));
}

ValueIds normalize_l2(const Call& call) {
  Builder& b = call.builder();
  const Binary guard = call.choice("eps_mode", {"add", "max"}) == 0 ? kAdd : kMax;
  return {unit_length(b, call.in(0), as_indices(b, call.in(1)), guard, call.real("eps"))};
}

ValueIds local_response_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const Shape axes = constant_list(call, 1);
  const int64_t size = checked_size(call.integer("size"));
  const float alpha = call.real("alpha") / static_cast<float>(size);
  if (axes == Shape{1}) return {response_norm(b, x, size, alpha, call.real("bias"), call.real("beta"))};
  if (axes != Shape{2, 3} && axes != Shape{3, 2}) unsupported("its axes must be the channels, or height and width");
  const WindowAxis around{.pad_before = (size - 1) / 2, .pad_after = size / 2};
  const ValueId sums = b.add<PoolOp>({to_channels_last(b, square(b, x), 2)}, Pooling::kSum,
                                     Window{.axes = {around, around}}, Shape{size, size});
  const ValueId base =
      b.unary({Curve::kAffine, alpha / static_cast<float>(size), call.real("bias")}, to_channels_first(b, sums, 2));
  return {b.binary(kMultiply, x, b.with_scalar(kPower, base, -call.real("beta")))};
}

ValueIds cumulative_sum(const Call& call) {
  Builder& b = call.builder();
  const ValueId axis = call.optional(1) != kNoValue ? as_indices(b, call.in(1)) : b.scalar(DType::kInt64, 0);
  return {b.add<CumulativeOp>({call.in(0), axis}, call.flag("exclusive"), call.flag("reverse"))};
}

ValueIds top_k(const Call& call) {
  constexpr size_t kByIndex = 2;
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis");
  ValueId k = b.reshape(b.cast(call.in(1), DType::kInt64), b.ints({1}));
  k = b.binary(kMin, k, b.dim_of(call.in(0), axis));
  const auto best = [&](ValueId x, bool largest) {
    return b.add_node(std::make_shared<TopKOp>(axis, largest), {x, k}, 2);
  };
  ValueIds found = best(call.in(0), call.choice("mode", {"max", "min"}) == 0);
  if (call.choice("sort", {"value", "none", "index"}) == kByIndex) {
    found[1] = best(found[1], false)[0];
    found[0] = b.add<GatherElementsOp>({call.in(0), found[1]}, axis);
  }
  return {found[0], b.cast(found[1], type_attribute(call, "index_element_type", DType::kInt32))};
}

ValueIds non_zero(const Call& call) {
  Builder& b = call.builder();
  const ValueId places = b.add<NonZeroOp>({b.cast(call.in(0), DType::kBool)});
  return {b.cast(places, type_attribute(call, "output_type", DType::kInt64))};
}

// Gives the rows (batch, class, box), the rows (batch, class, score), and their number.
ValueIds suppress(const Call& call) {
  Builder& b = call.builder();
  if (call.optional(5) != kNoValue && b.number(call.in(5)) != 0) unsupported("soft suppression is not supported");
  const auto setting = [&](size_t i, DType type) {
    return call.optional(i) != kNoValue ? b.cast(call.in(i), type) : b.scalar(type, 0);
  };
  ValueId rows = b.add<SuppressOp>(
      {call.in(0), call.in(1), setting(2, DType::kInt64), setting(3, DType::kFloat32), setting(4, DType::kFloat32)},
      call.choice("box_encoding", {"corner", "center"}) == 1);
  ValueId scores = b.add<GatherNdOp>({call.in(1), rows}, 0);
  const ValueId count = b.shape_of(scores);
  if (call.flag("sort_result_descending", true)) {
    const ValueIds sorted = b.add_node(std::make_shared<TopKOp>(0, true), {scores, count}, 2);
    scores = sorted[0];
    rows = b.add<GatherOp>({rows, sorted[1]}, 0);
  }
  const DType type = type_attribute(call, "output_type", DType::kInt64);
  const ValueId scored = b.concat({b.cast(b.slice(rows, 1, 0, 2), b.type(scores)), b.unsqueeze(scores, {1})}, 1);
  return {b.cast(rows, type), scored, b.cast(count, type)};
}

// How many of the boundaries lie below each element.
ValueIds bucketize(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = b.unsqueeze(b.cast(call.in(0), DType::kFloat64), {-1});
  const ValueId passed =
      b.binary(call.flag("with_right_bound", true) ? kLess : kLessOrEqual, b.cast(call.in(1), DType::kFloat64), x);
  return {reduce(b, kSum, b.cast(passed, type_attribute(call, "output_type", DType::kInt64)), b.ints({-1}), false)};
}

constexpr Operator kReductionsTable[] = {
    {"BatchNormInference", batch_norm},
    {"Bucketize", bucketize},
    {"CumSum", cumulative_sum},
    {"GRN",
     [](const Call& call) {
       return ValueIds{unit_length(call.builder(), call.in(0), call.builder().ints({1}), kAdd, call.real("bias"))};
     }},
    {"GroupNormalization", group_norm},
    {"LRN", local_response_norm},
    {"LogSoftmax", softmax<true>},
    {"MVN", mean_variance_norm},
    {"NonMaxSuppression", suppress},
    {"NonZero", non_zero},
    {"NormalizeL2", normalize_l2},
    {"ReduceL1", [](const Call& call) { return ValueIds{reduced(call, kSum, absolute(call.builder(), call.in(0)))}; }},
    {"ReduceL2", euclidean_norm},
    {"ReduceLogicalAnd", plain_reduction<Reduction::kMin>},
    {"ReduceLogicalOr", plain_reduction<Reduction::kMax>},
    {"ReduceMax", plain_reduction<Reduction::kMax>},
    {"ReduceMean", plain_reduction<Reduction::kMean>},
    {"ReduceMin", plain_reduction<Reduction::kMin>},
    {"ReduceProd", plain_reduction<Reduction::kProduct>},
    {"ReduceSum", plain_reduction<kSum>},
    {"SoftMax", softmax<false>},
    {"Softmax", softmax<false>},
    {"TopK", top_k},
};

}  // namespace

std::span<const Operator> reduction_operators() { return kReductionsTable; }

}  // namespace inlay::openvino
