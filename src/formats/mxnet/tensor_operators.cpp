// MXNet's operators that make, rearrange or index tensors.
#include "formats/mxnet/families.h"
#include "formats/mxnet/shapes.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"
#include "ops/search.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

// A 0 stands for the batch size, which MXNet infers backwards. Here it is 1, and what reads the value broadcasts it.
ValueIds filled(const Call& call, double value) {
  Builder& b = call.builder();
  Shape shape = size_list(call, "shape", int_list(call, "shape").rank(), 0);
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 1);
  const ValueId element = stored_as(b, b.scalar(DType::kFloat64, value), type_named(call, "dtype"));
  return {b.add<ExpandOp>({element, b.ints(with_leading_ones(shape, 1))})};
}

// start + step * (place / repeat), for each of `count` places.
ValueId progression(const Call& call, double start, ValueId count, DType type) {
  Builder& b = call.builder();
  const ValueId places = b.range(b.scalar(DType::kInt64, 0), count);
  const ValueId steps = b.cast(b.binary(kDivide, places, b.ints({call.integer("repeat", 1)})), computed_type(type));
  return stored_as(b, b.with_scalar(kAdd, b.with_scalar(kMultiply, steps, number(call, "step", 1)), start), type);
}

ValueIds arange(const Call& call) {
  call.require("start");
  if (call.flag("infer_range") && !is_given(call, "stop")) unsupported("infer_range is not supported. Give a stop");
  const double start = is_given(call, "stop") ? number(call, "start", 0) : 0;
  const double stop = number(call, is_given(call, "stop") ? "stop" : "start", 0);
  const double steps = std::ceil((stop - start) / number(call, "step", 1));
  if (!(steps >= 0 && steps <= kMaxSize)) invalid("its start, stop and step give no sensible length");
  const int64_t count = checked_product(static_cast<int64_t>(steps), checked_size(call.integer("repeat", 1)));
  return {progression(call, start, call.builder().ints({count}), type_named(call, "dtype"))};
}

ValueIds arange_like(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const std::optional<int64_t> axis = optional_integer(call, "axis");
  const ValueId result =
      progression(call, number(call, "start", 0), axis ? b.dim_of(x, *axis) : element_count(b, x), b.type(x));
  return {axis ? result : b.reshape(result, b.shape_of(x))};
}

ValueId squeezed(Builder& b, ValueId x, const Shape& axes) {
  return at_least_vector(b, b.add<SqueezeOp>({x, axes.rank() > 0 ? b.ints(axes) : kNoValue}));
}

ValueId permuted_by_rank(Builder& b, ValueId x, const std::function<Permutation(int rank)>& order) {
  return b.rank(x) >= 0 ? b.transpose(x, order(b.rank(x))) : b.add<PermuteOp>({x, list_by_rank(b, x, order)});
}

ValueIds transpose(const Call& call) {
  Builder& b = call.builder();
  Permutation order = int_list(call, "axes");
  if (order.rank() == 0)
    return {permuted_by_rank(b, call.in(0), [](int rank) { return reversed(identity_permutation(rank)); })};
  for (int i = 0; i < order.rank(); ++i) order[i] = normalized_axis(order[i], order.rank());
  return {b.transpose(call.in(0), order)};
}

ValueIds swap_axes(const Call& call) {
  const auto swapped_order = [first = call.integer("dim1", 0), second = call.integer("dim2", 0)](int rank) {
    Permutation order = identity_permutation(rank);
    std::swap(order[normalized_axis(first, rank)], order[normalized_axis(second, rank)]);
    return order;
  };
  return {permuted_by_rank(call.builder(), call.in(0), swapped_order)};
}

ValueIds concat(const Call& call) {
  return call.inputs().size() == 1 ? ValueIds{call.in(0)} : direct<ConcatOp>(call, call.integer("dim", 1));
}

ValueIds squeezed_if_asked(const Call& call, ValueIds parts, int64_t axis) {
  if (!call.flag("squeeze_axis")) return parts;
  for (ValueId& part : parts) part = squeezed(call.builder(), part, {axis});
  return parts;
}

ValueIds slice_channel(const Call& call) {
  const int64_t axis = call.integer("axis", 1);
  return squeezed_if_asked(call, split(call.builder(), call.in(0), axis, call.integer("num_outputs")), axis);
}

