// Products of 8-bit numbers, and conversions between those and reals.
#include "kernels/integers.h"

#include "kernels/simd/functions.h"
#include "kernels/simd/vec_ints.h"

namespace inlay::INLAY_ISA {
namespace {

constexpr Index kWidest = kPanelVectors * kLanes;

// What each column of a panel needs, in whole vectors.
struct ColumnTerms {
  int32_t starts[kWidest];
  int32_t zeros[kWidest];
  float scales[kWidest];
  float bias[kWidest];

  explicit ColumnTerms(const IntegerPanel& p) {
    for (Index i = 0; i < kWidest; ++i) {
      const bool real = i < p.columns;
      const auto sum = static_cast<uint32_t>(real && p.column_sums != nullptr ? p.column_sums[i] : 0);
      starts[i] = static_cast<int32_t>(sum * static_cast<uint32_t>(-p.a_zero));
      zeros[i] = real && p.b_zeros != nullptr ? p.b_zeros[i] : 0;
      scales[i] = real && p.scales != nullptr ? p.scales[i] * p.factor : p.factor;
      bias[i] = real && p.bias != nullptr ? p.bias[i] : 0;
    }
  }
};

// Calls finish(to, sums, vector) for each vector of the tile. A row that is not whole vectors goes through a buffer.
template <class T, int kVectors, class Finish>
INLAY_INLINE void finish_rows(const IntegerPanel& p, Index row, Index rows, const int32_t* sums, const Finish& finish) {
  const Index stride = p.c_stride;
  const Index columns = p.columns;
  T* c = static_cast<T*>(p.c) + row * stride;
  for (Index r = 0; r < rows; ++r, sums += kVectors * kLanes) {
    T buffer[kVectors * kLanes];
    T* to = columns == kVectors * kLanes ? c + r * stride : buffer;
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) finish(to + v * kLanes, load_ints(sums + v * kLanes), v);
    if (to == buffer) memcpy(c + r * stride, buffer, static_cast<size_t>(columns) * sizeof(T));
  }
}

template <int kVectors>
void finish_sums(const IntegerPanel& p, const ColumnTerms& terms, Index row, Index rows, int32_t* sums) {
  for (Index i = 0; p.b_zeros != nullptr && i < rows * kVectors; ++i) {
    const Ints excess = splat_int(p.row_sums[row + i / kVectors]) * load_ints(terms.zeros + i % kVectors * kLanes);
    store_ints(sums + i * kLanes, load_ints(sums + i * kLanes) - excess);
  }
  Vec scales[kVectors];
  Vec bias[kVectors];
  INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
    scales[v] = load(terms.scales + v * kLanes);
    bias[v] = load(terms.bias + v * kLanes);
  }
  const Vec low = splat(p.low);
  const Vec high = splat(p.high);
  const Ints zero = splat_int(p.c_zero);
  const auto real = [&](Ints sum, int v) { return clamp(multiply_add(to_reals(sum), scales[v], bias[v]), low, high); };
  if (p.result == IntegerPanel::Result::kBytes) {
    finish_rows<uint8_t, kVectors>(
        p, row, rows, sums, [&](uint8_t* to, Ints sum, int v) { store_bytes(to, to_ints(real(sum, v)) + zero); });
  } else if (p.result == IntegerPanel::Result::kReals) {
    finish_rows<float, kVectors>(p, row, rows, sums, [&](float* to, Ints sum, int v) { store(to, real(sum, v)); });
  } else {
    finish_rows<int32_t, kVectors>(p, row, rows, sums, [](int32_t* to, Ints sum, int) { store_ints(to, sum); });
  }
}

template <int kRows, int kVectors>
void sum_tile(const IntegerPanel& p, Index row, const int32_t* starts, int32_t* result) {
  Ints sums[kRows][kVectors];
  const char* a[kRows];
  const Index bytes = p.words * 4;
  INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
    a[r] = static_cast<const char*>(p.a) + (row + r + 1) * bytes;
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = load_ints(starts + v * kLanes);
  }
  const int32_t* b = p.b;
  const auto step = [&](Index at) {
    Ints weights[kVectors];
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = load_ints(b + v * kLanes);
    INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
      int32_t word = 0;
      memcpy(&word, a[r] + at, sizeof(word));
      const Ints x = splat_int(word);
      INLAY_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = add_products(sums[r][v], x, weights[v]);
    }
    b += kVectors * kLanes;
  };
  for (Index at = -bytes; at < 0; at += 4) step(at);
  INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) store_ints(result + (r * kVectors + v) * kLanes, sums[r][v]);
  }
}

