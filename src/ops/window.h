// A window that slides over a channels-last signal [N, W, C] or image [N, H, W, C].
#pragma once

#include "ir/op.h"

namespace inlay {

enum class Padding : uint8_t {
  kExplicit,
  kSameUpper,  // as much as keeps the size, scaled by the stride; an odd cell goes last
  kSameLower,  // or first
};

struct WindowAxis {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

struct Window {
  int dimensions = 2;
  WindowAxis axes[2];  // height and width; a signal uses only the width
  Padding padding = Padding::kExplicit;
  bool round_up = false;  // a last window may hang over the end

  // Throws unless all its numbers make sense.
  void check() const;
  // Such as "3x3/2".
  std::string describe(const Shape& kernel) const;
};

// One axis with every number known.
struct Sweep : WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  // The input index under a window's first tap.
  int64_t origin(int64_t position) const { return position * stride - pad_before; }

  struct Taps {
    int64_t first;
    int64_t end;
  };
  // Those that fall within input indices [low, high).
  Taps taps_within(int64_t position, int64_t low, int64_t high) const {
    const auto reaching = [&](int64_t index) {
      const int64_t distance = std::max<int64_t>(index - origin(position), 0);
      return std::min(dilation == 1 ? distance : ceil_div(distance, dilation), kernel);
    };
    return {reaching(low), reaching(high)};
  }
  Taps real_taps(int64_t position) const { return taps_within(position, 0, input); }
};

// A signal counts as an image of height 1.
struct Geometry {
  int64_t batch = 0;
  int64_t channels = 0;
  Sweep y;
  Sweep x;

  // `kernel` has one length per dimension. Sizes that depend on unknown ones are unknown.
  static Geometry sliding(const Window& window, const Tensor& input, const Shape& kernel);
  // Without pads or output sizes.
  static Geometry unswept(const Window& window, const Tensor& input, const Shape& kernel);

  Shape output_shape(const Window& window, int64_t output_channels) const {
    return window.dimensions == 1 ? Shape{batch, x.output, output_channels}
                                  : Shape{batch, y.output, x.output, output_channels};
  }
  int64_t taps() const { return y.kernel * x.kernel; }
  int64_t output_rows() const { return batch * y.output; }

  // Neighbouring output pixels within one row.
  struct Span {
    int64_t image;
    int64_t y;
    int64_t x;
    int64_t pixels;
    int64_t position;  // of the first, among all the output's pixels
  };
  static constexpr int64_t kLongestSpan = 448;
  // Calls body(span, slot) over the output. Long rows are cut, so that threads can share a signal's only one.
  template <class Body>
  void for_each_span(const Parallel& parallel, Cycles per_pixel, const Body& body) const {
    constexpr Cycles kDearestSpan = 2e7;  // a cancel waits for the span in hand
    const auto longest = static_cast<int64_t>(std::clamp<Cycles>(kDearestSpan / per_pixel, 1, kLongestSpan));
    const int64_t per_row = ceil_div(x.output, longest);
    const Cycles per_span = static_cast<Cycles>(std::min(x.output, longest)) * per_pixel;
    parallel.for_range(output_rows() * per_row, per_span, [&](int64_t begin, int64_t end, int slot) {
      const int64_t row = begin / per_row;
      Span span{row / y.output, row % y.output, begin % per_row * longest, 0, 0};
      span.position = row * x.output + span.x;
      for (int64_t item = begin; item < end; ++item) {
        span.pixels = std::min(longest, x.output - span.x);
        body(span, slot);
        span.position += span.pixels;
        span.x = span.x + span.pixels < x.output ? span.x + span.pixels : 0;
        if (span.x > 0 || ++span.y < y.output) continue;
        span.y = 0;
        ++span.image;
      }
    });
  }
};

}  // namespace inlay