// Its indices are where the parts start.
ValueIds split_at(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 1);
  if (const int64_t sections = call.integer("sections", 0); sections > 0)
    return squeezed_if_asked(call, split(b, call.in(0), axis, sections), axis);
  const std::span<const int64_t> starts = call.ints("indices");
  ValueIds parts;
  for (size_t i = 0; i < starts.size(); ++i)
    parts.push_back(b.slice(call.in(0), axis, starts[i], i + 1 < starts.size() ? starts[i + 1] : kMaxSize));
  return squeezed_if_asked(call, parts, axis);
}

ValueIds slice(const Call& call) {
  call.require("begin");
  const Shape given_steps(call.ints("step"));
  Shape starts(call.ints("begin"));
  Shape ends(call.ints("end"));
  Shape steps = Shape::filled(starts.rank(), 1);
  if (ends.rank() != starts.rank()) invalid("its begin and end differ in length");
  for (int i = 0; i < starts.rank(); ++i) {
    if (i < given_steps.rank() && given_steps[i] != kNoNumber) steps[i] = given_steps[i];
    if (starts[i] == kNoNumber) starts[i] = steps[i] > 0 ? 0 : kMaxSize;
    if (ends[i] == kNoNumber) ends[i] = steps[i] > 0 ? kMaxSize : -kMaxSize;
  }
  Builder& b = call.builder();
  return {b.add<SliceOp>({call.in(0), b.ints(starts), b.ints(ends), kNoValue, b.ints(steps)})};
}

// For each axis of a tensor, the place in `axes` that names it, counted from 1; otherwise 0.
Shape places_among(const Shape& axes, int rank) {
  Shape places = Shape::filled(rank, 0);
  for (int i = 0; i < axes.rank(); ++i) places[normalized_axis(axes[i], rank)] = i + 1;
  return places;
}

// A list with one number for each axis of x: `values` for those in `axes`, and `others` for the rest.
ValueId spread_over_axes(Builder& b, ValueId x, const Shape& axes, ValueId values, int64_t others) {
  const ValueId choices = b.concat({b.ints({others}), values}, 0);
  return b.add<GatherOp>({choices, list_by_rank(b, x, [axes](int rank) { return places_among(axes, rank); })}, 0);
}

// Unlike a slice, this refuses to reach outside x.
ValueId cut(Builder& b, ValueId x, const Shape& axes, ValueId starts, ValueId lengths) {
  const ValueId all_starts = spread_over_axes(b, x, axes, starts, 0);
  return b.add<CutOp>({x, all_starts, spread_over_axes(b, x, axes, lengths, -1)});
}

ValueIds slice_axis(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis");
  const int64_t begin = optional_integer(call, "begin").value_or(0);
  const std::optional<int64_t> end = optional_integer(call, "end");
  if (begin < 0 || !end || *end < begin) return {b.slice(call.in(0), axis, begin, end.value_or(kMaxSize))};
  const ValueId start = b.ints({begin});
  return {cut(b, call.in(0), {axis}, start, b.ints({*end - begin}))};
}

ValueIds slice_like(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const Shape axes = int_list(call, "axes");
  const ValueId dims = b.shape_of(call.in(1));
  if (axes.rank() == 0)
    return {b.add<CutOp>({x, list_by_rank(b, x, [](int rank) { return Shape::filled(rank, 0); }), dims})};
  // Negative axes count from the end of x, even for the other input.
  const ValueId from_start = list_by_rank(b, x, [axes](int rank) {
    Shape result;
    for (const int64_t axis : axes) result.push_back(normalized_axis(axis, rank));
    return result;
  });
  const ValueId lengths = b.add<GatherOp>({dims, from_start}, 0);
  return {cut(b, x, axes, b.ints(Shape::filled(axes.rank(), 0)), lengths)};
}

ValueIds reverse(const Call& call) {
  Builder& b = call.builder();
  const Shape axes = int_list(call, "axis");
  if (axes.rank() == 0) invalid("it needs an axis");
  const auto each = [&](int64_t value) { return b.ints(Shape::filled(axes.rank(), value)); };
  return {b.add<SliceOp>({call.in(0), each(kMaxSize), each(-kMaxSize), b.ints(axes), each(-1)})};
}

