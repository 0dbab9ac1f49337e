#include "sparse/cpu/repacked.h"

#include <algorithm>
#include <numeric>

namespace inlay::sparse {
namespace {

using Kind = SparseBlock::Kind;

constexpr int kMostDiagonals = 64;
constexpr double kMostPadding = 1.5;
constexpr Cycles kPerEntry = 10;

// The columns that a block's first row would read on each diagonal that any of its rows uses, ascending.
class Diagonals {
 public:
  // False if there are too many, or one of them leaves the matrix.
  template <class Matrix>
  bool collect(const Matrix& a, const CsrView& matrix, int64_t first) {
    if (first + kBlockRows > matrix.rows) return false;
    const int64_t entries = a.begin(first + kBlockRows) - a.begin(first);
    const int64_t most = std::min<int64_t>(kMostDiagonals, entries * 5 / 4 / kBlockRows);
    for (int64_t r = 0; r < kBlockRows; ++r) {
      int at = 0;
      for (int64_t k = a.begin(first + r); k < a.end(first + r); ++k, ++at) {
        const int64_t column = a.column(k) - r;
        at = find(column, at);
        if (at < count && columns[at] == column) continue;
        if (count == most || column < 0 || column + kBlockRows > matrix.columns) return false;
        std::copy_backward(columns + at, columns + count, columns + count + 1);
        columns[at] = static_cast<int32_t>(column);
        ++count;
      }
    }
    return count > 0;
  }

  int find(int64_t column, int likely) const {
    if (likely < count && columns[likely] == column) return likely;
    return static_cast<int>(std::lower_bound(columns, columns + count, column) - columns);
  }

  int32_t columns[kMostDiagonals];
  int count = 0;
};

template <class Matrix>
SparseBlock::RowOrder order_rows(const Matrix& a, int64_t first, int64_t rows) {
  // Each key is a length above a row's number, counted down so that equal rows keep their order.
  uint64_t keys[kBlockRows];
  for (int64_t r = 0; r < kBlockRows; ++r) {
    const int64_t length = first + r < rows ? a.end(first + r) - a.begin(first + r) : 0;
    keys[r] = static_cast<uint64_t>(length) * kBlockRows + (kBlockRows - 1 - r);
  }
  std::sort(keys, keys + kBlockRows, std::greater<>());
  SparseBlock::RowOrder order;
  for (int r = 0; r < kBlockRows; ++r) order.rows[r] = static_cast<uint8_t>(kBlockRows - 1 - keys[r] % kBlockRows);
  for (int slice = 0; slice < kBlockSlices; ++slice)
    order.steps[slice] = static_cast<uint32_t>(keys[slice * kSliceRows] / kBlockRows);
  return order;
}

// Leaves the block's sizes where its offsets will be.
template <class Matrix>
SparseBlock survey(const Matrix& a, const CsrView& matrix, int64_t first) {
  if (Diagonals diagonals; diagonals.collect(a, matrix, first)) {
    const int64_t count = diagonals.count;
    return {count * kBlockRows, count * int64_t{sizeof(int32_t)}, Kind::kDiagonals, static_cast<uint32_t>(count), 0};
  }
  const SparseBlock::RowOrder order = order_rows(a, first, matrix.rows);
  const int64_t values = std::accumulate(order.steps, order.steps + kBlockSlices, int64_t{0}) * kSliceRows;
  int64_t low = matrix.columns;
  int64_t high = 0;
  for (int64_t k = a.begin(first), end = a.begin(std::min(first + kBlockRows, matrix.rows)); k < end; ++k) {
    low = std::min(low, a.column(k));
    high = std::max(high, a.column(k));
  }
  const bool is_near = high - low <= UINT16_MAX;
  return {values, int64_t{sizeof order} + values * (is_near ? 2 : 4), is_near ? Kind::kNear : Kind::kFar, 0,
          static_cast<uint32_t>(std::min(low, high))};
}

template <class T, class Matrix>
void fill_diagonals(const Matrix& a, const CsrView& matrix, int64_t first, T* values, std::byte* indices) {
  Diagonals diagonals;
  diagonals.collect(a, matrix, first);
  copy_bytes(indices, diagonals.columns, diagonals.count * int64_t{sizeof(int32_t)});
  std::fill_n(values, diagonals.count * kBlockRows, T{0});
  for (int64_t r = 0; r < kBlockRows; ++r) {
    T* lane = values + r / kSliceRows * diagonals.count * kSliceRows + r % kSliceRows;
    int at = 0;
    for (int64_t k = a.begin(first + r); k < a.end(first + r); ++k, ++at) {
      at = diagonals.find(a.column(k) - r, at);
      lane[at * kSliceRows] += static_cast<T>(a.values[k]);
    }
  }
}

template <class T, class Matrix>
void fill_gathered(const Matrix& a, int64_t rows, int64_t first, const SparseBlock& block, T* values,
                   std::byte* indices) {
  auto* order = new (indices) SparseBlock::RowOrder(order_rows(a, first, rows));
  int64_t slice_start = 0;
  for (int r = 0; r < kBlockRows; ++r) {
    const int64_t row = first + order->rows[r];
    const int64_t steps = order->steps[r / kSliceRows];
    const int64_t begin = row < rows ? a.begin(row) : 0;
    const int64_t length = row < rows ? a.end(row) - begin : 0;
    uint32_t column = 0;
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t at = slice_start + step * kSliceRows + r % kSliceRows;
      if (step < length) column = static_cast<uint32_t>(a.column(begin + step) - block.base);
      values[at] = step < length ? static_cast<T>(a.values[begin + step]) : 0;
      if (block.kind == Kind::kNear) reinterpret_cast<uint16_t*>(order + 1)[at] = static_cast<uint16_t>(column);
      if (block.kind == Kind::kFar) reinterpret_cast<uint32_t*>(order + 1)[at] = column;
    }
    if (r % kSliceRows == kSliceRows - 1) slice_start += steps * kSliceRows;
  }
}

}  // namespace

