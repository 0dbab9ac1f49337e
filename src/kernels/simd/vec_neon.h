// See vec.h.
#pragma once

#include <arm_neon.h>

namespace inlay::neon {

constexpr int kLanes = 4;
constexpr int kRegisters = 32;

struct Vec {
  float32x4_t v;
};
struct Mask {
  uint32x4_t lanes;
};
struct Part {
  intptr_t count;  // at least 1
};

INLAY_INLINE Vec splat(float x) { return {vdupq_n_f32(x)}; }
INLAY_INLINE Vec load(const float* from) { return {vld1q_f32(from)}; }
INLAY_INLINE void store(float* to, Vec a) { vst1q_f32(to, a.v); }
INLAY_INLINE Part first_lanes(intptr_t count) { return {count}; }
inline Vec load(const float* from, Part part) {
  if (part.count == kLanes) return load(from);
  float32x4_t v = vld1q_lane_f32(from, vdupq_n_f32(0), 0);
  if (part.count > 1) v = vld1q_lane_f32(from + 1, v, 1);
  if (part.count > 2) v = vld1q_lane_f32(from + 2, v, 2);
  return {v};
}
inline void store(float* to, Vec a, Part part) {
  if (part.count == kLanes) return store(to, a);
  vst1q_lane_f32(to, a.v, 0);
  if (part.count > 1) vst1q_lane_f32(to + 1, a.v, 1);
  if (part.count > 2) vst1q_lane_f32(to + 2, a.v, 2);
}
INLAY_INLINE Vec select(Mask mask, Vec yes, Vec no) { return {vbslq_f32(mask.lanes, yes.v, no.v)}; }
INLAY_INLINE Vec keep(Part part, Vec a, Vec others) {
  return select({vcltq_s32(int32x4_t{0, 1, 2, 3}, vdupq_n_s32(static_cast<int32_t>(part.count)))}, a, others);
}

INLAY_INLINE Vec operator+(Vec a, Vec b) { return {vaddq_f32(a.v, b.v)}; }
INLAY_INLINE Vec operator-(Vec a, Vec b) { return {vsubq_f32(a.v, b.v)}; }
INLAY_INLINE Vec operator*(Vec a, Vec b) { return {vmulq_f32(a.v, b.v)}; }
INLAY_INLINE Vec operator/(Vec a, Vec b) { return {vdivq_f32(a.v, b.v)}; }
INLAY_INLINE Vec multiply_add(Vec a, Vec b, Vec c) { return {vfmaq_f32(c.v, a.v, b.v)}; }
INLAY_INLINE Vec square_root(Vec a) { return {vsqrtq_f32(a.v)}; }
INLAY_INLINE Vec absolute(Vec a) { return {vabsq_f32(a.v)}; }
INLAY_INLINE Mask less(Vec a, Vec b) { return {vcltq_f32(a.v, b.v)}; }
INLAY_INLINE Mask equal(Vec a, Vec b) { return {vceqq_f32(a.v, b.v)}; }
// NEON's own two treat NaN otherwise.
INLAY_INLINE Vec max(Vec a, Vec b) { return select(less(b, a), a, b); }
INLAY_INLINE Vec min(Vec a, Vec b) { return select(less(a, b), a, b); }
INLAY_INLINE Vec round_nearest(Vec a) { return {vrndnq_f32(a.v)}; }

// In two halves, because 2^n itself may be out of range.
INLAY_INLINE Vec times_power_of_two(Vec x, Vec n) {
  const auto power = [](int32x4_t exponent) {
    return Vec{vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(exponent, vdupq_n_s32(127)), 23))};
  };
  const int32x4_t whole = vcvtnq_s32_f32(n.v);
  const int32x4_t half = vshrq_n_s32(whole, 1);
  return x * power(half) * power(vsubq_s32(whole, half));
}
INLAY_INLINE Vec exponent_of(Vec a) {
  return Vec{vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(a.v), 23))} - splat(127);
}
INLAY_INLINE Vec mantissa_of(Vec a) { return select({vdupq_n_u32(0x007FFFFF)}, a, splat(1)); }

template <class Op>
INLAY_INLINE Vec fold_lanes(Vec a, const Op& op) {
  a = op(a, Vec{vextq_f32(a.v, a.v, 2)});
  return op(a, Vec{vrev64q_f32(a.v)});
}
INLAY_INLINE float first_lane(Vec a) { return vgetq_lane_f32(a.v, 0); }

INLAY_INLINE void prefetch_near(const void* at) { __builtin_prefetch(at, 0, 3); }
INLAY_INLINE void prefetch_far(const void* at) { __builtin_prefetch(at, 0, 2); }

}  // namespace inlay::neon