ValueIds pad(const Call& call) {
  Builder& b = call.builder();
  const std::span<const int64_t> widths = call.ints("pad_width");
  if (widths.empty() || widths.size() % 2 != 0) invalid("its pad_width needs two numbers for each axis");
  Shape before;
  Shape after;
  for (size_t i = 0; i < widths.size(); ++i) (i % 2 == 0 ? before : after).push_back(widths[i]);
  const ValueId x = of_rank(b, call.in(0), before.rank());
  return {b.add<PadOp>(
      {x, b.concat({b.ints(before), b.ints(after)}, 0), b.scalar(b.type(x), number(call, "constant_value", 0))},
      call.choice<PadMode>("mode", {"constant", "edge", "reflect"}))};
}

ValueIds tile(const Call& call) {
  Builder& b = call.builder();
  const Shape times = int_list(call, "reps");
  ValueId x = call.in(0);
  if (b.rank(x) < times.rank())
    x = reshape_by_rule(b, {x}, [rank = times.rank()](Shapes shapes) { return with_leading_ones(shapes[0], rank); });
  return {b.add<TileOp>({x, list_by_rank(b, x, [times](int rank) { return with_leading_ones(times, rank); })})};
}

// Each element gets a new axis behind its own, is spread along that, and the two are merged.
ValueIds repeat(const Call& call) {
  Builder& b = call.builder();
  const std::optional<int64_t> given = optional_integer(call, "axis");
  const int64_t axis = checked_axis(given.value_or(0));
  const int64_t added = axis < 0 ? axis : axis + 1;
  const ValueId x = b.unsqueeze(given ? call.in(0) : b.reshape(call.in(0), b.ints({-1})), {added});
  const ValueId spread = b.add<ExpandOp>({x, spread_over_axes(b, x, {added}, b.ints({call.integer("repeats")}), 1)});
  return {reshape_by_rule(b, {spread}, [added](Shapes shapes) {
    const Shape& shape = shapes[0];
    const int second = normalized_axis(added, shape.rank());
    const int first = normalized_axis(second - 1, second);
    return joined(joined(shape.slice(0, first), {shape.slice(first, second + 1).checked_count()}),
                  shape.slice(second + 1, shape.rank()));
  })};
}

// A 0 keeps the axis as it is.
ValueIds broadcast_to(const Call& call) {
  Builder& b = call.builder();
  Shape shape = int_list(call, "shape");
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 1);
  return {b.add<ExpandOp>({of_rank(b, call.in(0), shape.rank()), b.ints(shape)})};
}

ValueIds broadcast_axis(const Call& call) {
  Builder& b = call.builder();
  const Shape axes = int_list(call, "axis");
  const ValueId sizes = b.ints(size_list(call, "size", axes.rank(), 1));
  return {b.add<ExpandOp>({call.in(0), spread_over_axes(b, call.in(0), axes, sizes, 1)})};
}

ValueIds broadcast_like(const Call& call) {
  Builder& b = call.builder();
  ValueId sizes = b.shape_of(call.in(1));
  if (is_given(call, "lhs_axes")) {
    sizes = b.add<GatherOp>({sizes, b.ints(int_list(call, "rhs_axes"))}, 0);
    sizes = spread_over_axes(b, call.in(0), int_list(call, "lhs_axes"), sizes, 1);
  }
  return {b.add<ExpandOp>({call.in(0), sizes})};
}

template <bool kToSpace>
ValueIds pixel_shuffle(const Call& call) {
  return direct<PixelShuffleOp>(call, PixelShuffleOp::Attributes{call.integer("block_size"), kToSpace});
}

ValueIds take(const Call& call) {
  enum class Mode : uint8_t { kClip, kWrap, kRaise };
  Builder& b = call.builder();
  const int64_t axis = call.integer("axis", 0);
  const auto mode = call.choice<Mode>("mode", {"clip", "wrap", "raise"});
  const ValueId indices = mode == Mode::kRaise ? b.cast(call.in(1), DType::kInt64)
                                               : indices_into(b, call.in(1), call.in(0), axis, mode == Mode::kWrap);
  return {b.add<GatherOp>({call.in(0), indices}, axis)};
}

// One element along the axis, for each place in the other axes.
ValueIds pick(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const int64_t axis = optional_integer(call, "axis").value_or(-1);
  const ValueId listed = indices_into(b, call.in(1), x, axis, call.choice("mode", {"clip", "wrap"}) == 1);
  const ValueId indices = reshape_by_rule(b, {listed, x}, [axis](Shapes shapes) {
    Shape shape = shapes[1];
    shape[normalized_axis(axis, shape.rank())] = 1;
    return shape;
  });
  const ValueId picked = b.add<GatherElementsOp>({x, indices}, axis);
  return {call.flag("keepdims") ? picked : squeezed(b, picked, {axis})};
}

