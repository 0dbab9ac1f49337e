// MXNet's activations, arithmetic, comparisons, casts, reductions and sorting.
#include <numbers>

#include "formats/mxnet/families.h"
#include "ops/indexing.h"
#include "ops/search.h"

namespace inlay::mxnet {
namespace {

using enum Binary;
using Recipe = ValueId (*)(Builder&, ValueId, ValueId);

ValueIds unchanged(const Call& call) { return {call.in(0)}; }

ValueIds dropout(const Call& call) {
  if (call.choice("mode", {"training", "always"}) == 1 && call.real("p", 0.5F) > 0)
    unsupported("dropout with the mode 'always' is random, and is not supported");
  return unchanged(call);
}

ValueIds activation(const Call& call) {
  constexpr Curve kCurves[] = {Curve::kSigmoid, Curve::kTanh, Curve::kSoftplus, Curve::kSoftsign};
  call.require("act_type");
  const size_t kind = call.choice("act_type", {"sigmoid", "tanh", "softrelu", "softsign", "relu"});
  return kind < std::size(kCurves) ? apply(call, kCurves[kind]) : of_one<relu>(call);
}

ValueId learned_slopes(const Call& call) {
  Builder& b = call.builder();
  const ValueId slopes = call.in(1);
  if (b.shape(slopes).checked_count() == 1) return as_scalar(b, slopes);
  const int64_t axis = b.rank(call.in(0)) == 1 ? 0 : 1;
  const int64_t channels = known_dim(b, call.in(0), axis);
  return along_axis(b, parameter(call, 1, b.rank(slopes) == 2 ? Shape{1, channels} : Shape{channels}), call.in(0),
                    axis);
}

ValueIds leaky_relu(const Call& call) {
  enum class Kind : uint8_t { kLeaky, kLearned, kRandom, kElu, kSelu, kGelu };
  const float slope = call.real("slope", 0.25F);
  switch (call.choice<Kind>("act_type", {"leaky", "prelu", "rrelu", "elu", "selu", "gelu"})) {
    case Kind::kLeaky: return apply(call, Curve::kLeakyRelu, slope);
    case Kind::kLearned: return {call.builder().binary(kPrelu, call.in(0), learned_slopes(call))};
    case Kind::kRandom:
      return apply(call, Curve::kLeakyRelu, (call.real("lower_bound", 0.125F) + call.real("upper_bound", 0.334F)) / 2);
    case Kind::kElu: return apply(call, Curve::kElu, slope, 1);
    case Kind::kSelu: return apply(call, Curve::kElu, 1.67326324F, 1.05070099F);
    case Kind::kGelu: break;
  }
  return apply(call, Curve::kGelu);
}

// std::lgamma would write to the host's signgam. Large numbers take Stirling's series.
double log_gamma(double x) {
  constexpr double kLargest = 150;
  if (!(std::abs(x) > kLargest)) return x <= 0 && x == std::floor(x) ? HUGE_VAL : std::log(std::abs(std::tgamma(x)));
  if (std::isinf(x) || (x < 0 && x == std::floor(x))) return HUGE_VAL;
  const double z = x > 0 ? x : 1 - x;
  const double series = (z - 0.5) * std::log(z) - z + std::log(2 * std::numbers::pi) / 2 + 1 / (12 * z);
  return x > 0 ? series : std::log(std::numbers::pi / std::abs(std::sin(std::numbers::pi * x))) - series;
}

// Newton's method, from a start that is exact at 0 and has the right growth towards 1.
double inverse_erf(double x) {
  const double size = std::abs(x);
  if (!(size < 1)) return size == 1 ? x * HUGE_VAL : NAN;
  double y = std::sqrt(-std::log1p(-size * size)) * 0.9;
  for (int step = 0; step < 16; ++step) {
    const double excess = size < 0.5 ? std::erf(y) - size : 1 - size - std::erfc(y);
    y -= excess * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
  }
  return std::copysign(y, x);
}

ValueId reciprocal_root(Builder& b, ValueId x) { return b.unary(Curve::kReciprocal, b.unary(Curve::kSqrt, x)); }

ValueId is_zero(Builder& b, ValueId x) { return b.cast(logical_not(b, x), b.type(x)); }

ValueIds clip(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  return {clipped(b, call.in(0), b.scalar(type, call.real("a_min")), b.scalar(type, call.real("a_max")))};
}

ValueIds smooth_l1(const Call& call) {
  Builder& b = call.builder();
  const double sharpness = std::pow(number(call, "scalar", 1), 2);
  const ValueId size = absolute(b, call.in(0));
  const ValueId near = b.with_scalar(kLessOrEqual, size, 1 / sharpness);
  const ValueId parabola = b.with_scalar(kMultiply, square(b, size), sharpness / 2);
  return {b.select(near, parabola, b.with_scalar(kSubtract, size, 0.5 / sharpness))};
}

// The result has the operands' type, even that of a comparison.
template <Binary kKind, bool kSwapped = false>
ValueId plain(Builder& b, ValueId x, ValueId y) {
  return b.cast(kSwapped ? b.binary(kKind, y, x) : b.binary(kKind, x, y), b.type(x));
}

ValueId differs(Builder& b, ValueId x, ValueId y) { return b.cast(logical_not(b, b.binary(kEqual, x, y)), b.type(x)); }

template <Binary kKind>
ValueId logical(Builder& b, ValueId x, ValueId y) {
  const ValueId left = b.cast(x, DType::kBool);
  return b.cast(b.binary(kKind, left, b.cast(y, DType::kBool)), b.type(x));
}

ValueId modulo(Builder& b, ValueId x, ValueId y) {
  const ValueId by_zero = logical_not(b, y);
  const ValueId rest = b.binary(kModulo, x, y);
  return b.select(by_zero, b.scalar(b.type(x), 0), rest);
}

ValueId hypotenuse(Builder& b, ValueId x, ValueId y) {
  const ValueId left = square(b, b.cast(x, DType::kFloat64));
  return b.cast(b.unary(Curve::kSqrt, b.binary(kAdd, left, square(b, b.cast(y, DType::kFloat64)))), b.type(x));
}

// The scalar takes the tensor's type, unless the file marks it as real and the tensor holds integers.
template <Recipe kRecipe, bool kScalarFirst = false>
ValueIds with_scalar(const Call& call) {
  Builder& b = call.builder();
  const bool widens = !call.flag("is_int", true) && !is_real(b.type(call.in(0)));
  const ValueId x = widens ? b.cast(call.in(0), DType::kFloat64) : call.in(0);
  const ValueId scalar = b.scalar(b.type(x), number(call, "scalar", 1));
  return {kScalarFirst ? kRecipe(b, scalar, x) : kRecipe(b, x, scalar)};
}

// The condition may be a vector, with one element for each row.
ValueIds where(const Call& call) {
  Builder& b = call.builder();
  ValueId condition = b.cast(call.in(0), DType::kBool);
  if (b.rank(condition) < 2) {
    condition = reshape_by_rule(b, {condition, call.in(1)}, [](Shapes shapes) {
      Shape shape = shapes[0];
      while (shape.rank() < shapes[1].rank()) shape.push_back(1);
      return shape;
    });
  }
  return {b.select(condition, call.in(1), call.in(2))};
}

template <int kValue>
ValueIds filled_like(const Call& call) {
  Builder& b = call.builder();
  return {full_like(b, call.in(0), b.scalar(b.type(call.in(0)), kValue))};
}

ValueIds cast(const Call& call) {
  call.require("dtype");
  return {stored_as(call.builder(), call.in(0), type_named(call, "dtype"))};
}

ValueIds cast_alike(const Call& call) {
  Builder& b = call.builder();
  DType common = b.type(call.in(0));
  for (size_t i = 0; i < call.inputs().size(); ++i) {
    const DType type = b.type(call.in(i));
    if ((element_size(type) > element_size(common)) != call.flag("cast_narrow") && is_real(type)) common = type;
  }
  ValueIds results;
  for (const ValueId x : call.inputs()) results.push_back(is_real(b.type(x)) ? b.cast(x, common) : x);
  return results;
}

// No axes means all of them, even with `exclude`.
ValueId reduced(const Call& call, Reduction reduction, ValueId x, std::string_view attribute = "axis") {
  Builder& b = call.builder();
  const Shape listed = int_list(call, attribute);
  const auto the_others = [listed](int rank) {
    Shape others;
    for (int axis = 0; axis < rank; ++axis) {
      if (std::ranges::none_of(listed, [&](int64_t kept) { return normalized_axis(kept, rank) == axis; }))
        others.push_back(axis);
    }
    return others;
  };
  const ValueId axes = listed.rank() == 0     ? kNoValue
                       : call.flag("exclude") ? list_by_rank(b, x, the_others)
                                              : b.ints(listed);
  return at_least_vector(b, reduce(b, reduction, x, axes, call.flag("keepdims")));
}

template <Reduction kReduction>
ValueIds reduction(const Call& call) {
  return {reduced(call, kReduction, call.in(0))};
}

template <Reduction kReduction>
ValueIds reduction_of_numbers(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId neutral = b.scalar(b.type(x), kReduction == Reduction::kProduct ? 1 : 0);
  return {reduced(call, kReduction, b.select(not_a_number(b, x), neutral, x))};
}

ValueIds norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t order = call.integer("ord", 2);
  if (order != 1 && order != 2) invalid("its ord is ", order, ", but must be 1 or 2");
  const ValueId x = call.in(0);
  const ValueId sum = reduced(call, Reduction::kSum, order == 1 ? absolute(b, x) : square(b, x));
  return {stored_as(b, order == 1 ? sum : b.unary(Curve::kSqrt, sum), type_named(call, "out_dtype", b.type(x)))};
}

ValueIds mean_and_variance(const Call& call) {
  Builder& b = call.builder();
  const ValueId axes = is_given(call, "axes") ? b.ints(int_list(call, "axes")) : kNoValue;
  const ValueId deviation = b.binary(kSubtract, call.in(0), reduce(b, Reduction::kMean, call.in(0), axes));
  return {reduced(call, Reduction::kMean, call.in(0), "axes"),
          reduced(call, Reduction::kMean, square(b, deviation), "axes")};
}

// With an axis of None, an operator works on all the elements as one vector.
struct Along {
  ValueId x;
  int64_t axis;

