// A matrix in the blocks of kernels/sparse.h, which take fewer bytes than compressed rows and need no branch per row.
#pragma once

#include <optional>

#include "kernels/sparse.h"
#include "sparse/csr.h"

namespace inlay::sparse {

class Repacked {
 public:
  // Nothing if padding would make it slower than the rows as they are.
  static std::optional<Repacked> of(Heap& heap, const Parallel& parallel, const CsrView& matrix, Precision precision);

  // From a matrix with the same pattern.
  void fill(const Parallel& parallel, const CsrView& matrix);

  template <class T>
  void multiply(const SparseKernelsOf<T>& kernels, int64_t block, const T* x, T* products) const {
    kernels.multiply_block(blocks_[block], values_.as<T>(), indices_.data(), x, products);
  }

 private:
  Precision precision_ = Precision::kDouble;
  Array<SparseBlock> blocks_;
  Buffer values_;
  Buffer indices_;
};

}  // namespace inlay::sparse
