// ONNX's reductions, normalisations and searches.
#include "formats/onnx/operators.h"
#include "ops/recipes.h"
#include "ops/reshape.h"
#include "ops/search.h"

namespace inlay::onnx {
namespace {

using enum Binary;
using Reduction::kMean, Reduction::kProduct, Reduction::kSum;

ValueId reduced(const Call& call, Reduction reduction, ValueId x, bool keep_dims) {
  return call.builder().add<ReduceOp>({x, call.input_or_ints(1, "axes")},
                                      ReduceOp::Attributes{reduction, keep_dims, call.flag("noop_with_empty_axes")});
}

ValueId reduced(const Call& call, Reduction reduction, ValueId x) {
  return reduced(call, reduction, x, call.flag("keepdims", true));
}

template <Reduction kReduction>
ValueIds plain_reduction(const Call& call) {
  return {reduced(call, kReduction, call.in(0))};
}

// For the reductions that leave the integers on their way.
template <ValueId kCompute(const Call&, Builder&, ValueId)>
ValueIds through_reals(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  return {b.cast(kCompute(call, b, is_real(type) ? call.in(0) : b.cast(call.in(0), DType::kFloat64)), type)};
}

ValueId euclidean_norm(const Call& call, Builder& b, ValueId x) {
  return b.unary(Curve::kSqrt, reduced(call, kSum, square(b, x)));
}

ValueId log_of_sum(const Call& call, Builder& b, ValueId x) { return b.unary(Curve::kLog, reduced(call, kSum, x)); }

// The largest is taken out first, so that nothing overflows; if it is infinite, a finite stand-in is.
ValueId log_of_sum_of_powers(const Call& call, Builder& b, ValueId x) {
  const double largest =
      b.type(x) == DType::kFloat32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const ValueId top = b.with_scalar(
      Binary::kMax, b.with_scalar(Binary::kMin, reduced(call, Reduction::kMax, x, true), largest), -largest);
  const ValueId logarithm = log_of_sum(call, b, b.unary(Curve::kExp, b.binary(kSubtract, x, top)));
  return b.binary(kAdd, logarithm, b.reshape(top, b.shape_of(logarithm)));
}

ValueId hardmax_along(Builder& b, ValueId x, int64_t axis, bool /*logarithm*/) {
  const ValueId places = b.add<ArgBestOp>({x}, ArgBestOp::Attributes{.axis = axis, .keep_dims = false});
  return b.cast(one_hot(b, places, b.dim_of(x, axis), axis), b.type(x));
}

// Before opset 13 these work on all the axes from `axis` on, as one.
template <ValueId kAlong(Builder&, ValueId, int64_t, bool), bool kLogarithm>
ValueIds softmax_family(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t axis = call.integer("axis", call.opset() < 13 ? 1 : -1);
  if (call.opset() >= 13 || axis == -1 || (b.rank(x) > 0 && axis == b.rank(x) - 1))
    return {kAlong(b, x, axis, kLogarithm)};
  const ValueId flat = kAlong(b, b.add<FlattenOp>({x}, axis), 1, kLogarithm);
  return {b.reshape(flat, b.shape_of(x))};
}

ValueId spread_of(const Call& call, ValueId variance) {
  return call.builder().unary(Curve::kSqrt, call.builder().with_scalar(kAdd, variance, call.real("epsilon", 1e-5F)));
}

ValueId normalized(const Call& call, ValueId x, int64_t axis, bool centred = true) {
  return normalized_from({call.builder(), x}, axis, call.real("epsilon", 1e-5F), centred).id();
}

ValueIds layer_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t axis = call.integer("axis", -1);
  ValueId result = b.binary(kMultiply, normalized(call, x, axis), call.in(1));
  if (call.optional(2) != kNoValue) result = b.binary(kAdd, result, call.in(2));
  if (call.output_count() < 2) return {result};
  const Moments of_x = moments(b, x, axes_from(b, x, axis));
  return {result, b.cast(of_x.mean, DType::kFloat32),
          b.cast(b.unary(Curve::kReciprocal, spread_of(call, of_x.variance)), DType::kFloat32)};
}

ValueIds rms_norm(const Call& call) {
  Builder& b = call.builder();
  return {b.binary(kMultiply, b.cast(normalized(call, call.in(0), call.integer("axis", -1), false), b.type(call.in(1))),
                   call.in(1))};
}

ValueIds batch_norm(const Call& call) {
  if (call.flag("training_mode")) unsupported("training mode is not supported. Export the model for inference");
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const auto parameter = [&](size_t i) { return b.cast(call.in(i), b.type(x)); };
  const ValueId scale = b.binary(kDivide, parameter(1), spread_of(call, parameter(4)));
  const ValueId shift = b.binary(kSubtract, parameter(2), b.binary(kMultiply, parameter(3), scale));
  if (b.rank(scale) > 1 && !call.flag("spatial", true)) return {b.binary(kAdd, b.binary(kMultiply, x, scale), shift)};
  return {b.rank(x) == 1 ? b.binary(kAdd, b.binary(kMultiply, x, scale), shift) : scale_channels(b, x, scale, shift)};
}

ValueIds instance_norm(const Call& call) {
  return {scale_channels(call.builder(), normalized(call, call.in(0), 2), call.in(1), call.in(2))};
}

// Its parameters are per group before opset 21, and per channel from then on.
ValueIds group_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  ValueId groups = normalized(call, b.add<ReshapeOp>({x, b.ints({0, call.integer("num_groups"), -1})}, true), 2);
  if (call.opset() < 21) groups = scale_channels(b, groups, call.in(1), call.in(2));
  const ValueId result = b.reshape(groups, b.shape_of(x));
  return {call.opset() < 21 ? result : scale_channels(b, result, call.in(1), call.in(2))};
}

