// Vectors of int32, as wide as Vec. Each instruction set provides:
//   kPerWord, Ints, splat_int, load_ints, store_ints; + - * and &, which wrap around; shift_right, which brings in
//   zeros add_products(sums, a, b) over the numbers within each word, as IntegerPanel describes them to_reals and
//   to_ints, which rounds to even; load_bytes, and store_bytes for lanes from 0 to 255 where kPerWord is 2, widen_bytes
//   for 2 * kLanes of them
#pragma once

#include <string.h>  // NOLINT(modernize-deprecated-headers): the C functions, not the standard library's inline ones

#include "kernels/simd/vec.h"

namespace inlay::INLAY_ISA {

#if defined(INLAY_ISA_AVX512)

constexpr int kPerWord = 4;
struct Ints {
  __m512i v;
};
INLAY_INLINE Ints splat_int(int32_t x) { return {_mm512_set1_epi32(x)}; }
INLAY_INLINE Ints load_ints(const int32_t* from) { return {_mm512_loadu_si512(from)}; }
INLAY_INLINE void store_ints(int32_t* to, Ints a) { _mm512_storeu_si512(to, a.v); }
INLAY_INLINE Ints operator+(Ints a, Ints b) { return {_mm512_add_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator-(Ints a, Ints b) { return {_mm512_sub_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator*(Ints a, Ints b) { return {_mm512_mullo_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator&(Ints a, Ints b) { return {_mm512_and_si512(a.v, b.v)}; }
INLAY_INLINE Ints shift_right(Ints a, int bits) { return {_mm512_srl_epi32(a.v, _mm_cvtsi32_si128(bits))}; }
INLAY_INLINE Ints add_products(Ints sums, Ints a, Ints b) { return {_mm512_dpbusd_epi32(sums.v, a.v, b.v)}; }
INLAY_INLINE Vec to_reals(Ints a) { return {_mm512_cvtepi32_ps(a.v)}; }
INLAY_INLINE Ints to_ints(Vec a) { return {_mm512_cvtps_epi32(a.v)}; }
INLAY_INLINE Ints load_bytes(const uint8_t* from) {
  return {_mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))};
}
INLAY_INLINE void store_bytes(uint8_t* to, Ints a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(a.v));
}

#elif defined(INLAY_ISA_AVX2)

// The instruction for bytes would saturate its sums of two products.
constexpr int kPerWord = 2;
struct Ints {
  __m256i v;
};
INLAY_INLINE Ints splat_int(int32_t x) { return {_mm256_set1_epi32(x)}; }
INLAY_INLINE Ints load_ints(const int32_t* from) {
  return {_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))};
}
INLAY_INLINE void store_ints(int32_t* to, Ints a) { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), a.v); }
INLAY_INLINE Ints operator+(Ints a, Ints b) { return {_mm256_add_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator-(Ints a, Ints b) { return {_mm256_sub_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator*(Ints a, Ints b) { return {_mm256_mullo_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator&(Ints a, Ints b) { return {_mm256_and_si256(a.v, b.v)}; }
INLAY_INLINE Ints shift_right(Ints a, int bits) { return {_mm256_srlv_epi32(a.v, _mm256_set1_epi32(bits))}; }
INLAY_INLINE Ints add_products(Ints sums, Ints a, Ints b) {
  sums = sums + Ints{_mm256_madd_epi16(a.v, b.v)};
#ifdef __GNUC__
  // Otherwise GCC regroups the additions of an unrolled loop, and runs out of registers.
  __asm__("" : "+x"(sums.v));
#endif
  return sums;
}
INLAY_INLINE Vec to_reals(Ints a) { return {_mm256_cvtepi32_ps(a.v)}; }
INLAY_INLINE Ints to_ints(Vec a) { return {_mm256_cvtps_epi32(a.v)}; }
INLAY_INLINE Ints load_bytes(const uint8_t* from) {
  return {_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)))};
}
INLAY_INLINE void store_bytes(uint8_t* to, Ints a) {
  const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(a.v), _mm256_extracti128_si256(a.v, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
}
INLAY_INLINE Ints widen_bytes(const uint8_t* from) {
  return {_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))};
}

#elif defined(INLAY_ISA_NEON)

// Products of bytes are an optional part of the architecture.
constexpr int kPerWord = 2;
struct Ints {
  uint32x4_t v;
};
INLAY_INLINE Ints splat_int(int32_t x) { return {vdupq_n_u32(static_cast<uint32_t>(x))}; }
INLAY_INLINE Ints load_ints(const int32_t* from) { return {vreinterpretq_u32_s32(vld1q_s32(from))}; }
INLAY_INLINE void store_ints(int32_t* to, Ints a) { vst1q_s32(to, vreinterpretq_s32_u32(a.v)); }
INLAY_INLINE Ints operator+(Ints a, Ints b) { return {vaddq_u32(a.v, b.v)}; }
INLAY_INLINE Ints operator-(Ints a, Ints b) { return {vsubq_u32(a.v, b.v)}; }
INLAY_INLINE Ints operator*(Ints a, Ints b) { return {vmulq_u32(a.v, b.v)}; }
INLAY_INLINE Ints operator&(Ints a, Ints b) { return {vandq_u32(a.v, b.v)}; }
INLAY_INLINE Ints shift_right(Ints a, int bits) { return {vshlq_u32(a.v, vdupq_n_s32(-bits))}; }
INLAY_INLINE Ints add_products(Ints sums, Ints a, Ints b) {
  const int16x8_t x = vreinterpretq_s16_u32(a.v);
  const int16x8_t y = vreinterpretq_s16_u32(b.v);
  return sums +
         Ints{vreinterpretq_u32_s32(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)))};
}
INLAY_INLINE Vec to_reals(Ints a) { return {vcvtq_f32_s32(vreinterpretq_s32_u32(a.v))}; }
INLAY_INLINE Ints to_ints(Vec a) { return {vreinterpretq_u32_s32(vcvtnq_s32_f32(a.v))}; }
INLAY_INLINE Ints load_bytes(const uint8_t* from) {
  uint32_t word = 0;
  memcpy(&word, from, sizeof(word));
  return {vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(word)))))};
}
INLAY_INLINE void store_bytes(uint8_t* to, Ints a) {
  const uint16x4_t shorts = vmovn_u32(a.v);
  const uint32_t word = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(shorts, shorts))), 0);
  memcpy(to, &word, sizeof(word));
}
INLAY_INLINE Ints widen_bytes(const uint8_t* from) { return {vreinterpretq_u32_u16(vmovl_u8(vld1_u8(from)))}; }

