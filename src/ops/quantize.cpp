#include "ops/quantize.h"

namespace inlay {
namespace {

void infer_conversion(const Operands& operands, DType from, DType to) {
  require_type(operands.in(0), from);
  require_type(operands.in(1), DType::kFloat32);
  require_type(operands.in(2), DType::kUint8);
  for (const size_t i : {1, 2}) {
    if (!may_equal(operands.in(i).shape.checked_count(), 1))
      invalid("its scale and zero point must be one number each, but one has the shape ", operands.in(i).shape);
  }
  operands.out().describe(to, operands.in(0).shape);
}

template <class From, class To>
void run_conversion(const Running& running, void (*kernel)(const From*, To*, int64_t, float, int32_t)) {
  running.parallel.for_range(running.out().count(), 0.4, [&](int64_t begin, int64_t end, int) {
    kernel(running.in(0).as<From>() + begin, running.out().as<To>() + begin, end - begin, *running.in(1).floats(),
           *running.in(2).as<uint8_t>());
  });
}

}  // namespace

void QuantizeOp::infer(const Operands& operands) const { infer_conversion(operands, DType::kFloat32, DType::kUint8); }

void QuantizeOp::run(const Running& running) const { run_conversion(running, running.kernels.integers->quantize); }

void DequantizeOp::infer(const Operands& operands) const { infer_conversion(operands, DType::kUint8, DType::kFloat32); }

void DequantizeOp::run(const Running& running) const { run_conversion(running, running.kernels.integers->dequantize); }

void RequantizeOp::infer(const Operands& operands) const {
  operands.out().describe(DType::kUint8, broadcast(operands.in(0).shape, operands.inputs.back()->shape));
}

void RequantizeOp::plan(Planning& planning) const {
  planning.state<Loops>() =
      Loops::broadcasting(planning.out().shape, planning.in(0).shape, planning.inputs.back()->shape);
  planning.may_overwrite = kAllInputs;
}

void RequantizeOp::run(const Running& running) const {
  const auto& loops = running.state<Loops>();
  const Kernels& kernels = running.kernels;
  loops.for_each_piece(running.parallel, 1, [&](const Loops::Piece& piece) {
    constexpr int64_t kChunk = 512;
    float reals[2][kChunk];
    for (int64_t row = 0; row < piece.rows; ++row) {
      for (int64_t done = 0; done < piece.length; done += kChunk) {
        const int64_t length = std::min(kChunk, piece.length - done);
        for (int i = 0; i < std::ssize(running.inputs); ++i) {
          const int64_t at = piece.offsets[i] + row * loops.row_stride(i) + done * loops.step(i);
          const Grid& grid = attributes_.inputs[i];
          const bool repeats = loops.step(i) == 0;
          kernels.integers->dequantize(running.in(i).as<uint8_t>() + at, reals[i], repeats ? 1 : length, grid.scale,
                                       grid.zero);
          if (repeats) std::fill_n(reals[i] + 1, length - 1, reals[i][0]);
        }
        if (running.inputs.size() == 2)
          kernels.arithmetic(attributes_.arithmetic, {reals[0], 0, false}, {reals[1], 0, false}, reals[0], 1, length);
        activate_in_place(kernels, attributes_.activation, reals[0], length);
        kernels.integers->quantize(reals[0], running.out().as<uint8_t>() + piece.position + row * piece.length + done,
                                   length, attributes_.output.scale, attributes_.output.zero);
      }
    }
  });
}

}  // namespace inlay
