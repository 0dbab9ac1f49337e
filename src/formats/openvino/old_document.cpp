// IR 2 to 7, where weights belong to layers, and whatever no edge reaches is an input or an output.
#include <map>

#include "base/names.h"
#include "base/noinline.h"
#include "formats/openvino/net.h"
#include "formats/openvino/old_layers.h"
#include "ops/control.h"

namespace inlay::openvino {
namespace {

bool has_type(const Layer& layer, std::string_view lower) { return lower_case(layer.type) == lower; }

// The first that is stated.
Precision precision_among(std::initializer_list<const xml::Element*> elements) {
  for (const xml::Element* element : elements) {
    const std::string name = element != nullptr ? lower_case(element->word("precision")) : "";
    if (!name.empty() && name != "mixed" && name != "unspecified") return precision_named(name);
  }
  return {DType::kFloat32};
}

const xml::Element* attributes_of(const Layer& layer) {
  const std::string type = lower_case(layer.type);
  const std::string own_data = type + "_data";
  for (const std::string_view name : std::initializer_list<std::string_view>{
           "data", own_data, type, "fc", "fc_data", "norm", "norm_data", "lrn", "batch_norm", "batch_norm_data",
           "elementwise", "elementwise_data", "crop-data"}) {
    if (const xml::Element* element = layer.element->child(name)) return element;
  }
  return nullptr;
}

std::vector<const xml::Element*> blobs_of(const Layer& layer) {
  std::vector<const xml::Element*> blobs;
  if (const xml::Element* group = layer.element->child("blobs")) {
    for (const xml::Element* blob = group->first_child; blob != nullptr; blob = blob->next_sibling)
      blobs.push_back(blob);
  }
  for (const char* name : {"weights", "biases"}) {
    if (const xml::Element* blob = layer.element->child(name)) blobs.push_back(blob);
  }
  std::erase_if(blobs, [](const xml::Element* blob) { return blob->integer("size", 0) == 0; });
  return blobs;
}

void add_ints(NodeRecord& node, std::string_view name, std::vector<int64_t> ints) {
  node.attributes.push_back({{.name = std::string(name), .ints = std::move(ints)}});
}

// The earliest Crop has an element per axis.
void add_crops(NodeRecord& node, const xml::Element& data) {
  for (const char* name : {"axis", "offset", "dim"}) {
    std::vector<int64_t> numbers;
    for (const xml::Element* crop : data.children("crop")) {
      if (crop->find(name)) numbers.push_back(crop->integer(name));
    }
    if (!numbers.empty()) add_ints(node, name, std::move(numbers));
  }
}

ValueDescription described(std::string name, DType type, std::vector<int64_t> dims) {
  const size_t rank = dims.size();
  return {std::move(name), type, true, std::move(dims), std::vector<std::string>(rank)};
}

// What a net and its bodies share.
struct Context {
  const Weights& weights;
  Heap& heap;
  const xml::Element& root;
  UniqueNames names;

  std::string unique(const std::string& wanted) {
    heap.charge_bookkeeping(3 * wanted.size());
    return names.claim_like(wanted, 1);
  }

  // As a list: a blob has no shape of its own.
  dag::TensorPtr blob(std::string name, Precision precision, const xml::Element& range) const {
    const int64_t count = range.integer("size") / std::max<int64_t>(element_size(precision.type), 1);
    return weights.tensor(described(std::move(name), precision.type, {count}), precision, range);
  }
};

class OldNet {
 public:
  OldNet(const xml::Element& element, Context& context, int nesting)
      : context_(context), net_(element, context.heap), nesting_(nesting) {
    for (const Layer& layer : net_.layers) {
      std::vector<std::string>& names = outputs_.emplace_back();
      for (size_t i = 0; i < layer.outputs.size(); ++i)
        names.push_back(context.unique(layer.outputs.size() == 1 ? layer.name : text(layer.name, ".", i)));
    }
  }

  GraphRecord read_main() {
    for (size_t i = 0; i < net_.layers.size(); ++i) {
      const Layer& layer = net_.layers[i];
      for (size_t port = 0; port < layer.outputs.size(); ++port) {
        if (has_type(layer, "input")) {
          graph_.inputs.push_back(output_value({i, port}));
        } else if (!layer.outputs[port].consumed && !has_type(layer, "const")) {
          graph_.outputs.push_back(output_value({i, port}));
        }
      }
      for (size_t port = 0; port < layer.inputs.size(); ++port) {
        if (!layer.inputs[port].source) open_input({i, port});
      }
    }
    if (const xml::Element* steps = context_.root.child("pre-process")) subtract_means(*steps);
    read_layers();
    return std::move(graph_);
  }

