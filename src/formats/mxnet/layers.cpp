// MXNet's convolutions, pooling, resampling, normalisations and output layers.
#include <cfloat>

#include "formats/mxnet/families.h"
#include "ops/conv.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/rearrange.h"
#include "ops/regions.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

bool is_channels_last(const Call& call) {
  constexpr size_t kFirstOfLast = 4;
  return call.choice("layout", {"None", "NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"}) >= kFirstOfLast;
}

// The attributes of a layer that slides a window.
struct Sliding {
  Shape kernel;
  Window window;
  bool channels_last;

  explicit Sliding(const Call& call) : kernel(int_list(call, "kernel")), channels_last(is_channels_last(call)) {
    const int dimensions = window.dimensions = kernel.rank();
    if (dimensions == 0 || std::ranges::min(kernel) < 1) invalid("its attribute 'kernel' must hold positive sizes");
    if (dimensions > 2) unsupported(dimensions, "-D windows are not supported, only 1-D and 2-D");
    const Shape strides = size_list(call, "stride", dimensions, 1);
    const Shape dilations = size_list(call, "dilate", dimensions, 1);
    // MXNet's "same" pooling wants three zeros here, whatever its rank.
    const bool unpadded = std::ranges::all_of(int_list(call, "pad"), [](int64_t pad) { return pad == 0; });
    const Shape pads = unpadded ? Shape::filled(dimensions, 0) : size_list(call, "pad", dimensions, 0);
    for (int i = 0; i < dimensions; ++i) axis(i) = {strides[i], dilations[i], pads[i], pads[i]};
    window.check();
  }
  WindowAxis& axis(int i) { return window.axes[2 - window.dimensions + i]; }
  ValueId enter(Builder& b, ValueId x) const { return channels_last ? x : to_channels_last(b, x, window.dimensions); }
  ValueId leave(Builder& b, ValueId x) const { return channels_last ? x : to_channels_first(b, x, window.dimensions); }

  // Input 1, as [outer, inner, kernel...].
  ValueId weights(const Call& call, int64_t outer, int64_t inner) const {
    Shape shape{outer};
    if (!channels_last) shape.push_back(inner);
    shape.append(kernel);
    if (channels_last) shape.push_back(inner);
    const ValueId stored = parameter(call, 1, shape);
    return channels_last ? to_channels_first(call.builder(), stored, window.dimensions) : stored;
  }
};

int64_t positive(const Call& call, std::string_view name, int64_t value) {
  if (value < 1) invalid("its attribute ", Quoted{name}, " is ", Quoted{call.word(name)}, ", but must be positive");
  return checked_size(value);
}

int64_t positive(const Call& call, std::string_view name) { return positive(call, name, call.integer(name)); }

int64_t groups_of(const Call& call) { return positive(call, "num_group", call.integer("num_group", 1)); }

ValueId bias_of(const Call& call, int64_t length, bool none_by_default = false) {
  return call.flag("no_bias", none_by_default) ? kNoValue : parameter(call, 2, {length});
}

ValueIds convolution(const Call& call) {
  Builder& b = call.builder();
  const Sliding sliding(call);
  const int64_t filters = positive(call, "num_filter");
  const int64_t groups = groups_of(call);
  const ValueId x = sliding.enter(b, call.in(0));
  const int64_t channels = known_dim(b, x, -1);
  const ValueId weights = sliding.weights(call, filters, channels < 0 ? kUnknownDim : channels / groups);
  return {sliding.leave(b, b.add<ConvOp>({x, weights, bias_of(call, filters)}, sliding.window, groups))};
}

ValueIds deconvolution(const Call& call) {
  Builder& b = call.builder();
  const Sliding sliding(call);
  const int dimensions = sliding.window.dimensions;
  ConvTransposeOp::Attributes attributes{.window = sliding.window, .groups = groups_of(call)};
  const Shape target = size_list(call, "target_shape", dimensions, 0);
  if (std::ranges::max(target) > 0) {
    std::ranges::copy(target, attributes.output_size + 2 - dimensions);
  } else {
    std::ranges::copy(size_list(call, "adj", dimensions, 0), attributes.extra_size + 2 - dimensions);
  }
  const int64_t filters = positive(call, "num_filter");
  const ValueId x = sliding.enter(b, call.in(0));
  const ValueId weights = sliding.weights(call, known_dim(b, x, -1), filters / attributes.groups);
  return {sliding.leave(b, b.add<ConvTransposeOp>({x, weights, bias_of(call, filters, true)}, attributes))};
}

