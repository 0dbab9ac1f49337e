// ONNX's products and recurrent layers.
#include "formats/onnx/operators.h"
#include "ops/determinant.h"
#include "ops/recurrent.h"

namespace inlay::onnx {
namespace {

ValueIds determinant(const Call& call) {
  return {input(call, 0).cast(DType::kFloat64).through<DeterminantOp>().cast(input(call, 0).type()).id()};
}

ValueIds local_response_norm(const Call& call) {
  const int64_t size = checked_size(call.integer("size"));
  return {response_norm(call.builder(), call.in(0), size, call.real("alpha", 1e-4F) / static_cast<float>(size),
                        call.real("bias", 1), call.real("beta", 0.75F))};
}

// The parameters of all the activations come in two lists, from which each takes as many as it has.
class ActivationReader {
 public:
  ActivationReader(std::span<const float> alphas, std::span<const float> betas) : alphas_(alphas), betas_(betas) {}

  Activation read(std::string_view written) {
    const std::string name = lower_case(written);
    if (name == "sigmoid") return {Curve::kSigmoid, 0, 0};
    if (name == "tanh") return {Curve::kTanh, 0, 0};
    if (name == "relu") return kRelu;
    if (name == "softsign") return {Curve::kSoftsign, 0, 0};
    if (name == "softplus") return {Curve::kSoftplus, 0, 0};
    if (name == "leakyrelu") return {Curve::kLeakyRelu, take(alphas_, 0.01F), 0};
    if (name == "elu") return {Curve::kElu, take(alphas_, 1), 1};
    if (name == "thresholdedrelu") return {Curve::kThreshold, take(alphas_, 1), 0};
    if (name == "hardsigmoid") return {Curve::kHardSigmoid, take(alphas_, 0.2F), take(betas_, 0.5F)};
    if (name == "scaledtanh") return {Curve::kScaledTanh, take(alphas_, 1), take(betas_, 1)};
    if (name == "clip") return {Curve::kClamp, take(alphas_, -kInfinity), take(betas_, kInfinity)};
    if (name == "affine") return {Curve::kAffine, take(alphas_, 1), take(betas_, 0)};
    invalid("the activation ", Quoted{name}, " is not one of ONNX's");
  }

 private:
  static float take(std::span<const float>& list, float fallback) {
    return list.empty() ? fallback : std::exchange(list, list.subspan(1))[0];
  }

  std::span<const float> alphas_;
  std::span<const float> betas_;
};

template <RecurrentOp::Cell kCell>
ValueIds recurrent(const Call& call) {
  using enum RecurrentOp::Cell;
  Builder& b = call.builder();
  const size_t direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  RecurrentOp::Attributes attributes{.cell = kCell,
                                     .directions = direction == 2 ? 2 : 1,
                                     .backwards = direction == 1,
                                     .clip = call.real("clip", kInfinity),
                                     .reset_after_product = kCell == kGru && call.flag("linear_before_reset"),
                                     .coupled_forget = call.flag("input_forget")};
  constexpr size_t kFunctions = kCell == kLstm ? 3 : kCell == kGru ? 2 : 1;
  const Attribute* names = call.find("activations");
  ActivationReader reader(call.floats("activation_alpha"), call.floats("activation_beta"));
  for (size_t i = 0; i < static_cast<size_t>(attributes.directions) * kFunctions; ++i) {
    const bool named = names != nullptr && i < names->strings.size();
    attributes.activations[i / kFunctions][i % kFunctions] =
        reader.read(named                                     ? names->strings[i]
                    : kCell != kSimple && i % kFunctions == 0 ? "sigmoid"
                                                              : "tanh");
  }

  const bool batch_first = call.flag("layout");
  const Permutation swap{1, 0, 2};
  ValueIds inputs = call.inputs();
  inputs.resize(kCell == kLstm ? RecurrentOp::kPeepholes + 1 : RecurrentOp::kFirstState + 1, kNoValue);
  for (const size_t i : {RecurrentOp::kData, RecurrentOp::kFirstState, RecurrentOp::kFirstCell}) {
    if (batch_first && i < inputs.size() && inputs[i] != kNoValue) inputs[i] = b.transpose(inputs[i], swap);
  }
  ValueIds outputs = b.add_node(std::make_shared<RecurrentOp>(attributes), inputs, kCell == kLstm ? 3 : 2);
  for (size_t i = 0; batch_first && i < outputs.size(); ++i)
    outputs[i] = b.transpose(outputs[i], i == 0 ? Permutation{2, 0, 1, 3} : swap);
  return outputs;
}

constexpr Operator kLayersTable[] = {
    {"Det", determinant},
    {"Einsum", [](const Call& call) { return ValueIds{einsum(call.builder(), call.word("equation"), call.inputs())}; }},
    {"GRU", recurrent<RecurrentOp::Cell::kGru>},
    {"Gemm",
     [](const Call& call) { return ids_of({gemm_of(call, input(call, 0), input(call, 1), optional_input(call, 2))}); }},
    {"LRN", local_response_norm},
    {"LSTM", recurrent<RecurrentOp::Cell::kLstm>},
    {"MatMul", [](const Call& call) { return ValueIds{matmul(call.builder(), call.in(0), call.in(1))}; }},
    {"RNN", recurrent<RecurrentOp::Cell::kSimple>},
};

}  // namespace

Expr gemm_of(const Call& call, const Expr& left, const Expr& right, const Expr& addend) {
  Builder& b = call.builder();
  const ValueId rows = call.flag("transA") ? swap_last_axes(b, left.id()) : left.id();
  const Expr product(b, call.flag("transB") ? matmul_transposed(b, rows, right.id()) : matmul(b, rows, right.id()));
  const auto scaled = [](const Expr& x, float factor) { return factor == 1 ? x : x * factor; };
  const Expr y = scaled(product, call.real("alpha", 1));
  return addend && call.real("beta", 1) != 0 ? y + scaled(addend, call.real("beta", 1)) : y;
}

Activation activation_named(std::string_view name, std::span<const float> parameters) {
  return ActivationReader(parameters, parameters.subspan(parameters.empty() ? 0 : 1)).read(name);
}

std::span<const Operator> layer_operators() { return kLayersTable; }

}  // namespace inlay::onnx