 private:
  using PortKey = std::pair<size_t, size_t>;

  // Half-precision values are float32 even at a model's ends, as they were for the old engine.
  DType type_of(const Layer& layer, const Port& port) const {
    const DType type = precision_among({port.element, layer.element, &context_.root}).type;
    return type == DType::kUnknown ? DType::kFloat32 : computed_type(type);
  }

  ValueRecord output_value(PortPlace place) const {
    const Layer& layer = net_.layers[place.layer];
    const Port& port = layer.outputs[place.port];
    return {described(outputs_[place.layer][place.port], type_of(layer, port), port.dims)};
  }

  // The position among the graph's inputs of a port that no edge leads to.
  size_t open_input(PortPlace place) {
    const Layer& layer = net_.layers[place.layer];
    const Port& port = layer.inputs[place.port];
    if (port.source) invalid("port ", port.id, " of ", layer, " is fed both by an edge and from outside its body");
    const auto [entry, is_new] = open_inputs_.try_emplace({place.layer, place.port}, graph_.inputs.size());
    if (is_new)
      graph_.inputs.push_back(
          {described(context_.unique(text(layer.name, ".", port.id)), type_of(layer, port), port.dims)});
    return entry->second;
  }

  size_t body_output(PortPlace place) {
    const auto [entry, is_new] = body_outputs_.try_emplace({place.layer, place.port}, graph_.outputs.size());
    if (is_new) graph_.outputs.push_back(output_value(place));
    return entry->second;
  }

  const std::string& name_at_input(PortPlace place) const {
    const Layer& layer = net_.layers[place.layer];
    const std::optional<PortPlace> source = layer.inputs[place.port].source;
    const auto open = open_inputs_.find({place.layer, place.port});
    if (!source && open == open_inputs_.end()) invalid("nothing leads to its port ", layer.inputs[place.port].id);
    const std::string& name = source ? outputs_[source->layer][source->port] : graph_.inputs[open->second].name;
    return name == centred_input_ ? centred_name_ : name;
  }

  const ValueRecord& input_to_centre(const xml::Element& steps) const {
    const std::string_view name = steps.word("reference-layer-name");
    const auto found = std::ranges::find_if(graph_.inputs, [&](const ValueRecord& input) {
      return name.empty() ? input.dims.size() == 4 : input.name == name;
    });
    if (found != graph_.inputs.end()) return *found;
    if (!name.empty() || graph_.inputs.empty())
      invalid(steps, " is for the input ", Quoted{name}, ", which is not one");
    return graph_.inputs[0];
  }

  // A <scale> is not read, because the engine ignored it on the CPU.
  INLAY_NOINLINE void subtract_means(const xml::Element& steps) {
    std::map<int64_t, dag::Attribute> means;
    int64_t id = -1;
    for (const xml::Element* channel : steps.children("channel")) {
      id = checked_size(channel->integer("id", id + 1));
      const xml::Element* mean = channel->child("mean");
      if (mean == nullptr) continue;
      context_.heap.charge_bookkeeping(4 * sizeof(dag::Attribute) + 8 * mean->word("value").size());
      means[id] = {attribute_from_text(text("mean", id), mean->word("value"))};
      if (mean->find("size"))
        means[id].tensor = context_.blob(text("mean", id), precision_named(steps.word("mean-precision")), *mean);
    }
    if (means.empty()) return;
    if (means.rbegin()->first + 1 != std::ssize(means)) invalid(steps, " lacks the mean of a channel");
    centred_input_ = input_to_centre(steps).name;
    centred_name_ = context_.unique(centred_input_ + "/centred");
    NodeRecord& node = graph_.nodes.emplace_back(
        NodeRecord{centred_name_, std::string(kSubtractMeans), {centred_input_}, {centred_name_}});
    for (auto& [channel, mean] : means) node.attributes.push_back(std::move(mean));
  }

  void read_layers() {
    for (size_t i = 0; i < net_.layers.size(); ++i) {
      const Layer& layer = net_.layers[i];
      try {
        if (has_type(layer, "const")) {
          read_constant(i);
        } else if (!has_type(layer, "input")) {
          read_node(i);
          if (has_type(layer, "tensoriterator")) read_body(layer, graph_.nodes.back());
        }
      } catch (Error& error) {
        error.add_place(to_text(layer));
        throw;
      }
    }
  }

  Precision precision_of(const Layer& layer, const xml::Element& blob) const {
    return precision_among(
        {&blob, layer.element, layer.outputs.empty() ? nullptr : layer.outputs[0].element, &context_.root});
  }

