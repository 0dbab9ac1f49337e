#include "sparse/coarsening.h"

#include <algorithm>
#include <cmath>

namespace inlay::sparse {
namespace {

constexpr int32_t kUndecided = -1;
constexpr int32_t kLoner = -2;  // left to the smoother

// Builds a matrix from row(index, add), which calls add(column, value) for a row's terms. Terms of a column add up.
template <class Row>
Csr assemble(Heap& heap, const Parallel& parallel, int64_t rows, int64_t columns, Cycles per_row, const Row& row) {
  // For each thread and column: the last row that had it, and its sum there.
  const Array<int32_t> all_marks(heap, parallel.slots() * columns, -1);
  const Array<double> all_sums(heap, parallel.slots() * columns, 0);
  Array<uint32_t> lengths(heap, rows + 1);
  parallel.for_range(rows, per_row, [&](int64_t begin, int64_t end, int slot) {
    int32_t* marks = &all_marks[slot * columns];
    for (auto i = static_cast<int32_t>(begin); i < end; ++i) {
      uint32_t length = 0;
      row(i, [&](uint32_t column, double) { length += std::exchange(marks[column], i) != i ? 1 : 0; });
      lengths[i + 1] = length;
    }
  });
  const int64_t longest = *std::max_element(&lengths[1], &lengths[rows + 1]) + int64_t{16};
  const Array<uint32_t> all_found(heap, parallel.slots() * longest);
  Csr result(heap, rows, columns, std::move(lengths));
  std::fill_n(all_marks.data(), parallel.slots() * columns, -1);
  parallel.for_range(rows, per_row, [&](int64_t begin, int64_t end, int slot) {
    int32_t* marks = &all_marks[slot * columns];
    double* sums = &all_sums[slot * columns];
    uint32_t* found = &all_found[slot * longest];
    for (auto i = static_cast<int32_t>(begin); i < end; ++i) {
      // Without a branch, which would be mispredicted all the time.
      int64_t length = 0;
      row(i, [&](uint32_t column, double value) {
        found[length] = column;
        length += std::exchange(marks[column], i) != i ? 1 : 0;
        sums[column] += value;
      });
      for (int64_t k = 0; k < length; ++k) result.set(result.begin(i) + k, found[k], std::exchange(sums[found[k]], 0));
    }
  });
  return result;
}

Cycles mean_length(const Csr& a) {
  return static_cast<Cycles>(a.begin(a.row_count)) / static_cast<Cycles>(a.row_count);
}

Csr product(Heap& heap, const Parallel& parallel, const Csr& left, const Csr& right) {
  const Rows<uint32_t, double> a = left;
  const Rows<uint32_t, double> b = right;
  const Cycles per_row = 4 * mean_length(left) * mean_length(right);
  return assemble(heap, parallel, left.row_count, right.column_count, per_row, [a, b](int64_t i, const auto& add) {
    for (int64_t k = a.begin(i), end = a.end(i); k < end; ++k) {
      const double factor = a.values[k];
      for (int64_t j = b.begin(a.column(k)), last = b.end(a.column(k)); j < last; ++j)
        add(b.columns[j], factor * b.values[j]);
    }
  });
}

// Which entries couple their unknowns strongly: those not far below their row's largest, with the diagonal scaled to 1.
class Strength {
 public:
  Strength(Heap& heap, const Parallel& parallel, const Csr& a, int depth)
      : is_strong(heap, a.begin(a.row_count)), lumped(diagonal_of(heap, a.view())) {
    constexpr double kNegligible = 1e-3;
    // Coarse rows have many small entries that matter together.
    const double threshold = depth == 0 ? 0.25 : 0.1;
    const Array<double> scales(heap, a.row_count);
    for (int64_t i = 0; i < a.row_count; ++i) scales[i] = lumped[i] != 0 ? 1 / std::sqrt(std::abs(lumped[i])) : 0;
    const Array<double> bounds(heap, parallel.slots(), 1);
    parallel.for_range(a.row_count, 8 * mean_length(a), [&](int64_t begin, int64_t end, int slot) {
      double bound = bounds[slot];
      for (int64_t i = begin; i < end; ++i) {
        const auto size = [&](int64_t k) {
          return a.column(k) == i ? 0 : std::abs(a.values[k]) * scales[a.column(k)] * scales[i];
        };
        double largest = kNegligible;
        for (int64_t k = a.begin(i); k < a.end(i); ++k) largest = std::max(largest, size(k));
        double weak = 0;
        double strong = 0;
        for (int64_t k = a.begin(i); k < a.end(i); ++k) {
          is_strong[k] = size(k) >= threshold * largest;
          (is_strong[k] ? strong : weak) += is_strong[k] ? std::abs(a.values[k]) : a.values[k];
        }
        // `weak` has the diagonal in it. Keeping a row's sum must not cost the row its diagonal.
        if (weak / lumped[i] > 0.1) lumped[i] = weak;
        if (strong > 0) bound = std::max(bound, 1 + strong / std::abs(lumped[i]));
      }
      bounds[slot] = bound;
    });
    spectral_bound = *std::max_element(bounds.data(), bounds.data() + parallel.slots());
  }

