// The inputs and outputs of a graph, which a frozen graph does not state.
#pragma once

#include "base/names.h"
#include "formats/tensorflow/document.h"

namespace inlay::tensorflow {

// Finds the nodes of the main graph by name.
class NodeIndex {
 public:
  explicit NodeIndex(const Nodes& nodes);

  const Nodes& nodes() const { return nodes_; }
  // Of the node that a tensor's name or a control input refers to; -1 if there is none.
  int64_t position(std::string_view reference) const;
  const NodeRecord* find(std::string_view reference) const;

 private:
  const Nodes& nodes_;
  NameMap<int64_t> positions_;
};

// Each value's key is its tensor's name. Types and shapes are left unknown.
Signature guess_ends(const NodeIndex& index);

// Marks the nodes that the outputs depend on, when the tensors in `fed` come from outside.
std::vector<bool> needed_nodes(const NodeIndex& index, std::span<const std::string> outputs,
                               std::span<const ValueDescription> fed);

}  // namespace inlay::tensorflow
