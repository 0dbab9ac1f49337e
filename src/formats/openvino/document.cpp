// IR 10 and 11 as a document: Parameter, Const and Result layers become its inputs, weights and outputs.
#include <map>
#include <set>

#include "base/names.h"
#include "base/noinline.h"
#include "formats/limits.h"
#include "formats/openvino/net.h"
#include "formats/openvino/operators.h"
#include "ops/control.h"

namespace inlay::openvino {
namespace {

using Names = std::vector<std::string>;

// Separated by commas, unless a backslash goes before one.
Names split_names(std::string_view written) {
  Names names(1);
  for (size_t i = 0; i < written.size(); ++i) {
    if (written[i] == ',') {
      names.emplace_back();
      continue;
    }
    if (written.substr(i).starts_with("\\,")) ++i;
    names.back() += written[i];
  }
  std::erase(names, "");
  std::ranges::sort(names);
  return names;
}

std::string_view data_of(const Layer& layer, std::string_view attribute) {
  const xml::Element* data = layer.element->child("data");
  return data != nullptr ? data->word(attribute) : "";
}

// Early files state a Parameter's or a Const's shape only at its port.
void read_shape(const Layer& layer, ValueDescription& value) {
  std::string written(data_of(layer, "shape"));
  std::erase_if(written, [](char c) { return c == ' ' || c == '[' || c == ']'; });
  if (written.empty()) return;
  value.ranked = written != "...";
  value.dims.clear();
  for (size_t at = 0; value.ranked && at <= written.size();) {
    const size_t end = std::min(written.find(',', at), written.size());
    value.dims.push_back(dimension_from(std::string_view(written).substr(at, end - at)));
    check_declared_rank(value.dims.size());
    at = end + 1;
  }
  value.dim_names.assign(value.dims.size(), "");
}

Precision precision_of(const Layer& layer) {
  for (const std::string_view name : {data_of(layer, "element_type"), layer.outputs[0].element->word("precision"),
                                      layer.element->word("precision")}) {
    if (!name.empty()) return precision_named(name);
  }
  return {};
}

// OpenVINO reads the names of modes in any letter case.
void lower_modes(NodeRecord& node) {
  constexpr std::string_view kModes[] = {"approximation_mode", "auto_broadcast", "auto_pad",      "box_encoding",
                                         "direction",          "eps_mode",       "mode",          "nearest_mode",
                                         "pad_mode",           "reduction",      "rounding_type", "sort"};
  for (dag::Attribute& attribute : node.attributes) {
    if (attribute.strings.size() == 1 && std::ranges::count(kModes, attribute.name) > 0)
      attribute.strings[0] = lower_case(attribute.strings[0]);
  }
}

// What all of a document's graphs share.
struct Shared {
  const Weights& weights;
  Heap& heap;
  UniqueNames names;
  int64_t clashes = 0;
};

// One <net> or body. Bodies recurse, so each reader lives on the heap.
class GraphReader {
 public:
  GraphReader(const xml::Element& element, Shared& shared, int nesting)
      : net_(element, shared.heap), shared_(shared), nesting_(nesting), values_(net_.layers.size()) {
    if (nesting > kMaxNesting) invalid("bodies are nested more than ", kMaxNesting, " deep, which is the limit");
    name_values();
  }

  GraphRecord read() {
    graph_.nodes.reserve(net_.layers.size());
    graph_.inner_values.reserve(net_.layers.size());
    for (size_t i = 0; i < net_.layers.size(); ++i) {
      try {
        read_layer(i);
      } catch (Error& error) {
        name_layer_in(error, net_.layers[i]);
        throw;
      }
    }
    finish();
    return std::move(graph_);
  }

 private:
  INLAY_NOINLINE static void name_layer_in(Error& error, const Layer& layer) { error.add_place(to_text(layer)); }

  bool is_state(const Layer& layer, std::string_view type) const { return nesting_ == 0 && layer.type == type; }

  void offer(ValueRecord& value, const std::string& name) {
    if (name.empty() || !shared_.names.claim(name)) return;
    shared_.heap.charge_bookkeeping(3 * (sizeof(std::string) + name.size()));
    (value.name.empty() ? value.name : value.aliases.emplace_back()) = name;
  }

