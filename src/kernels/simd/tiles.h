// Matrix products, a register tile at a time. A is read where it lies, one broadcast element per row and step.
#pragma once

#include "kernels/simd/functions.h"

namespace inlay::INLAY_ISA::tiles {

// A form of product says where element k of a run lies, and how an element of A meets a vector of B.
struct Dense {
  static constexpr bool kScattered = false;
  static INLAY_INLINE Vec accumulate(const float* a, Vec b, Vec sums) { return multiply_add(splat(*a), b, sums); }
};
struct Scattered : Dense {
  static constexpr bool kScattered = true;
};

constexpr Index kCacheLine = 64;
constexpr Index kPage = 4096;
// AVX2's tile has so few multiplications per load that the loop's own instructions would hold it up.
constexpr Index kStepsPerRound = kLanes == 8 ? 4 : 2;

// An address that may lie outside any object, for prefetching.
INLAY_INLINE const void* offset_address(const void* base, Index bytes) {
  return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + bytes);  // NOLINT(performance-no-int-to-ptr)
}

template <int kRows>
INLAY_INLINE void find_runs(const GemmPanel& p, Index tap, Index row, Index offset, const float* (&runs)[kRows]) {
  offset += p.a_offset;
  if (p.a_pointers != nullptr) {
    const float* const* pointers = p.a_pointers + tap * p.a_stride + row;
    INLAY_UNROLL for (int r = 0; r < kRows; ++r) runs[r] = pointers[r] + offset;
  } else {
    runs[0] = p.a + row * p.a_stride + offset;
    INLAY_UNROLL for (int r = 1; r < kRows; ++r) runs[r] = runs[r - 1] + p.a_stride;
  }
}

// `last` says which lanes of the last vector are real columns.
template <int kRows, int kVectors, class Lanes>
INLAY_INLINE void store_tile(const GemmPanel& p, Index row, Vec (&sums)[kRows][kVectors], Lanes last) {
  if (p.addend != nullptr) {
    const Index stride = p.addend_stride;
    const float* addend = p.addend + row * stride;
    INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
      if (r > 0) addend += stride;
      INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = sums[r][v] + (v + 1 < kVectors ? load(addend + v * kLanes) : load(addend + v * kLanes, last));
      }
    }
  }
  if (p.low != -kInfinity) {
    const Vec low = splat(p.low);
    INLAY_UNROLL for (auto& sums_of_row : sums) { INLAY_UNROLL for (Vec& sum : sums_of_row) sum = max(low, sum); }
  }
  if (p.high != kInfinity) {
    const Vec high = splat(p.high);
    INLAY_UNROLL for (auto& sums_of_row : sums) { INLAY_UNROLL for (Vec& sum : sums_of_row) sum = min(high, sum); }
  }
  const Index stride = p.c_stride;
  float* c = p.c + row * stride;
  INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
    if (r > 0) c += stride;
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
      v + 1 < kVectors ? store(c + v * kLanes, sums[r][v]) : store(c + v * kLanes, sums[r][v], last);
    }
  }
}

template <int kRows, int kVectors>
INLAY_INLINE void finish_tile(const GemmPanel& p, Index row, Vec (&sums)[kRows][kVectors]) {
  const Index last = p.columns - (kVectors - 1) * kLanes;
  // Only AVX-512's masks are free.
  if (kLanes < 16 && last == kLanes) {
    store_tile(p, row, sums, Whole{});
  } else {
    store_tile(p, row, sums, first_lanes(last));
  }
}

// The rows of a tile are too far apart for the hardware to see them coming.
template <int kRows, int kVectors>
INLAY_INLINE void prefetch_tile(const float* first, Index stride) {
  const void* line = first;
  INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
    INLAY_UNROLL for (Index offset = 0; offset < kVectors * kLanes * Index{sizeof(float)}; offset += kCacheLine) {
      prefetch_near(offset_address(line, offset));
    }
    line = offset_address(line, stride * Index{sizeof(float)});
  }
}

template <int kVectors>
INLAY_INLINE Vec bias_vector(const GemmPanel& p, int v) {
  if (p.bias == nullptr) return splat(0);
  const float* from = p.bias + v * kLanes;
  const Index lanes = p.columns - v * kLanes;
  return v + 1 < kVectors || (kLanes < 16 && lanes == kLanes) ? load(from) : load(from, first_lanes(lanes));
}