ValueIds mean_variance_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId axes = call.find("axes") == nullptr ? b.ints({0, 2, 3})
                       : call.ints("axes").empty()  ? kNoValue
                                                    : b.ints(call.ints("axes"));
  const Moments of_x = moments(b, call.in(0), axes);
  return {b.binary(kDivide, of_x.deviation,
                   b.with_scalar(kAdd, b.unary(Curve::kSqrt, of_x.variance), call.real("epsilon", 1e-9F)))};
}

ValueIds unit_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) invalid("its p is ", p, ", but must be 1 or 2");
  const ValueId sum = reduce(b, kSum, p == 1 ? absolute(b, x) : square(b, x), b.ints({call.integer("axis", -1)}));
  const ValueId norm = p == 1 ? sum : b.unary(Curve::kSqrt, sum);
  const ValueId all_zero = b.with_scalar(kEqual, norm, 0);
  return {b.binary(kDivide, x, b.select(all_zero, b.scalar(b.type(x), 1), norm))};
}

template <bool kLargest>
ValueIds arg_best(const Call& call) {
  return {call.builder().add<ArgBestOp>(
      {call.in(0)}, ArgBestOp::Attributes{call.integer("axis", 0), kLargest, call.flag("keepdims", true),
                                          call.flag("select_last_index")})};
}

ValueIds top_k(const Call& call) {
  return call.builder().add_node(std::make_shared<TopKOp>(call.integer("axis", -1), call.flag("largest", true)),
                                 {call.in(0), call.input_or_ints(1, "k")}, 2);
}

template <bool kProducts>
ValueIds cumulative(const Call& call) {
  return {call.builder().add<CumulativeOp>(call.inputs(), call.flag("exclusive"), call.flag("reverse"), kProducts)};
}

constexpr Operator kReductionsTable[] = {
    {"ArgMax", arg_best<true>},
    {"ArgMin", arg_best<false>},
    {"BatchNormalization", batch_norm},
    {"CumProd", cumulative<true>},
    {"CumSum", cumulative<false>},
    {"GroupNormalization", group_norm},
    {"Hardmax", softmax_family<hardmax_along, false>},
    {"InstanceNormalization", instance_norm},
    {"LayerNormalization", layer_norm},
    {"LogSoftmax", softmax_family<softmax_along, true>},
    {"LpNormalization", unit_norm},
    {"MeanVarianceNormalization", mean_variance_norm},
    {"NonMaxSuppression",
     [](const Call& call) {
       return ValueIds{call.builder().add<SuppressOp>(call.inputs(), call.flag("center_point_box"))};
     }},
    {"NonZero",
     [](const Call& call) {
       return ValueIds{call.builder().add<NonZeroOp>({call.builder().cast(call.in(0), DType::kBool)})};
     }},
    {"RMSNormalization", rms_norm},
    {"ReduceL1", [](const Call& call) { return ValueIds{reduced(call, kSum, absolute(call.builder(), call.in(0)))}; }},
    {"ReduceL2", through_reals<euclidean_norm>},
    {"ReduceLogSum", through_reals<log_of_sum>},
    {"ReduceLogSumExp", through_reals<log_of_sum_of_powers>},
    {"ReduceMax", plain_reduction<Reduction::kMax>},
    {"ReduceMean", plain_reduction<kMean>},
    {"ReduceMin", plain_reduction<Reduction::kMin>},
    {"ReduceProd", plain_reduction<kProduct>},
    {"ReduceSum", plain_reduction<kSum>},
    {"ReduceSumSquare",
     [](const Call& call) { return ValueIds{reduced(call, kSum, square(call.builder(), call.in(0)))}; }},
    {"SimplifiedLayerNormalization", rms_norm},
    {"Softmax", softmax_family<softmax_along, false>},
    {"TopK", top_k},
};

}  // namespace

Expr normalized_from(const Expr& x, int64_t axis, float epsilon, bool centred) {
  if (x.type() == DType::kFloat32) return x.through<NormalizeOp>(NormalizeOp::Attributes{axis, epsilon, centred});
  const Moments of_x = moments(x.builder(), x.id(), axes_from(x.builder(), x.id(), axis), centred);
  return x.with(of_x.deviation) / (x.with(of_x.variance) + epsilon).apply(Curve::kSqrt);
}

std::span<const Operator> reduction_operators() { return kReductionsTable; }

}  // namespace inlay::onnx
