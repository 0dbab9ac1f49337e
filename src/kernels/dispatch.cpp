#include "kernels/kernels.h"
#include "kernels/sparse.h"

namespace inlay {

const Kernels& kernels_for(Isa isa) {
  if (isa == Isa::kAvx512) return has_vnni() ? avx512::kKernelsWithVnni : avx512::kKernels;
  return isa == Isa::kAvx2 ? avx2::kKernels : sse2::kKernels;
}

const SparseKernels& sparse_kernels_for(Isa isa) {
  return isa == Isa::kSse2 ? sse2::kSparseKernels : avx2::kSparseKernels;
}

}  // namespace inlay
