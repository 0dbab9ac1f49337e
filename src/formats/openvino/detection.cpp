// The layers of object detectors, for every version of the IR.
#include "ops/detection.h"

#include "formats/converters.h"
#include "formats/openvino/operators.h"
#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/regions.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/search.h"
#include "ops/sensitive_pool.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;
using Prior = PriorBoxOp::Prior;
using Stepping = PriorBoxOp::Stepping;

void check_per_cell(size_t count) {
  constexpr size_t kMostPerCell = 4096;
  if (count > kMostPerCell) unsupported("it has more than ", kMostPerCell, " boxes per cell");
}

// An old layer is given the feature map and the image themselves, and a new one their heights and widths.
ValueId height_and_width(const Call& call, size_t input) {
  Builder& b = call.builder();
  return is_old(call) ? b.slice(b.shape_of(of_rank(b, call.in(input), 4)), 0, 2, 4) : b.cast(call.in(input), kInt64);
}

// The builder would not fold what is so much larger than its inputs.
ValueId folded_priors(Builder& b, const std::shared_ptr<PriorBoxOp>& op, ValueId grid, ValueId image) {
  constexpr int64_t kMostFolded = int64_t{1} << 22;
  const ValueId priors = b.add_node(op, {grid, image}, 1)[0];
  if (b.is_constant(priors) || !b.is_constant(grid) || !b.is_constant(image) || b.shape(priors).count() > kMostFolded)
    return priors;
  const auto fill = [op, cells = b.graph().values[grid].constant, size = b.graph().values[image].constant](void* to) {
    op->fill(IntList(cells->load()), IntList(size->load()), static_cast<float*>(to));
  };
  return b.constant(std::make_shared<Constant>(b.context().heap, kFloat32, b.shape(priors), fill));
}

ValueIds lay_priors(const Call& call, PriorBoxOp::Attributes attributes, ValueId image) {
  Builder& b = call.builder();
  const std::span<const float> variances = call.floats("variance");
  if (variances.size() > 1 && variances.size() != 4) invalid("it has ", variances.size(), " variances, not 1 or 4");
  for (size_t i = 0; i < 4; ++i) attributes.variances[i] = variances.empty() ? 0.1F : variances[i % variances.size()];
  if (attributes.priors.empty()) invalid("its attributes describe no box");
  const ValueId priors =
      folded_priors(b, std::make_shared<PriorBoxOp>(std::move(attributes)), height_and_width(call, 0), image);
  return {is_old(call) ? b.unsqueeze(priors, {0}) : priors};
}

// 1 comes first.
std::vector<float> aspect_ratios(const Call& call) {
  check_per_cell(call.floats("aspect_ratio").size());
  std::vector<float> ratios = {1};
  for (const float ratio : call.floats("aspect_ratio")) {
    if (!(ratio > 0)) invalid("its aspect ratios must be positive");
    if (std::ranges::any_of(ratios, [&](float known) { return std::abs(known - ratio) < 1e-6F; })) continue;
    ratios.push_back(ratio);
    if (call.flag("flip")) ratios.push_back(1 / ratio);
  }
  return ratios;
}

Prior prior_of(float size, float ratio) { return {{size / 2 * std::sqrt(ratio), size / 2 / std::sqrt(ratio)}}; }

// Each "fixed" size is repeated on a finer grid within the cell.
void add_dense_priors(const Call& call, std::span<const float> ratios, std::vector<Prior>& priors) {
  const std::span<const float> sizes = call.floats("fixed_size");
  const std::span<const float> densities = call.floats("density");
  if (!call.floats("fixed_ratio").empty()) ratios = call.floats("fixed_ratio");
  if (densities.size() < sizes.size()) invalid("each of its fixed sizes needs a density");
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!(densities[i] >= 1 && densities[i] <= 64)) invalid("its densities must lie between 1 and 64");
    const auto density = static_cast<int>(densities[i]);
    const float step = std::trunc(sizes[i] / static_cast<float>(density));
    const float half = is_old(call) ? std::trunc(sizes[i] / 2) : std::trunc(sizes[i]) / 2;
    const auto shift = [&](int index) { return (static_cast<float>(index) + 0.5F) * step - half; };
    for (const float ratio : ratios) {
      Prior prior = prior_of(sizes[i], ratio);
      prior.kept_inside = true;
      for (int place = 0; place < density * density; ++place) {
        prior.shift[0] = shift(place % density);
        prior.shift[1] = shift(place / density);
        priors.push_back(prior);
      }
      check_per_cell(priors.size());
    }
  }
}

