// Exporters bracket the same formula in many ways, so activations are matched by algebra, not by a fixed tree: the node
// must be c * x * gate, where the gate's argument is the right polynomial in x.
#include <array>
#include <cmath>
#include <numbers>

#include "ops/recipes.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

constexpr int kDeepestTerm = 5;

// Coefficients from the constant up.
using Cubic = std::array<double, 4>;

// Within a few roundings of float32.
bool is_close(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

bool is_close(const Cubic& a, const Cubic& b) {
  return std::equal(a.begin(), a.end(), b.begin(), [](double x, double y) { return is_close(x, y); });
}

std::optional<Cubic> product(const Cubic& a, const Cubic& b) {
  Cubic result{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= result.size()) return std::nullopt;
      result[i + j] += a[i] * b[j];
    }
  }
  return result;
}

// The value as a polynomial in x.
std::optional<Cubic> expand(const Rewriter& r, ValueId value, ValueId x, int depth = 0) {
  if (value == x) return Cubic{0, 1, 0, 0};
  if (const std::optional<double> constant = r.scalar_beside(value, x)) return Cubic{*constant, 0, 0, 0};
  if (depth == kDeepestTerm) return std::nullopt;
  if (const ValueId root = r.argument_of(Curve::kSquare, value); root != kNoValue) {
    const std::optional<Cubic> inner = expand(r, root, x, depth + 1);
    return inner ? product(*inner, *inner) : std::nullopt;
  }
  if (const ValueId negated = r.argument_of(Curve::kNegate, value); negated != kNoValue) {
    const std::optional<Cubic> inner = expand(r, negated, x, depth + 1);
    return inner ? product(*inner, {-1, 0, 0, 0}) : std::nullopt;
  }
  const auto node = r.maker<BinaryOp>(value);
  if (!node) return std::nullopt;
  std::optional<Cubic> left = expand(r, node.inputs[0], x, depth + 1);
  const std::optional<Cubic> right = left ? expand(r, node.inputs[1], x, depth + 1) : std::nullopt;
  if (!left || !right) return std::nullopt;
  if (node.op->kind == Binary::kMultiply) return product(*left, *right);
  if (node.op->kind == Binary::kDivide && r.is_constant(node.inputs[1]))
    return product(*left, {1 / (*right)[0], 0, 0, 0});
  if (node.op->kind != Binary::kAdd) return std::nullopt;
  for (size_t i = 0; i < left->size(); ++i) (*left)[i] += (*right)[i];
  return left;
}

// The function f for which x * gate * coefficient is f(x).
std::optional<Activation> gated(const Rewriter& r, ValueId x, ValueId gate, double coefficient) {
  if (const auto math = r.maker<MathOp>(gate); math && math.op->function == complementary_erf) {
    const std::optional<Cubic> argument = expand(r, math.inputs[0], x);
    const bool is_gelu = argument && is_close(*argument, {0, -1 / std::numbers::sqrt2, 0, 0});
    return is_gelu && is_close(coefficient, 0.5) ? std::optional(Activation{Curve::kGelu, 0, 0}) : std::nullopt;
  }
  ValueId curved = gate;
  const auto sum = r.made_by(Binary::kAdd, gate);
  if (sum) {
    const size_t one = r.scalar_beside(sum.inputs[0], x) == 1 ? 0 : 1;
    if (r.scalar_beside(sum.inputs[one], x) != 1) return std::nullopt;
    curved = sum.inputs[1 - one];
  }
  const auto unary = r.maker<UnaryOp>(curved);
  const std::optional<Cubic> argument = unary ? expand(r, unary.inputs[0], x) : std::nullopt;
  if (!argument) return std::nullopt;
  const Activation inner = unary.op->activation;
  const auto [offset, slope, square, cube] = *argument;

  if (sum) {
    const double root = std::sqrt(2 / std::numbers::pi);
    if (!is_close(coefficient, 0.5)) return std::nullopt;
    if (inner.curve == Curve::kErf && is_close(*argument, {0, 1 / std::numbers::sqrt2, 0, 0}))
      return Activation{Curve::kGelu, 0, 0};
    if (inner.curve == Curve::kTanh && is_close(*argument, {0, root, 0, 0.044715 * root}))
      return Activation{Curve::kGeluTanh, 0, 0};
    return std::nullopt;
  }
  if (square != 0 || cube != 0) return std::nullopt;
  const auto with = [](Curve curve, double a, double b) {
    return Activation{curve, static_cast<float>(a), static_cast<float>(b)};
  };
  if (inner.curve == Curve::kClamp && inner.a == 0 && inner.b > 0 && is_close(coefficient * inner.b, 1)) {
    return with(Curve::kHardSwish, slope / inner.b, offset / inner.b);
  }
  if (!is_close(coefficient, 1)) return std::nullopt;
  if (inner.curve == Curve::kSigmoid && offset == 0) return with(Curve::kSwish, slope, 0);
  if (inner.curve == Curve::kHardSigmoid) return with(Curve::kHardSwish, slope * inner.a, offset * inner.a + inner.b);
  return std::nullopt;
}

