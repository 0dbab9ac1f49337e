// OpenVINO's element-wise operators.
#include "base/half.h"
#include "formats/converters.h"
#include "formats/openvino/operators.h"
#include "ops/quantize.h"
#include "ops/reshape.h"

namespace inlay::openvino {
namespace {

using enum Binary;

// PaddlePaddle's broadcasting lines the second operand up with the first from a given axis.
ValueId right_operand(const Call& call) {
  constexpr size_t kPaddle = 3;
  Builder& b = call.builder();
  ValueId y = call.in(1);
  if (call.choice("auto_broadcast", {"numpy", "none", "explicit", "pdpd"}) != kPaddle) return y;
  const int64_t axis = checked_axis(call.integer("auto_broadcast.axis", call.integer("axis", -1)));
  while (axis >= 0 && axis + known_rank(b, y) < known_rank(b, call.in(0))) y = b.unsqueeze(y, {-1});
  return y;
}

template <Binary kKind>
ValueIds arithmetic(const Call& call) {
  return {call.builder().binary(kKind, call.in(0), right_operand(call))};
}

template <Binary kKind>
ValueIds mirrored(const Call& call) {
  return {call.builder().binary(kKind, right_operand(call), call.in(0))};
}

template <Binary kKind, ValueId kThen(Builder&, ValueId)>
ValueIds followed_by(const Call& call) {
  return {kThen(call.builder(), arithmetic<kKind>(call)[0])};
}

ValueIds divide(const Call& call) {
  const bool floors = !is_real(call.builder().type(call.in(0))) && call.flag("m_pythondiv", true);
  return floors ? arithmetic<kFloorDivide>(call) : arithmetic<kDivide>(call);
}

// Converters write x / sqrt(y) as x * y^-0.5.
ValueIds raise(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId exponent = right_operand(call);
  if (is_real(b.type(x)) && b.number(exponent) == -0.5 && b.rank(exponent) <= b.rank(x))
    return {b.unary(Curve::kReciprocal, b.unary(Curve::kSqrt, x))};
  return {power(b, x, exponent)};
}

float constant_number(const Call& call, size_t input) {
  const std::optional<double> number = call.builder().number(call.in(input));
  if (!number) unsupported("its input ", input, " must be one constant number");
  return static_cast<float>(*number);
}

ValueIds clamp(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  const float low = call.real("min");
  const float high = call.real("max");
  if (is_real(type)) return apply(call, Curve::kClamp, low, high);
  return {clipped(b, call.in(0), b.scalar(type, std::ceil(low)), b.scalar(type, std::floor(high)))};
}

// A vector of slopes goes along the channels if it can, and otherwise along the last axis.
ValueIds prelu(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId slopes = call.in(1);
  if (b.number(slopes) && is_real(b.type(x))) return apply(call, Curve::kLeakyRelu, constant_number(call, 1));
  const bool per_channel = b.rank(slopes) == 1 && known_rank(b, x) > 1 && may_equal(b.shape(x)[1], b.shape(slopes)[0]);
  return {b.binary(kPrelu, x, per_channel ? along_axis(b, slopes, x, 1) : slopes)};
}

ValueId nearest_even(Builder& b, ValueId x) {
  return math(b, x, [](double number) { return std::nearbyint(number); });
}

ValueIds round(const Call& call) {
  if (call.choice("mode", {"half_to_even", "half_away_from_zero"}) == 0) return of_one<nearest_even>(call);
  return {math(call.builder(), call.in(0), [](double x) { return std::round(x); })};
}

struct ByteGrid {
  ValueId scale;
  ValueId zero;
  double offset;  // of the level nearest to 0
};

// The 256 levels between two inputs, if those are single numbers and 0 is a level. Bounds stored in 16 bits move a
// signed grid off 0 by up to 1/16 of a step. OpenVINO's integer layers ignore that, and so do we.
std::optional<ByteGrid> byte_grid(const Call& call, size_t first) {
  Builder& b = call.builder();
  const std::optional<double> low = b.number(call.in(first));
  const std::optional<double> high = b.number(call.in(first + 1));
  if (!low || !high || !(*low <= 0 && *high >= 0 && *high - *low > 1e-15)) return std::nullopt;
  const double scale = (*high - *low) / 255;
  const double zero = std::round(-*low / scale);
  const double miss = zero + *low / scale;
  const auto fits_16_bits = [](double bound) {
    return static_cast<float>(Float16(static_cast<float>(bound))) == bound;
  };
  const bool exact = std::abs(miss) < 1e-4;
  if (!exact && !(zero == 128 && std::abs(miss) <= 1.0 / 16 && fits_16_bits(*low) && fits_16_bits(*high)))
    return std::nullopt;
  return ByteGrid{b.scalar(DType::kFloat32, scale), b.scalar(DType::kUint8, zero), exact ? 0 : miss * scale};
}

ValueIds fake_quantize(const Call& call) {
  Builder& b = call.builder();
  const auto steps = static_cast<double>(checked_size(call.integer("levels")) - 1);
  if (steps < 1) invalid("it needs at least 2 levels");
  const ValueId x = call.in(0);
  if (steps == 255 && b.type(x) == DType::kFloat32 && !b.is_constant(x)) {
    const std::optional<ByteGrid> from = byte_grid(call, 1);
    const std::optional<ByteGrid> to = byte_grid(call, 3);
    if (from && to) {
      const ValueId centred = from->offset != 0 ? b.with_scalar(kSubtract, x, from->offset) : x;
      return {b.add<DequantizeOp>({b.add<QuantizeOp>({centred, from->scale, from->zero}), to->scale, to->zero})};
    }
  }
  const ValueId low = call.in(1);
  const ValueId high = call.in(2);
  const ValueId width = b.binary(kSubtract, high, low);
  const ValueId step = b.with_scalar(kDivide, b.binary(kSubtract, call.in(4), call.in(3)), steps);
  const auto value_at = [&](ValueId level) { return b.binary(kAdd, b.binary(kMultiply, level, step), call.in(3)); };
  const ValueId above_low = b.binary(kSubtract, x, low);
  if (!b.is_constant(x) && b.is_constant(width) && b.number(reduce(b, Reduction::kMin, width, kNoValue)) > 0) {
    const ValueId place = b.binary(kMultiply, above_low, b.binary(kDivide, b.scalar(b.type(x), steps), width));
    const ValueId limited = b.unary({Curve::kClamp, 0, static_cast<float>(steps)}, place);
    // Beside this a float32 has no room for a fraction, so two vector additions round.
    constexpr double kWhole = 1 << 23;
    if (b.type(x) != DType::kFloat32 || steps >= kWhole) return {value_at(nearest_even(b, limited))};
    return {value_at(b.with_scalar(kSubtract, b.with_scalar(kAdd, limited, kWhole), kWhole))};
  }
  // Equal bounds make a threshold.
  const ValueId inside =
      value_at(nearest_even(b, b.with_scalar(kMultiply, b.binary(kDivide, above_low, width), steps)));
  const ValueId upper = b.select(b.binary(kLess, b.binary(kMax, low, high), x), call.in(4), inside);
  return {b.select(b.binary(kLessOrEqual, x, b.binary(kMin, low, high)), call.in(3), upper)};
}

ValueId is_finite(Builder& b, ValueId x) { return b.with_scalar(kLess, absolute(b, x), kInfinity); }

constexpr Operator kElementwiseTable[] = {
    {"Abs", of_one<absolute>},
    {"Acos", INLAY_MATH(std::acos(x))},
    {"Acosh", INLAY_MATH(std::acosh(x))},
    {"Add", arithmetic<kAdd>},
    {"Asin", INLAY_MATH(std::asin(x))},
    {"Asinh", INLAY_MATH(std::asinh(x))},
    {"Atan", INLAY_MATH(std::atan(x))},
    {"Atanh", INLAY_MATH(std::atanh(x))},
    {"BitwiseAnd", arithmetic<kBitAnd>},
    {"BitwiseLeftShift", arithmetic<kShiftLeft>},
    {"BitwiseNot", of_one<bitwise_not>},
    {"BitwiseOr", arithmetic<kBitOr>},
    {"BitwiseRightShift", arithmetic<kShiftRight>},
    {"BitwiseXor", arithmetic<kBitXor>},
    {"Ceiling", INLAY_MATH(std::ceil(x))},
    {"Clamp", clamp},
    {"Convert",
     [](const Call& call) {
       return ValueIds{call.builder().cast(call.in(0), type_attribute(call, "destination_type"))};
     }},
    {"ConvertLike", cast_like<Call>},
    {"Cos", INLAY_MATH(std::cos(x))},
    {"Cosh", INLAY_MATH(std::cosh(x))},
    {"Divide", divide},
    {"Elu", [](const Call& call) { return apply(call, Curve::kElu, call.real("alpha"), 1); }},
    {"Equal", arithmetic<kEqual>},
    {"Erf", curve<Curve::kErf>},
    {"Exp", curve<Curve::kExp>},
    {"FakeQuantize", fake_quantize},
    {"Floor", INLAY_MATH(std::floor(x))},
    {"FloorMod", arithmetic<kModulo>},
    {"Gelu",
     [](const Call& call) {
       return apply(call, call.choice("approximation_mode", {"erf", "tanh"}) == 0 ? Curve::kGelu : Curve::kGeluTanh);
     }},
    {"Greater", mirrored<kLess>},
    {"GreaterEqual", mirrored<kLessOrEqual>},
    {"HSigmoid", [](const Call& call) { return apply(call, Curve::kHardSigmoid, 1.0F / 6, 0.5F); }},
    {"HSwish", [](const Call& call) { return apply(call, Curve::kHardSwish, 1.0F / 6, 0.5F); }},
    {"HardSigmoid",
     [](const Call& call) {
       return apply(call, Curve::kHardSigmoid, constant_number(call, 1), constant_number(call, 2));
     }},
    {"Identity", [](const Call& call) { return ValueIds{call.in(0)}; }},
    {"IsFinite", of_one<is_finite>},
    {"IsInf", is_infinite<Call>},
    {"IsNaN", of_one<not_a_number>},
    {"Less", arithmetic<kLess>},
    {"LessEqual", arithmetic<kLessOrEqual>},
    {"Log", curve<Curve::kLog>},
    {"LogicalAnd", arithmetic<kBitAnd>},
    {"LogicalNot", of_one<logical_not>},
    {"LogicalOr", arithmetic<kBitOr>},
    {"LogicalXor", arithmetic<kBitXor>},
    {"Maximum", arithmetic<kMax>},
    {"Minimum", arithmetic<kMin>},
    {"Mish", mish<Call>},
    {"Mod", arithmetic<kRemainder>},
    {"Multiply", arithmetic<kMultiply>},
    {"Negative", of_one<negate>},
    {"NotEqual", followed_by<kEqual, logical_not>},
    {"PReLU", prelu},
    {"PRelu", prelu},
    {"Power", raise},
    {"ReLU", of_one<relu>},
    {"Relu", of_one<relu>},
    {"Round", round},
    {"Select", [](const Call& call) { return ValueIds{call.builder().select(call.in(0), call.in(1), call.in(2))}; }},
    {"Selu",
     [](const Call& call) { return apply(call, Curve::kElu, constant_number(call, 1), constant_number(call, 2)); }},
    {"Sigmoid", curve<Curve::kSigmoid>},
    {"Sign", of_one<sign>},
    {"Sin", INLAY_MATH(std::sin(x))},
    {"Sinh", INLAY_MATH(std::sinh(x))},
    {"SoftPlus", curve<Curve::kSoftplus>},
    {"SoftSign", curve<Curve::kSoftsign>},
    {"Sqrt",
     [](const Call& call) {
       return ValueIds{power(call.builder(), call.in(0), call.builder().scalar(DType::kFloat32, 0.5))};
     }},
    {"SquaredDifference", followed_by<kSubtract, square>},
    {"Subtract", arithmetic<kSubtract>},
    {"Swish",
     [](const Call& call) {
       return apply(call, Curve::kSwish, call.optional(1) != kNoValue ? constant_number(call, 1) : 1);
     }},
    {"Tan", INLAY_MATH(std::tan(x))},
    {"Tanh", curve<Curve::kTanh>},
    {"Xor", arithmetic<kBitXor>},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseTable; }

}  // namespace inlay::openvino
