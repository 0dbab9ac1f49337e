#include "ops/reshape.h"

#include <cmath>

#include "ops/numbers.h"

namespace inlay {
namespace {

template <class T>
int64_t range_length(T start, T limit, T step) {
  if (step == 0) invalid("its step is 0");
  if (step > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_floating_point_v<T>) {
    const double length = std::ceil((static_cast<double>(limit) - start) / step);
    if (!(length <= kMaxSize)) invalid("its length is absurd: the limit is ", kMaxSize);
    return static_cast<int64_t>(length);
  } else {
    const auto distance = [](T low, T high) { return widened(high) - widened(low); };
    const uint64_t span = step > 0 ? distance(start, limit) : distance(limit, start);
    return checked_size(static_cast<int64_t>((span - 1) / (step > 0 ? distance(0, step) : distance(step, 0)) + 1));
  }
}

}  // namespace

Shape shape_from(const IntList& sizes) {
  if (sizes.size() < 0) return Shape::unranked();
  Shape shape;
  for (int64_t i = 0; i < sizes.size(); ++i) shape.push_back(sizes.known(i) ? checked_size(sizes[i]) : kUnknownDim);
  return shape;
}

void ViewOp::run(const Running& running) const {
  copy_bytes(running.out().data, running.in(0).data, running.out().byte_size());
}

void BitCastOp::infer(const Operands& operands) const {
  const Tensor& x = operands.in(0);
  if (element_size(to_) == 0 || to_ == DType::kBool) unsupported("the element type ", to_, " is not supported");
  if (element_size(to_) != element_size(x.type)) invalid(x.type, " and ", to_, " differ in size");
  operands.out().describe(to_, x.shape);
}

void IdentityOp::infer(const Operands& operands) const {
  operands.out().describe(operands.in(0).type, operands.in(0).shape);
}

void ReshapeOp::infer(const Operands& operands) const {
  const Shape& input = operands.in(0).shape;
  const IntList sizes(operands.in(1));
  if (sizes.size() < 0) return operands.out().describe(operands.in(0).type, Shape::unranked());

  Shape shape = Shape::filled(sizes.size());
  // A copied dimension stands on both sides, so it cancels even when it is unknown.
  Shape input_rest = input;
  Shape output_rest = shape;
  int inferred = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!sizes.known(axis)) continue;
    if (sizes[axis] == -1) {
      if (inferred >= 0) invalid("its new shape holds -1 twice");
      inferred = axis;
      output_rest[axis] = 1;
    } else if (sizes[axis] != 0 || !zero_copies_) {
      shape[axis] = output_rest[axis] = checked_size(sizes[axis]);
    } else if (input.ranked()) {
      if (axis >= input.rank()) invalid("its new shape copies axis ", axis, ", which ", input, " lacks");
      shape[axis] = input[axis];
      input_rest[axis] = output_rest[axis] = input[axis] == 0 ? 0 : 1;
    }
  }
  const int64_t have = input_rest.checked_count();
  const int64_t taken = output_rest.checked_count();
  if (have >= 0 && taken >= 0) {
    if (inferred >= 0 && taken == 0 && have == 0) {
      // Both sides are empty, so only their other dimensions can decide.
      const auto nonzero = [](const Shape& dims) {
        int64_t product = 1;
        for (const int64_t dim : dims) product *= std::max<int64_t>(dim, 1);
        return product;
      };
      shape[inferred] = nonzero(input_rest) / nonzero(output_rest);
    } else if (inferred >= 0 ? taken == 0 || have % taken != 0 : have != taken) {
      invalid("a tensor of shape ", input, " cannot take the shape ", shape);
    } else if (inferred >= 0) {
      shape[inferred] = have / taken;
    }
  }
  operands.out().describe(operands.in(0).type, shape);
}

void FlattenOp::infer(const Operands& operands) const {
  const Shape& input = operands.in(0).shape;
  Shape shape = Shape::filled(2);
  if (input.ranked()) {
    const int axis = axis_ == input.rank() ? input.rank() : normalized_axis(axis_, input.rank());
    shape = {input.slice(0, axis).checked_count(), input.slice(axis, input.rank()).checked_count()};
  }
  operands.out().describe(operands.in(0).type, shape);
}

void SqueezeOp::infer(const Operands& operands) const {
  const Shape& input = operands.in(0).shape;
  const IntList listed(operands.optional(1));
  Shape shape = Shape::unranked();
  if (input.ranked() && listed.known() && (listed.size() > 0 || input.known())) {
    const Shape axes = listed.axes(input.rank());
    shape = {};
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (listed.size() > 0 ? !axes.contains(axis) : input[axis] != 1) {
        shape.push_back(input[axis]);
      } else if (!may_equal(input[axis], 1)) {
        invalid("axis ", axis, " of ", input, " cannot be removed, because its length is not 1");
      }
    }
  }
  operands.out().describe(operands.in(0).type, shape);
}

void UnsqueezeOp::infer(const Operands& operands) const {
  const Shape& input = operands.in(0).shape;
  const IntList listed(operands.in(1));
  Shape shape = input.ranked() && listed.size() >= 0 ? Shape::filled(input.rank() + listed.size()) : Shape::unranked();
  if (shape.ranked() && listed.known()) {
    const Shape axes = listed.axes(shape.rank());
    for (int axis = 0, next = 0; axis < shape.rank(); ++axis) shape[axis] = axes.contains(axis) ? 1 : input[next++];
  }
  operands.out().describe(operands.in(0).type, shape);
}

void ShapeOp::infer(const Operands& operands) const {
  operands.out().describe(DType::kInt64, {operands.in(0).shape.rank()});
}

void ShapeOp::run(const Running& running) const {
  std::copy(running.in(0).shape.begin(), running.in(0).shape.end(), running.out().as<int64_t>());
}

void RangeOp::infer(const Operands& operands) const {
  const DType type = operands.in(0).type;
  bool known = true;
  for (size_t i = 0; i < 3; ++i) {
    const Tensor& input = operands.in(i);
    require_type(input, type);
    if (!may_equal(input.shape.checked_count(), 1))
      invalid("its inputs must be scalars, but one has the shape ", input.shape);
    known = known && input.data != nullptr && !input.partial;
  }
  const int64_t length = with_number_type(type, [&]<class T>(T) {
    return known ? range_length(*operands.in(0).as<T>(), *operands.in(1).as<T>(), *operands.in(2).as<T>())
                 : kUnknownDim;
  });
  operands.out().describe(type, {length});
}

void RangeOp::run(const Running& running) const {
  with_number_type(running.out().type, [&]<class T>(T) {
    const T start = *running.in(0).as<T>();
    const T step = *running.in(2).as<T>();
    T* out = running.out().as<T>();
    for (int64_t i = 0, count = running.out().count(); i < count; ++i)
      out[i] = sum_of(start, product_of(static_cast<T>(i), step));
  });
}

}  // namespace inlay
