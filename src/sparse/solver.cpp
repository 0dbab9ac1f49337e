#include "sparse/solver.h"

#include <algorithm>
#include <cmath>

namespace inlay::sparse {
namespace {

using Ending = Outcome::Ending;

constexpr Slot kNorm = kFirstFreeSlot;

const char* name_of(Method method) {
  return method == Method::kCg ? "CG" : method == Method::kBicgstab ? "BiCGStab" : "GMRES";
}

// As in 1.2e-8.
std::string scientific(double value) {
  if (!(value > 0) || !std::isfinite(value)) return value == 0 ? "0" : "infinity";
  int exponent = 0;
  for (; value >= 9.95; value /= 10) ++exponent;
  for (; value < 0.995; value *= 10) --exponent;
  const int digits = static_cast<int>(std::lround(value * 10));
  return text(digits / 10, ".", digits % 10, "e", exponent);
}

class Progress final : public Monitor {
 public:
  Progress(const Request& request, const Heap& heap) : request_(request), heap_(heap) {}

  int64_t iterations_left() const override { return request_.most_iterations - outcome.iterations; }

  bool record(double residual) override {
    ++outcome.iterations;
    if (request_.progress != nullptr && !is_cancelled) {
      const double relative = residual * outcome.residual;
      const FpScope scope(heap_.host_fp_state());
      is_cancelled = request_.progress(request_.progress_user, outcome.iterations, relative) != 0;
    }
    return !is_cancelled && iterations_left() > 0;
  }

  Outcome outcome;
  bool is_cancelled = false;

