#include "ops/conv.h"

namespace inlay {
namespace {

constexpr int64_t kFewChannels = 32;

// Points each run of `rows` output pixels at its input: pointers[run * rows + pixel].
class RunFinder {
 public:
  RunFinder(const ConvOp::State& state, const float* input, const float* zeros, float* patches)
      : geometry_(state.geometry),
        by_row_(state.method == ConvOp::Method::kByRow),
        input_(input),
        zeros_(zeros),
        patches_(patches) {}

  void find(int64_t first, int64_t rows, const float** pointers) {
    const Sweep& y = geometry_.y;
    const Sweep& x = geometry_.x;
    const int64_t runs_per_row = by_row_ ? 1 : x.kernel;
    for (int64_t done = 0, line = first / x.output, column = first % x.output; done < rows; ++line, column = 0) {
      const int64_t pixels = std::min(x.output - column, rows - done);
      const int64_t image = line / y.output;
      for (int64_t ky = 0; ky < y.kernel; ++ky) {
        const int64_t iy = y.origin(line - image * y.output) + ky * y.dilation;
        for (int64_t kx = 0; kx < runs_per_row; ++kx) {
          const float** to = pointers + (ky * runs_per_row + kx) * rows + done;
          if (iy < 0 || iy >= y.input) {
            std::fill_n(to, pixels, zeros_);
          } else {
            along_line(input_ + (image * y.input + iy) * x.input * geometry_.channels,
                       x.origin(column) + kx * x.dilation, pixels, to);
          }
        }
      }
      done += pixels;
    }
  }

 private:
  void along_line(const float* line, int64_t ix, int64_t pixels, const float** to) {
    const int64_t channels = geometry_.channels;
    const int64_t stride = geometry_.x.stride;
    const int64_t last_start = geometry_.x.input - (by_row_ ? geometry_.x.kernel : 1);
    const auto at_border = [&](int64_t pixel) { to[pixel] = by_row_ ? patch(line, ix + pixel * stride) : zeros_; };
    int64_t first = 0;
    int64_t end = pixels;
    while (first < end && ix + first * stride < 0) at_border(first++);
    while (first < end && ix + (end - 1) * stride > last_start) at_border(--end);
    // Without a branch, this loop is vectorised.
    for (int64_t pixel = first, at = (ix + first * stride) * channels; pixel < end; ++pixel, at += stride * channels)
      to[pixel] = line + at;
  }

  // A row of taps that crosses the border is copied, with zeros for the padding.
  const float* patch(const float* line, int64_t ix) {
    const int64_t channels = geometry_.channels;
    const int64_t first = std::max<int64_t>(ix, 0);
    const int64_t end = std::min(ix + geometry_.x.kernel, geometry_.x.input);
    if (first >= end) return zeros_;
    float* copy = patches_;
    patches_ = std::fill_n(copy, geometry_.x.kernel * channels, 0.0F);
    std::copy(line + first * channels, line + end * channels, copy + (first - ix) * channels);
    return copy;
  }