// MXNet keeps a point's coordinates along the first axis, and the IR along the last.
ValueId coordinates_of(const Call& call) {
  Builder& b = call.builder();
  return permuted_by_rank(b, b.cast(call.in(1), DType::kInt64), [](int rank) {
    if (rank < 1) invalid("its indices need at least one axis");
    return joined(identity_permutation(rank).slice(1, rank), {0});
  });
}

ValueIds gather_nd(const Call& call) {
  Builder& b = call.builder();
  return {at_least_vector(b, b.add<GatherNdOp>({call.in(0), coordinates_of(call)}, 0))};
}

ValueIds scatter_nd(const Call& call) {
  Builder& b = call.builder();
  const ValueId zeros = b.add<ExpandOp>({b.scalar(b.type(call.in(0)), 0), b.ints(int_list(call, "shape"))});
  return {b.add<ScatterOp>({zeros, coordinates_of(call), call.in(0)}, std::nullopt, ScatterMode::kReplace)};
}

ValueIds boolean_mask(const Call& call) {
  Builder& b = call.builder();
  const ValueId places = b.add<NonZeroOp>({b.cast(of_rank(b, call.in(1), 1), DType::kBool)});
  return {b.add<GatherOp>({call.in(0), squeezed(b, places, {0})}, call.integer("axis", 0))};
}

ValueIds one_hot_of(const Call& call) {
  Builder& b = call.builder();
  const auto value = [&](std::string_view name, double fallback) {
    return stored_as(b, b.scalar(DType::kFloat64, number(call, name, fallback)), type_named(call, "dtype"));
  };
  const ValueId places = b.cast(call.in(0), DType::kInt64);
  const ValueId hits = one_hot(b, places, b.ints({call.integer("depth")}), -1);
  const ValueId on = value("on_value", 1);
  return {b.select(hits, on, value("off_value", 0))};
}

constexpr Operator kTensorOperatorsTable[] = {
    {"Concat", concat},
    {"Flatten", [](const Call& call) { return direct<FlattenOp>(call, 1); }},
    {"Pad", pad},
    {"SliceChannel", slice_channel},
    {"SwapAxis", swap_axes},
    {"_arange", arange},
    {"_contrib_arange_like", arange_like},
    {"_contrib_boolean_mask", boolean_mask},
    {"_full", [](const Call& call) { return filled(call, number(call, "value", 0)); }},
    {"_ones", [](const Call& call) { return filled(call, 1); }},
    {"_rnn_param_concat", concat},
    {"_split_v2", split_at},
    {"_zeros", [](const Call& call) { return filled(call, 0); }},
    {"batch_take", pick},
    {"broadcast_axis", broadcast_axis},
    {"broadcast_like", broadcast_like},
    {"broadcast_to", broadcast_to},
    {"depth_to_space", pixel_shuffle<true>},
    {"expand_dims",
     [](const Call& call) { return ValueIds{call.builder().unsqueeze(call.in(0), {call.integer("axis")})}; }},
    {"gather_nd", gather_nd},
    {"one_hot", one_hot_of},
    {"pick", pick},
    {"repeat", repeat},
    {"reverse", reverse},
    {"scatter_nd", scatter_nd},
    {"shape_array", direct<ShapeOp>},
    {"size_array",
     [](const Call& call) {
       return ValueIds{at_least_vector(call.builder(), element_count(call.builder(), call.in(0)))};
     }},
    {"slice", slice},
    {"slice_axis", slice_axis},
    {"slice_like", slice_like},
    {"space_to_depth", pixel_shuffle<false>},
    {"squeeze",
     [](const Call& call) { return ValueIds{squeezed(call.builder(), call.in(0), int_list(call, "axis"))}; }},
    {"stack",
     [](const Call& call) { return ValueIds{stacked(call.builder(), call.inputs(), call.integer("axis", 0))}; }},
    {"take", take},
    {"tile", tile},
    {"transpose", transpose},
};

}  // namespace

std::span<const Operator> tensor_operators() { return kTensorOperatorsTable; }

}  // namespace inlay::mxnet
