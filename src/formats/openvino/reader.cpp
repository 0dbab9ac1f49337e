#include "formats/openvino/reader.h"

#include "formats/dag/source.h"
#include "formats/limits.h"
#include "formats/openvino/net.h"

namespace inlay::openvino {
namespace {

class IrSource final : public dag::DocumentSource {
 public:
  IrSource(dag::Document document, std::shared_ptr<const Weights> weights)
      : DocumentSource(std::move(document)), weights_(std::move(weights)) {}

  Translation translate(const Selection& selection, LoadContext& context) const override {
    weights_->check();
    try {
      return DocumentSource::translate(selection, context);
    } catch (const Error& error) {
      const ValueDescription* resized = first_resized(selection);
      if (error.status() != Status::kInvalidModel || resized == nullptr) throw;
      invalid(error.what(), ". The network was converted with the shape ", resized->shape(), " for ",
              Quoted{resized->name}, ", and this layer does not allow the new one. Keep that shape, or convert the ",
              "network again for the new one");
    }
  }

 private:
  // The file's own description of an input that the caller gives another shape.
  const ValueDescription* first_resized(const Selection& selection) const {
    for (const ValueDescription& input : document().graph.inputs) {
      for (const ValueDescription& wish : selection.inputs) {
        const bool named = wish.name == input.name || std::ranges::count(input.aliases, wish.name) > 0;
        if (named && !may_equal(wish.shape(), input.shape())) return &input;
      }
    }
    return nullptr;
  }

  std::shared_ptr<const Weights> weights_;
};

// Parsing a million layers would take seconds, and more than a gigabyte.
void check_layer_count(std::string_view xml) {
  constexpr std::string_view kTag = "<layer";
  int64_t layers = 0;
  for (size_t at = xml.find(kTag); at != std::string_view::npos; at = xml.find(kTag, at)) {
    at += kTag.size();
    if (at < xml.size() && static_cast<uint8_t>(xml[at]) <= ' ') check_node_count(++layers);
  }
}

std::string producer_of(const xml::Element& net) {
  for (const char* group : {"rt_info", "meta_data"}) {
    for (const char* name : {"MO_version", "Runtime_version"}) {
      for (const xml::Element* entry : net.children(group, name))
        return text(name[0] == 'M' ? "Model Optimizer " : "OpenVINO ", entry->word("value"));
    }
  }
  return {};
}

}  // namespace

bool recognizes(const ByteSource& file, Heap& heap) { return lower_case(xml::root_name(file, heap)) == "net"; }

std::unique_ptr<Source> read(const ModelFiles& files, Heap& heap) {
  const xml::Tree tree(*files.model, heap, check_layer_count);
  const xml::Element& net = tree.root();
  const int64_t version = net.integer("version");
  const bool is_old = version >= 2 && version <= 7;
  if (!is_old && version != 10 && version != 11) {
    unsupported("it is an OpenVINO IR of version ", version, ", and only 2 to 7, 10 and 11 are supported. Convert the ",
                "original model again, or use its ONNX form");
  }
  const auto weights = std::make_shared<Weights>(files, net);
  dag::Document document = (is_old ? old_document : new_document)(net, version, *weights, heap);
  document.format = "openvino";
  document.node_word = "layer";
  document.version = version;
  document.producer = producer_of(net);
  return std::make_unique<IrSource>(std::move(document), weights);
}

}  // namespace inlay::openvino
