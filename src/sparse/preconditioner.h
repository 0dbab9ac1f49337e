// Approximate inverses of a matrix.
#pragma once

#include "sparse/backend.h"

namespace inlay::sparse {

class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  // The two are different vectors.
  virtual void apply(Vector residual, Vector correction) = 0;
};

// What a preconditioner is made from. Only the backend and the operator last beyond its making.
struct Ingredients {
  Heap& heap;
  const Parallel& parallel;
  Backend& backend;
  const Operator& on_device;
  const Csr& matrix;
};

// These two run on the CPU alone.
std::unique_ptr<Preconditioner> make_incomplete_cholesky(const Ingredients& from);
std::unique_ptr<Preconditioner> make_incomplete_lu(const Ingredients& from);

// The diagonal has no zero.
std::unique_ptr<Preconditioner> make_multigrid(const Ingredients& from);

}  // namespace inlay::sparse
