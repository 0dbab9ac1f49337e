// Graphs: files as written.
#include <atomic>

#include "api/handles.h"
#include "base/names.h"

using namespace inlay;
using namespace inlay::api;

namespace inlay::api {

// Every value of a graph, by name.
class InferredValues {
 public:
  InferredValues(Runtime& runtime, const Source& source, const Listing& listing) : heap_(runtime.memory()) {
    Heap scratch(runtime.memory());
    const Heap::Call call(scratch);
    LoadContext context{.heap = scratch,
                        .kernels = runtime.kernels(),
                        .pool = runtime.pool(),
                        .extensions = &runtime.extensions(),
                        .shapes_only = true};
    values_ = source.describe(context);
    add_undescribed(listing);
    for (const ValueDescription& value : values_) heap_.charge_bookkeeping(2 * sizeof(value) + value.name.size());
    positions_ = positions_by_name(values_);
    infos_.assign(values_);
  }

  void find(std::string_view name, inlay_value_info* info) const {
    const size_t* found = positions_.find(name);
    if (found == nullptr)
      fail(Status::kInvalidArgument, "there is no value named ", Quoted{name}, ". Each node lists its values' names");
    infos_.get(static_cast<uint32_t>(*found), "value", info);
  }

 private:
  // Even in a damaged graph, every name that is listed can be asked about.
  void add_undescribed(const Listing& listing) {
    NameSet known;
    known.insert("");
    for (const ValueDescription& value : values_) known.insert(value.name);
    std::vector<std::string_view> missing;
    for (const NodeDescription& node : listing.nodes) {
      for (const auto* names : {&node.inputs, &node.outputs}) {
        for (const std::string& name : *names) {
          if (known.insert(name).second) missing.emplace_back(name);
        }
      }
    }
    for (const std::string_view name : missing) values_.emplace_back().name = name;
  }

  Heap heap_;
  std::vector<ValueDescription> values_;
  NameMap<size_t> positions_;
  ValueList infos_;
};

}  // namespace inlay::api

struct inlay_graph {
  inlay_graph(std::shared_ptr<Runtime> owner, std::string_view label)
      : runtime(std::move(owner)), heap(runtime->memory()), name(label) {}
  ~inlay_graph() { delete inferred.load(); }
  inlay_graph(const inlay_graph&) = delete;
  inlay_graph& operator=(const inlay_graph&) = delete;

  std::shared_ptr<Runtime> runtime;
  Heap heap;
  std::string name;
  std::unique_ptr<Source> source;
  Listing listing;
  ValueList inputs;
  ValueList outputs;
  ValueList weights;
  std::vector<std::vector<const char*>> node_values;  // each node's inputs, then its outputs
  mutable std::atomic<const InferredValues*> inferred = nullptr;
};

namespace {

void describe(inlay_graph& graph) {
  graph.listing = graph.source->list();
  const uint32_t flags = graph.listing.ends_guessed ? INLAY_VALUE_GUESSED : 0;
  graph.inputs.assign(graph.listing.inputs, flags);
  graph.outputs.assign(graph.listing.outputs, flags);
  graph.weights.assign(graph.listing.weights);
  for (const NodeDescription& node : graph.listing.nodes) {
    std::vector<const char*>& names = graph.node_values.emplace_back();
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const std::string& name : *values) names.push_back(name.c_str());
    }
  }
}

// Threads that ask at the same moment each infer, and the first to finish is kept: a lock would not survive a fork.
const InferredValues& inferred_values(const inlay_graph& graph) {
  const InferredValues* known = graph.inferred.load();
  if (known != nullptr) return *known;
  auto made = std::make_unique<InferredValues>(*graph.runtime, *graph.source, graph.listing);
  return graph.inferred.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

inlay_status load(inlay_runtime* runtime, const Origin& origin, const inlay_model_options* given, inlay_graph** graph,
                  inlay_error** error) {
  return guarded(error, [&](std::string_view& place) {
    inlay_graph*& made = result(graph, "graph");
    const std::shared_ptr<Runtime>& owner = required(runtime, "runtime").runtime;
    const inlay_model_options options = model_options_from(given);
    place = origin.name(options);
    auto handle = std::make_unique<inlay_graph>(owner, place);
    const Heap::Call call(handle->heap);
    handle->source = origin.read(options, handle->heap, Origin::Bytes::kCopied);
    describe(*handle);
    made = handle.release();
  });
}

}  // namespace

inlay_status INLAY_CALL inlay_graph_load_file(inlay_runtime* runtime, const char* path,
                                              const inlay_model_options* options, inlay_graph** graph,
                                              inlay_error** error) {
  return load(runtime, {.is_file = true, .path = path}, options, graph, error);
}

