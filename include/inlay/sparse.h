/* Sparse matrices, and iterative solvers for A x = b. The rules at the top of inlay.h hold here too.
 *
 *   runtime ─▶ matrix ─▶ solver: solve, solve again, ...
 *
 * These matrices compute on the CPU. opencl.h makes the same handles on an OpenCL device. */
#ifndef INLAY_SPARSE_H
#define INLAY_SPARSE_H

#include "inlay.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Matrices ---------------------------------------------------------------------------------------------------- */

/* A matrix belongs to one thread at a time, except that solvers on several threads may use one on the CPU while nothing
 * updates it. */
typedef struct inlay_matrix inlay_matrix;

/* Compute from the caller's arrays alone. Without it Inlay also keeps a copy in a faster layout, where that pays. */
#define INLAY_CSR_NO_REPACK 1

/* Compressed sparse rows, counted from 0. A row's entries may come in any order, and repeated ones add up. Each array
 * is aligned for its elements. */
typedef struct inlay_csr {
  uint32_t struct_size;
  uint32_t flags;      /* INLAY_CSR_* */
  int32_t value_dtype; /* INLAY_DTYPE_FLOAT32 or FLOAT64, which is the type of all vectors too */
  int32_t index_dtype; /* INLAY_DTYPE_INT32, UINT32, INT64 or UINT64, for both arrays of indices */
  uint64_t rows;       /* both are below 2^31 */
  uint64_t columns;
  uint64_t entries;
  const void* row_starts;     /* rows + 1 of them, from 0 up to `entries` */
  const void* column_indices; /* `entries` of them */
  const void* values;         /* likewise */
  void* reserved;
} inlay_csr;

/* Checks the arrays, and borrows them until the matrix and its solvers have been released. They are never written. The
 * indices must not change, and after a change of the values inlay_matrix_update must come before any other use. */
INLAY_API inlay_status INLAY_CALL inlay_matrix_create(inlay_runtime* runtime, const inlay_csr* csr,
                                                      inlay_matrix** matrix, inlay_error** error);
INLAY_API void INLAY_CALL inlay_matrix_release(inlay_matrix* matrix);

/* New values in the same pattern: another array to borrow, or NULL if they were changed in place. Solvers renew their
 * preconditioners at their next solve. If another array is refused, the old one stays in use. */
INLAY_API inlay_status INLAY_CALL inlay_matrix_update(inlay_matrix* matrix, const void* values, inlay_error** error);

/* y = A x, where x has `columns` elements and y has `rows`. They may not overlap. An infinity or a NaN in x may also
 * reach rows that do not use that element. */
INLAY_API inlay_status INLAY_CALL inlay_matrix_multiply(inlay_matrix* matrix, const void* x, void* y,
                                                        inlay_error** error);

/* ---- Solvers ----------------------------------------------------------------------------------------------------- */

/* A method with its preconditioner and working vectors, for one square matrix. It belongs to one thread at a time. */
typedef struct inlay_solver inlay_solver;

/* CG if the matrix is symmetric with a diagonal of one sign, GMRES if the diagonal has a zero, and else BiCGStab. */
#define INLAY_METHOD_AUTO 0
#define INLAY_METHOD_CG 1 /* for symmetric definite matrices */
#define INLAY_METHOD_BICGSTAB 2
#define INLAY_METHOD_GMRES 3 /* restarted, and preconditioned from the right */

#define INLAY_PRECONDITIONER_AUTO 0 /* Jacobi, or none if the diagonal has a zero */
#define INLAY_PRECONDITIONER_NONE 1
#define INLAY_PRECONDITIONER_JACOBI 2
#define INLAY_PRECONDITIONER_IC0 3  /* incomplete Cholesky without fill; CPU only */
#define INLAY_PRECONDITIONER_ILU0 4 /* incomplete LU without fill; CPU only */
#define INLAY_PRECONDITIONER_AMG 5  /* algebraic multigrid by smoothed aggregation */

/* Called for each iteration, counted from 1, with the method's own estimate of |b - A x| / |b|. Anything but 0 cancels
 * the solve. On a device the calls come in bursts. */
typedef int32_t(INLAY_CALL* inlay_progress_fn)(void* user, uint64_t iteration, double relative_residual);

typedef struct inlay_solver_options {
  uint32_t struct_size;
  int32_t method;         /* INLAY_METHOD_* */
  int32_t preconditioner; /* INLAY_PRECONDITIONER_* */
  uint32_t restart;       /* GMRES's, up to 1000. The default is 30. */
} inlay_solver_options;

#define INLAY_SOLVE_FROM_GUESS 1 /* start from what x holds, and not from zero */

typedef struct inlay_solve_options {
  uint32_t struct_size;
  uint32_t flags; /* INLAY_SOLVE_* */
  /* Stop once |b - A x| <= tolerance |b|, in the 2-norm. The default is 1e-8, or 1e-5 in float32. */
  double tolerance;
  /* GMRES counts its inner iterations. The default is ten times the rows, at least 1,000 and at most 100,000. */
  uint64_t max_iterations;
  inlay_progress_fn progress;
  void* progress_user;
} inlay_solve_options;

/* The caller sets struct_size and Inlay fills in the rest. */
typedef struct inlay_solve_report {
  uint32_t struct_size;
  int32_t converged; /* 1 or 0 */
  int32_t method;    /* those in use, so never AUTO */
  int32_t preconditioner;
  uint64_t iterations;
  double relative_residual; /* |b - A x| / |b|, recomputed from the x that is returned */
  double tolerance;
} inlay_solve_report;

/* Sets up the preconditioner. A zero pivot is INLAY_ERROR_BREAKDOWN. */
INLAY_API inlay_status INLAY_CALL inlay_solver_create(inlay_matrix* matrix, const inlay_solver_options* options,
                                                      inlay_solver** solver, inlay_error** error);
INLAY_API void INLAY_CALL inlay_solver_release(inlay_solver* solver);

/* Solves A x = b. Both have `rows` elements, and may not overlap. `report` may be NULL.
 *
 * INLAY_OK means that the residual, recomputed from x, meets the tolerance. After INLAY_ERROR_NOT_CONVERGED, and after
 * BREAKDOWN or CANCELLED in the iteration, x is the best that was found and the report describes it. When an argument,
 * b, the guess or the matrix's new values are refused, x is as it was, and the report's method is 0.
 *
 * On the CPU a solve that converges allocates nothing, unless it renews the preconditioner. Results do not depend on
 * the number of threads. */
INLAY_API inlay_status INLAY_CALL inlay_solver_solve(inlay_solver* solver, const void* b, void* x,
                                                     const inlay_solve_options* options, inlay_solve_report* report,
                                                     inlay_error** error);

#ifdef __cplusplus
}
#endif

#endif