ValueIds prior_box(const Call& call) {
  const std::vector<float> ratios = aspect_ratios(call);
  const std::span<const float> least = call.floats("min_size");
  const std::span<const float> most = call.floats("max_size");
  const bool every_size = call.flag("scale_all_sizes", true);
  // MXNet's sizes are fractions, which the old converter turned into pixels.
  const bool in_heights = !every_size && !is_old(call);
  const float step = call.real("step", 0);
  PriorBoxOp::Attributes attributes{.stepping = step == 0     ? Stepping::kEven
                                                : !in_heights ? Stepping::kPixels
                                                : step == -1  ? Stepping::kEvenSquares
                                                              : Stepping::kHeights,
                                    .steps = {step, step},
                                    .offset = step == 0 ? 0.5F : call.real("offset"),
                                    .clip = call.flag("clip")};
  std::vector<Prior>& priors = attributes.priors;
  add_dense_priors(call, ratios, priors);
  const auto add = [&](float size, float ratio) {
    priors.emplace_back(prior_of(size, ratio)).in_heights = in_heights;
    check_per_cell(priors.size());
  };
  const bool larger_first = call.flag("min_max_aspect_ratios_order", true);
  for (size_t i = 0; i < least.size(); ++i) {
    add(least[i], 1);
    if (i < most.size() && larger_first) add(std::sqrt(least[i] * most[i]), 1);
    for (size_t r = 1; r < ratios.size() && (every_size || i + 1 == least.size()); ++r)
      add(least[every_size ? i : 0], ratios[r]);
    if (i < most.size() && !larger_first) add(std::sqrt(least[i] * most[i]), 1);
  }
  return lay_priors(call, std::move(attributes), height_and_width(call, 1));
}

ValueIds clustered_prior_box(const Call& call) {
  Builder& b = call.builder();
  const std::span<const float> widths = call.floats("width");
  const std::span<const float> heights = call.floats("height");
  if (widths.size() != heights.size()) invalid("it has ", widths.size(), " widths but ", heights.size(), " heights");
  check_per_cell(widths.size());
  const auto step = [&](std::string_view name) {
    return call.real(name, 0) != 0 ? call.real(name) : call.real("step", 0);
  };
  PriorBoxOp::Attributes attributes{.steps = {step("step_w"), step("step_h")},
                                    .offset = call.real("offset"),
                                    .clip = call.flag("clip", !is_old(call))};
  if (attributes.steps[0] == 0 && attributes.steps[1] == 0) attributes.stepping = Stepping::kEven;
  for (size_t i = 0; i < widths.size(); ++i) attributes.priors.push_back({{widths[i] / 2, heights[i] / 2}});
  const auto side = [&](std::string_view name, int64_t axis) {
    const int64_t fixed = is_old(call) ? call.integer(name, 0) : 0;
    return fixed != 0 ? b.ints({fixed}) : b.slice(height_and_width(call, 1), 0, axis, axis + 1);
  };
  return lay_priors(call, std::move(attributes), b.concat({side("img_h", 0), side("img_w", 1)}, 0));
}

ValueIds detection_output(const Call& call) {
  Builder& b = call.builder();
  const std::string code = lower_case(call.word("code_type"));
  if (!code.empty() && !code.ends_with("corner") && !code.ends_with("center_size"))
    unsupported("its code type ", Quoted{call.word("code_type")}, " is neither CORNER nor CENTER_SIZE");
  const DetectionOutputOp::Attributes attributes{
      .background = call.integer("background_label_id", 0),
      .most_candidates = call.integer("top_k", -1),
      .most_kept = call.ints("keep_top_k").empty() ? -1 : call.ints("keep_top_k")[0],
      .score_threshold = call.real("confidence_threshold", is_old(call) ? -kInfinity : 0),
      .overlap_threshold = call.real("nms_threshold"),
      .first_score_threshold = call.real("objectness_score", 0),
      .centred = code.ends_with("center_size"),
      .shared_locations = call.flag("share_location", true),
      .with_variances = !call.flag("variance_encoded_in_target"),
      .clip_before = call.flag("clip_before_nms") || call.flag("clip"),
      .clip_after = call.flag("clip_after_nms"),
      .best_class_only = call.flag("decrease_label_id"),
      .in_pixels = !call.flag("normalized", is_old(call)),
      .image_size = {call.real("input_width", 1), call.real("input_height", 1)}};
  if (call.inputs().size() != 3 && call.inputs().size() != 5) invalid("it needs 3 or 5 inputs");
  ValueIds inputs;
  for (size_t i = 0; i < call.inputs().size(); ++i) {
    const ValueId x = call.in(i);
    if (i == DetectionOutputOp::kPriors) {
      inputs.push_back(b.rank(x) == 3 ? x : b.add<ReshapeOp>({x, b.ints({0, 0, -1})}, true));
    } else {
      inputs.push_back(b.rank(x) == 2 ? x : b.add<FlattenOp>({x}, 1));
    }
  }
  return {b.add<DetectionOutputOp>(inputs, attributes)};
}