  void ensure_name(ValueRecord& value, const std::string& stem) {
    offer(value, stem);
    while (value.name.empty()) offer(value, text(stem, "#", ++shared_.clashes));
  }

  // Each name goes to the first value that asks for it, and a value's first name is its own: inputs and outputs as
  // their layers name them, then the tensors' names, then the layers' names, which is all that early files have.
  INLAY_NOINLINE void name_values() {
    for (size_t i = 0; i < values_.size(); ++i) {
      const Layer& layer = net_.layers[i];
      for (const Port& port : layer.outputs) {
        values_[i].push_back({{.type = computed_type(port.type), .ranked = true, .dims = port.dims}});
        values_[i].back().dim_names.resize(port.dims.size());
      }
      if (layer.outputs.empty()) continue;
      if (is_state(layer, "ReadValue")) offer(values_[i][0], std::string(data_of(layer, "variable_id")));
      if (layer.type != "Parameter") continue;
      const Names names = split_names(layer.outputs[0].element->word("names"));
      if (!names.empty()) offer(values_[i][0], std::ranges::count(names, layer.name) > 0 ? layer.name : names[0]);
    }
    for (const Layer& layer : net_.layers) {
      if (layer.type != "Result" || layer.inputs.empty() || !layer.inputs[0].source) continue;
      ValueRecord& value = value_at(layer.inputs[0]);
      if (!value.name.empty()) continue;
      for (const std::string& name : split_names(layer.element->word("output_names"))) offer(value, name);
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      for (size_t port = 0; port < values_[i].size(); ++port) {
        for (const std::string& name : split_names(net_.layers[i].outputs[port].element->word("names")))
          offer(values_[i][port], name);
      }
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      const std::string& name = net_.layers[i].name;
      for (size_t port = 0; port < values_[i].size(); ++port)
        ensure_name(values_[i][port], values_[i].size() == 1 ? name : text(name, ".", port));
    }
  }

  ValueRecord& value_at(const Port& input) {
    if (!input.source) invalid("no edge leads to its input port ", input.id);
    return values_[input.source->layer][input.source->port];
  }

  ValueRecord& only_output(size_t layer) {
    if (values_[layer].size() != 1) invalid("it must have one output port, not ", values_[layer].size());
    return values_[layer][0];
  }

  ValueRecord& only_input(const Layer& layer) {
    if (layer.inputs.size() != 1) invalid("it must have one input port, not ", layer.inputs.size());
    return value_at(layer.inputs[0]);
  }

  void read_layer(size_t i) {
    const Layer& layer = net_.layers[i];
    if (layer.type == "Parameter") return read_parameter(i);
    if (layer.type == "Const" || layer.type == "Constant") return read_constant(i);
    if (layer.type == "Result" || is_state(layer, "ReadValue") || is_state(layer, "Assign")) return;
    NodeRecord& node = read_node(i);
    if (layer.type == "TensorIterator" || layer.type == "Loop") read_loop(layer, node);
    if (layer.type == "If") {
      read_branch(layer, node, "then_body", "then_port_map", "then_branch");
      read_branch(layer, node, "else_body", "else_port_map", "else_branch");
    }
  }

  INLAY_NOINLINE void read_parameter(size_t i) {
    if (bound_.contains(i)) return;
    ValueRecord& value = only_output(i);
    read_shape(net_.layers[i], value);
    value.type = computed_type(precision_of(net_.layers[i]).type);
    input_positions_[i] = graph_.inputs.size();
    graph_.inputs.push_back(value);
  }

  INLAY_NOINLINE void read_constant(size_t i) {
    const Layer& layer = net_.layers[i];
    ValueRecord& value = only_output(i);
    const xml::Element* blobs = layer.element->child("blobs");
    const xml::Element* range = blobs != nullptr ? blobs->first_child : layer.element->child("data");
    if (range == nullptr) invalid("it does not say where its data is");
    read_shape(layer, value);
    graph_.initializers.push_back(shared_.weights.tensor(value, precision_of(layer), *range));
  }

