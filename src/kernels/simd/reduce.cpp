// Reductions, and what is built on them: softmax and normalisation.
#include "kernels/simd/functions.h"
#include "kernels/simd/vec_math.h"

namespace inlay::INLAY_ISA {
namespace {

// Sums are taken in blocks of this many terms, so that a long one is not rounded once per term at its full size.
constexpr Index kBlockTerms = 128;

template <Fold kFold>
struct Folder {
  static INLAY_INLINE Vec identity() {
    return splat(kFold == Fold::kSum ? 0 : kFold == Fold::kMax ? -kInfinity : kInfinity);
  }
  INLAY_INLINE Vec operator()(Vec a, Vec b) const {
    return kFold == Fold::kSum ? a + b : kFold == Fold::kMax ? max_or_nan(a, b) : min_or_nan(a, b);
  }
};

// Softmax needs no care for NaN here: it spreads through the sum.
struct PlainMax {
  static INLAY_INLINE Vec identity() { return splat(-kInfinity); }
  INLAY_INLINE Vec operator()(Vec a, Vec b) const { return max(a, b); }
};

// Folds term(offset, lanes) over a row, and gives the result in every lane.
template <class Op, class Term>
INLAY_INLINE Vec fold_terms(Index length, const Term& term) {
  const Op op;
  Vec total = Op::identity();
  Index i = 0;
  while (i + 2 * kLanes <= length) {
    Vec even = Op::identity();
    Vec odd = Op::identity();
    for (const Index end = smaller(length, i + 2 * kLanes * kBlockTerms); i + 2 * kLanes <= end; i += 2 * kLanes) {
      even = op(even, term(i, Whole{}));
      odd = op(odd, term(i + kLanes, Whole{}));
    }
    total = op(total, op(even, odd));
  }
  for (; i < length; i += kLanes) {
    const Part lanes = first_lanes(smaller(kLanes, length - i));
    total = op(total, keep(lanes, term(i, lanes), Op::identity()));
  }
  return fold_lanes(total, op);
}

using Sum = Folder<Fold::kSum>;

// The largest element's own term of 1 would swallow the others, and with them all the digits of its logarithm.
INLAY_INLINE Vec unless_top(Vec shifted, Vec power) { return select(equal(shifted, splat(0)), splat(0), power); }
INLAY_INLINE Vec if_top(Vec shifted) { return select(equal(shifted, splat(0)), splat(1), splat(0)); }
INLAY_INLINE Vec log_of_one_plus(Vec x) {
  const Vec rounded = x + splat(1);
  return select(equal(rounded, splat(1)), x, log(rounded) * (x / (rounded - splat(1))));
}

template <Fold kFold>
void fold_each_row(const float* input, Index rows, Index length, float scale, float* output) {
  for (Index row = 0; row < rows; ++row, input += length) {
    const Vec result = fold_terms<Folder<kFold>>(length, [=](Index i, auto lanes) { return load(input + i, lanes); });
    output[row] = first_lane(kFold == Fold::kSum ? result * splat(scale) : result);
  }
}

template <Fold kFold, int kVectors, class Lanes>
INLAY_INLINE void fold_down(const float* input, Index length, Index stride, float scale, float* output, Lanes lanes) {
  const Folder<kFold> op;
  Vec totals[kVectors];
  INLAY_UNROLL for (Vec& total : totals) total = op.identity();
  for (Index first = 0; first < length; first += kBlockTerms) {
    Vec block[kVectors];
    INLAY_UNROLL for (Vec& part : block) part = op.identity();
    for (Index row = first; row < smaller(length, first + kBlockTerms); ++row) {
      INLAY_UNROLL for (int v = 0; v < kVectors; ++v) block[v] =
          op(block[v], load(input + row * stride + v * kLanes, lanes));
    }
    INLAY_UNROLL for (int v = 0; v < kVectors; ++v) totals[v] = op(totals[v], block[v]);
  }
  INLAY_UNROLL for (int v = 0; v < kVectors; ++v) {
    store(output + v * kLanes, kFold == Fold::kSum ? totals[v] * splat(scale) : totals[v], lanes);
  }
}

template <Fold kFold>
void fold_each_column(const float* input, Index length, Index stride, Index columns, float scale, float* output) {
  constexpr int kVectors = 4;
  Index done = 0;
  for (; done + kVectors * kLanes <= columns; done += kVectors * kLanes) {
    fold_down<kFold, kVectors>(input + done, length, stride, scale, output + done, Whole{});
  }
  for_each_vector(columns - done, [=](Index i, auto lanes) {
    fold_down<kFold, 1>(input + done + i, length, stride, scale, output + done + i, lanes);
  });
}

}  // namespace

void fold_rows(Fold fold, const float* input, int64_t rows, int64_t length, float scale, float* output) {
  if (fold == Fold::kSum) return fold_each_row<Fold::kSum>(input, rows, length, scale, output);
  if (fold == Fold::kMax) return fold_each_row<Fold::kMax>(input, rows, length, scale, output);
  fold_each_row<Fold::kMin>(input, rows, length, scale, output);
}

void fold_columns(Fold fold, const float* input, int64_t length, int64_t stride, int64_t columns, float scale,
                  float* output) {
  if (fold == Fold::kSum) return fold_each_column<Fold::kSum>(input, length, stride, columns, scale, output);
  if (fold == Fold::kMax) return fold_each_column<Fold::kMax>(input, length, stride, columns, scale, output);
  fold_each_column<Fold::kMin>(input, length, stride, columns, scale, output);
}

// e^(x - top) / sum, where top is the row's largest, so that nothing overflows. Each stage covers a few rows before the
// next begins: a short row's stage is mostly latency, which the neighbouring rows then hide.
void softmax_rows(const SoftmaxRows& job) {
  constexpr Index kTogether = 8;
  const Index length = job.length;
  if (length == 0) return;
  const Vec scale = splat(job.scale);
  for (Index first = 0; first < job.rows; first += kTogether) {
    const Index rows = smaller(kTogether, job.rows - first);
    float tops[kTogether];
    float sums[kTogether];
    for (Index r = 0; r < rows; ++r) {
      const float* input = job.input + (first + r) * job.stride;
      float* output = job.output + (first + r) * job.stride;
      const float* mask = job.mask.data != nullptr ? job.mask.data + (first + r) * job.mask.row_stride : nullptr;
      const bool mask_varies = mask != nullptr && !job.mask.repeats;
      const Vec row_mask = splat(mask != nullptr ? *mask : 0);
      tops[r] = first_lane(fold_terms<PlainMax>(length, [=](Index i, auto lanes) {
        const Vec x = multiply_add(load(input + i, lanes), scale, mask_varies ? load(mask + i, lanes) : row_mask);
        store(output + i, x, lanes);
        return x;
      }));
    }
    for (Index r = 0; r < rows; ++r) {
      float* output = job.output + (first + r) * job.stride;
      const Vec top = splat(tops[r]);
      const bool logarithm = job.logarithm;
      sums[r] = first_lane(fold_terms<Sum>(length, [=](Index i, auto lanes) {
        const Vec shifted = load(output + i, lanes) - top;
        const Vec power = exp(shifted);
        store(output + i, logarithm ? shifted : power, lanes);
        return logarithm ? unless_top(shifted, power) : power;
      }));
      if (!logarithm) continue;
      const Vec ties = fold_terms<Sum>(length, [=](Index i, auto lanes) { return if_top(load(output + i, lanes)); });
      sums[r] += first_lane(ties) - 1;
    }
    for (Index r = 0; r < rows; ++r) {
      float* output = job.output + (first + r) * job.stride;
      const Vec factor = splat(job.logarithm ? 1 : 1 / sums[r]);
      const Vec offset = job.logarithm ? splat(0) - log_of_one_plus(splat(sums[r])) : splat(0);
      for_each_vector(length, [=](Index i, auto lanes) {
        store(output + i, multiply_add(load(output + i, lanes), factor, offset), lanes);
      });
    }
  }
}

void softmax_columns(const float* input, float* output, int64_t length, int64_t stride, int64_t columns,
                     bool logarithm) {
  for_each_vector(columns, [=](Index column, auto lanes) {
    const Index end = column + length * stride;
    Vec top = splat(-kInfinity);
    for (Index i = column; i < end; i += stride) top = max(top, load(input + i, lanes));
    Vec sum = splat(0);
    Vec ties = splat(-1);
    for (Index i = column; i < end; i += stride) {
      const Vec shifted = load(input + i, lanes) - top;
      const Vec power = exp(shifted);
      store(output + i, logarithm ? shifted : power, lanes);
      sum = sum + (logarithm ? unless_top(shifted, power) : power);
      ties = ties + if_top(shifted);
    }
    const Vec factor = logarithm ? splat(1) : splat(1) / sum;
    const Vec offset = logarithm ? splat(0) - log_of_one_plus(sum + ties) : splat(0);
    for (Index i = column; i < end; i += stride)
      store(output + i, multiply_add(load(output + i, lanes), factor, offset), lanes);
  });
}

// Two passes, because the mean of squares less the squared mean cancels badly when the mean is large.
void normalize_rows(const NormalizeRows& job) {
  const Index length = job.length;
  const Vec count = splat(static_cast<float>(length));
  const float* gain = job.gain;
  const float* shift = job.shift;
  for (Index row = 0; row < job.rows; ++row) {
    const float* input = job.input + row * length;
    float* output = job.output + row * length;
    const auto element = [=](Index i, auto lanes) { return load(input + i, lanes); };
    const Vec mean = job.centred ? fold_terms<Sum>(length, element) / count : splat(0);
    const Vec squares = fold_terms<Sum>(length, [=](Index i, auto lanes) {
      const Vec deviation = element(i, lanes) - mean;
      return deviation * deviation;
    });
    const Vec factor = splat(1) / square_root(squares / count + splat(job.epsilon));
    for_each_vector(length, [=](Index i, auto lanes) {
      Vec x = (element(i, lanes) - mean) * factor;
      if (gain != nullptr) x = x * load(gain + i, lanes);
      if (shift != nullptr) x = x + load(shift + i, lanes);
      store(output + i, x, lanes);
    });
  }
}

}  // namespace inlay::INLAY_ISA