  INLAY_NOINLINE void read_constant(size_t index) {
    const Layer& layer = net_.layers[index];
    const std::vector<const xml::Element*> blobs = blobs_of(layer);
    if (blobs.empty() || layer.outputs.size() != 1) invalid("a constant needs a blob and one output");
    graph_.initializers.push_back(
        context_.weights.tensor(output_value({index, 0}), precision_of(layer, *blobs[0]), *blobs[0]));
  }

  INLAY_NOINLINE void read_node(size_t index) {
    const Layer& layer = net_.layers[index];
    NodeRecord& node = graph_.nodes.emplace_back(
        NodeRecord{.name = layer.name, .op_type = layer.type, .outputs = outputs_[index], .version = 1});
    for (size_t port = 0; port < layer.inputs.size(); ++port) node.inputs.push_back(name_at_input({index, port}));
    for (size_t port = 0; port < layer.outputs.size(); ++port)
      graph_.inner_values.push_back(output_value({index, port}));
    for (const xml::Element* blob : blobs_of(layer)) {
      context_.heap.charge_bookkeeping(4 * sizeof(dag::Attribute) + layer.name.size());
      node.attributes.push_back({{.name = std::string(blob->name)},
                                 context_.blob(text(layer.name, "/", blob->name), precision_of(layer, *blob), *blob)});
    }
    if (const xml::Element* data = attributes_of(layer)) {
      add_attributes(node, data, context_.heap);
      add_crops(node, *data);
      if (has_type(layer, "activation") && !data->word("type").empty()) node.op_type = data->word("type");
    }
    if (find_old_layer(node.op_type) == nullptr || layer.outputs.empty()) return;
    context_.heap.charge_bookkeeping(8 * sizeof(dag::Attribute));
    std::vector<int64_t> all_dims;
    for (const Port& port : layer.outputs) all_dims.insert(all_dims.end(), port.dims.begin(), port.dims.end());
    if (!layer.inputs.empty()) add_ints(node, kInputDims, layer.inputs[0].dims);
    add_ints(node, kOutputDims, layer.outputs[0].dims);
    add_ints(node, kOutputsDims, std::move(all_dims));
    add_ints(node, kOutputType, {static_cast<int64_t>(type_of(layer, layer.outputs[0]))});
    modernize(node);
  }

  void read_body(const Layer& layer, NodeRecord& node) {
    const xml::Element* element = layer.element->child("body");
    if (element == nullptr) invalid("it has no body");
    if (nesting_ >= kMaxNesting) unsupported("bodies are nested more than ", kMaxNesting, " deep");
    const auto body = std::make_unique<OldNet>(*element, context_, nesting_ + 1);
    body->connect_to(layer, node);
    body->read_layers();
    body->give_to(node);
  }

  INLAY_NOINLINE void connect_to(const Layer& layer, NodeRecord& node) {
    const auto outer = [](const xml::Element& rule, std::span<const Port> ports) {
      const std::optional<size_t> position = position_of(ports, rule.integer("external_port_id"));
      if (!position) invalid(rule, " names the port ", rule.integer("external_port_id"), ", which the layer lacks");
      return *position;
    };
    for (const xml::Element* rule : layer.element->children("port_map", "input")) {
      map_input(node, *rule, outer(*rule, layer.inputs),
                open_input(net_.input_at(*rule, "internal_layer_id", "internal_port_id")));
    }
    for (const xml::Element* rule : layer.element->children("port_map", "output")) {
      map_output(node, *rule, outer(*rule, layer.outputs),
                 body_output(net_.output_at(*rule, "internal_layer_id", "internal_port_id")));
    }
    for (const xml::Element* edge : layer.element->children("back_edges", "edge")) {
      add_back_edge(node, body_output(net_.output_at(*edge, "from-layer", "from-port")),
                    open_input(net_.input_at(*edge, "to-layer", "to-port")));
    }
  }

  INLAY_NOINLINE void give_to(NodeRecord& node) { add_body(node, std::move(graph_)); }

  Context& context_;
  Net net_;
  int nesting_;
  GraphRecord graph_;
  std::vector<std::vector<std::string>> outputs_;  // the names of each layer's
  std::map<PortKey, size_t> open_inputs_;
  std::map<PortKey, size_t> body_outputs_;
  std::string centred_input_;
  std::string centred_name_;
};

}  // namespace

dag::Document old_document(const xml::Element& net, int64_t /*version*/, const Weights& weights, Heap& heap) {
  Context context{weights, heap, net};
  return {.graph = std::make_unique<OldNet>(net, context, 0)->read_main(),
          .find_converter = [](const NodeRecord& node) { return find_old_layer(node.op_type); }};
}

}  // namespace inlay::openvino
