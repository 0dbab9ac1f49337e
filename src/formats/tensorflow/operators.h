// TensorFlow's operators on plain tensors: each is a short function, listed in its family's table, that builds the same
// thing from IR nodes. Control flow, functions, variables and lists are the scope's own business.
#pragma once

#include "formats/call.h"
#include "formats/tensorflow/document.h"

namespace inlay::tensorflow {

// A SavedModel leaves out attributes that have their default, so every fallback must be TensorFlow's.
class Call final : public NodeCall {
 public:
  Call(Builder& builder, const NodeRecord& node, ValueIds inputs) : NodeCall(builder, std::move(inputs)), node_(node) {}

  const NodeRecord& node() const { return node_; }
  const Attribute* find(std::string_view name) const override { return node_.find(name); }
  // Of an attribute that holds a type. Throws if Inlay cannot hold that, or if it is absent and has no fallback.
  DType type(std::string_view name, DType fallback = DType::kUnknown) const;
  // Of an input that must be known when the model loads, and is at most as long as a shape.
  std::vector<int64_t> constant_ints(size_t i, const char* role) const;
  int64_t constant_axis(size_t i) const;

 private:
  const NodeRecord& node_;
};

// It may give fewer values than the node has outputs. Reading one of the others is then refused.
using Operator = OperatorOf<Call>;

// Null if the operator is not in a table.
Operator::Converter find_converter(std::string_view op);

std::span<const Operator> elementwise_operators();
std::span<const Operator> layer_operators();
std::span<const Operator> recurrent_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> tensor_operators();

}  // namespace inlay::tensorflow
