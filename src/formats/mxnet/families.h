// The tables of MXNet's operators, by family, and what their converters share.
#pragma once

#include "formats/converters.h"
#include "formats/dag/call.h"
#include "ops/shape_rules.h"

namespace inlay::mxnet {

using dag::Call, dag::Operator;

std::span<const Operator> detection_operators();
std::span<const Operator> elementwise_operators();
std::span<const Operator> layer_operators();
std::span<const Operator> normalization_operators();
std::span<const Operator> product_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> reshaping_operators();
std::span<const Operator> sequence_operators();
std::span<const Operator> tensor_operators();

// False if the attribute is absent, None or an empty list.
bool is_given(const Call& call, std::string_view name);
std::optional<int64_t> optional_integer(const Call& call, std::string_view name);
// In double precision.
double number(const Call& call, std::string_view name, double fallback);
// A list with no None in it; empty unless it is given.
Shape int_list(const Call& call, std::string_view name);
// Exactly `count` sizes, or `fallback` for each.
Shape size_list(const Call& call, std::string_view name, int count, int64_t fallback);
// As a file stores it, so perhaps a 16-bit float.
DType type_named(const Call& call, std::string_view name, DType fallback = DType::kFloat32);

// Input i, or an error that names the array unless it may have this shape.
ValueId parameter(const Call& call, size_t i, const Shape& shape);

// Unknown unless x's rank and that dimension are known.
int64_t known_dim(const Builder& b, ValueId x, int64_t axis);
// MXNet has no scalars: what would be one has the shape [1].
ValueId at_least_vector(Builder& b, ValueId x);
// Indices are usually floats. These are int64, brought within an axis of x by clipping or by wrapping.
ValueId indices_into(Builder& b, ValueId indices, ValueId x, int64_t axis, bool wrap = false);
// The values along a new axis.
ValueId stacked(Builder& b, ValueIds parts, int64_t axis);
// 0, 1, ... for each index of an axis of x, as int64.
ValueId places_along(Builder& b, ValueId x, int64_t axis);

}  // namespace inlay::mxnet