template <int kVectors, int kRows = tile_rows(kVectors)>
INLAY_INLINE void sum_rows(Index rows, const IntegerPanel& p, Index row, const int32_t* starts, int32_t* result) {
  if (rows == kRows) return sum_tile<kRows, kVectors>(p, row, starts, result);
  if constexpr (kRows > 1) sum_rows<kVectors, kRows - 1>(rows, p, row, starts, result);
}

template <int kVectors = kPanelVectors>
void multiply_panel(const IntegerPanel& p) {
  if constexpr (kVectors > 1) {
    if (p.columns <= (kVectors - 1) * kLanes) return multiply_panel<kVectors - 1>(p);
  }
  const ColumnTerms terms(p);
  alignas(64) int32_t sums[tile_rows(kVectors) * kVectors * kLanes];
  for (Index row = 0; row < p.rows; row += tile_rows(kVectors)) {
    const Index rows = smaller(tile_rows(kVectors), p.rows - row);
    sum_rows<kVectors>(rows, p, row, terms.starts, sums);
    finish_sums<kVectors>(p, terms, row, rows, sums);
  }
}

// Calls convert(from, to) on kCount elements at a time, the last few through buffers.
template <Index kCount, class From, class To, class Convert>
INLAY_INLINE void convert_by_vectors(const From* input, To* output, Index length, const Convert& convert) {
  Index i = 0;
  for (; i + kCount <= length; i += kCount) convert(input + i, output + i);
  if (i == length) return;
  From from[kCount] = {};
  alignas(4) To to[kCount];
  memcpy(from, input + i, static_cast<size_t>(length - i) * sizeof(From));
  convert(from, to);
  memcpy(output + i, to, static_cast<size_t>(length - i) * sizeof(To));
}

#if defined(INLAY_ISA_AVX512) || defined(INLAY_ISA_PORTABLE)
constexpr auto widen = nullptr;
#else
void widen(const uint8_t* input, int16_t* output, int64_t length) {
  convert_by_vectors<2 * kLanes>(input, output, length, [](const uint8_t* from, int16_t* to) {
    store_ints(reinterpret_cast<int32_t*>(to), widen_bytes(from));
  });
}
#endif

void quantize(const float* input, uint8_t* output, int64_t length, float scale, int32_t zero) {
  const Vec low = splat(static_cast<float>(-zero));
  const Vec high = splat(static_cast<float>(255 - zero));
  const auto finish = [=](uint8_t* to, Vec x) { store_bytes(to, to_ints(min(max(x, low), high)) + splat_int(zero)); };
  if (scale == 1)
    return convert_by_vectors<kLanes>(input, output, length, [=](auto from, auto to) { finish(to, load(from)); });
  convert_by_vectors<kLanes>(input, output, length, [=](auto from, auto to) { finish(to, load(from) / splat(scale)); });
}

void dequantize(const uint8_t* input, float* output, int64_t length, float scale, int32_t zero) {
  convert_by_vectors<kLanes>(input, output, length, [=](const uint8_t* from, float* to) {
    store(to, to_reals(load_bytes(from) - splat_int(zero)) * splat(scale));
  });
}

template <int kBits>
void expand_words(const CodeBlock& block) {
  const Index width = block.width;
  for (Index column = 0; column < width; column += kLanes) {
    const Vec scale = load(block.scales + column);
    const Vec offset = splat(0) - load(block.offsets + column);
    float* to = block.output + column;
    for (Index row = 0, rows = block.word_rows; row < rows; ++row) {
      const Ints word = load_ints(block.words + row * width + column);
      INLAY_UNROLL for (int k = 0; k < 32 / kBits; ++k) {
        const Vec code = to_reals(shift_right(word, k * kBits) & splat_int((1 << kBits) - 1));
        store(to + (row * (32 / kBits) + k) * width, multiply_add(code, scale, offset));
      }
    }
  }
}

void expand_codes(const CodeBlock& block) {
  (block.bits == 2 ? expand_words<2> : block.bits == 4 ? expand_words<4> : expand_words<8>)(block);
}

}  // namespace

constinit const IntegerKernels kIntegerKernels = {
    .lanes = kLanes,
    .panel_width = kWidest,
    .per_word = kPerWord,
    .multiply = multiply_panel<>,
    .widen = widen,
    .quantize = quantize,
    .dequantize = dequantize,
    .expand_codes = expand_codes,
};

}  // namespace inlay::INLAY_ISA
