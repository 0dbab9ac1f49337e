#include "ops/gemm.h"

namespace inlay {
namespace {

// A block of A and two blocks of B (this one and the next) share the second-level cache.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockBytesOfA = 256 << 10;
constexpr int64_t kMostBlockRows = 192;
constexpr int64_t kTasksPerThread = 4;
// Smaller weights are either cached already or quickly fetched.
constexpr int64_t kWorthPrefetching = 64 << 10;

// The largest size up to `most` that cuts `total` into nearly equal parts.
int64_t even_part(int64_t total, int64_t most) {
  return total <= most ? total : ceil_div(total, ceil_div(total, most));
}

}  // namespace

void pack_panel(const Kernels& kernels, const StridedMatrix& source, int64_t panel, float* packed, const float* scale,
                int64_t taps) {
  const int64_t first = panel * kernels.panel_width;
  const int64_t columns = std::min(kernels.panel_width, source.columns - first);
  const int64_t width = round_up(columns, kernels.lanes);
  const float* from = source.data + first * source.column_stride;
  float* to = packed + first * source.rows;
  if (source.column_stride == 1 && taps == 1) {
    kernels.pack_rows(from, source.row_stride, to, source.rows, columns);
  } else {
    if (columns < width) zero_bytes(to, source.rows * width * int64_t{sizeof(float)});
    const int64_t channels = source.rows / taps;
    if (source.row_stride == 1 && taps == 1) {
      kernels.transpose(from, source.column_stride, to, width, columns, source.rows);
    } else if (source.row_stride == 1 && taps >= 4) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        kernels.transpose(from + channel * taps, source.column_stride, to + channel * width, channels * width, columns,
                          taps);
      }
    } else {
      for (int64_t row = 0; row < source.rows; ++row) {
        float* packed_row = to + (row % taps * channels + row / taps) * width;
        for (int64_t c = 0; c < columns; ++c) packed_row[c] = from[row * source.row_stride + c * source.column_stride];
      }
    }
  }
  if (scale == nullptr) return;
  const bool padded = columns < width;
  for (int64_t row = 0; row < (padded ? source.rows : 1); ++row) {
    kernels.arithmetic(Arithmetic::kMultiply, {to + row * width, width, false}, {scale + first, 0, false},
                       to + row * width, padded ? 1 : source.rows, columns);
  }
}

void pack_matrix(const Kernels& kernels, const StridedMatrix& source, float* packed, const float* scale, int64_t taps) {
  for (int64_t panel = 0; panel * kernels.panel_width < source.columns; ++panel) {
    pack_panel(kernels, source, panel, packed, scale, taps);
  }
}

// Two multiply-adds per cycle, except that few rows are bound by fetching the weights, and short rows by storing.
Cycles product_cycles(const Kernels& kernels, int64_t rows, int64_t depth, int64_t columns) {
  const auto vectors = static_cast<Cycles>(ceil_div(columns, kernels.lanes));
  const Cycles per_vector = std::max(static_cast<Cycles>(rows) * 0.5 + 2, 6.0);
  return per_vector * static_cast<Cycles>(depth + 12) * vectors;
}

Tiling::Tiling(const Kernels& kernels, int threads, int64_t rows, int64_t taps, int64_t depth, int64_t columns)
    : rows_(rows), panels_(panel_count(kernels, columns)), work_(product_cycles(kernels, rows, taps * depth, columns)) {
  // With one tile of rows no weight is used twice, so there is nothing to keep in the cache.
  const bool blocked = rows > kernels.tile_rows && taps * depth > kBlockDepth;
  block_depth_ = blocked && taps == 1 ? even_part(depth, kBlockDepth) : depth;
  block_taps_ = blocked ? even_part(taps, std::max<int64_t>(kBlockDepth / depth, 1)) : taps;

  const int64_t row_bytes = std::max<int64_t>(block_taps_ * block_depth_ * int64_t{sizeof(float)}, 1);
  row_blocks_ = ceil_div(rows, std::clamp(kBlockBytesOfA / row_bytes, 4 * kernels.tile_rows, kMostBlockRows));
  panel_groups_ = 1;
  // Each thread should fetch only its own share of the larger operand.
  panels_outermost_ = columns > rows;
  if (threads > 1 && rows > 0 && work_ >= Parallel::kWorthSharing) {
    const int64_t wanted = threads * std::clamp(static_cast<int64_t>(work_ / threads / Parallel::kWorthSharing),
                                                int64_t{1}, kTasksPerThread);
    const int64_t most_row_blocks = std::max(row_blocks_, rows / (2 * kernels.tile_rows));
    if (panels_outermost_) panel_groups_ = std::min(panels_, round_up(ceil_div(wanted, row_blocks_), threads));
    if (row_blocks_ * panel_groups_ < wanted || panel_groups_ % threads != 0) {
      row_blocks_ = std::min(most_row_blocks, round_up(std::max(row_blocks_, ceil_div(wanted, panel_groups_)),
                                                       panel_groups_ % threads == 0 ? 1 : threads));
    }
    if (row_blocks_ * panel_groups_ < threads) panel_groups_ = std::min<int64_t>(panels_, threads);
  }
  block_rows_ = row_blocks_ > 0 ? ceil_div(rows, row_blocks_) : 0;
}