ValueIds fully_connected(const Call& call) {
  Builder& b = call.builder();
  const int64_t units = positive(call, "num_hidden");
  const ValueId x =
      call.flag("flatten", true) && b.rank(call.in(0)) != 2 ? b.add<FlattenOp>({call.in(0)}, 1) : call.in(0);
  const ValueId product = matmul_transposed(b, x, parameter(call, 1, {units, known_dim(b, x, -1)}));
  if (call.flag("no_bias")) return {product};
  const bool is_column = b.rank(call.in(2)) == 2;
  const ValueId bias = is_column ? b.reshape(parameter(call, 2, {units, 1}), b.ints({-1})) : bias_of(call, units);
  return {b.binary(kAdd, product, bias)};
}

ValueIds embedding(const Call& call) {
  Builder& b = call.builder();
  const ValueId table = parameter(call, 1, {positive(call, "input_dim"), positive(call, "output_dim")});
  return {b.add<GatherOp>({table, indices_into(b, call.in(0), table, 0)}, 0)};
}

enum class PoolType : uint8_t { kLargest, kAverage, kSum, kNorm };

ValueId pool_globally(const Call& call, ValueId x, PoolType type) {
  const int first = is_channels_last(call) ? 1 : 2;
  const ValueId axes = list_by_rank(call.builder(), x, [first](int rank) {
    if (rank < 3) invalid("its input must have a batch, channels and at least one more dimension");
    return identity_permutation(rank).slice(first, first + rank - 2);
  });
  using enum Reduction;
  return reduce(call.builder(), type == PoolType::kLargest ? kMax : type == PoolType::kAverage ? kMean : kSum, x, axes);
}

// Turns a window's padding into zeros of the channels-last x.
ValueId with_padding_spelled_out(Builder& b, ValueId x, Sliding& sliding) {
  const int rank = sliding.window.dimensions + 2;
  Shape pads = Shape::filled(int64_t{2} * rank, 0);
  for (int i = 0; i < sliding.window.dimensions; ++i) {
    pads[1 + i] = std::exchange(sliding.axis(i).pad_before, 0);
    pads[rank + 1 + i] = std::exchange(sliding.axis(i).pad_after, 0);
  }
  return std::ranges::max(pads) == 0 ? x : b.add<PadOp>({x, b.ints(pads)}, PadMode::kConstant);
}

// "full" and "same" let the last window hang over the end, even wholly. That is more padding, but of a kind that no
// average counts. The first version of the operator pads with real zeros, and always divides by the whole window.
ValueId pool_windows(const Call& call, ValueId x, PoolType type, bool first_version) {
  enum class Convention : uint8_t { kValid, kFull, kSame };
  Builder& b = call.builder();
  Sliding sliding(call);
  x = sliding.enter(b, x);
  const auto convention = call.choice<Convention>("pooling_convention", {"valid", "full", "same"});
  Pooling kind = type == PoolType::kLargest ? Pooling::kMax : Pooling::kSum;
  if (first_version) {
    x = with_padding_spelled_out(b, x, sliding);
  } else if (type == PoolType::kAverage) {
    const bool counts_padding = optional_integer(call, "count_include_pad") != 0;
    kind = counts_padding && convention == Convention::kValid ? Pooling::kMeanWithPadding : Pooling::kMean;
    if (counts_padding && convention != Convention::kValid) x = with_padding_spelled_out(b, x, sliding);
  }
  bool may_be_empty = false;
  for (int i = 0; i < sliding.window.dimensions; ++i) {
    WindowAxis& axis = sliding.axis(i);
    if (convention != Convention::kValid)
      axis.pad_after += (convention == Convention::kFull ? axis.stride : sliding.kernel[i]) - 1;
    may_be_empty = may_be_empty || axis.pad_after >= sliding.kernel[i];
  }
  x = b.add<PoolOp>({x}, kind, sliding.window, sliding.kernel);
  if (kind == Pooling::kMax && may_be_empty) x = b.unary({Curve::kClamp, -FLT_MAX, kInfinity}, x);
  if (first_version && type == PoolType::kAverage)
    x = b.with_scalar(kDivide, x, static_cast<double>(sliding.kernel.checked_count()));
  return sliding.leave(b, x);
}

