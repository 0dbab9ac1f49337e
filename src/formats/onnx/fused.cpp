// The fused operators that ONNX Runtime's optimiser leaves in a model. They are taken apart, for our own passes.
#include "formats/onnx/windows.h"

namespace inlay::onnx {
namespace {

template <Curve kCurve>
ValueIds biased_curve(const Call& call) {
  return {plus_any(input(call, 0), optional_input(call, 1)).apply(kCurve).id()};
}

template <bool kCentred>
ValueIds skip_layer_norm(const Call& call) {
  const Expr sum = plus_any(input(call, 0), optional_input(call, kCentred ? 4 : 3)) + input(call, 1);
  const float epsilon = call.real("epsilon", 1e-12F);
  const Expr y = normalized_from(sum, -1, epsilon, kCentred) * input(call, 2);
  const Moments of_sum = moments(call.builder(), sum.id(), call.builder().ints({-1}), kCentred);
  const Expr spread = (sum.with(of_sum.variance) + epsilon).apply(Curve::kSqrt);
  return ids_of({kCentred ? plus_any(y, optional_input(call, 3)) : y, kCentred ? sum.with(of_sum.mean) : spread * 0,
                 spread.apply(Curve::kReciprocal), sum});
}

ValueIds embed_layer_norm(const Call& call) {
  const Expr words = input(call, 0).of_rank(2);
  const Expr positions = optional_input(call, 8) ? input(call, 8) : counting_to(words.dim(1));
  Expr sum = input(call, 2).gather(words) + input(call, 3).gather(positions);
  if (optional_input(call, 1)) sum = sum + input(call, 4).gather(input(call, 1));
  const Expr lengths = optional_input(call, 7)
                           ? equals(input(call, 7), 1).cast(DType::kInt32).reduce(Reduction::kSum, 1, false)
                           : filled(call.builder(), DType::kInt32, 0, {words.dim(0)});
  return ids_of(
      {normalized_from(sum, -1, call.real("epsilon", 1e-12F)) * input(call, 5) + input(call, 6), lengths, sum});
}

ValueIds fused_matmul(const Call& call) {
  Builder& b = call.builder();
  Expr left = call.flag("transBatchA") ? input(call, 0).move_axis(0, -2) : input(call, 0);
  const Expr right = call.flag("transBatchB") ? input(call, 1).move_axis(0, -2) : input(call, 1);
  if (call.flag("transA")) left = left.with(swap_last_axes(b, left.id()));
  const Expr y = !call.flag("transB")  ? left.matmul(right)
                 : right.is_constant() ? left.with(matmul_transposed(b, left.id(), right.id()))
                                       : left.matmul(right.with(swap_last_axes(b, right.id())));
  return {(call.real("alpha", 1) == 1 ? y : y * call.real("alpha")).id()};
}

Expr activated(const Call& call, const Expr& x, std::span<const float> parameters) {
  const std::string_view name = call.word("activation");
  return name.empty() ? x : x.with(call.builder().unary(activation_named(name, parameters), x.id()));
}

ValueIds fused_gemm(const Call& call) {
  std::vector<float> parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    if (call.has(name)) parameters.push_back(call.real(name));
  }
  return {activated(call, gemm_of(call, input(call, 0), input(call, 1), optional_input(call, 2)), parameters).id()};
}

ValueIds fused_conv(const Call& call) {
  const Expr y = convolved(call, input(call, 0), input(call, 1), optional_input(call, 2));
  return {activated(call, plus_any(y, optional_input(call, 3)), call.floats("activation_params")).id()};
}

ValueIds bias_split_gelu(const Call& call) {
  const Expr x = input(call, 0) + input(call, 1);
  const Expr half = x.dim(-1) / 2;
  return {(x.slice(-1, 0, half) * x.slice(-1, half, kMaxSize).apply(Curve::kGelu)).id()};
}

constexpr Operator kFusedTable[] = {
    {"com.microsoft.BiasAdd",
     [](const Call& call) { return ids_of({input(call, 0) + input(call, 1) + input(call, 2)}); }},
    {"com.microsoft.BiasGelu", biased_curve<Curve::kGelu>},
    {"com.microsoft.BiasSplitGelu", bias_split_gelu},
    {"com.microsoft.EmbedLayerNormalization", embed_layer_norm},
    {"com.microsoft.FastGelu", biased_curve<Curve::kGeluTanh>},
    {"com.microsoft.FusedConv", fused_conv},
    {"com.microsoft.FusedGemm", fused_gemm},
    {"com.microsoft.FusedMatMul", fused_matmul},
    {"com.microsoft.Gelu", biased_curve<Curve::kGelu>},
    {"com.microsoft.QuickGelu",
     [](const Call& call) { return ids_of({input(call, 0).apply(Curve::kSwish, call.real("alpha", 1.702F))}); }},
    {"com.microsoft.SkipLayerNormalization", skip_layer_norm<true>},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skip_layer_norm<false>},
};

}  // namespace

std::span<const Operator> fused_operators() { return kFusedTable; }

}  // namespace inlay::onnx
