// One level of smoothed aggregation (Vanek, Mandel and Brezina, 1996), for a near null space of constants.
#pragma once

#include <optional>

#include "sparse/csr.h"

namespace inlay::sparse {

struct Coarsening {
  Csr prolongation;
  Csr restriction;  // its transpose
  Csr coarse;       // restriction, matrix and prolongation multiplied
};

// Nothing if the unknowns are too loosely coupled to be grouped. `depth` is 0 for the finest level.
std::optional<Coarsening> coarsen(Heap& heap, const Parallel& parallel, const Csr& matrix, int depth);

}  // namespace inlay::sparse
