// ONNX's convolutions and poolings. Signals and images in float32 have tuned operators, volumes are built from those,
// and everything else gathers its patches.
#include "formats/onnx/windows.h"

#include "ops/conv.h"
#include "ops/indexing.h"
#include "ops/search.h"

namespace inlay::onnx {
namespace {

// An attribute with `per_axis` numbers for each spatial axis, or none.
std::span<const int64_t> spatial_ints(const Call& call, std::string_view name, int64_t dimensions, int per_axis = 1) {
  const std::span<const int64_t> values = call.ints(name);
  if (!values.empty() && std::ssize(values) != dimensions * per_axis) {
    invalid("its attribute ", Quoted{name}, " needs ", dimensions * per_axis, " numbers, but has ", values.size());
  }
  return values;
}

bool is_tuned(const Expr& x, int64_t dimensions) { return x.type() == DType::kFloat32 && dimensions <= 3; }

Expr channels_last(const Expr& x, int dimensions) { return x.with(to_channels_last(x.builder(), x.id(), dimensions)); }
Expr channels_first(const Expr& x, int dimensions) {
  return x.with(to_channels_first(x.builder(), x.id(), dimensions));
}
Expr volume_of(const Expr& dims) { return dims.reduce(Reduction::kProduct, 0); }
Expr as_rows(const Expr& x) { return x.reshape({x.dims(0, 2), volume_of(x.dims(2))}); }

Expr with_channel_bias(const Expr& y, const Expr& bias) {
  return bias ? y + y.with(along_axis(y.builder(), bias.id(), y.id(), 1)) : y;
}

// [N, C, taps, outputs]
Expr gathered(const Expr& x, const Patches& patches, double padding) {
  return as_rows(x).pad(2, 0, 1, padding).gather(patches.places, 2);
}

// The taps along the depth become further channels of an image.
Expr convolved_volume(const Call& call, const Expr& x, const Expr& weights, const Expr& bias, int64_t groups) {
  const Expr depth = x.dim(2);
  const Expr places = taps_along(window_along(call, 3, 0), depth, weights.dim(2)).places;
  const Expr slabs = x.pad(2, 0, 1).gather(where(places < 0, depth, places.min(depth)), 2);
  const Expr images =
      slabs.transpose({0, 3, 4, 5, 1, 2}).reshape({x.dim(0) * places.dim(1), x.dims(3), x.dim(1) * weights.dim(2)});
  const Expr filters = weights.reshape({weights.dim(0), weights.dim(1) * weights.dim(2), weights.dims(3)});
  const Expr y = operation<ConvOp>({images, filters, bias}, window_of(call, 3), groups);
  return y.reshape({x.dim(0), places.dim(1), y.dims(1)}).transpose({0, 4, 1, 2, 3});
}

// Each slice of the depth is spread as an image, once per tap, and those are added up where they fall.
Expr spread_volume(const Call& call, const ConvTransposeOp::Attributes& planes, int64_t extra, int64_t wanted) {
  const Expr x = input(call, 0).of_rank(5);
  const Expr weights = input(call, 1).of_rank(5);
  const Window window = window_along(call, 3, 0);
  const WindowAxis& axis = window.axes[1];
  const Expr depth = x.dim(2);
  const Expr taps = weights.dim(2);
  const Expr images = x.transpose({2, 0, 3, 4, 1}).reshape({depth * x.dim(0), x.dims(3), x.dim(1)});
  const Expr y = operation<ConvTransposeOp>(
      {images, weights.reshape({weights.dim(0), weights.dim(1) * taps, weights.dims(3)})}, planes);
  const Expr slice = list_of(call.builder(), {x.dim(0), y.dims(1, 3), weights.dim(1) * planes.groups});
  const Expr places = (counting_to(depth) * axis.stride).unsqueeze({1}) + counting_to(taps) * axis.dilation;
  const Expr full = (depth - 1) * axis.stride + (taps - 1) * axis.dilation + 1 + checked_size(extra);
  const Expr sums = operation<ScatterOp>({filled(call.builder(), x.type(), 0, {full, slice}), places.unsqueeze({2}),
                                          y.reshape({depth, slice, taps}).move_axis(5, 1)},
                                         std::nullopt, ScatterMode::kAdd);
  Expr cropped = sums;
  if (wanted < 0 && window.padding == Padding::kExplicit) {
    cropped = sums.pad(0, -axis.pad_before, -axis.pad_after);
  } else {
    const Expr excess = wanted >= 0 ? full - wanted : (full - depth * axis.stride).max(0);
    const Expr before = (excess.max(0) + (window.padding == Padding::kSameUpper ? 0 : 1)) / 2;
    cropped = sums.pad(0, -before, before - excess);
  }
  return with_channel_bias(cropped.transpose({1, 4, 0, 2, 3}), optional_input(call, 2));
}

ValueIds conv_transpose(const Call& call) {
  const int64_t dimensions = convolved_dimensions(call, input(call, 0), input(call, 1));
  if (dimensions > 3) unsupported(dimensions, "-D windows are not supported, only up to 3-D");
  ConvTransposeOp::Attributes attributes{.window = window_of(call, dimensions), .groups = positive(call, "group", 1)};
  const int planar = attributes.window.dimensions;
  const auto extra = spatial_ints(call, "output_padding", dimensions);
  if (!extra.empty()) std::copy(extra.end() - planar, extra.end(), attributes.extra_size + 2 - planar);
  // Some exporters put the batch and the channels in front.
  const auto size = std::ssize(call.ints("output_shape")) == dimensions + 2
                        ? call.ints("output_shape").subspan(2)
                        : spatial_ints(call, "output_shape", dimensions);
  if (!size.empty()) std::transform(size.end() - planar, size.end(), attributes.output_size + 2 - planar, checked_size);
  if (dimensions == 3) {
    return {
        spread_volume(call, attributes, extra.empty() ? 0 : extra[0], size.empty() ? -1 : checked_size(size[0])).id()};
  }
  const Expr x = channels_last(input(call, 0), planar);
  return {channels_first(operation<ConvTransposeOp>({x, input(call, 1), optional_input(call, 2)}, attributes), planar)
              .id()};
}

Patches pooling_patches(const Call& call, const Expr& x) {
  const Shape kernel(call.required("kernel_shape").ints);
  return patches_of(call, kernel.rank(), x.of_rank(kernel.rank() + 2).dims(2), x.with(call.builder().ints(kernel)));
}

Expr pooled_patches(const Call& call, const Expr& x, Pooling kind) {
  const Patches patches = pooling_patches(call, x);
  const bool largest = kind == Pooling::kMax;
  Expr y = gathered(x, patches, largest ? -kInfinity : 0).reduce(largest ? Reduction::kMax : Reduction::kSum, 2, false);
  if (kind == Pooling::kMean || kind == Pooling::kMeanWithPadding) {
    const Expr counted = kind == Pooling::kMean ? patches.places < volume_of(x.dims(2)) : patches.counted;
    y = y / counted.cast(x.type()).reduce(Reduction::kSum, 0, false);
  }
  return y.reshape({x.dims(0, 2), patches.outputs});
}

// Within the whole flattened input.
Expr places_of_largest(const Call& call, const Expr& x) {
  const Patches patches = pooling_patches(call, x);
  const Expr size = volume_of(x.dims(2));
  const Expr best = gathered(x.cast(DType::kFloat64), patches, -kInfinity)
                        .through<ArgBestOp>(ArgBestOp::Attributes{.axis = 2, .keep_dims = false});
  Expr places = patches.places.reshape({-1}).gather(best * best.dim(2) + counting_to(best.dim(2)));
  if (call.flag("storage_order")) {
    const Expr backwards = counting_to(size).reshape({x.dims(2).slice(0, -1, -kMaxSize, -1)});
    places = backwards.transpose(Permutation::unranked()).reshape({-1}).pad(0, 0, 1).gather(places);
  }
  const Expr planes = counting_to(x.dim(0) * x.dim(1)).reshape({x.dims(0, 2), 1});
  return (places + planes * size).reshape({x.dims(0, 2), patches.outputs});
}

ValueIds max_pool(const Call& call) {
  const Expr x = input(call, 0);
  const Expr y = pooled(call, element_size(x.type()) == 1 ? x.cast(DType::kFloat32) : x, Pooling::kMax).cast(x.type());
  return wants_output(call, 1) ? ids_of({y, places_of_largest(call, x)}) : ids_of({y});
}

ValueIds max_unpool(const Call& call) {
  Builder& b = call.builder();
  const Expr x = input(call, 0);
  const Shape kernel(call.required("kernel_shape").ints);
  Expr shape = x.dims(0, 2);
  for (int i = 0; i < kernel.rank(); ++i) {
    const WindowAxis axis = window_along(call, kernel.rank(), i).axes[1];
    shape = list_of(b, {shape, (x.dim(2 + i) - 1) * axis.stride + kernel[i] - axis.pad_before - axis.pad_after});
  }
  if (optional_input(call, 2)) shape = input(call, 2);
  const Expr zeros = filled(b, x.type(), 0, {volume_of(shape)});
  return {operation<ScatterOp>({zeros, input(call, 1).reshape({-1}), x.reshape({-1})}, 0, ScatterMode::kReplace)
              .reshape({shape})
              .id()};
}

ValueIds columns_to_image(const Call& call) {
  const Expr x = input(call, 0).of_rank(3);
  const Expr image = input(call, 1);
  const int64_t dimensions = image.known_dim(0);
  if (dimensions < 0) unsupported("the length of its image_shape must be known. Give the inputs' shapes");
  const Patches patches = patches_of(call, dimensions, image, input(call, 2));
  const Expr channels = x.dim(1) / patches.places.dim(0);
  const Expr terms = x.reshape({x.dim(0) * channels, patches.places.dims()}).transpose({1, 2, 0});
  const Expr zeros = filled(call.builder(), x.type(), 0, {volume_of(image) + 1, terms.dim(2)});
  const Expr sums =
      operation<ScatterOp>({zeros, patches.places.unsqueeze({2}), terms}, std::nullopt, ScatterMode::kAdd);
  return {sums.slice(0, 0, -1).transpose({1, 0}).reshape({x.dim(0), channels, image}).id()};
}

ValueIds average_pool(const Call& call) {
  return {
      pooled(call, input(call, 0), call.flag("count_include_pad") ? Pooling::kMeanWithPadding : Pooling::kMean).id()};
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
  const ValueId sums = kGlobal ? reduce(b, Reduction::kSum, powers, axes_from(b, powers, 2))
                               : pooled(call, {b, powers}, Pooling::kSum).id();
  return {b.with_scalar(Binary::kPower, sums, 1 / p)};
}

ValueIds causal_conv(const Call& call) {
  const Expr x = input(call, 0).of_rank(3);
  const Expr weights = input(call, 1);
  if (weights.known_dim(0) < 0) unsupported("the shape of its weights must be known. Give the inputs' shapes");
  const Window window{.dimensions = 1, .axes = {{}, {.dilation = positive(call, "dilation", 1)}}};
  const Expr history = (weights.dim(2) - 1) * window.axes[1].dilation;
  const Expr whole = optional_input(call, 3) ? concatenated({input(call, 3), x}, 2) : x.pad(2, history, 0);
  // One further step gives an empty input a window too.
  const Expr fed = x.known_dim(2) > 0 ? whole : whole.pad(2, 0, 1);
  Expr y = operation<ConvOp>({channels_last(fed, 1), weights, optional_input(call, 2)}, window, weights.known_dim(0));
  if (call.choice("activation", {"none", "silu", "swish"}) != 0) y = y.apply(Curve::kSwish, 1);
  return ids_of({channels_first(y, 1).slice(2, 0, x.dim(2)), whole.slice(2, x.dim(2), kMaxSize)});
}

constexpr Operator kWindowsTable[] = {
    {"AveragePool", average_pool},
    {"CausalConvWithState", causal_conv},
    {"Col2Im", columns_to_image},
    {"Conv",
     [](const Call& call) {
       return ids_of({convolved(call, input(call, 0), input(call, 1), optional_input(call, 2))});
     }},
    {"ConvTranspose", conv_transpose},
    {"GlobalAveragePool", global_pool<Reduction::kMean>},
    {"GlobalLpPool", norm_pool<true>},
    {"GlobalMaxPool", global_pool<Reduction::kMax>},
    {"LpPool", norm_pool<false>},
    {"MaxPool", max_pool},
    {"MaxUnpool", max_unpool},
};

}  // namespace

Window window_along(const Call& call, int64_t dimensions, int64_t axis) {
  if (dimensions < 1) invalid("its input must have a batch, channels and at least one more dimension");
  Window window{.dimensions = 1, .axes = {}, .round_up = call.flag("ceil_mode")};
  constexpr size_t kValid = 3;
  const size_t padding = call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (padding != kValid) window.padding = static_cast<Padding>(padding);
  const auto strides = spatial_ints(call, "strides", dimensions);
  const auto dilations = spatial_ints(call, "dilations", dimensions);
  const auto pads = spatial_ints(call, "pads", dimensions, 2);
  const bool padded = !pads.empty() && padding == 0;
  window.axes[1] = {.stride = strides.empty() ? 1 : strides[axis],
                    .dilation = dilations.empty() ? 1 : dilations[axis],
                    .pad_before = padded ? pads[axis] : 0,
                    .pad_after = padded ? pads[dimensions + axis] : 0};
  window.check();
  return window;
}

Window window_of(const Call& call, int64_t dimensions) {
  Window window = window_along(call, dimensions, dimensions - 1);
  if (dimensions == 1) return window;
  window.dimensions = 2;
  window.axes[0] = window_along(call, dimensions, dimensions - 2).axes[1];
  return window;
}

int64_t convolved_dimensions(const Call& call, const Expr& x, const Expr& weights) {
  for (const Expr& operand : {weights, x}) {
    if (call.builder().rank(operand.id()) >= 0) return operand.rank() - 2;
  }
  for (const std::string_view name : {"kernel_shape", "strides", "dilations"}) {
    if (call.has(name)) return std::ssize(call.ints(name));
  }
  // If nothing tells, an image is likeliest; a signal then gets an error about its rank when it arrives.
  return call.has("pads") ? std::ssize(call.ints("pads")) / 2 : 2;
}

Taps taps_along(const Window& window, const Expr& length, const Expr& kernel) {
  const WindowAxis& axis = window.axes[1];
  const Expr extent = (kernel - 1) * axis.dilation + 1;
  Expr before = list_of(length.builder(), {axis.pad_before});
  Expr end = length + axis.pad_after;
  Expr outputs = (length + (axis.stride - 1)) / axis.stride;
  if (window.padding == Padding::kExplicit) {
    outputs = (before + end - extent + axis.stride + (window.round_up ? axis.stride - 1 : 0)) / axis.stride;
    if (window.round_up) outputs = outputs.min((before + length + (axis.stride - 1)) / axis.stride);
  } else {
    const Expr total = ((outputs - 1) * axis.stride + extent - length).max(0);
    before = (total + (window.padding == Padding::kSameUpper ? 0 : 1)) / 2;
    end = length + total - before;
  }
  return {(counting_to(kernel) * axis.dilation).unsqueeze({1}) + (counting_to(outputs) * axis.stride - before), end};
}

Patches patches_of(const Call& call, int64_t dimensions, const Expr& lengths, const Expr& kernel) {
  Builder& b = call.builder();
  if (dimensions < 1 || dimensions > kMaxRank) invalid("a window cannot have ", dimensions, " dimensions");
  Patches all{filled(b, DType::kInt64, 0, {1, 1}), filled(b, DType::kBool, 1, {1, 1}), list_of(b, {})};
  Expr inside = all.counted;
  for (int64_t i = 0; i < dimensions; ++i) {
    const Expr length = lengths.element(i);
    const Taps taps = taps_along(window_along(call, dimensions, i), length, kernel.element(i));
    const Expr shape = all.places.dims() * taps.places.dims();
    const auto crossed = [&](Binary kind, const Expr& earlier, const Expr& own) {
      return earlier.unsqueeze({1, 3})
          .combine(kind, own.unsqueeze({0, 2}))
          .reshape({shape.element(0), shape.element(1)});
    };
    inside = crossed(Binary::kBitAnd, inside, (taps.places >= 0) & (taps.places < length));
    all = {crossed(Binary::kAdd, all.places * length, taps.places),
           crossed(Binary::kBitAnd, all.counted, taps.places < taps.padded_end),
           list_of(b, {all.outputs, taps.places.dim(1)})};
  }
  all.places = where(inside, all.places, volume_of(lengths));
  return all;
}

Expr convolved(const Call& call, const Expr& x, const Expr& weights, const Expr& bias) {
  const int64_t dimensions = convolved_dimensions(call, x, weights);
  const int64_t groups = positive(call, "group", 1);
  if (is_tuned(x, dimensions)) {
    if (dimensions == 3) return convolved_volume(call, x.of_rank(5), weights.of_rank(5), bias, groups);
    const Window window = window_of(call, dimensions);
    const Expr y = operation<ConvOp>({channels_last(x, window.dimensions), weights, bias}, window, groups);
    return channels_first(y, window.dimensions);
  }
  const Patches patches = patches_of(call, dimensions, x.dims(2), weights.dims(2));
  const Expr depth = volume_of(weights.dims(1));
  const Expr columns = gathered(x, patches, 0).reshape({x.dim(0), groups, depth, patches.places.dim(1)});
  const Expr y = weights.reshape({groups, weights.dim(0) / groups, depth}).matmul(columns);
  return with_channel_bias(y.reshape({x.dim(0), weights.dim(0), patches.outputs}), bias);
}

Expr pooled(const Call& call, const Expr& x, Pooling kind) {
  const Shape kernel(call.required("kernel_shape").ints);
  if (!is_tuned(x, kernel.rank())) return pooled_patches(call, x, kind);
  const Window window = window_of(call, kernel.rank());
  if (kernel.rank() < 3)
    return channels_first(channels_last(x, window.dimensions).through<PoolOp>(kind, window, kernel), window.dimensions);
  const Expr volume = x.of_rank(5).move_axis(1, 4);
  const Expr planes =
      volume.reshape({volume.dim(0) * volume.dim(1), volume.dims(2)}).through<PoolOp>(kind, window, kernel.slice(1, 3));
  const Expr y = planes.reshape({volume.dims(0, 2), volume_of(planes.dims(1))})
                     .through<PoolOp>(kind, window_along(call, 3, 0), kernel.slice(0, 1));
  return y.reshape({y.dims(0, 2), planes.dims(1)}).move_axis(4, 1);
}

std::span<const Operator> window_operators() { return kWindowsTable; }

}  // namespace inlay::onnx
