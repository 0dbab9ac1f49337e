#include "formats/openvino/net.h"

#include "formats/foreign.h"
#include "formats/limits.h"

namespace inlay::openvino {
namespace {

std::vector<Port> read_ports(const xml::Element& layer, std::string_view side, Heap& heap) {
  std::vector<Port> ports;
  for (const xml::Element* element : layer.children(side, "port")) {
    Port port{
        .element = element, .id = element->integer("id"), .type = precision_named(element->word("precision")).type};
    const std::vector<const xml::Element*> dims = element->children("dim");
    check_declared_rank(dims.size());
    for (const xml::Element* dim : dims) port.dims.push_back(dimension_from(dim->content));
    // A document keeps an output's name and shape several times over.
    heap.charge_bookkeeping(sizeof(dag::ValueRecord) + 3 * layer.word("name").size() + port.dims.size() * 40);
    ports.push_back(std::move(port));
  }
  std::ranges::sort(ports, {}, &Port::id);
  if (const auto twice = std::ranges::adjacent_find(ports, {}, &Port::id); twice != ports.end())
    invalid("two of its ", side, " ports have the id ", twice->id);
  return ports;
}

Layer read_layer(const xml::Element& element, Heap& heap) {
  Layer layer{&element, element.integer("id"), std::string(element.word("name")), std::string(element.word("type"))};
  heap.charge_bookkeeping(2 * sizeof(dag::NodeRecord) + layer.name.size() + layer.type.size());
  if (layer.type.empty()) invalid(element, " has no type");
  if (layer.name.empty()) layer.name = text(layer.type, "_", layer.id);
  try {
    layer.inputs = read_ports(element, "input", heap);
    layer.outputs = read_ports(element, "output", heap);
  } catch (Error& error) {
    error.add_place(to_text(layer));
    throw;
  }
  return layer;
}

size_t port_at(const xml::Element& referrer, std::string_view attribute, const Layer& layer, bool input) {
  const std::optional<size_t> port = position_of(input ? layer.inputs : layer.outputs, referrer.integer(attribute));
  if (!port) {
    invalid(referrer, " names ", input ? "input" : "output", " port ", referrer.integer(attribute), " of ", layer,
            ", which has no such port");
  }
  return *port;
}

std::string name_of_bin(const ModelFiles& files) {
  if (!files.weights.empty()) return files.weights;
  if (files.name.empty()) {
    if (const std::string_view name = files.companions.only_buffer(); !name.empty()) return std::string(name);
    fail(Status::kFile,
         "an OpenVINO model in memory needs its .bin as a companion. Among several, name it as 'weights'");
  }
  return files.name.substr(0, files.name.rfind('.')) + ".bin";
}

SharedBytes open_bin(const ModelFiles& files, const std::string& name) {
  if (!files.weights.empty()) return files.beside_weights.open(name);
  std::optional<Error> missing;
  for (const std::string& spelling : {name, name.substr(0, name.rfind('.')) + ".BIN"}) {
    try {
      return files.companions.open(spelling);
    } catch (const Error& error) {
      if (error.status() != Status::kFile) throw;
      if (!missing) missing = error;
    }
  }
  fail(Status::kFile, missing->what(), ". The .bin holds the weights: put it there, or name it as 'weights'");
}

std::string owner_of(const xml::Element& range) {
  const xml::Element* owner = &range;
  while (owner != nullptr && owner->name != "layer") owner = owner->parent;
  if (owner == nullptr) return to_text(range);
  return to_text(Layer{.name = std::string(owner->word("name")), .type = std::string(owner->word("type"))});
}

std::vector<const xml::Element*> ranges_in(const xml::Element& net) {
  std::vector<const xml::Element*> ranges;
  for (const xml::Element* element = &net; element != nullptr; element = element->following()) {
    if (xml::integer_in(element->word("offset")) && xml::integer_in(element->word("size")).value_or(0) != 0)
      ranges.push_back(element);
  }
  return ranges;
}

// Nothing but its size tells whether a .bin belongs to an .xml. The slack is for files whose last layers were removed.
void check_size(std::span<const xml::Element* const> ranges, std::string_view name, const ByteSource& file) {
  int64_t used = 0;
  for (const xml::Element* range : ranges) {
    const int64_t offset = range->integer("offset");
    const int64_t size = range->integer("size");
    if (offset < 0 || size < 0 || offset > file.size() - size) {
      invalid(owner_of(*range), " needs ", size, " bytes at offset ", offset, ", but ", Quoted{name}, " has ",
              file.size(), ". Is it the right .bin, and whole?");
    }
    used = std::max(used, offset + size);
  }
  if (file.size() - used > 64 + used / 8) {
    invalid("the layers use ", used, " bytes, but ", Quoted{name}, " has ", file.size(),
            ". Is it the right .bin, of the same precision? If layers were removed by hand, shorten it to match");
  }
}

// Single bits fill a byte from its top, and larger elements from its bottom.
void unpack(const uint8_t* packed, Precision precision, int64_t count, uint8_t* to) {
  const int bits = precision.packed_bits;
  const int sign = precision.type == DType::kInt8 ? 1 << (bits - 1) : 0;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t bit = i * bits;
    const int field = (packed[bit / 8] >> (bits == 1 ? 7 - bit % 8 : bit % 8)) & ((1 << bits) - 1);
    to[i] = static_cast<uint8_t>((field ^ sign) - sign);
  }
}

struct TensorInBin final : dag::StoredTensor {
  ConstantPtr read(Heap& heap) const override {
    weights->check();
    try {
      check_length();
    } catch (Error& error) {
      error.add_place(text("tensor ", Quoted{description.name}));
      throw;
    }
    return stored_constant(heap, precision.type, description.shape(), [this, &heap](void* to) {
      if (description.shape().count() == 0) return;
      if (precision.packed_bits == 0) return weights->file().read(offset, to, size);
      const Buffer packed(heap, size);
      weights->file().read(offset, packed.data(), size);
      unpack(packed.as<uint8_t>(), precision, description.shape().count(), static_cast<uint8_t*>(to));
    });
  }

