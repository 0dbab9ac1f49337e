#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA {

namespace {

constexpr Kernels table_with(const IntegerKernels& integers) {
  return {
      .lanes = kLanes,
      .panel_width = int64_t{kPanelVectors} * kLanes,
      .tile_rows = tile_rows(kPanelVectors),
      .integers = &integers,
      .gemm = gemm,
      .gemv = gemv,
      .depthwise = depthwise,
      .blend = blend,
      .winograd_weights = winograd_weights,
      .winograd_input = winograd_input,
      .winograd_output = winograd_output,
      .activate = activate,
      .arithmetic = arithmetic,
      .fold_rows = fold_rows,
      .fold_columns = fold_columns,
      .softmax_rows = softmax_rows,
      .softmax_columns = softmax_columns,
      .normalize_rows = normalize_rows,
      .transpose = transpose,
      .pack_rows = pack_rows,
  };
}

}  // namespace

#ifdef INLAY_ISA_AVX512
constinit const Kernels kKernels = table_with(avx2::kIntegerKernels);
constinit const Kernels kKernelsWithVnni = table_with(kIntegerKernels);
#else
constinit const Kernels kKernels = table_with(kIntegerKernels);
#endif

}  // namespace inlay::INLAY_ISA
