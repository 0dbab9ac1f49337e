// MXNet's products of matrices.
#include "formats/mxnet/families.h"
#include "formats/mxnet/shapes.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

// The last axis of the left meets the first of the right. Transposing one of them takes its other end instead.
ValueIds dot(const Call& call) {
  Builder& b = call.builder();
  const bool left_first = call.flag("transpose_a");
  const bool right_first = !call.flag("transpose_b");
  const auto outer_axes = [](const Shape& shape, bool first) {
    if (shape.rank() < 1) invalid("its inputs need at least one axis");
    return first ? shape.slice(1, shape.rank()) : shape.slice(0, shape.rank() - 1);
  };
  const auto as_matrix = [&](ValueId x, bool first) {
    const auto rule = [outer_axes, first](Shapes shapes) {
      const int64_t outer = outer_axes(shapes[0], first).checked_count();
      return first ? Shape{shapes[0][0], outer} : Shape{outer, shapes[0].from_end(1)};
    };
    return b.rank(x) == 2 ? x : reshape_by_rule(b, {x}, rule, Shape::filled(2));
  };
  ValueId left = as_matrix(call.in(0), left_first);
  if (left_first) left = swap_last_axes(b, left);
  const ValueId right = as_matrix(call.in(1), right_first);
  const ValueId product = right_first ? matmul(b, left, right) : matmul_transposed(b, left, right);
  if (b.rank(call.in(0)) == 2 && b.rank(call.in(1)) == 2) return {product};
  return {reshape_by_rule(b, {product, call.in(0), call.in(1)}, [=](Shapes shapes) {
    return with_leading_ones(joined(outer_axes(shapes[1], left_first), outer_axes(shapes[2], right_first)), 1);
  })};
}

// The passes see a transpose best as a node of its own, which needs a known rank.
ValueIds batch_dot(const Call& call) {
  Builder& b = call.builder();
  const ValueId left = call.flag("transpose_a") ? swap_last_axes(b, call.in(0)) : call.in(0);
  const ValueId right = call.in(1);
  if (!call.flag("transpose_b")) return {matmul(b, left, right)};
  if (b.rank(right) < 0 || b.is_constant(right)) return {matmul_transposed(b, left, right)};
  return {matmul(b, left, swap_last_axes(b, right))};
}

template <bool kAdds>
ValueIds gemm(const Call& call) {
  if (call.integer("axis", -2) != -2) unsupported("only the axis -2 is supported");
  Builder& b = call.builder();
  const auto scaled = [&](ValueId x, std::string_view name) {
    return number(call, name, 1) == 1 ? x : b.with_scalar(kMultiply, x, number(call, name, 1));
  };
  const ValueId product = scaled(batch_dot(call)[0], "alpha");
  return {kAdds ? b.binary(kAdd, product, scaled(call.in(2), "beta")) : product};
}

constexpr Operator kProductTable[] = {
    {"_linalg_gemm", gemm<true>},
    {"_linalg_gemm2", gemm<false>},
    {"batch_dot", batch_dot},
    {"dot", dot},
};

}  // namespace

std::span<const Operator> product_operators() { return kProductTable; }

}  // namespace inlay::mxnet