// A value is each of these multiples in turn: itself, then what is under each scalar factor.
struct Multiple {
  ValueId of;
  double coefficient;
};

std::optional<Multiple> under_scalar(const Rewriter& r, Binary kind, const ValueIds& inputs, double coefficient) {
  if (kind != Binary::kMultiply && kind != Binary::kDivide) return std::nullopt;
  if (const std::optional<double> right = r.scalar_beside(inputs[1], inputs[0])) {
    return Multiple{inputs[0], kind == Binary::kMultiply ? coefficient * *right : coefficient / *right};
  }
  const std::optional<double> left = kind == Binary::kMultiply ? r.scalar_beside(inputs[0], inputs[1]) : std::nullopt;
  return left ? std::optional(Multiple{inputs[1], coefficient * *left}) : std::nullopt;
}

std::vector<Multiple> multiples(const Rewriter& r, ValueId value, double coefficient) {
  std::vector<Multiple> found{{value, coefficient}};
  while (found.size() < 3) {
    const auto node = r.maker<BinaryOp>(found.back().of);
    const auto next = node ? under_scalar(r, node.op->kind, node.inputs, found.back().coefficient) : std::nullopt;
    if (!next) break;
    found.push_back(*next);
  }
  return found;
}

ValueId gated_product(Rewriter& r, const ValueIds& factors, double coefficient) {
  for (const size_t side : {0, 1}) {
    for (const Multiple& x : multiples(r, factors[side], coefficient)) {
      for (const Multiple& gate : multiples(r, factors[1 - side], x.coefficient)) {
        if (const std::optional<Activation> function = gated(r, x.of, gate.of, gate.coefficient))
          return r.unary(*function, x.of);
      }
    }
  }
  return kNoValue;
}

// max(slope * x, x)
ValueId recognize_leaky_relu(Rewriter& r, const ValueIds& inputs) {
  for (const size_t side : {0, 1}) {
    for (const Multiple& x : multiples(r, inputs[side], 1)) {
      if (x.of == inputs[1 - side] && x.coefficient > 0 && x.coefficient < 1)
        return r.unary({Curve::kLeakyRelu, static_cast<float>(x.coefficient), 0}, x.of);
    }
  }
  return kNoValue;
}

// The argument, or kNoValue.
ValueId rectified(const Rewriter& r, ValueId value) {
  const auto unary = r.maker<UnaryOp>(value);
  const Activation function = unary ? unary.op->activation : kNoActivation;
  return function.curve == kRelu.curve && function.a == kRelu.a && function.b == kRelu.b ? unary.inputs[0] : kNoValue;
}

// The c for which the value is c * min(x, 0), or 0.
double negative_part_of(const Rewriter& r, ValueId value, ValueId x) {
  if (r.argument_of(Curve::kNegate, rectified(r, value)) == x) return -1;
  const auto difference = r.made_by(Binary::kSubtract, value);
  return difference && difference.inputs[0] == x && r.argument_of(Curve::kAbs, difference.inputs[1]) == x ? 2 : 0;
}

