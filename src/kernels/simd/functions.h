// One instruction set's entries for the table. kernels.h gives their contracts.
#pragma once

#include "kernels/simd/vec.h"

namespace inlay::INLAY_ISA {

// A register tile holds rows x vectors sums, one row of B, and room for a broadcast element of A.
constexpr int kPanelVectors = kRegisters == 32 ? 4 : 2;
constexpr int kMostTileRows = 8;
constexpr int tile_rows(int vectors) {
  const int rows = (kRegisters - vectors - 2) / vectors;
  return rows < kMostTileRows ? rows : kMostTileRows;
}

void gemm(const GemmPanel& panel);
void gemv(const GemmPanel& panel);
void gemm_scattered(const GemmPanel& panel);
int64_t exercise_multipliers(int64_t rounds, float* sink);
void depthwise(const DepthwiseRow& row);
void blend(const Blend& job);
void activate(Activation activation, const float* input, float* output, int64_t length);
void arithmetic(Arithmetic op, Operand left, Operand right, float* output, int64_t rows, int64_t length);
void fold_rows(Fold fold, const float* input, int64_t rows, int64_t length, float scale, float* output);
void fold_columns(Fold fold, const float* input, int64_t length, int64_t stride, int64_t columns, float scale,
                  float* output);
void softmax_rows(const SoftmaxRows& job);
void softmax_columns(const float* input, float* output, int64_t length, int64_t stride, int64_t columns,
                     bool logarithm);
void normalize_rows(const NormalizeRows& job);
void transpose(const float* input, int64_t input_stride, float* output, int64_t output_stride, int64_t rows,
               int64_t columns);
void pack_rows(const float* input, int64_t input_stride, float* panel, int64_t rows, int64_t columns);

extern const WinogradKernels kWinograd2x2;
extern const WinogradKernels kWinograd4x4;
extern const Bfloat16Kernels kBfloat16Kernels;

}  // namespace inlay::INLAY_ISA
