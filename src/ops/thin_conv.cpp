#include "ops/thin_conv.h"

namespace inlay {
namespace {

// Half of the first-level cache.
constexpr int64_t kBandElements = 6 << 10;
constexpr int64_t kPartRows = 8;
constexpr int64_t kMostBlockPixels = 1024;

int64_t reach_of(int64_t pixels, int64_t stride, int64_t kernel) { return (pixels - 1) * stride + kernel; }

}  // namespace

int64_t ThinConvOp::pixels_per_row(const Kernels& kernels, const ConvOp& conv, const Shape& weights, int64_t width) {
  const auto is_plain = [](const WindowAxis& axis) { return axis.dilation == 1 && axis.stride <= 8; };
  const int64_t outputs = weights[0];
  const int64_t taps = kernel_of(weights).count();
  if (conv.groups != 1 || !is_plain(conv.window.axes[0]) || !is_plain(conv.window.axes[1]) || taps < 2 ||
      weights.count() == 0 || outputs > 64 || weights[1] > 128 || taps * weights[1] > 8192)
    return 0;
  const auto cost = [&](int64_t pixels) {
    const int64_t quarters = std::max<int64_t>(4 * ceil_div(pixels * outputs, kernels.lanes), kernels.narrow_tile_cost);
    return ceil_div(width > 0 ? width : 96, pixels) *
           reach_of(pixels, conv.window.axes[1].stride, weights.from_end(1)) * quarters;
  };
  int64_t best = 1;
  for (int64_t pixels = 2; pixels <= kernels.lanes && pixels * outputs <= kScatteredVectors * kernels.lanes; ++pixels) {
    if (cost(pixels) < cost(best) && (width > 0 || (pixels & (pixels - 1)) == 0)) best = pixels;
  }
  return best > 1 || weights[1] < 32 ? best : 0;
}

int64_t ThinConvOp::reach(const Shape& weights) const {
  return reach_of(attributes_.pixels, attributes_.window.axes[1].stride, weights.from_end(1));
}

Tensor ThinConvOp::channels_last(const Tensor& data) const {
  if (!attributes_.planar) return data;
  const Permutation order = to_channels_last(attributes_.window);
  return {.type = data.type, .shape = permuted(with_rank(data, order.rank(), "its input"), order)};
}

Shape ThinConvOp::result_shape(const Operands& operands) const {
  Tensor data = channels_last(operands.in(kData));
  Tensor* const inputs[] = {&data, operands.inputs[kWeights]};
  return convolution_shape(attributes_.window, 1, {inputs, {}});
}

int64_t ThinConvOp::packed_size(const Kernels& kernels, const Shape& weights) const {
  return packed_count(kernels, weights.count(1, weights.rank() - 1) * reach(weights), attributes_.pixels * weights[0]);
}

// Each panel is [kernel row][input pixel][channel][column], and the columns are [output pixel][output channel].
void ThinConvOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                              float* packed) const {
  const int64_t channels = shape[1];
  const int64_t kernel_rows = kernel_of(shape).from_end(2);
  const int64_t across = reach(shape);
  const int64_t columns = attributes_.pixels * shape[0];
  const int64_t panel_width = kScatteredVectors * kernels.lanes;
  std::fill_n(packed, packed_size(kernels, shape), 0.0F);
  for (int64_t column = 0; column < columns; ++column) {
    const int64_t first = column / panel_width * panel_width;
    const int64_t width = std::min(panel_width, round_up(columns - first, kernels.lanes));
    const int64_t output = column % shape[0];
    const int64_t shift = column / shape[0] * attributes_.window.axes[1].stride;
    float* to = packed + first * kernel_rows * across * channels + (column - first);
    const float* from = weights + output * shape.count(1, shape.rank());
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t ky = 0; ky < kernel_rows; ++ky) {
        for (int64_t kx = 0; kx < shape.from_end(1); ++kx)
          to[((ky * across + shift + kx) * channels + channel) * width] =
              *from++ * (scale != nullptr ? scale[output] : 1);
      }
    }
  }
}

void ThinConvOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Shape& weights = planning.in(kWeights).shape;
  const Geometry& geometry = state.geometry =
      Geometry::sliding(attributes_.window, channels_last(planning.in(kData)), kernel_of(weights));
  const Sweep& y = geometry.y;
  const Sweep& x = geometry.x;
  const int64_t pixels = attributes_.pixels;
  const bool overhangs = x.output % pixels != 0;
  plan_finish(planning, state.finish, !overhangs);
  state.outputs = weights[0];
  state.depth = y.kernel * reach(weights) * geometry.channels;
  const int64_t rows_per_line = ceil_div(x.output, pixels);
  state.work =
      product_cycles(planning.kernels, geometry.output_rows() * rows_per_line, state.depth, pixels * state.outputs);

  // A block is whole lines or a piece of one, so its results lie together.
  const int64_t threads = planning.parallel.threads_for(state.work);
  const int64_t blocks_per_image = threads > 1 ? ceil_div(2 * threads, std::max<int64_t>(geometry.batch, 1)) : 1;
  const int64_t fitting_pixels = std::min(kBandElements / (y.kernel * x.stride * geometry.channels), kMostBlockPixels);
  const int64_t pieces = std::max(ceil_div(rows_per_line, std::max<int64_t>(fitting_pixels / pixels, 128)),
                                  ceil_div(blocks_per_image, std::max<int64_t>(y.output, 1)));
  state.block_width = std::max<int64_t>(ceil_div(rows_per_line, pieces), 1) * pixels;
  state.band_width = reach_of(state.block_width, x.stride, x.kernel);
  const int64_t fitting_lines = (kBandElements / (state.band_width * geometry.channels) - y.kernel) / y.stride + 1;
  const int64_t lines =
      std::min(std::max(fitting_lines, ceil_div(32, state.block_width / pixels)), kMostBlockPixels / state.block_width);
  const int64_t bands = std::max(blocks_per_image, ceil_div(y.output, std::max<int64_t>(lines, 1)));
  state.block_lines = pieces > 1 ? 1 : std::max<int64_t>(ceil_div(y.output, bands), 1);
  state.band_lines = reach_of(state.block_lines, y.stride, y.kernel);

  state.offsets = planning.reserve(state.depth);
  state.bias = planning.reserve(pixels * state.outputs);
  state.band = planning.reserve_per_thread(state.band_lines * state.band_width * geometry.channels);
  state.pointers = planning.reserve_per_thread(state.block_lines * state.block_width / pixels, sizeof(float*));
  state.overhang = planning.reserve_per_thread(overhangs ? state.block_lines * state.block_width * state.outputs : 0);
}

void ThinConvOp::fill_offsets(const State& state, int32_t* offsets) const {
  const int64_t channels = state.geometry.channels;
  const int64_t pixel_step = attributes_.planar ? 1 : channels;
  const int64_t channel_step = attributes_.planar ? state.band_lines * state.band_width : 1;
  const int64_t across = reach_of(attributes_.pixels, state.geometry.x.stride, state.geometry.x.kernel);
  for (int64_t line = 0; line < state.geometry.y.kernel; ++line) {
    for (int64_t pixel = line * state.band_width; pixel < line * state.band_width + across; ++pixel) {
      for (int64_t channel = 0; channel < channels; ++channel)
        *offsets++ = static_cast<int32_t>(pixel * pixel_step + channel * channel_step);
    }
  }
}

void ThinConvOp::copy_band(const Running& running, const Block& block, float* band) const {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t planes = attributes_.planar ? state.geometry.channels : 1;
  const int64_t pixel = attributes_.planar ? 1 : state.geometry.channels;
  const int64_t length = state.band_width * pixel;
  const int64_t origin = x.origin(block.x) * pixel;
  const int64_t first = std::clamp<int64_t>(-origin, 0, length);
  const int64_t end = std::clamp(x.input * pixel - origin, first, length);
  const int64_t lines = reach_of(block.lines, y.stride, y.kernel);
  for (int64_t plane = 0; plane < planes; ++plane) {
    // Each stretch of padding, from one line's end to the next one's start, is cleared in one go.
    float* to = band + plane * state.band_lines * length;
    float* cleared = to;
    for (int64_t iy = y.origin(block.y); iy < y.origin(block.y) + lines; ++iy, to += length) {
      if (iy < 0 || iy >= y.input || first == end) continue;
      const float* from = running.in(kData).floats() +
                          (((block.image * planes + plane) * y.input + iy) * x.input * pixel + origin + first);
      std::fill(cleared, to + first, 0.0F);
      cleared = std::copy_n(from, end - first, to + first);
    }
    std::fill(cleared, to, 0.0F);
  }
}

