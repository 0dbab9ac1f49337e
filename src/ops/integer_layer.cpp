#include "ops/integer_layer.h"

#include <cstring>

#include "ops/matmul.h"

namespace inlay {
namespace {

constexpr int64_t kWordBytes = sizeof(int32_t);
// A block of rows stays in the second-level cache while the panels pass.
constexpr int64_t kRowBlockBytes = 192 << 10;
constexpr int64_t kCopyUnit = 16;
constexpr int64_t kRowUnit = 24;  // whole register tiles of every height

// Writes element k of a column into its word.
void put_weight(const IntegerKernels& kernels, int32_t* column, int64_t width, int64_t k, int32_t weight) {
  const int shift = kernels.per_word == 4 ? 2 : 1;
  const int bits = 32 >> shift;
  const uint32_t field = static_cast<uint32_t>(weight) & ((1U << bits) - 1);
  column[(k >> shift) * width] |= static_cast<int32_t>(field << (k & (kernels.per_word - 1)) * bits);
}

void copy_runs(uint8_t* to, const uint8_t* from, int64_t runs, int64_t run_bytes, int64_t stride) {
  for (int64_t run = 0; run < runs; ++run) {
    for (int64_t i = 0; i < run_bytes; i += kCopyUnit)
      std::memcpy(to + run * run_bytes + i, from + run * stride + i, kCopyUnit);
  }
}

}  // namespace

void IntegerLayerOp::infer(const Operands& operands) const {
  require_type(operands.in(kData), DType::kUint8);
  require_type(operands.in(kDataZero), DType::kUint8);
  const Shape shape = attributes.window
                          ? convolution_shape(*attributes.window, attributes.groups, operands)
                          : matmul_shape(operands.in(kData).shape, operands.in(kWeights).shape, attributes.transposed);
  for (size_t i = kDataZero; i < operands.inputs.size(); ++i) {
    const int64_t wanted = i == kDataZero || i == kFactor ? 1 : shape.ranked() ? shape.from_end(1) : kUnknownDim;
    if (operands.optional(i) != nullptr && !may_equal(operands.in(i).shape.checked_count(), wanted))
      invalid("it needs ", wanted, " zero points, scales or biases, but got the shape ", operands.in(i).shape);
  }
  constexpr DType kResultTypes[] = {DType::kInt32, DType::kFloat32, DType::kUint8};
  operands.out().describe(kResultTypes[static_cast<size_t>(attributes.result)], shape);
}

void IntegerLayerOp::pack(Packing& packing) {
  const IntegerKernels& kernels = *packing.kernels.integers;
  const Constant& weights = *packing.constants[kWeights];
  const Shape& shape = weights.shape();
  const bool by_column = attributes.window || attributes.transposed;
  const int64_t channels = shape[by_column ? 0 : 1];
  const int64_t taps = shape.count(2, shape.rank());
  const int64_t inputs = shape[by_column ? 1 : 0];
  depth_ = inputs * taps;
  words_ = ceil_div(depth_, kernels.per_word);
  columns_ = channels / attributes.groups;
  const int64_t group_words = checked_product(words_, round_up(columns_, kernels.lanes));
  const int64_t bytes = (checked_product(group_words, attributes.groups) + words_ * kernels.lanes) * kWordBytes;
  packed_.reserve(packing.heap, bytes);
  zero_bytes(packed_.data(), bytes);
  column_sums_.reserve(packing.heap, channels * kWordBytes);

  const auto* codes = static_cast<const uint8_t*>(weights.peek(packing.spare));
  Constant* given_zeros = packing.constants.size() > kWeightZeros ? packing.constants[kWeightZeros] : nullptr;
  // Unsigned weights and their zeros are both shifted to signed ones.
  const int shift = weights.type() == DType::kUint8 ? 128 : 0;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int64_t first = channel % columns_ / kernels.panel_width * kernels.panel_width;
    const int64_t width = round_up(std::min(kernels.panel_width, columns_ - first), kernels.lanes);
    int32_t* column =
        packed_.as<int32_t>() + channel / columns_ * group_words + first * words_ + channel % columns_ - first;
    const int32_t zero = (given_zeros != nullptr ? given_zeros->load().as<int32_t>()[channel] : 0) - shift;
    int64_t sum = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t i = 0; i < inputs; ++i) {
        const uint8_t code = codes[by_column ? channel * depth_ + i * taps + tap : i * channels + channel];
        const int32_t weight = (code ^ shift ^ 128) - 128;
        put_weight(kernels, column, width, tap * inputs + i, weight);
        sum += weight - zero;
      }
    }
    column_sums_.as<int32_t>()[channel] = static_cast<int32_t>(sum);
    if (zero != 0 && zeros_.data() == nullptr) {
      zeros_.reserve(packing.heap, channels * kWordBytes);
      zero_bytes(zeros_.data(), channels * kWordBytes);
    }
    if (zero != 0) zeros_.as<int32_t>()[channel] = zero;
  }
  for (int64_t k = 0; k < depth_; ++k)
    put_weight(kernels, packed_.as<int32_t>() + attributes.groups * group_words, kernels.lanes, k, 1);
  packing.taken = input_bit(kWeights) | input_bit(kWeightZeros);
}

void IntegerLayerOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const IntegerKernels& kernels = *planning.kernels.integers;
  state.rows = planning.out().count() / (columns_ * attributes.groups);
  state.geometry = {.batch = state.rows, .channels = depth_, .y = {}, .x = {}};
  if (attributes.window)
    state.geometry = Geometry::sliding(*attributes.window, planning.in(kData), kernel_of(planning.in(kWeights).shape));
  const auto is_plain = [](const Sweep& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
  };
  state.in_place = is_plain(state.geometry.x) && is_plain(state.geometry.y) && attributes.groups == 1 &&
                   depth_ % kernels.per_word == 0;

  const int64_t threads = planning.parallel.threads_for(flops(planning) / 64);
  const int64_t fitting = std::clamp<int64_t>(kRowBlockBytes / ((words_ + 1) * kWordBytes), kRowUnit, 8 * kRowUnit);
  int64_t blocks = ceil_div(state.rows, fitting);
  // Each thread should fetch only its own share of the larger operand.
  const int64_t panels = ceil_div(columns_, kernels.panel_width);
  state.panel_groups = columns_ > state.rows ? std::min(threads, panels) : 1;
  if (state.panel_groups == 1) blocks = round_up(blocks, threads);
  state.block_rows = round_up(ceil_div(state.rows, blocks), 6);
  state.bytes =
      planning.reserve_per_thread(state.in_place ? 0 : state.block_rows * words_ + kCopyUnit, kernels.per_word);
  state.words = planning.reserve_per_thread(kernels.widen != nullptr ? state.block_rows * words_ : 0, kWordBytes);
  state.row_sums = planning.reserve_per_thread(state.block_rows, kWordBytes);
}

void IntegerLayerOp::gather_rows(const Running& running, int64_t group, int64_t first, int64_t rows,
                                 uint8_t* to) const {
  const Geometry& geometry = running.state<State>().geometry;
  const Sweep& y = geometry.y;
  const Sweep& x = geometry.x;
  const int64_t inputs = geometry.channels / attributes.groups;
  const int64_t row_bytes = words_ * running.kernels.integers->per_word;
  const bool taps_touch = attributes.groups == 1 && x.dilation == 1;
  const int64_t run_bytes = x.kernel * inputs;
  const int64_t line_bytes = x.input * geometry.channels;
  const int64_t last_safe_run = running.in(kData).count() - run_bytes - kCopyUnit;
  for (int64_t done = 0, line = first / x.output, column = first % x.output; done < rows; ++line, column = 0) {
    const int64_t image = line / y.output;
    const Sweep::Taps down = y.real_taps(line % y.output);
    const int64_t top = image * y.input + y.origin(line % y.output);
    for (; column < x.output && done < rows; ++column, ++done) {
      // Away from the borders, short runs are copied in whole units. What overshoots is overwritten, or meets zeros.
      const int64_t corner = top * line_bytes + x.origin(column) * geometry.channels;
      if (taps_touch && down.end - down.first == y.kernel && x.origin(column) >= 0 &&
          x.origin(column) + x.kernel <= x.input && run_bytes <= 16 * kCopyUnit &&
          corner + (y.extent() - 1) * line_bytes <= last_safe_run) {
        copy_runs(to + done * row_bytes, running.in(kData).as<uint8_t>() + corner, y.kernel, run_bytes,
                  y.dilation * line_bytes);
        continue;
      }
      std::memset(to + done * row_bytes, *running.in(kDataZero).as<uint8_t>(), static_cast<size_t>(row_bytes));
      const Sweep::Taps across = x.real_taps(column);
      const int64_t run = taps_touch ? across.end - across.first : 1;
      for (int64_t ky = down.first; ky < down.end; ++ky) {
        for (int64_t kx = across.first; kx < across.end; kx += run) {
          const int64_t pixel = (top + ky * y.dilation) * x.input + x.origin(column) + kx * x.dilation;
          copy_bytes(to + done * row_bytes + (ky * x.kernel + kx) * inputs,
                     running.in(kData).bytes() + pixel * geometry.channels + group * inputs, run * inputs);
        }
      }
    }
  }
}

