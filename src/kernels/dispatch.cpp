#include "kernels/kernels.h"
#include "kernels/sparse.h"

namespace inlay {

const Kernels& kernels_for(Isa isa) {
  return isa == Isa::kAvx512 ? avx512::kKernels : isa == Isa::kAvx2 ? avx2::kKernels : sse2::kKernels;
}

const SparseKernels& sparse_kernels_for(Isa isa) {
  return isa == Isa::kSse2 ? sse2::kSparseKernels : avx2::kSparseKernels;
}

}  // namespace inlay
