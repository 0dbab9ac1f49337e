// OpenVINO's operators that make, reshape, rearrange, index or resample tensors.
#include "formats/converters.h"
#include "formats/openvino/operators.h"
#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace inlay::openvino {
namespace {

using enum Binary;

ValueId indices(const Call& call, size_t input) { return as_indices(call.builder(), call.in(input)); }
ValueId as_int64(const Call& call, size_t input) { return call.builder().cast(call.in(input), DType::kInt64); }
ValueId ones(Builder& b, ValueId count) { return b.add<ExpandOp>({b.ints({1}), count}); }

// Moves `count` axes from `first` on to the front.
Permutation to_front(int rank, int first, int count) {
  if (first + count > rank) invalid("an input of rank ", rank, " has too few axes");
  Permutation order = identity_permutation(rank);
  std::rotate(&order[0], &order[0] + first, &order[0] + first + count);
  return order;
}

// ---- Shapes, and tensors made from them

ValueIds shape(const Call& call) {
  Builder& b = call.builder();
  return {b.cast(b.shape_of(call.in(0)), type_attribute(call, "output_type", DType::kInt64))};
}

ValueIds reshape(const Call& call) {
  return {call.builder().add<ReshapeOp>({call.in(0), indices(call, 1)}, call.flag("special_zero"))};
}

// An axis that is known to be longer than 1 is left alone.
ValueIds squeeze(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  if (!b.is_constant(call.optional(1)) || b.rank(x) < 0 || b.shape(call.in(1)).count() == 0)
    return {b.add<SqueezeOp>({x, as_indices(b, call.optional(1))})};
  Shape axes;
  for (const int64_t listed : constant_list(call, 1)) {
    const int axis = normalized_axis(listed, std::max(b.rank(x), 1));
    if (b.rank(x) > 0 && may_equal(b.shape(x)[axis], 1) && !axes.contains(axis)) axes.push_back(axis);
  }
  return {axes.rank() == 0 ? x : b.add<SqueezeOp>({x, b.ints(axes)})};
}

ValueIds broadcast(const Call& call) {
  constexpr size_t kExplicit = 2;
  Builder& b = call.builder();
  ValueId x = call.in(0);
  const ValueId sizes = indices(call, 1);
  if (call.choice("mode", {"numpy", "bidirectional", "explicit"}) == kExplicit) {
    x = b.reshape(
        x, b.add<ScatterOp>({ones(b, b.shape_of(sizes)), indices(call, 2), b.shape_of(x)}, 0, ScatterMode::kReplace));
  }
  return {b.add<ExpandOp>({x, sizes})};
}

ValueIds range(const Call& call) {
  Builder& b = call.builder();
  const DType type = type_attribute(call, "output_type", b.type(call.in(0)));
  const auto operand = [&](size_t i) { return as_scalar(b, b.cast(call.in(i), type)); };
  return {b.add<RangeOp>({operand(0), operand(1), operand(2)})};
}

ValueIds one_hot_of(const Call& call) {
  Builder& b = call.builder();
  ValueId places = as_int64(call, 0);
  const ValueId count = as_scalar(b, as_int64(call, 1));
  if (call.choice("negative_indices_mode", {"ignore-negative", "normalize", "ignore_negative"}) == 1)
    places = b.select(b.with_scalar(kLess, places, 0), b.binary(kAdd, places, count), places);
  return {b.select(one_hot(b, places, count, call.integer("axis")), call.in(2), call.in(3))};
}

ValueIds eye(const Call& call) {
  Builder& b = call.builder();
  const auto below = [&](size_t i) { return indices_below(b, as_scalar(b, as_int64(call, i))); };
  const ValueId diagonal = b.binary(kAdd, b.unsqueeze(below(0), {1}), as_scalar(b, as_int64(call, 2)));
  const ValueId matrix = b.cast(b.binary(kEqual, diagonal, below(1)), type_attribute(call, "output_type"));
  if (call.optional(3) == kNoValue) return {matrix};
  return {b.add<ExpandOp>({matrix, b.concat({as_int64(call, 3), b.ints({1, 1})}, 0)})};
}

// ---- Rearranging

// No order reverses the axes.
ValueIds transpose(const Call& call) {
  Builder& b = call.builder();
  if (!b.is_constant(call.in(1))) return {b.add<PermuteOp>({call.in(0), indices(call, 1)})};
  const IntList order(b.content(indices(call, 1)));
  return {b.transpose(call.in(0),
                      order.size() == 0 ? Permutation::unranked() : order.axes(Shape::filled(order.size()).rank()))};
}

ValueIds concat(const Call& call) {
  return call.inputs().size() == 1 ? ValueIds{call.in(0)} : direct<ConcatOp>(call, call.integer("axis"));
}

ValueIds split_evenly(const Call& call) {
  return split(call.builder(), call.in(0), constant_axis(call, 1), call.integer("num_splits"));
}

ValueIds split_by_lengths(const Call& call) {
  return split_unevenly(call.builder(), call.in(0), constant_axis(call, 1), call.in(2),
                        static_cast<int64_t>(call.output_count()));
}

ValueIds slice(const Call& call) {
  Builder& b = call.builder();
  return {b.add<SliceOp>(
      {call.in(0), indices(call, 1), indices(call, 2), as_indices(b, call.optional(4)), indices(call, 3)})};
}

ValueIds strided_slice(const Call& call) {
  Builder& b = call.builder();
  const ValueId starts = indices(call, 1);
  const int64_t entries =
      b.rank(starts) == 1 && b.shape(starts)[0] >= 0 ? std::min<int64_t>(b.shape(starts)[0], 32) : 32;
  const auto mask = [&](std::string_view name) {
    const std::span<const int64_t> flags = call.ints(name);
    uint32_t bits = 0;
    for (int64_t i = 0; i < std::min<int64_t>(std::ssize(flags), entries); ++i) bits |= (flags[i] != 0 ? 1U : 0U) << i;
    return bits;
  };
  const SubscriptOp::Masks masks{mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"),
                                 mask("shrink_axis_mask")};
  const ValueId steps = call.optional(3) != kNoValue ? indices(call, 3) : ones(b, b.shape_of(starts));
  return {subscript(b, call.in(0), starts, indices(call, 2), steps, masks)};
}

ValueIds pad(const Call& call) {
  Builder& b = call.builder();
  const auto mode = call.choice<PadMode>("pad_mode", {"constant", "edge", "reflect", "wrap", "symmetric"});
  return {b.add<PadOp>({call.in(0), b.concat({as_int64(call, 1), as_int64(call, 2)}, 0), call.optional(3)}, mode)};
}

// The shorter of the shape and the repeats gets leading ones.
ValueIds tile(const Call& call) {
  Builder& b = call.builder();
  const ValueId dims = b.shape_of(call.in(0));
  const ValueId repeats = as_int64(call, 1);
  const auto widened = [&](ValueId list, ValueId other) {
    return b.concat({ones(b, relu(b, b.binary(kSubtract, b.shape_of(other), b.shape_of(list)))), list}, 0);
  };
  return {b.add<TileOp>({b.reshape(call.in(0), widened(dims, repeats)), widened(repeats, dims)})};
}

ValueIds reverse(const Call& call) {
  Builder& b = call.builder();
  if (call.choice("mode", {"index", "mask"}) == 0) return {reversed(b, call.in(0), indices(call, 1))};
  const Shape chosen = constant_list(call, 1);
  Shape axes;
  for (int axis = 0; axis < chosen.rank(); ++axis) {
    if (chosen[axis] != 0) axes.push_back(axis);
  }
  return {axes.rank() == 0 ? call.in(0) : reversed(b, call.in(0), b.ints(axes))};
}

ValueIds reverse_sequences(const Call& call) {
  return {reversed_sequences(call.builder(), call.in(0), call.in(1), call.integer("seq_axis", 1),
                             call.integer("batch_axis", 0))};
}

ValueIds roll(const Call& call) {
  Builder& b = call.builder();
  const Shape axes = constant_list(call, 2);
  const ValueId shifts = b.add<ExpandOp>({as_int64(call, 1), b.ints({axes.rank()})});
  ValueId x = call.in(0);
  for (int i = 0; i < axes.rank(); ++i) {
    const ValueId length = b.dim_of(x, axes[i]);
    const ValueId sources = b.binary(kSubtract, indices_below(b, length), element_of(b, shifts, i));
    x = b.add<GatherOp>({x, b.binary(kModulo, sources, length)}, axes[i]);
  }
  return {x};
}

ValueIds shuffle_channels(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 1);
  const ValueId grouped =
      b.reshape(indices_below(b, b.dim_of(call.in(0), axis)), b.ints({call.integer("group", 1), -1}));
  return {b.add<GatherOp>({call.in(0), b.reshape(b.transpose(grouped, {1, 0}), b.ints({-1}))}, axis)};
}

