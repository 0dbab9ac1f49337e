// Factorisations that keep the matrix's pattern: A is nearly (1 + L) D (1 + U). For a symmetric matrix U mirrors L,
// which makes it Cholesky's without the roots.
#include <algorithm>
#include <cmath>

#include "sparse/preconditioner.h"

namespace inlay::sparse {
namespace {

// The factors' values, in the places of the matrix's.
class Factorisation {
 public:
  Factorisation(Heap& heap, const Csr& matrix)
      : values(heap, matrix.begin(matrix.row_count)),
        pivots(heap, matrix.row_count),
        a_(matrix),
        places_(heap, matrix.row_count, kNowhere) {
    for (int64_t row = 0; row < a_.row_count; ++row)
      pivots[row] = std::lower_bound(a_.columns + a_.begin(row), a_.columns + a_.end(row), row) - a_.columns;
  }

  // With the diagonal enlarged by a fraction. Gives the first row whose pivot fails, or -1.
  int64_t compute(double shift, bool must_keep_sign) {
    std::copy_n(a_.values, a_.begin(a_.row_count), values.data());
    for (int64_t row = 0; row < a_.row_count; ++row) {
      if (pivots[row] == a_.end(row) || a_.column(pivots[row]) != row) return row;
      const double diagonal = values[pivots[row]] *= 1 + shift;
      eliminate(row);
      const double kept = values[pivots[row]] / (diagonal != 0 ? diagonal : 1);
      if (!std::isfinite(kept) || (must_keep_sign ? kept : std::abs(kept)) < 1e-14) return row;
    }
    return -1;
  }

  Array<double> values;
  Array<uint32_t> pivots;

 private:
  static constexpr uint32_t kNowhere = UINT32_MAX;

  void eliminate(int64_t row) {
    for (int64_t k = a_.begin(row); k < a_.end(row); ++k) places_[a_.column(k)] = k;
    for (int64_t k = a_.begin(row); k < pivots[row]; ++k) {
      const int64_t above = a_.column(k);
      const double factor = values[k] /= values[pivots[above]];
      // Walks the shorter row, so that a few dense ones do not make the work quadratic.
      if (a_.end(above) - pivots[above] <= 8 * (a_.end(row) - k)) {
        for (int64_t j = pivots[above] + 1; j < a_.end(above); ++j) {
          if (const uint32_t place = places_[a_.column(j)]; place != kNowhere) values[place] -= factor * values[j];
        }
        continue;
      }
      const uint32_t* end = a_.columns + a_.end(above);
      for (int64_t place = k + 1; place < a_.end(row); ++place) {
        const uint32_t* found = std::lower_bound(a_.columns + pivots[above], end, a_.columns[place]);
        if (found != end && *found == a_.columns[place]) values[place] -= factor * values[found - a_.columns];
      }
    }
    for (int64_t k = a_.begin(row); k < a_.end(row); ++k) places_[a_.column(k)] = kNowhere;
  }

  const Csr& a_;
  Array<uint32_t> places_;
};

template <class T>
class Triangles final : public Preconditioner {
 public:
  Triangles(Heap& heap, const Csr& a, const Factorisation& factors) : inverse_pivots_(heap, a.row_count) {
    Array<uint32_t> below(heap, a.row_count + 1);
    Array<uint32_t> above(heap, a.row_count + 1);
    for (int64_t row = 0; row < a.row_count; ++row) {
      below[row + 1] = factors.pivots[row] - a.begin(row);
      above[row + 1] = a.end(row) - factors.pivots[row] - 1;
    }
    lower_ = Csr(heap, a.row_count, a.row_count, std::move(below));
    upper_ = Csr(heap, a.row_count, a.row_count, std::move(above));
    for (int64_t row = 0; row < a.row_count; ++row) {
      const int64_t pivot = factors.pivots[row];
      inverse_pivots_[row] = 1 / factors.values[pivot];
      // In both, the element that was computed last is used last.
      for (int64_t k = a.begin(row); k < pivot; ++k)
        lower_.set(lower_.begin(row) + k - a.begin(row), a.columns[k], factors.values[k]);
      for (int64_t k = pivot + 1; k < a.end(row); ++k)
        upper_.set(upper_.end(row) - (k - pivot), a.columns[k], factors.values[k] * inverse_pivots_[row]);
    }
  }

  void apply(Vector residual, Vector correction) override {
    const auto* r = static_cast<const T*>(residual);
    auto* z = static_cast<T*>(correction);
    const auto substitute = [z](const Csr& triangle, int64_t row, double sum) {
      for (int64_t k = triangle.begin(row); k < triangle.end(row); ++k)
        sum -= triangle.values[k] * z[triangle.columns[k]];
      z[row] = static_cast<T>(sum);
    };
    for (int64_t row = 0; row < lower_.row_count; ++row) substitute(lower_, row, r[row]);
    for (int64_t row = upper_.row_count; row-- > 0;) substitute(upper_, row, z[row] * inverse_pivots_[row]);
  }

 private:
  Csr lower_;
  Csr upper_;
  Array<double> inverse_pivots_;
};

std::unique_ptr<Preconditioner> triangles_of(const Ingredients& from, const Factorisation& factors) {
  if (from.backend.precision() == Precision::kFloat)
    return std::make_unique<Triangles<float>>(from.heap, from.matrix, factors);
  return std::make_unique<Triangles<double>>(from.heap, from.matrix, factors);
}

}  // namespace

// A definite matrix can still give a pivot of the wrong sign. Manteuffel's cure is to enlarge the diagonal.
std::unique_ptr<Preconditioner> make_incomplete_cholesky(const Ingredients& from) {
  constexpr int kAttempts = 8;
  if (!is_symmetric(from.heap, from.matrix, from.backend.precision()))
    fail(Status::kInvalidInput, "IC(0) needs a symmetric matrix, with both triangles stored. Use ILU(0) for this one");
  Factorisation factors(from.heap, from.matrix);
  int64_t row = factors.compute(0, true);
  for (int attempt = 0; row >= 0 && attempt < kAttempts; ++attempt)
    row = factors.compute(1e-3 * (1 << 2 * attempt), true);
  if (row >= 0) {
    fail(Status::kBreakdown, "IC(0) meets a zero pivot, or one of the wrong sign, in row ", row,
         " (counted from 0), so the matrix is not definite. Use GMRES with another preconditioner");
  }
  return triangles_of(from, factors);
}

std::unique_ptr<Preconditioner> make_incomplete_lu(const Ingredients& from) {
  Factorisation factors(from.heap, from.matrix);
  if (const int64_t row = factors.compute(0, false); row >= 0) {
    fail(Status::kBreakdown, "ILU(0) meets a zero pivot in row ", row,
         " (counted from 0). Reorder the rows to put large entries on the diagonal, or use no preconditioner");
  }
  return triangles_of(from, factors);
}

}  // namespace inlay::sparse
