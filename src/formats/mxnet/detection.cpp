// MXNet's operators for object detection. A box is a last axis of four: corners (left, top, right, bottom), or a centre
// and a size.
#include "formats/mxnet/families.h"
#include "ops/box_rows.h"
#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/regions.h"
#include "ops/reshape.h"

namespace inlay::mxnet {
namespace {

using enum Binary;
using Floats = std::vector<float>;

Floats float_list(const Call& call, std::string_view name, const Floats& fallback, bool same_length = false) {
  constexpr size_t kLongest = 256;
  if (!is_given(call, name)) return fallback;
  const std::span<const float> list = call.floats(name);
  if (same_length && list.size() != fallback.size())
    invalid("its attribute ", Quoted{name}, " needs ", fallback.size(), " numbers");
  if (list.empty() || list.size() > kLongest)
    invalid("its attribute ", Quoted{name}, " needs from 1 to ", kLongest, " numbers");
  return {list.begin(), list.end()};
}

ValueId vector_of(Builder& b, const Floats& numbers) {
  return b.constant(DType::kFloat32, {static_cast<int64_t>(numbers.size())}, numbers.data());
}

ValueId boxes_of(Builder& b, const Floats& numbers) { return b.reshape(vector_of(b, numbers), b.ints({-1, 4})); }

// A box's two pairs (x, y).
struct Pairs {
  ValueId first;
  ValueId second;

  static Pairs of(Builder& b, ValueId boxes) {
    const ValueIds halves = split(b, boxes, -1, 2, 2);
    return {halves[0], halves[1]};
  }
  ValueId boxes(Builder& b) const { return b.concat({first, second}, -1); }

