#include "sparse/csr.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace inlay::sparse {
namespace {

// An index as the caller reads it.
template <class Index>
std::string index_text(Index index, const CsrView& matrix) {
  return matrix.has_signed_indices ? text(static_cast<std::make_signed_t<Index>>(index)) : text(index);
}

template <class Matrix>
int64_t row_of(const Matrix& a, int64_t rows, int64_t entry) {
  return std::upper_bound(a.starts, a.starts + rows, static_cast<uint64_t>(entry)) - a.starts - 1;
}

bool is_tidy(const CsrView& matrix) {
  const auto a = matrix.as<uint32_t, double>();
  bool ascends = true;
  for (int64_t row = 0; row < matrix.rows && ascends; ++row) {
    for (int64_t k = a.begin(row) + 1; k < a.end(row); ++k) ascends &= a.columns[k - 1] < a.columns[k];
  }
  return ascends;
}

[[noreturn]] void refuse_entries() {
  unsupported("set-up needs a matrix of more than ", UINT32_MAX,
              " entries. Name the method, and use Jacobi's preconditioner or none");
}

struct Entry {
  uint32_t column;
  uint32_t position;
  double value;
};

// Sorts and adds up a row's entries, and says how many are left.
int64_t merge(Entry* entries, int64_t count) {
  const auto precedes = [](const Entry& a, const Entry& b) {
    return a.column != b.column ? a.column < b.column : a.position < b.position;
  };
  if (!std::is_sorted(entries, entries + count, precedes)) std::sort(entries, entries + count, precedes);
  int64_t kept = 0;
  for (int64_t k = 0; k < count; ++k) {
    if (kept > 0 && entries[kept - 1].column == entries[k].column) {
      entries[kept - 1].value += entries[k].value;
    } else {
      entries[kept++] = entries[k];
    }
  }
  return kept;
}

}  // namespace

void check_pattern(const CsrView& matrix) {
  matrix.visit([&](auto a) {
    if (a.starts[0] != 0) {
      fail(Status::kInvalidInput, "row_starts[0] is ", index_text(a.starts[0], matrix),
           ", but must be 0. Count rows, columns and entries from 0");
    }
    for (int64_t row = 1; row <= matrix.rows; ++row) {
      if (a.starts[row] > static_cast<uint64_t>(matrix.entries)) {
        fail(Status::kInvalidInput, "row_starts[", row, "] is ", index_text(a.starts[row], matrix),
             ", outside the matrix's ", matrix.entries, " entries");
      }
      if (a.starts[row] < a.starts[row - 1]) {
        fail(Status::kInvalidInput, "row_starts falls from ", a.starts[row - 1], " to ", a.starts[row], " at index ",
             row, ". Each must be the count of the entries before its row");
      }
    }
    if (a.begin(matrix.rows) != matrix.entries) {
      fail(Status::kInvalidInput, "row_starts ends at ", a.starts[matrix.rows], ", but `entries` is ", matrix.entries);
    }
    for (int64_t k = 0; k < matrix.entries; ++k) {
      if (a.columns[k] < static_cast<uint64_t>(matrix.columns)) continue;
      fail(Status::kInvalidInput, "column_indices[", k, "], in row ", row_of(a, matrix.rows, k), ", is ",
           index_text(a.columns[k], matrix), ", but there are ", matrix.columns, " columns, counted from 0");
    }
  });
}

void check_values(const CsrView& matrix) {
  matrix.visit([&](auto a) {
    for (int64_t k = 0; k < matrix.entries; ++k) {
      if (std::isfinite(a.values[k])) continue;
      fail(Status::kInvalidInput, "values[", k, "], in row ", row_of(a, matrix.rows, k), " and column ", a.column(k),
           ", is ", std::isnan(a.values[k]) ? "NaN" : "infinite", ". Check how the matrix is assembled");
    }
  });
}

Array<double> diagonal_of(Heap& heap, const CsrView& matrix) {
  Array<double> diagonal(heap, matrix.rows);
  matrix.visit([&](auto a) {
    for (int64_t row = 0; row < matrix.rows; ++row) {
      double sum = 0;
      for (int64_t k = a.begin(row); k < a.end(row); ++k) sum += a.column(k) == row ? a.values[k] : 0;
      diagonal[row] = sum;
    }
  });
  return diagonal;
}

