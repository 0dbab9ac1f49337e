// The limit on a file's nodes. Readers check it before they keep anything, so that the refusal is quick.
#pragma once

#include "base/error.h"
#include "formats/protobuf.h"

namespace inlay {

constexpr int64_t kMaxNodes = 1'000'000;

inline void check_node_count(int64_t count) {
  if (count > kMaxNodes)
    unsupported("it has more than ", kMaxNodes,
                " nodes, which is the limit. Export it with loops instead of unrolling them");
}

// Of a message whose nodes are the field of this number.
inline size_t count_nodes(protobuf::Fields graph, uint32_t number) {
  int64_t count = 0;
  while (graph.next()) check_node_count(count += graph.number() == number ? 1 : 0);
  return static_cast<size_t>(count);
}

}  // namespace inlay
