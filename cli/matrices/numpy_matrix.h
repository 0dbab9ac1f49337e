// Matrices as NumPy and SciPy save them.
#pragma once

#include "arrays/array.h"
#include "matrices/entries.h"

namespace inlay::cli {

// What scipy.sparse.save_npz writes: csr, csc, coo, bsr or dia.
Entries read_scipy_npz(std::string_view file, std::uint64_t memory_limit);

// Of a dense array of rank 1 or 2.
Entries entries_of(const Array& dense);

}  // namespace inlay::cli
