// The vector type that every kernel is written over. The build compiles this folder once per instruction set, with
// INLAY_ISA naming the namespace, so that the linker cannot merge a wide inline function into baseline code. For the
// same reason nothing here may call an inline function of the standard library.
#pragma once

#include "kernels/kernels.h"

#if defined(_MSC_VER) && !defined(__clang__)
#define INLAY_INLINE __forceinline
#define INLAY_UNROLL
#else
#define INLAY_INLINE inline __attribute__((always_inline))
#define INLAY_UNROLL _Pragma("GCC unroll 32")
#endif

#if defined(INLAY_ISA_AVX512)
#define INLAY_ISA avx512
#include "kernels/simd/vec_avx512.h"
#elif defined(INLAY_ISA_AVX2)
#define INLAY_ISA avx2
#include "kernels/simd/vec_avx2.h"
#elif defined(INLAY_ISA_NEON)
#define INLAY_ISA neon
#include "kernels/simd/vec_neon.h"
#elif defined(INLAY_ISA_PORTABLE)
#define INLAY_ISA portable
#include "kernels/simd/vec_portable.h"
#else
#define INLAY_ISA sse2
#include "kernels/simd/vec_sse2.h"
#endif

// Each of those headers provides:
//   kLanes, kRegisters, Vec, Mask, and Part, which stands for a vector's first n lanes
//   splat, load, store, first_lanes(n), load(p, part) with zeros elsewhere, store(p, v, part), keep(part, v, others)
//   + - * /, multiply_add, square_root, absolute, less, equal, select, round_nearest
//   max and min, which give their second argument if either is NaN
//   times_power_of_two(x, n) for whole n in [-160, 160]; exponent_of and mantissa_of a positive normal number
//   fold_lanes(v, op), which leaves the result in every lane; first_lane; prefetch_near and prefetch_far

namespace inlay::INLAY_ISA {

// Lengths and offsets within one call, which fit the machine's word.
using Index = intptr_t;

constexpr float kInfinity = __builtin_huge_valf();

INLAY_INLINE Index smaller(Index a, Index b) { return a < b ? a : b; }
INLAY_INLINE Index larger(Index a, Index b) { return a > b ? a : b; }

// Stands where a Part would, for all lanes.
struct Whole {};
INLAY_INLINE Vec load(const float* from, Whole) { return load(from); }
INLAY_INLINE void store(float* to, Vec v, Whole) { store(to, v); }
INLAY_INLINE Vec keep(Whole, Vec v, Vec) { return v; }

// Calls body(offset, lanes) over `length` elements, with Whole and then at most once with a Part.
template <class Body>
INLAY_INLINE void for_each_vector(Index length, const Body& body) {
  Index i = 0;
  for (; i + kLanes <= length; i += kLanes) body(i, Whole{});
  if (i < length) body(i, first_lanes(length - i));
}

// For a value with several uses. Otherwise GCC loads it again in each.
INLAY_INLINE Vec in_register(Vec x) {
#if defined(__GNUC__) && (defined(INLAY_ISA_AVX2) || defined(INLAY_ISA_AVX512))
  __asm__("" : "+v"(x.v));
#endif
  return x;
}

INLAY_INLINE Vec clamp(Vec x, Vec low, Vec high) { return min(high, max(low, x)); }
INLAY_INLINE Vec max_or_nan(Vec a, Vec b) { return select(equal(a, a), max(a, b), a); }
INLAY_INLINE Vec min_or_nan(Vec a, Vec b) { return select(equal(a, a), min(a, b), a); }
INLAY_INLINE Vec sum_of_lanes(Vec v) {
  return fold_lanes(v, [](Vec a, Vec b) { return a + b; });
}

}  // namespace inlay::INLAY_ISA
