// MXNet's activations, arithmetic, comparisons and casts.
#include <numbers>

#include "formats/mxnet/families.h"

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
    {"negative", of_one<negate>},
    {"ones_like", filled_like<1>},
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
    {"sqrt", curve<Curve::kSqrt>},
    {"square", of_one<square>},
    {"tan", INLAY_MATH(std::tan(x))},
    {"tanh", curve<Curve::kTanh>},
    {"trunc", INLAY_MATH(std::trunc(x))},
    {"where", where},
    {"zeros_like", filled_like<0>},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseTable; }

}  // namespace inlay::mxnet