void IntegerLayerOp::run_task(const Running& running, int64_t group, int64_t first, int64_t panel_group,
                              int slot) const {
  const auto& state = running.state<State>();
  const IntegerKernels& kernels = *running.kernels.integers;
  const int64_t rows = std::min(state.block_rows, state.rows - first);
  const int64_t group_words = words_ * round_up(columns_, kernels.lanes);
  auto* bytes =
      state.in_place ? running.in(kData).as<uint8_t>() + first * depth_ : running.scratch<uint8_t>(state.bytes, slot);
  if (!state.in_place) gather_rows(running, group, first, rows, bytes);
  IntegerPanel p{};
  p.a = bytes;
  p.rows = rows;
  p.words = words_;
  if (kernels.widen != nullptr) {
    kernels.widen(bytes, running.scratch<int16_t>(state.words, slot), rows * words_ * 2);
    p.a = running.scratch<int16_t>(state.words, slot);
  }
  if (zeros_.data() != nullptr) {
    p.b = packed_.as<int32_t>() + attributes.groups * group_words;
    p.columns = p.c_stride = 1;
    p.c = running.scratch<int32_t>(state.row_sums, slot);
    kernels.multiply(p);
    p.row_sums = running.scratch<int32_t>(state.row_sums, slot);
  }
  const SplitActivation activation(attributes.activation);
  p.a_zero = *running.in(kDataZero).as<uint8_t>();
  p.factor = running.optional(kFactor) != nullptr ? *running.in(kFactor).floats() : 1;
  p.low = activation.low;
  p.high = activation.high;
  p.c_zero = attributes.result_zero;
  p.result = attributes.result;
  p.c_stride = columns_ * attributes.groups;
  const int64_t panels = ceil_div(columns_, kernels.panel_width);
  const int64_t begin = panels * panel_group / state.panel_groups * kernels.panel_width;
  const int64_t end = std::min(panels * (panel_group + 1) / state.panel_groups * kernels.panel_width, columns_);
  for (int64_t column = begin; column < end; column += kernels.panel_width) {
    const int64_t channel = group * columns_ + column;
    const auto from_channel = [&](const auto* all) { return all != nullptr ? all + channel : nullptr; };
    p.b = packed_.as<int32_t>() + group * group_words + column * words_;
    p.columns = std::min(kernels.panel_width, end - column);
    p.column_sums = from_channel(column_sums_.as<int32_t>());
    p.b_zeros = from_channel(zeros_.as<int32_t>());
    p.scales = from_channel(running.optional_floats(kScales));
    p.bias = from_channel(running.optional_floats(kBias));
    p.c = running.out().bytes() + (first * p.c_stride + channel) * element_size(running.out().type);
    kernels.multiply(p);
  }
  if (attributes.result == Result::kReals) {
    activate_rows(running.kernels, activation.rest,
                  running.out().floats() + first * p.c_stride + group * columns_ + begin, rows, end - begin,
                  p.c_stride);
  }
}

void IntegerLayerOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const int64_t blocks = ceil_div(state.rows, state.block_rows);
  running.parallel.for_each(
      blocks * state.panel_groups * attributes.groups, flops(running) / 64, [&](int64_t task, int slot) {
        const int64_t part = task / blocks;
        run_task(running, part / state.panel_groups, task % blocks * state.block_rows, part % state.panel_groups, slot);
      });
}

