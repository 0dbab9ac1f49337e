// Small steps in the rules for shapes.
#pragma once

#include "ir/shape.h"

namespace inlay::mxnet {

inline Shape reversed(const Shape& shape) {
  Shape result;
  for (int axis = 1; axis <= shape.rank(); ++axis) result.push_back(shape.from_end(axis));
  return result;
}

inline Shape joined(Shape first, const Shape& second) {
  first.append(second);
  return first;
}

inline Shape with_leading_ones(const Shape& shape, int rank) {
  return joined(Shape::filled(std::max(rank - shape.rank(), 0), 1), shape);
}

}  // namespace inlay::mxnet
