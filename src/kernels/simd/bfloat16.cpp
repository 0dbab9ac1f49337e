// Matrix products of bfloat16, on the tiles of float32: one instruction multiplies both numbers of each word.
#include <string.h>  // NOLINT(modernize-deprecated-headers): the C functions, not the standard library's inline ones

#include "kernels/simd/tiles.h"

namespace inlay::INLAY_ISA {
namespace {

INLAY_INLINE uint32_t word_at(const float* from) {
  uint32_t word = 0;
  memcpy(&word, from, sizeof(word));
  return word;
}

#ifdef INLAY_ISA_AVX512

struct Pairs {
  static constexpr bool kScattered = false;
  static INLAY_INLINE Vec accumulate(const float* a, Vec b, Vec sums) {
    const __m512i pairs = _mm512_set1_epi32(static_cast<int32_t>(word_at(a)));
    return {_mm512_dpbf16_ps(sums.v, (__m512bh)pairs, (__m512bh)_mm512_castps_si512(b.v))};
  }
};

void round_to_pairs(const float* input, float* pairs, int64_t pair_count) {
  for (Index i = 0; i < pair_count; i += kLanes / 2) {
    const Index count = smaller(kLanes / 2, pair_count - i);
    const __m256bh rounded = _mm512_cvtneps_pbh(load(input + 2 * i, first_lanes(2 * count)).v);
    _mm256_mask_storeu_epi32(pairs + i, static_cast<__mmask8>(first_lanes(count).lanes), (__m256i)rounded);
  }
}

#else

float number_of(uint32_t word) {
  float number = 0;
  memcpy(&number, &word, sizeof(number));
  return number;
}

struct Pairs {
  static constexpr bool kScattered = false;
  static Vec accumulate(const float* a, Vec b, Vec sums) {
    return by_lane([&](int i) {
      const uint32_t x = word_at(a);
      const uint32_t y = word_at(b.v + i);
      return sums.v[i] + number_of(x & 0xFFFF0000U) * number_of(y & 0xFFFF0000U) +
             number_of(x << 16) * number_of(y << 16);
    });
  }
};

void round_to_pairs(const float* input, float* pairs, int64_t pair_count) {
  const auto rounded = [](uint32_t x) {
    return (x & 0x7FFFFFFFU) > 0x7F800000U ? x >> 16 | 0x40U : (x + 0x7FFFU + (x >> 16 & 1U)) >> 16;
  };
  for (Index i = 0; i < pair_count; ++i) {
    const uint32_t word = rounded(word_at(input + 2 * i)) | rounded(word_at(input + 2 * i + 1)) << 16;
    memcpy(pairs + i, &word, sizeof(word));
  }
}

#endif

void gemm_of_pairs(const GemmPanel& panel) { tiles::multiply<Pairs, false>(panel); }
void gemv_of_pairs(const GemmPanel& panel) { tiles::multiply<Pairs, true>(panel); }

}  // namespace

constinit const Bfloat16Kernels kBfloat16Kernels = {round_to_pairs, gemm_of_pairs, gemv_of_pairs};

}  // namespace inlay::INLAY_ISA