template <class Form, int kRows, int kVectors>
void tile(const GemmPanel& p, Index row, const void* upcoming, Index upcoming_step) {
  constexpr Index kWidth = kVectors * kLanes;
  Vec sums[kRows][kVectors];
  INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vec bias = bias_vector<kVectors>(p, v);
    INLAY_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
  }
  prefetch_tile<kRows, kVectors>(p.c + row * p.c_stride, p.c_stride);
  if (p.addend != nullptr && p.addend != p.c)
    prefetch_tile<kRows, kVectors>(p.addend + row * p.addend_stride, p.addend_stride);

  const float* b = p.b;
  const Index depth = p.depth;
  Index tap = 0;
  do {
    const float* a[kRows];
    find_runs(p, tap, row, Form::kScattered ? 0 : depth, a);
    const int32_t* offsets = Form::kScattered ? p.a_offsets + depth : nullptr;
    const auto step = [&](Index k) {
      const Index at = Form::kScattered ? offsets[k] : k;
      Vec weights[kVectors];
      INLAY_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = load(b + v * kLanes);
      INLAY_UNROLL for (int r = 0; r < kRows; ++r) {
        INLAY_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
            Form::accumulate(a[r] + at, weights[v], sums[r][v]);
      }
      b += kWidth;
    };
    Index k = -depth;
    for (; k <= -kStepsPerRound; k += kStepsPerRound) {
      prefetch_far(upcoming);
      upcoming = offset_address(upcoming, upcoming_step);
      INLAY_UNROLL for (int i = 0; i < kStepsPerRound; ++i) step(k + i);
    }
    for (; k < 0; ++k) step(k);
  } while (++tap < p.taps);
  finish_tile(p, row, sums);
}

template <class Form, int kVectors, int kRows = tile_rows(kVectors)>
INLAY_INLINE void tile_of_height(Index rows, const GemmPanel& p, Index row, const void* upcoming, Index step) {
  if (rows == kRows) return tile<Form, kRows, kVectors>(p, row, upcoming, step);
  if constexpr (kRows > 1) tile_of_height<Form, kVectors, kRows - 1>(rows, p, row, upcoming, step);
}

// Rows are shared out evenly, because a tile of one or two cannot keep the multipliers busy.
template <class Form, int kVectors>
void all_tiles(const GemmPanel& p) {
  const auto rows = static_cast<uint32_t>(p.rows);
  const uint32_t tiles = (rows + tile_rows(kVectors) - 1) / tile_rows(kVectors);
  const uint32_t height = rows / tiles;
  const uint32_t taller = rows % tiles;
  // Each round asks for the next piece of the upcoming weights, so that they arrive evenly.
  const Index rounds = p.taps * (p.depth / kStepsPerRound);
  const auto bytes_per_round = static_cast<float>(p.upcoming_bytes) / static_cast<float>(larger(rounds * tiles, 1));
  const Index step = bytes_per_round < kCacheLine ? static_cast<Index>(bytes_per_round + 0.99F) : kCacheLine;
  const void* upcoming = step > 0 ? p.upcoming : p.b;
  Index row = 0;
  for (uint32_t t = 0; t < tiles; ++t) {
    const Index count = height + (t < taller ? 1 : 0);
    tile_of_height<Form, kVectors>(count, p, row, offset_address(upcoming, t * rounds * step), step);
    row += count;
  }
}

template <class Form, int kVectors>
void single_row(const GemmPanel& p) {
  constexpr int kChains = (kRegisters == 8 ? 4 : 8) / kVectors;
  constexpr Index kWidth = kVectors * kLanes;
  Vec chains[kChains][kVectors];
  INLAY_UNROLL for (int chain = 0; chain < kChains; ++chain) {
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) chains[chain][v] = splat(0);
  }
  const float* b = p.b;
  const auto step = [&](int chain, const float* element) {
    // The hardware's own prefetching stops at the end of each page.
    prefetch_far(offset_address(b, kPage));
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
      chains[chain][v] = Form::accumulate(element, load(b + v * kLanes), chains[chain][v]);
    }
    b += kWidth;
  };
  for (Index tap = 0; tap < p.taps; ++tap) {
    const float* runs[1];
    find_runs(p, tap, 0, 0, runs);
    const float* a = runs[0];
    Index k = 0;
    for (; k + kChains <= p.depth; k += kChains) {
      INLAY_UNROLL for (int chain = 0; chain < kChains; ++chain) step(chain, a + k + chain);
    }
    for (; k < p.depth; ++k) step(0, a + k);
  }
  Vec sums[1][kVectors];
  INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
    sums[0][v] = bias_vector<kVectors>(p, v);
    INLAY_UNROLL for (int chain = 0; chain < kChains; ++chain) sums[0][v] = sums[0][v] + chains[chain][v];
  }
  finish_tile(p, 0, sums);
}

template <class Form, bool kSingleRow, int kVectors = kPanelVectors>
INLAY_INLINE void multiply(const GemmPanel& p) {
  if constexpr (kVectors > 1) {
    if (p.columns <= (kVectors - 1) * kLanes) return multiply<Form, kSingleRow, kVectors - 1>(p);
  }
  if constexpr (kSingleRow) {
    single_row<Form, kVectors>(p);
  } else if (p.rows > 0) {
    all_tiles<Form, kVectors>(p);
  }
}

}  // namespace inlay::INLAY_ISA::tiles
