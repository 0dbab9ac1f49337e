// TensorFlow's products, convolutions, pooling and normalisation, alone or as its optimiser fuses them.
#include "formats/converters.h"
#include "formats/tensorflow/operators.h"
#include "ops/conv.h"
#include "ops/indexing.h"
#include "ops/pool.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay::tensorflow {
namespace {

using enum Binary;

// ---- Products

ValueId product(Builder& b, ValueId left, ValueId right, bool swap_left, bool swap_right) {
  if (swap_left) left = swap_last_axes(b, left);
  if (!swap_right) return matmul(b, left, right);
  // Attention is recognised by its transposes, and a product absorbs those that are left.
  if (!b.is_constant(right) && b.rank(right) >= 0) return matmul(b, left, swap_last_axes(b, right));
  return matmul_transposed(b, left, right);
}

ValueIds matrix_product(const Call& call) {
  Builder& b = call.builder();
  const ValueId left = of_rank(b, call.in(0), 2);
  return {product(b, left, of_rank(b, call.in(1), 2), call.flag("transpose_a"), call.flag("transpose_b"))};
}

ValueIds batch_product(const Call& call) {
  Builder& b = call.builder();
  const DType type = computed_type(call.type("Tout", b.type(call.in(0))));
  const ValueId left = b.cast(call.in(0), type);
  return {product(b, left, b.cast(call.in(1), type), call.flag("adj_x"), call.flag("adj_y"))};
}

// ---- Windows

// Reads a node's attributes, and moves its images, as its data_format says.
class Layout {
 public:
  explicit Layout(const Call& call)
      : call_(call), first_(call.choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"}) % 2 == 1) {}

  bool channels_first() const { return first_; }
  int height_axis() const { return first_ ? 2 : 1; }
  int channel_axis() const { return first_ ? 1 : 3; }

  ValueId enter(ValueId x) const { return first_ ? to_channels_last(call_.builder(), x, 2) : x; }
  ValueId leave(ValueId x) const { return first_ ? to_channels_first(call_.builder(), x, 2) : x; }
  // Makes a vector broadcast along the channels of x.
  ValueId per_channel(ValueId vector, ValueId x) const {
    return first_ ? along_axis(call_.builder(), vector, x, 1) : vector;
  }

  // The height and width among four numbers.
  Shape spatial(std::span<const int64_t> numbers, const char* role) const {
    if (numbers.size() != 4) invalid("its ", role, " must be four numbers, not ", numbers.size());
    if (numbers[0] != 1 || numbers[channel_axis()] != 1)
      unsupported("its ", role, " must be 1 along the batch and the channels");
    return Shape(numbers.subspan(height_axis(), 2));
  }

  Window window(std::span<const int64_t> listed_strides) const {
    enum : size_t { kValid, kSame, kListed };
    call_.require("padding");
    const size_t padding = call_.choice("padding", {"VALID", "SAME", "EXPLICIT"});
    const Shape strides = spatial(listed_strides, "strides");
    const Shape dilations = call_.has("dilations") ? spatial(call_.ints("dilations"), "dilations") : Shape{1, 1};
    const std::span<const int64_t> pads = call_.ints("explicit_paddings");
    if (padding == kListed && pads.size() != 8) invalid("its explicit_paddings must be eight numbers");
    Window window{.axes = {}, .padding = padding == kSame ? Padding::kSameUpper : Padding::kExplicit};
    for (const int axis : {0, 1}) {
      const size_t pair = 2 * static_cast<size_t>(height_axis() + axis);
      window.axes[axis] = {strides[axis], dilations[axis], padding == kListed ? pads[pair] : 0,
                           padding == kListed ? pads[pair + 1] : 0};
    }
    return window;
  }
  Window window() const { return window(call_.ints("strides")); }

 private:
  const Call& call_;
  bool first_;
};

// kUnknownDim if it is not known yet.
int64_t dim_of_image(const Builder& b, ValueId x, int axis) { return b.rank(x) == 4 ? b.shape(x)[axis] : kUnknownDim; }

// A file does not say. Where the channels are free there is taken to be one, and other channels are an error later.
int64_t group_count(int64_t channels, int64_t per_group) {
  return per_group > 0 && channels > per_group ? channels / per_group : 1;
}

// From [height, width, a, b] to [b, a, height, width], as two transposes of matrices, which are the quick kind.
ValueId filter_for_kernels(Builder& b, ValueId filter) {
  if (dim_of_image(b, filter, 0) == 1 && dim_of_image(b, filter, 1) == 1)
    return transposed_weights(b, filter, {3, 2, 0, 1});
  return transposed_weights(b, transposed_weights(b, filter, {3, 0, 1, 2}), {0, 3, 1, 2});
}

ValueIds conv(const Call& call) {
  Builder& b = call.builder();
  const Layout layout(call);
  const ValueId x = layout.enter(call.in(0));
  const int64_t groups = group_count(dim_of_image(b, x, 3), dim_of_image(b, call.in(1), 2));
  return {layout.leave(b.add<ConvOp>({x, filter_for_kernels(b, call.in(1))}, layout.window(), groups))};
}

// With several filters per channel, each channel is repeated first, so that the depthwise kernel serves.
ValueIds depthwise_conv(const Call& call) {
  Builder& b = call.builder();
  const Layout layout(call);
  ValueId x = layout.enter(call.in(0));
  const Shape filter = b.shape(call.in(1));
  if (!filter.known()) unsupported("its filter's shape must be known when the model loads");
  if (filter.rank() != 4 || !may_equal(dim_of_image(b, x, 3), filter[2]))
    invalid("a filter of shape ", filter, " does not suit an input of shape ", b.shape(call.in(0)));
  const int64_t outputs = filter[2] * filter[3];
  if (filter[2] > 1 && filter[3] > 1) {
    const ValueId repeats = b.concat({b.shape_of(x), b.ints({filter[3]})}, 0);
    x = merge_axes(b, b.add<ExpandOp>({b.unsqueeze(of_rank(b, x, 4), {4}), repeats}), 3, 2);
  }
  const ValueId weights = filter_for_kernels(b, reshaped_weights(b, call.in(1), {filter[0], filter[1], 1, outputs}));
  return {layout.leave(b.add<ConvOp>({x, weights}, layout.window(), filter[2] == 1 ? 1 : outputs))};
}

// The sizes are the whole output's, or only its height and width.
ValueIds conv_transpose(const Call& call) {
  Builder& b = call.builder();
  const Layout layout(call);
  ConvTransposeOp::Attributes attributes{.window = layout.window()};
  ValueId size = call.in(0);
  if (b.shape(size) != Shape{2}) {
    const double channels = b.number(element_of(b, size, layout.channel_axis())).value_or(0);
    attributes.groups =
        group_count(static_cast<int64_t>(std::clamp<double>(channels, 0, kMaxSize)), dim_of_image(b, call.in(1), 2));
    size = b.add<GatherOp>({size, b.ints({layout.height_axis(), layout.height_axis() + 1})}, 0);
  }
  ValueIds inputs{layout.enter(call.in(2)), filter_for_kernels(b, call.in(1))};
  inputs.resize(ConvTransposeOp::kOutputSize, kNoValue);
  inputs.push_back(size);
  return {layout.leave(b.add<ConvTransposeOp>(inputs, attributes))};
}

// Float32 holds integers of up to 16 bits exactly. Other types are left to be refused.
ValueId widened(Builder& b, ValueId x) { return element_size(b.type(x)) <= 2 ? b.cast(x, DType::kFloat32) : x; }

ValueIds pool(const Call& call, Pooling kind, std::span<const int64_t> kernel, std::span<const int64_t> strides) {
  Builder& b = call.builder();
  const Layout layout(call);
  const DType type = b.type(call.in(0));
  const ValueId x = layout.enter(widened(b, call.in(0)));
  const Window window = layout.window(strides);
  return {b.cast(layout.leave(b.add<PoolOp>({x}, kind, window, layout.spatial(kernel, "ksize"))), type)};
}

template <Pooling kKind>
ValueIds pool(const Call& call) {
  return pool(call, kKind, call.ints("ksize"), call.ints("strides"));
}

ValueIds max_pool_by_inputs(const Call& call) {
  return pool(call, Pooling::kMax, call.constant_ints(1, "ksize"), call.constant_ints(2, "strides"));
}

// Each window's cells, side by side along the channels: a convolution whose filters each pick one.
ValueIds image_patches(const Call& call) {
  Builder& b = call.builder();
  const Layout layout(call);
  const Shape kernel = layout.spatial(call.ints("ksizes"), "ksizes");
  const Shape rates = layout.spatial(call.ints("rates"), "rates");
  Window window = layout.window();
  for (const int axis : {0, 1}) window.axes[axis].dilation = rates[axis];
  const ValueId x = of_rank(b, call.in(0), 4);
  const ValueId taps = b.scalar(DType::kInt64, static_cast<double>(kernel.checked_count()));
  const ValueId picks = b.cast(one_hot(b, b.range(b.scalar(DType::kInt64, 0), taps), taps, 1), DType::kFloat32);
  // The channels become images of their own, and afterwards return to the last axis.
  const ValueId planes = b.unsqueeze(merge_axes(b, to_channels_first(b, widened(b, x), 2), 0, 2), {3});
  const ValueId cells = b.add<ConvOp>({planes, b.reshape(picks, b.ints({-1, 1, kernel[0], kernel[1]}))}, window, 1);
  const ValueId leading = b.add<GatherOp>({b.shape_of(x), b.ints({0, 3})}, 0);
  const ValueId apart = b.reshape(cells, b.concat({leading, b.slice(b.shape_of(cells), 0, 1, 4)}, 0));
  return {b.cast(merge_axes(b, b.transpose(apart, {0, 2, 3, 4, 1}), 3, 2), b.type(x))};
}

// ---- Normalisation

ValueId biased(const Call& call, ValueId x, ValueId bias) {
  return call.builder().binary(kAdd, x, Layout(call).per_channel(bias, x));
}

ValueIds bias_add(const Call& call) { return {biased(call, call.in(0), call.in(1))}; }

struct Statistics {
  ValueId gain;  // or kNoValue
  ValueId shift;
  ValueId mean;
  ValueId variance;
};

ValueId normalized_by(const Call& call, ValueId x, const Statistics& given, float epsilon) {
  Builder& b = call.builder();
  const ValueId spread = b.unary(Curve::kSqrt, b.with_scalar(kAdd, given.variance, epsilon));
  const ValueId scale = b.binary(kDivide, given.gain != kNoValue ? given.gain : b.scalar(b.type(x), 1), spread);
  const ValueId shift = b.binary(kSubtract, given.shift, b.binary(kMultiply, given.mean, scale));
  return biased(call, b.binary(kMultiply, x, Layout(call).per_channel(scale, x)), shift);
}

float epsilon_of(const Call& call) { return call.real("epsilon", 1e-4F); }

bool is_filled_with(const Builder& b, ValueId x, float value) {
  if (const Node* fill = b.graph().made_by<ExpandOp>(x)) return b.number(fill->inputs[0]) == value;
  const Tensor* tensor = b.type(x) == DType::kFloat32 ? b.content(x) : nullptr;
  return tensor != nullptr &&
         std::count(tensor->floats(), tensor->floats() + tensor->count(), value) == tensor->count();
}

// By the batch's own statistics. Keras 2 writes layer normalisation so, as one image with a channel for each row.
ValueIds batch_norm_in_training(const Call& call) {
  Builder& b = call.builder();
  const Layout layout(call);
  const ValueId x = of_rank(b, call.in(0), call.word("data_format").size() == 5 ? 5 : 4);
  Shape axes;
  for (int axis = 0; axis < b.rank(x); ++axis) {
    if (axis != (layout.channels_first() ? 1 : b.rank(x) - 1)) axes.push_back(axis);
  }
  const Moments of_x = moments(b, x, b.ints(axes));
  ValueId y = layout.channels_first() && b.shape(x)[0] == 1
                  ? b.add<NormalizeOp>({x}, NormalizeOp::Attributes{2, epsilon_of(call)})
                  : b.binary(kDivide, of_x.deviation,
                             b.unary(Curve::kSqrt, b.with_scalar(kAdd, of_x.variance, epsilon_of(call))));
  if (!is_filled_with(b, call.in(1), 1)) y = b.binary(kMultiply, y, layout.per_channel(call.in(1), x));
  if (!is_filled_with(b, call.in(2), 0)) y = biased(call, y, call.in(2));

  // The variance that it reports is the unbiased one, and both may be running averages.
  const ValueId terms = b.cast(
      reduce(b, Reduction::kProduct, b.add<GatherOp>({b.shape_of(x), b.ints(axes)}, 0), kNoValue, false), b.type(x));
  const ValueId correction = b.binary(kDivide, terms, b.with_scalar(kMax, b.with_scalar(kSubtract, terms, 1), 1));
  const float share = call.real("exponential_avg_factor", 1);
  const auto reported = [&](ValueId statistic, size_t earlier) {
    statistic = b.reshape(statistic, b.ints({-1}));
    if (share == 1) return statistic;
    const ValueId kept = b.with_scalar(kMultiply, call.in(earlier), 1 - share);
    return b.binary(kAdd, kept, b.with_scalar(kMultiply, statistic, share));
  };
  return {y, reported(of_x.mean, 3), reported(b.binary(kMultiply, of_x.variance, correction), 4)};
}

ValueIds batch_norm(const Call& call) {
  if (call.flag("is_training", true)) return batch_norm_in_training(call);
  return {normalized_by(call, call.in(0), {call.in(1), call.in(2), call.in(3), call.in(4)}, epsilon_of(call)),
          call.in(3), call.in(4)};
}

ValueIds first_batch_norm(const Call& call) {
  const ValueId gain = call.integer("scale_after_normalization") != 0 ? call.in(4) : kNoValue;
  return {normalized_by(call, call.in(0), {gain, call.in(3), call.in(1), call.in(2)}, call.real("variance_epsilon"))};
}

ValueIds local_response_norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t size = 2 * checked_size(call.integer("depth_radius", 5)) + 1;
  const ValueId y = response_norm(b, to_channels_first(b, call.in(0), 2), size, call.real("alpha", 1),
                                  call.real("bias", 1), call.real("beta", 0.5F));
  return {to_channels_last(b, y, 2)};
}

// What TensorFlow's optimiser makes of a layer and the operators after it, whose further inputs follow the layer's two.
template <Operator::Converter kLayer>
ValueIds fused(const Call& call) {
  Builder& b = call.builder();
  ValueId y = kLayer(call)[0];
  call.require("fused_ops");
  size_t next = 2;
  for (const std::string& op : call.find("fused_ops")->strings) {
    if (op == "BiasAdd") {
      y = biased(call, y, call.in(next++));
    } else if (op == "Add") {
      y = b.binary(kAdd, y, call.in(next++));
    } else if (op == "FusedBatchNorm") {
      y = normalized_by(call, y, {call.in(next), call.in(next + 1), call.in(next + 2), call.in(next + 3)},
                        epsilon_of(call));
      next += 4;
    } else if (op == "LeakyRelu") {
      y = b.unary({Curve::kLeakyRelu, call.real("leakyrelu_alpha", 0.2F), 0}, y);
    } else if (op == "GeluExact" || op == "GeluApproximate") {
      y = b.unary(op == "GeluExact" ? Curve::kGelu : Curve::kGeluTanh, y);
    } else if (op == "Relu" || op == "Relu6" || op == "Elu" || op == "Tanh" || op == "Sigmoid") {
      y = find_converter(op)(Call(b, call.node(), {y}))[0];
    } else {
      unsupported("the fused operator ", Quoted{op}, " is not supported");
    }
  }
  return {y};
}

constexpr Operator kLayersTable[] = {
    {"AvgPool", pool<Pooling::kMean>},
    {"BatchMatMul", batch_product},
    {"BatchMatMulV2", batch_product},
    {"BatchMatMulV3", batch_product},
    {"BatchNormWithGlobalNormalization", first_batch_norm},
    {"BiasAdd", bias_add},
    {"BiasAddV1", bias_add},
    {"Conv2D", conv},
    {"Conv2DBackpropInput", conv_transpose},
    {"DepthwiseConv2dNative", depthwise_conv},
    {"Einsum", [](const Call& call) { return ValueIds{einsum(call.builder(), call.word("equation"), call.inputs())}; }},
    {"ExtractImagePatches", image_patches},
    {"FusedBatchNorm", batch_norm},
    {"FusedBatchNormV2", batch_norm},
    {"FusedBatchNormV3", batch_norm},
    {"LRN", local_response_norm},
    {"MatMul", matrix_product},
    {"MaxPool", pool<Pooling::kMax>},
    {"MaxPoolV2", max_pool_by_inputs},
    {"_FusedConv2D", fused<conv>},
    {"_FusedDepthwiseConv2dNative", fused<depthwise_conv>},
    {"_FusedMatMul", fused<matrix_product>},
};

}  // namespace

std::span<const Operator> layer_operators() { return kLayersTable; }

}  // namespace inlay::tensorflow
