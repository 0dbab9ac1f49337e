// Sparse solvers for C++17, over sparse.h and opencl.h, whose ownership and thread rules hold.
//
//   inlay::Matrix matrix(runtime, inlay::csr(rows, rows, row_starts.data(), columns.data(), values.data()));
//   inlay::Solver solver(matrix);
//   const inlay_solve_report report = solver.solve(b.data(), x.data());
#ifndef INLAY_SPARSE_HPP
#define INLAY_SPARSE_HPP

#include <inlay/opencl.h>

#include <inlay/inlay.hpp>

namespace inlay {
inline namespace v1 {

using OpenCLOptions = detail::Sized<inlay_opencl_options>;
using SolverOptions = detail::Sized<inlay_solver_options>;
using SolveOptions = detail::Sized<inlay_solve_options>;

// Describes arrays in the host's memory.
template <typename Index, typename Value>
inlay_csr csr(std::uint64_t rows, std::uint64_t columns, const Index* row_starts, const Index* column_indices,
              const Value* values) noexcept {
  const auto entries = static_cast<std::uint64_t>(row_starts[rows]);
  return {sizeof(inlay_csr),
          0,
          dtype_of<Value>(),
          dtype_of<Index>(),
          rows,
          columns,
          entries,
          row_starts,
          column_indices,
          values,
          nullptr};
}

class OpenCL {
 public:
  explicit OpenCL(const Runtime& runtime, const inlay_opencl_options& options = OpenCLOptions())
      : handle_(detail::create<inlay_opencl>(inlay_opencl_create, runtime.get(), &options)) {}

  [[nodiscard]] std::string device_name() const { return inlay_opencl_device_name(get()); }
  [[nodiscard]] inlay_opencl* get() const noexcept { return handle_.get(); }

 private:
  detail::Handle<inlay_opencl, inlay_opencl_release> handle_;
};

class Matrix {
 public:
  Matrix(const Runtime& runtime, const inlay_csr& arrays)
      : handle_(detail::create<inlay_matrix>(inlay_matrix_create, runtime.get(), &arrays)) {}

  [[nodiscard]] static Matrix adopt(const OpenCL& opencl, const inlay_csr& buffers) {
    return Matrix(detail::create<inlay_matrix>(inlay_opencl_matrix_adopt, opencl.get(), &buffers));
  }
  [[nodiscard]] static Matrix upload(const OpenCL& opencl, const inlay_csr& arrays) {
    return Matrix(detail::create<inlay_matrix>(inlay_opencl_matrix_upload, opencl.get(), &arrays));
  }

  void update(const void* values = nullptr) { detail::call(inlay_matrix_update, get(), values); }
  void multiply(const void* x, void* y) { detail::call(inlay_matrix_multiply, get(), x, y); }

  // These take cl_mem buffers.
  void update_on_device(void* values = nullptr) { detail::call(inlay_opencl_matrix_update, get(), values); }
  void multiply_on_device(void* x, void* y) { detail::call(inlay_opencl_matrix_multiply, get(), x, y); }

  [[nodiscard]] inlay_matrix* get() const noexcept { return handle_.get(); }

 private:
  explicit Matrix(inlay_matrix* handle) noexcept : handle_(handle) {}

  detail::Handle<inlay_matrix, inlay_matrix_release> handle_;
};

class Solver {
 public:
  explicit Solver(const Matrix& matrix, const inlay_solver_options& options = SolverOptions())
      : handle_(detail::create<inlay_solver>(inlay_solver_create, matrix.get(), &options)) {}

  // Throws unless it converges. The error's status says why, and report() then describes x.
  const inlay_solve_report& solve(const void* b, void* x, const inlay_solve_options& options = SolveOptions()) {
    detail::call(inlay_solver_solve, get(), b, x, &options, &report_);
    return report_;
  }
  // The same with cl_mem buffers.
  const inlay_solve_report& solve_on_device(void* b, void* x, const inlay_solve_options& options = SolveOptions()) {
    detail::call(inlay_opencl_solver_solve, get(), b, x, &options, &report_);
    return report_;
  }

  [[nodiscard]] const inlay_solve_report& report() const noexcept { return report_; }
  [[nodiscard]] inlay_solver* get() const noexcept { return handle_.get(); }

 private:
  detail::Handle<inlay_solver, inlay_solver_release> handle_;
  detail::Sized<inlay_solve_report> report_;
};

}  // namespace v1
}  // namespace inlay

#endif
