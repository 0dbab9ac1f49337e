// One product gives every input pixel's contribution through every tap; then each output pixel gathers its own. No
// multiplication is spent on the zeros of an upsampled input, and no two threads add to the same place.
#include "ops/conv.h"

namespace inlay {
namespace {

// Calls visit(tap, input index) for each tap that lands on this output position.
template <class Visit>
void for_each_source(const Sweep& sweep, int64_t position, const Visit& visit) {
  const int64_t reach = position + sweep.pad_before;
  if (reach < 0) return;
  const int64_t nearest = std::min(sweep.stride == 1   ? reach
                                   : sweep.stride == 2 ? reach / 2
                                                       : reach / sweep.stride,
                                   sweep.input - 1);
  for (int64_t input = nearest, distance = reach - nearest * sweep.stride; input >= 0 && distance < sweep.extent();
       --input, distance += sweep.stride) {
    if (sweep.dilation == 1) {
      visit(distance, input);
    } else if (distance % sweep.dilation == 0) {
      visit(distance / sweep.dilation, input);
    }
  }
}

// Whether the windows cover the output with no gap, overlap or crop, as in most upsampling layers.
bool windows_tile(const Sweep& sweep) {
  return sweep.kernel == sweep.stride && sweep.extent() == sweep.kernel && sweep.pad_before == 0 &&
         sweep.output == sweep.input * sweep.stride;
}

// The pads are those of the convolution that goes the other way.
Geometry sized(Geometry geometry, const Window& window, const IntList& size) {
  if (!may_equal(size.size(), 2)) invalid("its output's size must be two numbers");
  const auto length = [&](int i) { return size.known(i) ? checked_size(size[i]) : kUnknownDim; };
  const Geometry forward =
      Geometry::sliding(window, {.shape = {1, length(0), length(1), 1}}, {geometry.y.kernel, geometry.x.kernel});
  for (const auto& [sweep, opposite] : {std::pair{&geometry.y, forward.y}, {&geometry.x, forward.x}}) {
    if (!may_equal(sweep->input, opposite.output))
      invalid("an output of length ", opposite.input, " needs an input of length ", opposite.output, ", not ",
              sweep->input);
    sweep->output = opposite.input;
    sweep->pad_before = opposite.pad_before;
  }
  return geometry;
}

}  // namespace

ConvTransposeOp::ConvTransposeOp(const Attributes& given, Activation then)
    : WeightedOp(kTraits, then), attributes_(given) {
  given.window.check();
  if (checked_size(given.groups) == 0) invalid("it has 0 groups");
  for (const int64_t extra : given.extra_size) checked_size(extra);
}

Geometry ConvTransposeOp::geometry_of(const Operands& operands) const {
  const Window& window = attributes_.window;
  Geometry geometry = Geometry::unswept(
      window, operands.in(kData), kernel_of(with_rank(operands.in(kWeights), window.dimensions + 2, "its weights")));
  if (const Tensor* size = operands.optional(kOutputSize)) return sized(geometry, window, IntList(size));
  for (const int axis : {0, 1}) {
    Sweep& sweep = axis == 0 ? geometry.y : geometry.x;
    sweep.output = attributes_.output_size[axis];
    if (sweep.input < 0 || sweep.kernel < 0) continue;
    const int64_t stretched = checked_product(sweep.input, sweep.stride);
    const int64_t full = stretched - sweep.stride + sweep.extent() + attributes_.extra_size[axis];
    if (sweep.output == kUnknownDim && window.padding == Padding::kExplicit) {
      sweep.output = full - sweep.pad_before - sweep.pad_after;
      if (sweep.output < 0) invalid("its pads are larger than its output of length ", full);
    } else {
      if (sweep.output == kUnknownDim) sweep.output = stretched;
      const int64_t total = std::max<int64_t>(full - checked_size(sweep.output), 0);
      sweep.pad_before = window.padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    }
  }
  return geometry;
}

Shape ConvTransposeOp::result_shape(const Operands& operands) const {
  const Geometry geometry = geometry_of(operands);
  const Shape weights = with_rank(operands.in(kWeights), attributes_.window.dimensions + 2, "its weights");
  if (!may_equal(geometry.channels, weights[0]))
    invalid("its input has ", geometry.channels, " channels, but its weights ", weights, " need ", weights[0]);
  if (weights[0] >= 0 && weights[0] % attributes_.groups != 0) {
    invalid("its ", weights[0], " input channels do not divide into ", attributes_.groups, " groups");
  }
  return geometry.output_shape(attributes_.window,
                               weights[1] < 0 ? kUnknownDim : checked_product(weights[1], attributes_.groups));
}

// One matrix per group, whose columns are in the order [tap][output channel].
int64_t ConvTransposeOp::packed_size(const Kernels& kernels, const Shape& weights) const {
  return is_depthwise(weights) ? weights.count() : packed_count(kernels, weights[0], weights.count(1, weights.rank()));
}

void ConvTransposeOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                                   float* packed) const {
  if (is_depthwise(shape)) return pack_depthwise(kernels, shape, weights, scale, packed);
  const int64_t inputs = shape[0] / attributes_.groups;
  const int64_t outputs = shape[1];
  const int64_t taps = kernel_of(shape).count();
  const int64_t columns = taps * outputs;
  for (int64_t group = 0; group < attributes_.groups; ++group, weights += inputs * columns) {
    for (int64_t first = 0; first < columns; first += kernels.panel_width) {
      const int64_t real = std::min(kernels.panel_width, columns - first);
      const int64_t width = round_up(real, kernels.lanes);
      for (int64_t row = 0; row < inputs; ++row, packed += width) {
        for (int64_t i = 0, tap = first / outputs, output = first % outputs; i < real; ++i) {
          packed[i] =
              weights[row * columns + output * taps + tap] * (scale != nullptr ? scale[group * outputs + output] : 1);
          if (++output < outputs) continue;
          output = 0;
          ++tap;
        }
        std::fill(packed + real, packed + width, 0.0F);
      }
    }
  }
}

void ConvTransposeOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Shape& weights = planning.in(kWeights).shape;
  const Geometry& geometry = state.geometry = geometry_of(planning);
  state.outputs = plan_finish(planning, state.finish, false).from_end(1);
  state.pointers = planning.reserve_per_thread(2 * geometry.taps(), sizeof(float*));
  if (is_depthwise(weights)) return;
  const int64_t pixels = geometry.batch * geometry.y.input * geometry.x.input;
  state.tiling = Tiling(planning.kernels, planning.parallel.slots(), pixels, 1, weights[0] / attributes_.groups,
                        weights.count(1, weights.rank()));
  state.spread = planning.reserve(checked_product(checked_product(pixels, geometry.taps()), state.outputs));
}

void ConvTransposeOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Geometry& geometry = state.geometry;
  const Shape& weights = running.in(kWeights).shape;
  const Target target = begin(running, state.finish);
  const int64_t groups = attributes_.groups;
  if (!is_depthwise(weights)) {
    const int64_t inputs = weights[0] / groups;
    const int64_t columns = weights.count(1, weights.rank());
    running.parallel.for_each(
        state.tiling.tasks() * groups, state.tiling.work() * static_cast<Cycles>(groups), [&](int64_t index, int) {
          const int64_t group = index % groups;
          const Product product{.a = running.in(kData).floats() + group * inputs,
                                .a_stride = geometry.channels,
                                .depth = inputs,
                                .packed = target.weights + group * packed_count(running.kernels, inputs, columns),
                                .columns = columns,
                                .c = running.scratch(state.spread) + group * columns,
                                .c_stride = groups * columns};
          state.tiling.multiply(running.kernels, product, state.tiling.task(index / groups));
        });
  }
  const bool tiled = groups == 1 && !is_depthwise(weights) && windows_tile(geometry.y) && windows_tile(geometry.x);
  // Only very many windows over one pixel outweigh the rest.
  const auto windows =
      static_cast<Cycles>(geometry.taps()) / static_cast<Cycles>(geometry.y.stride * geometry.x.stride);
  const Cycles per_pixel = static_cast<Cycles>((tiled ? 4 : 40) + state.outputs) * std::max(windows / 16, 1.0);
  geometry.for_each_span(running.parallel, per_pixel, [&](const Geometry::Span& span, int slot) {
    tiled ? place_span(running, target, span) : gather_span(running, target, span, slot);
    activate_in_place(running.kernels, target.activation, target.output + span.position * state.outputs,
                      span.pixels * state.outputs);
  });
  end(running, state.finish);
}

