// Detectron's layers. Their boxes mostly include the last pixel, and their outputs have a fixed number of rows.
#include "formats/converters.h"
#include "formats/openvino/operators.h"
#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/regions.h"
#include "ops/reshape.h"
#include "ops/search.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;

ValueId as_boxes(Builder& b, ValueId x) { return b.reshape(x, b.ints({-1, 4})); }
ValueId as_list(Builder& b, ValueId x) { return b.reshape(x, b.ints({-1})); }
ValueId first_half(Builder& b, ValueId boxes) { return b.slice(boxes, -1, 0, 2); }
ValueId second_half(Builder& b, ValueId boxes) { return b.slice(boxes, -1, 2, 4); }

ValueId sizes_of(Builder& b, ValueId boxes) {
  return b.with_scalar(kAdd, b.binary(kSubtract, second_half(b, boxes), first_half(b, boxes)), 1);
}

ValueId moved_boxes(Builder& b, ValueId boxes, ValueId offsets, float largest_logarithm) {
  const ValueId sizes = sizes_of(b, boxes);
  const ValueId shifts = b.binary(kMultiply, b.with_scalar(kAdd, first_half(b, offsets), 0.5), sizes);
  const ValueId centres = b.binary(kAdd, first_half(b, boxes), shifts);
  const ValueId growth = b.unary(Curve::kExp, b.with_scalar(kMin, second_half(b, offsets), largest_logarithm));
  const ValueId halves = b.with_scalar(kMultiply, b.binary(kMultiply, growth, sizes), 0.5);
  const ValueId ends = b.with_scalar(kSubtract, b.binary(kAdd, centres, halves), 1);
  return relu(b, b.concat({b.binary(kSubtract, centres, halves), ends}, -1));
}

// Of at most `most` of them, best first.
ValueId best_places(Builder& b, ValueId scores, int64_t most) {
  return b.add_node(std::make_shared<TopKOp>(0, true), {scores, b.binary(kMin, b.shape_of(scores), b.ints({most}))},
                    2)[1];
}

// Those rows of a list or of boxes, then zeros up to `count`.
ValueId padded_rows(Builder& b, ValueId x, ValueId places, int64_t count) {
  const ValueId shape = b.rank(x) == 1 ? b.ints({count}) : b.ints({count, 4});
  const ValueId zeros = b.add<ExpandOp>({b.scalar(b.type(x), 0), shape});
  return b.reshape(b.slice(b.concat({b.add<GatherOp>({x, places}, 0), zeros}, 0), 0, 0, count), shape);
}

ValueId column_of(Builder& b, ValueId rows, int64_t column) { return as_list(b, b.slice(rows, 1, column, column + 1)); }

ValueIds detectron_best_regions(const Call& call) {
  Builder& b = call.builder();
  const int64_t count = call.positive("max_rois");
  return {padded_rows(b, as_boxes(b, call.in(0)), best_places(b, as_list(b, call.in(1)), count), count)};
}

ValueIds detectron_grid(const Call& call) {
  Builder& b = call.builder();
  const auto centres = [&](int64_t axis, std::string_view length, std::string_view stride) {
    const ValueId cells = b.dim_of(call.in(1), axis);
    if (call.integer(length, 0) != 0 && b.number(cells) != static_cast<double>(call.integer(length)))
      unsupported("its attribute ", Quoted{length}, " must be 0 or the size of its feature map");
    const ValueId step = call.real(stride, 0) != 0
                             ? b.scalar(kFloat32, call.real(stride))
                             : b.binary(kDivide, b.cast(b.dim_of(call.in(2), axis), kFloat32), b.cast(cells, kFloat32));
    const ValueId places = b.with_scalar(kAdd, b.cast(b.range(b.scalar(kInt64, 0), cells), kFloat32), 0.5);
    const ValueId sides = b.cast(axis == 2 ? b.ints({0, 1, 0, 1}) : b.ints({1, 0, 1, 0}), kFloat32);
    return b.binary(kMultiply, b.unsqueeze(b.binary(kMultiply, places, step), {1, 2}), sides);
  };
  const ValueId shifts = b.binary(kAdd, b.unsqueeze(centres(2, "h", "stride_y"), {1}), centres(3, "w", "stride_x"));
  const ValueId grid = b.binary(kAdd, shifts, as_boxes(b, call.in(0)));
  return {call.flag("flatten", true) ? as_boxes(b, grid) : grid};
}

