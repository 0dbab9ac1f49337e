// The layers of IR 2 to 7 that make, convert or rearrange tensors.
#include "formats/converters.h"
#include "formats/openvino/net.h"
#include "formats/openvino/old_call.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;

ValueIds reshape(const Call& call) {
  Builder& b = call.builder();
  const Shape output = declared(call, kOutputDims);
  Shape wanted = output;
  if (call.optional(1) != kNoValue) {
    const ValueId sizes = index_list(call, 1);
    if (!b.is_constant(sizes)) return {b.add<ReshapeOp>({call.in(0), sizes}, true)};
    if (b.shape(sizes)[0] == output.rank())
      wanted = Shape(std::span<const int64_t>(b.content(sizes)->as<int64_t>(), static_cast<size_t>(output.rank())));
  } else if (std::ssize(call.ints("dim")) == output.rank()) {
    wanted = Shape(call.ints("dim"));
  }
  // Some converters wrote the list for another layout than the ports'.
  const Shape input = declared(call, kInputDims);
  for (int i = 0; i < output.rank(); ++i) {
    if (wanted[i] != -1 && !(wanted[i] == 0 && i < input.rank() && input[i] == output[i])) wanted[i] = output[i];
  }
  if (keeps_batch(call) && wanted[0] > 0) wanted[0] = 0;
  return {b.add<ReshapeOp>({call.in(0), b.ints(wanted)}, true)};
}

ValueIds flatten(const Call& call) {
  const int rank = declared(call, kInputDims).rank();
  const int merged = rank - declared(call, kOutputDims).rank() + 1;
  const int64_t axis = call.integer("axis", keeps_batch(call) && merged < rank ? 1 : 0);
  if (merged < 1 || axis >= rank) return reshape(call);
  const int first = normalized_axis(axis, rank);
  if (first + merged > rank) return reshape(call);
  if (first == 1 && merged == rank - 1) return {call.builder().add<FlattenOp>({call.in(0)}, 1)};
  return {merge_axes(call.builder(), call.in(0), first, merged)};
}

template <class Kind>
ValueIds with_axes(const Call& call) {
  if (call.optional(1) == kNoValue) return reshape(call);
  return with_declared_rank(call, call.builder().add<Kind>({call.in(0), index_list(call, 1)}));
}

ValueIds concat(const Call& call) {
  Builder& b = call.builder();
  ValueIds parts = call.inputs();
  const bool real = std::ranges::any_of(parts, [&](ValueId x) { return is_real(b.type(x)); });
  for (ValueId& part : parts) part = b.cast(part, real ? kFloat32 : b.type(call.in(0)));
  return {b.concat(parts, call.integer("axis", 1))};
}

ValueIds split_as_declared(const Call& call) {
  Builder& b = call.builder();
  const auto rank = static_cast<size_t>(declared(call, kOutputDims).rank());
  const int axis = normalized_axis(call.integer("axis", 1), static_cast<int>(rank));
  const std::span<const int64_t> dims = call.ints(kOutputsDims);
  if (dims.size() != rank * call.output_count()) invalid("its outputs differ in rank");
  std::vector<int64_t> lengths;
  for (size_t i = 0; i < call.output_count(); ++i) lengths.push_back(dims[i * rank + axis]);
  if (std::ranges::count(lengths, lengths[0]) == std::ssize(lengths))
    return split(b, call.in(0), axis, std::ssize(lengths));
  return b.add_node(std::make_shared<SplitOp>(axis), {call.in(0), b.ints(lengths)}, lengths.size());
}

ValueIds crop(const Call& call) {
  Builder& b = call.builder();
  const std::span<const int64_t> axes = call.ints("axis");
  const std::span<const int64_t> starts = call.ints(spelling(call, {"crop_begin", "offset"}));
  const std::span<const int64_t> amounts = call.ints(spelling(call, {"crop_end", "dim"}));
  if (starts.size() != axes.size() || (!amounts.empty() && amounts.size() != axes.size()))
    invalid("its lists of axes, offsets and sizes differ in length");
  const Shape output = declared(call, kOutputDims);
  ValueIds lengths(static_cast<size_t>(output.rank()), b.ints({-1}));
  Shape offsets = Shape::filled(output.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = normalized_axis(axes[i], output.rank());
    const auto length_of = [&](size_t input) { return b.slice(b.shape_of(call.in(input)), 0, axis, axis + 1); };
    offsets[axis] = checked_size(starts[i]);
    if (call.optional(1) != kNoValue) {
      lengths[axis] = length_of(1);
    } else if (call.has("crop_end") && !amounts.empty()) {
      lengths[axis] = b.binary(kSubtract, length_of(0), b.ints({starts[i] + checked_size(amounts[i])}));
    } else if (axis != 0 || !keeps_batch(call)) {
      lengths[axis] = b.ints({amounts.empty() ? output[axis] : amounts[i]});
    }
  }
  return {b.add<CutOp>({call.in(0), b.ints(offsets), b.concat(lengths, 0)})};
}

ValueIds tile(const Call& call) {
  Builder& b = call.builder();
  Shape repeats = Shape::filled(declared(call, kInputDims).rank(), 1);
  repeats[normalized_axis(call.integer("axis"), repeats.rank())] = call.integer("tiles");
  return {b.add<TileOp>({call.in(0), b.ints(repeats)})};
}

