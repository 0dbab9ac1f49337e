// ONNX's element-wise operators.
#include <cfloat>
#include <cmath>

#include "formats/converters.h"
#include "formats/onnx/operators.h"
#include "ops/reshape.h"

namespace inlay::onnx {
namespace {

using enum Binary;

ValueIds mean(const Call& call) {
  return {call.builder().with_scalar(kDivide, variadic<kAdd>(call)[0], static_cast<double>(call.inputs().size()))};
}

ValueIds erf(const Call& call) {
  return is_real(call.builder().type(call.in(0)))
             ? apply(call, Curve::kErf)
             : ValueIds{math(call.builder(), call.in(0), [](double x) { return std::erf(x); })};
}

ValueIds clip(const Call& call) {
  if (call.opset() < 11) return apply(call, Curve::kClamp, call.real("min", -FLT_MAX), call.real("max", FLT_MAX));
  return {clipped(call.builder(), call.in(0), call.optional(1), call.optional(2))};
}

ValueIds celu(const Call& call) {
  Builder& b = call.builder();
  const float alpha = call.real("alpha", 1);
  return {b.unary({Curve::kElu, 1, alpha}, b.with_scalar(kDivide, call.in(0), alpha))};
}

ValueIds shrink(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  const ValueId x = is_real(type) ? call.in(0) : b.cast(call.in(0), DType::kFloat64);
  const float bias = call.real("bias", 0);
  const float limit = call.real("lambd", 0.5F);
  const ValueId above = b.binary(kLess, b.scalar(b.type(x), limit), x);
  const ValueId upper = b.select(above, b.with_scalar(kSubtract, x, bias), b.scalar(b.type(x), 0));
  const ValueId below = b.with_scalar(kLess, x, -limit);
  return {b.cast(b.select(below, b.with_scalar(kAdd, x, bias), upper), type)};
}

ValueIds cast(const Call& call) {
  return {stored_as(call.builder(), call.in(0), static_cast<DType>(call.integer("to")))};
}

ValueIds bit_cast(const Call& call) {
  const DType to = type_named(call, "to", DType::kUnknown);
  Expr x = input(call, 0);
  if (element_size(to) == 2 && x.type() == DType::kFloat32) {
    // Only a value that was just widened still shows which of the 16-bit floats it was.
    const Node* widening = call.builder().graph().made_by<CastOp>(x.id());
    if (widening == nullptr) unsupported("the bits of a computed 16-bit float are not supported");
    x = x.with(widening->inputs[0]);
  }
  return {x.through<BitCastOp>(to).cast(computed_type(to)).id()};
}

Expr gelu_of(const Call& call) {
  return input(call, 0).apply(call.choice("approximate", {"none", "tanh"}) == 0 ? Curve::kGelu : Curve::kGeluTanh);
}

// Dropping is for training. A switch that is known only at run time becomes a branch whose one side is the refusal.
ValueId unless_dropping(const Call& call) {
  constexpr const char* kRefusal = "training mode is not supported. Export the model for inference";
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  if (call.optional(2) == kNoValue || b.number(call.in(2)) == 0) return x;
  const ValueId drops =
      call.optional(1) == kNoValue ? call.in(2) : b.binary(kBitAnd, call.in(2), b.cast(call.in(1), DType::kBool));
  if (b.number(drops) == 0 || b.number(call.optional(1)) == 0) return x;
  if (b.is_constant(drops)) unsupported(kRefusal);
  return refuse_if(b, drops, true, kRefusal, x);
}

ValueIds dropout(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = unless_dropping(call);
  if (call.output_count() < 2) return {x};
  return {x, full_like(b, x, b.scalar(call.opset() < 10 ? b.type(x) : DType::kBool, 1))};
}

constexpr Operator kElementwiseTable[] = {
    {"Abs", of_one<absolute>},
    {"Acos", INLAY_MATH(std::acos(x))},
    {"Acosh", INLAY_MATH(std::acosh(x))},
    {"Add", binary<kAdd>},
    {"And", binary<kBitAnd>},
    {"Asin", INLAY_MATH(std::asin(x))},
    {"Asinh", INLAY_MATH(std::asinh(x))},
    {"Atan", INLAY_MATH(std::atan(x))},
    {"Atanh", INLAY_MATH(std::atanh(x))},
    {"BitCast", bit_cast},
    {"BitShift",
     [](const Call& call) {
       return call.choice("direction", {"LEFT", "RIGHT"}) == 0 ? binary<kShiftLeft>(call) : binary<kShiftRight>(call);
     }},
    {"BitwiseAnd", binary<kBitAnd>},
    {"BitwiseNot", of_one<bitwise_not>},
    {"BitwiseOr", binary<kBitOr>},
    {"BitwiseXor", binary<kBitXor>},
    {"Cast", cast},
    {"CastLike", cast_like<Call>},
    {"Ceil", INLAY_MATH(std::ceil(x))},
    {"Celu", celu},
    {"Clip", clip},
    {"Cos", INLAY_MATH(std::cos(x))},
    {"Cosh", INLAY_MATH(std::cosh(x))},
    {"Div", binary<kDivide>},
    {"Dropout", dropout},
    {"Elu", [](const Call& call) { return apply(call, Curve::kElu, call.real("alpha", 1), 1); }},
    {"Equal", binary<kEqual>},
    {"Erf", erf},
    {"Exp", curve<Curve::kExp>},
    {"Expm1", INLAY_MATH(std::expm1(x))},
    {"Floor", INLAY_MATH(std::floor(x))},
    {"GeGLU", [](const Call& call) { return ids_of({gelu_of(call) * input(call, 1)}); }},
    {"Gelu", [](const Call& call) { return ids_of({gelu_of(call)}); }},
    {"Greater", swapped<kLess>},
    {"GreaterOrEqual", swapped<kLessOrEqual>},
    {"HardSigmoid",
     [](const Call& call) {
       return apply(call, Curve::kHardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F));
     }},
    {"HardSwish", [](const Call& call) { return apply(call, Curve::kHardSwish, 1.0F / 6, 0.5F); }},
    {"Identity", [](const Call& call) { return ValueIds{call.in(0)}; }},
    {"IsInf", is_infinite<Call>},
    {"IsNaN", of_one<not_a_number>},
    {"LeakyRelu", [](const Call& call) { return apply(call, Curve::kLeakyRelu, call.real("alpha", 0.01F)); }},
    {"Less", binary<kLess>},
    {"LessOrEqual", binary<kLessOrEqual>},
    {"Log", curve<Curve::kLog>},
    {"Log1p", INLAY_MATH(std::log1p(x))},
    {"Max", variadic<kMax>},
    {"Mean", mean},
    {"Min", variadic<kMin>},
    {"Mish", mish<Call>},
    {"Mod", [](const Call& call) { return call.flag("fmod") ? binary<kRemainder>(call) : binary<kModulo>(call); }},
    {"Mul", binary<kMultiply>},
    {"Neg", of_one<negate>},
    {"Not", of_one<logical_not>},
    {"Or", binary<kBitOr>},
    {"PRelu", binary<kPrelu>},
    {"Pow", of_two<power>},
    {"Reciprocal", curve<Curve::kReciprocal>},
    {"Relu", of_one<relu>},
    {"Round", INLAY_MATH(std::nearbyint(x))},
    {"Selu",
     [](const Call& call) {
       return apply(call, Curve::kElu, call.real("alpha", 1.67326319F), call.real("gamma", 1.05070102F));
     }},
    {"Shrink", shrink},
    {"Sigmoid", curve<Curve::kSigmoid>},
    {"Sign", of_one<sign>},
    {"Sin", INLAY_MATH(std::sin(x))},
    {"Sinh", INLAY_MATH(std::sinh(x))},
    {"Softplus", curve<Curve::kSoftplus>},
    {"Softsign", curve<Curve::kSoftsign>},
    {"Sqrt", curve<Curve::kSqrt>},
    {"Sub", binary<kSubtract>},
    {"Sum", variadic<kAdd>},
    {"SwiGLU",
     [](const Call& call) {
       return ids_of({input(call, 0).apply(Curve::kSwish, call.real("alpha", 1)) * input(call, 1)});
     }},
    {"Swish", [](const Call& call) { return apply(call, Curve::kSwish, call.real("alpha", 1)); }},
    {"Tan", INLAY_MATH(std::tan(x))},
    {"Tanh", curve<Curve::kTanh>},
    {"ThresholdedRelu", [](const Call& call) { return apply(call, Curve::kThreshold, call.real("alpha", 1)); }},
    {"Where", [](const Call& call) { return ValueIds{call.builder().select(call.in(0), call.in(1), call.in(2))}; }},
    {"Xor", binary<kBitXor>},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseTable; }

}  // namespace inlay::onnx
