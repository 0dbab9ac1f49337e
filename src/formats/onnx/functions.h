// A model's own functions. Each call is replaced by a copy of the function's nodes.
#pragma once

#include <map>

#include "formats/onnx/tensors.h"

namespace inlay::onnx {

struct Function {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<dag::Attribute> defaults;
  std::vector<dag::NodeRecord> nodes;
  int64_t opset = 0;
};

// By the operator type that calls them.
using Functions = std::map<std::string, Function, std::less<>>;

void inline_functions(dag::GraphRecord& graph, const Functions& functions, Heap& heap);

}  // namespace inlay::onnx
