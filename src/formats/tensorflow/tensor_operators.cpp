// TensorFlow's operators that make, reshape, rearrange, index or resample tensors.
#include "formats/converters.h"
#include "formats/tensorflow/operators.h"
#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace inlay::tensorflow {
namespace {

using enum Binary;

ValueId as_int64(Builder& b, ValueId x) { return b.cast(x, DType::kInt64); }

// ---- Shapes, and tensors made from them

ValueId as_out_type(const Call& call, ValueId x) {
  return stored_as(call.builder(), x, call.type("out_type", DType::kInt32));
}

ValueIds shapes(const Call& call) {
  ValueIds results;
  for (const ValueId x : call.inputs()) results.push_back(as_out_type(call, call.builder().shape_of(x)));
  return results;
}

ValueIds broadcast_shapes(const Call& call) {
  Builder& b = call.builder();
  const ValueId longest = b.binary(kMax, b.shape_of(call.in(0)), b.shape_of(call.in(1)));
  const auto widened = [&](ValueId dims) {
    const ValueId missing = b.binary(kSubtract, longest, b.shape_of(dims));
    return b.concat({b.add<ExpandOp>({b.scalar(b.type(dims), 1), missing}), dims}, 0);
  };
  const ValueId left = widened(call.in(0));
  const ValueId right = widened(call.in(1));
  return {b.select(b.with_scalar(kEqual, left, 1), right, left)};
}

template <int kValue>
ValueId constant_like(Builder& b, ValueId x) {
  return full_like(b, x, b.scalar(b.type(x), kValue));
}

ValueId fill(Builder& b, ValueId dims, ValueId value) { return b.add<ExpandOp>({as_scalar(b, value), dims}); }

// The length of a range of floats is rounded as a float is.
ValueIds range(const Call& call) {
  Builder& b = call.builder();
  const ValueId start = call.in(0);
  const ValueId step = call.in(2);
  if (b.type(start) != DType::kFloat32) return {b.add<RangeOp>({start, call.in(1), step})};
  const ValueId steps = b.binary(kDivide, b.binary(kSubtract, call.in(1), start), step);
  const ValueId counted = b.range(b.scalar(DType::kFloat32, 0), steps);
  return {b.binary(kAdd, b.binary(kMultiply, counted, step), start)};
}

ValueIds one_hot_of(const Call& call) {
  Builder& b = call.builder();
  const ValueId places = as_int64(b, call.in(0));
  const ValueId hot = one_hot(b, places, as_int64(b, call.in(1)), call.integer("axis", -1));
  return {b.select(hot, call.in(2), call.in(3))};
}

// ---- Rearranging

// Keras gives a 1-D convolution's weights a height this way. Each use adds an axis, so chains of them are short.
ValueId expand_dims(Builder& b, ValueId x, ValueId axis) {
  if (!b.is_constant(x) || !b.number(axis)) return b.add<UnsqueezeOp>({x, axis});
  const Shape& before = b.shape(x);
  const int place = normalized_axis(IntList(b.content(axis))[0], before.rank() + 1);
  Shape shape = before.slice(0, place);
  shape.push_back(1);
  shape.append(before.slice(place, before.rank()));
  return reshaped_weights(b, x, shape);
}

ValueIds squeeze(const Call& call) {
  return {call.builder().add<SqueezeOp>({call.in(0), call.builder().ints(call.ints("squeeze_dims"))})};
}

ValueIds transpose(const Call& call) {
  Builder& b = call.builder();
  if (!b.is_constant(call.in(1))) return direct<PermuteOp>(call);
  const IntList order(b.content(call.in(1)));
  return {b.transpose(call.in(0), order.axes(Shape::filled(order.size()).rank()))};
}

ValueId inverted_permutation(Builder& b, ValueId order) {
  const ValueId places = b.cast(indices_below(b, b.dim_of(order, 0)), b.type(order));
  return b.add<ScatterOp>({order, order, places}, 0, ScatterMode::kReplace);
}

template <bool kAxisLast>
ValueIds concat(const Call& call) {
  ValueIds parts = call.inputs();
  const size_t axis_input = kAxisLast ? parts.size() - 1 : 0;
  const int64_t axis = call.constant_axis(axis_input);
  parts.erase(parts.begin() + static_cast<ptrdiff_t>(axis_input));
  return {parts.size() == 1 ? parts[0] : call.builder().concat(parts, axis)};
}

ValueIds pack(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 0);
  ValueIds parts = call.inputs();
  for (ValueId& part : parts) part = b.unsqueeze(part, {axis});
  return {parts.size() == 1 ? parts[0] : b.concat(parts, axis)};
}

ValueIds unpack(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 0);
  if (call.integer("num") == 0) return {};
  ValueIds parts = split(b, call.in(0), axis, call.integer("num"), 1);
  for (ValueId& part : parts) part = b.add<SqueezeOp>({part, b.ints({axis})});
  return parts;
}

ValueIds split_evenly(const Call& call) {
  return split(call.builder(), call.in(1), call.constant_axis(0), call.integer("num_split"));
}