  Pairs to_centred(Builder& b) const {
    return {b.with_scalar(kMultiply, b.binary(kAdd, first, second), 0.5), b.binary(kSubtract, second, first)};
  }
  Pairs to_corners(Builder& b) const {
    const ValueId half = b.with_scalar(kMultiply, second, 0.5);
    return {b.binary(kSubtract, first, half), b.binary(kAdd, first, half)};
  }
};

bool is_centred(const Call& call, std::string_view name, bool fallback = false) {
  return is_given(call, name) ? call.choice(name, {"corner", "center"}) == 1 : fallback;
}

// Centred anchors, moved by fractions of their size and grown by the exponentials of the second pair.
Pairs shifted(Builder& b, const Pairs& anchors, const Pairs& deltas) {
  return {b.binary(kAdd, b.binary(kMultiply, deltas.first, anchors.second), anchors.first),
          b.binary(kMultiply, b.unary(Curve::kExp, deltas.second), anchors.second)};
}

ValueId clipped_if_asked(const Call& call, ValueId boxes, bool fallback) {
  return call.flag("clip", fallback) ? call.builder().unary({Curve::kClamp, 0, 1}, boxes) : boxes;
}

// [H, W, 1, 4]: for each cell of a map [N, C, H, W], its (x, y, x, y).
ValueId cell_places(Builder& b, ValueId map) {
  const auto along = [&](int64_t axis, const Shape& shape, const Floats& mask) {
    const ValueId places = b.cast(places_along(b, map, axis), DType::kFloat32);
    const ValueId spread = b.reshape(places, b.ints(shape));
    return b.binary(kMultiply, spread, vector_of(b, mask));
  };
  const ValueId rows = along(2, {-1, 1, 1, 1}, {0, 1, 0, 1});
  return b.binary(kAdd, rows, along(3, {-1, 1, 1}, {1, 0, 1, 0}));
}

// Every size at the first ratio, then the other ratios at the first size. Widths are scaled by H / W.
ValueIds multibox_prior(const Call& call) {
  Builder& b = call.builder();
  const Floats sizes = float_list(call, "sizes", {1});
  const Floats ratios = float_list(call, "ratios", {1});
  const Floats steps = float_list(call, "steps", {-1, -1}, true);
  const Floats offsets = float_list(call, "offsets", {0.5F, 0.5F}, true);
  Floats reaches;
  const auto add_anchor = [&](float size, float ratio) {
    const float x = size * std::sqrt(ratio) / 2;
    const float y = size / std::sqrt(ratio) / 2;
    reaches.insert(reaches.end(), {-x, -y, x, y});
  };
  for (const float size : sizes) add_anchor(size, ratios[0]);
  for (const float ratio : std::span(ratios).subspan(1)) add_anchor(sizes[0], ratio);

  const ValueId map = of_rank(b, call.in(0), 4);
  const auto per_coordinate = [&](const Floats& y_x) { return vector_of(b, {y_x[1], y_x[0], y_x[1], y_x[0]}); };
  const ValueId lengths = b.cast(b.add<GatherOp>({b.shape_of(map), b.ints({3, 2, 3, 2})}, 0), DType::kFloat32);
  const ValueId step = steps[0] > 0 && steps[1] > 0 ? per_coordinate(steps) : b.unary(Curve::kReciprocal, lengths);
  const ValueId cells = cell_places(b, map);
  const ValueId centres = b.binary(kMultiply, b.binary(kAdd, cells, per_coordinate(offsets)), step);
  const ValueId aspect = b.binary(kDivide, element_of(b, lengths, 1), lengths);
  const ValueId anchors = b.binary(kAdd, centres, b.binary(kMultiply, boxes_of(b, reaches), aspect));
  return {clipped_if_asked(call, b.reshape(anchors, b.ints({1, -1, 4})), false)};
}

// On the processor, MXNet ignores background_id.
ValueIds multibox_detection(const Call& call) {
  Builder& b = call.builder();
  const ValueId variances = vector_of(b, float_list(call, "variances", {0.1F, 0.1F, 0.2F, 0.2F}, true));
  const ValueId deltas = b.binary(kMultiply, b.add<ReshapeOp>({call.in(1), b.ints({0, -1, 4})}, true), variances);
  const Pairs anchors = Pairs::of(b, of_rank(b, call.in(2), 3)).to_centred(b);
  const ValueId boxes = shifted(b, anchors, Pairs::of(b, deltas)).to_corners(b).boxes(b);
  const int64_t most = call.integer("nms_topk", -1);
  const LabelBoxesOp::Attributes attributes{.score_threshold = call.real("threshold", 0.01F),
                                            .overlap_threshold = call.real("nms_threshold", 0.5F),
                                            .across_classes = call.flag("force_suppress"),
                                            .most_considered = most > 0 ? most : kMaxSize};
  return {b.add<LabelBoxesOp>({call.in(0), clipped_if_asked(call, boxes, true)}, attributes)};
}

ValueIds box_decode(const Call& call) {
  Builder& b = call.builder();
  const Floats spreads{call.real("std0", 1), call.real("std1", 1), call.real("std2", 1), call.real("std3", 1)};
  Pairs deltas = Pairs::of(b, b.binary(kMultiply, call.in(0), vector_of(b, spreads)));
  if (const float most = call.real("clip", -1); most > 0) deltas.second = b.with_scalar(kMin, deltas.second, most);
  const Pairs anchors = Pairs::of(b, call.in(1));
  return {
      shifted(b, is_centred(call, "format", true) ? anchors : anchors.to_centred(b), deltas).to_corners(b).boxes(b)};
}

// Every box of the left with every box of the right.
ValueIds box_iou(const Call& call) {
  Builder& b = call.builder();
  const auto corners = [&](size_t input, const Shape& shape) {
    const Pairs pairs = Pairs::of(b, call.in(input));
    const Pairs both = is_centred(call, "format") ? pairs.to_corners(b) : pairs;
    return Pairs{b.reshape(both.first, b.ints(shape)), b.reshape(both.second, b.ints(shape))};
  };
  const auto area = [&](const Pairs& box) {
    const ValueId sides = relu(b, b.binary(kSubtract, box.second, box.first));
    return reduce(b, Reduction::kProduct, sides, b.ints({-1}), false);
  };
  const Pairs left = corners(0, {-1, 1, 2});
  const Pairs right = corners(1, {1, -1, 2});
  const ValueId shared = area({b.binary(kMax, left.first, right.first), b.binary(kMin, left.second, right.second)});
  const ValueId left_area = area(left);
  const ValueId covered = b.binary(kSubtract, b.binary(kAdd, left_area, area(right)), shared);
  const ValueId apart = logical_not(b, shared);
  const ValueId ratios = b.select(apart, shared, b.binary(kDivide, shared, covered));
  return {reshape_by_rule(b, {ratios, call.in(0), call.in(1)}, [](Shapes shapes) {
    Shape shape;
    for (const Shape& boxes : shapes.subspan(1)) shape.append(boxes.slice(0, std::max(boxes.rank() - 1, 0)));
    return shape;
  })};
}

ValueIds box_nms(const Call& call) {
  Builder& b = call.builder();
  const int64_t most = call.integer("topk", -1);
  if (most == 0) return {call.in(0)};
  const int64_t column = checked_size(call.integer("coord_start", 2));
  const SuppressRowsOp::Attributes attributes{.score_column = call.integer("score_index", 1),
                                              .box_column = column,
                                              .class_column = call.integer("id_index", -1),
                                              .background = call.real("background_id", -1),
                                              .across_classes = call.flag("force_suppress"),
                                              .centred_boxes = is_centred(call, "in_format"),
                                              .score_threshold = call.real("valid_thresh", 0),
                                              .overlap_threshold = call.real("overlap_thresh", 0.5F),
                                              .most_considered = most > 0 ? most : kMaxSize};
  const ValueId rows = b.add<SuppressRowsOp>({call.in(0)}, attributes);
  if (is_centred(call, "out_format") == attributes.centred_boxes) return {rows};
  // MXNet takes any box whose first number is negative for an empty row, and leaves it as it is.
  const ValueId boxes = b.slice(rows, -1, column, column + 4);
  const Pairs pairs = Pairs::of(b, boxes);
  const ValueId changed = (attributes.centred_boxes ? pairs.to_corners(b) : pairs.to_centred(b)).boxes(b);
  const ValueId chosen = b.select(b.with_scalar(kLess, b.slice(boxes, -1, 0, 1), 0), boxes, changed);
  return {b.concat({b.slice(rows, -1, 0, column), chosen, b.slice(rows, -1, column + 4, kMaxSize)}, -1)};
}

// Each region is a row (image, corners).
ValueIds pool_regions(const Call& call, RegionPoolOp::Attributes attributes) {
  Builder& b = call.builder();
  const Shape size = size_list(call, "pooled_size", 2, 0);
  attributes.height = size[0];
  attributes.width = size[1];
  attributes.scale = call.real("spatial_scale");
  const ValueId regions = of_rank(b, call.in(1), 2);
  const ValueId owners = b.cast(b.slice(regions, 1, 0, 1), DType::kInt64);
  const ValueIds inputs{to_channels_last(b, call.in(0), 2), b.slice(regions, 1, 1, kMaxSize), owners};
  return {to_channels_first(b, b.add<RegionPoolOp>(inputs, attributes), 2)};
}

ValueIds roi_align(const Call& call) {
  return pool_regions(call, {.method = RegionPoolOp::Method::kMeanSample,
                             .shift = call.flag("aligned") ? -0.5F : 0,
                             .at_least_one_cell = !call.flag("aligned"),
                             .samples = std::max<int64_t>(call.integer("sample_ratio", -1), 0),
                             .position_sensitive = call.flag("position_sensitive")});
}

// Faster R-CNN's region proposals. Their corners are pixels, with both ends included.
class Proposals {
 public:
  explicit Proposals(const Call& call)
      : call_(call),
        b_(call.builder()),
        stride_(call.real("feature_stride", 16)),
        scores_(split(b_, of_rank(b_, call.in(0), 4), 1, 2)[1]),
        cells_(cell_places(b_, scores_)),
        facts_(b_.reshape(call.in(2), b_.ints({-1, 1, 1, 1, 3}))),
        image_size_(b_.add<GatherOp>({facts_, b_.ints({1, 0, 1, 0})}, -1)) {}

