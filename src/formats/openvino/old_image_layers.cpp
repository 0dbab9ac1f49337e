// The layers of IR 2 to 7 that slide a window over an image, or resample it.
#include "formats/converters.h"
#include "formats/openvino/old_call.h"
#include "ops/conv.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/resize.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;

// Windows.

struct Sliding {
  Window window;
  Shape kernel;
};

// From a list, from an attribute per axis as in IR 2, or from Caffe's own.
int64_t window_number(const Call& call, int axis, int dimensions, std::string_view list,
                      std::initializer_list<std::string_view> singles, int64_t fallback) {
  const std::span<const int64_t> numbers = call.ints(list);
  if (std::ssize(numbers) == dimensions) return numbers[axis];
  for (const std::string_view name : singles) {
    if (call.ints(name).size() == 1) return call.integer(name);
  }
  if (!numbers.empty()) invalid("its attribute ", Quoted{list}, " needs ", dimensions, " numbers");
  return fallback;
}

Sliding sliding_of(const Call& call) {
  const int dimensions = declared(call, kInputDims).rank() - 2;
  if (dimensions < 1 || dimensions > 2) unsupported(dimensions, "-D windows are not supported, only 1-D and 2-D");
  Sliding result{.window = {.dimensions = dimensions, .axes = {}}};
  const std::string padding = lower_case(call.word("auto_pad"));
  if (padding == "same_upper") result.window.padding = Padding::kSameUpper;
  if (padding == "same_lower") result.window.padding = Padding::kSameLower;
  for (int i = 0; i < dimensions; ++i) {
    const bool x = i == dimensions - 1;
    const auto number = [&](std::string_view list, std::initializer_list<std::string_view> singles, int64_t fallback) {
      return window_number(call, i, dimensions, list, singles, fallback);
    };
    WindowAxis& axis = result.window.axes[2 - dimensions + i];
    result.kernel.push_back(
        number("kernel", {x ? "kernel-x" : "kernel-y", x ? "kernel_w" : "kernel_h", "kernel_size"}, 0));
    if (result.kernel[i] < 1) invalid("it needs a kernel's size");
    axis.stride = number("strides", {x ? "stride-x" : "stride-y", x ? "stride_w" : "stride_h", "stride"}, 1);
    if (axis.stride == 0) axis.stride = 1;
    axis.dilation = number("dilations", {x ? "dilation-x" : "dilation-y"}, 1);
    if (padding == "valid" || result.window.padding != Padding::kExplicit) continue;
    axis.pad_before = number("pads_begin", {x ? "pad-x" : "pad-y", x ? "pad_w" : "pad_h", "pad"}, 0);
    axis.pad_after = number("pads_end", {x ? "pad-r" : "pad-b"}, axis.pad_before);
  }
  return result;
}

// The old engine made the end pads whatever gave the declared output.
void fit_to_ports(const Call& call, Sliding& sliding) {
  Window& window = sliding.window;
  window.check();
  const Shape input = declared(call, kInputDims);
  const Shape output = declared(call, kOutputDims);
  if (window.padding != Padding::kExplicit || output.rank() != input.rank()) return;
  Tensor image{.shape = {1}};
  image.shape.append(input.slice(2, input.rank()));
  image.shape.push_back(1);
  const auto fits = [&](const Geometry& geometry) {
    return geometry.x.output == output.from_end(1) && (window.dimensions == 1 || geometry.y.output == output[2]);
  };
  if (window.round_up && fits(Geometry::sliding(window, image, sliding.kernel))) return;
  window.round_up = false;
  const Geometry geometry = Geometry::unswept(window, image, sliding.kernel);
  for (int i = 2 - window.dimensions; i < 2; ++i) {
    const Sweep& sweep = i == 0 ? geometry.y : geometry.x;
    const int64_t reach = checked_product(output.from_end(2 - i), sweep.stride) - sweep.stride + sweep.extent();
    window.axes[i].pad_after = std::max(sweep.pad_after, reach - sweep.input - sweep.pad_before);
  }
}

ValueId kernel_weights(const Call& call, int64_t first, const Shape& kernel) {
  Shape shape{first, kUnknownDim};
  shape.append(kernel);
  return shaped_weights(call, shape, 1);
}