  INLAY_NOINLINE NodeRecord& read_node(size_t i) {
    const Layer& layer = net_.layers[i];
    NodeRecord& node = graph_.nodes.emplace_back();
    node.name = layer.name;
    node.op_type = layer.type;
    const std::string_view version = layer.element->word("version");
    node.version = version.starts_with("opset") ? xml::integer_in(version.substr(5)).value_or(1) : 1;
    for (const Port& port : layer.inputs) node.inputs.push_back(input_name(port));
    for (const ValueRecord& value : values_[i]) node.outputs.push_back(value.name);
    add_attributes(node, layer.element->child("data"), shared_.heap);
    if (find_operator(layer.type) != nullptr) lower_modes(node);
    return node;
  }

  const std::string& input_name(const Port& port) {
    const std::string& name = value_at(port).name;
    shared_.heap.charge_bookkeeping(name.size());
    return name;
  }

  // A model's state is handed in and out: after the ordinary inputs and outputs comes one of each for every variable.
  INLAY_NOINLINE void finish() {
    std::set<std::string> given;
    for (const std::string_view type : {"Result", "ReadValue", "Assign"}) {
      for (size_t i = 0; i < values_.size(); ++i) {
        const Layer& layer = net_.layers[i];
        if (layer.type != type || (type != "Result" && nesting_ > 0)) continue;
        try {
          type == "ReadValue" ? graph_.inputs.push_back(only_output(i)) : add_output(i, given);
        } catch (Error& error) {
          name_layer_in(error, layer);
          throw;
        }
      }
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if (!bound_.contains(i)) std::ranges::move(values_[i], std::back_inserter(graph_.inner_values));
    }
  }

  // Outputs are told apart by name, so a value that is given twice needs a second one.
  void add_output(size_t i, std::set<std::string>& given) {
    const Layer& layer = net_.layers[i];
    const ValueRecord& source = only_input(layer);
    shared_.heap.charge_bookkeeping(source.dims.size() * 40 + source.aliases.size() * 64);
    output_positions_[i] = graph_.outputs.size();
    ValueRecord& output = graph_.outputs.emplace_back(source);
    output.name.clear();
    output.aliases.clear();
    for (const std::string& name : split_names(layer.element->word("output_names"))) offer(output, name);
    if (layer.type == "Assign") ensure_name(output, text(data_of(layer, "variable_id"), ".next"));
    if (output.name.empty() && (given.insert(source.name).second || nesting_ > 0)) {
      output = source;
      return;
    }
    ensure_name(output, layer.name);
    NodeRecord copy{.name = layer.name, .op_type = "Identity", .inputs = {source.name}, .outputs = {output.name}};
    if (layer.type == "Assign" && !values_[i].empty()) {
      graph_.nodes.push_back({.op_type = "Identity", .inputs = {source.name}, .outputs = {values_[i][0].name}});
    }
    graph_.nodes.push_back(std::move(copy));
  }

  // ---- Bodies

  using Positions = std::map<size_t, size_t>;  // from a layer's to its input's or output's

  INLAY_NOINLINE std::unique_ptr<GraphReader> reader_of(const Layer& layer, std::string_view name) {
    const xml::Element* body = layer.element->child(name);
    if (body == nullptr) invalid("it has no <", name, ">");
    return std::make_unique<GraphReader>(*body, shared_, nesting_ + 1);
  }

  size_t position_in(const Positions& positions, const xml::Element& rule, std::string_view attribute) const {
    const size_t layer = net_.layer_at(rule, attribute);
    if (!positions.contains(layer)) invalid(rule, " cannot lead to or from ", net_.layers[layer]);
    return positions.at(layer);
  }

  static size_t outer_input(const Layer& layer, const xml::Element& rule) {
    const std::optional<size_t> position = position_of(layer.inputs, rule.integer("external_port_id"));
    if (!position) invalid(rule, " names an input port that the layer lacks");
    return *position;
  }