  Along(const Call& call, std::optional<int64_t> fallback) {
    const std::optional<int64_t> given = call.has("axis") ? optional_integer(call, "axis") : fallback;
    x = given ? call.in(0) : call.builder().reshape(call.in(0), call.builder().ints({-1}));
    axis = checked_axis(given.value_or(0));
  }
};

ValueIds cumulative_sum(const Call& call) {
  Builder& b = call.builder();
  const Along along(call, std::nullopt);
  const ValueId x = b.cast(along.x, computed_type(type_named(call, "dtype", b.type(along.x))));
  return {b.add<CumulativeOp>({x, b.ints({along.axis})}, false, false)};
}

template <bool kLargest>
ValueIds arg_best(const Call& call) {
  Builder& b = call.builder();
  const Along along(call, std::nullopt);
  ValueId places = b.add<ArgBestOp>({along.x}, ArgBestOp::Attributes{along.axis, kLargest, call.flag("keepdims")});
  if (!is_given(call, "axis") && call.flag("keepdims"))
    places = b.reshape(places, list_by_rank(b, call.in(0), [](int rank) { return Shape::filled(rank, 1); }));
  return {at_least_vector(b, b.cast(places, b.type(along.x)))};
}

ValueIds argmax_channel(const Call& call) {
  Builder& b = call.builder();
  const ValueId places = b.add<ArgBestOp>({call.in(0)}, ArgBestOp::Attributes{.axis = 1, .keep_dims = false});
  return {b.cast(places, b.type(call.in(0)))};
}

// Values and places. A k below 1 takes all.
ValueIds best_along(const Call& call, const Along& along, int64_t k, bool ascending_by_default) {
  Builder& b = call.builder();
  const ValueId count = k > 0 ? b.ints({k}) : b.dim_of(along.x, along.axis);
  return b.add_node(std::make_shared<TopKOp>(along.axis, !call.flag("is_ascend", ascending_by_default)),
                    {along.x, count}, 2);
}

ValueIds top_k(const Call& call) {
  enum class Result : uint8_t { kIndices, kValues, kBoth, kMask };
  Builder& b = call.builder();
  const Along along(call, -1);
  const ValueIds best = best_along(call, along, call.integer("k", 1), false);
  const auto result = call.choice<Result>("ret_typ", {"indices", "value", "both", "mask"});
  if (result == Result::kValues) return {best[0]};
  if (result != Result::kMask) {
    const ValueId places = stored_as(b, best[1], type_named(call, "dtype"));
    return result == Result::kBoth ? ValueIds{best[0], places} : ValueIds{places};
  }
  const ValueId zeros = full_like(b, along.x, b.scalar(b.type(along.x), 0));
  const ValueId ones = full_like(b, best[1], b.scalar(b.type(along.x), 1));
  const ValueId mask = b.add<ScatterOp>({zeros, best[1], ones}, std::optional(along.axis), ScatterMode::kReplace);
  return {along.x == call.in(0) ? mask : b.reshape(mask, b.shape_of(call.in(0)))};
}

ValueIds sort(const Call& call) { return {best_along(call, Along(call, -1), 0, true)[0]}; }

ValueIds argsort(const Call& call) {
  return {stored_as(call.builder(), best_along(call, Along(call, -1), 0, true)[1], type_named(call, "dtype"))};
}

// Operators on equal shapes broadcast too: that is how a state of zeros finds its batch size.
constexpr Operator kElementwiseTable[] = {
    {"Activation", activation},
    {"BlockGrad", unchanged},
    {"Cast", cast},
    {"Dropout", dropout},
    {"LeakyReLU", leaky_relu},
    {"LinearRegressionOutput", unchanged},
    {"LogisticRegressionOutput", curve<Curve::kSigmoid>},
    {"MAERegressionOutput", unchanged},
    {"MakeLoss", unchanged},
    {"SVMOutput", unchanged},
    {"_contrib_gradientmultiplier", unchanged},
    {"_copy", unchanged},
    {"_div_scalar", with_scalar<plain<kDivide>>},
    {"_equal", of_two<plain<kEqual>>},
    {"_equal_scalar", with_scalar<plain<kEqual>>},
    {"_grad_add", binary<kAdd>},
    {"_greater", of_two<plain<kLess, true>>},
    {"_greater_equal", of_two<plain<kLessOrEqual, true>>},
    {"_greater_equal_scalar", with_scalar<plain<kLessOrEqual, true>>},
    {"_greater_scalar", with_scalar<plain<kLess, true>>},
    {"_hypot", of_two<hypotenuse>},
    {"_hypot_scalar", with_scalar<hypotenuse>},
    {"_identity_with_attr_like_rhs", unchanged},
    {"_lesser", of_two<plain<kLess>>},
    {"_lesser_equal", of_two<plain<kLessOrEqual>>},
    {"_lesser_equal_scalar", with_scalar<plain<kLessOrEqual>>},
    {"_lesser_scalar", with_scalar<plain<kLess>>},
    {"_logical_and", of_two<logical<kBitAnd>>},
    {"_logical_and_scalar", with_scalar<logical<kBitAnd>>},
    {"_logical_or", of_two<logical<kBitOr>>},
    {"_logical_or_scalar", with_scalar<logical<kBitOr>>},
    {"_logical_xor", of_two<logical<kBitXor>>},
    {"_logical_xor_scalar", with_scalar<logical<kBitXor>>},
    {"_maximum", binary<kMax>},
    {"_maximum_scalar", with_scalar<plain<kMax>>},
    {"_minimum", binary<kMin>},
    {"_minimum_scalar", with_scalar<plain<kMin>>},
    {"_minus_scalar", with_scalar<plain<kSubtract>>},
    {"_mod", of_two<modulo>},
    {"_mod_scalar", with_scalar<modulo>},
    {"_mul_scalar", with_scalar<plain<kMultiply>>},
    {"_not_equal", of_two<differs>},
    {"_not_equal_scalar", with_scalar<differs>},
    {"_np_cumsum", cumulative_sum},
    {"_plus_scalar", with_scalar<plain<kAdd>>},
    {"_power", of_two<power>},
    {"_power_scalar", with_scalar<power>},
    {"_rdiv_scalar", with_scalar<plain<kDivide>, true>},
    {"_rminus_scalar", with_scalar<plain<kSubtract>, true>},
    {"_rmod_scalar", with_scalar<modulo, true>},
    {"_rpower_scalar", with_scalar<power, true>},
    {"abs", of_one<absolute>},
    {"add_n", variadic<kAdd>},
    {"amp_cast",
     [](const Call& call) { return is_real(call.builder().type(call.in(0))) ? cast(call) : unchanged(call); }},
    {"amp_multicast", cast_alike},
    {"arccos", INLAY_MATH(std::acos(x))},
    {"arccosh", INLAY_MATH(std::acosh(x))},
    {"arcsin", INLAY_MATH(std::asin(x))},
    {"arcsinh", INLAY_MATH(std::asinh(x))},
    {"arctan", INLAY_MATH(std::atan(x))},
    {"arctanh", INLAY_MATH(std::atanh(x))},
    {"argmax", arg_best<true>},
    {"argmax_channel", argmax_channel},
    {"argmin", arg_best<false>},
    {"argsort", argsort},
    {"broadcast_add", binary<kAdd>},
    {"broadcast_div", binary<kDivide>},
    {"broadcast_equal", of_two<plain<kEqual>>},
    {"broadcast_greater", of_two<plain<kLess, true>>},
    {"broadcast_greater_equal", of_two<plain<kLessOrEqual, true>>},
    {"broadcast_hypot", of_two<hypotenuse>},
    {"broadcast_lesser", of_two<plain<kLess>>},
    {"broadcast_lesser_equal", of_two<plain<kLessOrEqual>>},
    {"broadcast_logical_and", of_two<logical<kBitAnd>>},
    {"broadcast_logical_or", of_two<logical<kBitOr>>},
    {"broadcast_logical_xor", of_two<logical<kBitXor>>},
    {"broadcast_maximum", binary<kMax>},
    {"broadcast_minimum", binary<kMin>},
    {"broadcast_mod", of_two<modulo>},
    {"broadcast_mul", binary<kMultiply>},
    {"broadcast_not_equal", of_two<differs>},
    {"broadcast_power", of_two<power>},
    {"broadcast_sub", binary<kSubtract>},
    {"cbrt", INLAY_MATH(std::cbrt(x))},
    {"ceil", INLAY_MATH(std::ceil(x))},
    {"clip", clip},
    {"cos", INLAY_MATH(std::cos(x))},
    {"cosh", INLAY_MATH(std::cosh(x))},
    {"degrees", INLAY_MATH(x / std::numbers::pi * 180)},
    {"elemwise_add", binary<kAdd>},
    {"elemwise_div", binary<kDivide>},
    {"elemwise_mul", binary<kMultiply>},
    {"elemwise_sub", binary<kSubtract>},
    {"erf", curve<Curve::kErf>},
    {"erfinv", INLAY_MATH(inverse_erf(x))},
    {"exp", curve<Curve::kExp>},
    {"expm1", INLAY_MATH(std::expm1(x))},
    {"fix", INLAY_MATH(std::trunc(x))},
    {"floor", INLAY_MATH(std::floor(x))},
    {"gamma", INLAY_MATH(std::tgamma(x))},
    {"gammaln", INLAY_MATH(log_gamma(x))},
    {"hard_sigmoid",
     [](const Call& call) {
       return apply(call, Curve::kHardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F));
     }},
    {"log", curve<Curve::kLog>},
    {"log10", INLAY_MATH(std::log10(x))},
    {"log1p", INLAY_MATH(std::log1p(x))},
    {"log2", INLAY_MATH(std::log2(x))},
    {"logical_not", of_one<is_zero>},
    {"make_loss", unchanged},
    {"max", reduction<Reduction::kMax>},
    {"mean", reduction<Reduction::kMean>},
    {"min", reduction<Reduction::kMin>},
    {"moments", mean_and_variance},
    {"nanprod", reduction_of_numbers<Reduction::kProduct>},
    {"nansum", reduction_of_numbers<Reduction::kSum>},
    {"negative", of_one<negate>},
    {"norm", norm},
    {"ones_like", filled_like<1>},
    {"prod", reduction<Reduction::kProduct>},
    {"radians", INLAY_MATH(x / 180 * std::numbers::pi)},
    {"rcbrt", INLAY_MATH(1 / std::cbrt(x))},
    {"reciprocal", curve<Curve::kReciprocal>},
    {"relu", of_one<relu>},
    {"rint", INLAY_MATH(x - std::floor(x) <= 0.5 ? std::floor(x) : std::ceil(x))},
    {"round", INLAY_MATH(std::round(x))},
    {"rsqrt", of_one<reciprocal_root>},
    {"sigmoid", curve<Curve::kSigmoid>},
    {"sign", of_one<sign>},
    {"sin", INLAY_MATH(std::sin(x))},
    {"sinh", INLAY_MATH(std::sinh(x))},
    {"smooth_l1", smooth_l1},
    {"softsign", curve<Curve::kSoftsign>},
    {"sort", sort},
    {"sqrt", curve<Curve::kSqrt>},
    {"square", of_one<square>},
    {"sum", reduction<Reduction::kSum>},
    {"tan", INLAY_MATH(std::tan(x))},
    {"tanh", curve<Curve::kTanh>},
    {"topk", top_k},
    {"trunc", INLAY_MATH(std::trunc(x))},
    {"where", where},
    {"zeros_like", filled_like<0>},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseTable; }

}  // namespace inlay::mxnet
