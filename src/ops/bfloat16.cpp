#include "ops/bfloat16.h"

namespace inlay {

void RoundToPairsOp::infer(const Operands& operands) const {
  require_float32(operands);
  Shape shape = operands.in(0).shape;
  if (shape.ranked() && shape.from_end(1) >= 0) {
    if (shape.from_end(1) % 2 != 0) invalid("its input has the shape ", shape, ", which does not suit its weights");
    shape[shape.rank() - 1] /= 2;
  }
  operands.out().describe(DType::kFloat32, shape);
}

void RoundToPairsOp::run(const Running& running) const {
  running.parallel.for_range(running.out().count(), 0.5, [&](int64_t begin, int64_t end, int) {
    running.kernels.bfloat16->round(running.in(0).floats() + 2 * begin, running.out().floats() + begin, end - begin);
  });
}

void Bfloat16LayerOp::run(const Running& running) const {
  Kernels kernels = running.kernels;
  kernels.gemm = kernels.bfloat16->gemm;
  kernels.gemv = kernels.bfloat16->gemv;
  layer_->run({{running.inputs, running.outputs},
               kernels,
               running.parallel,
               running.state_memory,
               running.scratch_memory,
               nullptr});
}

}  // namespace inlay
