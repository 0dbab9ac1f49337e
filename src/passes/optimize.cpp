#include "passes/passes.h"

namespace inlay {

void optimize(Graph& graph, LoadContext& context) {
  for (const Node& node : graph.nodes) {
    for (Graph& body : node.op->bodies()) {
      prune(body);
      optimize(body, context);
    }
  }
  for (const auto pass :
       {drop_repeated_rounding, recognize_functions, sink_transposes, merge_time_steps, simplify_layers, fuse_attention,
        fuse_epilogues, use_integers, absorb_slices, choose_algorithms, fuse_separable, skip_concats})
    pass(graph, context);
}

}  // namespace inlay