std::optional<Repacked> Repacked::of(Heap& heap, const Parallel& parallel, const CsrView& matrix, Precision precision) {
  if (matrix.entries == 0 || matrix.entries > UINT32_MAX) return std::nullopt;
  const int64_t blocks = ceil_div(matrix.rows, kBlockRows);
  Repacked result;
  result.precision_ = precision;
  result.blocks_ = Array<SparseBlock>(heap, blocks);
  parallel.for_each(blocks, kPerEntry * static_cast<Cycles>(matrix.entries), [&](int64_t block, int) {
    matrix.visit([&](auto a) { result.blocks_[block] = survey(a, matrix, block * kBlockRows); });
  });
  int64_t values = 0;
  int64_t index_bytes = 0;
  for (int64_t block = 0; block < blocks; ++block) {
    values += std::exchange(result.blocks_[block].first_value, values);
    index_bytes += std::exchange(result.blocks_[block].first_index_byte, index_bytes);
  }
  const int64_t value_bytes = values * bytes_of(precision);
  const bool pays = static_cast<double>(values) <= kMostPadding * static_cast<double>(matrix.entries);
  // Under a memory limit the solver's own needs come first.
  if (!pays || !heap.has_room(4 * (value_bytes + index_bytes))) return std::nullopt;
  result.values_ = Buffer(heap, value_bytes);
  result.indices_ = Buffer(heap, index_bytes);
  result.fill(parallel, matrix);
  return result;
}

void Repacked::fill(const Parallel& parallel, const CsrView& matrix) {
  const Cycles work = kPerEntry * static_cast<Cycles>(matrix.entries);
  parallel.for_each(ceil_div(matrix.rows, kBlockRows), work, [&](int64_t index, int) {
    const SparseBlock& block = blocks_[index];
    std::byte* indices = indices_.data() + block.first_index_byte;
    matrix.visit([&](auto a) {
      const auto fill_block = [&](auto* values) {
        if (block.kind == Kind::kDiagonals) return fill_diagonals(a, matrix, index * kBlockRows, values, indices);
        fill_gathered(a, matrix.rows, index * kBlockRows, block, values, indices);
      };
      if (precision_ == Precision::kFloat) return fill_block(values_.as<float>() + block.first_value);
      if constexpr (sizeof(*a.values) == sizeof(double)) fill_block(values_.as<double>() + block.first_value);
    });
  });
}

}  // namespace inlay::sparse
