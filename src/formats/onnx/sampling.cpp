// ONNX's operators that read an image between its cells.
#include "formats/onnx/windows.h"
#include "ops/indexing.h"
#include "ops/regions.h"

namespace inlay::onnx {
namespace {

struct Sampling {
  enum class Filter : uint8_t { kLinear, kNearest, kCubic };
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };

  Filter filter = Filter::kLinear;
  Outside outside = Outside::kZeros;
  bool align_corners = false;
};

// A cell and its share of the result, for each of the places.
struct Contribution {
  Expr cell;
  Expr weight;
};

Expr reflected_into(const Expr& place, const Expr& length, bool align_corners) {
  const double low = align_corners ? 0 : -0.5;
  const Expr span = length - (align_corners ? 1 : 0);
  const Expr phase = (place - low) % (span * 2).max(1);
  return span - (phase - span).apply(Curve::kAbs) + low;
}

Expr cubic_weight(const Expr& d, bool near) {
  constexpr double kA = -0.75;
  return near ? (d * (kA + 2) - (kA + 3)) * d * d + 1 : ((d * kA - 5 * kA) * d + 8 * kA) * d - 4 * kA;
}

std::vector<Contribution> contributions_along(Expr place, const Expr& length, const Sampling& how) {
  using enum Sampling::Outside;
  const Expr last = length - 1;
  // Far outside, nothing but the border is read, and infinities would spoil the weights.
  place = how.outside == kReflection ? reflected_into(place, length, how.align_corners) : place.max(-4).min(last + 4);
  const Expr below = place.floor();
  const Expr t = place - below;
  std::vector<Contribution> all{{below, 1 - t}, {below + 1, t}};
  if (how.filter == Sampling::Filter::kNearest) all = {{place.round(), t * 0 + 1}};
  if (how.filter == Sampling::Filter::kCubic) {
    all = {{below - 1, cubic_weight(t + 1, false)},
           {below, cubic_weight(t, true)},
           {below + 1, cubic_weight(1 - t, true)},
           {below + 2, cubic_weight(2 - t, false)}};
  }
  for (auto& [cell, weight] : all) {
    if (how.outside == kZeros) weight = where((cell >= 0) & (cell <= last), weight, 0);
    if (how.outside == kReflection) cell = reflected_into(cell, length, how.align_corners);
    cell = cell.max(0).min(last).as_index();
  }
  return all;
}

// From x [N, C, ...] and a coordinate [N, places] for each further axis, to [N, places, C].
Expr sampled(const Expr& x, std::span<const Expr> coordinates, const Sampling& how) {
  std::vector<Contribution> all;
  for (int64_t axis = 0; axis < std::ssize(coordinates); ++axis) {
    const Expr length = x.dim(2 + axis);
    const std::vector<Contribution> own = contributions_along(coordinates[axis], length.cast(x.type()), how);
    for (const Contribution& earlier : std::exchange(all, axis == 0 ? own : std::vector<Contribution>())) {
      for (const auto& [cell, weight] : own) all.push_back({earlier.cell * length + cell, earlier.weight * weight});
    }
  }
  const Expr cells = x.reshape({x.dims(0, 2), x.dims(2).reduce(Reduction::kProduct, 0)}).transpose({0, 2, 1});
  Expr sum = x.with(kNoValue);
  for (const auto& [cell, weight] : all)
    sum = plus_any(operation<GatherNdOp>({cells, cell.unsqueeze({2})}, 1) * weight.unsqueeze({2}), sum);
  return sum;
}

ValueIds grid_sample(const Call& call) {
  const Expr x = input(call, 0);
  const Expr grid = input(call, 1).cast(x.type());
  const int dimensions = call.opset() < 20 ? 2 : x.rank() - 2;
  if (dimensions < 1 || dimensions > 4) unsupported("it is supported in 1 to 4 dimensions, not ", dimensions);
  const size_t mode = call.choice("mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"});
  const Sampling how{static_cast<Sampling::Filter>(mode % 3),
                     call.choice<Sampling::Outside>("padding_mode", {"zeros", "border", "reflection"}),
                     call.flag("align_corners")};
  const Expr outputs = grid.of_rank(dimensions + 2).dims(1, -1);
  const Expr points = grid.reshape({x.dim(0), outputs.reduce(Reduction::kProduct, 0), dimensions}) + 1;
  std::vector<Expr> coordinates;
  for (int axis = 0; axis < dimensions; ++axis) {
    const Expr length = x.dim(2 + axis).cast(x.type());
    const Expr twice = points.pick(2, dimensions - 1 - axis);
    coordinates.push_back(how.align_corners ? twice / 2 * (length - 1) : (twice * length - 1) / 2);
  }
  return {sampled(x, coordinates, how).transpose({0, 2, 1}).reshape({x.dims(0, 2), outputs}).id()};
}

