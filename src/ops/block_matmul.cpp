#include "ops/block_matmul.h"

#include "ops/matmul.h"

namespace inlay {

void BlockMatMulOp::infer(const Operands& operands) const {
  const int64_t blocks = checked_product(attributes_.columns, attributes_.blocks());
  for (const Input input : {kData, kScales, kOffsets}) require_type(operands.in(input), DType::kFloat32);
  require_type(operands.in(kCodes), DType::kUint8);
  if (operands.in(kCodes).count() != checked_product(blocks, 4 * attributes_.block_words()) ||
      operands.in(kScales).count() != blocks || operands.in(kOffsets).count() != blocks)
    invalid("its weights ", operands.in(kCodes).shape, " and scales ", operands.in(kScales).shape,
            " do not suit its sizes");
  operands.out().describe(DType::kFloat32,
                          matmul_shape(operands.in(kData).shape, {attributes_.depth, attributes_.columns}));
}

// Packing moves bits, so it serves the words of codes too.
void BlockMatMulOp::pack(Packing& packing) {
  for (const Input input : {kCodes, kScales, kOffsets}) {
    const int64_t rows = attributes_.blocks() * (input == kCodes ? attributes_.block_words() : 1);
    const auto* data = static_cast<const float*>(packing.constants[input]->peek(packing.spare));
    packed_[input].reserve(packing.heap, packed_count(packing.kernels, rows, attributes_.columns) * 4);
    pack_matrix(packing.kernels, {data, rows, attributes_.columns, 1, rows}, packed_[input].as<float>());
    packing.taken |= input_bit(input);
  }
}

void BlockMatMulOp::plan(Planning& planning) const {
  planning.state<Scratch>() = planning.reserve_per_thread(piece_depth() * planning.kernels.panel_width);
}

void BlockMatMulOp::run_panel(const Running& running, int64_t panel, int slot) const {
  const Kernels& kernels = running.kernels;
  const int64_t column = panel * kernels.panel_width;
  float* weights = running.scratch(running.state<Scratch>(), slot);
  GemmPanel p{};
  p.a = running.in(kData).floats();
  p.a_stride = attributes_.depth;
  p.rows = running.out().count() / attributes_.columns;
  p.taps = 1;
  p.b = weights;
  p.columns = std::min(kernels.panel_width, attributes_.columns - column);
  p.c = running.out().floats() + column;
  p.c_stride = p.addend_stride = attributes_.columns;
  p.low = -kInfinity;
  p.high = kInfinity;
  const int64_t width = round_up(p.columns, kernels.lanes);
  for (int64_t at = column * attributes_.blocks(); p.a_offset < attributes_.depth; p.a_offset += p.depth) {
    p.depth = std::min(piece_depth(), attributes_.depth - p.a_offset);
    for (int64_t k = 0; k < p.depth; k += attributes_.block, at += width) {
      kernels.integers->expand_codes({packed_[kCodes].as<int32_t>() + at * attributes_.block_words(),
                                      attributes_.block_words(), width, static_cast<int32_t>(attributes_.bits),
                                      packed_[kScales].as<float>() + at, packed_[kOffsets].as<float>() + at,
                                      weights + k * width});
    }
    (p.rows == 1 ? kernels.gemv : kernels.gemm)(p);
    p.addend = p.c;
  }
}

void BlockMatMulOp::run(const Running& running) const {
  const Cycles per_panel = product_cycles(running.kernels, running.out().count() / attributes_.columns,
                                          attributes_.depth, running.kernels.panel_width);
  running.parallel.for_range(panel_count(running.kernels, attributes_.columns), per_panel,
                             [&](int64_t begin, int64_t end, int slot) {
                               for (int64_t panel = begin; panel < end; ++panel) run_panel(running, panel, slot);
                             });
}

double BlockMatMulOp::flops(const Operands& operands) const { return product_flops(operands); }

}  // namespace inlay
