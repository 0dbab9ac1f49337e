#include "ops/separable.h"

namespace inlay {
namespace {

constexpr size_t kLayerInputs = ConvOp::kInputCount;

const ConvOp& conv_of(const OpPtr& layer) { return *layer->as<ConvOp>(); }

}  // namespace

// The operands of each layer.
class SeparableConvOp::Wiring {
 public:
  Wiring(const SeparableConvOp& op, const Operands& operands) {
    for (size_t layer = 0; layer < op.layers.size(); ++layer) {
      std::copy_n(&operands.inputs[layer * kLayerInputs], kLayerInputs, inputs_[layer]);
      if (layer > 0) inputs_[layer][ConvOp::kData] = &between_[layer - 1];
      outputs_[layer] = &between_[layer];
    }
  }

  void infer(const SeparableConvOp& op) {
    for (size_t layer = 0; layer < op.layers.size(); ++layer) op.layers[layer]->infer((*this)[layer]);
  }

  Operands operator[](size_t layer) { return {inputs_[layer], {&outputs_[layer], 1}}; }

 private:
  Tensor between_[kMostLayers];
  Tensor* inputs_[kMostLayers][kLayerInputs] = {};
  Tensor* outputs_[kMostLayers] = {};
};

bool SeparableConvOp::is_large(const Shape& input, const Shape& output) {
  constexpr int64_t kFewestElements = 64 << 10;
  constexpr int64_t kNarrowest = 12;
  if (output[2] >= 0 && std::min(input[2], output[2]) < kNarrowest) return false;
  return !input.known() || input.checked_count() >= kFewestElements;
}

void SeparableConvOp::infer(const Operands& operands) const {
  Wiring wiring(*this, operands);
  wiring.infer(*this);
  operands.out().describe(DType::kFloat32, wiring[layers.size() - 1].out().shape);
}

void SeparableConvOp::pack(Packing& packing) {
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    Packing part{packing.kernels, packing.heap, packing.spare,
                 packing.constants.subspan(layer * kLayerInputs, kLayerInputs)};
    layers[layer]->pack(part);
    packing.taken |= part.taken << (layer * kLayerInputs);
  }
}

void SeparableConvOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  Wiring wiring(*this, planning);
  wiring.infer(*this);
  const size_t last = layers.size() - 1;
  Cycles work = 0;
  for (size_t layer = 0; layer <= last; ++layer) {
    if (layer < last) state.shapes[layer] = wiring[layer].out().shape;
    if (wiring[layer].out().count() == 0) continue;
    Planning part{wiring[layer], planning.kernels, planning.parallel, &state.layers[layer], planning.scratch_bytes};
    layers[layer]->plan(part);
    planning.scratch_bytes = part.scratch_bytes;
    work += layers[layer]->flops(wiring[layer]) / static_cast<Cycles>(2 * planning.kernels.lanes);
  }
  planning.may_overwrite = input_bit(last * kLayerInputs + ConvOp::kResidual);
  state.in_bands = is_large(wiring[depthwise].in(ConvOp::kData).shape, wiring[depthwise].out().shape) &&
                   wiring[depthwise].out().count() > 0 && !state.layers[last].finish.separate;
  if (state.in_bands) return plan_bands(planning, state, work);
  for (size_t layer = 0; layer < last; ++layer) state.between[layer] = planning.reserve(state.shapes[layer].count());
}

void SeparableConvOp::plan_bands(Planning& planning, State& state, Cycles work) const {
  constexpr int64_t kStepPixels = 48;
  constexpr Cycles kLongestBand = 2e7;  // a cancel is seen between bands
  const Geometry& geometry = state.layers[depthwise].geometry;
  const Sweep& y = geometry.y;
  state.work = work;
  // Neighbouring bands both expand the rows that they share, so a band should be tall.
  const int64_t threads = planning.parallel.threads_for(work);
  const int64_t per_thread = threads > 1 ? std::clamp<int64_t>(y.output / threads / (expands() ? 24 : 4), 1, 4) : 1;
  const auto for_cancelling = static_cast<int64_t>(std::min(work / kLongestBand, 1e9));
  const int64_t wanted = round_up(std::max(threads * per_thread, for_cancelling), threads);
  const bool images_suffice = geometry.batch >= 4 * wanted || geometry.batch % wanted == 0;
  state.bands = images_suffice ? 1 : std::min(y.output, wanted);
  state.step_rows = std::min(ceil_div(kStepPixels, geometry.x.output), y.output);
  state.ring_rows = std::min((state.step_rows - 1) * y.stride + y.kernel, y.input);
  if (expands()) state.between[0] = planning.reserve_per_thread(state.ring_rows * geometry.x.input * geometry.channels);
  if (projects())
    state.between[depthwise] = planning.reserve_per_thread(state.step_rows * geometry.x.output * geometry.channels);
}

void SeparableConvOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  if (state.in_bands) {
    const Geometry& geometry = state.layers[depthwise].geometry;
    return running.parallel.for_each(geometry.batch * state.bands, state.work, [&](int64_t task, int slot) {
      const int64_t band = task % state.bands;
      run_band(running, task / state.bands, geometry.y.output * band / state.bands,
               geometry.y.output * (band + 1) / state.bands, slot);
    });
  }
  Wiring wiring(*this, running);
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    wiring[layer].out() = layer + 1 == layers.size() ? running.out()
                                                     : Tensor{running.scratch(state.between[layer]), DType::kFloat32,
                                                              false, state.shapes[layer]};
    if (wiring[layer].out().count() == 0) continue;
    layers[layer]->run(
        {wiring[layer], running.kernels, running.parallel, &state.layers[layer], running.scratch_memory, nullptr});
  }
}

void SeparableConvOp::run_band(const Running& running, int64_t image, int64_t first, int64_t end, int slot) const {
  const auto& state = running.state<State>();
  const Geometry& geometry = state.layers[depthwise].geometry;
  const Sweep& y = geometry.y;
  const int64_t width = geometry.x.output;
  const int64_t input_line = geometry.x.input * running.in(ConvOp::kData).shape[3];
  const int64_t output_line = width * running.out().shape[3];
  const float* input = running.in(ConvOp::kData).floats() + image * y.input * input_line;
  const ConvOp& middle = conv_of(layers[depthwise]);
  const float* bias = running.optional_floats(depthwise * kLayerInputs + ConvOp::kBias);
  const float* residual = running.optional_floats((layers.size() - 1) * kLayerInputs + ConvOp::kResidual);
  float* const ring = expands() ? running.scratch(state.between[0], slot) : nullptr;
  const RowRing source = expands() ? RowRing{ring, state.ring_rows} : RowRing{input, y.input};

  int64_t expanded = 0;
  for (int64_t row = first; row < end; row += state.step_rows) {
    const int64_t rows = std::min(state.step_rows, end - row);
    const int64_t needed = expands() ? std::min(y.origin(row + rows - 1) + y.kernel, y.input) : 0;
    for (expanded = std::max(expanded, y.origin(row)); expanded < needed;) {
      const int64_t place = expanded % state.ring_rows;
      const int64_t count = std::min(needed - expanded, state.ring_rows - place);
      run_pointwise(running, 0, input + expanded * input_line, count * geometry.x.input, nullptr,
                    ring + place * geometry.x.input * geometry.channels);
      expanded += count;
    }
    const int64_t position = (image * y.output + row) * output_line;
    float* const output = running.out().floats() + position;
    float* const filtered = projects() ? running.scratch(state.between[depthwise], slot) : output;
    for (int64_t i = 0; i < rows; ++i) {
      convolve_depthwise(running.kernels, geometry, {image, row + i, 0, width, 0}, source, middle.packed_weights(),
                         bias, middle.activation, filtered + i * width * geometry.channels);
    }
    if (!projects()) continue;
    // The depthwise kernel does too little to hide its own loads.
    const auto line_after = [&](int64_t last) {
      return std::clamp<int64_t>(y.origin(last) + y.kernel, 0, y.input) * input_line;
    };
    run_pointwise(running, depthwise + 1, filtered, rows * width, residual != nullptr ? residual + position : nullptr,
                  output, {input + line_after(row + rows - 1), input + line_after(row + 2 * rows - 1)});
  }
}

void SeparableConvOp::run_pointwise(const Running& running, size_t layer, const float* input, int64_t pixels,
                                    const float* addend, float* output, std::span<const float> upcoming) const {
  const ConvOp::State& state = running.state<State>().layers[layer];
  const ConvOp& conv = conv_of(layers[layer]);
  Tiling(running.kernels, 1, pixels, 1, state.depth, state.outputs)
      .multiply(running.kernels, {.a = input,
                                  .a_stride = state.depth,
                                  .depth = state.depth,
                                  .packed = conv.packed_weights(),
                                  .columns = state.outputs,
                                  .c = output,
                                  .c_stride = state.outputs,
                                  .bias = running.optional_floats(layer * kLayerInputs + ConvOp::kBias),
                                  .addend = addend,
                                  .addend_stride = state.outputs,
                                  .activation = conv.activation,
                                  .upcoming = upcoming});
}

std::string SeparableConvOp::detail(const Operands& operands) const {
  Wiring wiring(*this, operands);
  std::string all;
  for (size_t layer = 0; layer < layers.size(); ++layer)
    all += text(layer > 0 ? ", " : "", layers[layer]->detail(wiring[layer]));
  return all;
}

double SeparableConvOp::flops(const Operands& operands) const {
  Wiring wiring(*this, operands);
  wiring.infer(*this);
  double all = 0;
  for (size_t layer = 0; layer < layers.size(); ++layer) all += layers[layer]->flops(wiring[layer]);
  return all;
}

}  // namespace inlay
