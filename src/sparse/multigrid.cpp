// Algebraic multigrid. The levels are made on the host, and the cycle is only passes, so it runs on any back end.
#include <cmath>
#include <vector>

#include "sparse/coarsening.h"
#include "sparse/preconditioner.h"

namespace inlay::sparse {
namespace {

constexpr int64_t kMostDirectRows = 200;
constexpr size_t kMostLevels = 20;

// Jacobi's weights, from each row's absolute sum. Any factor below 2 then converges, with no eigenvalue to estimate.
Array<double> smoothing_weights(const Ingredients& from, const Csr& a) {
  constexpr double kFactor = 1.75;
  Array<double> weights(from.heap, a.row_count);
  from.parallel.for_range(a.row_count, 20, [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      double sum = 0;
      double diagonal = 0;
      for (int64_t k = a.begin(i); k < a.end(i); ++k) {
        sum += std::abs(a.values[k]);
        diagonal += a.column(k) == i ? a.values[k] : 0;
      }
      weights[i] = sum > 0 ? std::copysign(1 / std::max(sum / kFactor, std::abs(diagonal)), diagonal) : 0;
    }
  });
  return weights;
}

// By Gauss and Jordan. Unknowns without a pivot are held at zero, which serves a singular matrix such as Neumann's.
Csr dense_inverse(Heap& heap, const Csr& a, Precision precision) {
  const double least_pivot = precision == Precision::kFloat ? 1e-5 : 1e-10;
  const int64_t n = a.row_count;
  const Array<double> m(heap, n * n, 0);
  const Array<double> sizes(heap, n, 0);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = a.begin(i); k < a.end(i); ++k) {
      m[i * n + a.column(k)] += a.values[k];
      sizes[i] = std::max(sizes[i], std::abs(a.values[k]));
    }
  }
  const Array<bool> is_done(heap, n, false);
  for (;;) {
    int64_t p = -1;
    double best = least_pivot;
    for (int64_t i = 0; i < n; ++i) {
      if (is_done[i] || !(std::abs(m[i * n + i]) > best * sizes[i])) continue;
      best = std::abs(m[i * n + i]) / sizes[i];
      p = i;
    }
    if (p < 0) break;
    is_done[p] = true;
    const double inverse = 1 / std::exchange(m[p * n + p], 1);
    for (int64_t j = 0; j < n; ++j) m[p * n + j] *= inverse;
    for (int64_t i = 0; i < n; ++i) {
      const double factor = i != p ? std::exchange(m[i * n + p], 0) : 0;
      for (int64_t j = 0; factor != 0 && j < n; ++j) m[i * n + j] -= factor * m[p * n + j];
    }
  }
  Csr result(heap, n, n, Array<uint32_t>(heap, n + 1, static_cast<uint32_t>(n)));
  for (int64_t k = 0; k < n * n; ++k) result.set(k, k % n, is_done[k / n] && is_done[k % n] ? m[k] : 0);
  return result;
}

class Multigrid final : public Preconditioner {
 public:
  explicit Multigrid(const Ingredients& from) : backend_(from.backend) {
    Csr coarse;
    for (bool is_last = false; !is_last;) {
      const bool is_finest = levels_.empty();
      const Csr& a = is_finest ? from.matrix : coarse;
      Level& level = levels_.emplace_back();
      level.rows = a.row_count;
      level.entries = a.begin(a.row_count);
      if (!is_finest) {
        level.b = backend_.allocate(level.rows);
        level.x = backend_.allocate(level.rows);
      }
      if (level.rows <= kMostDirectRows) {
        level.inverse = backend_.upload(dense_inverse(from.heap, a, backend_.precision()));
        return;
      }
      level.weights = backend_.vector_of(from.heap, smoothing_weights(from, a).data(), level.rows);
      level.rough = backend_.allocate(level.rows);
      std::optional<Coarsening> next;
      if (levels_.size() < kMostLevels)
        next = coarsen(from.heap, from.parallel, a, static_cast<int>(levels_.size()) - 1);
      if (!is_finest) level.owned = backend_.upload(std::exchange(coarse, {}));
      level.matrix = is_finest ? &from.on_device : level.owned.get();
      is_last = !next;
      if (is_last) continue;
      level.prolongation = backend_.upload(std::move(next->prolongation));
      level.restriction = backend_.upload(std::move(next->restriction));
      coarse = std::move(next->coarse);
    }
  }

  void apply(Vector residual, Vector correction) override { cycle(0, residual, correction, true); }

 private:
  struct Level {
    int64_t rows = 0;
    int64_t entries = 0;
    const Operator* matrix = nullptr;
    std::unique_ptr<Operator> owned;
    std::unique_ptr<Operator> inverse;
    std::unique_ptr<Operator> prolongation;
    std::unique_ptr<Operator> restriction;
    Work weights;
    Work b;
    Work x;
    Work rough;  // x between the two smoothings
  };

  void smooth(const Level& level, Vector b, Vector from, Vector to) {
    backend_.run({level.rows, to, level.matrix, {from, {-1}}, {b}, level.weights, {from}});
  }

  // Smoothing the same before and after keeps it symmetric, as CG needs.
  void cycle(size_t depth, Vector b, Vector x, bool is_from_zero) {
    const Level& level = levels_[depth];
    const int64_t n = level.rows;
    if (level.inverse) return backend_.run({n, x, level.inverse.get(), {b}});

    if (is_from_zero) backend_.run({.length = n, .out = level.rough, .first = {b}, .scale = level.weights});
    if (!is_from_zero) smooth(level, b, x, level.rough);
    if (level.prolongation) {
      const Level& below = levels_[depth + 1];
      backend_.run({n, x, level.matrix, {level.rough, {-1}}, {b}});
      backend_.run({below.rows, below.b, level.restriction.get(), {x}});
      cycle(depth + 1, below.b, below.x, true);
      // A second visit keeps the iterations from growing with the levels, and is made where it is cheap.
      if (!below.inverse && 3 * below.entries < level.entries) cycle(depth + 1, below.b, below.x, false);
      backend_.run({n, level.rough, level.prolongation.get(), {below.x}, {level.rough}});
    }
    smooth(level, b, level.rough, x);
  }

  Backend& backend_;
  std::vector<Level> levels_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_multigrid(const Ingredients& from) { return std::make_unique<Multigrid>(from); }

}  // namespace inlay::sparse
