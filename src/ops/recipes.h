// Short compositions of IR operators that readers share.
#pragma once

#include "ops/builder.h"
#include "ops/reduce.h"

namespace inlay {

// The tuned operator for float32, and the plain one otherwise.
ValueId matmul(Builder& b, ValueId left, ValueId right);
// With the last two axes of `right` swapped.
ValueId matmul_transposed(Builder& b, ValueId left, ValueId right);
ValueId swap_last_axes(Builder& b, ValueId x);

// numpy's einsum, such as "abc,cd->abd". Operands are multiplied from left to right.
ValueId einsum(Builder& b, std::string_view equation, const ValueIds& operands);

// Like b.transpose and b.reshape, but large constants stay in their file until they are packed. Reading one recurses
// into the constant that it came from, so a file must not be able to make long chains of these.
ValueId transposed_weights(Builder& b, ValueId weights, const Permutation& order);
ValueId reshaped_weights(Builder& b, ValueId weights, const Shape& shape);

// These throw for an axis that no tensor has, and for an absurd number of outputs.
int64_t checked_axis(int64_t axis);
size_t checked_parts(int64_t count);

// Into equal parts, whose length may be given.
ValueIds split(Builder& b, ValueId x, int64_t axis, int64_t count, int64_t length = kUnknownDim);

// x itself, which from here on is known to have this rank.
ValueId of_rank(Builder& b, ValueId x, int rank);
ValueId as_scalar(Builder& b, ValueId x);
// Scalars: element i of a list, and an int64.
ValueId element_of(Builder& b, ValueId list, int64_t i);
ValueId element_count(Builder& b, ValueId x);
// Makes one axis of `count` neighbours, even of none.
ValueId merge_axes(Builder& b, ValueId x, int64_t first, int64_t count);

// `axes` may be kNoValue, for all of them.
ValueId reduce(Builder& b, Reduction reduction, ValueId x, ValueId axes, bool keep_dims = true);

// The axes of x from `first` on, whether or not its rank is known.
ValueId axes_from(Builder& b, ValueId x, int64_t first);

// Reshapes a vector so that it broadcasts along one axis of x.
ValueId along_axis(Builder& b, ValueId vector, ValueId x, int64_t axis);

// x * scale + shift, with one scale and shift per index of axis 1.
ValueId scale_channels(Builder& b, ValueId x, ValueId scale, ValueId shift);

// Between [N, C, ...] and [N, ..., C], for this many spatial dimensions.
ValueId to_channels_last(Builder& b, ValueId x, int dimensions);
ValueId to_channels_first(Builder& b, ValueId x, int dimensions);

// Inserts an axis of length `count`, and is true where the index along it equals `places`.
ValueId one_hot(Builder& b, ValueId places, ValueId count, int64_t axis);

ValueId full_like(Builder& b, ValueId x, ValueId scalar);
ValueId logical_not(Builder& b, ValueId x);
ValueId bitwise_not(Builder& b, ValueId x);
ValueId not_a_number(Builder& b, ValueId x);
// A cast. To a 16-bit float it rounds as it should, and then goes on in float32 like every other such value.
ValueId stored_as(Builder& b, ValueId x, DType type);

// These are for any type of number.
ValueId absolute(Builder& b, ValueId x);
ValueId negate(Builder& b, ValueId x);
ValueId sign(Builder& b, ValueId x);
ValueId square(Builder& b, ValueId x);
ValueId relu(Builder& b, ValueId x);
ValueId power(Builder& b, ValueId base, ValueId exponent);
// Each bound is a scalar or kNoValue.
ValueId clipped(Builder& b, ValueId x, ValueId low, ValueId high);
// Integers go through double precision.
ValueId math(Builder& b, ValueId x, MathOp::Function function);
// erfc, by the address that the passes know.
double complementary_erf(double x);

ValueId softmax_along(Builder& b, ValueId x, int64_t axis, bool logarithm);

// The reduced axes are kept. Unless `centred`, there is no mean and the deviation is x.
struct Moments {
  ValueId mean;
  ValueId deviation;
  ValueId variance;
};

Moments moments(Builder& b, ValueId x, ValueId axes, bool centred = true);

// x / (bias + alpha * sum of squares)^beta for x of [N, C, ...], the sum being over `size` channels around each.
ValueId response_norm(Builder& b, ValueId x, int64_t size, float alpha, float bias, float beta);

}  // namespace inlay
