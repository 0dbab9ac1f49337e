// Converters that are the same in every format, as templates over the format's Call.
#pragma once

#include <cmath>

#include "formats/call.h"
#include "ops/recipes.h"

namespace inlay {

// An IR operator on the node's own inputs.
template <class Kind, class Call, class... Arguments>
ValueIds direct(const Call& call, const Arguments&... arguments) {
  return {call.builder().template add<Kind>(call.inputs(), arguments...)};
}

// A recipe of one or two values.
template <ValueId kRecipe(Builder&, ValueId), class Call>
ValueIds of_one(const Call& call) {
  return {kRecipe(call.builder(), call.in(0))};
}

template <ValueId kRecipe(Builder&, ValueId, ValueId), class Call>
ValueIds of_two(const Call& call) {
  return {kRecipe(call.builder(), call.in(0), call.in(1))};
}

inline ValueIds apply(const NodeCall& call, Curve curve, float a = 0, float b = 0) {
  return {call.builder().unary({curve, a, b}, call.in(0))};
}

template <Curve kCurve, class Call>
ValueIds curve(const Call& call) {
  return apply(call, kCurve);
}

// A converter for a function of the double x.
#define INLAY_MATH(expression)                                                                        \
  [](const Call& call) {                                                                              \
    return ValueIds{math(call.builder(), call.in(0), [](double x) -> double { return expression; })}; \
  }

template <Binary kKind, class Call>
ValueIds binary(const Call& call) {
  return {call.builder().binary(kKind, call.in(0), call.in(1))};
}

template <Binary kKind, class Call>
ValueIds swapped(const Call& call) {
  return {call.builder().binary(kKind, call.in(1), call.in(0))};
}

// Over any number of inputs.
template <Binary kKind, class Call>
ValueIds variadic(const Call& call) {
  ValueId result = call.in(0);
  for (size_t i = 1; i < call.inputs().size(); ++i) result = call.builder().binary(kKind, result, call.in(i));
  return {result};
}

template <class Call>
ValueIds mish(const Call& call) {
  Builder& b = call.builder();
  return {b.binary(Binary::kMultiply, call.in(0), b.unary(Curve::kTanh, b.unary(Curve::kSoftplus, call.in(0))))};
}

template <class Call>
ValueIds is_infinite(const Call& call) {
  using enum Binary;
  Builder& b = call.builder();
  // Nothing equals NaN, so it stands for a side that is not wanted.
  const ValueId positive = b.with_scalar(kEqual, call.in(0), call.flag("detect_positive", true) ? kInfinity : NAN);
  return {b.binary(kBitOr, positive,
                   b.with_scalar(kEqual, call.in(0), call.flag("detect_negative", true) ? -kInfinity : NAN))};
}

template <class Call>
ValueIds cast_like(const Call& call) {
  Builder& b = call.builder();
  // A constant of less than a byte has been widened, which must not pass for a cast to bytes.
  const ConstantPtr& like = b.graph().values[call.in(1)].constant;
  return {b.cast(call.in(0), like && packed_bits(like->stored_type) > 0 ? like->stored_type : b.type(call.in(1)))};
}

}  // namespace inlay