template <bool kFirstVersion>
ValueIds pooling(const Call& call) {
  Builder& b = call.builder();
  const auto type = call.choice<PoolType>("pool_type", {"max", "avg", "sum", "lp"});
  const double p = type == PoolType::kNorm ? static_cast<double>(positive(call, "p_value")) : 1;
  ValueId x = p == 1 ? call.in(0) : power(b, call.in(0), b.scalar(DType::kFloat32, p));
  x = call.flag("global_pool") ? pool_globally(call, x, type) : pool_windows(call, x, type, kFirstVersion);
  if (p == 3) return {math(b, x, [](double sum) { return std::cbrt(sum); })};
  return {p == 1 ? x : power(b, x, b.scalar(DType::kFloat64, 1 / p))};
}

ValueIds adaptive_pooling(const Call& call) {
  Builder& b = call.builder();
  const Shape size = size_list(call, "output_size", int_list(call, "output_size").rank() == 2 ? 2 : 1, 1);
  if (size == Shape{1} || size == Shape{1, 1})
    return {reduce(b, Reduction::kMean, of_rank(b, call.in(0), 4), b.ints({2, 3}))};
  const ValueId x = to_channels_last(b, call.in(0), 2);
  return {to_channels_first(b, b.add<AdaptivePoolOp>({x}, size[0], size.from_end(1), false), 2)};
}

ValueId height_and_width(Builder& b, ValueId image) { return b.add<GatherOp>({b.shape_of(image), b.ints({2, 3})}, 0); }

// A depthwise transposed convolution, with stored weights.
ValueId upsample_bilinear(const Call& call, int64_t scale) {
  Builder& b = call.builder();
  const int64_t kernel = 2 * scale - scale % 2;
  const int64_t channels = positive(call, "num_filter");
  const WindowAxis axis{.stride = scale, .pad_before = scale / 2, .pad_after = scale / 2};
  const ValueId weights = parameter(call, 1, {channels, 1, kernel, kernel});
  const ConvTransposeOp::Attributes attributes{.window = {.axes = {axis, axis}}, .groups = channels};
  return to_channels_first(b, b.add<ConvTransposeOp>({to_channels_last(b, call.in(0), 2), weights}, attributes), 2);
}

// Further inputs grow to the same size as the first.
ValueIds upsampling(const Call& call) {
  Builder& b = call.builder();
  const int64_t scale = positive(call, "scale");
  if (call.choice("sample_type", {"nearest", "bilinear"}) == 1) return {upsample_bilinear(call, scale)};
  const ResizeOp::Attributes nearest{
      .mapping = ResizeOp::Mapping::kAsymmetric, .rounding = ResizeOp::Rounding::kDown, .axes = {2, 3}};
  const float scales[] = {static_cast<float>(scale), static_cast<float>(scale)};
  ValueIds parts{
      b.add<ResizeOp>({of_rank(b, call.in(0), 4), kNoValue, b.constant(DType::kFloat32, {2}, scales)}, nearest)};
  const bool adds = call.choice("multi_input_mode", {"concat", "sum"}) == 1;
  for (size_t i = 1; i < call.inputs().size(); ++i) {
    const ValueId size = height_and_width(b, parts[0]);
    const ValueId part = b.add<ResizeOp>({of_rank(b, call.in(i), 4), kNoValue, kNoValue, size}, nearest);
    if (adds) {
      parts[0] = b.binary(kAdd, parts[0], part);
    } else {
      parts.push_back(part);
    }
  }
  return {parts.size() == 1 ? parts[0] : b.concat(parts, 1)};
}

