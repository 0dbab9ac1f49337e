// ONNX's operators that make, reshape, rearrange or index tensors.
#include "formats/converters.h"
#include "formats/onnx/operators.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/rearrange.h"
#include "ops/recipes.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace inlay::onnx {
namespace {

ValueId float_list(const Call& call, std::string_view name) {
  const std::span<const float> values = call.floats(name);
  return call.builder().constant(DType::kFloat32, {static_cast<int64_t>(values.size())}, values.data());
}

ValueIds constant(const Call& call) {
  Builder& b = call.builder();
  for (const std::string_view name : {"value", "sparse_value"}) {
    if (call.has(name)) return {call.tensor(name)};
  }
  if (call.find("value_int") != nullptr) return {as_scalar(b, b.ints(call.ints("value_int")))};
  if (call.find("value_ints") != nullptr) return {b.ints(call.ints("value_ints"))};
  if (call.find("value_float") != nullptr) return {as_scalar(b, float_list(call, "value_float"))};
  if (call.find("value_floats") != nullptr) return {float_list(call, "value_floats")};
  if (call.find("value_string") != nullptr || call.find("value_strings") != nullptr)
    unsupported("the element type string is not supported");
  invalid("it has no value");
}

ValueIds constant_of_shape(const Call& call) {
  Builder& b = call.builder();
  return {b.add<ExpandOp>(
      {call.has("value") ? as_scalar(b, call.tensor("value")) : b.scalar(DType::kFloat32, 0), call.in(0)})};
}

ValueIds shape(const Call& call) {
  Builder& b = call.builder();
  const ValueId dims = b.shape_of(call.in(0));
  if (call.find("start") == nullptr && call.find("end") == nullptr) return {dims};
  return {b.slice(dims, 0, call.integer("start", 0), call.integer("end", kMaxRank))};
}

template <class Kind>
ValueIds with_axes(const Call& call) {
  return {call.builder().add<Kind>({call.in(0), call.input_or_ints(1, "axes")})};
}

ValueIds transpose(const Call& call) {
  Builder& b = call.builder();
  Permutation order = call.find("perm") != nullptr ? Permutation(call.ints("perm")) : Permutation::unranked();
  if (!order.ranked() && b.rank(call.in(0)) >= 0) {
    order = {};
    for (int axis = b.rank(call.in(0)) - 1; axis >= 0; --axis) order.push_back(axis);
  }
  return {b.transpose(call.in(0), order)};
}

ValueIds slice(const Call& call) {
  return {call.builder().add<SliceOp>({call.in(0), call.input_or_ints(1, "starts"), call.input_or_ints(2, "ends"),
                                       call.input_or_ints(3, "axes"), call.optional(4)})};
}

ValueIds concat(const Call& call) {
  return call.inputs().size() == 1 ? ValueIds{call.in(0)} : direct<ConcatOp>(call, call.integer("axis"));
}

ValueIds split(const Call& call) {
  return call.builder().add_node(std::make_shared<SplitOp>(call.integer("axis", 0)),
                                 {call.in(0), call.input_or_ints(1, "split")}, call.output_count());
}

ValueIds pad(const Call& call) {
  Builder& b = call.builder();
  const ValueId value = call.opset() < 11 ? b.scalar(b.type(call.in(0)), call.real("value", 0)) : call.optional(2);
  return {b.add<PadOp>({call.in(0), call.input_or_ints(1, "pads"), value, call.optional(3)},
                       call.choice<PadMode>("mode", {"constant", "edge", "reflect", "wrap"}))};
}

template <bool kToSpace>
ValueIds pixel_shuffle(const Call& call) {
  return direct<PixelShuffleOp>(
      call, PixelShuffleOp::Attributes{call.integer("blocksize"), kToSpace, call.choice("mode", {"DCR", "CRD"}) == 1});
}

template <bool kAlongAxis>
ValueIds scatter(const Call& call) {
  Builder& b = call.builder();
  const std::optional<int64_t> axis = kAlongAxis ? std::optional(call.integer("axis", 0)) : std::nullopt;
  constexpr size_t kMean = 5;
  const size_t mode = call.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (mode != kMean) return direct<ScatterOp>(call, axis, static_cast<ScatterMode>(mode));
  if (!is_real(b.type(call.in(0)))) unsupported("the mean of integers is not supported");
  const ValueId one = b.scalar(b.type(call.in(0)), 1);
  const ValueId counts = b.add<ScatterOp>({full_like(b, call.in(0), one), call.in(1), full_like(b, call.in(2), one)},
                                          axis, ScatterMode::kAdd);
  return {b.binary(Binary::kDivide, direct<ScatterOp>(call, axis, ScatterMode::kAdd)[0], counts)};
}

ValueIds one_hot_of(const Call& call) {
  Builder& b = call.builder();
  const ValueId count = as_scalar(b, b.cast(call.in(1), DType::kInt64));
  ValueId places = b.cast(call.in(0), DType::kInt64);
  const ValueId negative = b.with_scalar(Binary::kLess, places, 0);
  places = b.select(negative, b.binary(Binary::kAdd, places, count), places);
  return {b.add<GatherOp>({call.in(2), b.cast(one_hot(b, places, count, call.integer("axis", -1)), DType::kInt32)}, 0)};
}

ValueIds triangle(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId zero = b.scalar(DType::kInt64, 0);
  const ValueId rows = b.unsqueeze(b.range(zero, b.dim_of(x, -2)), {1});
  const ValueId diagonal = b.binary(Binary::kAdd, rows, call.optional(1) != kNoValue ? as_scalar(b, call.in(1)) : zero);
  const ValueId columns = b.range(zero, b.dim_of(x, -1));
  const ValueId kept = call.flag("upper", true) ? b.binary(Binary::kLessOrEqual, diagonal, columns)
                                                : b.binary(Binary::kLessOrEqual, columns, diagonal);
  return {b.select(kept, x, b.scalar(b.type(x), 0))};
}

// Also Resize before opset 11.
ValueIds upsample(const Call& call) {
  ResizeOp::Attributes attributes;
  attributes.filter = call.choice("mode", {"nearest", "linear", "bilinear"}) == 0 ? ResizeOp::Filter::kNearest
                                                                                  : ResizeOp::Filter::kLinear;
  attributes.mapping = ResizeOp::Mapping::kAsymmetric;
  attributes.rounding = ResizeOp::Rounding::kDownIfGrowing;
  return {call.builder().add<ResizeOp>(
      {call.in(0), kNoValue, call.find("scales") != nullptr ? float_list(call, "scales") : call.in(1)}, attributes)};
}

ValueIds resize(const Call& call) {
  if (call.opset() < 11) return upsample(call);
  const ResizeOp::Attributes attributes{
      .filter = call.choice<ResizeOp::Filter>("mode", {"nearest", "linear", "cubic"}),
      .mapping =
          call.choice<ResizeOp::Mapping>("coordinate_transformation_mode",
                                         {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                          "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      .rounding =
          call.choice<ResizeOp::Rounding>("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      .aspect = call.choice<ResizeOp::Aspect>("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}),
      .antialias = call.flag("antialias"),
      .exclude_outside = call.flag("exclude_outside"),
      .cubic_a = call.real("cubic_coeff_a", -0.75F),
      .outside_value = call.real("extrapolation_value", 0),
      .axes = Shape(call.ints("axes"))};
  Builder& b = call.builder();
  const bool has_region = attributes.mapping == ResizeOp::Mapping::kCropAndResize && call.optional(1) != kNoValue;
  return {b.add<ResizeOp>(
      {call.in(0), has_region ? b.cast(call.in(1), DType::kFloat32) : kNoValue, call.optional(2), call.optional(3)},
      attributes)};
}

constexpr Operator kTensorOperatorsTable[] = {
    {"Concat", concat},
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"DepthToSpace", pixel_shuffle<true>},
    {"Expand", direct<ExpandOp>},
    {"Flatten", [](const Call& call) { return direct<FlattenOp>(call, call.integer("axis", 1)); }},
    {"Gather", [](const Call& call) { return direct<GatherOp>(call, call.integer("axis", 0)); }},
    {"GatherElements", [](const Call& call) { return direct<GatherElementsOp>(call, call.integer("axis", 0)); }},
    {"GatherND", [](const Call& call) { return direct<GatherNdOp>(call, call.integer("batch_dims", 0)); }},
    {"OneHot", one_hot_of},
    {"Pad", pad},
    {"Range",
     [](const Call& call) {
       return ValueIds{call.builder().add<RangeOp>({call.in(0), call.in(1), call.in(2)})};
     }},
    {"Reshape", [](const Call& call) { return direct<ReshapeOp>(call, !call.flag("allowzero")); }},
    {"Resize", resize},
    {"Scatter", scatter<true>},
    {"ScatterElements", scatter<true>},
    {"ScatterND", scatter<false>},
    {"Shape", shape},
    {"Size", of_one<element_count>},
    {"Slice", slice},
    {"SpaceToDepth", pixel_shuffle<false>},
    {"Split", split},
    {"Squeeze", with_axes<SqueezeOp>},
    {"Tile", direct<TileOp>},
    {"Transpose", transpose},
    {"Trilu", triangle},
    {"Unsqueeze", with_axes<UnsqueezeOp>},
    {"Upsample", upsample},
};

}  // namespace

std::span<const Operator> tensor_operators() { return kTensorOperatorsTable; }

}  // namespace inlay::onnx
