// ONNX's products, convolutions, pooling and recurrent layers.
#include "formats/onnx/operators.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/recipes.h"
#include "ops/recurrent.h"
#include "ops/reshape.h"

namespace inlay::onnx {
namespace {

ValueIds gemm(const Call& call) {
  Builder& b = call.builder();
  const ValueId left = call.flag("transA") ? swap_last_axes(b, call.in(0)) : call.in(0);
  ValueId result = call.flag("transB") ? matmul_transposed(b, left, call.in(1)) : matmul(b, left, call.in(1));
  const auto scaled = [&](ValueId x, float factor) {
    return factor == 1 ? x : b.with_scalar(Binary::kMultiply, x, factor);
  };
  result = scaled(result, call.real("alpha", 1));
  if (call.optional(2) == kNoValue || call.real("beta", 1) == 0) return {result};
  return {b.binary(Binary::kAdd, result, scaled(call.in(2), call.real("beta", 1)))};
}

// An attribute with `per_axis` numbers for each spatial axis, or none.
std::span<const int64_t> spatial_ints(const Call& call, std::string_view name, int dimensions, int per_axis = 1) {
  const std::span<const int64_t> values = call.ints(name);
  if (!values.empty() && std::ssize(values) != int64_t{dimensions} * per_axis) {
    invalid("its attribute ", Quoted{name}, " needs ", dimensions * per_axis, " numbers, but has ", values.size());
  }
  return values;
}

Window window_of(const Call& call, int64_t dimensions) {
  if (dimensions < 1) invalid("its input must have a batch, channels and at least one more dimension");
  if (dimensions > 2) unsupported(dimensions, "-D windows are not supported, only 1-D and 2-D");
  Window window{.dimensions = static_cast<int>(dimensions), .axes = {}, .round_up = call.flag("ceil_mode")};
  constexpr size_t kValid = 3;
  const size_t padding = call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (padding != kValid) window.padding = static_cast<Padding>(padding);
  const auto strides = spatial_ints(call, "strides", window.dimensions);
  const auto dilations = spatial_ints(call, "dilations", window.dimensions);
  const auto pads = spatial_ints(call, "pads", window.dimensions, 2);
  for (int i = 0; i < window.dimensions; ++i) {
    WindowAxis& axis = window.axes[2 - window.dimensions + i];
    if (!strides.empty()) axis.stride = strides[i];
    if (!dilations.empty()) axis.dilation = dilations[i];
    if (pads.empty() || padding != 0) continue;
    axis.pad_before = pads[i];
    axis.pad_after = pads[window.dimensions + i];
  }
  return window;
}

Window convolution_window(const Call& call) {
  const Builder& b = call.builder();
  const int rank = b.rank(call.in(1)) >= 0 ? b.rank(call.in(1)) : b.rank(call.in(0));
  if (rank >= 0) return window_of(call, rank - 2);
  for (const std::string_view name : {"kernel_shape", "strides", "dilations"}) {
    if (call.find(name) != nullptr) return window_of(call, std::ssize(call.ints(name)));
  }
  // If nothing tells, an image is likeliest; a signal then gets an error about its rank when it arrives.
  return window_of(call, call.find("pads") != nullptr ? std::ssize(call.ints("pads")) / 2 : 2);
}

ValueIds conv(const Call& call) {
  Builder& b = call.builder();
  const Window window = convolution_window(call);
  const ValueId x = to_channels_last(b, call.in(0), window.dimensions);
  return {to_channels_first(b, b.add<ConvOp>({x, call.in(1), call.optional(2)}, window, call.integer("group", 1)),
                            window.dimensions)};
}

ValueIds conv_transpose(const Call& call) {
  Builder& b = call.builder();
  ConvTransposeOp::Attributes attributes{.window = convolution_window(call), .groups = call.integer("group", 1)};
  const int dimensions = attributes.window.dimensions;
  const auto extra = spatial_ints(call, "output_padding", dimensions);
  std::copy(extra.begin(), extra.end(), attributes.extra_size + 2 - dimensions);
  // Some exporters put the batch and the channels in front.
  const auto size = std::ssize(call.ints("output_shape")) == dimensions + 2
                        ? call.ints("output_shape").subspan(2)
                        : spatial_ints(call, "output_shape", dimensions);
  std::transform(size.begin(), size.end(), attributes.output_size + 2 - dimensions, checked_size);
  const ValueId x = to_channels_last(b, call.in(0), dimensions);
  return {to_channels_first(b, b.add<ConvTransposeOp>({x, call.in(1), call.optional(2)}, attributes), dimensions)};
}

ValueId pool(const Call& call, ValueId x, Pooling kind) {
  Builder& b = call.builder();
  const Shape kernel(call.required("kernel_shape").ints);
  const Window window = window_of(call, kernel.rank());
  return to_channels_first(b, b.add<PoolOp>({to_channels_last(b, x, window.dimensions)}, kind, window, kernel),
                           window.dimensions);
}

ValueIds max_pool(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  const ValueId x = element_size(type) == 1 ? b.cast(call.in(0), DType::kFloat32) : call.in(0);
  return {b.cast(pool(call, x, Pooling::kMax), type)};
}

ValueIds average_pool(const Call& call) {
  return {pool(call, call.in(0), call.flag("count_include_pad") ? Pooling::kMeanWithPadding : Pooling::kMean)};
}

template <Reduction kReduction>
ValueIds global_pool(const Call& call) {
  Builder& b = call.builder();
  return {reduce(b, kReduction, call.in(0), axes_from(b, call.in(0), 2))};
}

template <bool kGlobal>
ValueIds norm_pool(const Call& call) {
  Builder& b = call.builder();
  const auto p = static_cast<double>(call.integer("p", 2));
  const ValueId powers = b.with_scalar(Binary::kPower, absolute(b, call.in(0)), p);
  const ValueId sums =
      kGlobal ? reduce(b, Reduction::kSum, powers, axes_from(b, powers, 2)) : pool(call, powers, Pooling::kSum);
  return {b.with_scalar(Binary::kPower, sums, 1 / p)};
}

ValueIds local_response_norm(const Call& call) {
  const int64_t size = checked_size(call.integer("size"));
  return {response_norm(call.builder(), call.in(0), size, call.real("alpha", 1e-4F) / static_cast<float>(size),
                        call.real("bias", 1), call.real("beta", 0.75F))};
}

// The parameters of all the activations come in two lists, from which each takes as many as it has.
class ActivationReader {
 public:
  explicit ActivationReader(const Call& call)
      : alphas_(call.floats("activation_alpha")), betas_(call.floats("activation_beta")) {}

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
  ActivationReader reader(call);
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
    {"AveragePool", average_pool},
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
    {"GRU", recurrent<RecurrentOp::Cell::kGru>},
    {"Gemm", gemm},
    {"GlobalAveragePool", global_pool<Reduction::kMean>},
    {"GlobalLpPool", norm_pool<true>},
    {"GlobalMaxPool", global_pool<Reduction::kMax>},
    {"LRN", local_response_norm},
    {"LSTM", recurrent<RecurrentOp::Cell::kLstm>},
    {"LpPool", norm_pool<false>},
    {"MatMul", [](const Call& call) { return ValueIds{matmul(call.builder(), call.in(0), call.in(1))}; }},
    {"MaxPool", max_pool},
    {"RNN", recurrent<RecurrentOp::Cell::kSimple>},
};

}  // namespace

std::span<const Operator> layer_operators() { return kLayersTable; }

}  // namespace inlay::onnx