ValueId resized_size(const Call& call, ValueId image) {
  enum class Mode : uint8_t { kSize, kLike, kOddScale, kEvenDown, kEvenUp, kOddDown, kOddUp };
  Builder& b = call.builder();
  const auto mode = call.choice<Mode>(
      "mode", {"size", "like", "odd_scale", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"});
  if (mode == Mode::kLike) return height_and_width(b, of_rank(b, call.in(1), 4));
  if (mode == Mode::kSize && !is_given(call, "scale_height"))
    return b.ints({call.integer("height", 1), call.integer("width", 1)});
  const ValueId size = height_and_width(b, image);
  const ValueId odd = b.with_scalar(kModulo, size, 2);
  if (mode >= Mode::kEvenDown) {
    const ValueId step = mode >= Mode::kOddDown ? b.binary(kSubtract, b.ints({1}), odd) : odd;
    return b.binary(mode == Mode::kEvenUp || mode == Mode::kOddUp ? kAdd : kSubtract, size, step);
  }
  const float scales[] = {call.real("scale_height"), call.real("scale_width")};
  const auto scaled = [&](ValueId lengths) {
    const ValueId reals = b.cast(lengths, DType::kFloat32);
    return b.cast(b.binary(kMultiply, reals, b.constant(DType::kFloat32, {2}, scales)), DType::kInt64);
  };
  return mode == Mode::kSize ? scaled(size) : b.binary(kAdd, scaled(b.binary(kSubtract, size, odd)), odd);
}

ValueIds bilinear_resize(const Call& call) {
  using enum ResizeOp::Mapping;
  Builder& b = call.builder();
  const ValueId x = of_rank(b, call.in(0), 4);
  const ResizeOp::Attributes attributes{.filter = ResizeOp::Filter::kLinear,
                                        .mapping = call.flag("align_corners", true) ? kAlignCorners : kHalfPixelOrFirst,
                                        .by_steps = true,
                                        .axes = {2, 3}};
  return {b.add<ResizeOp>({x, kNoValue, kNoValue, resized_size(call, x)}, attributes)};
}

ValueIds crop(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = of_rank(b, call.in(0), 4);
  const ValueId size =
      call.inputs().size() > 1 ? height_and_width(b, of_rank(b, call.in(1), 4)) : b.ints(size_list(call, "h_w", 2, 0));
  const ValueId corner = call.flag("center_crop")
                             ? b.with_scalar(kDivide, b.binary(kSubtract, height_and_width(b, x), size), 2)
                             : b.ints(size_list(call, "offset", 2, 0));
  const ValueId starts = b.concat({b.ints({0, 0}), corner}, 0);
  return {b.add<CutOp>({x, starts, b.concat({b.ints({-1, -1}), size}, 0)})};
}

ValueId spread_of(const Call& call, ValueId variance, double default_epsilon) {
  Builder& b = call.builder();
  return b.unary(Curve::kSqrt, b.with_scalar(kAdd, variance, number(call, "eps", default_epsilon)));
}

// Input i, with one element for each index of an axis of the data.
ValueId per_index(const Call& call, size_t i, int64_t axis) {
  Builder& b = call.builder();
  const int64_t length = known_dim(b, call.in(0), axis);
  return b.cast(parameter(call, i, {length >= 0 || i == 1 ? length : known_dim(b, call.in(1), 0)}), b.type(call.in(0)));
}

ValueId scaled_along(Builder& b, ValueId x, int64_t axis, ValueId scale, ValueId shift) {
  const ValueId scaled = b.binary(kMultiply, x, along_axis(b, scale, x, axis));
  return b.binary(kAdd, scaled, along_axis(b, shift, x, axis));
}

ValueIds batch_norm(const Call& call) {
  enum Input : size_t { kData, kGamma, kBeta, kMean, kVariance };
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 1);
  const ValueId gamma = per_index(call, kGamma, axis);
  const ValueId spread = spread_of(call, per_index(call, kVariance, axis), 1e-3);
  const ValueId scale =
      call.flag("fix_gamma", true) ? b.unary(Curve::kReciprocal, spread) : b.binary(kDivide, gamma, spread);
  const ValueId offset = b.binary(kMultiply, per_index(call, kMean, axis), scale);
  return {scaled_along(b, call.in(kData), axis, scale, b.binary(kSubtract, per_index(call, kBeta, axis), offset))};
}

ValueId normalized_from(const Call& call, ValueId x, int64_t axis, float default_epsilon) {
  return call.builder().add<NormalizeOp>({x}, NormalizeOp::Attributes{axis, call.real("eps", default_epsilon)});
}

ValueIds instance_norm(const Call& call) {
  const ValueId normal = normalized_from(call, call.in(0), 2, 1e-3F);
  return {scaled_along(call.builder(), normal, 1, per_index(call, 1, 1), per_index(call, 2, 1))};
}

ValueIds layer_norm(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t axis = checked_axis(call.integer("axis", -1));
  const ValueId gamma = per_index(call, 1, axis);
  const ValueId beta = per_index(call, 2, axis);
  const bool last = axis == -1 || (axis >= 0 && axis == b.rank(x) - 1);
  if (last && b.type(x) == DType::kFloat32 && !call.flag("output_mean_var"))
    return {b.add<NormalizeOp>({x, gamma, beta}, NormalizeOp::Attributes{-1, call.real("eps", 1e-5F)})};
  const Moments of_x = moments(b, x, b.ints({axis}));
  const ValueId spread = spread_of(call, of_x.variance, 1e-5);
  return {scaled_along(b, b.binary(kDivide, of_x.deviation, spread), axis, gamma, beta), of_x.mean, spread};
}

// Its parameters are per group.
ValueIds group_norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t count = positive(call, "num_groups", call.integer("num_groups", 1));
  const ValueId groups = b.add<ReshapeOp>({call.in(0), b.ints({0, count, -1})}, true);
  const ValueId normal = normalized_from(call, groups, 2, 1e-5F);
  const ValueId scaled = scaled_along(b, normal, 1, parameter(call, 1, {count}), parameter(call, 2, {count}));
  return {b.reshape(scaled, b.shape_of(call.in(0)))};
}

