#include "runtime/model.h"

#include "passes/passes.h"

namespace inlay {

void Model::load(const Source& source, const Selection& selection, bool optimized, bool in_bfloat16) {
  LoadContext context{heap, runtime->kernels(), runtime->pool(), &runtime->extensions(), runtime->blas()};
  context.in_bfloat16 = in_bfloat16 && context.kernels.bfloat16 != nullptr;
  Translation translation = source.translate(selection, context);
  prune(translation.graph);
  if (optimized) optimize(translation.graph, context);
  program = compile(translation.graph, context);
  inputs = std::move(translation.inputs);
  outputs = std::move(translation.outputs);
  input_positions = positions_by_name(inputs);
  output_positions = positions_by_name(outputs);
  if (runtime->logs(LogLevel::kInfo)) {
    runtime->log(LogLevel::kInfo,
                 text("loaded ", name, ": ", program.steps.size(), " step(s); the runtime now holds ",
                      runtime->memory().used(), " bytes"),
                 heap.host_fp_state());
  }
}

}  // namespace inlay