ValueIds affine_grid(const Call& call) {
  Builder& b = call.builder();
  const Expr theta = input(call, 0).of_rank(3);
  const Expr size = input(call, 1);
  const int64_t dimensions = theta.known_dim(1) >= 0 ? theta.known_dim(1) : size.known_dim(0) - 2;
  if (dimensions != 2 && dimensions != 3) unsupported("it must be known to be 2-D or 3-D. Give the inputs' shapes");
  const Expr lengths = size.slice(0, 2, kMaxRank);
  std::vector<Expr> columns;
  for (int64_t axis = dimensions - 1; axis >= 0; --axis) {
    const Expr length = lengths.element(axis).cast(theta.type());
    const Expr twice = counting_to(lengths.element(axis)).cast(theta.type()) * 2;
    const Expr line = (call.flag("align_corners") ? twice / (length - 1).max(1) : (twice + 1) / length) - 1;
    columns.push_back(
        line.reshape({-1, filled(b, DType::kInt64, 1, {dimensions - 1 - axis})}).expand({lengths}).reshape({-1, 1}));
  }
  const Expr points = concatenated(columns, 1).pad(1, 0, 1, 1);
  return {points.matmul(theta.transpose({0, 2, 1})).reshape({theta.dim(0), lengths, dimensions}).id()};
}

ValueIds deformable_conv(const Call& call) {
  const Expr x = input(call, 0);
  const Expr weights = input(call, 1);
  if (convolved_dimensions(call, x, weights) != 2) unsupported("it is supported for images only");
  const int64_t groups = positive(call, "group", 1);
  const int64_t offset_groups = positive(call, "offset_group", 1);
  const Expr batch = x.dim(0) * offset_groups;
  const Expr rows = taps_along(window_along(call, 2, 0), x.dim(2), weights.dim(2)).places.unsqueeze({1, 3});
  const Expr columns = taps_along(window_along(call, 2, 1), x.dim(3), weights.dim(3)).places.unsqueeze({0, 2});
  const Expr outputs = list_of(call.builder(), {rows.dim(2), columns.dim(3)});
  const Expr offsets = input(call, 2).reshape({batch, weights.dim(2), weights.dim(3), 2, outputs});
  const Expr coordinates[] = {(offsets.pick(3, 0) + rows.cast(x.type())).reshape({batch, -1}),
                              (offsets.pick(3, 1) + columns.cast(x.type())).reshape({batch, -1})};
  Expr samples = sampled(x.reshape({batch, -1, x.dim(2), x.dim(3)}), coordinates, {});
  if (optional_input(call, 4)) samples = samples * input(call, 4).reshape({batch, -1, 1});
  const Expr patches = samples.transpose({0, 2, 1}).reshape({x.dim(0), groups, -1, rows.dim(2) * columns.dim(3)});
  const Expr y =
      weights.reshape({groups, weights.dim(0) / groups, -1}).matmul(patches).reshape({x.dim(0), -1, outputs});
  return {(optional_input(call, 3) ? y + input(call, 3).reshape({-1, 1, 1}) : y).id()};
}

ValueIds pooled_regions(const Call& call, const Expr& boxes, const Expr& owners, const RegionPoolOp::Attributes& how) {
  const Expr images = input(call, 0).transpose({0, 2, 3, 1});
  return {operation<RegionPoolOp>({images, boxes, owners.as_index()}, how).transpose({0, 3, 1, 2}).id()};
}

ValueIds roi_align(const Call& call) {
  using enum RegionPoolOp::Method;
  const bool half_pixel =
      call.opset() >= 16 && call.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  return pooled_regions(call, input(call, 1), input(call, 2),
                        {.method = call.choice("mode", {"avg", "max"}) == 0 ? kMeanSample : kLargestTerm,
                         .height = call.integer("output_height", 1),
                         .width = call.integer("output_width", 1),
                         .scale = call.real("spatial_scale", 1),
                         .shift = half_pixel ? -0.5F : 0,
                         .at_least_one_cell = !half_pixel,
                         .samples = call.integer("sampling_ratio", 0)});
}

ValueIds max_roi_pool(const Call& call) {
  const std::span<const int64_t> bins = call.ints("pooled_shape");
  if (bins.size() != 2) invalid("its pooled_shape needs 2 numbers, but has ", bins.size());
  return pooled_regions(call, input(call, 1).slice(1, 1, 5), input(call, 1).pick(1, 0),
                        {.height = bins[0], .width = bins[1], .scale = call.real("spatial_scale", 1)});
}

constexpr Operator kSamplingTable[] = {
    {"AffineGrid", affine_grid},  {"DeformConv", deformable_conv}, {"GridSample", grid_sample},
    {"MaxRoiPool", max_roi_pool}, {"RoiAlign", roi_align},
};

}  // namespace

std::span<const Operator> sampling_operators() { return kSamplingTable; }

}  // namespace inlay::onnx
