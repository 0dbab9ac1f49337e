// MXNet's convolutions, dense layers, pooling and resampling.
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

int64_t groups_of(const Call& call) { return call.positive("num_group", 1); }

ValueId bias_of(const Call& call, int64_t length, bool none_by_default = false) {
  return call.flag("no_bias", none_by_default) ? kNoValue : parameter(call, 2, {length});
}

ValueIds convolution(const Call& call) {
  Builder& b = call.builder();
  const Sliding sliding(call);
  const int64_t filters = call.positive("num_filter");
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
  const int64_t filters = call.positive("num_filter");
  const ValueId x = sliding.enter(b, call.in(0));
  const ValueId weights = sliding.weights(call, known_dim(b, x, -1), filters / attributes.groups);
  return {sliding.leave(b, b.add<ConvTransposeOp>({x, weights, bias_of(call, filters, true)}, attributes))};
}

ValueIds fully_connected(const Call& call) {
  Builder& b = call.builder();
  const int64_t units = call.positive("num_hidden");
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
  const ValueId table = parameter(call, 1, {call.positive("input_dim"), call.positive("output_dim")});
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
  const double p = type == PoolType::kNorm ? static_cast<double>(call.positive("p_value")) : 1;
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
  const int64_t channels = call.positive("num_filter");
  const WindowAxis axis{.stride = scale, .pad_before = scale / 2, .pad_after = scale / 2};
  const ValueId weights = parameter(call, 1, {channels, 1, kernel, kernel});
  const ConvTransposeOp::Attributes attributes{.window = {.axes = {axis, axis}}, .groups = channels};
  return to_channels_first(b, b.add<ConvTransposeOp>({to_channels_last(b, call.in(0), 2), weights}, attributes), 2);
}

// Further inputs grow to the same size as the first.
ValueIds upsampling(const Call& call) {
  Builder& b = call.builder();
  const int64_t scale = call.positive("scale");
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

constexpr Operator kLayersTable[] = {
    {"Convolution", convolution},
    {"Convolution_v1", convolution},
    {"Crop", crop},
    {"Deconvolution", deconvolution},
    {"Embedding", embedding},
    {"FullyConnected", fully_connected},
    {"Pooling", pooling<false>},
    {"Pooling_v1", pooling<true>},
    {"UpSampling", upsampling},
    {"_contrib_AdaptiveAvgPooling2D", adaptive_pooling},
    {"_contrib_BilinearResize2D", bilinear_resize},
    {"_contrib_SparseEmbedding", embedding},
};

}  // namespace

std::span<const Operator> layer_operators() { return kLayersTable; }

}  // namespace inlay::mxnet
