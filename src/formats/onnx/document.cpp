// The case labels are the field numbers in onnx.proto.
#include "formats/onnx/document.h"

#include <bit>
#include <unordered_set>

#include "base/noinline.h"
#include "formats/limits.h"
#include "formats/onnx/functions.h"
#include "formats/onnx/operators.h"
#include "ops/control.h"

namespace inlay::onnx {
namespace {

using protobuf::Fields;
using Wire = Fields::Wire;

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

DType to_type(int64_t number) {
  return number == static_cast<int32_t>(number) ? static_cast<DType>(number) : DType::kUnknown;
}

void append_ints(const Fields& field, std::vector<int64_t>& list) {
  field.for_each_number(Wire::kVarint, [&](uint64_t bits) { field.append(list) = static_cast<int64_t>(bits); });
}

void append_dims(const Fields& field, std::vector<int64_t>& dims) {
  field.for_each_number(Wire::kVarint, [&](uint64_t bits) {
    field.append(dims) = static_cast<int64_t>(bits);
    check_declared_rank(dims.size());
  });
}

void parse_external_entry(Fields entry, TensorRecord& tensor) {
  std::string key;
  std::string value;
  while (entry.next()) {
    if (entry.number() <= 2) (entry.number() == 1 ? key : value) = entry.string();
  }
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

void parse_tensor(const Fields& holder, TensorRecord& tensor) {
  ValueDescription& description = tensor.description;
  tensor.message = holder.range();
  for (Fields field = holder.message(); field.next();) {
    switch (field.number()) {
      case 1: append_dims(field, description.dims); break;
      case 2: description.type = to_type(field.integer()); break;
      case 8: description.name = field.string(); break;
      case 9: tensor.raw_data = field.range(); break;
      case 13: parse_external_entry(field.message(), tensor); break;
      case 14: tensor.external = field.integer() == 1; break;
      default: break;
    }
  }
  description.ranked = true;
  while (description.dim_names.size() < description.dims.size()) holder.append(description.dim_names);
}

// A sparse one is read only far enough to name it in a refusal.
dag::TensorPtr stored_tensor(const Fields& holder, const SharedFiles& files, bool sparse) {
  std::unique_ptr<TensorRecord> tensor;
  holder.create(tensor).files = files;
  tensor->sparse = sparse;
  if (!sparse) parse_tensor(holder, *tensor);
  for (Fields field = holder.message(); sparse && field.next();) {
    if (field.number() == 1) parse_tensor(field, *tensor);
  }
  return tensor;
}

void parse_shape(Fields shape, ValueDescription& value) {
  value.ranked = true;
  while (shape.next()) {
    if (shape.number() != 1) continue;
    check_declared_rank(value.dims.size() + 1);
    int64_t& dim = shape.append(value.dims) = kUnknownDim;
    std::string& name = shape.append(value.dim_names);
    for (Fields field = shape.message(); field.next();) {
      if (field.number() == 1) dim = std::max(field.integer(), kUnknownDim);
      if (field.number() == 2) name = field.string();
    }
  }
}

void parse_type(Fields type, ValueRecord& value) {
  while (type.next()) {
    if (type.number() != 1) {
      if (type.number() != 6) value.is_tensor = false;
      continue;
    }
    for (Fields field = type.message(); field.next();) {
      if (field.number() == 1) value.type = to_type(field.integer());
      if (field.number() == 2) parse_shape(field.message(), value);
    }
  }
}

// Of a tensor type, or of a sequence of those.
int64_t element_type_within(Fields type) {
  for (int depth = 0; depth < 4 && type.next();) {
    if (!type.is_delimited()) return type.integer();
    if (type.number() != 1 && type.number() != 4) continue;
    type = type.message();
    ++depth;
  }
  return 0;
}

void parse_value(Fields field, ValueRecord& value) {
  while (field.next()) {
    if (field.number() == 1) value.name = field.string();
    if (field.number() == 2) parse_type(field.message(), value);
  }
}

void parse_graph(Fields field, GraphRecord& graph, const SharedFiles& files, int nesting);

void parse_attribute(Fields field, Attribute& attribute, const SharedFiles& files, int nesting) {
  int64_t type = 0;
  const auto append_float = [&](uint64_t bits) {
    field.append(attribute.floats) = std::bit_cast<float>(static_cast<uint32_t>(bits));
  };
  while (field.next()) {
    switch (field.number()) {
      case 1: attribute.name = field.string(); break;
      case 2:
      case 7: field.for_each_number(Wire::kFixed32, append_float); break;
      case 3:
      case 8: append_ints(field, attribute.ints); break;
      case 4:
      case 9: field.append(attribute.strings) = field.string(); break;
      case 5: attribute.tensor = stored_tensor(field, files, false); break;
      case 6: parse_graph(field.message(), field.create(attribute.graph), files, nesting + 1); break;
      case 14: field.append(attribute.ints) = element_type_within(field.message()); break;
      case 21: attribute.reference = field.string(); break;
      case 20: type = field.integer(); break;
      case 22: attribute.tensor = stored_tensor(field, files, true); break;
      default: break;
    }
  }
  // A writer may leave out a single value that is zero.
  if (type == 1 && attribute.floats.empty()) attribute.floats.push_back(0);
  if (type == 2 && attribute.ints.empty()) attribute.ints.push_back(0);
  if (type == 3 && attribute.strings.empty()) attribute.strings.emplace_back();
}

INLAY_NOINLINE std::string qualified(const std::string& domain, const std::string& name, const std::string& overload) {
  return (is_default_domain(domain) ? name : domain + '.' + name) + (overload.empty() ? "" : ':' + overload);
}

void parse_node(Fields field, NodeRecord& node, const SharedFiles& files, int nesting) {
  std::string domain;
  std::string overload;
  while (field.next()) {
    switch (field.number()) {
      case 1: field.append(node.inputs) = field.string(); break;
      case 2: field.append(node.outputs) = field.string(); break;
      case 3: node.name = field.string(); break;
      case 4: node.op_type = field.string(); break;
      case 5: parse_attribute(field.message(), field.append(node.attributes), files, nesting); break;
      case 7: domain = field.string(); break;
      case 8: overload = field.string(); break;
      default: break;
    }
  }
  if (!domain.empty() || !overload.empty()) node.op_type = qualified(domain, node.op_type, overload);
}

void parse_graph(Fields field, GraphRecord& graph, const SharedFiles& files, int nesting) {
  check_nesting(nesting);
  field.reserve(graph.nodes, count_nodes(field, 1));
  while (field.next()) {
    switch (field.number()) {
      case 1: parse_node(field.message(), field.append(graph.nodes), files, nesting); break;
      case 5: field.append(graph.initializers) = stored_tensor(field, files, false); break;
      case 11: parse_value(field.message(), field.append(graph.inputs)); break;
      case 12: parse_value(field.message(), field.append(graph.outputs)); break;
      case 13: parse_value(field.message(), field.append(graph.inner_values)); break;
      case 15: field.append(graph.initializers) = stored_tensor(field, files, true); break;
      default: break;
    }
  }
}

void parse_opset(Fields field, int64_t& opset) {
  std::string domain;
  int64_t version = 0;
  while (field.next()) {
    if (field.number() == 1) domain = field.string();
    if (field.number() == 2) version = field.integer();
  }
  if (is_default_domain(domain)) opset = version;
}

void parse_function(Fields field, Functions& functions, const SharedFiles& files) {
  std::string name;
  std::string domain;
  std::string overload;
  Function function;
  field.reserve(function.nodes, count_nodes(field, 7));
  while (field.next()) {
    switch (field.number()) {
      case 1: name = field.string(); break;
      case 4: field.append(function.inputs) = field.string(); break;
      case 5: field.append(function.outputs) = field.string(); break;
      case 7: parse_node(field.message(), field.append(function.nodes), files, 0); break;
      case 9: parse_opset(field.message(), function.opset); break;
      case 10: domain = field.string(); break;
      case 11: parse_attribute(field.message(), field.append(function.defaults), files, 0); break;
      case 13: overload = field.string(); break;
      default: break;
    }
  }
  functions[qualified(domain, name, overload)] = std::move(function);
}

// A file need not declare its values' kinds, and a sequence must not be handed out as the tensor that holds it.
void mark_sequences(GraphRecord& graph) {
  constexpr std::string_view kMakers[] = {"Optional",       "SequenceConstruct", "SequenceEmpty",  "SequenceErase",
                                          "SequenceInsert", "SequenceMap",       "SplitToSequence"};
  std::unordered_set<std::string_view> names;
  for (const NodeRecord& node : graph.nodes) {
    if (std::ranges::count(kMakers, node.op_type) > 0) names.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const std::string_view name : names) graph.inner_values.emplace_back().name = name;
  for (auto* values : {&graph.inner_values, &graph.outputs}) {
    for (ValueRecord& value : *values) value.is_tensor = value.is_tensor && !names.contains(value.name);
  }
}

Operator::Converter find_converter(const NodeRecord& node) {
  return find_in<Call>(
      {tensor_operators(), elementwise_operators(), layer_operators(), window_operators(), reduction_operators(),
       quantized_operators(), control_operators(), attention_operators(), fused_operators(), selection_operators(),
       sampling_operators(), sequence_operators(), signal_operators(), random_operators()},
      node.op_type);
}

}  // namespace

dag::Document parse_document(const SharedFiles& files, Heap& heap) {
  const ByteSource& file = *files->model;
  protobuf::Stream stream(file, heap);
  dag::Document document{.format = "onnx", .find_converter = find_converter};
  std::string producer_version;
  Functions functions;
  bool looks_like_onnx = false;
  bool has_graph = false;
  bool has_opsets = false;
  try {
    for (Fields field(stream, {0, file.size()}); field.next();) {
      switch (field.number()) {
        case 1: looks_like_onnx = field.integer() < 128; break;
        case 2: document.producer = field.string(); break;
        case 3: producer_version = field.string(); break;
        case 7:
          parse_graph(field.message(), document.graph, files, 0);
          has_graph = true;
          break;
        case 8:
          parse_opset(field.message(), document.version);
          has_opsets = true;
          break;
        case 25: parse_function(field.message(), functions, files); break;
        default: break;
      }
    }
  } catch (const Error& error) {
    // Every ONNX writer starts with the IR version. A file that breaks before that was never a model.
    if (looks_like_onnx || has_graph || error.status() != Status::kInvalidModel) throw;
  }
  if (!has_graph && !looks_like_onnx) invalid("this is not an ONNX model, a TensorFlow graph or a SavedModel");
  if (!has_graph || !has_opsets) {
    invalid("it has no ", has_graph ? "operator set" : "graph",
            ", so it is truncated or is not an ONNX model. Download or export it again");
  }
  if (!producer_version.empty()) document.producer += " " + producer_version;
  inline_functions(document.graph, functions, heap);
  mark_sequences(document.graph);
  return document;
}

}  // namespace inlay::onnx