// relu(x) + slopes * min(x, 0)
ValueId recognize_prelu(Rewriter& r, ValueId positive, ValueId negative) {
  const ValueId x = rectified(r, positive);
  if (x == kNoValue) return kNoValue;
  for (const Multiple& term : multiples(r, negative, 1)) {
    const auto sloped = r.made_by(Binary::kMultiply, term.of);
    for (size_t side = 0; sloped && side < 2; ++side) {
      const double factor = term.coefficient * negative_part_of(r, sloped.inputs[1 - side], x);
      if (factor != 0 && r.is_constant(sloped.inputs[side]))
        return r.binary(Binary::kPrelu, x, r.with_scalar(Binary::kMultiply, sloped.inputs[side], factor));
    }
  }
  return kNoValue;
}

ValueId recognize_activation(Rewriter& r, Binary kind, const ValueIds& inputs) {
  if (kind == Binary::kMax) return recognize_leaky_relu(r, inputs);
  if (kind == Binary::kAdd) return recognize_prelu(r, inputs[0], inputs[1]);
  const std::optional<Multiple> scaled = under_scalar(r, kind, inputs, 1);
  if (!scaled) return kind == Binary::kMultiply ? gated_product(r, inputs, 1) : kNoValue;
  if (scaled->coefficient == 1) return scaled->of;  // what remains of a dropout
  const auto inner = r.made_by(Binary::kMultiply, scaled->of);
  return inner ? gated_product(r, inner.inputs, scaled->coefficient) : kNoValue;
}

// The argument of a mean over the last axis that keeps it, or kNoValue.
ValueId averaged_over_last(const Rewriter& r, ValueId value) {
  const auto mean = r.maker<ReduceOp>(value);
  if (!mean || mean.op->attributes.reduction != Reduction::kMean || !mean.op->attributes.keep_dims) return kNoValue;
  const std::optional<double> axis = r.number(mean.input(1));
  const int rank = r.rank(mean.inputs[0]);
  return axis == -1 || (rank > 0 && axis == rank - 1) ? mean.inputs[0] : kNoValue;
}

// The x of x - mean(x), or kNoValue.
ValueId centred_from(const Rewriter& r, ValueId value) {
  const auto difference = r.made_by(Binary::kSubtract, value);
  return difference && averaged_over_last(r, difference.inputs[1]) == difference.inputs[0] ? difference.inputs[0]
                                                                                           : kNoValue;
}

// The y of y^2, or kNoValue.
ValueId squared_in(const Rewriter& r, ValueId value) {
  const auto self_product = r.made_by(Binary::kMultiply, value);
  return self_product && self_product.inputs[0] == self_product.inputs[1] ? self_product.inputs[0]
                                                                          : r.argument_of(Curve::kSquare, value);
}

// Either mean(deviation^2), or mean(y^2) - mean(y)^2 where y is x or its deviation, which may be kept above 0.
bool is_variance_of(const Rewriter& r, ValueId value, ValueId x) {
  if (const auto floored = r.made_by(Binary::kMax, value); floored && r.scalar_beside(floored.inputs[1], x) == 0)
    value = floored.inputs[0];
  const auto difference = r.made_by(Binary::kSubtract, value);
  const ValueId y = squared_in(r, averaged_over_last(r, difference ? difference.inputs[0] : value));
  if (!difference) return centred_from(r, y) == x;
  return (y == x || centred_from(r, y) == x) && averaged_over_last(r, squared_in(r, difference.inputs[1])) == y;
}

// deviation / sqrt(mean(deviation^2) + epsilon), given the two sides of the division.
ValueId recognize_normalization(Rewriter& r, ValueId deviation, ValueId spread) {
  const auto sum = r.made_by(Binary::kAdd, r.argument_of(Curve::kSqrt, spread));
  if (!sum) return kNoValue;
  const size_t constant = r.is_constant(sum.inputs[0]) ? 0 : 1;
  const std::optional<double> epsilon = r.scalar_beside(sum.inputs[constant], deviation);
  if (!epsilon) return kNoValue;
  const ValueId variance = sum.inputs[1 - constant];
  const ValueId x = centred_from(r, deviation);
  const bool centred = x != kNoValue && is_variance_of(r, variance, x);
  if (!centred && squared_in(r, averaged_over_last(r, variance)) != deviation) return kNoValue;
  return r.add<NormalizeOp>({centred ? x : deviation},
                            NormalizeOp::Attributes{-1, static_cast<float>(*epsilon), centred});
}