  void check_length() const {
    if (element_size(precision.type) == 0) unsupported("its element type is not supported");
    const int64_t count = description.shape().checked_count();
    if (count < 0) invalid("a constant cannot have the shape ", description.shape());
    const int64_t bits = precision.packed_bits != 0 ? precision.packed_bits : 8 * element_size(precision.type);
    if (count > 0 && ceil_div(count * bits, 8) != size)  // an empty one is written as a byte
      invalid(precision.type, description.shape(), " needs ", ceil_div(count * bits, 8), " bytes, but it has ", size);
  }

  std::shared_ptr<const Weights> weights;
  Precision precision;
  int64_t offset = 0;
  int64_t size = 0;
};

}  // namespace

Precision precision_named(std::string_view name) {
  using enum DType;
  constexpr std::pair<std::string_view, Precision> kNames[] = {
      {"fp32", {kFloat32}}, {"f32", {kFloat32}},   {"fp16", {kFloat16}}, {"f16", {kFloat16}}, {"fp64", {kFloat64}},
      {"f64", {kFloat64}},  {"bf16", {kBFloat16}}, {"i64", {kInt64}},    {"i32", {kInt32}},   {"i16", {kInt16}},
      {"i8", {kInt8}},      {"u64", {kUint64}},    {"u32", {kUint32}},   {"u16", {kUint16}},  {"u8", {kUint8}},
      {"bool", {kBool}},    {"boolean", {kBool}},  {"i4", {kInt8, 4}},   {"u4", {kUint8, 4}}, {"u1", {kUint8, 1}},
      {"bin", {kUint8, 1}}};
  const std::string lower = lower_case(name);
  for (const auto& [spelling, precision] : kNames) {
    if (spelling == lower) return precision;
  }
  return {};
}

