#include "formats/mxnet/document.h"

#include "formats/dag/schedule.h"
#include "formats/mxnet/json.h"
#include "formats/mxnet/operators.h"
#include "formats/mxnet/params.h"

namespace inlay::mxnet {
namespace {

constexpr int64_t kUnstatedVersion = 800;
constexpr int64_t kListsAuxiliaryInputs = 900;
constexpr int64_t kHasOptionalAxis = 905;

// A few bytes of JSON can ask for a long name many times, or for many outputs.
constexpr int64_t kGrowthLimit = 64;
constexpr int64_t kFreeBytes = 64 << 20;

bool is_variable(const JsonNode& node) { return node.op == "null"; }

class DocumentMaker {
 public:
  DocumentMaker(const ByteSource& file, Heap& heap)
      : json_(parse_json(file, heap)),
        heap_(heap),
        version_(json_.version != 0 ? json_.version : kUnstatedVersion),
        bytes_left_(kFreeBytes + kGrowthLimit * file.size()) {}

  Symbol run() {
    records_.resize(json_.nodes.size());
    for_each_node(&DocumentMaker::start_record);
    for (const JsonNode& node : json_.nodes) {
      for (const Entry& entry : node.inputs) require_output(entry);
    }
    for (const Entry& entry : json_.heads) require_output(entry);
    name_outputs();
    symbol_.document.graph.inner_values.reserve(records_.size());
    for_each_node(&DocumentMaker::finish_record);

    dag::Document& document = symbol_.document;
    document.format = "mxnet";
    document.version = version_;
    document.producer = json_.version == 0
                            ? "MXNet 0.8 or earlier"
                            : text("MXNet ", version_ / 10000, ".", version_ / 100 % 100, ".", version_ % 100);
    document.find_converter = find_converter;
    for (const Entry& head : json_.heads) document.graph.outputs.push_back(value_record(head));
    document.graph.nodes.reserve(records_.size());
    for (size_t index = 0; index < records_.size(); ++index) {
      if (!is_variable(json_.nodes[index])) document.graph.nodes.push_back(std::move(records_[index]));
    }
    if (refers_ahead_) sort_nodes(document.graph);
    return std::move(symbol_);
  }

 private:
  void for_each_node(void (DocumentMaker::*step)(uint32_t index)) {
    for (uint32_t index = 0; index < json_.nodes.size(); ++index) {
      try {
        (this->*step)(index);
      } catch (Error& error) {
        name_node_in(error, json_.nodes[index].name, json_.nodes[index].op);
        throw;
      }
    }
  }

  // Until name_outputs(), an operator's outputs hold their suffixes.
  void start_record(uint32_t index) {
    const JsonNode& node = json_.nodes[index];
    dag::NodeRecord& record = records_[index];
    spend(2 * sizeof(record));
    record.name = copy(node.name);
    if (is_variable(node)) return record.outputs.push_back(add_variable(node));
    const JsonAttribute* custom = node.op == "Custom" ? find_attribute(node.attributes, "op_type") : nullptr;
    record.op_type = copy(custom != nullptr ? "Custom." + custom->value : node.op);
    const bool had_no_optional_axis = version_ < kHasOptionalAxis && (node.op == "argmax" || node.op == "argmin");
    for (const auto& [name, value] : node.attributes) {
      if (had_no_optional_axis && name == "axis" && value == "-1") continue;
      spend(2 * sizeof(dag::Attribute) + name.size() + 8 * value.size());
      static_cast<AttributeValues&>(record.attributes.emplace_back()) = attribute_from_text(name, value);
    }
    const Signature signature = signature_of(record);
    for (const std::string& suffix : signature.output_suffixes) record.outputs.push_back(copy(suffix));
    record.inputs.resize(node.inputs.size());
    for (size_t i = node.inputs.size(); version_ < kListsAuxiliaryInputs && i < signature.inputs.size(); ++i)
      record.inputs.push_back(add_variable({.name = joined(node.name, signature.inputs[i].name)}));
  }

  static std::string joined(std::string_view node, std::string_view part) {
    return text(node, node.empty() ? "" : "_", part);
  }

  // Variables of one name are one array.
  std::string add_variable(const JsonNode& node) {
    if (node.name.empty()) invalid("a variable needs a name");
    if (!taken_.claim(copy(node.name))) return copy(node.name);
    spend(4 * sizeof(Variable));
    Variable& variable = symbol_.variables.emplace_back();
    ValueDescription& description = variable.description;
    description.name = copy(node.name);
    const auto numbers = [&](std::string_view name) {
      const JsonAttribute* attribute = find_attribute(node.attributes, name);
      if (attribute == nullptr) return std::vector<int64_t>();
      spend(8 * attribute->value.size());
      return attribute_from_text("", attribute->value).ints;
    };
    if (const auto code = numbers("__dtype__"); code.size() == 1) description.type = type_of_code(code[0]);
    if (auto dims = numbers("__shape__"); !dims.empty() && dims != std::vector{kNoNumber}) {
      for (int64_t& dim : dims) dim = dim > 0 ? checked_size(dim) : kUnknownDim;
      description.set_shape(Shape(dims));
    }
    variable.is_parameter = description.ranked && find_attribute(node.attributes, "__lr_mult__") != nullptr &&
                            find_attribute(node.attributes, "__wd_mult__") != nullptr;
    return copy(node.name);
  }