// Caffe's have whole sizes that include the last pixel, and lie in the first cell. TensorFlow's lie around its corner.
std::vector<Box> anchors_of(float base, std::span<const float> ratios, std::span<const float> scales, bool caffe) {
  const float extra = caffe ? 1 : 0;
  const float centre = caffe ? (base - 1) / 2 : 0;
  const auto rounded = [&](float size) { return caffe ? std::round(size) : size; };
  std::vector<Box> anchors;
  for (const float ratio : ratios) {
    const float width = rounded(std::sqrt(base * base / ratio));
    const float height = rounded(width * ratio);
    for (const float scale : scales) {
      const float numbers[] = {centre, centre, width * scale - extra, height * scale - extra};
      anchors.push_back(Box::of(numbers, true));
      check_per_cell(anchors.size());
    }
  }
  return anchors;
}

ValueIds proposal(const Call& call) {
  const bool caffe = call.choice("framework", {"caffe", "tensorflow"}) == 0;
  const auto op = std::make_shared<ProposalOp>(ProposalOp::Attributes{
      .anchors = anchors_of(call.real("base_size"), call.floats("ratio"), call.floats("scale"), caffe),
      .stride = call.real("feat_stride"),
      .least_size = call.real("min_size"),
      .most_candidates = call.integer("pre_nms_topn"),
      .most_kept = call.positive("post_nms_topn"),
      .overlap_threshold = call.real("nms_thresh"),
      .shift_divisor = call.real("box_coordinate_scale", 1),
      .size_divisor = call.real("box_size_scale", 1),
      .transposed = !caffe,
      .clip_before = call.flag("clip_before_nms", true),
      .clip_after = call.flag("clip_after_nms"),
      .as_fractions = call.flag("normalize")});
  return call.builder().add_node(op, {call.in(0), call.in(1), call.in(2)}, 2);
}

// An early Proposal, which takes its scores and offsets in either order.
ValueIds simpler_nms(const Call& call) {
  Builder& b = call.builder();
  constexpr float kRatios[] = {0.5F, 1, 2};
  const auto op = std::make_shared<ProposalOp>(
      ProposalOp::Attributes{.anchors = anchors_of(16, kRatios, call.floats("scale"), true),
                             .stride = call.real("feat_stride"),
                             .least_size = call.real("min_bbox_size"),
                             .drop_small = true,
                             .most_candidates = call.integer("pre_nms_topn"),
                             .most_kept = call.positive("post_nms_topn"),
                             .overlap_threshold = call.real("iou_threshold")});
  const auto channels = [&](size_t input) { return b.shape(of_rank(b, call.in(input), 4))[1]; };
  const size_t scores = channels(0) > channels(1) ? 1 : 0;
  return b.add_node(op, {call.in(scores), call.in(1 - scores), call.in(2)}, 2);
}

ValueIds sensitive_pooling(const Call& call) {
  const bool sampled = call.choice("mode", {"average", "bilinear"}) == 1;
  SensitivePoolOp::Attributes attributes{.channels = call.integer("output_dim"),
                                         .size = call.integer("group_size", 1),
                                         .scale = call.real("spatial_scale"),
                                         .sampled = sampled};
  if (sampled) {
    attributes.parts[0] = call.integer("spatial_bins_x", 1);
    attributes.parts[1] = call.integer("spatial_bins_y", 1);
  }
  return {call.builder().add<SensitivePoolOp>({call.in(0), call.in(1)}, attributes)};
}

ValueIds roi_pooling(const Call& call) {
  Builder& b = call.builder();
  const Shape size = call.has("pooled_h") ? Shape{call.positive("pooled_h"), call.positive("pooled_w")}
                                          : Shape(call.required("output_size").ints);
  if (size.rank() != 2) invalid("its output's size must be two numbers");
  const ValueId images = to_channels_last(b, call.in(0), 2);
  const ValueId rows = b.reshape(call.in(1), b.ints({-1, 5}));
  const ValueId owners = b.cast(b.reshape(b.slice(rows, 1, 0, 1), b.ints({-1})), kInt64);
  if (call.choice("method", {"max", "bilinear"}) == 0) {
    const RegionPoolOp::Attributes attributes{.height = size[0], .width = size[1], .scale = call.real("spatial_scale")};
    return {to_channels_first(b, b.add<RegionPoolOp>({images, b.slice(rows, 1, 1, 5), owners}, attributes), 2)};
  }
  // A row of no image is moved outside the first one, which gives zeros.
  const ValueId unused = b.unsqueeze(b.with_scalar(kLess, owners, 0), {1});
  const ValueId boxes = b.select(unused, b.scalar(kFloat32, -1), b.add<GatherOp>({rows, b.ints({2, 1, 4, 3})}, 1));
  const ValueIds inputs = {images, boxes, b.with_scalar(kMax, owners, 0), b.ints(size)};
  return {to_channels_first(b, b.add<CropBoxesOp>(inputs, false, 0.0F), 2)};
}

