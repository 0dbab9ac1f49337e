#include "formats/tensorflow/operators.h"

#include "ops/recipes.h"

namespace inlay::tensorflow {

Operator::Converter find_converter(std::string_view op) {
  return find_in<Call>(
      {tensor_operators(), elementwise_operators(), layer_operators(), reduction_operators(), recurrent_operators()},
      op);
}

DType Call::type(std::string_view name, DType fallback) const {
  if (!has(name) && fallback != DType::kUnknown) return fallback;
  const DType type = to_dtype(static_cast<DataType>(integer(name)));
  if (element_size(type) == 0) unsupported("the element type in its attribute ", Quoted{name}, " is not supported");
  return type;
}

std::vector<int64_t> Call::constant_ints(size_t i, const char* role) const {
  if (!builder().is_constant(in(i))) {
    unsupported("its ", role,
                " must be known when the model loads. If that depends on shapes, give the inputs' shapes");
  }
  const IntList list(builder().content(in(i)));
  if (list.size() > kMaxRank) invalid("its ", role, " has ", list.size(), " numbers");
  std::vector<int64_t> values(static_cast<size_t>(list.size()));
  for (size_t k = 0; k < values.size(); ++k) values[k] = list[static_cast<int64_t>(k)];
  return values;
}

int64_t Call::constant_axis(size_t i) const {
  const std::vector<int64_t> values = constant_ints(i, "axis");
  if (values.size() != 1) invalid("its axis must be one number");
  return checked_axis(values[0]);
}

}  // namespace inlay::tensorflow