void ThinConvOp::run_block(const Running& running, const Target& target, const Block& block, int slot) const {
  const auto& state = running.state<State>();
  const Kernels& kernels = running.kernels;
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  float* band = running.scratch(state.band, slot);
  copy_band(running, block, band);

  const int64_t pixels = attributes_.pixels;
  const int64_t pixel_step = attributes_.planar ? 1 : state.geometry.channels;
  const int64_t rows_per_line = ceil_div(block.width, pixels);
  const int64_t row_step = pixels * x.stride * pixel_step;
  auto* pointers = running.scratch<const float*>(state.pointers, slot);
  for (int64_t line = 0; line < block.lines; ++line) {
    const float* start = band + line * y.stride * state.band_width * pixel_step;
    for (int64_t row = 0; row < rows_per_line; ++row) pointers[line * rows_per_line + row] = start + row * row_step;
  }

  const int64_t position = ((block.image * y.output + block.y) * x.output + block.x) * state.outputs;
  float* const output = target.output + position;
  float* const results = block.width % pixels != 0 ? running.scratch(state.overhang, slot) : output;
  const int64_t columns = pixels * state.outputs;
  const int64_t panel_width = kScatteredVectors * kernels.lanes;
  const SplitActivation split(target.activation);
  // Copying a band hides none of its loads. So the rows are taken in parts, each of which prefetches a plane of the
  // next.
  const int64_t rows = block.lines * rows_per_line;
  const int64_t planes = attributes_.planar ? state.geometry.channels : 1;
  const int64_t parts = rows >= 2 * kPartRows * planes ? planes : 1;
  const int64_t part_rows = round_up(ceil_div(rows, parts), kPartRows);
  const int64_t next_line = std::clamp<int64_t>(y.origin(block.y + block.lines - 1) + y.kernel, 0, y.input);
  const int64_t next_lines = block.width == x.output ? std::min(block.lines * y.stride, y.input - next_line) : 0;
  for (int64_t part = 0, row = 0; row < rows; ++part, row += part_rows) {
    const float* upcoming =
        running.in(kData).floats() + ((block.image * planes + part) * y.input + next_line) * x.input * pixel_step;
    for (int64_t column = 0, at = row * columns; column < columns; column += panel_width, at += panel_width) {
      kernels.gemm_scattered({.a_pointers = pointers + row,
                              .rows = std::min(part_rows, rows - row),
                              .taps = 1,
                              .depth = state.depth,
                              .b = target.weights + column * state.depth,
                              .columns = std::min(panel_width, columns - column),
                              .c = results + at,
                              .c_stride = columns,
                              .bias = target.bias != nullptr ? running.scratch(state.bias) + column : nullptr,
                              .addend = target.addend != nullptr ? target.addend + position + at : nullptr,
                              .addend_stride = columns,
                              .low = split.low,
                              .high = split.high,
                              .upcoming = upcoming,
                              .upcoming_bytes = next_lines * x.input * pixel_step * int64_t{sizeof(float)},
                              .a_offsets = running.scratch<int32_t>(state.offsets)});
    }
  }
  const int64_t line_length = block.width * state.outputs;
  for (int64_t line = 0; line < block.lines && results != output; ++line)
    std::copy_n(results + line * rows_per_line * columns, line_length, output + line * line_length);
  activate_in_place(kernels, split.rest, output, block.lines * line_length);
}

void ThinConvOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Target target = begin(running, state.finish);
  fill_offsets(state, running.scratch<int32_t>(state.offsets));
  for (int64_t pixel = 0; pixel < attributes_.pixels && target.bias != nullptr; ++pixel)
    std::copy_n(target.bias, state.outputs, running.scratch(state.bias) + pixel * state.outputs);
  const int64_t height = state.geometry.y.output;
  const int64_t width = state.geometry.x.output;
  const int64_t across = ceil_div(width, state.block_width);
  const int64_t down = ceil_div(height, state.block_lines);
  running.parallel.for_each(state.geometry.batch * down * across, state.work, [&](int64_t task, int slot) {
    const int64_t y = task / across % down * state.block_lines;
    const int64_t x = task % across * state.block_width;
    run_block(
        running, target,
        {task / across / down, y, x, std::min(state.block_lines, height - y), std::min(state.block_width, width - x)},
        slot);
  });
  end(running, state.finish);
}

std::string ThinConvOp::detail(const Operands& operands) const {
  const Shape& weights = operands.in(kWeights).shape;
  return text(attributes_.window.describe(kernel_of(weights)), " thin from ", weights[1], fused_detail(operands));
}

}  // namespace inlay