  // An unknown operator has as many outputs as are read.
  void require_output(const Entry& entry) {
    const JsonNode& node = json_.nodes[entry.node];
    std::vector<std::string>& outputs = records_[entry.node].outputs;
    if (entry.output < outputs.size()) return;
    if (is_variable(node) || find_converter(records_[entry.node]) != nullptr) {
      invalid("output ", entry.output, " of node ", Quoted{node.name}, " (", node.op, ") is read, but it has only ",
              outputs.size());
    }
    if (outputs.size() == 1) outputs.clear();
    while (outputs.size() <= entry.output) outputs.push_back(copy(text("output", outputs.size())));
  }

  // Gluon gives several nodes one name. The heads choose first, and later ones get "#2" and so on.
  void name_outputs() {
    std::vector<bool> named(records_.size());
    const auto name = [&](size_t index) {
      if (named[index] || is_variable(json_.nodes[index])) return;
      named[index] = true;
      for (std::string& output : records_[index].outputs)
        output = copy(taken_.claim_like(copy(joined(records_[index].name, output)), 2));
    };
    for (const Entry& head : json_.heads) name(head.node);
    for (size_t index = 0; index < records_.size(); ++index) name(index);
    // For the same reason, and in the same order, not every node's name can stand for its first output.
    has_alias_.resize(records_.size());
    const auto add_alias = [&](size_t index) {
      const std::string& alias = records_[index].name;
      if (!alias.empty() && taken_.claim(copy(alias))) has_alias_[index] = true;
    };
    for (const Entry& head : json_.heads) add_alias(head.node);
    for (size_t index = 0; index < records_.size(); ++index) add_alias(index);
  }

  void finish_record(uint32_t index) {
    const JsonNode& node = json_.nodes[index];
    if (is_variable(node)) return;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Entry& entry = node.inputs[i];
      records_[index].inputs[i] = copy(records_[entry.node].outputs[entry.output]);
      refers_ahead_ = refers_ahead_ || entry.node >= index;
    }
    if (has_alias_[index] && !records_[index].outputs.empty())
      symbol_.document.graph.inner_values.push_back(value_record({index, 0}));
  }

  dag::ValueRecord value_record(const Entry& entry) {
    spend(2 * sizeof(dag::ValueRecord));
    dag::ValueRecord value;
    value.name = copy(records_[entry.node].outputs[entry.output]);
    if (entry.output == 0 && has_alias_[entry.node]) value.aliases.push_back(copy(records_[entry.node].name));
    return value;
  }

  // Only a file that was edited by hand needs this.
  static void sort_nodes(dag::GraphRecord& graph) {
    dag::Names everything;
    for (const dag::NodeRecord& node : graph.nodes)
      everything.insert(everything.end(), node.outputs.begin(), node.outputs.end());
    const std::unique_ptr<dag::Schedule> schedule = dag::make_schedule(graph, everything, {});
    std::vector<dag::NodeRecord> sorted;
    sorted.reserve(schedule->nodes.size());
    for (const dag::NodeRecord* node : schedule->nodes)
      sorted.push_back(std::move(graph.nodes[node - graph.nodes.data()]));
    graph.nodes = std::move(sorted);
  }

  std::string copy(std::string_view name) {
    spend(2 * sizeof(std::string) + name.size());
    return std::string(name);
  }

  void spend(uint64_t bytes) {
    heap_.charge_bookkeeping(bytes);
    bytes_left_ -= static_cast<int64_t>(bytes);
    if (bytes_left_ < 0) invalid("the symbol's names and outputs take over ", kGrowthLimit, " times the file's size");
  }

  const JsonSymbol json_;
  Heap& heap_;
  const int64_t version_;
  int64_t bytes_left_;
  Symbol symbol_;
  std::vector<dag::NodeRecord> records_;  // one for each of the file's nodes, variables too
  std::vector<bool> has_alias_;
  UniqueNames taken_;
  bool refers_ahead_ = false;
};

}  // namespace

Symbol parse_symbol(const ByteSource& file, Heap& heap) { return std::make_unique<DocumentMaker>(file, heap)->run(); }

}  // namespace inlay::mxnet
