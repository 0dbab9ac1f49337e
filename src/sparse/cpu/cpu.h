// The CPU's back end.
#pragma once

#include "sparse/matrix.h"

namespace inlay::sparse {

// Checks the arrays, and borrows them.
std::unique_ptr<Matrix> borrow_matrix(const Resources& resources, const CsrView& arrays, bool may_repack);

}  // namespace inlay::sparse
