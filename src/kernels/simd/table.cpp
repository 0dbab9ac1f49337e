#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA {

namespace {

constexpr Kernels table_with(const IntegerKernels& integers, const Bfloat16Kernels* bfloat16 = nullptr) {
  return {
      .lanes = kLanes,
      .panel_width = int64_t{kPanelVectors} * kLanes,
      .tile_rows = tile_rows(kPanelVectors),
      .narrow_tile_cost = 5,
      .integers = &integers,
      .bfloat16 = bfloat16,
      .gemm = gemm,
      .gemv = gemv,
      .gemm_scattered = gemm_scattered,
      .depthwise = depthwise,
      .blend = blend,
      .winograd_2x2 = &kWinograd2x2,
      .winograd_4x4 = &kWinograd4x4,
      .activate = activate,
      .arithmetic = arithmetic,
      .fold_rows = fold_rows,
      .fold_columns = fold_columns,
      .softmax_rows = softmax_rows,
      .softmax_columns = softmax_columns,
      .normalize_rows = normalize_rows,
      .transpose = transpose,
      .pack_rows = pack_rows,
      .exercise_multipliers = exercise_multipliers,
  };
}

}  // namespace

#ifdef INLAY_ISA_AVX512
constinit const Kernels kKernels = table_with(avx2::kIntegerKernels);
constinit const Kernels kKernelsWithVnni = table_with(kIntegerKernels);
constinit const Kernels kKernelsWithBfloat16 = table_with(kIntegerKernels, &kBfloat16Kernels);
#elif defined(INLAY_ISA_PORTABLE)
constinit const Kernels kKernels = table_with(kIntegerKernels, &kBfloat16Kernels);
#else
constinit const Kernels kKernels = table_with(kIntegerKernels);
#endif

}  // namespace inlay::INLAY_ISA