ValueIds roi_align(const Call& call) {
  Builder& b = call.builder();
  using enum RegionPoolOp::Method;
  const float scale = call.real("spatial_scale");
  const size_t alignment = call.choice("aligned_mode", {"asymmetric", "half_pixel_for_nn", "half_pixel"});
  const float shifts[] = {0, -0.5F, scale / 2 - 0.5F};
  const RegionPoolOp::Attributes attributes{
      .method = call.choice("mode", {"avg", "max"}) == 0 ? kMeanSample : kLargestSample,
      .height = call.integer("pooled_h"),
      .width = call.integer("pooled_w"),
      .scale = scale,
      .shift = shifts[alignment],
      .at_least_one_cell = alignment == 0,
      .samples = call.integer("sampling_ratio")};
  const ValueIds inputs = {to_channels_last(b, call.in(0), 2), call.in(1), b.cast(call.in(2), kInt64)};
  const ValueId pooled = b.add<RegionPoolOp>(inputs, attributes);
  // OpenVINO's search for the largest starts at 0.
  return {to_channels_first(b, attributes.method == kLargestSample ? relu(b, pooled) : pooled, 2)};
}

// Each anchor's channels are x, y, the other coordinates, the objectness and the classes.
ValueIds region_yolo(const Call& call) {
  Builder& b = call.builder();
  const int64_t coordinates = call.positive("coords");
  const int64_t channels = coordinates + 1 + checked_size(call.integer("classes"));
  if (coordinates < 2) invalid("a box needs at least 2 coordinates");
  const bool softmax = call.flag("do_softmax", true);
  const ValueId dims = b.shape_of(of_rank(b, call.in(0), 4));
  const ValueId x = b.reshape(call.in(0), b.concat({b.ints({-1, channels}), b.slice(dims, 0, 2, 4)}, 0));
  const auto logistic = [&](int64_t first, int64_t end) { return b.unary(Curve::kSigmoid, b.slice(x, 1, first, end)); };
  ValueIds parts = {logistic(0, 2), b.slice(x, 1, 2, coordinates),
                    logistic(coordinates, softmax ? coordinates + 1 : channels)};
  if (softmax) parts.push_back(softmax_along(b, b.slice(x, 1, coordinates + 1, channels), 1, false));
  const ValueId result = b.reshape(b.concat(parts, 1), dims);
  if (!softmax) return {result};
  const int first = normalized_axis(call.integer("axis", 1), 4);
  const int last = normalized_axis(call.integer("end_axis", -1), 4);
  if (last < first) invalid("its end_axis lies before its axis");
  return {merge_axes(b, result, first, last - first + 1)};
}

// Darknet reads [C, H, W] as [C / s^2, H s, W s], moves that from space to depth, and calls it [C s^2, H / s, W / s].
ValueIds reorg_yolo(const Call& call) {
  Builder& b = call.builder();
  call.require("stride");
  const int64_t stride = call.ints("stride").empty() ? 0 : call.ints("stride")[0];
  if (stride < 1 || stride > kMaxSize) invalid("its attribute 'stride' is ", stride, ", but must be positive");
  const ValueId dims = b.shape_of(of_rank(b, call.in(0), 4));
  const auto dim = [&](int64_t axis) { return b.slice(dims, 0, axis, axis + 1); };
  const ValueId step = b.ints({stride});
  const ValueId view = b.reshape(call.in(0), b.concat({dim(0), b.ints({-1}), dim(2), step, dim(3), step}, 0));
  const ValueId sizes = b.concat({dim(0), b.binary(kMultiply, dim(1), b.ints({checked_product(stride, stride)})),
                                  b.binary(kDivide, dim(2), step), b.binary(kDivide, dim(3), step)},
                                 0);
  return {b.reshape(b.transpose(view, {0, 3, 5, 1, 2, 4}), sizes)};
}

constexpr Operator kDetectionTable[] = {
    {"DetectionOutput", detection_output},
    {"PSROIPooling", sensitive_pooling},
    {"PriorBox", prior_box},
    {"PriorBoxClustered", clustered_prior_box},
    {"Proposal", proposal},
    {"ROIAlign", roi_align},
    {"ROIPooling", roi_pooling},
    {"RegionYolo", region_yolo},
    {"ReorgYolo", reorg_yolo},
    {"SimplerNMS", simpler_nms},
};

}  // namespace

std::span<const Operator> detection_operators() { return kDetectionTable; }

}  // namespace inlay::openvino