Tiling::Task Tiling::task(int64_t index) const {
  if (tasks() == 1) return {0, rows_, 0, panels_};
  const int64_t block = panels_outermost_ ? index % row_blocks_ : index / panel_groups_;
  const int64_t group = panels_outermost_ ? index / row_blocks_ : index % panel_groups_;
  const int64_t shorter = block_rows_ * row_blocks_ - rows_;  // so many blocks have one row less
  return {block * block_rows_ - std::min(block, shorter), block_rows_ - (block < shorter ? 1 : 0),
          panels_ * group / panel_groups_, panels_ * (group + 1) / panel_groups_};
}

void Tiling::multiply(const Kernels& kernels, const Product& product, const Task& task) const {
  const SplitActivation activation(product.activation);
  const int64_t total_depth = product.taps * product.depth;
  const int64_t block = block_taps_ * block_depth_;
  const bool prefetch = total_depth * product.columns * int64_t{sizeof(float)} >= kWorthPrefetching;
  const auto columns_of = [&](int64_t panel) {
    return std::min(kernels.panel_width, product.columns - panel * kernels.panel_width);
  };
  const auto width_of = [&](int64_t panel) { return (columns_of(panel) + kernels.lanes - 1) & -kernels.lanes; };
  const auto weights_at = [&](int64_t panel, int64_t k) {
    return product.packed + panel * kernels.panel_width * total_depth + k * width_of(panel);
  };
  float* const c = product.c + task.first_row * product.c_stride;

  GemmPanel p{};
  p.a_stride = product.a_stride;
  p.rows = task.rows;
  p.c_stride = product.c_stride;
  int64_t k = 0;
  int64_t tap = 0;
  do {
    const bool first = k == 0;
    const bool last = k + block >= total_depth;
    const int64_t run_offset = k - tap * product.depth;
    p.taps = std::min(block_taps_, product.taps - tap);
    p.depth = std::min(block_depth_, product.depth - run_offset);
    p.a_pointers = product.a_pointers != nullptr ? product.a_pointers + tap * product.a_stride : nullptr;
    p.a_offset = run_offset;
    p.a = product.a_pointers != nullptr ? nullptr : product.a + task.first_row * product.a_stride;
    p.low = last ? activation.low : -kInfinity;
    p.high = last ? activation.high : kInfinity;
    for (int64_t panel = task.first_panel; panel < task.end_panel; ++panel) {
      const int64_t column = panel * kernels.panel_width;
      p.b = weights_at(panel, k);
      p.columns = columns_of(panel);
      p.c = c + column;
      p.bias = first && product.bias != nullptr ? product.bias + column : nullptr;
      // After the first block, the sum so far takes the addend's place.
      p.addend_stride = first ? product.addend_stride : product.c_stride;
      p.addend = !first                      ? p.c
                 : product.addend != nullptr ? product.addend + task.first_row * product.addend_stride + column
                                             : nullptr;
      if (prefetch) {
        const bool wraps = panel + 1 == task.end_panel;
        const int64_t next_panel = wraps && !last ? task.first_panel : panel + 1 < panels_ ? panel + 1 : 0;
        const int64_t next_k = !wraps ? k : last ? 0 : k + block;
        p.upcoming = weights_at(next_panel, next_k);
        p.upcoming_bytes = std::min(block, total_depth - next_k) * width_of(next_panel) * int64_t{sizeof(float)};
      } else if (!product.upcoming.empty()) {
        const int64_t share = std::ssize(product.upcoming) / (row_blocks_ * panels_);
        p.upcoming = product.upcoming.data() + (ceil_div(task.first_row, block_rows_) * panels_ + panel) * share;
        p.upcoming_bytes = share * int64_t{sizeof(float)};
      }
      (rows_ == 1 ? kernels.gemv : kernels.gemm)(p);
    }
    k += block;
    if (product.taps > 1) tap += block_taps_;
  } while (k < total_depth);

  const int64_t first_column = task.first_panel * kernels.panel_width;
  const int64_t columns = std::min(task.end_panel * kernels.panel_width, product.columns) - first_column;
  activate_rows(kernels, activation.rest, c + first_column, task.rows, columns, product.c_stride);
}

void Tiling::multiply(const Kernels& kernels, const Product& product) const {
  for (int64_t index = 0; index < tasks(); ++index) multiply(kernels, product, task(index));
}

void Tiling::multiply(const Running& running, const Product& product) const {
  running.parallel.for_each(tasks(), work_,
                            [&](int64_t index, int) { multiply(running.kernels, product, task(index)); });
}

}  // namespace inlay
