// What the operators that rank and suppress boxes share.
#pragma once

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "ops/numbers.h"

namespace inlay {

// Unsigned keys in the same order as the numbers, so that one sort serves every type.
template <class T>
uint64_t order_key(T value) {
  constexpr uint64_t kTop = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (is_nan(value)) return ~uint64_t{0};
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0);  // -0 becomes 0
    return (bits & kTop) != 0 ? ~bits : bits | kTop;
  } else {
    return widened(value) ^ (std::is_signed_v<T> ? kTop : 0);
  }
}

struct Candidate {
  uint64_t key;
  int64_t place;

  // Best first.
  bool operator<(const Candidate& other) const { return key != other.key ? key > other.key : place < other.place; }
};

// At least the first `wanted` come out in order.
inline void sort_best(Candidate* candidates, int64_t count, int64_t wanted) {
  if (wanted < count / 8) return std::partial_sort(candidates, candidates + wanted, candidates + count);
  std::sort(candidates, candidates + count);
}

inline float within(float x, float most) { return std::max(0.0F, std::min(most, x)); }

// One whose corners are the wrong way round overlaps nothing.
struct Box {
  float low[2];
  float high[2];

  // From two corners, or from a centre and a size.
  static Box of(const float* numbers, bool centred = false) {
    if (!centred) return {{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
    return {{numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2},
            {numbers[0] + numbers[2] / 2, numbers[1] + numbers[3] / 2}};
  }
  Box ordered() const {
    return {{std::min(low[0], high[0]), std::min(low[1], high[1])},
            {std::max(low[0], high[0]), std::max(low[1], high[1])}};
  }
  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  // Intersection over union.
  float overlap(const Box& other) const {
    float shared = 1;
    for (const int axis : {0, 1})
      shared *= std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }
};

// Greedy suppression of sorted candidates, by hides(better place, worse place). Moves at most `most` survivors to the
// front, and counts them. It may throw, so it is not for a task on the pool.
template <class Hides>
int64_t keep_unhidden(const Parallel& parallel, Candidate* candidates, int64_t count, int64_t most,
                      const Hides& hides) {
  int64_t kept = 0;
  for (int64_t i = 0; i < count && kept < most; ++i) {
    parallel.throw_if_cancelled();
    const Candidate next = candidates[i];
    const auto hides_next = [&](const Candidate& better) { return hides(better.place, next.place); };
    if (std::none_of(candidates, candidates + kept, hides_next)) candidates[kept++] = next;
  }
  return kept;
}

}  // namespace inlay