  Array<bool> is_strong;
  Array<double> lumped;  // the diagonal, with the weak entries added
  double spectral_bound;
};

// Numbers the aggregates, and says how many there are. An unknown whose neighbours are all free founds one with them;
// the rest then join a neighbour's.
int32_t aggregate(Heap& heap, const Csr& a, const Strength& strength, Array<int32_t>& groups) {
  const Array<int32_t> founded(heap, a.row_count, kUndecided);
  int32_t count = 0;
  for (int64_t i = 0; i < a.row_count; ++i) {
    if (founded[i] != kUndecided) continue;
    bool has_neighbours = false;
    bool all_are_free = true;
    for (int64_t k = a.begin(i); k < a.end(i) && all_are_free; ++k) {
      has_neighbours = has_neighbours || strength.is_strong[k];
      all_are_free = !strength.is_strong[k] || founded[a.column(k)] < 0;
    }
    if (!has_neighbours) founded[i] = kLoner;
    if (!has_neighbours || !all_are_free) continue;
    for (int64_t k = a.begin(i); k < a.end(i); ++k) {
      if (strength.is_strong[k]) founded[a.column(k)] = count;
    }
    founded[i] = count++;
  }
  for (int64_t i = 0; i < a.row_count; ++i) {
    groups[i] = founded[i];
    double strongest = 0;
    for (int64_t k = a.begin(i); founded[i] == kUndecided && k < a.end(i); ++k) {
      if (!strength.is_strong[k] || founded[a.column(k)] < 0 || std::abs(a.values[k]) <= strongest) continue;
      strongest = std::abs(a.values[k]);
      groups[i] = founded[a.column(k)];
    }
  }
  return count;
}

// (1 - omega D^-1 A) times the aggregates' indicators, where A has only its strong entries.
std::optional<Csr> smoothed_prolongation(Heap& heap, const Parallel& parallel, const Csr& a, int depth) {
  const Strength strength(heap, parallel, a, depth);
  Array<int32_t> groups(heap, a.row_count);
  const int32_t count = aggregate(heap, a, strength, groups);
  if (count == 0 || count > a.row_count * 3 / 4) return std::nullopt;
  // Gershgorin's bound is tight for a stencil, but well above the radius of a coarse level.
  const double omega = (depth == 0 ? 4.0 / 3 : 1.7) / std::min(strength.spectral_bound, depth == 0 ? 4.0 : 2.0);
  return assemble(heap, parallel, a.row_count, count, 4 * mean_length(a), [&](int64_t i, const auto& add) {
    if (groups[i] >= 0) add(groups[i], 1 - omega);
    const double factor = -omega / strength.lumped[i];
    for (int64_t k = a.begin(i); k < a.end(i); ++k) {
      if (strength.is_strong[k] && groups[a.column(k)] >= 0) add(groups[a.column(k)], factor * a.values[k]);
    }
  });
}

}  // namespace

std::optional<Coarsening> coarsen(Heap& heap, const Parallel& parallel, const Csr& matrix, int depth) {
  std::optional<Csr> prolongation = smoothed_prolongation(heap, parallel, matrix, depth);
  if (!prolongation) return std::nullopt;
  // A dense row or column would make the coarse matrix dense too, at a cost out of all proportion.
  constexpr double kMostWorkPerEntry = 2000;
  double work = 0;
  for (int64_t i = 0; i < matrix.row_count; ++i) {
    double reached = 0;
    for (int64_t k = matrix.begin(i); k < matrix.end(i); ++k)
      reached += static_cast<double>(prolongation->end(matrix.column(k)) - prolongation->begin(matrix.column(k)));
    work += std::min(reached, static_cast<double>(prolongation->column_count)) *
            static_cast<double>(prolongation->end(i) - prolongation->begin(i));
  }
  if (work > kMostWorkPerEntry * static_cast<double>(matrix.begin(matrix.row_count))) return std::nullopt;
  Csr restriction = transposed(heap, *prolongation);
  Csr coarse = product(heap, parallel, restriction, product(heap, parallel, matrix, *prolongation));
  return Coarsening{std::move(*prolongation), std::move(restriction), std::move(coarse)};
}

}  // namespace inlay::sparse