  // Rows (image, corners), and their scores. If too few survive, those repeat.
  ValueIds best() {
    constexpr int64_t kMarkColumn = 9;
    const int64_t count = checked_size(call_.integer("rpn_post_nms_top_n", 300));
    const int64_t most = call_.integer("rpn_pre_nms_top_n", 6000);
    const SuppressRowsOp::Attributes attributes{.score_column = 4,
                                                .box_column = 5,
                                                .score_threshold = -kInfinity,
                                                .overlap_threshold = call_.real("threshold", 0.7F),
                                                .most_considered = most > 0 ? most : kMaxSize,
                                                .most_kept = count};
    const ValueId rows = b_.add<SuppressRowsOp>({candidates()}, attributes);
    const ValueId marks = b_.cast(relu(b_, b_.slice(rows, 2, kMarkColumn, kMarkColumn + 1)), DType::kInt64);
    const ValueId survivors = reduce(b_, Reduction::kSum, marks, b_.ints({1}));
    const ValueId turns = b_.unsqueeze(b_.range(b_.ints({0}), b_.ints({count})), {1});
    const ValueId chosen = b_.add<GatherNdOp>({rows, b_.binary(kModulo, turns, survivors)}, 1);
    const ValueId scores = b_.slice(chosen, 2, 4, 5);
    const ValueId images = b_.unsqueeze(b_.cast(places_along(b_, rows, 0), DType::kFloat32), {1, 2});
    const ValueId regions = b_.concat({full_like(b_, scores, images), b_.slice(chosen, 2, 0, 4)}, 2);
    return {b_.reshape(regions, b_.ints({-1, 5})), b_.reshape(scores, b_.ints({-1, 1}))};
  }

