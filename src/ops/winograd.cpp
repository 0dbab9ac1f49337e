// A task takes a block of tiles: it transforms their inputs, then for each panel of output channels makes one small
// matrix product per point and transforms the results back. The block stays in the cache while the weights stream by.
#include "ops/winograd.h"

namespace inlay {
namespace {

constexpr int64_t kBlockBytes = 320 << 10;
// With fewer tiles per block the weights cannot arrive as fast as they are used.
constexpr int64_t kFewestBlockPoints = 30 * kMostWinogradPoints;
constexpr int64_t kMostBlockPoints = 48 * kMostWinogradPoints;

using State = WinogradConvOp::State;

// Odd in cache lines, so that the points do not compete for one set of the cache.
int64_t point_stride(int64_t count) { return (ceil_div(count, 16) | 1) * 16; }

// Calls visit(index in the block, image, y, x) with each tile's first output pixel.
template <class Visit>
void for_each_tile(const State& state, int64_t first, int64_t count, const Visit& visit) {
  int64_t across = first % state.tiles_across;
  int64_t down = first / state.tiles_across % state.tiles_down;
  int64_t image = first / state.tiles_across / state.tiles_down;
  for (int64_t index = 0; index < count; ++index) {
    visit(index, image, down * state.method->side, across * state.method->side);
    if (++across < state.tiles_across) continue;
    across = 0;
    if (++down < state.tiles_down) continue;
    down = 0;
    ++image;
  }
}

void transform_inputs(const Running& running, int64_t first, int64_t count, float* points) {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t channels = state.geometry.channels;
  const float* input = running.in(WeightedOp::kData).floats();
  const int64_t patch = state.method->side + 2;
  const float* zeros = running.scratch(state.zeros);
  for_each_tile(state, first, count, [&](int64_t index, int64_t image, int64_t oy, int64_t ox) {
    const float* pixels[kMostWinogradPoints];
    const float** next = pixels;
    for (int64_t iy = y.origin(oy); iy < y.origin(oy) + patch; ++iy) {
      for (int64_t ix = x.origin(ox); ix < x.origin(ox) + patch; ++ix) {
        const bool real = iy >= 0 && iy < y.input && ix >= 0 && ix < x.input;
        *next++ = real ? input + ((image * y.input + iy) * x.input + ix) * channels : zeros;
      }
    }
    state.method->input(pixels, channels, points + index * channels, state.input_stride);
  });
}

// `panel` describes the first point's product.
void multiply_points(const Kernels& kernels, const State& state, GemmPanel panel) {
  const int64_t weights = packed_count(kernels, panel.depth, panel.columns);
  panel.upcoming_bytes = weights * int64_t{sizeof(float)};
  for (int64_t point = 0; point < state.method->points; ++point, panel.b += weights) {
    GemmPanel at_point = panel;
    at_point.a += point * state.input_stride;
    at_point.c += point * state.product_stride;
    at_point.upcoming = panel.b + weights;
    kernels.gemm(at_point);
  }
}

}  // namespace

const WinogradKernels* WinogradConvOp::best_method(const Kernels& kernels, const ConvOp& conv, const Shape& weights,
                                                   const Shape& output) {
  const auto is_plain = [](const WindowAxis& axis) { return axis.stride == 1 && axis.dilation == 1; };
  if (conv.groups != 1 || kernel_of(weights) != Shape{3, 3} || !is_plain(conv.window.axes[0]) ||
      !is_plain(conv.window.axes[1]))
    return nullptr;
  // With few channels the transforms cost more than the products save.
  if (weights[0] < 16 || weights[1] < 16 || weights[0] + weights[1] < 48) return nullptr;
  // Many channels come with small maps, where fetching the larger weights takes all the time saved.
  const int64_t pairs = weights[0] * weights[1];
  if (output[1] < 0 || output[2] < 0) return pairs <= 256 * 256 ? kernels.winograd_4x4 : nullptr;
  for (const WinogradKernels* method : {kernels.winograd_4x4, kernels.winograd_2x2}) {
    const int64_t side = method->side;
    const int64_t tiles = ceil_div(output[1], side) * ceil_div(output[2], side);
    const bool mostly_filled = 3 * output[1] * output[2] >= 2 * tiles * side * side;
    const int64_t uses = tiles * std::clamp<int64_t>(output[0], 1, 64);
    const int64_t widest = uses >= 48 ? 512 : uses >= 24 ? 256 : uses >= 12 ? 128 : 0;
    if (mostly_filled && pairs <= widest * widest && (side == 4 || std::min(weights[0], weights[1]) >= 64))
      return method;
  }
  return nullptr;
}

Shape WinogradConvOp::result_shape(const Operands& operands) const { return convolution_shape(window_, 1, operands); }

int64_t WinogradConvOp::packed_size(const Kernels& kernels, const Shape& weights) const {
  return packed_count(kernels, method_->points * weights[1], weights[0]);
}

// Each panel is [point][channel][column].
void WinogradConvOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                                  float* packed) const {
  constexpr int64_t kTaps = 9;
  const int64_t depth = shape[1] * kTaps;
  for (int64_t first = 0; first < shape[0]; first += kernels.panel_width) {
    const int64_t columns = std::min(kernels.panel_width, shape[0] - first);
    const int64_t length = packed_count(kernels, shape[1], columns);
    pack_matrix(kernels, {weights + first * depth, depth, columns, 1, depth},
                packed + (method_->points - kTaps) * length, scale != nullptr ? scale + first : nullptr, kTaps);
    method_->weights(packed, length);
    packed += method_->points * length;
  }
}

void WinogradConvOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Kernels& kernels = planning.kernels;
  const Geometry& geometry = state.geometry = Geometry::sliding(window_, planning.in(kData), {3, 3});
  state.method = method_;
  state.outputs = plan_finish(planning, state.finish, true).from_end(1);
  state.tiles_across = ceil_div(geometry.x.output, method_->side);
  state.tiles_down = ceil_div(geometry.y.output, method_->side);
  const int64_t tiles = geometry.batch * state.tiles_down * state.tiles_across;
  state.work = method_->points * product_cycles(kernels, tiles, geometry.channels + 16, state.outputs);

  const int64_t tile_bytes = method_->points * geometry.channels * int64_t{sizeof(float)};
  const int64_t threads = planning.parallel.threads_for(state.work);
  const int64_t panels = panel_count(kernels, state.outputs);
  state.blocks = ceil_div(tiles, std::clamp(kBlockBytes / tile_bytes, kFewestBlockPoints / method_->points,
                                            kMostBlockPoints / method_->points));
  // With few blocks, threads that share out the panels each fetch only a part of the weights.
  state.panel_groups = state.blocks < 2 * threads ? std::min(panels, threads) : 1;
  if (state.panel_groups < threads)
    state.blocks = std::min(tiles, round_up(state.blocks, ceil_div(threads, state.panel_groups)));

  const int64_t block_tiles = ceil_div(tiles, state.blocks);
  state.input_stride = point_stride(block_tiles * geometry.channels);
  state.product_stride = point_stride(block_tiles * kernels.panel_width);
  state.zeros = planning.reserve(geometry.channels);
  state.inputs = planning.reserve_per_thread(method_->points * state.input_stride);
  state.products = planning.reserve_per_thread(method_->points * state.product_stride);
}

void WinogradConvOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Kernels& kernels = running.kernels;
  const Target target = begin(running, state.finish);
  const SplitActivation split(target.activation);
  const int64_t channels = state.geometry.channels;
  const int64_t height = state.geometry.y.output;
  const int64_t width = state.geometry.x.output;
  const int64_t tiles = state.geometry.batch * state.tiles_down * state.tiles_across;
  const int64_t panels = panel_count(kernels, state.outputs);
  std::fill_n(running.scratch(state.zeros), channels, 0.0F);

  running.parallel.for_each(state.blocks * state.panel_groups, state.work, [&](int64_t task, int slot) {
    const int64_t block = task % state.blocks;
    const int64_t group = task / state.blocks;
    const int64_t first = block * (tiles / state.blocks) + std::min(block, tiles % state.blocks);
    const int64_t count = tiles / state.blocks + (block < tiles % state.blocks ? 1 : 0);
    float* inputs = running.scratch(state.inputs, slot);
    float* products = running.scratch(state.products, slot);
    transform_inputs(running, first, count, inputs);

    for (int64_t panel = panels * group / state.panel_groups; panel < panels * (group + 1) / state.panel_groups;
         ++panel) {
      const int64_t column = panel * kernels.panel_width;
      const int64_t columns = std::min(kernels.panel_width, state.outputs - column);
      const int64_t stride = round_up(columns, kernels.lanes);
      multiply_points(kernels, state,
                      {.a = inputs,
                       .a_stride = channels,
                       .rows = count,
                       .taps = 1,
                       .depth = channels,
                       .b = target.weights + column * method_->points * channels,
                       .columns = columns,
                       .c = products,
                       .c_stride = stride,
                       .low = -kInfinity,
                       .high = kInfinity});
      for_each_tile(state, first, count, [&](int64_t index, int64_t image, int64_t oy, int64_t ox) {
        const int64_t offset = ((image * height + oy) * width + ox) * state.outputs + column;
        const WinogradTile tile{.points = products + index * stride,
                                .point_stride = state.product_stride,
                                .channels = columns,
                                .output = target.output + offset,
                                .rows = std::min(method_->side, height - oy),
                                .columns = std::min(method_->side, width - ox),
                                .row_stride = width * state.outputs,
                                .pixel_stride = state.outputs,
                                .bias = target.bias != nullptr ? target.bias + column : nullptr,
                                .addend = target.addend != nullptr ? target.addend + offset : nullptr,
                                .low = split.low,
                                .high = split.high};
        method_->output(tile);
        for (int64_t y = 0; y < tile.rows && split.rest.curve != Curve::kIdentity; ++y) {
          activate_rows(kernels, split.rest, tile.output + y * tile.row_stride, tile.columns, columns, state.outputs);
        }
      });
    }
  });
  end(running, state.finish);
}

std::string WinogradConvOp::detail(const Operands& operands) const {
  return text("3x3 Winograd in tiles of ", method_->side, " from ", operands.in(kWeights).shape[1],
              fused_detail(operands));
}

double WinogradConvOp::flops(const Operands& operands) const { return convolution_flops(operands); }

}  // namespace inlay
