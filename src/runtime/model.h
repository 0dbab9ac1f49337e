// From a source to a model: translate, optimise, compile.
#pragma once

#include "runtime/program.h"
#include "runtime/runtime.h"

namespace inlay {

// Immutable once loaded.
struct Model {
  Model(std::shared_ptr<Runtime> owner, std::string label)
      : runtime(std::move(owner)), heap(runtime->memory()), name(std::move(label)) {}

  // Call once, inside a Heap::Call on this model's heap. Afterwards nothing refers to the source.
  void load(const Source& source, const Selection& selection, bool optimized, bool in_bfloat16 = false);

  std::shared_ptr<Runtime> runtime;
  Heap heap;
  std::string name;
  std::vector<ValueDescription> inputs;
  std::vector<ValueDescription> outputs;
  NameMap<size_t> input_positions;
  NameMap<size_t> output_positions;
  Program program;
};

}  // namespace inlay
