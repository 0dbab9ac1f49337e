// Sparse products and fused vector updates. They are written over the compiler's own vectors, since Vec has no doubles.
#include "kernels/sparse.h"

#include "kernels/simd/vec.h"

namespace inlay::INLAY_ISA {
namespace {

#if defined(__GNUC__)
template <class T>
struct Native {
  typedef T Pack __attribute__((vector_size(kLanes * sizeof(float))));
  typedef T Unaligned __attribute__((vector_size(kLanes * sizeof(float)), aligned(sizeof(T)), may_alias));
};
#else
template <class T>
struct Native {
  using Pack = T;
  using Unaligned = T;
};
#endif

template <class T>
using Pack = typename Native<T>::Pack;
template <class T>
constexpr int kWidth = sizeof(Pack<T>) / sizeof(T);
template <class T>
constexpr int kPacks = kSliceRows / kWidth<T>;

template <class Unit, class T>
INLAY_INLINE Unit read(const T* from) {
  if constexpr (sizeof(Unit) == sizeof(T)) return *from;
  if constexpr (sizeof(Unit) != sizeof(T)) return *reinterpret_cast<const typename Native<T>::Unaligned*>(from);
}

template <class Unit, class T>
INLAY_INLINE void write(T* to, Unit unit) {
  if constexpr (sizeof(Unit) == sizeof(T)) *to = unit;
  if constexpr (sizeof(Unit) != sizeof(T)) *reinterpret_cast<typename Native<T>::Unaligned*>(to) = unit;
}

// From single loads: the gather instructions are slow on AMD, and on Intel under current microcode.
template <class T, class Column>
INLAY_INLINE Pack<T> gather(const T* x, const Column* c) {
  if constexpr (kWidth<T> == 1) return x[c[0]];
  if constexpr (kWidth<T> == 2) return Pack<T>{x[c[0]], x[c[1]]};
  if constexpr (kWidth<T> == 4) return Pack<T>{x[c[0]], x[c[1]], x[c[2]], x[c[3]]};
  if constexpr (kWidth<T> == 8) return Pack<T>{x[c[0]], x[c[1]], x[c[2]], x[c[3]], x[c[4]], x[c[5]], x[c[6]], x[c[7]]};
}

// The hardware stops at the end of each page, which leaves one core well short of the memory's bandwidth.
INLAY_INLINE void prefetch_stream(const void* at) {
  constexpr uintptr_t kAhead = 2048;
  prefetch_far(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at) + kAhead));
}

template <class T>
void multiply_diagonals(Index count, const T* values, const int32_t* columns, const T* x, T* products) {
  for (Index row = 0; row < kBlockRows; row += kSliceRows) {
    Pack<T> sums[kPacks<T>] = {};
    for (Index step = 0; step < count; ++step, values += kSliceRows) {
      const T* from = x + columns[step] + row;
      prefetch_stream(values);
      INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) {
        sums[p] += read<Pack<T>>(values + p * kWidth<T>) * read<Pack<T>>(from + p * kWidth<T>);
      }
    }
    prefetch_stream(x + columns[count - 1] + row);
    INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) write(products + row + p * kWidth<T>, sums[p]);
  }
}

template <class T, class Column>
void multiply_gathered(const T* values, const SparseBlock::RowOrder* order, const T* x, T* products) {
  const auto* columns = reinterpret_cast<const Column*>(order + 1);
  for (Index slice = 0; slice < kBlockSlices; ++slice) {
    Pack<T> sums[kPacks<T>] = {};
    for (uint32_t left = order->steps[slice]; left > 0; --left, values += kSliceRows, columns += kSliceRows) {
      prefetch_stream(values);
      prefetch_stream(columns);
      INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) {
        sums[p] += read<Pack<T>>(values + p * kWidth<T>) * gather(x, columns + p * kWidth<T>);
      }
    }
    T lanes[kSliceRows];
    INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) write(lanes + p * kWidth<T>, sums[p]);
    INLAY_UNROLL for (int r = 0; r < kSliceRows; ++r) products[order->rows[slice * kSliceRows + r]] = lanes[r];
  }
}

template <class T>
void multiply_block(const SparseBlock& block, const T* values, const void* indices, const T* x, T* products) {
  values += block.first_value;
  indices = static_cast<const char*>(indices) + block.first_index_byte;
  const auto* order = static_cast<const SparseBlock::RowOrder*>(indices);
  switch (block.kind) {
    case SparseBlock::Kind::kDiagonals:
      return multiply_diagonals(block.diagonals, values, static_cast<const int32_t*>(indices), x, products);
    case SparseBlock::Kind::kNear: return multiply_gathered<T, uint16_t>(values, order, x + block.base, products);
    case SparseBlock::Kind::kFar: return multiply_gathered<T, uint32_t>(values, order, x + block.base, products);
  }
}

template <class Unit, class T>
INLAY_INLINE void combine_at(const Combination<T>& c, Index i, Unit& squares, Unit& products) {
  Unit result = c.factors[0] * read<Unit>(c.terms[0] + i);
  if (c.terms[1] != nullptr) result += c.factors[1] * read<Unit>(c.terms[1] + i);
  if (c.scale != nullptr) result *= read<Unit>(c.scale + i);
  if (c.terms[2] != nullptr) result += c.factors[2] * read<Unit>(c.terms[2] + i);
  if (c.out != nullptr) write(c.out + i, result);
  squares += result * result;
  if (c.partner == nullptr) return;
  if (c.weights != nullptr) result *= read<Unit>(c.weights + i);
  products += result * read<Unit>(c.partner + i);
}

template <class T>
void combine(const Combination<T>& given, int64_t length) {
  const Combination<T> c = given;  // a copy that stores cannot alias
  Pack<T> squares[kPacks<T>] = {};
  Pack<T> products[kPacks<T>] = {};
  Index i = 0;
  for (; i + kSliceRows <= length; i += kSliceRows) {
    INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) combine_at(c, i + p * kWidth<T>, squares[p], products[p]);
  }
  T lanes[2][kSliceRows];
  INLAY_UNROLL for (int p = 0; p < kPacks<T>; ++p) {
    write(lanes[0] + p * kWidth<T>, squares[p]);
    write(lanes[1] + p * kWidth<T>, products[p]);
  }
  for (; i < length; ++i) combine_at(c, i, lanes[0][i % kSliceRows], lanes[1][i % kSliceRows]);
  if (c.sums == nullptr) return;
  for (int r = 0; r < kSliceRows; ++r) {
    c.sums[0] += lanes[0][r];
    c.sums[1] += lanes[1][r];
  }
}

}  // namespace

constinit const SparseKernels kSparseKernels = {{multiply_block<float>, combine<float>},
                                                {multiply_block<double>, combine<double>}};

}  // namespace inlay::INLAY_ISA
