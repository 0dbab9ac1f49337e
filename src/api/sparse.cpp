// Sparse matrices and solvers.
#include <algorithm>
#include <cmath>

#include "api/sparse_handles.h"
#include "sparse/cpu/cpu.h"

namespace inlay::api {
namespace {

void check_array(const void* array, int64_t count, int64_t element_bytes, const char* name) {
  if (count > 0) required(static_cast<const char*>(array), name);
  if (reinterpret_cast<uintptr_t>(array) % element_bytes != 0)
    fail(Status::kInvalidArgument, Quoted{name}, " is not aligned to its elements of ", element_bytes, " bytes");
}

void check_host_vectors(const sparse::CsrView& layout, const void* input, const char* input_name, const void* output,
                        const char* output_name) {
  const int64_t size = bytes_of(layout.precision);
  check_array(input, layout.columns, size, input_name);
  check_array(output, layout.rows, size, output_name);
  if (overlaps(input, layout.columns * size, output, layout.rows * size))
    fail(Status::kInvalidArgument, Quoted{input_name}, " and ", Quoted{output_name},
         " overlap. Give each its own array");
}

sparse::Request request_from(const inlay_solve_options* given, const sparse::CsrView& layout) {
  const auto options = options_from(given, "inlay_solve_options");
  check_flags(options.flags, INLAY_SOLVE_FROM_GUESS, "inlay_solve_options");
  if (!(options.tolerance >= 0) || !std::isfinite(options.tolerance))
    fail(Status::kInvalidArgument, "the tolerance must be a finite number above 0, or 0 for the default");
  const double usual_tolerance = layout.precision == sparse::Precision::kFloat ? 1e-5 : 1e-8;
  const auto most = static_cast<int64_t>(std::min<uint64_t>(options.max_iterations, INT64_MAX));
  return {options.flags != 0, options.tolerance > 0 ? options.tolerance : usual_tolerance,
          most > 0 ? most : std::clamp<int64_t>(10 * layout.rows, 1000, 100'000), options.progress,
          options.progress_user};
}

}  // namespace

sparse::Resources resources_of(Runtime& runtime) {
  return {runtime.memory(), runtime.pool(), sparse_kernels_for(runtime.isa())};
}

sparse::CsrView csr_from(const inlay_csr* given, bool are_addresses) {
  const auto csr = options_from(&required(given, "csr"), "inlay_csr");
  check_flags(csr.flags, INLAY_CSR_NO_REPACK, "inlay_csr");
  if (csr.reserved != nullptr) fail(Status::kInvalidArgument, "the reserved field of inlay_csr must be zero");
  const auto values = static_cast<DType>(csr.value_dtype);
  const auto indices = static_cast<DType>(csr.index_dtype);
  if (!is_real(values)) fail(Status::kInvalidArgument, "value_dtype is ", values, ", but must be float32 or float64");
  if (!is_index(indices) && indices != DType::kUint32 && indices != DType::kUint64)
    fail(Status::kInvalidArgument, "index_dtype is ", indices, ", but must be an integer of 32 or 64 bits");
  if (std::max(csr.rows, csr.columns) > sparse::kMostRows)
    unsupported("the matrix is ", csr.rows, " by ", csr.columns, ", but the limit is ", sparse::kMostRows, " each way");
  const uint64_t most_entries = indices == DType::kInt32    ? INT32_MAX
                                : indices == DType::kUint32 ? UINT32_MAX
                                                            : kMaxSize;
  if (csr.entries > most_entries)
    fail(Status::kInvalidArgument, csr.entries, " entries are too many for indices of type ", indices);

  const sparse::CsrView view = {static_cast<int64_t>(csr.rows),
                                static_cast<int64_t>(csr.columns),
                                static_cast<int64_t>(csr.entries),
                                csr.row_starts,
                                csr.column_indices,
                                csr.values,
                                values == DType::kFloat32 ? sparse::Precision::kFloat : sparse::Precision::kDouble,
                                element_size(indices) == 8,
                                is_index(indices)};
  if (are_addresses) {
    check_array(view.starts, view.rows + 1, element_size(indices), "row_starts");
    check_array(view.indices, view.entries, element_size(indices), "column_indices");
    check_array(view.values, view.entries, element_size(values), "values");
  }
  return view;
}

inlay_matrix* make_matrix(std::unique_ptr<sparse::Matrix> matrix, std::shared_ptr<void> parent) {
  struct Owner {
    std::shared_ptr<void> parent;
    std::unique_ptr<sparse::Matrix> matrix;
  };
  const auto owner = std::make_shared<Owner>(Owner{std::move(parent), std::move(matrix)});
  return new inlay_matrix{{owner, owner->matrix.get()}};
}

inlay_status solve_with(SolveCall call, inlay_solver* solver, const void* b, void* x,
                        const inlay_solve_options* options, inlay_solve_report* report, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    if (report != nullptr) fill_info(report, inlay_solve_report{});
    sparse::Solver& inner = required(solver, "solver").solver;
    const Heap::Call scope(inner.heap());
    const sparse::Request request = request_from(options, inner.matrix().layout());
    const sparse::Outcome outcome = call(inner, b, x, request);
    if (report != nullptr) {
      fill_info(report,
                inlay_solve_report{0, outcome.ending == sparse::Outcome::Ending::kConverged ? 1 : 0,
                                   static_cast<int32_t>(inner.method()), static_cast<int32_t>(inner.preconditioning()),
                                   static_cast<uint64_t>(outcome.iterations), outcome.residual, request.tolerance});
    }
    inner.check(outcome, request);
  });
}

}  // namespace inlay::api

