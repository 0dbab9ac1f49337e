#include "formats/openvino/operators.h"

#include "formats/openvino/net.h"
#include "ops/recipes.h"

namespace inlay::openvino {

Operator::Converter find_operator(std::string_view type) {
  return find_in({control_operators(), detection_operators(), elementwise_operators(), layer_operators(),
                  reduction_operators(), tensor_operators(), detectron_operators(), decoder_operators()},
                 type);
}

Shape constant_list(const Call& call, size_t input) {
  Builder& b = call.builder();
  if (!b.is_constant(call.in(input))) unsupported("its input ", input, " must be known when the model loads");
  const IntList list(b.content(as_indices(b, call.in(input))));
  Shape numbers;
  for (int64_t i = 0; i < list.size(); ++i) numbers.push_back(list[i]);
  return numbers;
}

int64_t constant_axis(const Call& call, size_t input) {
  const Shape list = constant_list(call, input);
  if (list.rank() != 1) invalid("its input ", input, " must be one axis");
  return checked_axis(list[0]);
}

DType type_attribute(const Call& call, std::string_view name, DType fallback) {
  if (fallback != DType::kUnknown && !call.has(name)) return fallback;
  call.require(name);
  const Precision precision = precision_named(call.word(name));
  if (precision.type == DType::kUnknown || precision.packed_bits != 0)
    unsupported("the element type ", Quoted{call.word(name)}, " is not supported");
  return computed_type(precision.type);
}

ValueId as_indices(Builder& b, ValueId x) {
  return x == kNoValue || is_index(b.type(x)) ? x : b.cast(x, DType::kInt64);
}

int known_rank(const Builder& b, ValueId x) {
  if (b.rank(x) < 0) unsupported("its input's rank must be known. Give the inputs' shapes");
  return b.rank(x);
}

}  // namespace inlay::openvino
