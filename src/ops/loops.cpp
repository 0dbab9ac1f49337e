#include "ops/loops.h"

#include <cstring>

#include "kernels/kernels.h"

namespace inlay {
namespace {

// The compiler vectorises a loop only if it knows its length.
template <class T>
void fill_row(T* out, int64_t length, T value) {
  constexpr int64_t kBlock = 16;
  int64_t done = 0;
  for (; done + kBlock <= length; done += kBlock) std::fill_n(out + done, kBlock, value);
  std::fill_n(out + done, length - done, value);
}

constexpr int64_t kShortRow = 4;

// Down the columns, so that the inner loop is the long one.
template <class T>
void copy_short_rows(const T* in, int64_t step, int64_t row_stride, T* out, int64_t rows, int64_t length) {
  constexpr int64_t kTogether = 256;
  for (int64_t first = 0; first < rows; first += kTogether) {
    for (int64_t i = 0, end = std::min(first + kTogether, rows); i < length; ++i) {
      for (int64_t row = first; row < end; ++row) out[row * length + i] = in[row * row_stride + i * step];
    }
  }
}

template <class T>
void copy_every_second(const T* in, T* out, int64_t length) {
  constexpr int64_t kBlock = 16 / sizeof(T);
  int64_t done = 0;
  for (; done + kBlock < length; done += kBlock) {
    T pairs[2 * kBlock];
    std::memcpy(pairs, in + 2 * done, sizeof(pairs));
    for (int64_t i = 0; i < kBlock; ++i) out[done + i] = pairs[2 * i];
  }
  for (; done < length; ++done) out[done] = in[2 * done];
}

}  // namespace

Loops::Loops(const Shape& extents, std::initializer_list<Shape> input_strides) : count_(extents.count()) {
  for (int axis = extents.rank() - 1; axis >= 0; --axis) {
    if (extents[axis] == 1) continue;
    int64_t strides[kInputs] = {};
    bool continues = depth_ > 0;
    int input = 0;
    for (const Shape& all : input_strides) {
      strides[input] = all[axis];
      continues = continues && strides[input] == strides_[depth_ - 1][input] * extents_[depth_ - 1];
      ++input;
    }
    if (continues) {
      extents_[depth_ - 1] *= extents[axis];
    } else {
      std::copy_n(strides, kInputs, strides_[depth_]);
      extents_[depth_++] = extents[axis];
    }
  }
  while (depth_ < 2) extents_[depth_++] = 1;
}

Loops Loops::broadcasting(const Shape& output, const Shape& a, const Shape& b, const Shape& c) {
  const auto strides = [&](const Shape& shape) { return broadcast_strides(shape, shape.strides(), output.rank()); };
  return {output, {strides(a), strides(b), strides(c)}};
}

void Loops::visit(const Parallel& parallel, Cycles per_element, int64_t rows_together, Visitor visitor,
                  const void* closure) const {
  constexpr Cycles kPerRow = 8;
  constexpr int64_t kLongRowUnit = 1024;
  if (count_ == 0) return;
  // Tiny steps are many, so the commonest case skips the bookkeeping.
  if (depth_ == 2 && static_cast<Cycles>(count_) * (per_element + kPerRow) < Parallel::kWorthSharing) {
    return visitor(closure, {.position = 0, .rows = extents_[1], .length = length(), .offsets = {}});
  }
  if (static_cast<Cycles>(count_) * (per_element + kPerRow / static_cast<Cycles>(length())) < Parallel::kWorthSharing) {
    return walk(0, count_, visitor, closure);
  }
  const int64_t unit = rows_together == 1 && length() > kLongRowUnit ? kLongRowUnit : length() * rows_together;
  parallel.for_range(
      ceil_div(count_, unit), static_cast<Cycles>(unit) * per_element + kPerRow,
      [&](int64_t begin, int64_t end, int) { walk(begin * unit, std::min(end * unit, count_), visitor, closure); });
}

void Loops::walk(int64_t begin, int64_t end, Visitor visitor, const void* closure) const {
  Piece piece{.position = begin, .rows = 0, .length = 0, .offsets = {}};
  int64_t index[kMaxRank] = {};
  const auto move = [&](int loop, int64_t distance) {
    index[loop] += distance;
    for (int input = 0; input < kInputs; ++input) piece.offsets[input] += distance * strides_[loop][input];
  };
  for (int64_t rest = begin, loop = 0; rest > 0; rest /= extents_[loop++])
    move(static_cast<int>(loop), rest % extents_[loop]);

  while (true) {
    const int64_t left = end - piece.position;
    const bool whole_rows = index[0] == 0 && left >= length();
    const int64_t rows_in_loop = extents_[1] - index[1];
    piece.rows = !whole_rows ? 1 : rows_in_loop * length() <= left ? rows_in_loop : left / length();
    piece.length = std::min(length() - index[0], left);
    visitor(closure, piece);
    piece.position += piece.rows * piece.length;
    if (piece.position == end) return;
    move(0, -index[0]);
    move(1, piece.rows);
    for (int loop = 1; index[loop] == extents_[loop]; ++loop) {
      move(loop, -index[loop]);
      move(loop + 1, 1);
    }
  }
}

void copy_strided(const Running& running, const Loops& loops, DType type, const void* from, void* to) {
  const int64_t step = loops.step(0);
  const int64_t row_stride = loops.row_stride(0);
  if (element_size(type) == sizeof(float) && row_stride == 1 && step > 1) {
    const auto transpose = [&](const Loops::Piece& piece) {
      running.kernels.transpose(static_cast<const float*>(from) + piece.offsets[0], step,
                                static_cast<float*>(to) + piece.position, piece.length, piece.length, piece.rows);
    };
    return loops.for_each_piece(running.parallel, 1, transpose, 16);
  }
  with_storage_type(type, [&]<class T>(T) {
    loops.for_each_piece(running.parallel, step == 1 ? 0.4 : 1, [&](const Loops::Piece& piece) {
      const int64_t length = piece.length;
      if (length <= kShortRow && piece.rows > length) {
        return copy_short_rows(static_cast<const T*>(from) + piece.offsets[0], step, row_stride,
                               static_cast<T*>(to) + piece.position, piece.rows, length);
      }
      for (int64_t row = 0; row < piece.rows; ++row) {
        const T* in = static_cast<const T*>(from) + piece.offsets[0] + row * row_stride;
        T* out = static_cast<T*>(to) + piece.position + row * length;
        if (step == 1 && length > kShortRow) {
          std::memcpy(out, in, static_cast<size_t>(length) * sizeof(T));
        } else if (step == 2) {
          copy_every_second(in, out, length);
        } else if (step == 0) {
          fill_row(out, length, *in);
        } else {
          for (int64_t i = 0, stride = step; i < length; ++i) out[i] = in[i * stride];
        }
      }
    });
  });
}

}  // namespace inlay