template <bool kToSpace>
ValueIds pixel_shuffle(const Call& call) {
  return direct<PixelShuffleOp>(call,
                                PixelShuffleOp::Attributes{call.integer("block_size", 1), kToSpace,
                                                           call.choice("mode", {"blocks_first", "depth_first"}) == 1});
}

// The block and the pads cover every axis.
template <bool kToSpace>
ValueIds batch_shuffle(const Call& call) {
  Builder& b = call.builder();
  const Shape block = constant_list(call, 1);
  if (block.rank() < 2 || block[0] != 1) invalid("its block ", block, " must start with 1, for the batch");
  const ValueId pads = b.concat({as_int64(call, 2), as_int64(call, 3)}, 0);
  const auto padded = [&](ValueId x, ValueId by) { return b.add<PadOp>({x, by}, PadMode::kConstant); };
  const ValueId y =
      b.add<BatchShuffleOp>({kToSpace ? call.in(0) : padded(call.in(0), pads)}, block.slice(1, block.rank()), kToSpace);
  return {kToSpace ? padded(y, negate(b, pads)) : y};
}

// ---- Indexing

ValueIds gather(const Call& call) {
  return {gather_along(call.builder(), call.in(0), indices(call, 1), constant_axis(call, 2),
                       checked_axis(call.integer("batch_dims", 0)))};
}