ValueIds split_by_lengths(const Call& call) {
  return split_unevenly(call.builder(), call.in(0), call.constant_axis(2), call.in(1), call.integer("num_split"));
}

ValueIds strided_slice(const Call& call) {
  const auto mask = [&](std::string_view name) { return static_cast<uint32_t>(call.integer(name, 0)); };
  const SubscriptOp::Masks masks{mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"),
                                 mask("shrink_axis_mask")};
  return {subscript(call.builder(), call.in(0), call.in(1), call.in(2), call.in(3), masks)};
}

ValueIds reverse_sequences(const Call& call) {
  return {reversed_sequences(call.builder(), call.in(0), call.in(1), call.integer("seq_dim"),
                             call.integer("batch_dim", 0))};
}

// A negative number of diagonals means all of them.
ValueIds band(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId rows = b.unsqueeze(indices_below(b, b.dim_of(x, -2)), {1});
  const ValueId below = b.binary(kSubtract, rows, indices_below(b, b.dim_of(x, -1)));
  const auto within = [&](ValueId distance, ValueId most) {
    const ValueId all = b.with_scalar(kLess, most, 0);
    return b.binary(kBitOr, all, b.binary(kLessOrEqual, distance, as_int64(b, most)));
  };
  const ValueId lower = within(below, call.in(1));
  const ValueId kept = b.binary(kBitAnd, lower, within(negate(b, below), call.in(2)));
  return {b.select(kept, x, b.scalar(b.type(x), 0))};
}

// From a pair for each axis to all before, then all after.
ValueId pads_from_pairs(Builder& b, ValueId pairs) { return b.reshape(b.transpose(pairs, {1, 0}), b.ints({-1})); }

ValueIds pad(const Call& call) {
  Builder& b = call.builder();
  const PadMode mode = !call.has("mode")                                    ? PadMode::kConstant
                       : call.choice("mode", {"REFLECT", "SYMMETRIC"}) == 0 ? PadMode::kReflect
                                                                            : PadMode::kSymmetric;
  return {b.add<PadOp>({call.in(0), pads_from_pairs(b, call.in(1)), call.optional(2)}, mode)};
}

// Pads the axes after the first. Negative pads crop.
ValueId padded_in_space(Builder& b, ValueId x, ValueId pairs, int dimensions) {
  if (b.is_constant(pairs) && b.number(reduce(b, Reduction::kMax, absolute(b, pairs), kNoValue)) == 0) return x;
  const ValueId axes = b.ints(identity_permutation(dimensions + 1).slice(1, dimensions + 1));
  return b.add<PadOp>({x, pads_from_pairs(b, pairs), kNoValue, axes}, PadMode::kConstant);
}

// The older of each pair of these has a square block as an attribute.
template <bool kToSpace>
ValueIds batch_shuffle(const Call& call) {
  Builder& b = call.builder();
  const bool older = call.has("block_size");
  const Shape block =
      older ? Shape::filled(2, call.integer("block_size")) : Shape(call.constant_ints(1, "block_shape"));
  const ValueId pairs = call.in(older ? 1 : 2);
  const ValueId x = kToSpace ? call.in(0) : padded_in_space(b, call.in(0), pairs, block.rank());
  const ValueId y = b.add<BatchShuffleOp>({x}, block, kToSpace);
  return {kToSpace ? padded_in_space(b, y, negate(b, pairs), block.rank()) : y};
}

template <bool kToSpace>
ValueIds pixel_shuffle(const Call& call) {
  return direct<PixelShuffleOp>(
      call, PixelShuffleOp::Attributes{.block = call.integer("block_size"),
                                       .to_space = kToSpace,
                                       .channels_last = call.choice("data_format", {"NHWC", "NCHW"}) == 0});
}

// ---- Indexing

ValueId as_indices(Builder& b, ValueId x) { return b.type(x) == DType::kInt16 ? b.cast(x, DType::kInt32) : x; }

ValueIds gather(const Call& call) {
  Builder& b = call.builder();
  const int64_t batch_axes = checked_axis(call.integer("batch_dims", 0));
  const int64_t axis = call.optional(2) != kNoValue ? call.constant_axis(2)
                       : batch_axes < 0             ? batch_axes + b.rank(call.in(1))
                                                    : batch_axes;
  return {gather_along(b, call.in(0), as_indices(b, call.in(1)), axis, batch_axes)};
}

ValueId gather_blocks(Builder& b, ValueId data, ValueId indices) {
  return b.add<GatherNdOp>({data, as_indices(b, indices)}, 0);
}

ValueId scattered(Builder& b, ValueId data, ValueId indices, ValueId updates, ScatterMode mode) {
  return b.add<ScatterOp>({data, as_indices(b, indices), updates}, std::nullopt, mode);
}

template <ScatterMode kMode, bool kNegated = false>
ValueIds scatter(const Call& call) {
  Builder& b = call.builder();
  return {scattered(b, call.in(0), call.in(1), kNegated ? negate(b, call.in(2)) : call.in(2), kMode)};
}

