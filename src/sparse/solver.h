// A method and a preconditioner for one matrix. It runs the method on the true residual until that is small enough.
#pragma once

#include "sparse/krylov.h"
#include "sparse/matrix.h"

namespace inlay::sparse {

// The numbers are the public INLAY_METHOD_* and INLAY_PRECONDITIONER_* codes.
enum class Method : int32_t { kAuto, kCg, kBicgstab, kGmres };
enum class Preconditioning : int32_t { kAuto, kNone, kJacobi, kIc0, kIlu0, kAmg };

struct Request {
  bool is_from_guess = false;
  double tolerance = 0;
  int64_t most_iterations = 0;
  int32_t(INLAY_CALLBACK* progress)(void* user, uint64_t iteration, double residual) = nullptr;
  void* progress_user = nullptr;
};

struct Outcome {
  enum class Ending : uint8_t { kConverged, kOutOfIterations, kStalled, kBroken, kCancelled };
  Ending ending = Ending::kConverged;
  int64_t iterations = 0;
  double residual = 0;  // relative to b
};

class Solver {
 public:
  Solver(std::shared_ptr<const Matrix> matrix, Method method, Preconditioning preconditioning, int32_t restart);

  Heap& heap() { return heap_; }
  const Matrix& matrix() const { return *matrix_; }
  Method method() const { return method_; }
  Preconditioning preconditioning() const { return preconditioning_; }

  // Call these inside a Heap::Call. They throw only before they have changed x, or if the device fails.
  Outcome solve(Vector b, Vector x, const Request& request);
  Outcome solve_on_host(const void* b, void* x, const Request& request);

  // Throws the error for an outcome that did not converge.
  void check(const Outcome& outcome, const Request& request) const;

 private:
  void set_up();
  void choose(const double* diagonal, const Csr& tidy);
  double norm_of(Pass pass);
  double true_residual(Vector b, Vector x);
  [[noreturn]] void refuse_vector(Vector vector, const char* name);

  std::shared_ptr<const Matrix> matrix_;
  Heap heap_;
  std::unique_ptr<Backend> backend_;
  System system_;
  // What was asked for, and what that comes to for the present values.
  Method wanted_method_;
  Preconditioning wanted_preconditioning_;
  Method method_ = Method::kAuto;
  Preconditioning preconditioning_ = Preconditioning::kAuto;
  int32_t restart_;
  uint64_t version_ = UINT64_MAX;
  Work scale_;
  std::unique_ptr<Preconditioner> preconditioner_;
  std::unique_ptr<Krylov> krylov_;
  Work r_;
  Work e_;
  Staging b_;
  Staging x_;
};

}  // namespace inlay::sparse
