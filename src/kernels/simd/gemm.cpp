// Matrix products of float32.
#include "kernels/simd/tiles.h"

namespace inlay::INLAY_ISA {

void gemm(const GemmPanel& panel) { tiles::multiply<tiles::Dense, false>(panel); }

void gemv(const GemmPanel& panel) { tiles::multiply<tiles::Dense, true>(panel); }

void gemm_scattered(const GemmPanel& panel) { tiles::multiply<tiles::Scattered, false, kScatteredVectors>(panel); }

int64_t exercise_multipliers(int64_t rounds, float* sink) {
  constexpr int kChains = kRegisters - 2;
  const Vec factor = splat(*sink);
  Vec sums[kChains];
  INLAY_UNROLL for (int i = 0; i < kChains; ++i) sums[i] = splat(static_cast<float>(i));
  for (int64_t round = 0; round < rounds; ++round) {
    INLAY_UNROLL for (Vec& sum : sums) sum = multiply_add(sum, factor, factor);
  }
  INLAY_UNROLL for (int i = 1; i < kChains; ++i) sums[0] = sums[0] + sums[i];
  *sink = first_lane(sum_of_lanes(sums[0]));
  return rounds * kChains * kLanes;
}

}  // namespace inlay::INLAY_ISA