 private:
  const Request& request_;
  const Heap& heap_;
};

}  // namespace

Solver::Solver(std::shared_ptr<const Matrix> matrix, Method method, Preconditioning preconditioning, int32_t restart)
    : matrix_(std::move(matrix)),
      heap_(matrix_->resources().memory),
      backend_([&] {
        const Heap::Call call(heap_);
        return matrix_->make_backend(heap_);
      }()),
      system_{*backend_, matrix_->layout().rows, &matrix_->as_operator()},
      wanted_method_(method),
      wanted_preconditioning_(preconditioning),
      restart_(restart) {
  const Heap::Call call(heap_);
  const CsrView& layout = matrix_->layout();
  if (layout.rows != layout.columns) {
    fail(Status::kInvalidInput, "the matrix has ", layout.rows, " rows and ", layout.columns,
         " columns, but a solver needs a square one");
  }
  if (!backend_->is_cpu() && (preconditioning == Preconditioning::kIc0 || preconditioning == Preconditioning::kIlu0)) {
    unsupported("the preconditioner ", preconditioning == Preconditioning::kIc0 ? "IC(0)" : "ILU(0)",
                " does not run on an OpenCL device. Use Jacobi or AMG there, or solve on the CPU");
  }
  r_ = backend_->allocate(layout.rows);
  e_ = backend_->allocate(layout.rows);
  set_up();
  backend_->finish();
}

void Solver::set_up() {
  using enum Preconditioning;
  const uint64_t version = matrix_->version();
  if (version == version_) return;
  system_.scale = nullptr;
  system_.preconditioner = nullptr;
  scale_ = Work();
  preconditioner_.reset();

  const int64_t n = system_.rows;
  const HostCsr host = matrix_->on_host(heap_);
  const Array<double> diagonal = diagonal_of(heap_, host.view);
  const bool needs_entries = wanted_method_ == Method::kAuto || wanted_preconditioning_ > kJacobi;
  const Csr tidy = needs_entries ? Csr::tidy(heap_, host.view) : Csr();
  choose(diagonal.data(), tidy);

  const Parallel parallel(matrix_->resources().pool, heap_);
  const Ingredients ingredients{heap_, parallel, *backend_, *system_.matrix, tidy};
  if (preconditioning_ == kIc0) preconditioner_ = make_incomplete_cholesky(ingredients);
  if (preconditioning_ == kIlu0) preconditioner_ = make_incomplete_lu(ingredients);
  if (preconditioning_ == kAmg) preconditioner_ = make_multigrid(ingredients);
  if (preconditioning_ == kJacobi) {
    for (int64_t i = 0; i < n; ++i) diagonal[i] = 1 / diagonal[i];
    scale_ = backend_->vector_of(heap_, diagonal.data(), n);
  }
  system_.scale = scale_;
  system_.preconditioner = preconditioner_.get();
  version_ = version;
}

void Solver::choose(const double* diagonal, const Csr& tidy) {
  using enum Preconditioning;
  const double* end = diagonal + system_.rows;
  const double* zero = std::find(diagonal, end, 0);
  preconditioning_ = wanted_preconditioning_ != kAuto ? wanted_preconditioning_ : zero == end ? kJacobi : kNone;
  if (zero != end && (preconditioning_ == kJacobi || preconditioning_ == kAmg)) {
    fail(Status::kBreakdown, preconditioning_ == kJacobi ? "Jacobi's preconditioner" : "AMG",
         " meets a zero pivot: the diagonal is zero in row ", zero - diagonal,
         " (counted from 0). Use no preconditioner, or reorder the rows");
  }
  Method method = wanted_method_;
  if (method == Method::kAuto) {
    const bool has_one_sign = std::all_of(diagonal, end, [&](double d) { return (d > 0) == (diagonal[0] > 0); });
    const bool suits_cg = zero == end && has_one_sign && is_symmetric(heap_, tidy, backend_->precision());
    method = suits_cg ? Method::kCg : zero == end ? Method::kBicgstab : Method::kGmres;
  }
  if (method == method_ && krylov_ != nullptr) return;
  krylov_.reset();
  krylov_ = method == Method::kCg         ? make_cg(system_)
            : method == Method::kBicgstab ? make_bicgstab(system_)
                                          : make_gmres(system_, heap_, restart_);
  method_ = method;
}

// Of the pass's result. Where the squares leave the type's range, they are taken again at another scale.
double Solver::norm_of(Pass pass) {
  const bool is_float = backend_->precision() == Precision::kFloat;
  const double shift = is_float ? 0x1p90 : 0x1p700;
  const auto norm = [&] {
    double square = 0;
    pass.square = kNorm;
    backend_->restart();
    backend_->run(pass);
    backend_->read_slots(kNorm, &square, 1);
    return std::sqrt(square);
  };
  const double plain = norm();
  if (std::isnan(plain) || (std::isfinite(plain) && plain > (is_float ? 1e-12 : 1e-130))) return plain;
  const double factor = std::isfinite(plain) ? shift : 1 / shift;
  pass = {.length = pass.length, .first = {pass.out != nullptr ? pass.out : pass.first.vector, {factor}}};
  return norm() / factor;
}

double Solver::true_residual(Vector b, Vector x) {
  return norm_of({.length = system_.rows,
                  .out = r_,
                  .matrix = system_.matrix,
                  .first = {x, {-1}},
                  .second = {b},
                  .precise = true});
}

void Solver::refuse_vector(Vector vector, const char* name) {
  const Buffer copy(heap_, system_.rows * bytes_of(backend_->precision()));
  backend_->read(vector, copy.data(), system_.rows);
  for (int64_t i = 0; i < system_.rows; ++i) {
    const double value = backend_->precision() == Precision::kFloat ? copy.as<float>()[i] : copy.as<double>()[i];
    if (!std::isfinite(value))
      fail(Status::kInvalidInput, "element ", i, " of ", name, " is ", std::isnan(value) ? "NaN" : "infinite");
  }
  fail(Status::kInvalidInput, name, " is so large that its products overflow. Scale the system");
}

// Each run solves for a correction, with its residual scaled to 1. A correction that does not help is dropped.
Outcome Solver::solve(Vector b, Vector x, const Request& request) {
  constexpr int kMostFailures = 3;
  set_up();
  const int64_t n = system_.rows;
  const double b_norm = norm_of({.length = n, .out = r_, .first = {b}});
  if (!std::isfinite(b_norm)) refuse_vector(b, "the right-hand side");
  double r_norm = b_norm;
  if (request.is_from_guess && b_norm > 0) {
    if (!std::isfinite(norm_of({.length = n, .first = {x}}))) refuse_vector(x, "the initial guess");
    r_norm = true_residual(b, x);
    if (!std::isfinite(r_norm)) refuse_vector(x, "the initial guess");
  } else {
    backend_->clear(x, n);
  }

  Progress progress(request, heap_);
  Outcome& outcome = progress.outcome;
  outcome.residual = b_norm > 0 ? r_norm / b_norm : 0;
  Halt halt = kRunning;
  int breakdowns = 0;
  int failures = 0;
  while (outcome.residual > request.tolerance && progress.iterations_left() > 0 && !progress.is_cancelled &&
         failures < kMostFailures) {
    // The method's own residual drifts from the true one. If it has fallen short once, it aims lower.
    const double target = request.tolerance / outcome.residual * (halt == kReached ? 0.25 : 1);
    const double least = backend_->precision() == Precision::kFloat ? 1e-7 : 1e-16;
    backend_->run({.length = n, .out = r_, .first = {r_, {1 / r_norm}}});
    halt = krylov_->improve({r_, e_, std::max(target, least), breakdowns, progress});
    breakdowns += halt == kBroken ? 1 : 0;
    backend_->run({.length = n, .out = e_, .first = {e_, {r_norm}}, .second = {x}});
    const double candidate = true_residual(b, e_);
    // Reaching the target should help a lot. A cycle of GMRES may help only a little.
    const bool has_failed = !(candidate < r_norm * (halt == kRunning ? 1 - 1e-9 : 0.9));
    failures = has_failed ? failures + 1 : 0;
    if (candidate < r_norm) {
      backend_->run({.length = n, .out = x, .first = {e_}});
      r_norm = candidate;
      outcome.residual = r_norm / b_norm;
    } else {
      true_residual(b, x);
      if (halt != kBroken || method_ != Method::kBicgstab) failures = kMostFailures;  // it would only repeat itself
    }
  }
  backend_->finish();
  outcome.ending = outcome.residual <= request.tolerance ? Ending::kConverged
                   : progress.is_cancelled               ? Ending::kCancelled
                   : progress.iterations_left() <= 0     ? Ending::kOutOfIterations
                   : halt == kBroken                     ? Ending::kBroken
                                                         : Ending::kStalled;
  return outcome;
}

Outcome Solver::solve_on_host(const void* b, void* x, const Request& request) {
  const int64_t n = system_.rows;
  const Outcome outcome =
      solve(b_.place(*backend_, b, n, true), x_.place(*backend_, x, n, request.is_from_guess), request);
  x_.fetch(*backend_, x, n);
  return outcome;
}

void Solver::check(const Outcome& outcome, const Request& request) const {
  if (outcome.ending == Ending::kConverged) return;
  const std::string state = text(" after ", outcome.iterations, " iteration(s), at a relative residual of ",
                                 scientific(outcome.residual), " where ", scientific(request.tolerance), " is wanted");
  const char* name = name_of(method_);
  if (outcome.ending == Ending::kCancelled) fail(Status::kCancelled, "the solve was cancelled", state);
  if (outcome.ending == Ending::kBroken) {
    fail(Status::kBreakdown, name, " broke down", state, ": it met a division by zero or an overflow. ",
         method_ == Method::kGmres ? "The matrix may be singular"
                                   : "Try GMRES, and check that the matrix is not singular");
  }
  if (outcome.ending == Ending::kStalled) {
    fail(Status::kNotConverged, name, " stopped making progress", state,
         method_ == Method::kGmres ? ". Restart it less often, or use a stronger preconditioner; or else "
                                   : ". It seems that ",
         "rounding allows no smaller residual: loosen the tolerance",
         backend_->precision() == Precision::kFloat ? ", or use float64" : "");
  }
  fail(Status::kNotConverged, name, " has not converged", state,
       ". Allow more iterations, or use a stronger preconditioner",
       method_ == Method::kCg ? ". CG needs a symmetric definite matrix" : "");
}

}  // namespace inlay::sparse
