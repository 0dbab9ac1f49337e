// MKL or OpenBLAS, checked so that it cannot end the process.
#pragma once

#include "ops/blas.h"

namespace inlay {

// The library stays loaded for good, because its threads do.
std::unique_ptr<Blas> load_blas(const std::string& path);

}  // namespace inlay