ValueIds convolution(const Call& call) {
  Builder& b = call.builder();
  Sliding sliding = sliding_of(call);
  fit_to_ports(call, sliding);
  const int dimensions = sliding.window.dimensions;
  const ValueIds inputs = {to_channels_last(b, b.cast(call.in(0), kFloat32), dimensions),
                           kernel_weights(call, call.integer("output"), sliding.kernel),
                           optional_blob(call, "biases", 2)};
  return {to_channels_first(b, b.add<ConvOp>(inputs, sliding.window, call.integer("group", 1)), dimensions)};
}

ValueIds deconvolution(const Call& call) {
  Builder& b = call.builder();
  const auto [window, kernel] = sliding_of(call);
  const Shape input = declared(call, kInputDims);
  const Shape output = declared(call, kOutputDims);
  ConvTransposeOp::Attributes attributes{.window = window, .groups = call.integer("group", 1)};
  // The end pads follow from the declared output, and may come out negative.
  for (WindowAxis& axis : attributes.window.axes) axis.pad_after = 0;
  attributes.window.check();
  for (int i = 2 - window.dimensions; i < 2 && window.padding == Padding::kExplicit; ++i) {
    WindowAxis& axis = attributes.window.axes[i];
    const int64_t whole = checked_product(input.from_end(2 - i), axis.stride) - axis.stride +
                          checked_product(checked_size(kernel.from_end(2 - i)) - 1, axis.dilation) + 1;
    const int64_t spare = whole - axis.pad_before - output.from_end(2 - i);
    axis.pad_after = std::max<int64_t>(spare, 0);
    attributes.extra_size[i] = std::max<int64_t>(-spare, 0);
    if (-spare >= axis.stride + axis.dilation)
      invalid("its output of ", output, " is too large for an input of ", input);
  }
  const ValueIds inputs = {to_channels_last(b, call.in(0), window.dimensions), kernel_weights(call, input[1], kernel),
                           optional_blob(call, "biases", 2)};
  return {to_channels_first(b, b.add<ConvTransposeOp>(inputs, attributes), window.dimensions)};
}

ValueId pooled(Builder& b, ValueId x, Pooling kind, const Sliding& sliding) {
  const int dimensions = sliding.window.dimensions;
  return to_channels_first(b, b.add<PoolOp>({to_channels_last(b, x, dimensions)}, kind, sliding.window, sliding.kernel),
                           dimensions);
}

ValueIds pooling(const Call& call) {
  Sliding sliding = sliding_of(call);
  sliding.window.round_up = call.choice(spelling(call, {"rounding_type", "rounding-type"}), {"ceil", "floor"}) == 0 &&
                            lower_case(call.word("auto_pad")) != "valid";
  // Cells that only rounding adds never count towards a mean.
  const bool padded = sliding.window.padding != Padding::kExplicit ||
                      std::ranges::any_of(sliding.window.axes, [](const WindowAxis& axis) {
                        return axis.pad_before != 0 || axis.pad_after != 0;
                      });
  fit_to_ports(call, sliding);
  const bool largest =
      call.has("pool") ? call.word("pool").ends_with("MAX") : call.choice("pool-method", {"max", "avg"}) == 0;
  const Pooling mean = padded && !call.flag("exclude-pad") ? Pooling::kMeanWithPadding : Pooling::kMean;
  return {pooled(call.builder(), call.in(0), largest ? Pooling::kMax : mean, sliding)};
}

ValueIds local_response_norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t size = checked_size(call.integer(spelling(call, {"local_size", "local-size"})));
  const float alpha = call.real("alpha") / static_cast<float>(size);
  const float bias = call.real(spelling(call, {"k", "bias"}), 1);
  if (!call.has("region") || lower_case(call.word("region")) == "across")
    return {response_norm(b, call.in(0), size, alpha, bias, call.real("beta"))};
  const WindowAxis axis{.pad_before = (size - 1) / 2, .pad_after = size / 2};
  const ValueId sums = pooled(b, square(b, call.in(0)), Pooling::kSum, {{.axes = {axis, axis}}, {size, size}});
  const ValueId base = b.unary({Curve::kAffine, alpha / static_cast<float>(size), bias}, sums);
  return {b.binary(kMultiply, call.in(0), power(b, base, b.scalar(kFloat32, -call.real("beta"))))};
}

