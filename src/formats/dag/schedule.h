// Finds the nodes that some outputs need, and an order to run them in.
#pragma once

#include <map>

#include "base/names.h"
#include "formats/dag/document.h"

namespace inlay::dag {

using Names = std::vector<std::string_view>;

struct Schedule {
  std::vector<const NodeRecord*> nodes;
  // Needed, but made by no node and not stored: inputs, or values of an enclosing graph.
  Names free_names;
  NameSet used;
  NameMap<const StoredTensor*> initializers;
  std::map<const GraphRecord*, std::unique_ptr<Schedule>> bodies;
};

// Values in `fed` come from outside, whatever the graph says of them. Refuses cycles and values defined twice.
std::unique_ptr<Schedule> make_schedule(const GraphRecord& graph, const Names& outputs, const NameSet& fed);

}  // namespace inlay::dag