ValueIds pad(const Call& call) {
  Builder& b = call.builder();
  constexpr PadMode kModes[] = {PadMode::kConstant, PadMode::kEdge, PadMode::kReflect, PadMode::kSymmetric};
  const PadMode mode = kModes[call.choice("pad_mode", {"constant", "edge", "reflect", "symmetric"})];
  const ValueId pads = b.concat({b.ints(call.ints("pads_begin")), b.ints(call.ints("pads_end"))}, 0);
  return {b.add<PadOp>({call.in(0), pads, b.scalar(b.type(call.in(0)), call.real("pad_value", 0))}, mode)};
}

// In the masks of the starts and ends, it is a 0 that means "ignore".
ValueIds strided_slice(const Call& call) {
  Builder& b = call.builder();
  const auto mask = [&](std::string_view name, bool set) {
    const std::span<const int64_t> flags = call.ints(name);
    uint32_t bits = 0;
    for (size_t i = 0; i < std::min<size_t>(flags.size(), 32); ++i) bits |= (flags[i] != 0) == set ? 1U << i : 0;
    return bits;
  };
  const SubscriptOp::Masks masks{.no_start = mask("begin_mask", false),
                                 .no_end = call.optional(2) == kNoValue ? ~0U : mask("end_mask", false),
                                 .ellipsis = mask("ellipsis_mask", true),
                                 .new_axis = mask("new_axis_mask", true),
                                 .single = mask("shrink_axis_mask", true)};
  const ValueId starts = index_list(call, 1);
  const ValueId ends = call.optional(2) == kNoValue ? starts : index_list(call, 2);
  const ValueId steps = call.optional(3) == kNoValue ? full_like(b, starts, b.scalar(kInt64, 1)) : index_list(call, 3);
  return with_declared_rank(call, b.add<SubscriptOp>({call.in(0), starts, ends, steps}, masks));
}

template <bool kToSpace>
ValueIds pixel_shuffle(const Call& call) {
  const PixelShuffleOp::Attributes attributes{.block = call.integer("block_size", 1), .to_space = kToSpace};
  return {call.builder().add<PixelShuffleOp>({call.in(0)}, attributes)};
}

ValueIds one_hot_of_values(const Call& call) {
  Builder& b = call.builder();
  const ValueId depth = b.scalar(kInt64, static_cast<double>(checked_size(call.integer("depth"))));
  const ValueId hot = one_hot(b, indices(call, 0), depth, checked_axis(call.integer("axis", -1)));
  const auto value = [&](std::string_view name, float fallback) {
    return b.scalar(output_type(call), call.real(name, fallback));
  };
  return {b.select(hot, value("on_value", 1), value("off_value", 0))};
}

ValueIds range(const Call& call) {
  Builder& b = call.builder();
  const auto number = [&](size_t i) { return as_scalar(b, b.cast(call.in(i), output_type(call))); };
  return {b.add<RangeOp>({number(0), number(1), number(2)})};
}

ValueIds convert(const Call& call) {
  const DType type = call.has("precision") ? precision_named(call.word("precision")).type : output_type(call);
  if (type == kUnknown) unsupported("the precision ", Quoted{call.word("precision")}, " is not supported");
  return {stored_as(call.builder(), call.in(0), type)};
}

constexpr Operator kOldTensorLayersTable[] = {
    {"Broadcast", INLAY_BUILD(b.add<ExpandOp>({call.in(0), index_list(call, 1)}))},
    {"Concat", concat},
    {"Convert", convert},
    {"Copy", [](const Call& call) { return ValueIds{call.in(0)}; }},
    {"Crop", crop},
    {"DepthToSpace", pixel_shuffle<true>},
    {"Fill", INLAY_BUILD(b.add<ExpandOp>({as_scalar(b, call.in(1)), index_list(call, 0)}))},
    {"Flatten", flatten},
    {"Gather", INLAY_BUILD(with_declared_rank(
                   call, b.add<GatherOp>({call.in(0), indices(call, 1)}, call.integer("axis", 0)))[0])},
    {"OneHot", one_hot_of_values},
    {"Pad", pad},
    {"Permute", INLAY_BUILD(b.transpose(call.in(0), Permutation(call.required("order").ints)))},
    {"Range", range},
    {"Reshape", reshape},
    {"ScatterUpdate", INLAY_BUILD(b.add<ScatterOp>({call.in(0), indices(call, 1), call.in(2)}, call.integer("axis", 0),
                                                   ScatterMode::kReplace))},
    {"Shape", INLAY_BUILD(b.cast(b.shape_of(call.in(0)), output_type(call)))},
    {"SpaceToDepth", pixel_shuffle<false>},
    {"Split", split_as_declared},
    {"Squeeze", with_axes<SqueezeOp>},
    {"StridedSlice", strided_slice},
    {"Tile", tile},
    {"Unsqueeze", with_axes<UnsqueezeOp>},
};

}  // namespace

std::span<const Operator> old_tensor_layers() { return kOldTensorLayersTable; }

}  // namespace inlay::openvino
