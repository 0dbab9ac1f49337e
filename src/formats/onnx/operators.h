// ONNX's operators: each is a short function, listed in its family's table, that builds the same thing from IR nodes.
#pragma once

#include "formats/dag/call.h"
#include "ops/expression.h"

namespace inlay::onnx {

using dag::Attribute, dag::Call, dag::GraphRecord, dag::NodeRecord, dag::Operator, dag::Scope, dag::ValueRecord;

std::span<const Operator> attention_operators();
std::span<const Operator> control_operators();
std::span<const Operator> elementwise_operators();
std::span<const Operator> fused_operators();
std::span<const Operator> layer_operators();
std::span<const Operator> quantized_operators();
std::span<const Operator> random_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> sampling_operators();
std::span<const Operator> selection_operators();
std::span<const Operator> sequence_operators();
std::span<const Operator> signal_operators();
std::span<const Operator> tensor_operators();
std::span<const Operator> window_operators();

inline Expr input(const Call& call, size_t i) { return {call.builder(), call.in(i)}; }
inline Expr optional_input(const Call& call, size_t i) { return {call.builder(), call.optional(i)}; }
inline bool wants_output(const Call& call, size_t i) {
  return i < call.output_count() && !call.node().outputs[i].empty();
}

// The element type that an attribute names.
inline DType type_named(const Call& call, std::string_view attribute, DType fallback) {
  const int64_t number = call.integer(attribute, 0);
  return number == 0 ? fallback : static_cast<DType>(std::clamp<int64_t>(number, 0, INT32_MAX));
}

inline int64_t positive(const Call& call, std::string_view attribute, int64_t fallback = 0) {
  const int64_t number = fallback > 0 ? call.integer(attribute, fallback) : call.integer(attribute);
  if (number < 1 || number > INT32_MAX)
    invalid("its attribute ", Quoted{attribute}, " is ", number, ", but must lie between 1 and ", INT32_MAX);
  return number;
}

// What several families are made of. The node supplies the attributes.
Expr gemm_of(const Call& call, const Expr& left, const Expr& right, const Expr& addend);
Expr normalized_from(const Expr& x, int64_t axis, float epsilon, bool centred = true);
Activation activation_named(std::string_view name, std::span<const float> parameters);
ValueIds attention_of(const Call& call, const Expr& projected, const Expr& mask, const Expr& past, const Expr& bias);

}  // namespace inlay::onnx