  const Geometry& geometry_;
  bool by_row_;
  const float* input_;
  const float* zeros_;
  float* patches_;
};

bool is_padded(const Sweep& sweep) { return sweep.pad_before > 0 || sweep.pad_after > 0; }

}  // namespace

void convolve_depthwise(const Kernels& kernels, const Geometry& geometry, const Geometry::Span& span, RowRing input,
                        const float* weights, const float* bias, Activation activation, float* output) {
  const Sweep& y = geometry.y;
  const Sweep& x = geometry.x;
  const int64_t line = x.input * geometry.channels;
  const Sweep::Taps taps = y.real_taps(span.y);
  int64_t first = taps.first < taps.end ? y.origin(span.y) + taps.first * y.dilation : 0;
  if (first > 0 && first >= input.count) first %= input.count;
  const SplitActivation split(activation);
  kernels.depthwise({.input = input.rows + first * line,
                     .input_row_stride = taps.end - taps.first > 1 ? y.dilation * line : 0,
                     .input_width = x.input,
                     .weights = weights + taps.first * x.kernel * geometry.channels,
                     .bias = bias,
                     .output = output,
                     .output_width = span.pixels,
                     .channels = geometry.channels,
                     .kernel_rows = taps.end - taps.first,
                     .kernel_width = x.kernel,
                     .stride = x.stride,
                     .dilation = x.dilation,
                     .pad = -x.origin(span.x),
                     .low = split.low,
                     .high = split.high,
                     .first_wrapped_row = y.dilation == 1 ? input.count - first : y.kernel,
                     .wrap = input.count * line});
  activate_in_place(kernels, split.rest, output, span.pixels * geometry.channels);
}

void pack_depthwise(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                    float* packed) {
  const int64_t channels = shape[0];
  const int64_t taps = kernel_of(shape).count();
  kernels.transpose(weights, taps, packed, channels, channels, taps);
  if (scale != nullptr)
    kernels.arithmetic(Arithmetic::kMultiply, {packed, channels, false}, {scale, 0, false}, packed, taps, channels);
}

ConvOp::ConvOp(const Window& sliding, int64_t group_count, Activation then)
    : WeightedOp(kTraits, then), window(sliding), groups(group_count) {
  window.check();
  if (checked_size(groups) == 0) invalid("it has 0 groups");
}

bool ConvOp::is_pointwise(const Shape& weights) const {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.stride == 1 && axis.pad_before == 0 && axis.pad_after == 0;
  };
  return groups == 1 && kernel_of(weights).count() == 1 && is_plain(window.axes[0]) && is_plain(window.axes[1]);
}

Shape ConvOp::result_shape(const Operands& operands) const { return convolution_shape(window, groups, operands); }

Shape convolution_shape(const Window& window, int64_t groups, const Operands& operands) {
  const Shape weights = with_rank(operands.in(ConvOp::kWeights), window.dimensions + 2, "its weights");
  const Geometry geometry = Geometry::sliding(window, operands.in(ConvOp::kData), kernel_of(weights));
  if (weights[1] >= 0 && !may_equal(geometry.channels, checked_product(weights[1], groups))) {
    invalid("its input has ", geometry.channels, " channels, but its weights ", weights, " in ", groups,
            " group(s) need ", weights[1] * groups);
  }
  if (weights[0] >= 0 && weights[0] % groups != 0)
    invalid("its ", weights[0], " output channels do not divide into ", groups, " groups");
  return geometry.output_shape(window, weights[0]);
}

int64_t ConvOp::packed_size(const Kernels& kernels, const Shape& weights) const {
  if (is_depthwise(weights)) return weights.count();
  return checked_product(groups, packed_count(kernels, weights.count(1, weights.rank()), weights[0] / groups));
}

void ConvOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                          float* packed) const {
  if (is_depthwise(shape)) return pack_depthwise(kernels, shape, weights, scale, packed);
  const int64_t outputs = shape[0] / groups;
  const int64_t depth = shape.count(1, shape.rank());
  for (int64_t group = 0; group < groups; ++group) {
    pack_matrix(kernels, {weights + group * outputs * depth, depth, outputs, 1, depth},
                packed + group * packed_count(kernels, depth, outputs),
                scale != nullptr ? scale + group * outputs : nullptr, kernel_of(shape).count());
  }
}

void ConvOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Shape& weights = planning.in(kWeights).shape;
  const Geometry& geometry = state.geometry = Geometry::sliding(window, planning.in(kData), kernel_of(weights));
  const Sweep& x = geometry.x;
  plan_finish(planning, state.finish, !is_depthwise(weights));
  if (is_depthwise(weights)) {
    state.method = Method::kDepthwise;
    return;
  }
  const bool pointwise =
      geometry.taps() == 1 && x.stride == 1 && geometry.y.stride == 1 && !is_padded(x) && !is_padded(geometry.y);
  const bool by_row =
      groups == 1 && x.dilation == 1 && x.kernel > 1 && (geometry.channels < kFewChannels || !is_padded(x));
  state.method = pointwise ? Method::kPointwise : by_row ? Method::kByRow : Method::kByTap;
  state.outputs = weights[0] / groups;
  state.runs = by_row ? geometry.y.kernel : geometry.taps();
  state.depth = by_row ? x.kernel * weights[1] : weights[1];
  const int threads = planning.parallel.slots();
  state.tiling = Tiling(planning.kernels, groups >= 2 * int64_t{threads} ? 1 : threads,
                        geometry.output_rows() * x.output, state.runs, state.depth, state.outputs);
  if (pointwise) return;
  const int64_t runs_per_task = checked_product(state.tiling.most_rows(), state.runs);
  state.pointers = planning.reserve_per_thread(runs_per_task, sizeof(float*));
  state.patches = planning.reserve_per_thread(by_row && is_padded(x) ? checked_product(runs_per_task, state.depth) : 0);
  state.zeros = planning.reserve(state.depth);
}

void ConvOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Target target = begin(running, state.finish);
  state.method == Method::kDepthwise ? run_depthwise(running, target) : run_products(running, target);
  end(running, state.finish);
}

void ConvOp::run_depthwise(const Running& running, const Target& target) const {
  const Geometry& geometry = running.state<State>().geometry;
  const int64_t channels = geometry.channels;
  const int64_t image_size = geometry.y.input * geometry.x.input * channels;
  const Cycles per_pixel = static_cast<Cycles>(geometry.taps() + 8) * static_cast<Cycles>(channels) /
                           static_cast<Cycles>(running.kernels.lanes);
  geometry.for_each_span(running.parallel, per_pixel, [&](const Geometry::Span& span, int) {
    convolve_depthwise(running.kernels, geometry, span,
                       {running.in(kData).floats() + span.image * image_size, geometry.y.input}, target.weights,
                       target.bias, target.activation, target.output + span.position * channels);
  });
}

void ConvOp::run_products(const Running& running, const Target& target) const {
  const auto& state = running.state<State>();
  const Tiling& tiling = state.tiling;
  const int64_t inputs = running.in(kWeights).shape[1];
  const int64_t group_weights = packed_count(running.kernels, state.runs * state.depth, state.outputs);
  if (state.method != Method::kPointwise) std::fill_n(running.scratch(state.zeros), state.depth, 0.0F);

  running.parallel.for_each(
      tiling.tasks() * groups, tiling.work() * static_cast<Cycles>(groups), [&](int64_t index, int slot) {
        const int64_t group = groups == 1 ? 0 : index % groups;
        const Tiling::Task task = tiling.task(groups == 1 ? index : index / groups);
        const int64_t column = group * state.outputs;
        Product product{.a = running.in(kData).floats() + group * inputs,
                        .a_stride = state.geometry.channels,
                        .taps = state.runs,
                        .depth = state.depth,
                        .packed = target.weights + group * group_weights,
                        .columns = state.outputs,
                        .c = target.output + column,
                        .c_stride = groups * state.outputs,
                        .bias = target.bias != nullptr ? target.bias + column : nullptr,
                        .addend = target.addend != nullptr ? target.addend + column : nullptr,
                        .addend_stride = groups * state.outputs,
                        .activation = target.activation};
        if (state.method != Method::kPointwise) {
          auto* pointers = running.scratch<const float*>(state.pointers, slot);
          RunFinder(state, product.a, running.scratch(state.zeros), running.scratch(state.patches, slot))
              .find(task.first_row, task.rows, pointers);
          product.a_pointers = pointers;
          product.a_stride = task.rows;
        }
        tiling.multiply(running.kernels, product, task);
      });
}

std::string ConvOp::detail(const Operands& operands) const {
  const Shape& weights = operands.in(kWeights).shape;
  const std::string grouping = is_depthwise(weights) ? " depthwise" : groups > 1 ? text(" in ", groups, " groups") : "";
  return text(window.describe(kernel_of(weights)), grouping, " from ", weights[1] * groups, fused_detail(operands));
}

double ConvOp::flops(const Operands& operands) const { return convolution_flops(operands); }

double convolution_flops(const Operands& operands) {
  const Shape& weights = operands.in(ConvOp::kWeights).shape;
  return 2 * static_cast<double>(operands.out().count()) * static_cast<double>(weights.count(1, weights.rank()));
}

}  // namespace inlay
