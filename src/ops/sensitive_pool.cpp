#include "ops/sensitive_pool.h"

#include <cmath>

#include "ops/boxes.h"

namespace inlay {
namespace {

// One channel of an image.
struct Plane {
  const float* data;
  int64_t size[2];

  float mean_within(const Box& box) const {
    int64_t first[2];
    int64_t end[2];
    for (const int axis : {0, 1}) {
      const auto cell = [&](float place) {
        return std::min(static_cast<int64_t>(within(place, static_cast<float>(size[axis]))), size[axis]);
      };
      first[axis] = cell(std::floor(box.low[axis]));
      end[axis] = cell(std::ceil(box.high[axis]));
      if (end[axis] <= first[axis]) return 0;
    }
    float sum = 0;
    for (int64_t y = first[1]; y < end[1]; ++y) {
      for (int64_t x = first[0]; x < end[0]; ++x) sum += data[y * size[0] + x];
    }
    return sum / static_cast<float>((end[0] - first[0]) * (end[1] - first[1]));
  }

  float sample(const float* place) const {
    int64_t low[2];
    int64_t high[2];
    for (const int axis : {0, 1}) {
      if (!(place[axis] >= 0 && place[axis] <= static_cast<float>(size[axis] - 1))) return 0;
      low[axis] = std::min(static_cast<int64_t>(place[axis]), size[axis] - 1);
      high[axis] = std::min(low[axis] + 1, size[axis] - 1);
    }
    const auto between = [&](float a, float b, int axis) {
      return a + (b - a) * (place[axis] - static_cast<float>(low[axis]));
    };
    const auto row = [&](int64_t y) { return between(data[y * size[0] + low[0]], data[y * size[0] + high[0]], 0); };
    return between(row(low[1]), row(high[1]), 1);
  }

  Plane operator+(int64_t channels) const { return {data + channels * size[0] * size[1], {size[0], size[1]}}; }
};

float mean_of_cells(const SensitivePoolOp::Attributes& a, const Plane& image, const Box& box, int64_t channel,
                    const int64_t* bin) {
  Box cells{};
  for (const int axis : {0, 1}) {
    const float start = std::round(box.low[axis]) * a.scale;
    const float step = std::max((std::round(box.high[axis]) + 1) * a.scale - start, 0.1F) / static_cast<float>(a.size);
    cells.low[axis] = static_cast<float>(bin[axis]) * step + start;
    cells.high[axis] = static_cast<float>(bin[axis] + 1) * step + start;
  }
  return (image + ((channel * a.size + bin[1]) * a.size + bin[0])).mean_within(cells);
}

float mean_of_parts(const SensitivePoolOp::Attributes& a, const Plane& image, const Box& box, int64_t channel,
                    const int64_t* bin) {
  const int64_t parts = a.parts[0] * a.parts[1];
  float sum = 0;
  for (int64_t part = 0; part < parts; ++part) {
    float place[2];
    for (const int axis : {0, 1}) {
      const float start = box.low[axis] * a.scale;
      const float step = (box.high[axis] * a.scale - start) / static_cast<float>(a.parts[axis]);
      const auto index = static_cast<float>(axis == 0 ? part % a.parts[0] : part / a.parts[0]);
      const float low = start + index * step;
      const float high = start + (index + 1) * step;
      const auto last = static_cast<float>(image.size[axis] - 1);
      place[axis] =
          a.size == 1
              ? (low + high) / 2 * last
              : static_cast<float>(bin[axis]) * ((high - low) * last / static_cast<float>(a.size - 1)) + low * last;
    }
    sum += (image + (part * a.channels + channel)).sample(place);
  }
  return sum / static_cast<float>(parts);
}

}  // namespace

void SensitivePoolOp::infer(const Operands& operands) const {
  require_float32(operands);
  const Attributes& a = attributes_;
  const Shape images = with_rank(operands.in(0), 4, "its images");
  const Shape rows = with_rank(operands.in(1), 2, "its boxes");
  if (!may_equal(rows[1], 5)) invalid("each of its boxes needs an image's index and four numbers, not ", rows[1]);
  if (std::min({a.channels, a.size, a.parts[0], a.parts[1]}) < 1) invalid("its sizes must be positive");
  const Shape needed = a.sampled ? Shape{a.channels, a.parts[0], a.parts[1]} : Shape{a.channels, a.size, a.size};
  if (!may_equal(images[1], needed.checked_count()))
    invalid("it needs ", needed.count(), " channels, but its images have the shape ", images);
  operands.out().describe(DType::kFloat32, {rows[0], a.channels, a.size, a.size});
}

void SensitivePoolOp::run(const Running& running) const {
  const Attributes& a = attributes_;
  const Shape& shape = running.in(0).shape;
  const Plane first{running.in(0).floats(), {shape[3], shape[2]}};
  const int64_t bins = a.size * a.size;
  running.parallel.for_uneven(running.out().count(), 100, [&](int64_t item, int, Parallel::Lookout&) {
    const float* row = running.in(1).floats() + item / bins / a.channels * 5;
    const float owner = row[0];
    float& out = running.out().floats()[item] = 0;
    if (!(owner >= 0 && static_cast<double>(owner) < static_cast<double>(shape[0]))) return;
    const Plane image = first + static_cast<int64_t>(owner) * shape[1];
    const int64_t bin[] = {item % a.size, item % bins / a.size};
    out = (a.sampled ? mean_of_parts : mean_of_cells)(a, image, Box::of(row + 1), item / bins % a.channels, bin);
  });
}

}  // namespace inlay