// Before opset 8 the batch's axes become one.
ValueIds gather_blocks(const Call& call) {
  Builder& b = call.builder();
  const int64_t batch_axes = checked_axis(call.integer("batch_dims", 0));
  const ValueId blocks = b.add<GatherNdOp>({call.in(0), indices(call, 1)}, batch_axes);
  return {call.opset() < 8 && batch_axes > 1 ? merge_axes(b, blocks, 0, batch_axes) : blocks};
}

ValueIds scatter_slices(const Call& call) {
  Builder& b = call.builder();
  const int rank = known_rank(b, call.in(0));
  const int axis = normalized_axis(constant_axis(call, 3), rank);
  const Permutation order = to_front(rank, axis, 1);
  const ValueId updates = b.transpose(call.in(2), to_front(known_rank(b, call.in(2)), axis, known_rank(b, call.in(1))));
  const ValueId result =
      b.add<ScatterOp>({b.transpose(call.in(0), order), b.unsqueeze(indices(call, 1), {-1}), updates}, std::nullopt,
                       ScatterMode::kReplace);
  return {b.transpose(result, inverse(order))};
}

template <bool kAlongAxis>
ValueIds scatter(const Call& call) {
  using enum ScatterMode;
  constexpr size_t kSubtracting = 5;
  constexpr size_t kAveraging = 6;
  Builder& b = call.builder();
  const size_t choice = call.choice("reduction", {"none", "sum", "prod", "max", "min", "sub", "mean", "copy"});
  const ScatterMode mode = choice < kSubtracting  ? static_cast<ScatterMode>(choice)
                           : choice <= kAveraging ? ScatterMode::kAdd
                                                  : kReplace;
  const std::optional<int64_t> axis = kAlongAxis ? std::optional(constant_axis(call, 3)) : std::nullopt;
  const ValueId updates = choice == kSubtracting ? negate(b, call.in(2)) : call.in(2);
  const auto filled = [&](ValueId like, double value) { return full_like(b, like, b.scalar(b.type(like), value)); };
  const auto combined = [&](ValueId data, ValueId with) {
    constexpr double kNeutral[] = {0, 0, 1, -kInfinity, kInfinity};
    if (!call.flag("use_init_val", true))
      data =
          b.add<ScatterOp>({data, indices(call, 1), filled(with, kNeutral[static_cast<size_t>(mode)])}, axis, kReplace);
    return b.add<ScatterOp>({data, indices(call, 1), with}, axis, mode);
  };
  const ValueId result = combined(call.in(0), updates);
  if (choice != kAveraging) return {result};
  const ValueId counts = combined(filled(call.in(0), 1), filled(updates, 1));
  return {b.binary(is_real(b.type(result)) ? kDivide : kFloorDivide, result, counts)};
}

// ---- Resampling

ValueId padded_by_attributes(const Call& call) {
  Builder& b = call.builder();
  const auto any = [&](std::string_view name) {
    return std::ranges::count(call.ints(name), 0) != std::ssize(call.ints(name));
  };
  if (!any("pads_begin") && !any("pads_end")) return call.in(0);
  std::vector<int64_t> pads;
  for (const std::string_view name : {"pads_begin", "pads_end"}) {
    const size_t end = pads.size() + static_cast<size_t>(known_rank(b, call.in(0)));
    pads.insert(pads.end(), call.ints(name).begin(), call.ints(name).end());
    pads.resize(end);
  }
  return b.add<PadOp>({call.in(0), b.ints(pads)}, PadMode::kConstant);
}

