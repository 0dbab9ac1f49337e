#include "ops/regions.h"

#include <cmath>

#include "ops/activation.h"

namespace inlay {
namespace {

using Attributes = RegionPoolOp::Attributes;
using Method = RegionPoolOp::Method;

// float32 counts exactly up to here.
constexpr float kLargestPlace = 0x1p24F;
constexpr int64_t kMostBins = 32768;
constexpr int64_t kMostSamples = 256;

void check_bins(int64_t height, int64_t width) {
  if (std::min(height, width) < 1 || std::max(height, width) > kMostBins)
    invalid("its output's size is ", height, " x ", width, ", but both must lie between 1 and ", kMostBins);
}

// Any float may come from the data. NaN gives 0.
int64_t whole(float number) {
  return std::isnan(number) ? 0 : static_cast<int64_t>(std::clamp(number, -kLargestPlace, kLargestPlace));
}

struct Image {
  const float* data;
  int64_t height;
  int64_t width;
  int64_t channels;

  static Image of(const Tensor& images, int64_t index) {
    return {images.floats() + index * images.shape.count(1, 4), images.shape[1], images.shape[2], images.shape[3]};
  }
  const float* pixel(int64_t y, int64_t x) const { return data + (y * width + x) * channels; }
};

struct Cells {
  int64_t first;
  int64_t end;
};

void pool_cells(const Image& image, Cells rows, Cells columns, bool largest, float* out) {
  const bool empty = rows.end <= rows.first || columns.end <= columns.first;
  std::fill_n(out, image.channels, largest && !empty ? -kInfinity : 0);
  if (empty) return;
  const float share = 1 / static_cast<float>((rows.end - rows.first) * (columns.end - columns.first));
  for (int64_t y = rows.first; y < rows.end; ++y) {
    for (int64_t x = columns.first; x < columns.end; ++x) {
      const float* in = image.pixel(y, x);
      if (largest) {
        for (int64_t i = 0; i < image.channels; ++i) out[i] = std::max(out[i], in[i]);
      } else {
        for (int64_t i = 0; i < image.channels; ++i) out[i] += in[i] * share;
      }
    }
  }
}

// One axis of one bin of a box.
struct Bin {
  float box_start;
  float box_end;
  int64_t index;
  int64_t bins;
  int64_t image_length;
};

Cells cells_of(const Bin& bin, float scale) {
  const int64_t start = whole(std::round(bin.box_start * scale));
  const int64_t length = std::max<int64_t>(whole(std::round(bin.box_end * scale)) - start + 1, 1);
  const float size = static_cast<float>(length) / static_cast<float>(bin.bins);
  const auto within = [&](float place) { return std::clamp<int64_t>(start + whole(place), 0, bin.image_length); };
  return {within(std::floor(static_cast<float>(bin.index) * size)),
          within(std::ceil(static_cast<float>(bin.index + 1) * size))};
}

// A bin's samples along one axis.
class Samples {
 public:
  struct Between {
    int64_t low;
    int64_t high;
    float fraction;
  };

  Samples(const Bin& bin, const Attributes& attributes) : length_(bin.image_length) {
    const float start = bin.box_start * attributes.scale + attributes.shift;
    const float extent = bin.box_end * attributes.scale + attributes.shift - start;
    size_ = (attributes.at_least_one_cell ? std::max(extent, 1.0F) : extent) / static_cast<float>(bin.bins);
    start_ = start + static_cast<float>(bin.index) * size_;
    count_ = attributes.samples > 0 ? attributes.samples : std::max<int64_t>(whole(std::ceil(size_)), 0);
    worth_ = {0, count_};
    if (count_ <= kMostSamples) return;
    // A huge box must not cost more than its image.
    const float per_cell = static_cast<float>(count_) / size_;
    worth_.first = std::clamp<int64_t>(whole((-1 - start_) * per_cell) - 2, 0, count_);
    worth_.end = std::min(worth_.first + 2 * length_ + 8, count_);
  }

  int64_t count() const { return count_; }
  // The samples that may lie in the image.
  Cells worth_visiting() const { return worth_; }

  // Nothing for a sample that is more than a cell outside.
  std::optional<Between> operator[](int64_t i) const {
    const float place = start_ + (static_cast<float>(i) + 0.5F) * size_ / static_cast<float>(count_);
    if (!(place >= -1 && place <= static_cast<float>(length_))) return std::nullopt;
    const int64_t low = std::max<int64_t>(whole(place), 0);
    if (low >= length_ - 1) return Between{length_ - 1, length_ - 1, 0};
    return Between{low, low + 1, std::max(place, 0.0F) - static_cast<float>(low)};
  }