ValueIds l2_normalization(const Call& call) {
  enum class Mode : uint8_t { kInstance, kChannel, kSpatial };
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const auto mode = call.choice<Mode>("mode", {"instance", "channel", "spatial"});
  const ValueId axes = mode == Mode::kChannel ? b.ints({1}) : axes_from(b, x, mode == Mode::kInstance ? 1 : 2);
  return {b.binary(kDivide, x, spread_of(call, reduce(b, Reduction::kSum, square(b, x), axes), 1e-10))};
}

ValueIds local_response_norm(const Call& call) {
  const int64_t size = positive(call, "nsize");
  return {response_norm(call.builder(), call.in(0), size, call.real("alpha", 1e-4F) / static_cast<float>(size),
                        call.real("knorm", 2), call.real("beta", 0.75F))};
}

// With lengths, what lies beyond them takes no part and gives 0.
template <bool kLogarithm, bool kNegated = false>
ValueIds softmax(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = checked_axis(call.integer("axis", -1));
  const DType type = type_named(call, "dtype", b.type(call.in(0)));
  ValueId x = b.cast(call.in(0), computed_type(type));
  const double divisor = number(call, "temperature", 1) * (kNegated ? -1 : 1);
  if (divisor != 1) x = b.with_scalar(kDivide, x, divisor);
  if (!call.flag("use_length")) return {stored_as(b, softmax_along(b, x, axis, kLogarithm), type)};
  const ValueId lengths = b.unsqueeze(b.cast(call.in(1), DType::kInt64), {axis});
  const ValueId within = b.binary(kLess, along_axis(b, places_along(b, x, axis), x, axis), lengths);
  const ValueId result = softmax_along(b, b.select(within, x, b.scalar(b.type(x), -kInfinity)), axis, kLogarithm);
  return {stored_as(b, b.select(within, result, b.scalar(b.type(x), 0)), type)};
}

// Over all the axes but the first, as one.
ValueId softmax_per_instance(Builder& b, ValueId x) {
  if (b.rank(x) == 2) return softmax_along(b, x, 1, false);
  const ValueId flat = softmax_along(b, b.add<FlattenOp>({x}, 1), 1, false);
  return b.reshape(flat, b.shape_of(x));
}

ValueIds softmax_output(const Call& call) {
  Builder& b = call.builder();
  if (call.flag("multi_output")) return {softmax_along(b, call.in(0), 1, false)};
  return {call.flag("preserve_shape") ? softmax_along(b, call.in(0), -1, false) : softmax_per_instance(b, call.in(0))};
}

// Unlike SoftmaxOutput's, its instances are rows.
ValueIds softmax_activation(const Call& call) {
  const int64_t axis = call.choice("mode", {"instance", "channel"}) == 0 ? -1 : 1;
  return {softmax_along(call.builder(), call.in(0), axis, false)};
}

constexpr Operator kLayersTable[] = {
    {"BatchNorm", batch_norm},
    {"BatchNorm_v1", batch_norm},
    {"Convolution", convolution},
    {"Convolution_v1", convolution},
    {"Crop", crop},
    {"Deconvolution", deconvolution},
    {"Embedding", embedding},
    {"FullyConnected", fully_connected},
    {"GroupNorm", group_norm},
    {"InstanceNorm", instance_norm},
    {"L2Normalization", l2_normalization},
    {"LRN", local_response_norm},
    {"LayerNorm", layer_norm},
    {"Pooling", pooling<false>},
    {"Pooling_v1", pooling<true>},
    {"SoftmaxActivation", softmax_activation},
    {"SoftmaxOutput", softmax_output},
    {"UpSampling", upsampling},
    {"_contrib_AdaptiveAvgPooling2D", adaptive_pooling},
    {"_contrib_BatchNormWithReLU",
     [](const Call& call) { return ValueIds{relu(call.builder(), batch_norm(call)[0])}; }},
    {"_contrib_BilinearResize2D", bilinear_resize},
    {"_contrib_SparseEmbedding", embedding},
    {"_contrib_SyncBatchNorm", batch_norm},
    {"log_softmax", softmax<true>},
    {"softmax", softmax<false>},
    {"softmin", softmax<false, true>},
};

}  // namespace

std::span<const Operator> layer_operators() { return kLayersTable; }

}  // namespace inlay::mxnet
