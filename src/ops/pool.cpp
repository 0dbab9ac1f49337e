#include "ops/pool.h"

#include <array>

#include "ops/activation.h"

namespace inlay {
namespace {

constexpr int64_t kFewPooledChannels = 64;
constexpr int64_t kNarrowWindow = 4;

// The elements of a line that the windows of so many pixels cover, padding included.
int64_t line_length(const Geometry& geometry, int64_t pixels) {
  return ((pixels - 1) * geometry.x.stride + geometry.x.kernel) * geometry.channels;
}

}  // namespace

PoolOp::PoolOp(Pooling kind, const Window& window, const Shape& kernel)
    : Op(kTraits), kind_(kind), window_(window), kernel_(kernel) {
  window.check();
  for (const int64_t length : kernel) checked_size(length);
}

void PoolOp::infer(const Operands& operands) const {
  if (operands.in(0).type != DType::kUint8 || !takes_largest()) require_float32(operands);
  const Geometry geometry = Geometry::sliding(window_, operands.in(0), kernel_);
  operands.out().describe(operands.in(0).type, geometry.output_shape(window_, geometry.channels));
}

void PoolOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Geometry& geometry = state.geometry = Geometry::sliding(window_, planning.in(0), kernel_);
  const int64_t most_taps =
      std::min(geometry.y.kernel, geometry.y.input) * std::min(geometry.x.kernel, geometry.x.input);
  state.pointers = planning.reserve_per_thread(most_taps, sizeof(float*));
  if (pools_by_lines(geometry))
    state.line =
        planning.reserve_per_thread(line_length(geometry, std::min(geometry.x.output, Geometry::kLongestSpan)));
}

bool PoolOp::pools_by_lines(const Geometry& geometry) const {
  return kind_ == Pooling::kMax && geometry.channels <= kFewPooledChannels && geometry.x.kernel <= kNarrowWindow &&
         geometry.x.stride <= kNarrowWindow && geometry.x.dilation == 1;
}

void PoolOp::run(const Running& running) const {
  const Geometry& geometry = running.state<State>().geometry;
  const Cycles per_pixel = static_cast<Cycles>(geometry.taps() + 4) *
                           static_cast<Cycles>(ceil_div(geometry.channels, running.kernels.lanes) + 2);
  geometry.for_each_span(running.parallel, per_pixel, [&](const Geometry::Span& span, int slot) {
    if (running.out().type == DType::kUint8) return run_bytes(running, span);
    pools_by_lines(geometry) ? run_line(running, span, slot) : run_span(running, span, slot);
  });
}

void PoolOp::run_bytes(const Running& running, const Geometry::Span& span) const {
  const Geometry& geometry = running.state<State>().geometry;
  const Sweep& y = geometry.y;
  const Sweep& x = geometry.x;
  const int64_t channels = geometry.channels;
  const Sweep::Taps rows = y.real_taps(span.y);
  const uint8_t* image = running.in(0).as<uint8_t>() + span.image * y.input * x.input * channels;
  uint8_t* output = running.out().as<uint8_t>() + span.position * channels;
  for (int64_t ox = span.x; ox < span.x + span.pixels; ++ox, output += channels) {
    const Sweep::Taps columns = x.real_taps(ox);
    // The compiler vectorises a loop only if it knows its length.
    const auto pool_channels = [&]<size_t kCount>(int64_t first, std::array<uint8_t, kCount> largest) {
      for (int64_t ky = rows.first; ky < rows.end; ++ky) {
        const int64_t origin = (y.origin(span.y) + ky * y.dilation) * x.input + x.origin(ox);
        for (int64_t kx = columns.first; kx < columns.end; ++kx) {
          const uint8_t* tap = image + (origin + kx * x.dilation) * channels + first;
          for (size_t i = 0; i < kCount; ++i) largest[i] = tap[i] > largest[i] ? tap[i] : largest[i];
        }
      }
      std::copy_n(largest.data(), kCount, output + first);
    };
    int64_t done = 0;
    for (; done + 16 <= channels; done += 16) pool_channels(done, std::array<uint8_t, 16>{});
    for (; done < channels; ++done) pool_channels(done, std::array<uint8_t, 1>{});
  }
}

// With few channels, finding a pixel's taps costs more than comparing them. So whole rows are compared into one line,
// and then that line with itself, shifted by each tap.
void PoolOp::run_line(const Running& running, const Geometry::Span& span, int slot) const {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t channels = state.geometry.channels;
  const int64_t origin = x.origin(span.x) * channels;
  const int64_t length = line_length(state.geometry, span.pixels);
  const int64_t first = std::clamp<int64_t>(-origin, 0, length);
  const int64_t end = std::clamp(x.input * channels - origin, first, length);
  float* line = running.scratch(state.line, slot);
  auto* inputs = running.scratch<const float*>(state.pointers, slot);
  const Sweep::Taps rows = y.real_taps(span.y);
  int64_t taps = 0;
  for (int64_t ky = rows.first; ky < rows.end && first < end; ++ky) {
    const int64_t row = span.image * y.input + y.origin(span.y) + ky * y.dilation;
    inputs[taps++] = running.in(0).floats() + (row * x.input * channels + origin + first);
  }
  std::fill(line, line + first, -kInfinity);
  running.kernels.blend({Blend::Kind::kMax, inputs, taps, end - first, line + first, 1, nullptr, nullptr, nullptr});
  std::fill(line + end, line + length, -kInfinity);

  // Each pass writes behind what it reads.
  for (int64_t tap = 2; tap < x.kernel; ++tap) {
    running.kernels.arithmetic(Arithmetic::kMax, {line, 0, false}, {line + channels, 0, false}, line, 1,
                               length - (tap - 1) * channels);
  }
  const int64_t step = x.stride * channels;
  running.kernels.arithmetic(Arithmetic::kMax, {line, step, false}, {line + (x.kernel > 1 ? channels : 0), step, false},
                             running.out().floats() + span.position * channels, span.pixels, channels);
}

void PoolOp::run_span(const Running& running, const Geometry::Span& span, int slot) const {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t channels = state.geometry.channels;
  const int64_t oy = span.y;
  const float* image = running.in(0).floats() + span.image * y.input * x.input * channels;
  const auto padded_taps = [](const Sweep& sweep, int64_t position) {
    return sweep.taps_within(position, -sweep.pad_before, sweep.input + sweep.pad_after).end;
  };
  const Sweep::Taps rows = y.real_taps(oy);
  auto* inputs = running.scratch<const float*>(state.pointers, slot);

  Blend blend{kind_ == Pooling::kMax ? Blend::Kind::kMax : Blend::Kind::kSum,
              inputs,
              0,
              channels,
              running.out().floats() + span.position * channels,
              1,
              nullptr,
              nullptr,
              nullptr};
  for (int64_t ox = span.x; ox < span.x + span.pixels; ++ox, blend.output += channels) {
    const Sweep::Taps columns = x.real_taps(ox);
    int64_t taps = 0;
    for (int64_t ky = rows.first; ky < rows.end; ++ky) {
      const int64_t origin = (y.origin(oy) + ky * y.dilation) * x.input + x.origin(ox);
      for (int64_t kx = columns.first; kx < columns.end; ++kx)
        inputs[taps++] = image + (origin + kx * x.dilation) * channels;
    }
    blend.taps = taps;
    if (kind_ == Pooling::kMeanWithPadding) taps = padded_taps(y, oy) * padded_taps(x, ox);
    if (kind_ >= Pooling::kMean) blend.scale = 1 / static_cast<float>(std::max<int64_t>(taps, 1));
    running.kernels.blend(blend);
  }
}

}  // namespace inlay