Csr::Csr(Heap& heap, int64_t rows, int64_t columns_in_all, Array<uint32_t> lengths)
    : row_count(rows), column_count(columns_in_all), own_starts_(std::move(lengths)) {
  int64_t total = own_starts_[0] = 0;
  for (int64_t row = 1; row <= rows; ++row) {
    total += own_starts_[row];
    if (total > UINT32_MAX) refuse_entries();
    own_starts_[row] = static_cast<uint32_t>(total);
  }
  own_columns_ = Array<uint32_t>(heap, total);
  own_values_ = Array<double>(heap, total);
  starts = own_starts_.data();
  columns = own_columns_.data();
  values = own_values_.data();
}

Csr Csr::tidy(Heap& heap, const CsrView& matrix) {
  if (matrix.entries > UINT32_MAX) refuse_entries();
  Csr result;
  if (matrix.precision == Precision::kDouble && !matrix.has_wide_indices && is_tidy(matrix)) {
    static_cast<Rows&>(result) = matrix.as<uint32_t, double>();
    result.row_count = matrix.rows;
    result.column_count = matrix.columns;
    return result;
  }
  matrix.visit([&](auto a) {
    Array<uint32_t> lengths(heap, matrix.rows + 1, 0);
    for (int64_t row = 0; row < matrix.rows; ++row) lengths[row + 1] = a.end(row) - a.begin(row);
    const Array<Entry> entries(heap, *std::max_element(lengths.data(), lengths.data() + matrix.rows + 1));
    result = Csr(heap, matrix.rows, matrix.columns, std::move(lengths));
    uint32_t total = 0;
    for (int64_t row = 0; row < matrix.rows; ++row) {
      uint32_t count = 0;
      for (int64_t k = a.begin(row); k < a.end(row); ++k, ++count)
        entries[count] = {static_cast<uint32_t>(a.columns[k]), count, a.values[k]};
      for (int64_t k = 0, kept = merge(entries.data(), count); k < kept; ++k)
        result.set(total++, entries[k].column, entries[k].value);
      result.own_starts_[row + 1] = total;
    }
  });
  return result;
}

Csr transposed(Heap& heap, const Csr& a) {
  Array<uint32_t> lengths(heap, a.column_count + 1, 0);
  for (int64_t k = 0, entries = a.begin(a.row_count); k < entries; ++k) ++lengths[a.column(k) + 1];
  Csr result(heap, a.column_count, a.row_count, std::move(lengths));
  const Array<uint32_t> next(heap, a.column_count);
  std::copy_n(result.starts, a.column_count, next.data());
  for (int64_t row = 0; row < a.row_count; ++row) {
    for (int64_t k = a.begin(row); k < a.end(row); ++k) result.set(next[a.column(k)]++, row, a.values[k]);
  }
  return result;
}

// Rows ascend, so the mirror images of the entries are met in their own rows' order.
bool is_symmetric(Heap& heap, const Csr& a, Precision precision) {
  const double tolerance = precision == Precision::kFloat ? 1e-5 : 1e-11;
  const Array<double> roots = diagonal_of(heap, a.view());
  for (int64_t row = 0; row < a.row_count; ++row) roots[row] = std::sqrt(std::abs(roots[row]));
  const Array<uint32_t> next(heap, a.row_count);
  std::copy_n(a.starts, a.row_count, next.data());
  for (int64_t row = 0; row < a.row_count; ++row) {
    for (int64_t k = a.begin(row); k < a.end(row); ++k) {
      const int64_t column = a.column(k);
      uint32_t& mirror = next[column];
      while (mirror < a.end(column) && a.column(mirror) < row) ++mirror;
      const double other = mirror < a.end(column) && a.column(mirror) == row ? a.values[mirror] : 0;
      if (std::abs(a.values[k] - other) > tolerance * (std::abs(other) + roots[row] * roots[column])) return false;
    }
  }
  return true;
}

Array<float> rounded(Heap& heap, const double* values, int64_t count) {
  Array<float> result(heap, count);
  std::transform(values, values + count, result.data(), [](double value) { return static_cast<float>(value); });
  return result;
}

}  // namespace inlay::sparse