// The y of 1 / y, or kNoValue.
ValueId inverted(const Rewriter& r, ValueId value) {
  const auto quotient = r.made_by(Binary::kDivide, value);
  if (quotient && r.scalar_beside(quotient.inputs[0], quotient.inputs[1]) == 1) return quotient.inputs[1];
  return r.argument_of(Curve::kReciprocal, value);
}

// deviation * factor, where the factor is 1 / spread, or that times a constant gain.
ValueId normalized_by_factor(Rewriter& r, ValueId deviation, ValueId factor) {
  const auto gained = r.made_by(Binary::kMultiply, factor);
  if (!gained) return recognize_normalization(r, deviation, inverted(r, factor));
  const size_t gain = r.is_constant(gained.inputs[0]) ? 0 : 1;
  if (!r.is_constant(gained.inputs[gain])) return kNoValue;
  const ValueId plain = recognize_normalization(r, deviation, inverted(r, gained.inputs[1 - gain]));
  return plain != kNoValue ? r.binary(Binary::kMultiply, plain, gained.inputs[gain]) : kNoValue;
}

// x * factor + (shift - mean(x) * factor), or with -mean(x) * factor + shift, or without a shift.
ValueId recognize_distributed_normalization(Rewriter& r, const ValueIds& terms) {
  const auto scaled = r.made_by(Binary::kMultiply, terms[0]);
  if (!scaled) return kNoValue;
  const auto difference = r.made_by(Binary::kSubtract, terms[1]);
  const auto sum = r.made_by(Binary::kAdd, terms[1]);
  const auto scaled_mean = r.made_by(Binary::kMultiply, difference ? difference.inputs[1]
                                                        : sum      ? sum.inputs[0]
                                                                   : terms[1]);
  if (!scaled_mean) return kNoValue;
  const ValueId mean = difference ? scaled_mean.inputs[0] : r.argument_of(Curve::kNegate, scaled_mean.inputs[0]);
  const ValueId x = scaled.inputs[0];
  const ValueId factor = scaled.inputs[1];
  if (scaled_mean.inputs[1] != factor || averaged_over_last(r, mean) != x) return kNoValue;
  const ValueId normalized = normalized_by_factor(r, r.binary(Binary::kSubtract, x, mean), factor);
  if (normalized == kNoValue || (!difference && !sum)) return normalized;
  return r.binary(Binary::kAdd, normalized, difference ? difference.inputs[0] : sum.inputs[1]);
}

// x < 0 ? slopes * x : x, with the comparison either way round.
ValueIds recognize_selected_prelu(Rewriter& r, const ValueIds& inputs) {
  const auto less = r.made_by(Binary::kLess, inputs[0]);
  for (size_t side = 0; less && side < 2; ++side) {
    const ValueId x = less.inputs[side];
    const auto sloped = r.made_by(Binary::kMultiply, inputs[1 + side]);
    if (!sloped || inputs[2 - side] != x || r.scalar_beside(less.inputs[1 - side], x) != 0) continue;
    if (sloped.inputs[0] == x || sloped.inputs[1] == x) {
      const ValueId slopes = sloped.inputs[sloped.inputs[0] == x ? 1 : 0];
      if (r.is_constant(slopes)) return {r.binary(Binary::kPrelu, x, slopes)};
    }
  }
  return {};
}

ValueIds recognize(Rewriter& r, const Node& node) {
  if (node.op->as<SelectOp>() != nullptr) return recognize_selected_prelu(r, node.inputs);
  const BinaryOp* op = node.op->as<BinaryOp>();
  if (op == nullptr || r.type(node.outputs[0]) != DType::kFloat32) return {};
  ValueId result = recognize_activation(r, op->kind, node.inputs);
  if (result == kNoValue && op->kind == Binary::kDivide)
    result = recognize_normalization(r, node.inputs[0], node.inputs[1]);
  for (size_t side = 0; side < 2 && result == kNoValue && op->kind == Binary::kMultiply; ++side) {
    result = normalized_by_factor(r, node.inputs[side], node.inputs[1 - side]);
  }
  if (result == kNoValue && op->kind == Binary::kAdd) result = recognize_distributed_normalization(r, node.inputs);
  return result != kNoValue ? ValueIds{result} : ValueIds{};
}

}  // namespace

void recognize_functions(Graph& graph, LoadContext& context) { Rewriter::apply(graph, context, recognize); }

}  // namespace inlay
