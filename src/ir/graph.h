// The one form that every format is translated into: nodes in execution order, each value defined once.
#pragma once

#include <string>
#include <vector>

#include "ir/op.h"

namespace inlay {

using ValueId = int32_t;
constexpr ValueId kNoValue = -1;
using ValueIds = std::vector<ValueId>;

struct Value {
  DType type = DType::kUnknown;
  int32_t producer = -1;  // a node's index; none for inputs and constants
  Shape shape;
  ConstantPtr constant;
  ConstantPtr partial;  // see Tensor::partial
};

struct Node {
  OpPtr op;
  ValueIds inputs;  // kNoValue where one is left out
  ValueIds outputs;
  std::string name;  // of the file's node, for messages

  ValueId input(size_t i) const { return i < inputs.size() ? inputs[i] : kNoValue; }
};

// A body reads nothing from outside: what it needs from the enclosing graph arrives as further inputs.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  ValueIds inputs;
  ValueIds outputs;

  // Growing would copy a large graph several times. Most files' nodes become one each.
  void reserve(size_t node_count, size_t value_count) {
    nodes.reserve(node_count + node_count / 8);
    values.reserve(value_count + value_count / 8);
  }

  // The node that makes this value, if it is of this kind.
  template <class Kind>
  const Node* made_by(ValueId value) const {
    if (value == kNoValue || values[value].producer < 0) return nullptr;
    const Node& node = nodes[values[value].producer];
    return node.op->as<Kind>() != nullptr ? &node : nullptr;
  }
};

// Drops the nodes that the outputs do not need, and the constants that nothing reads. Value ids stay as they are.
void prune(Graph& graph);

// How many node inputs and graph outputs each value is.
std::vector<int32_t> count_uses(const Graph& graph);

}  // namespace inlay