int64_t dimension_from(std::string_view written) {
  const std::optional<int64_t> number = xml::integer_in(written);
  if (number && *number >= kUnknownDim && *number <= kMaxSize) return *number;
  if (written.find("..") == std::string_view::npos && written.find('?') == std::string_view::npos)
    invalid(Quoted{written}, " is not a dimension");
  return kUnknownDim;
}

std::string to_text(const Layer& layer) { return text("layer ", Quoted{layer.name}, " (", layer.type, ")"); }

std::optional<size_t> position_of(std::span<const Port> ports, int64_t id) {
  const auto found = std::ranges::lower_bound(ports, id, {}, &Port::id);
  if (found == ports.end() || found->id != id) return std::nullopt;
  return static_cast<size_t>(found - ports.begin());
}

Net::Net(const xml::Element& element, Heap& heap) {
  const std::vector<const xml::Element*> listed = element.children("layers", "layer");
  layers.reserve(listed.size());
  positions_.reserve(listed.size());
  for (const xml::Element* layer : listed) {
    layers.push_back(read_layer(*layer, heap));
    if (!positions_.emplace(layers.back().id, layers.size() - 1).second)
      invalid(*layer, " has the id ", layers.back().id, ", as an earlier one does");
  }
  if (layers.empty()) invalid(element, " has no layers");
  for (const xml::Element* edge : element.children("edges", "edge")) {
    const PortPlace from = output_at(*edge, "from-layer", "from-port");
    const PortPlace to = input_at(*edge, "to-layer", "to-port");
    Port& input = layers[to.layer].inputs[to.port];
    if (input.source) invalid(*edge, " leads to a port of ", layers[to.layer], " that already has an edge");
    heap.charge_bookkeeping(layers[from.layer].name.size());
    input.source = from;
    layers[from.layer].outputs[from.port].consumed = true;
  }
}

size_t Net::layer_at(const xml::Element& referrer, std::string_view layer_attribute) const {
  const auto found = positions_.find(referrer.integer(layer_attribute));
  if (found == positions_.end())
    invalid(referrer, " names layer ", referrer.integer(layer_attribute), ", which does not exist");
  return found->second;
}

PortPlace Net::input_at(const xml::Element& referrer, std::string_view layer, std::string_view port) const {
  const size_t position = layer_at(referrer, layer);
  return {position, port_at(referrer, port, layers[position], true)};
}

PortPlace Net::output_at(const xml::Element& referrer, std::string_view layer, std::string_view port) const {
  const size_t position = layer_at(referrer, layer);
  return {position, port_at(referrer, port, layers[position], false)};
}

void add_attributes(dag::NodeRecord& node, const xml::Element* element, Heap& heap) {
  if (element == nullptr) return;
  for (const auto& [name, value] : element->attributes) {
    heap.charge_bookkeeping(sizeof(dag::Attribute) + name.size() + 8 * value.size());
    node.attributes.push_back({attribute_from_text(std::string(name), value)});
  }
}

Weights::Weights(const ModelFiles& files, const xml::Element& net) {
  const std::vector<const xml::Element*> ranges = ranges_in(net);
  if (ranges.empty()) return;
  try {
    const std::string name = name_of_bin(files);
    file_ = open_bin(files, name);
    if (is_lfs_pointer(*file_)) invalid(Quoted{name}, ": ", kLfsPointer);
    check_size(ranges, name, *file_);
  } catch (const Error& error) {
    if (is_out_of_memory(error)) throw;
    fault_ = error;
  }
}

void Weights::check() const {
  if (fault_) fail(fault_->status(), fault_->what());
}

dag::TensorPtr Weights::tensor(ValueDescription description, Precision precision, const xml::Element& range) const {
  const auto tensor = std::make_shared<TensorInBin>();
  tensor->description = std::move(description);
  tensor->description.type = precision.type;
  // Not shared_from_this, whose exception would pull winpthreads into the DLL.
  tensor->weights = weak_from_this().lock();
  tensor->precision = precision;
  tensor->offset = range.integer("offset");
  tensor->size = range.integer("size");
  return tensor;
}

}  // namespace inlay::openvino