 private:
  int64_t length_;
  float start_;
  float size_;
  int64_t count_;
  Cells worth_;
};

// Each of the `channels` outputs reads every `step`th channel.
void pool_samples(const Image& image, const Samples& rows, const Samples& columns, Method method, int64_t channels,
                  int64_t step, float* out) {
  std::fill_n(out, channels, method == Method::kMeanSample ? 0 : -kInfinity);
  int64_t inside = 0;
  for (int64_t row = rows.worth_visiting().first; row < rows.worth_visiting().end; ++row) {
    const std::optional<Samples::Between> y = rows[row];
    if (!y) continue;
    for (int64_t column = columns.worth_visiting().first; column < columns.worth_visiting().end; ++column) {
      const std::optional<Samples::Between> x = columns[column];
      if (!x) continue;
      ++inside;
      const float* cells[] = {image.pixel(y->low, x->low), image.pixel(y->low, x->high), image.pixel(y->high, x->low),
                              image.pixel(y->high, x->high)};
      const float weights[] = {(1 - y->fraction) * (1 - x->fraction), (1 - y->fraction) * x->fraction,
                               y->fraction * (1 - x->fraction), y->fraction * x->fraction};
      const auto term = [&](int corner, int64_t i) { return weights[corner] * cells[corner][i * step]; };
      const auto sample = [&](int64_t i) { return term(0, i) + term(1, i) + term(2, i) + term(3, i); };
      if (method == Method::kMeanSample) {
        for (int64_t i = 0; i < channels; ++i) out[i] += sample(i);
      } else if (method == Method::kLargestSample) {
        for (int64_t i = 0; i < channels; ++i) out[i] = std::max(out[i], sample(i));
      } else {
        for (int64_t i = 0; i < channels; ++i)
          out[i] = std::max({out[i], term(0, i), term(1, i), term(2, i), term(3, i)});
      }
    }
  }
  const int64_t count = std::max<int64_t>(rows.count() * columns.count(), 1);
  if (method == Method::kMeanSample) {
    for (int64_t i = 0; i < channels; ++i) out[i] /= static_cast<float>(count);
  } else if (inside < count) {
    for (int64_t i = 0; i < channels; ++i) out[i] = std::max(out[i], 0.0F);
  }
}

}  // namespace

RegionPoolOp::RegionPoolOp(const Attributes& given) : Op(kTraits), attributes_(given) {
  check_bins(given.height, given.width);
  if (given.samples < 0 || given.samples > kMostSamples)
    invalid("it takes ", given.samples, " samples along a bin, but the limit is ", kMostSamples);
  if (given.position_sensitive && given.method == Method::kLargestCell)
    unsupported("position-sensitive pooling of whole cells is not supported");
}

void RegionPoolOp::infer(const Operands& operands) const {
  require_float32({operands.inputs.first(kOwners), {}});
  const Shape images = with_rank(operands.in(kImages), 4, "its images");
  const Shape boxes = with_rank(operands.in(kBoxes), 2, "its boxes");
  const int64_t owners = IntList(operands.in(kOwners)).size();
  if (!may_equal(boxes, {owners, 4})) invalid("boxes of shape ", boxes, " do not suit ", owners, " indices of images");
  int64_t channels = images[3];
  if (attributes_.position_sensitive && channels >= 0) {
    const int64_t bins = attributes_.height * attributes_.width;
    if (channels % bins != 0) invalid("its ", channels, " channels do not divide among ", bins, " bins");
    channels /= bins;
  }
  operands.out().describe(DType::kFloat32,
                          {std::max(boxes[0], owners), attributes_.height, attributes_.width, channels});
}

void RegionPoolOp::run(const Running& running) const {
  const Tensor& images = running.in(kImages);
  const IntList owners(running.in(kOwners));
  const int64_t bins = attributes_.height * attributes_.width;
  const int64_t channels = running.out().shape[3];
  const auto pool_bin = [&](int64_t item, int, Parallel::Lookout&) {
    float* out = running.out().floats() + item * channels;
    const int64_t owner = owners[item / bins];
    if (owner < 0 || owner >= images.shape[0] || images.count() == 0) {
      std::fill_n(out, channels, 0.0F);
      return;
    }
    Image image = Image::of(images, owner);
    const float* box = running.in(kBoxes).floats() + item / bins * 4;
    const Bin y{box[1], box[3], item % bins / attributes_.width, attributes_.height, image.height};
    const Bin x{box[0], box[2], item % attributes_.width, attributes_.width, image.width};
    if (attributes_.method == Method::kLargestCell) {
      return pool_cells(image, cells_of(y, attributes_.scale), cells_of(x, attributes_.scale), true, out);
    }
    if (attributes_.position_sensitive) image.data += item % bins;
    pool_samples(image, {y, attributes_}, {x, attributes_}, attributes_.method, channels,
                 attributes_.position_sensitive ? bins : 1, out);
  };
  running.parallel.for_uneven(owners.size() * bins, static_cast<Cycles>(4 * channels + 100), pool_bin);
}

AdaptivePoolOp::AdaptivePoolOp(int64_t height, int64_t width, bool largest)
    : Op(kTraits), height_(height), width_(width), largest_(largest) {
  check_bins(height, width);
}

void AdaptivePoolOp::infer(const Operands& operands) const {
  require_float32(operands);
  const Shape images = with_rank(operands.in(0), 4, "its input");
  checked_product(std::max<int64_t>({images[1], images[2], 0}), std::max(height_, width_));
  operands.out().describe(DType::kFloat32, {images[0], height_, width_, images[3]});
}

void AdaptivePoolOp::run(const Running& running) const {
  const Tensor& images = running.in(0);
  const int64_t bins = height_ * width_;
  const auto cells = [](int64_t bin, int64_t count, int64_t length) {
    return Cells{bin * length / count, ceil_div((bin + 1) * length, count)};
  };
  const auto pool_bin = [&](int64_t item, int, Parallel::Lookout&) {
    const Image image = Image::of(images, item / bins);
    pool_cells(image, cells(item % bins / width_, height_, image.height), cells(item % width_, width_, image.width),
               largest_, running.out().floats() + item * image.channels);
  };
  const int64_t per_bin = images.shape.count(1, 4) / bins + images.shape[3] + 100;
  running.parallel.for_uneven(images.shape[0] * bins, static_cast<Cycles>(per_bin), pool_bin);
}

}  // namespace inlay
