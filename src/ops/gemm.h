// Matrix products above the kernel: packing, blocking for the cache, and sharing between threads.
#pragma once

#include "ir/op.h"
#include "ops/activation.h"

namespace inlay {

struct StridedMatrix {
  const float* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

// A packed matrix is a row of panels. Each holds panel_width columns for all the rows; the last may be narrower.
inline int64_t panel_count(const Kernels& kernels, int64_t columns) { return ceil_div(columns, kernels.panel_width); }
inline int64_t packed_count(const Kernels& kernels, int64_t rows, int64_t columns) {
  return checked_product(rows, round_up(columns, kernels.lanes));
}
// `scale` multiplies each column, or is null. With several `taps`, the source's rows are in the order [channel][tap],
// as convolution weights are stored, and the packed rows in the order [tap][channel].
void pack_panel(const Kernels& kernels, const StridedMatrix& source, int64_t panel, float* packed,
                const float* scale = nullptr, int64_t taps = 1);
void pack_matrix(const Kernels& kernels, const StridedMatrix& source, float* packed, const float* scale = nullptr,
                 int64_t taps = 1);

// C = activation(A B + bias + addend). GemmPanel explains how A is given.
struct Product {
  const float* a = nullptr;
  const float* const* a_pointers = nullptr;
  int64_t a_stride = 0;
  int64_t taps = 1;
  int64_t depth = 0;
  const float* packed = nullptr;
  int64_t columns = 0;
  float* c = nullptr;
  int64_t c_stride = 0;
  const float* bias = nullptr;
  const float* addend = nullptr;
  int64_t addend_stride = 0;
  Activation activation = kNoActivation;
  // What the caller reads next. It is prefetched, unless the weights are large enough to need that themselves.
  std::span<const float> upcoming = {};
};

// How a product is cut into tasks. Only `single_row` and `block_taps` and `block_depth` affect rounding, and the thread
// count does not affect them.
class Tiling {
 public:
  struct Task {
    int64_t first_row;
    int64_t rows;
    int64_t first_panel;
    int64_t end_panel;
  };

  Tiling() = default;
  Tiling(const Kernels& kernels, int threads, int64_t rows, int64_t taps, int64_t depth, int64_t columns);

  int64_t tasks() const { return row_blocks_ * panel_groups_; }
  int64_t most_rows() const { return block_rows_; }
  Cycles work() const { return work_; }
  Task task(int64_t index) const;

  // Computes one task. The product describes all of C; its `a_pointers`, if any, only the task's rows.
  void multiply(const Kernels& kernels, const Product& product, const Task& task) const;
  // Computes every task, on this thread or on the pool.
  void multiply(const Kernels& kernels, const Product& product) const;
  void multiply(const Running& running, const Product& product) const;

 private:
  int64_t rows_ = 0;
  int64_t panels_ = 0;
  int64_t block_rows_ = 0;
  int64_t row_blocks_ = 0;
  int64_t panel_groups_ = 0;
  int64_t block_taps_ = 0;
  int64_t block_depth_ = 0;
  bool panels_outermost_ = false;
  Cycles work_ = 0;
};

Cycles product_cycles(const Kernels& kernels, int64_t rows, int64_t depth, int64_t columns);

}  // namespace inlay
