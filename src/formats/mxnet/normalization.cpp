// MXNet's normalisations, and its softmax with the output layers that are one.
#include <cfloat>

#include "formats/mxnet/families.h"
#include "ops/reshape.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

ValueId spread_of(const Call& call, ValueId variance, double default_epsilon) {
  Builder& b = call.builder();
  return b.unary(Curve::kSqrt, b.with_scalar(kAdd, variance, number(call, "eps", default_epsilon)));
}

// Input i, with one element for each index of an axis of the data.
ValueId per_index(const Call& call, size_t i, int64_t axis) {
  Builder& b = call.builder();
  const int64_t length = known_dim(b, call.in(0), axis);
  return b.cast(parameter(call, i, {length >= 0 || i == 1 ? length : known_dim(b, call.in(1), 0)}), b.type(call.in(0)));
}

ValueId scaled_along(Builder& b, ValueId x, int64_t axis, ValueId scale, ValueId shift) {
  const ValueId scaled = b.binary(kMultiply, x, along_axis(b, scale, x, axis));
  return b.binary(kAdd, scaled, along_axis(b, shift, x, axis));
}

ValueIds batch_norm(const Call& call) {
  enum Input : size_t { kData, kGamma, kBeta, kMean, kVariance };
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 1);
  const ValueId gamma = per_index(call, kGamma, axis);
  const ValueId spread = spread_of(call, per_index(call, kVariance, axis), 1e-3);
  const ValueId scale =
      call.flag("fix_gamma", true) ? b.unary(Curve::kReciprocal, spread) : b.binary(kDivide, gamma, spread);
  const ValueId offset = b.binary(kMultiply, per_index(call, kMean, axis), scale);
  return {scaled_along(b, call.in(kData), axis, scale, b.binary(kSubtract, per_index(call, kBeta, axis), offset))};
}

ValueId normalized_from(const Call& call, ValueId x, int64_t axis, float default_epsilon) {
  return call.builder().add<NormalizeOp>({x}, NormalizeOp::Attributes{axis, call.real("eps", default_epsilon)});
}

ValueIds instance_norm(const Call& call) {
  const ValueId normal = normalized_from(call, call.in(0), 2, 1e-3F);
  return {scaled_along(call.builder(), normal, 1, per_index(call, 1, 1), per_index(call, 2, 1))};
}

ValueIds layer_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t axis = checked_axis(call.integer("axis", -1));
  const ValueId gamma = per_index(call, 1, axis);
  const ValueId beta = per_index(call, 2, axis);
  const bool last = axis == -1 || (axis >= 0 && axis == b.rank(x) - 1);
  if (last && b.type(x) == DType::kFloat32 && !call.flag("output_mean_var"))
    return {b.add<NormalizeOp>({x, gamma, beta}, NormalizeOp::Attributes{-1, call.real("eps", 1e-5F)})};
  const Moments of_x = moments(b, x, b.ints({axis}));
  const ValueId spread = spread_of(call, of_x.variance, 1e-5);
  return {scaled_along(b, b.binary(kDivide, of_x.deviation, spread), axis, gamma, beta), of_x.mean, spread};
}

// Its parameters are per group.
ValueIds group_norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t count = call.positive("num_groups", 1);
  const ValueId groups = b.add<ReshapeOp>({call.in(0), b.ints({0, count, -1})}, true);
  const ValueId normal = normalized_from(call, groups, 2, 1e-5F);
  const ValueId scaled = scaled_along(b, normal, 1, parameter(call, 1, {count}), parameter(call, 2, {count}));
  return {b.reshape(scaled, b.shape_of(call.in(0)))};
}

ValueIds l2_normalization(const Call& call) {
  enum class Mode : uint8_t { kInstance, kChannel, kSpatial };
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const auto mode = call.choice<Mode>("mode", {"instance", "channel", "spatial"});
  const ValueId axes = mode == Mode::kChannel ? b.ints({1}) : axes_from(b, x, mode == Mode::kInstance ? 1 : 2);
  return {b.binary(kDivide, x, spread_of(call, reduce(b, Reduction::kSum, square(b, x), axes), 1e-10))};
}

ValueIds local_response_norm(const Call& call) {
  const int64_t size = call.positive("nsize");
  return {response_norm(call.builder(), call.in(0), size, call.real("alpha", 1e-4F) / static_cast<float>(size),
                        call.real("knorm", 2), call.real("beta", 0.75F))};
}

// With lengths, what lies beyond them takes no part and gives 0.
template <bool kLogarithm, bool kNegated = false>
ValueIds softmax(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = checked_axis(call.integer("axis", -1));
  const DType type = type_named(call, "dtype", b.type(call.in(0)));
  ValueId x = b.cast(call.in(0), computed_type(type));
  const double divisor = number(call, "temperature", 1) * (kNegated ? -1 : 1);
  if (divisor != 1) x = b.with_scalar(kDivide, x, divisor);
  if (!call.flag("use_length")) return {stored_as(b, softmax_along(b, x, axis, kLogarithm), type)};
  const ValueId lengths = b.unsqueeze(b.cast(call.in(1), DType::kInt64), {axis});
  const ValueId within = b.binary(kLess, along_axis(b, places_along(b, x, axis), x, axis), lengths);
  const ValueId result = softmax_along(b, b.select(within, x, b.scalar(b.type(x), -kInfinity)), axis, kLogarithm);
  return {stored_as(b, b.select(within, result, b.scalar(b.type(x), 0)), type)};
}

// Over all the axes but the first, as one.
ValueId softmax_per_instance(Builder& b, ValueId x) {
  if (b.rank(x) == 2) return softmax_along(b, x, 1, false);
  const ValueId flat = softmax_along(b, b.add<FlattenOp>({x}, 1), 1, false);
  return b.reshape(flat, b.shape_of(x));
}

ValueIds softmax_output(const Call& call) {
  Builder& b = call.builder();
  if (call.flag("multi_output")) return {softmax_along(b, call.in(0), 1, false)};
  return {call.flag("preserve_shape") ? softmax_along(b, call.in(0), -1, false) : softmax_per_instance(b, call.in(0))};
}

// Unlike SoftmaxOutput's, its instances are rows.
ValueIds softmax_activation(const Call& call) {
  const int64_t axis = call.choice("mode", {"instance", "channel"}) == 0 ? -1 : 1;
  return {softmax_along(call.builder(), call.in(0), axis, false)};
}

constexpr Operator kNormalizationTable[] = {
    {"BatchNorm", batch_norm},
    {"BatchNorm_v1", batch_norm},
    {"GroupNorm", group_norm},
    {"InstanceNorm", instance_norm},
    {"L2Normalization", l2_normalization},
    {"LRN", local_response_norm},
    {"LayerNorm", layer_norm},
    {"SoftmaxActivation", softmax_activation},
    {"SoftmaxOutput", softmax_output},
    {"_contrib_BatchNormWithReLU",
     [](const Call& call) { return ValueIds{relu(call.builder(), batch_norm(call)[0])}; }},
    {"_contrib_SyncBatchNorm", batch_norm},
    {"log_softmax", softmax<true>},
    {"softmax", softmax<false>},
    {"softmin", softmax<false, true>},
};

}  // namespace

std::span<const Operator> normalization_operators() { return kNormalizationTable; }

}  // namespace inlay::mxnet