using namespace inlay;
using namespace inlay::api;

inlay_status INLAY_CALL inlay_matrix_create(inlay_runtime* runtime, const inlay_csr* csr, inlay_matrix** matrix,
                                            inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    inlay_matrix*& made = result(matrix, "matrix");
    const std::shared_ptr<Runtime>& owner = required(runtime, "runtime").runtime;
    const sparse::CsrView arrays = csr_from(csr, true);
    made = make_matrix(sparse::borrow_matrix(resources_of(*owner), arrays, (csr->flags & INLAY_CSR_NO_REPACK) == 0),
                       owner);
  });
}

void INLAY_CALL inlay_matrix_release(inlay_matrix* matrix) { delete matrix; }

inlay_status INLAY_CALL inlay_matrix_update(inlay_matrix* matrix, const void* values, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    sparse::Matrix& inner = *required(matrix, "matrix").matrix;
    const Heap::Call call(inner.heap());
    check_array(values, 0, bytes_of(inner.layout().precision), "values");
    inner.update(values);
  });
}

inlay_status INLAY_CALL inlay_matrix_multiply(inlay_matrix* matrix, const void* x, void* y, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    sparse::Matrix& inner = *required(matrix, "matrix").matrix;
    const Heap::Call call(inner.heap());
    check_host_vectors(inner.layout(), x, "x", y, "y");
    inner.multiply_on_host(x, y);
  });
}

inlay_status INLAY_CALL inlay_solver_create(inlay_matrix* matrix, const inlay_solver_options* options,
                                            inlay_solver** solver, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    inlay_solver*& made = result(solver, "solver");
    const auto given = options_from(options, "inlay_solver_options");
    check_range("method", given.method, INLAY_METHOD_GMRES);
    check_range("preconditioner", given.preconditioner, INLAY_PRECONDITIONER_AMG);
    check_range("restart", given.restart, 1000);
    made = new inlay_solver{{required(matrix, "matrix").matrix, static_cast<sparse::Method>(given.method),
                             static_cast<sparse::Preconditioning>(given.preconditioner),
                             given.restart != 0 ? static_cast<int32_t>(given.restart) : 30}};
  });
}

void INLAY_CALL inlay_solver_release(inlay_solver* solver) { delete solver; }

inlay_status INLAY_CALL inlay_solver_solve(inlay_solver* solver, const void* b, void* x,
                                           const inlay_solve_options* options, inlay_solve_report* report,
                                           inlay_error** error) {
  const SolveCall on_host = [](sparse::Solver& inner, const void* rhs, void* solution, const sparse::Request& request) {
    check_host_vectors(inner.matrix().layout(), rhs, "b", solution, "x");
    return inner.solve_on_host(rhs, solution, request);
  };
  return solve_with(on_host, solver, b, x, options, report, error);
}
