// What the CPU's and the device's sparse functions share.
#pragma once

#include <inlay/sparse.h>

#include <functional>

#include "api/handles.h"
#include "sparse/solver.h"

struct inlay_matrix {
  std::shared_ptr<inlay::sparse::Matrix> matrix;
};

struct inlay_solver {
  inlay::sparse::Solver solver;
};

namespace inlay::api {

sparse::Resources resources_of(Runtime& runtime);

// Checks all but the arrays' content. A device's arrays are not addresses, so they have no alignment.
sparse::CsrView csr_from(const inlay_csr* given, bool are_addresses);

// The matrix keeps `parent` alive until it has gone itself.
inlay_matrix* make_matrix(std::unique_ptr<sparse::Matrix> matrix, std::shared_ptr<void> parent);

// Runs a solve, then fills in the report and throws unless it converged.
using SolveCall = sparse::Outcome (*)(sparse::Solver&, const void* b, void* x, const sparse::Request&);
inlay_status solve_with(SolveCall call, inlay_solver* solver, const void* b, void* x,
                        const inlay_solve_options* options, inlay_solve_report* report, inlay_error** error);

}  // namespace inlay::api