// Resampling.

// Converters differed in how they applied a factor, so the rule is the one that explains the declared output.
ValueId resampled_length(const Call& call, ValueId x, int axis, int64_t padding) {
  Builder& b = call.builder();
  const int64_t input = declared(call, kInputDims)[axis] + padding;
  const int64_t output = declared(call, kOutputDims)[axis];
  if (call.optional(1) != kNoValue && b.rank(call.in(1)) == b.rank(x))
    return b.slice(b.shape_of(call.in(1)), 0, axis, axis + 1);
  const auto factor = [&](std::string_view name) -> double { return call.real(name, 0) > 0 ? call.real(name) : 1; };
  const double zoom = factor(call.real("factor", 0) > 0 && factor("zoom_factor") == 1 ? "factor" : "zoom_factor");
  const double shrink = factor("shrink_factor");
  const bool fixed = zoom == 1 && shrink == 1 && (input != output || call.real("height", 0) > 0);
  for (const double fence : {0.0, 1.0}) {
    const double explained = std::floor(std::floor((static_cast<double>(input) - fence) / shrink) * zoom) + fence;
    if (fixed || explained != static_cast<double>(output)) continue;
    const ValueId length = b.cast(b.slice(b.shape_of(x), 0, axis, axis + 1), kFloat64);
    const ValueId steps = b.with_scalar(kFloorDivide, b.with_scalar(kSubtract, length, fence), shrink);
    return b.cast(b.with_scalar(kAdd, b.with_scalar(kMultiply, steps, zoom), fence), kInt64);
  }
  return b.ints({output});
}

ValueIds resampled(const Call& call, ValueId x, ResizeOp::Attributes attributes, int64_t padding = 0) {
  Builder& b = call.builder();
  const int rank = declared(call, kInputDims).rank();
  if (rank < 3 || rank != declared(call, kOutputDims).rank()) invalid("its ports must be images of the same rank");
  ValueIds lengths;
  for (int axis = 2; axis < rank; ++axis) {
    attributes.axes.push_back(axis);
    lengths.push_back(resampled_length(call, x, axis, padding));
  }
  return {b.add<ResizeOp>({x, kNoValue, kNoValue, b.concat(lengths, 0)}, attributes)};
}

// Its pads are negative, and crop.
ValueIds interp(const Call& call) {
  Builder& b = call.builder();
  const auto amount = [&](std::string_view name) { return std::clamp(call.integer(name, 0), -kMaxSize, kMaxSize); };
  const int64_t before = amount("pad_beg");
  const int64_t after = amount("pad_end");
  ValueId x = b.cast(call.in(0), kFloat32);
  if (before != 0 || after != 0)
    x = b.add<PadOp>({x, b.ints({0, 0, before, before, 0, 0, after, after})}, PadMode::kConstant);
  using enum ResizeOp::Mapping;
  return resampled(
      call, x,
      {.filter = ResizeOp::Filter::kLinear, .mapping = call.flag("align_corners", true) ? kAlignCorners : kAsymmetric},
      before + after);
}

ValueIds resample(const Call& call) {
  const bool linear = call.choice("type", {"caffe.ResampleParameter.NEAREST", "caffe.ResampleParameter.LINEAR"}) == 1;
  return resampled(call, call.in(0),
                   {.filter = linear ? ResizeOp::Filter::kLinear : ResizeOp::Filter::kNearest,
                    .rounding = ResizeOp::Rounding::kHalfUp,
                    .antialias = linear && call.flag("antialias"),
                    .exclude_outside = linear});
}

constexpr Operator kOldImageLayersTable[] = {
    {"Convolution", convolution}, {"Deconvolution", deconvolution}, {"Interp", interp}, {"Norm", local_response_norm},
    {"Pooling", pooling},         {"Resample", resample},
};

}  // namespace

std::span<const Operator> old_image_layers() { return kOldImageLayersTable; }

}  // namespace inlay::openvino
