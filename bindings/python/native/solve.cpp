#include <inlay/sparse.hpp>

#include "arrays.h"
#include "functions.h"
#include "interruption.h"

namespace inlay::python {

// inlay/_solve.py has checked the arrays' types and lengths against each other.
Object solve(PyObject* arguments) {
  RuntimeOptions runtime;
  SolverOptions choices;
  SolveOptions options;
  PyObject* given[5] = {};
  unsigned long long max_iterations = 0;
  if (PyArg_ParseTuple(arguments, "OOOOOiiiIIdK", &given[0], &given[1], &given[2], &given[3], &given[4],
                       &runtime.threads, &choices.method, &choices.preconditioner, &choices.restart, &options.flags,
                       &options.tolerance, &max_iterations) == 0)
    throw Raised();
  const BorrowedArray starts(given[0]);
  const BorrowedArray columns(given[1]);
  const BorrowedArray values(given[2]);
  const BorrowedArray b(given[3]);
  const BorrowedArray x(given[4]);
  const inlay_csr csr{sizeof(inlay_csr),
                      0,
                      values.dtype(),
                      starts.dtype(),
                      b.count(),
                      b.count(),
                      values.count(),
                      starts.data(),
                      columns.data(),
                      values.data(),
                      nullptr};
  options.max_iterations = max_iterations;
  options.progress = [](void* interruption, std::uint64_t, double) -> std::int32_t {
    return static_cast<const Interruption*>(interruption)->happened() ? 1 : 0;
  };
  interruptibly(nullptr, [&](const Interruption& interruption) {
    options.progress_user = const_cast<Interruption*>(&interruption);
    Solver(Matrix(Runtime(runtime), csr), choices).solve(b.data(), x.data(), options);
  });
  return Object(Py_NewRef(Py_None));
}

}  // namespace inlay::python
