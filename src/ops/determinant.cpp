#include "ops/determinant.h"

#include <cmath>

#include "ops/matmul.h"

namespace inlay {

void DeterminantOp::infer(const Operands& operands) const {
  require_type(operands.in(0), DType::kFloat64);
  const Shape& shape = operands.in(0).shape;
  if (shape.ranked() && (shape.rank() < 2 || !may_equal(shape.from_end(1), shape.from_end(2))))
    invalid("it needs square matrices, but got ", shape);
  operands.out().describe(DType::kFloat64, shape.ranked() ? batch_axes(shape) : shape);
}

void DeterminantOp::plan(Planning& planning) const {
  planning.state<Scratch>() = planning.reserve(planning.in(0).count() / planning.out().count(), sizeof(double));
}

// Gaussian elimination with partial pivoting.
void DeterminantOp::run(const Running& running) const {
  const int64_t n = running.in(0).shape.from_end(1);
  auto* a = running.scratch<double>(running.state<Scratch>());
  for (int64_t matrix = 0; matrix < running.out().count(); ++matrix) {
    std::copy_n(running.in(0).as<double>() + matrix * n * n, n * n, a);
    double product = 1;
    for (int64_t k = 0; k < n && product != 0; ++k) {
      running.parallel.throw_if_cancelled();
      int64_t pivot = k;
      for (int64_t i = k + 1; i < n; ++i) pivot = std::abs(a[i * n + k]) > std::abs(a[pivot * n + k]) ? i : pivot;
      if (pivot != k) std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
      product *= pivot != k ? -a[k * n + k] : a[k * n + k];
      for (int64_t i = k + 1; i < n && product != 0; ++i) {
        const double factor = a[i * n + k] / a[k * n + k];
        for (int64_t j = k + 1; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
      }
    }
    running.out().as<double>()[matrix] = product;
  }
}

double DeterminantOp::flops(const Operands& operands) const {
  return static_cast<double>(operands.in(0).count()) * static_cast<double>(operands.in(0).shape.from_end(1));
}

}  // namespace inlay
