// Matrices of compressed sparse rows in the host's memory, as set-up sees them.
#pragma once

#include "base/parallel.h"
#include "sparse/array.h"

namespace inlay::sparse {

enum class Precision : uint8_t { kFloat, kDouble };
constexpr int64_t bytes_of(Precision precision) { return precision == Precision::kFloat ? 4 : 8; }

// Rows and columns number at most this.
constexpr int64_t kMostRows = INT32_MAX;

template <class Index, class Value>
struct Rows {
  const Index* starts;
  const Index* columns;
  const Value* values;

  int64_t begin(int64_t row) const { return static_cast<int64_t>(starts[row]); }
  int64_t end(int64_t row) const { return static_cast<int64_t>(starts[row + 1]); }
  int64_t column(int64_t entry) const { return static_cast<int64_t>(columns[entry]); }
};

// Someone else's arrays. Once checked, signed indices read as unsigned ones.
struct CsrView {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  const void* starts = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
  Precision precision = Precision::kDouble;
  bool has_wide_indices = false;
  bool has_signed_indices = false;

  template <class Index, class Value>
  Rows<Index, Value> as() const {
    return {static_cast<const Index*>(starts), static_cast<const Index*>(indices), static_cast<const Value*>(values)};
  }

  // Calls the body with the Rows of its types.
  template <class Body>
  void visit(const Body& body) const {
    if (precision == Precision::kFloat) {
      has_wide_indices ? body(as<uint64_t, float>()) : body(as<uint32_t, float>());
    } else {
      has_wide_indices ? body(as<uint64_t, double>()) : body(as<uint32_t, double>());
    }
  }
};

// These throw, naming the first fault.
void check_pattern(const CsrView& matrix);
void check_values(const CsrView& matrix);

Array<double> diagonal_of(Heap& heap, const CsrView& matrix);

// What preconditioners are computed in. It may own its arrays.
class Csr : public Rows<uint32_t, double> {
 public:
  Csr() = default;
  // With unset entries, for rows whose lengths are in lengths[1] to lengths[rows].
  Csr(Heap& heap, int64_t rows, int64_t columns, Array<uint32_t> lengths);
  // With each row sorted and without repeats. It borrows from a matrix that is like that already.
  static Csr tidy(Heap& heap, const CsrView& matrix);

  void set(int64_t entry, uint32_t column, double value) {
    own_columns_[entry] = column;
    own_values_[entry] = value;
  }

  CsrView view() const { return {row_count, column_count, begin(row_count), starts, columns, values}; }

  int64_t row_count = 0;
  int64_t column_count = 0;

 private:
  Array<uint32_t> own_starts_;
  Array<uint32_t> own_columns_;
  Array<double> own_values_;
};

Csr transposed(Heap& heap, const Csr& a);

// Of a tidy matrix, to within the rounding of the precision that it came in.
bool is_symmetric(Heap& heap, const Csr& a, Precision precision);

// Each array's elements, rounded to floats.
Array<float> rounded(Heap& heap, const double* values, int64_t count);

}  // namespace inlay::sparse