 private:
  // [H, W, anchors, 4], with sides rounded as Faster R-CNN's own code does.
  ValueId anchors() {
    Floats corners;
    const float centre = (stride_ - 1) / 2;
    for (const float ratio : float_list(call_, "ratios", {0.5F, 1, 2})) {
      const float width = std::floor(std::sqrt(std::floor(stride_ * stride_ / ratio)) + 0.5F);
      for (const float scale : float_list(call_, "scales", {4, 8, 16, 32})) {
        const float x = (width * scale - 1) / 2;
        const float y = (std::floor(width * ratio + 0.5F) * scale - 1) / 2;
        corners.insert(corners.end(), {centre - x, centre - y, centre + x, centre + y});
      }
    }
    const ValueId origins = b_.with_scalar(kMultiply, cells_, stride_);
    return b_.binary(kAdd, origins, boxes_of(b_, corners));
  }

  // [N, H, W, anchors, 4], within the image.
  ValueId decoded() {
    const ValueId deltas = b_.add<ReshapeOp>({to_channels_last(b_, call_.in(1), 2), b_.ints({0, 0, 0, -1, 4})}, true);
    ValueId boxes = anchors();
    if (call_.flag("iou_loss")) {
      boxes = b_.binary(kAdd, boxes, deltas);
    } else {
      Pairs centred = Pairs::of(b_, boxes).to_centred(b_);
      centred.second = b_.with_scalar(kAdd, centred.second, 1);
      centred = shifted(b_, centred, Pairs::of(b_, deltas));
      centred.second = b_.with_scalar(kSubtract, centred.second, 1);
      boxes = centred.to_corners(b_).boxes(b_);
    }
    return relu(b_, b_.binary(kMin, boxes, b_.with_scalar(kSubtract, image_size_, 1)));
  }

  ValueId any_along_box(ValueId flags) {
    return b_.cast(reduce(b_, Reduction::kMax, b_.cast(flags, DType::kFloat32), b_.ints({-1})), DType::kBool);
  }

  // [N, boxes, 10]: corners, score, corners with the far ends excluded, and a 1. A box that is too small grows, and
  // scores -1, as does one whose cell lies beyond the image.
  ValueId candidates() {
    ValueId boxes = decoded();
    const ValueId least = b_.with_scalar(kMultiply, b_.slice(facts_, -1, 2, 3), call_.real("rpn_min_size", 16));
    const ValueId sides = b_.with_scalar(kAdd, Pairs::of(b_, boxes).to_centred(b_).second, 1);
    const ValueId small = any_along_box(b_.binary(kLess, sides, least));
    const ValueId growth = b_.binary(kMultiply, least, vector_of(b_, {-0.5F, -0.5F, 0.5F, 0.5F}));
    boxes = b_.select(small, b_.binary(kAdd, boxes, growth), boxes);
    const ValueId whole_cells = b_.with_scalar(kFloorDivide, image_size_, stride_);
    const ValueId useless = b_.binary(kBitOr, small, any_along_box(b_.binary(kLessOrEqual, whole_cells, cells_)));
    const ValueId given = b_.unsqueeze(to_channels_last(b_, scores_, 2), {-1});
    const ValueId scores = b_.select(useless, b_.scalar(DType::kFloat32, -1), given);
    const ValueId rows = b_.concat({boxes, scores, b_.binary(kAdd, boxes, vector_of(b_, {0, 0, 1, 1})),
                                    full_like(b_, scores, b_.scalar(DType::kFloat32, 1))},
                                   -1);
    return b_.add<ReshapeOp>({rows, b_.ints({0, -1, 10})}, true);
  }

  const Call& call_;
  Builder& b_;
  float stride_;
  ValueId scores_;  // of the foreground
  ValueId cells_;
  ValueId facts_;  // each image's height, width and scale
  ValueId image_size_;
};

ValueIds proposal(const Call& call) { return Proposals(call).best(); }

constexpr Operator kDetectionTable[] = {
    {"ROIPooling", [](const Call& call) { return pool_regions(call, {}); }},
    {"_contrib_MultiBoxDetection", multibox_detection},
    {"_contrib_MultiBoxPrior", multibox_prior},
    {"_contrib_MultiProposal", proposal},
    {"_contrib_Proposal", proposal},
    {"_contrib_ROIAlign", roi_align},
    {"_contrib_box_decode", box_decode},
    {"_contrib_box_iou", box_iou},
    {"_contrib_box_nms", box_nms},
};

}  // namespace

std::span<const Operator> detection_operators() { return kDetectionTable; }

}  // namespace inlay::mxnet
