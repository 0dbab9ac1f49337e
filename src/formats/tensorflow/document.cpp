// The case labels are the field numbers in tensorflow/core/framework/*.proto and tensorflow/core/protobuf/*.proto.
#include "formats/tensorflow/document.h"

#include <bit>
#include <charconv>

#include "formats/limits.h"

namespace inlay::tensorflow {
namespace {

using protobuf::Fields;
using Wire = Fields::Wire;
using Kind = Attribute::Kind;

// By DataType, in ONNX's numbering.
constexpr uint8_t kOnnxTypes[] = {0, 1, 11, 6, 2, 5, 3, 8, 14, 7, 9, 0, 0, 0, 16, 0, 0, 4, 15, 10, 0, 0, 12, 13};

DataType type_in(const Fields& field) { return static_cast<DataType>(field.integer()); }

// Calls read(field) at the value of a map's entry, and returns its key.
template <class Read>
std::string parse_entry(Fields entry, const Read& read) {
  std::string key;
  while (entry.next()) {
    if (entry.number() == 1) key = entry.string();
    if (entry.number() == 2) read(entry);
  }
  return key;
}

std::string first_text(Fields field) {
  return parse_entry(field, [](const Fields&) {});
}

class Parser {
 public:
  Parser(const Encoded& message, Heap& heap) : message_(message), stream_(*message.file, heap) {}

  Fields fields() { return {stream_, message_.range}; }

  void attribute_value(Fields field, protobuf::Range range, Attribute& attribute) const {
    attribute.message = {message_.file, range};
    while (field.next()) {
      if (field.number() != 1) {
        element(field, field.number(), attribute);
        continue;
      }
      attribute.is_list = true;
      // A list has no placeholders, so its functions come one number earlier.
      for (Fields list = field.message(); list.next();)
        element(list, list.number() == 9 ? 10 : list.number(), attribute);
    }
  }

  void node(Fields field, NodeRecord& node) const {
    while (field.next()) {
      switch (field.number()) {
        case 1: node.name = field.string(); break;
        case 2: node.op = field.string(); break;
        case 3: field.append(node.inputs) = field.string(); break;
        case 4: node.device = field.string(); break;
        case 5: {
          Attribute& attribute = field.append(node.attributes);
          attribute.name = parse_entry(field.message(), [&](const Fields& value) {
            attribute_value(value.message(), value.range(), attribute);
          });
          break;
        }
        default: break;
      }
    }
  }

  void graph(Fields field, GraphRecord& graph) const {
    count_nodes(field, 1);
    while (field.next()) {
      if (field.number() == 1) node(field.message(), field.append(graph.nodes));
      if (field.number() == 2) library(field.message(), graph);
      if (field.number() != 4) continue;
      for (Fields version = field.message(); version.next();) {
        if (version.number() == 1) graph.producer = static_cast<int32_t>(version.integer());
      }
    }
  }

 private:
  void tensor(const Fields& holder, TensorRecord& tensor) const {
    tensor.message = {message_.file, holder.range()};
    for (Fields field = holder.message(); field.next();) {
      if (field.number() == 1) tensor.type = type_in(field);
      if (field.number() == 2) parse_shape(field.message(), tensor.shape);
      if (field.number() == 4) tensor.content = field.range();
    }
  }

  void element(const Fields& field, uint32_t number, Attribute& attribute) const {
    if (number < 2 || number > 10) return;
    attribute.kind = static_cast<Kind>(number);
    switch (attribute.kind) {
      case Kind::kText:
      case Kind::kPlaceholder: field.append(attribute.strings) = field.string(); break;
      case Kind::kFloat:
        field.for_each_number(Wire::kFixed32, [&](uint64_t bits) {
          field.append(attribute.floats) = std::bit_cast<float>(static_cast<uint32_t>(bits));
        });
        break;
      case Kind::kShape: parse_shape(field.message(), field.append(attribute.shapes)); break;
      case Kind::kTensor: tensor(field, field.append(attribute.tensors)); break;
      case Kind::kFunction: field.append(attribute.strings) = first_text(field.message()); break;
      default:
        field.for_each_number(Wire::kVarint,
                              [&](uint64_t bits) { field.append(attribute.ints) = static_cast<int64_t>(bits); });
    }
  }

  static void argument(Fields field, Argument& argument) {
    while (field.next()) {
      if (field.number() == 1) argument.name = field.string();
      if (field.number() == 3) argument.type = type_in(field);
    }
  }

  static std::string signature(Fields field, Function& function) {
    std::string name;
    while (field.next()) {
      if (field.number() == 1) name = field.string();
      if (field.number() == 2) argument(field.message(), field.append(function.inputs));
      if (field.number() == 3) argument(field.message(), field.append(function.outputs));
    }
    return name;
  }

  void function(Fields field, GraphRecord& graph) const {
    // An empty deque already holds a block.
    constexpr uint64_t kBytesPerFunction = 1024;
    stream_.heap().charge_bookkeeping(kBytesPerFunction);
    std::string name;
    Function function;
    count_nodes(field, 3);
    while (field.next()) {
      if (field.number() == 1) name = signature(field.message(), function);
      if (field.number() == 3) node(field.message(), field.append(function.nodes));
      if (field.number() != 4 && field.number() != 6) continue;
      std::string value;
      const std::string key = parse_entry(field.message(), [&](const Fields& entry) { value = entry.string(); });
      stream_.heap().charge_bookkeeping(4 * sizeof(std::string));
      (field.number() == 4 ? function.results[key] : function.control_results.emplace_back()) = value;
    }
    graph.functions.try_emplace(std::move(name), std::move(function));
  }

