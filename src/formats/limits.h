// The limits on what a file may declare. Readers check them before they keep much, so that the refusal is quick.
#pragma once

#include "base/error.h"
#include "formats/protobuf.h"
#include "ir/shape.h"

namespace inlay {

constexpr int64_t kMaxNodes = 1'000'000;

// A rank above kMaxRank can still be listed, and stops only a model that needs that value. One above this stops all.
inline void check_declared_rank(size_t rank) {
  constexpr size_t kMaxDeclaredRank = 256;
  if (rank > kMaxDeclaredRank)
    unsupported("a tensor's rank is above ", kMaxDeclaredRank, ", and the limit is ", kMaxRank);
}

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