#elif defined(INLAY_ISA_PORTABLE)

constexpr int kPerWord = 4;
struct Ints {
  uint32_t v[kLanes];
};
template <class Lane>
Ints ints_by_lane(const Lane& lane) {
  Ints result;
  for (int i = 0; i < kLanes; ++i) result.v[i] = static_cast<uint32_t>(lane(i));
  return result;
}
#define INLAY_LANES(expression) ints_by_lane([&]([[maybe_unused]] int i) { return expression; })
inline Ints splat_int(int32_t x) { return INLAY_LANES(x); }
inline Ints load_ints(const int32_t* from) { return INLAY_LANES(from[i]); }
inline void store_ints(int32_t* to, Ints a) { memcpy(to, a.v, sizeof(a.v)); }
inline Ints operator+(Ints a, Ints b) { return INLAY_LANES(a.v[i] + b.v[i]); }
inline Ints operator-(Ints a, Ints b) { return INLAY_LANES(a.v[i] - b.v[i]); }
inline Ints operator*(Ints a, Ints b) { return INLAY_LANES(a.v[i] * b.v[i]); }
inline Ints operator&(Ints a, Ints b) { return INLAY_LANES(a.v[i] & b.v[i]); }
inline Ints shift_right(Ints a, int bits) { return INLAY_LANES(a.v[i] >> bits); }
inline Ints add_products(Ints sums, Ints a, Ints b) {
  for (int bit = 0; bit < 32; bit += 8)
    sums = sums + INLAY_LANES(static_cast<uint8_t>(a.v[i] >> bit) * static_cast<int8_t>(b.v[i] >> bit));
  return sums;
}
inline Vec to_reals(Ints a) {
  return by_lane([&](int i) { return static_cast<int32_t>(a.v[i]); });
}
inline Ints to_ints(Vec a) { return INLAY_LANES(lrintf(a.v[i])); }
inline Ints load_bytes(const uint8_t* from) { return INLAY_LANES(from[i]); }
inline void store_bytes(uint8_t* to, Ints a) {
  for (int i = 0; i < kLanes; ++i) to[i] = static_cast<uint8_t>(a.v[i]);
}
#undef INLAY_LANES

#else

constexpr int kPerWord = 2;
struct Ints {
  __m128i v;
};
INLAY_INLINE Ints splat_int(int32_t x) { return {_mm_set1_epi32(x)}; }
INLAY_INLINE Ints load_ints(const int32_t* from) { return {_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))}; }
INLAY_INLINE void store_ints(int32_t* to, Ints a) { _mm_storeu_si128(reinterpret_cast<__m128i*>(to), a.v); }
INLAY_INLINE Ints operator+(Ints a, Ints b) { return {_mm_add_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator-(Ints a, Ints b) { return {_mm_sub_epi32(a.v, b.v)}; }
INLAY_INLINE Ints operator*(Ints a, Ints b) {
  const __m128i even = _mm_mul_epu32(a.v, b.v);
  const __m128i odd = _mm_mul_epu32(_mm_srli_si128(a.v, 4), _mm_srli_si128(b.v, 4));
  return {_mm_unpacklo_epi32(_mm_shuffle_epi32(even, 0x08), _mm_shuffle_epi32(odd, 0x08))};
}
INLAY_INLINE Ints operator&(Ints a, Ints b) { return {_mm_and_si128(a.v, b.v)}; }
INLAY_INLINE Ints shift_right(Ints a, int bits) { return {_mm_srl_epi32(a.v, _mm_cvtsi32_si128(bits))}; }
INLAY_INLINE Ints add_products(Ints sums, Ints a, Ints b) { return sums + Ints{_mm_madd_epi16(a.v, b.v)}; }
INLAY_INLINE Vec to_reals(Ints a) { return {_mm_cvtepi32_ps(a.v)}; }
INLAY_INLINE Ints to_ints(Vec a) { return {_mm_cvtps_epi32(a.v)}; }
INLAY_INLINE Ints load_bytes(const uint8_t* from) {
  int32_t word = 0;
  memcpy(&word, from, sizeof(word));
  return {_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(word), _mm_setzero_si128()), _mm_setzero_si128())};
}
INLAY_INLINE void store_bytes(uint8_t* to, Ints a) {
  const __m128i shorts = _mm_packs_epi32(a.v, a.v);
  const int32_t word = _mm_cvtsi128_si32(_mm_packus_epi16(shorts, shorts));
  memcpy(to, &word, sizeof(word));
}
INLAY_INLINE Ints widen_bytes(const uint8_t* from) {
  return {_mm_unpacklo_epi8(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)), _mm_setzero_si128())};
}

#endif

}  // namespace inlay::INLAY_ISA