// A region of 224 pixels is pooled from the third level of the pyramid, and each doubling moves it one further.
ValueIds detectron_features(const Call& call) {
  Builder& b = call.builder();
  const std::span<const float> scales = call.floats("pyramid_scales");
  const size_t levels = call.inputs().size() - 1;
  const ValueId boxes = as_boxes(b, call.in(0));
  if (levels == 0 || scales.size() < levels) invalid("it has ", scales.size(), " scales for ", levels, " levels");
  const ValueId extents = b.binary(kSubtract, second_half(b, boxes), first_half(b, boxes));
  const ValueId areas = reduce(b, Reduction::kProduct, extents, b.ints({1}), false);
  const ValueId wanted = math(b, areas, [](double area) {
    return area > 0 ? std::max(std::floor(2 + std::log2(std::sqrt(area) / 224 + 1e-6)), 0.0) : -1;
  });
  const ValueId chosen = b.with_scalar(kMin, wanted, static_cast<double>(levels - 1));
  const bool aligned = call.flag("aligned");
  ValueId sum = kNoValue;
  for (size_t level = 0; level < levels; ++level) {
    const ValueId is_here = b.with_scalar(kEqual, chosen, static_cast<double>(level));
    const ValueId owners = b.with_scalar(kSubtract, b.cast(is_here, kInt64), 1);
    const RegionPoolOp::Attributes attributes{.method = RegionPoolOp::Method::kMeanSample,
                                              .height = call.integer("output_size"),
                                              .width = call.integer("output_size"),
                                              .scale = 1 / scales[level],
                                              .shift = aligned ? -0.5F : 0,
                                              .samples = call.integer("sampling_ratio")};
    const ValueId part = b.add<RegionPoolOp>({to_channels_last(b, call.in(level + 1), 2), boxes, owners}, attributes);
    sum = level == 0 ? part : b.binary(kAdd, sum, part);
  }
  return {to_channels_first(b, sum, 2), boxes};
}

ValueIds detectron_proposals(const Call& call) {
  Builder& b = call.builder();
  const int64_t count = call.positive("post_nms_count");
  const ValueId image = b.add<GatherOp>({as_list(b, call.in(0)), b.ints({1, 0, 1, 0})}, 0);
  const ValueId offsets = as_boxes(b, b.transpose(call.in(2), {1, 2, 0}));
  const ValueId boxes = b.binary(kMin, moved_boxes(b, as_boxes(b, call.in(1)), offsets, std::log(1000.0F / 16)),
                                 b.with_scalar(kSubtract, image, 1));
  const ValueId shorter = reduce(b, Reduction::kMin, sizes_of(b, boxes), b.ints({1}), false);
  const ValueId scores = b.select(b.with_scalar(kLess, shorter, call.real("min_size")), b.scalar(kFloat32, 0),
                                  as_list(b, b.transpose(call.in(3), {1, 2, 0})));
  const ValueId best = best_places(b, scores, call.positive("pre_nms_count"));
  const ValueId rows = b.add<SuppressOp>(
      {b.unsqueeze(b.add<GatherOp>({boxes, best}, 0), {0}), b.unsqueeze(b.add<GatherOp>({scores, best}, 0), {0, 1}),
       b.ints({count}), b.scalar(kFloat32, call.real("nms_threshold"))},
      false);
  const ValueId kept = b.add<GatherOp>({best, column_of(b, rows, 2)}, 0);
  return {padded_rows(b, boxes, kept, count), padded_rows(b, scores, kept, count)};
}

// Each class but the first is suppressed on its own. The rows stay in that order unless there are too many.
ValueIds detectron_detections(const Call& call) {
  Builder& b = call.builder();
  const int64_t count = call.positive("max_detections_per_image");
  const int64_t classes = call.positive("num_classes");
  if (call.floats("deltas_weights").size() != 4) invalid("it needs 4 weights for its offsets");
  const auto by_class = [&](ValueId x, int64_t length) {
    return b.slice(b.transpose(b.reshape(x, b.ints({-1, classes, length})), {1, 0, 2}), 0, 1, classes);
  };
  const ValueId offsets =
      b.binary(kDivide, by_class(call.in(1), 4), b.constant(kFloat32, {4}, call.floats("deltas_weights").data()));
  const ValueId boxes = moved_boxes(b, as_boxes(b, call.in(0)), offsets, call.real("max_delta_log_wh"));
  const ValueId scores = b.transpose(by_class(call.in(2), 1), {0, 2, 1});
  const ValueId rows = b.add<SuppressOp>(
      {b.binary(kAdd, boxes, b.cast(b.ints({0, 0, 1, 1}), kFloat32)), scores, b.ints({call.integer("post_nms_count")}),
       b.scalar(kFloat32, call.real("nms_threshold")), b.scalar(kFloat32, call.real("score_threshold"))},
      false);
  const ValueId found = as_list(b, b.add<GatherNdOp>({scores, rows}, 0));
  const ValueId too_many = b.binary(kLess, b.ints({count}), b.shape_of(found));
  const ValueId kept = best_places(b, b.select(too_many, found, b.scalar(kFloat32, 0)), count);
  const ValueId places = b.add<GatherOp>({rows, b.ints({0, 2})}, 1);
  const ValueId labels = b.cast(b.with_scalar(kAdd, column_of(b, rows, 0), 1), kInt32);
  return {padded_rows(b, b.add<GatherNdOp>({boxes, places}, 0), kept, count), padded_rows(b, labels, kept, count),
          padded_rows(b, found, kept, count)};
}

constexpr Operator kDetectronTable[] = {
    {"ExperimentalDetectronDetectionOutput", detectron_detections},
    {"ExperimentalDetectronGenerateProposalsSingleImage", detectron_proposals},
    {"ExperimentalDetectronPriorGridGenerator", detectron_grid},
    {"ExperimentalDetectronROIFeatureExtractor", detectron_features},
    {"ExperimentalDetectronTopKROIs", detectron_best_regions},
};

}  // namespace

std::span<const Operator> detectron_operators() { return kDetectronTable; }

}  // namespace inlay::openvino