ValueIds scatter_into_zeros(const Call& call) {
  Builder& b = call.builder();
  const ValueId zeros = fill(b, call.in(2), b.scalar(b.type(call.in(1)), 0));
  return {scattered(b, zeros, call.in(0), call.in(1), ScatterMode::kAdd)};
}

// ---- Resampling

template <ResizeOp::Filter kFilter>
ValueIds resize(const Call& call) {
  using enum ResizeOp::Filter;
  using enum ResizeOp::Mapping;
  Builder& b = call.builder();
  const bool corners = call.flag("align_corners");
  const bool centres = call.flag("half_pixel_centers");
  const ResizeOp::Attributes attributes{
      .filter = kFilter,
      .mapping = corners               ? kAlignCorners
                 : !centres            ? kAsymmetric
                 : kFilter == kNearest ? kShiftedHalf
                                       : kHalfPixel,
      .rounding = corners ? ResizeOp::Rounding::kHalfUp : ResizeOp::Rounding::kDown,
      .exclude_outside = kFilter == kCubic && centres,
      .cubic_a = centres ? -0.5F : -0.75F,
      .by_steps = true,
      .phases = kFilter == kCubic ? 1024 : 0,  // TensorFlow takes its cubic weights from a table
      .axes = {1, 2}};
  const ValueId x = of_rank(b, kFilter == kNearest ? call.in(0) : b.cast(call.in(0), DType::kFloat32), 4);
  return {b.add<ResizeOp>({x, kNoValue, kNoValue, call.in(1)}, attributes)};
}

ValueIds crop_and_resize(const Call& call) {
  Builder& b = call.builder();
  return {b.add<CropBoxesOp>({b.cast(call.in(0), DType::kFloat32), call.in(1), call.in(2), call.in(3)},
                             call.choice("method", {"bilinear", "nearest"}) == 1, call.real("extrapolation_value", 0))};
}

constexpr Operator kTensorOperatorsTable[] = {
    {"BatchToSpace", batch_shuffle<true>},
    {"BatchToSpaceND", batch_shuffle<true>},
    {"BroadcastArgs", broadcast_shapes},
    {"BroadcastTo", direct<ExpandOp>},
    {"Concat", concat<false>},
    {"ConcatV2", concat<true>},
    {"CropAndResize", crop_and_resize},
    {"DepthToSpace", pixel_shuffle<true>},
    {"ExpandDims", of_two<expand_dims>},
    {"Fill", of_two<fill>},
    {"Gather", gather},
    {"GatherNd", of_two<gather_blocks>},
    {"GatherV2", gather},
    {"InvertPermutation", of_one<inverted_permutation>},
    {"MatrixBandPart", band},
    {"MirrorPad", pad},
    {"OneHot", one_hot_of},
    {"OnesLike", of_one<constant_like<1>>},
    {"Pack", pack},
    {"Pad", pad},
    {"PadV2", pad},
    {"Range", range},
    {"Rank", [](const Call& call) { return ValueIds{as_out_type(call, call.builder().rank_of(call.in(0)))}; }},
    {"Reshape", direct<ReshapeOp>},
    {"ResizeBicubic", resize<ResizeOp::Filter::kCubic>},
    {"ResizeBilinear", resize<ResizeOp::Filter::kLinear>},
    {"ResizeNearestNeighbor", resize<ResizeOp::Filter::kNearest>},
    {"ResourceGather", gather},
    {"ResourceGatherNd", of_two<gather_blocks>},
    {"ReverseSequence", reverse_sequences},
    {"ReverseV2", of_two<reversed>},
    {"ScatterNd", scatter_into_zeros},
    {"Shape", shapes},
    {"ShapeN", shapes},
    {"Size", [](const Call& call) { return ValueIds{as_out_type(call, element_count(call.builder(), call.in(0)))}; }},
    {"Slice", direct<CutOp>},
    {"SpaceToBatch", batch_shuffle<false>},
    {"SpaceToBatchND", batch_shuffle<false>},
    {"SpaceToDepth", pixel_shuffle<false>},
    {"Split", split_evenly},
    {"SplitV", split_by_lengths},
    {"Squeeze", squeeze},
    {"StridedSlice", strided_slice},
    {"TensorScatterAdd", scatter<ScatterMode::kAdd>},
    {"TensorScatterMax", scatter<ScatterMode::kMax>},
    {"TensorScatterMin", scatter<ScatterMode::kMin>},
    {"TensorScatterSub", scatter<ScatterMode::kAdd, true>},
    {"TensorScatterUpdate", scatter<ScatterMode::kReplace>},
    {"Tile", direct<TileOp>},
    {"Transpose", transpose},
    {"Unpack", unpack},
    {"ZerosLike", of_one<constant_like<0>>},
};

}  // namespace

std::span<const Operator> tensor_operators() { return kTensorOperatorsTable; }

}  // namespace inlay::tensorflow
