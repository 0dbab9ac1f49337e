#include "ops/unique.h"

#include <numeric>

#include "ops/numbers.h"

namespace inlay {
namespace {

// Negative, zero or positive. NaN equals itself and is the largest.
template <class T>
int compare_rows(const Tensor& matrix, int64_t first, int64_t second) {
  const int64_t length = matrix.shape[1];
  for (int64_t i = 0; i < length; ++i) {
    const T x = matrix.as<T>()[first * length + i];
    const T y = matrix.as<T>()[second * length + i];
    if (x != y && !(is_nan(x) && is_nan(y))) return x < y || is_nan(y) ? -1 : 1;
  }
  return 0;
}

}  // namespace

void UniqueRowsOp::infer(const Operands& operands) const {
  const int64_t rows = with_rank(operands.in(0), 2, "its input")[0];
  for (size_t i = 0; i < kOutputCount; ++i)
    operands.out(i).describe(DType::kInt64, {i == kGroupOfRow ? rows : kUnknownDim});
}

void UniqueRowsOp::plan(Planning& planning) const {
  planning.state<Scratch>() = planning.reserve(planning.in(0).shape[0], sizeof(int64_t));
}

void UniqueRowsOp::run(const Running& running) const {
  const Tensor& matrix = running.in(0);
  const int64_t rows = matrix.shape[0];
  const auto compare = with_number_type(matrix.type, []<class T>(T) { return &compare_rows<T>; });
  auto* order = running.scratch<int64_t>(running.state<Scratch>());
  std::iota(order, order + rows, 0);
  std::sort(order, order + rows, [&](int64_t a, int64_t b) {
    const int sign = compare(matrix, a, b);
    return sign != 0 ? sign < 0 : a < b;
  });
  // At first a row's entry is the first row of its group.
  auto* groups = running.dynamic->resize_output(kGroupOfRow, {rows}, 0).as<int64_t>();
  int64_t count = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const bool is_new = i == 0 || compare(matrix, order[i - 1], order[i]) != 0;
    groups[order[i]] = is_new ? order[i] : groups[order[i - 1]];
    count += is_new ? 1 : 0;
  }
  auto* firsts = running.dynamic->resize_output(kFirstRows, {count}, 0).as<int64_t>();
  auto* sizes = running.dynamic->resize_output(kGroupSizes, {count}, 0).as<int64_t>();
  std::fill_n(sizes, count, 0);
  for (int64_t i = 0, found = 0; i < rows; ++i) {
    const int64_t row = ascending_ ? order[i] : i;
    if (groups[row] == row) firsts[found] = row;
    groups[row] = groups[row] == row ? found++ : groups[groups[row]];
    ++sizes[groups[row]];
  }
}

}  // namespace inlay