  // Files number these by port or by position, so only their order counts.
  static std::vector<const xml::Element*> output_rules(const Layer& layer, std::string_view map) {
    std::map<int64_t, const xml::Element*> by_id;
    for (const xml::Element* rule : layer.element->children(map, "output")) {
      if (rule->integer("external_port_id") >= 0) by_id[rule->integer("external_port_id")] = rule;
    }
    if (by_id.size() != layer.outputs.size())
      invalid("it has ", layer.outputs.size(), " outputs, but its <", map, "> has ", by_id.size());
    std::vector<const xml::Element*> rules;
    rules.reserve(by_id.size());
    for (const auto& [id, rule] : by_id) rules.push_back(rule);
    return rules;
  }

  void read_loop(const Layer& layer, NodeRecord& node) {
    const std::unique_ptr<GraphReader> body = reader_of(layer, "body");
    add_body(node, body->read());
    body->map_loop_ports(layer, node);
  }

  INLAY_NOINLINE void map_loop_ports(const Layer& loop, NodeRecord& node) const {
    const auto note = [&](const xml::Element& rule, const Positions& positions) {
      const auto position = static_cast<int64_t>(position_in(positions, rule, "internal_layer_id"));
      node.attributes.push_back({{.name = std::string(rule.word("purpose")), .ints = {position}}});
    };
    for (const xml::Element* rule : loop.element->children("port_map", "input")) {
      if (rule->word("purpose") == "current_iteration") note(*rule, input_positions_);
      if (rule->integer("external_port_id") >= 0)
        map_input(node, *rule, outer_input(loop, *rule), position_in(input_positions_, *rule, "internal_layer_id"));
    }
    for (const xml::Element* rule : loop.element->children("port_map", "output")) {
      if (rule->word("purpose") == "execution_condition") note(*rule, output_positions_);
    }
    size_t outer = 0;
    for (const xml::Element* rule : output_rules(loop, "port_map"))
      map_output(node, *rule, outer++, position_in(output_positions_, *rule, "internal_layer_id"));
    for (const xml::Element* edge : loop.element->children("back_edges", "edge")) {
      add_back_edge(node, position_in(output_positions_, *edge, "from-layer"),
                    position_in(input_positions_, *edge, "to-layer"));
    }
  }

  // A branch has no inputs of its own: it reads the values around it by their names.
  void read_branch(const Layer& layer, NodeRecord& node, const char* element, const char* map, const char* attribute) {
    const std::unique_ptr<GraphReader> body = reader_of(layer, element);
    body->bind_parameters(layer, node, map);
    add_body(node, body->read(), attribute);
    body->order_outputs(layer, map, *node.attributes.back().graph);
  }

  INLAY_NOINLINE void bind_parameters(const Layer& branch, const NodeRecord& node, std::string_view map) {
    for (const xml::Element* rule : branch.element->children(map, "input")) {
      const size_t layer = net_.layer_at(*rule, "internal_layer_id");
      if (net_.layers[layer].type != "Parameter") invalid(*rule, " cannot lead to ", net_.layers[layer]);
      only_output(layer).name = node.inputs[outer_input(branch, *rule)];
      shared_.heap.charge_bookkeeping(only_output(layer).name.size());
      bound_.insert(layer);
    }
  }

  INLAY_NOINLINE void order_outputs(const Layer& branch, std::string_view map, GraphRecord& body) const {
    std::vector<ValueRecord> outputs;
    for (const xml::Element* rule : output_rules(branch, map)) {
      outputs.push_back({{.name = body.outputs[position_in(output_positions_, *rule, "internal_layer_id")].name}});
      shared_.heap.charge_bookkeeping(outputs.back().name.size());
    }
    body.outputs = std::move(outputs);
  }

  Net net_;
  Shared& shared_;
  int nesting_;
  std::vector<std::vector<ValueRecord>> values_;  // of each layer's outputs
  std::set<size_t> bound_;                        // Parameters that stand for outer values
  Positions input_positions_;
  Positions output_positions_;
  GraphRecord graph_;
};

}  // namespace

dag::Document new_document(const xml::Element& net, int64_t /*version*/, const Weights& weights, Heap& heap) {
  Shared shared{weights, heap};
  return {.graph = std::make_unique<GraphReader>(net, shared, 0)->read(),
          .find_converter = [](const NodeRecord& node) { return find_operator(node.op_type); }};
}

}  // namespace inlay::openvino
