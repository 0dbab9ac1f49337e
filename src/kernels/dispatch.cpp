#include "kernels/kernels.h"
#include "kernels/sparse.h"

namespace inlay {

#ifdef __aarch64__

const Kernels& kernels_for(Isa /*isa*/) { return neon::kKernels; }

Kernels tuned_kernels_for(Isa isa) { return kernels_for(isa); }

const SparseKernels& sparse_kernels_for(Isa /*isa*/) { return neon::kSparseKernels; }

#else

const Kernels& kernels_for(Isa isa) {
  if (isa == Isa::kAvx512 && !has_vnni()) return avx512::kKernels;
  if (isa == Isa::kAvx512) return has_bfloat16() ? avx512::kKernelsWithBfloat16 : avx512::kKernelsWithVnni;
  return isa == Isa::kAvx2 ? avx2::kKernels : sse2::kKernels;
}

Kernels tuned_kernels_for(Isa isa) {
  Kernels kernels = kernels_for(isa);
  // Measured on Ice Lake: one broadcast of this width per cycle, beside two multiplications.
  if (isa == Isa::kAvx512 && is_intel()) kernels.narrow_tile_cost = 8;
  return kernels;
}

const SparseKernels& sparse_kernels_for(Isa isa) {
  return isa == Isa::kSse2 ? sse2::kSparseKernels : avx2::kSparseKernels;
}

#endif

}  // namespace inlay
