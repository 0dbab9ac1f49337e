// What a symbol does not say of its values, and its operators give away. The nodes are in order throughout, and the
// names that come back are the graph's own strings.
#pragma once

#include "base/names.h"
#include "formats/dag/document.h"

namespace inlay::mxnet {

// What a value's readers need of it.
struct Demand {
  bool as_data = false;
  bool as_weight = false;
  bool as_label = false;
  Shape shape = Shape::unranked();
  DType type = DType::kUnknown;  // that of the weights it meets
};

// The shape that each layer's attributes, and the channels before it, dictate for its weights.
NameMap<Shape> weight_shapes(const dag::GraphRecord& graph);

// `stored` has the arrays that there are.
NameMap<Demand> demands(const dag::GraphRecord& graph, const NameMap<dag::TensorPtr>& stored);

// Inlay computes 16-bit floats as float32. Given the variables that MXNet holds in such a type, this adds the values.
void follow_half_types(const dag::GraphRecord& graph, NameMap<DType>& halves);

}  // namespace inlay::mxnet
