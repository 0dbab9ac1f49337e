// TensorFlow's element-wise operators.
#include "formats/converters.h"
#include "formats/tensorflow/operators.h"
#include "ops/rearrange.h"

namespace inlay::tensorflow {
namespace {

using enum Binary;

ValueId inverse_root(Builder& b, ValueId x) { return b.unary(Curve::kReciprocal, b.unary(Curve::kSqrt, x)); }
ValueId erfc(Builder& b, ValueId x) { return math(b, x, complementary_erf); }
ValueId relu6(Builder& b, ValueId x) { return clipped(b, x, b.scalar(b.type(x), 0), b.scalar(b.type(x), 6)); }
ValueId is_finite(Builder& b, ValueId x) { return b.with_scalar(kLess, absolute(b, x), kInfinity); }
ValueId is_infinite(Builder& b, ValueId x) { return b.with_scalar(kEqual, absolute(b, x), kInfinity); }

ValueId not_equal(Builder& b, ValueId x, ValueId y) { return logical_not(b, b.binary(kEqual, x, y)); }
ValueId squared_difference(Builder& b, ValueId x, ValueId y) { return square(b, b.binary(kSubtract, x, y)); }

ValueId truncated_quotient(Builder& b, ValueId x, ValueId y) {
  const ValueId quotient = b.binary(kDivide, x, y);
  return is_real(b.type(x)) ? math(b, quotient, [](double number) { return std::trunc(number); }) : quotient;
}

// Gives 0 wherever input `kGuard` is 0.
template <Binary kKind, size_t kGuard>
ValueIds guarded(const Call& call, ValueId right) {
  Builder& b = call.builder();
  const ValueId result = b.binary(kKind, call.in(0), right);
  return {b.select(b.with_scalar(kEqual, call.in(kGuard), 0), b.scalar(b.type(result), 0), result)};
}

template <Binary kKind, size_t kGuard>
ValueIds guarded(const Call& call) {
  return guarded<kKind, kGuard>(call, call.in(1));
}

ValueIds times_log(const Call& call) {
  return guarded<kMultiply, 0>(call, call.builder().unary(Curve::kLog, call.in(1)));
}

ValueIds times_log1p(const Call& call) {
  return guarded<kMultiply, 0>(call, math(call.builder(), call.in(1), [](double y) { return std::log1p(y); }));
}

// A count beyond the type's width is clamped to it.
template <Binary kKind>
ValueIds shift(const Call& call) {
  Builder& b = call.builder();
  const auto most = static_cast<double>(8 * element_size(b.type(call.in(0))) - 1);
  return {b.binary(kKind, call.in(0), b.with_scalar(kMin, relu(b, call.in(1)), most))};
}

ValueIds approximately_equal(const Call& call) {
  Builder& b = call.builder();
  return {
      b.with_scalar(kLess, absolute(b, b.binary(kSubtract, call.in(0), call.in(1))), call.real("tolerance", 1e-5F))};
}

ValueIds clip_by_value(const Call& call) {
  Builder& b = call.builder();
  return {b.binary(kMax, b.binary(kMin, call.in(0), call.in(2)), call.in(1))};
}

// The first Select lines its condition up with the values' first axes, not their last.
ValueIds select_rows(const Call& call) {
  Builder& b = call.builder();
  ValueId condition = call.in(0);
  const ValueId ranked = b.rank(call.in(1)) >= 0 ? call.in(1) : call.in(2);
  if (b.rank(condition) < 0 || (b.rank(condition) == 1 && b.rank(ranked) != 1)) {
    const ValueId missing = b.unsqueeze(b.binary(kSubtract, b.rank_of(ranked), b.rank_of(condition)), {0});
    condition = b.reshape(condition, b.concat({b.shape_of(condition), b.add<ExpandOp>({b.ints({1}), missing})}, 0));
  }
  return {b.select(condition, call.in(1), call.in(2))};
}

// Rounds to one of 2^bits levels, after moving the range so that zero is one of them.
ValueId fake_quantized(const Call& call, ValueId low, ValueId high) {
  Builder& b = call.builder();
  const int64_t bits = call.integer("num_bits", 8);
  if (bits < 2 || bits > 16) invalid("its num_bits is ", bits, ", but must lie between 2 and 16");
  const ValueId first = b.scalar(DType::kFloat32, call.flag("narrow_range") ? 1 : 0);
  const ValueId last = b.scalar(DType::kFloat32, (1 << bits) - 1);
  const auto rounded = [&](ValueId x) {
    return math(b, b.with_scalar(kAdd, x, 0.5), [](double number) { return std::floor(number); });
  };
  const ValueId levels = b.binary(kSubtract, last, first);
  const ValueId width = b.binary(kSubtract, high, low);
  const ValueId step = b.binary(kDivide, width, levels);
  // An empty range gives zeros.
  const ValueId empty = b.with_scalar(kEqual, width, 0);
  const ValueId zero = b.scalar(DType::kFloat32, 0);
  const ValueId per_unit = b.select(empty, zero, b.binary(kDivide, levels, width));
  const ValueId zero_level =
      rounded(clipped(b, b.select(empty, zero, b.binary(kSubtract, first, b.binary(kDivide, low, step))), first, last));
  const ValueId least = b.binary(kMultiply, b.binary(kSubtract, first, zero_level), step);
  const ValueId most = b.binary(kMultiply, b.binary(kSubtract, last, zero_level), step);

  const ValueId above_least = b.binary(kSubtract, b.binary(kMax, b.binary(kMin, call.in(0), most), least), least);
  const ValueId level =
      b.binary(kSubtract, b.binary(kMultiply, above_least, per_unit), b.binary(kSubtract, zero_level, first));
  return b.binary(kMultiply, rounded(level), step);
}

ValueIds fake_quantize_by_attributes(const Call& call) {
  Builder& b = call.builder();
  return {fake_quantized(call, b.scalar(DType::kFloat32, call.real("min", -6)),
                         b.scalar(DType::kFloat32, call.real("max", 6)))};
}

ValueIds fake_quantize(const Call& call) { return {fake_quantized(call, call.in(1), call.in(2))}; }

constexpr Operator kElementwiseTable[] = {
    {"Abs", of_one<absolute>},
    {"Acos", INLAY_MATH(std::acos(x))},
    {"Acosh", INLAY_MATH(std::acosh(x))},
    {"Add", binary<kAdd>},
    {"AddN", variadic<kAdd>},
    {"AddV2", binary<kAdd>},
    {"ApproximateEqual", approximately_equal},
    {"Asin", INLAY_MATH(std::asin(x))},
    {"Asinh", INLAY_MATH(std::asinh(x))},
    {"Atan", INLAY_MATH(std::atan(x))},
    {"Atan2", binary<kAtan2>},
    {"Atanh", INLAY_MATH(std::atanh(x))},
    {"BitwiseAnd", binary<kBitAnd>},
    {"BitwiseOr", binary<kBitOr>},
    {"BitwiseXor", binary<kBitXor>},
    {"Cast", [](const Call& call) { return ValueIds{stored_as(call.builder(), call.in(0), call.type("DstT"))}; }},
    {"Ceil", INLAY_MATH(std::ceil(x))},
    {"ClipByValue", clip_by_value},
    {"Cos", INLAY_MATH(std::cos(x))},
    {"Cosh", INLAY_MATH(std::cosh(x))},
    {"Div", binary<kDivide>},
    {"DivNoNan", guarded<kDivide, 1>},
    {"Elu", [](const Call& call) { return apply(call, Curve::kElu, 1, 1); }},
    {"Equal", binary<kEqual>},
    {"Erf", curve<Curve::kErf>},
    {"Erfc", of_one<erfc>},
    {"Exp", curve<Curve::kExp>},
    {"Expm1", INLAY_MATH(std::expm1(x))},
    {"FakeQuantWithMinMaxArgs", fake_quantize_by_attributes},
    {"FakeQuantWithMinMaxVars", fake_quantize},
    {"FakeQuantWithMinMaxVarsPerChannel", fake_quantize},
    {"Floor", INLAY_MATH(std::floor(x))},
    {"FloorDiv", binary<kFloorDivide>},
    {"FloorMod", binary<kModulo>},
    {"Greater", swapped<kLess>},
    {"GreaterEqual", swapped<kLessOrEqual>},
    {"Inv", curve<Curve::kReciprocal>},
    {"Invert", of_one<bitwise_not>},
    {"IsFinite", of_one<is_finite>},
    {"IsInf", of_one<is_infinite>},
    {"IsNan", of_one<not_a_number>},
    {"LeakyRelu", [](const Call& call) { return apply(call, Curve::kLeakyRelu, call.real("alpha", 0.2F)); }},
    {"LeftShift", shift<kShiftLeft>},
    {"Less", binary<kLess>},
    {"LessEqual", binary<kLessOrEqual>},
    {"Log", curve<Curve::kLog>},
    {"Log1p", INLAY_MATH(std::log1p(x))},
    {"LogicalAnd", binary<kBitAnd>},
    {"LogicalNot", of_one<logical_not>},
    {"LogicalOr", binary<kBitOr>},
    {"Maximum", binary<kMax>},
    {"Minimum", binary<kMin>},
    {"Mod", binary<kRemainder>},
    {"Mul", binary<kMultiply>},
    {"MulNoNan", guarded<kMultiply, 1>},
    {"Neg", of_one<negate>},
    {"NotEqual", of_two<not_equal>},
    {"Pow", of_two<power>},
    {"RealDiv", binary<kDivide>},
    {"Reciprocal", curve<Curve::kReciprocal>},
    {"Relu", of_one<relu>},
    {"Relu6", of_one<relu6>},
    {"RightShift", shift<kShiftRight>},
    {"Rint", INLAY_MATH(std::nearbyint(x))},
    {"Round", INLAY_MATH(std::nearbyint(x))},
    {"Rsqrt", of_one<inverse_root>},
    {"Select", select_rows},
    {"SelectV2", direct<SelectOp>},
    {"Selu", [](const Call& call) { return apply(call, Curve::kElu, 1.67326319F, 1.05070102F); }},
    {"Sigmoid", curve<Curve::kSigmoid>},
    {"Sign", of_one<sign>},
    {"Sin", INLAY_MATH(std::sin(x))},
    {"Sinh", INLAY_MATH(std::sinh(x))},
    {"Softplus", curve<Curve::kSoftplus>},
    {"Softsign", curve<Curve::kSoftsign>},
    {"Sqrt", curve<Curve::kSqrt>},
    {"Square", of_one<square>},
    {"SquaredDifference", of_two<squared_difference>},
    {"Sub", binary<kSubtract>},
    {"Tan", INLAY_MATH(std::tan(x))},
    {"Tanh", curve<Curve::kTanh>},
    {"TruncateDiv", of_two<truncated_quotient>},
    {"TruncateMod", binary<kRemainder>},
    {"Xdivy", guarded<kDivide, 0>},
    {"Xlog1py", times_log1p},
    {"Xlogy", times_log},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseTable; }

}  // namespace inlay::tensorflow