  void library(Fields field, GraphRecord& graph) const {
    while (field.next()) {
      if (field.number() == 1) function(field.message(), graph);
    }
  }

  const Encoded& message_;
  protobuf::Stream stream_;
};

void parse_tensor_info(Fields field, SignatureValue& value) {
  while (field.next()) {
    if (field.number() == 1) value.tensor = field.string();
    if (field.number() == 2) value.type = type_in(field);
    if (field.number() == 3) parse_shape(field.message(), value.shape);
  }
}

void parse_signature(Fields field, Signature& signature) {
  while (field.next()) {
    if (field.number() > 2) continue;
    SignatureValue& value = field.append(field.number() == 1 ? signature.inputs : signature.outputs);
    value.key = parse_entry(field.message(), [&](const Fields& info) { parse_tensor_info(info.message(), value); });
  }
  // A map's entries are written in any order.
  for (auto* values : {&signature.inputs, &signature.outputs})
    std::sort(values->begin(), values->end(), [](const auto& a, const auto& b) { return a.key < b.key; });
}

void parse_meta_info(Fields field, MetaGraph& meta) {
  while (field.next()) {
    if (field.number() == 4) field.append(meta.tags) = field.string();
    if (field.number() == 5) meta.release = field.string();
  }
}

void parse_saver(Fields field, MetaGraph& meta) {
  while (field.next()) {
    if (field.number() == 3) meta.restore_op = field.string();
  }
}

}  // namespace

DType to_dtype(DataType type) {
  if (type > kReference) type -= kReference;
  return type >= 0 && type < std::ssize(kOnnxTypes) ? static_cast<DType>(kOnnxTypes[type]) : DType::kUnknown;
}

DataType from_dtype(DType type) {
  const auto* found = std::find(std::begin(kOnnxTypes), std::end(kOnnxTypes), static_cast<int32_t>(type));
  return found != std::end(kOnnxTypes) ? static_cast<DataType>(found - kOnnxTypes) : 0;
}

int64_t NodeRecord::integer(std::string_view attribute, int64_t fallback) const {
  const Attribute* found = find(attribute);
  return found != nullptr && found->ints.size() == 1 ? found->ints[0] : fallback;
}

std::string_view NodeRecord::word(std::string_view attribute) const {
  const Attribute* found = find(attribute);
  return found != nullptr && found->strings.size() == 1 ? std::string_view(found->strings[0]) : "";
}

void parse_shape(Fields field, ShapeRecord& shape) {
  shape.ranked = true;
  while (field.next()) {
    if (field.number() == 3 && field.integer() != 0) shape.ranked = false;
    if (field.number() != 2) continue;
    check_declared_rank(shape.dims.size() + 1);
    int64_t& size = field.append(shape.dims);
    for (Fields dim = field.message(); dim.next();) {
      if (dim.number() == 1) size = std::max(dim.integer(), kUnknownDim);
    }
  }
  if (!shape.ranked) shape.dims.clear();
}

void parse_attribute_value(const Encoded& message, Heap& heap, Attribute& attribute) {
  Parser parser(message, heap);
  parser.attribute_value(parser.fields(), message.range, attribute);
}

void parse_node(const Encoded& message, Heap& heap, NodeRecord& node) {
  Parser parser(message, heap);
  parser.node(parser.fields(), node);
}

void parse_graph(const Encoded& message, Heap& heap, GraphRecord& graph) {
  Parser parser(message, heap);
  parser.graph(parser.fields(), graph);
}

void parse_meta_graph(const Encoded& message, Heap& heap, MetaGraph& meta) {
  Parser parser(message, heap);
  meta.message = message;
  for (Fields field = parser.fields(); field.next();) {
    if (field.number() == 1) parse_meta_info(field.message(), meta);
    if (field.number() == 2) parser.graph(field.message(), meta.graph);
    if (field.number() == 3) parse_saver(field.message(), meta);
    if (field.number() != 5) continue;
    Signature signature;
    const std::string key =
        parse_entry(field.message(), [&](const Fields& value) { parse_signature(value.message(), signature); });
    heap.charge_bookkeeping(4 * sizeof signature);
    meta.signatures[key] = std::move(signature);
  }
}

std::vector<std::string> tags_of(const Encoded& meta_graph, Heap& heap) {
  Parser parser(meta_graph, heap);
  MetaGraph meta;
  for (Fields field = parser.fields(); field.next();) {
    if (field.number() == 1) parse_meta_info(field.message(), meta);
  }
  return std::move(meta.tags);
}

TensorName::TensorName(std::string_view name) : node(name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return;
  int32_t number = 0;
  const char* end = name.data() + name.size();
  const auto [stop, problem] = std::from_chars(name.data() + colon + 1, end, number);
  if (problem != std::errc() || stop != end || number < 0) return;
  node = name.substr(0, colon);
  output = number;
}

std::string value_name(std::string_view node, int64_t output) {
  return output == 0 ? std::string(node) : text(node, ":", output);
}

}  // namespace inlay::tensorflow
