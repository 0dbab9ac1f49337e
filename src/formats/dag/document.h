// A file whose nodes name their inputs and outputs, and form no cycle: what ONNX, MXNet and OpenVINO files are parsed
// into. Tensors' elements stay in the file.
#pragma once

#include <memory>

#include "formats/call.h"

namespace inlay::dag {

class Call;
struct GraphRecord;

using Operator = OperatorOf<Call>;

class StoredTensor {
 public:
  virtual ~StoredTensor() = default;
  // Checks at once that the data is there. This must outlive the constant's loading.
  virtual ConstantPtr read(Heap& heap) const = 0;

  ValueDescription description;
};
using TensorPtr = std::shared_ptr<const StoredTensor>;

struct Attribute : AttributeValues {
  TensorPtr tensor;
  std::unique_ptr<GraphRecord> graph;
  std::string reference;  // within a function: the attribute of the call that this one stands for
};

struct NodeRecord {
  std::string name;
  std::string op_type;
  std::vector<std::string> inputs;  // "" for one left out
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  int64_t version = 0;  // of its operator set, where that is not the document's

  // Its name, or else its first output's.
  const std::string& label() const { return name.empty() && !outputs.empty() ? outputs[0] : name; }
};

struct ValueRecord : ValueDescription {
  bool is_tensor = true;  // not a sequence, a map or an optional
  // For inputs:
  bool is_hint = false;       // only its rank is binding, and the caller may choose another type
  bool is_type_open = false;  // its type is a mere default, which is not listed
  bool is_on_demand = false;  // it is an input only where the chosen outputs need it
};

// A graph within an attribute may read the values of those around it.
struct GraphRecord {
  std::vector<NodeRecord> nodes;
  std::vector<TensorPtr> initializers;
  std::vector<ValueRecord> inputs;
  std::vector<ValueRecord> outputs;
  std::vector<ValueRecord> inner_values;  // optional hints, and aliases
};

struct Document {
  const char* format = "";
  const char* node_word = "node";  // what the format calls one
  int64_t version = 0;
  std::string producer;
  GraphRecord graph;
  // Null for an operator that is not supported.
  Operator::Converter (*find_converter)(const NodeRecord& node) = nullptr;
};

}  // namespace inlay::dag