// Each output pixel has exactly one contribution, and those of one input pixel lie side by side.
void ConvTransposeOp::place_span(const Running& running, const Target& target, const Geometry::Span& span) const {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t channels = state.outputs;
  const int64_t pixel_size = state.geometry.taps() * channels;
  const int64_t pixel = (span.image * y.input + span.y / y.stride) * x.input + span.x / x.stride;
  const float* spread = running.scratch(state.spread);
  float* output = target.output + span.position * channels;
  int64_t from = pixel * pixel_size + span.y % y.stride * x.kernel * channels;
  for (int64_t done = 0, tap = span.x % x.stride; done < span.pixels; tap = 0, from += pixel_size) {
    const int64_t pixels = std::min(x.kernel - tap, span.pixels - done);
    std::copy_n(spread + from + tap * channels, pixels * channels, output + done * channels);
    done += pixels;
  }
  if (target.bias == nullptr) return;
  const bool single = channels == 1;
  running.kernels.arithmetic(Arithmetic::kAdd, {output, channels, false}, {target.bias, 0, single}, output,
                             single ? 1 : span.pixels, single ? span.pixels : channels);
}

void ConvTransposeOp::gather_span(const Running& running, const Target& target, const Geometry::Span& span,
                                  int slot) const {
  const auto& state = running.state<State>();
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t taps = state.geometry.taps();
  const bool depthwise = is_depthwise(running.in(kWeights).shape);
  const int64_t groups = depthwise ? 1 : attributes_.groups;
  const int64_t channels = state.outputs / groups;
  const float* source = depthwise ? running.in(kData).floats() : running.scratch(state.spread);
  auto* inputs = running.scratch<const float*>(state.pointers, slot);
  const float** weights = inputs + taps;

  Blend blend{depthwise ? Blend::Kind::kProducts : Blend::Kind::kSum,
              inputs,
              0,
              channels,
              target.output + span.position * state.outputs,
              1,
              nullptr,
              nullptr,
              weights};
  for (int64_t ox = span.x; ox < span.x + span.pixels; ++ox) {
    for (int64_t group = 0; group < groups; ++group, blend.output += channels) {
      blend.taps = 0;
      blend.bias = target.bias != nullptr ? target.bias + group * channels : nullptr;
      for_each_source(y, span.y, [&](int64_t ky, int64_t iy) {
        for_each_source(x, ox, [&](int64_t kx, int64_t ix) {
          const int64_t pixel = (span.image * y.input + iy) * x.input + ix;
          const int64_t tap = ky * x.kernel + kx;
          if (depthwise) weights[blend.taps] = target.weights + tap * channels;
          inputs[blend.taps++] = source + (depthwise ? pixel : (pixel * groups + group) * taps + tap) * channels;
        });
      });
      running.kernels.blend(blend);
    }
  }
}

std::string ConvTransposeOp::detail(const Operands& operands) const {
  const Shape& weights = operands.in(kWeights).shape;
  return text(attributes_.window.describe(kernel_of(weights)), " from ", weights[0], fused_detail(operands));
}

double ConvTransposeOp::flops(const Operands& operands) const {
  const Shape& weights = operands.in(kWeights).shape;
  return 2 * static_cast<double>(operands.in(kData).count()) * static_cast<double>(weights.count(1, weights.rank()));
}

}  // namespace inlay