ResizeOp::Attributes resampling_of(const Call& call) {
  using enum ResizeOp::Filter;
  using enum ResizeOp::Mapping;
  enum Mode : uint8_t { kNearestCell, kTriangle, kLinearOnnx, kKeys, kPillowLinear, kPillowCubic };
  constexpr ResizeOp::Filter kFilters[] = {kNearest, kLinear, kLinear, kCubic, kLinear, kCubic};
  constexpr ResizeOp::Mapping kMappings[] = {kHalfPixel, kHalfPixelOrFirst, kAsymmetric, kShiftedHalf, kAlignCorners};
  const auto mode =
      call.choice<Mode>("mode", {"nearest", "linear", "linear_onnx", "cubic", "bilinear_pillow", "bicubic_pillow"});
  ResizeOp::Attributes attributes{.filter = kFilters[mode], .cubic_a = call.real("cube_coeff", -0.75F)};
  if (call.opset() < 4) {
    attributes.mapping = call.flag("align_corners", true) ? kAlignCorners : kAsymmetric;
    attributes.rounding = ResizeOp::Rounding::kDownIfGrowing;
    attributes.axes = Shape(call.ints("axes"));
    return attributes;
  }
  const size_t mapping =
      call.choice("coordinate_transformation_mode",
                  {"half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"});
  attributes.mapping = mode >= kPillowLinear ? kHalfPixel : kMappings[mapping];
  attributes.rounding = call.choice<ResizeOp::Rounding>(
      "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"});
  attributes.antialias = mode >= kPillowLinear || (mode == kTriangle && call.flag("antialias"));
  attributes.exclude_outside = attributes.antialias;
  const size_t axes = call.opset() < 11 ? 3 : 2;
  if (call.optional(axes) != kNoValue) attributes.axes = constant_list(call, axes);
  return attributes;
}

// Opset 1 takes sizes, opset 4 both sizes and scales, and opset 11 either.
ValueIds interpolate(const Call& call) {
  Builder& b = call.builder();
  const ResizeOp::Attributes attributes = resampling_of(call);
  ValueId x = padded_by_attributes(call);
  if (attributes.filter != ResizeOp::Filter::kNearest) x = b.cast(x, DType::kFloat32);
  const bool by_scales = call.choice("shape_calculation_mode", {"sizes", "scales"}) == 1;
  const ValueId scales = by_scales ? call.in(call.opset() < 11 ? 2 : 1) : kNoValue;
  ValueId y = b.add<ResizeOp>({x, kNoValue, scales, by_scales ? kNoValue : indices(call, 1)}, attributes);
  if (!is_real(b.type(call.in(0))) && is_real(b.type(y)))
    y = math(b, y, [](double level) { return std::nearbyint(level); });
  return {b.cast(y, b.type(call.in(0)))};
}

constexpr Operator kTensorOperatorsTable[] = {
    {"BatchToSpace", batch_shuffle<true>},
    {"Broadcast", broadcast},
    {"Concat", concat},
    {"DepthToSpace", pixel_shuffle<true>},
    {"Eye", eye},
    {"Gather", gather},
    {"GatherElements", [](const Call& call) { return direct<GatherElementsOp>(call, call.integer("axis")); }},
    {"GatherND", gather_blocks},
    {"Interpolate", interpolate},
    {"OneHot", one_hot_of},
    {"Pad", pad},
    {"Range", range},
    {"Reshape", reshape},
    {"Reverse", reverse},
    {"ReverseSequence", reverse_sequences},
    {"Roll", roll},
    {"ScatterElementsUpdate", scatter<true>},
    {"ScatterNDUpdate", scatter<false>},
    {"ScatterUpdate", scatter_slices},
    {"ShapeOf", shape},
    {"ShuffleChannels", shuffle_channels},
    {"Slice", slice},
    {"SpaceToBatch", batch_shuffle<false>},
    {"SpaceToDepth", pixel_shuffle<false>},
    {"Split", split_evenly},
    {"Squeeze", squeeze},
    {"StridedSlice", strided_slice},
    {"Tile", tile},
    {"Transpose", transpose},
    {"Unsqueeze",
     [](const Call& call) {
       return ValueIds{call.builder().add<UnsqueezeOp>({call.in(0), indices(call, 1)})};
     }},
    {"VariadicSplit", split_by_lengths},
};

}  // namespace

std::span<const Operator> tensor_operators() { return kTensorOperatorsTable; }

}  // namespace inlay::openvino
