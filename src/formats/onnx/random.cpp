// ONNX's random operators.
#include "ops/random.h"

#include "formats/onnx/operators.h"

namespace inlay::onnx {
namespace {

Expr drawn(const Call& call, const Expr& shape, DType type, bool normal) {
  return shape.through<RandomOp>(
      RandomOp::Attributes{.type = computed_type(type),
                           .normal = normal,
                           .a = call.real(normal ? "mean" : "low", 0),
                           .b = call.real(normal ? "scale" : "high", 1),
                           .seed = call.has("seed") ? std::optional(call.real("seed")) : std::nullopt});
}

template <bool kNormal>
ValueIds random_tensor(const Call& call) {
  const Expr shape(call.builder(), call.builder().ints(call.required("shape").ints));
  return {drawn(call, shape, type_named(call, "dtype", DType::kFloat32), kNormal).id()};
}

template <bool kNormal>
ValueIds random_like(const Call& call) {
  return {drawn(call, input(call, 0).dims(), type_named(call, "dtype", input(call, 0).type()), kNormal).id()};
}

ValueIds bernoulli(const Call& call) {
  const Expr chance = input(call, 0);
  const Expr hits = drawn(call, chance.dims(), chance.type(), false) < chance;
  return {hits.cast(computed_type(type_named(call, "dtype", chance.type()))).id()};
}

ValueIds multinomial(const Call& call) {
  Builder& b = call.builder();
  const Expr logits = input(call, 0).of_rank(2).cast(DType::kFloat64);
  const Expr weights = (logits - logits.reduce(Reduction::kMax, 1)).apply(Curve::kExp);
  const Expr sums = operation<CumulativeOp>({weights, list_of(b, {1})}, false, false);
  const Expr shape = list_of(b, {logits.dim(0), positive(call, "sample_size", 1)});
  const Expr marks = drawn(call, shape, DType::kFloat64, false) * sums.slice(1, -1, kMaxSize);
  const Expr passed = (sums.unsqueeze({1}) <= marks.unsqueeze({2})).cast(type_named(call, "dtype", DType::kInt32));
  return {passed.reduce(Reduction::kSum, 2, false).id()};
}

constexpr Operator kRandomTable[] = {
    {"Bernoulli", bernoulli},
    {"Multinomial", multinomial},
    {"RandomNormal", random_tensor<true>},
    {"RandomNormalLike", random_like<true>},
    {"RandomUniform", random_tensor<false>},
    {"RandomUniformLike", random_like<false>},
};

}  // namespace

std::span<const Operator> random_operators() { return kRandomTable; }

}  // namespace inlay::onnx