std::string IntegerLayerOp::detail(const Operands& operands) const {
  const Shape& weights = operands.in(kWeights).shape;
  return text(attributes.window ? attributes.window->describe(kernel_of(weights)) + " " : "", "depth ", depth_,
              attributes.result == Result::kBytes ? " to bytes" : activation_suffix(attributes.activation));
}

double IntegerLayerOp::flops(const Operands& operands) const {
  return attributes.window ? convolution_flops(operands) : product_flops(operands);
}

Shape ByteDepthwiseOp::result_shape(const Operands& operands) const {
  return convolution_shape(window_, operands.in(kWeights).shape[0], operands);
}

void ByteDepthwiseOp::infer(const Operands& operands) const {
  operands.out().describe(DType::kUint8, result_shape(operands));
}

// The input's rows take turns in a ring. So that the kernel's rows can start anywhere, they are there twice.
void ByteDepthwiseOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                                   float* packed) const {
  pack_depthwise(kernels, shape, weights, scale, packed);
  std::copy_n(packed, shape.count(), packed + shape.count());
}

void ByteDepthwiseOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Geometry& geometry = state.geometry =
      Geometry::sliding(window_, planning.in(kData), kernel_of(planning.in(kWeights).shape));
  state.lines = planning.reserve_per_thread(checked_product(geometry.y.kernel, geometry.x.input * geometry.channels));
  state.held = planning.reserve_per_thread(geometry.y.kernel, sizeof(int64_t));
  state.sums = planning.reserve_per_thread(geometry.x.output * geometry.channels);
}

void ByteDepthwiseOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Kernels& kernels = running.kernels;
  const Sweep& y = state.geometry.y;
  const Sweep& x = state.geometry.x;
  const int64_t channels = state.geometry.channels;
  const int64_t line_length = x.input * channels;
  const int64_t length = x.output * channels;
  const SplitActivation split(activation);
  constexpr int64_t kPadding = -1;
  constexpr int64_t kNothing = -2;
  for (int slot = 0; slot < running.parallel.slots(); ++slot)
    std::fill_n(running.scratch<int64_t>(state.held, slot), y.kernel, kNothing);
  const auto rows = [&](int64_t begin, int64_t end, int slot) {
    float* lines = running.scratch(state.lines, slot);
    float* sums = running.scratch(state.sums, slot);
    auto* held = running.scratch<int64_t>(state.held, slot);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t turn = row % y.output * y.stride % y.kernel;
      for (int64_t ky = 0; ky < y.kernel; ++ky) {
        const int64_t iy = y.origin(row % y.output) + ky * y.dilation;
        const int64_t line = iy < 0 || iy >= y.input ? kPadding : row / y.output * y.input + iy;
        const int64_t place = (turn + ky) % y.kernel;
        if (std::exchange(held[place], line) == line) continue;
        float* to = lines + place * line_length;
        line == kPadding ? zero_bytes(to, line_length * int64_t{sizeof(float)})
                         : kernels.integers->dequantize(running.in(kData).as<uint8_t>() + line * line_length, to,
                                                        line_length, from_.scale, from_.zero);
      }
      kernels.depthwise({.input = lines,
                         .input_row_stride = line_length,
                         .input_width = x.input,
                         .weights = packed_weights() + (y.kernel - turn) * x.kernel * channels,
                         .bias = running.optional_floats(kBias),
                         .output = sums,
                         .output_width = x.output,
                         .channels = channels,
                         .kernel_rows = y.kernel,
                         .kernel_width = x.kernel,
                         .stride = x.stride,
                         .dilation = x.dilation,
                         .pad = x.pad_before,
                         .low = split.low,
                         .high = split.high});
      activate_in_place(kernels, split.rest, sums, length);
      kernels.integers->quantize(sums, running.out().as<uint8_t>() + row * length, length, to_.scale, to_.zero);
    }
  };
  const auto per_vector = static_cast<Cycles>(state.geometry.taps() + 8);
  running.parallel.for_range(state.geometry.output_rows(),
                             per_vector * static_cast<Cycles>(ceil_div(length, kernels.lanes)), rows);
}

std::string ByteDepthwiseOp::detail(const Operands& operands) const {
  return window_.describe(kernel_of(operands.in(kWeights).shape));
}

}  // namespace inlay