inlay_status INLAY_CALL inlay_graph_load_memory(inlay_runtime* runtime, const void* data, uint64_t byte_size,
                                                const inlay_model_options* options, inlay_graph** graph,
                                                inlay_error** error) {
  return load(runtime, {.data = data, .byte_size = byte_size}, options, graph, error);
}

void INLAY_CALL inlay_graph_release(inlay_graph* graph) { delete graph; }

inlay_status INLAY_CALL inlay_model_create(inlay_graph* graph, const inlay_model_options* options, inlay_model** model,
                                           inlay_error** error) {
  return guarded(error, [&](std::string_view& place) {
    inlay_model*& made = result(model, "model");
    place = required(graph, "graph").name;
    made = make_model(graph->runtime, place, model_options_from(options), *graph->source);
  });
}

const char* INLAY_CALL inlay_graph_format(const inlay_graph* graph) {
  return graph != nullptr ? graph->listing.format : "";
}

int32_t INLAY_CALL inlay_graph_format_version(const inlay_graph* graph) {
  return graph != nullptr ? graph->listing.format_version : 0;
}

const char* INLAY_CALL inlay_graph_producer(const inlay_graph* graph) {
  return graph != nullptr ? graph->listing.producer.c_str() : "";
}

uint32_t INLAY_CALL inlay_graph_signature_count(const inlay_graph* graph) {
  return graph != nullptr ? static_cast<uint32_t>(graph->listing.signatures.size()) : 0;
}

const char* INLAY_CALL inlay_graph_signature_name(const inlay_graph* graph, uint32_t index) {
  return index < inlay_graph_signature_count(graph) ? graph->listing.signatures[index].c_str() : "";
}

const char* INLAY_CALL inlay_graph_signature(const inlay_graph* graph) {
  return graph != nullptr ? graph->listing.signature.c_str() : "";
}

uint32_t INLAY_CALL inlay_graph_input_count(const inlay_graph* graph) {
  return graph != nullptr ? graph->inputs.size() : 0;
}

uint32_t INLAY_CALL inlay_graph_output_count(const inlay_graph* graph) {
  return graph != nullptr ? graph->outputs.size() : 0;
}

uint32_t INLAY_CALL inlay_graph_weight_count(const inlay_graph* graph) {
  return graph != nullptr ? graph->weights.size() : 0;
}

uint32_t INLAY_CALL inlay_graph_node_count(const inlay_graph* graph) {
  return graph != nullptr ? static_cast<uint32_t>(graph->listing.nodes.size()) : 0;
}

inlay_status INLAY_CALL inlay_graph_get_input(const inlay_graph* graph, uint32_t index, inlay_value_info* info,
                                              inlay_error** error) {
  return guarded(error, [&](std::string_view&) { required(graph, "graph").inputs.get(index, "input", info); });
}

inlay_status INLAY_CALL inlay_graph_get_output(const inlay_graph* graph, uint32_t index, inlay_value_info* info,
                                               inlay_error** error) {
  return guarded(error, [&](std::string_view&) { required(graph, "graph").outputs.get(index, "output", info); });
}

inlay_status INLAY_CALL inlay_graph_get_weight(const inlay_graph* graph, uint32_t index, inlay_value_info* info,
                                               inlay_error** error) {
  return guarded(error, [&](std::string_view&) { required(graph, "graph").weights.get(index, "weight", info); });
}

inlay_status INLAY_CALL inlay_graph_get_node(const inlay_graph* graph, uint32_t index, inlay_node_info* info,
                                             inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    check_index(index, required(graph, "graph").listing.nodes.size(), "node");
    const NodeDescription& node = graph->listing.nodes[index];
    const char* const* names = graph->node_values[index].data();
    const bool supported = node.supported || graph->runtime->extensions().find(node.op_type) != nullptr;
    fill_info(info, {.flags = supported ? 0U : INLAY_NODE_UNSUPPORTED,
                     .input_count = static_cast<uint32_t>(node.inputs.size()),
                     .output_count = static_cast<uint32_t>(node.outputs.size()),
                     .parent = node.parent,
                     .name = node.name.c_str(),
                     .op_type = node.op_type.c_str(),
                     .inputs = names,
                     .outputs = names + node.inputs.size()});
  });
}

inlay_status INLAY_CALL inlay_graph_find_value(const inlay_graph* graph, const char* name, inlay_value_info* info,
                                               inlay_error** error) {
  return guarded(error, [&](std::string_view& place) {
    place = required(graph, "graph").name;
    const std::string_view wanted = required_text(name, "name");
    inferred_values(*graph).find(wanted, info);
  });
}
