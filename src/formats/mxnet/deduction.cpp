#include "formats/mxnet/deduction.h"

#include "formats/mxnet/outline.h"

namespace inlay::mxnet {
namespace {

class NodeView : public Outline {
 public:
  using Outline::Outline;

  int64_t size(std::string_view name, int64_t fallback = kUnknownDim) const { return as_dim(integer(name, fallback)); }

  bool is_convolution() const { return is({"Convolution", "Convolution_v1", "Deconvolution"}); }
  bool is_cast() const { return is({"Cast", "amp_cast", "amp_multicast"}); }
  bool is_broadcast() const { return is({"broadcast_add", "broadcast_sub", "broadcast_mul", "broadcast_div"}); }
  bool has_channels_first() const { return word("layout").empty() || word("layout").starts_with("NC"); }

  // Whether its data has the shape of its output.
  bool keeps_shape() const {
    return op().starts_with("elemwise_") || op().ends_with("_scalar") || is_batch_norm(*this) ||
           is({"Activation", "BlockGrad", "Cast", "Dropout", "InstanceNorm", "L2Normalization", "LRN", "LeakyReLU",
               "_copy", "add_n", "amp_cast", "clip", "relu", "sigmoid"});
  }
  bool keeps_channels() const { return keeps_shape() || (is({"Pooling", "Pad", "Crop"}) && has_channels_first()); }
  bool keeps_rank() const {
    return is({"Concat", "Crop", "Pad", "Pooling", "reverse", "slice", "slice_axis", "transpose"}) ||
           (is({"SliceChannel"}) && integer("squeeze_axis", 0) == 0);
  }

  // Two dimensions, and then the kernel's.
  Shape with_kernel(int64_t first, int64_t second) const {
    if (ints("kernel").empty() || ints("kernel").size() > 3) return Shape::unranked();
    Shape shape{first, second};
    for (const int64_t dim : ints("kernel")) shape.push_back(as_dim(dim));
    return shape;
  }

  static int64_t as_dim(int64_t number) { return number > 0 && number <= INT32_MAX ? number : kUnknownDim; }
};

int64_t per_group(const NodeView& node, int64_t channels) {
  const int64_t groups = node.size("num_group", 1);
  return channels > 0 && groups > 0 && channels % groups == 0 ? channels / groups : kUnknownDim;
}

// Of the inputs after the data.
std::vector<Shape> weights_of(const NodeView& node, int64_t channels) {
  if (node.is_convolution() && node.has_channels_first()) {
    const int64_t filters = node.size("num_filter");
    return {node.is({"Deconvolution"}) ? node.with_kernel(channels, per_group(node, filters))
                                       : node.with_kernel(filters, per_group(node, channels)),
            {filters}};
  }
  if (node.is({"FullyConnected"})) return {{node.size("num_hidden"), kUnknownDim}, {node.size("num_hidden")}};
  if (node.is({"Embedding"})) return {{node.size("input_dim"), node.size("output_dim")}};
  if (is_batch_norm(node) || node.is({"InstanceNorm"}))
    return std::vector<Shape>(4, {node.integer("axis", 1) == 1 ? channels : kUnknownDim});
  return {};
}

int64_t channels_after(const dag::NodeRecord& record, const NameMap<int64_t>& channels) {
  const NodeView node(record);
  if (node.is_convolution() && node.has_channels_first()) return node.size("num_filter");
  if (node.is({"FullyConnected"}) && node.integer("flatten", 1) != 0) return node.size("num_hidden");
  if (node.keeps_channels()) return channels.value_or(record.inputs[0], kUnknownDim);
  if (!node.is({"Concat"}) || node.integer("dim", 1) != 1) return kUnknownDim;
  int64_t sum = 0;
  for (const std::string& input : record.inputs) {
    const int64_t part = channels.value_or(input, kUnknownDim);
    if (part < 0) return kUnknownDim;
    sum += part;
  }
  return NodeView::as_dim(sum);
}

// `weight` is the first of the node's inputs that is stored, or null.
Shape data_shape(const NodeView& node, const Shape& output, const ValueDescription* weight) {
  const Shape any = output.ranked() ? Shape::filled(output.rank()) : output;
  const auto kernel_rank = std::ssize(node.ints("kernel"));
  if (node.is_convolution() && kernel_rank >= 1 && kernel_rank <= 3) {
    Shape shape = Shape::filled(kernel_rank + 2);
    if (weight != nullptr && std::ssize(weight->dims) == shape.rank() && node.has_channels_first()) {
      const int64_t groups = node.size("num_group", 1);
      const int64_t per_filter = NodeView::as_dim(weight->dims[1]);
      shape[1] = NodeView::as_dim(node.is({"Deconvolution"}) ? weight->dims[0] : groups > 0 ? per_filter * groups : 0);
    }
    return shape;
  }
  if (node.is({"RNN"})) return Shape::filled(3);
  if (node.keeps_shape()) return output;
  // Broadcasting with an array of the full rank would let the data have any smaller one.
  if (node.is_broadcast())
    return weight != nullptr && std::ssize(weight->dims) < output.rank() ? any : Shape::unranked();
  return node.keeps_rank() ? any : Shape::unranked();
}

DType data_type(const NodeView& node, DType output, const ValueDescription* weight) {
  if (node.is_convolution() || node.is({"FullyConnected", "RNN"}))
    return weight != nullptr ? weight->type : DType::kUnknown;
  const bool keeps_type =
      node.keeps_shape() || node.keeps_rank() || node.is_broadcast() || node.is({"Flatten", "Reshape"});
  return keeps_type && !node.is_cast() ? output : DType::kUnknown;
}

void merge(Demand& into, const Demand& other) {
  into.as_data = into.as_data || other.as_data;
  into.as_weight = into.as_weight || other.as_weight;
  into.as_label = into.as_label || other.as_label;
  if (!into.shape.ranked()) into.shape = other.shape;
  if (into.type == DType::kUnknown) into.type = other.type;
}

DType half_type_after(const dag::NodeRecord& record, const NameMap<DType>& halves) {
  const NodeView node(record);
  const auto type_of = [&](size_t input) {
    return input < record.inputs.size() ? halves.value_or(record.inputs[input], DType::kUnknown) : DType::kUnknown;
  };
  if (const std::string_view type = node.word("dtype"); !type.empty())
    return type == "float16" ? DType::kFloat16 : type == "bfloat16" ? DType::kBFloat16 : DType::kUnknown;
  const bool gives_indices = node.is({"topk"}) && node.word("ret_typ") != "value" && node.word("ret_typ") != "mask";
  if (gives_indices || node.is({"argsort", "one_hot"})) return DType::kUnknown;
  for (size_t i = 1; node.is({"amp_multicast"}) && i < record.inputs.size(); ++i) {
    if (type_of(i) != type_of(0)) return DType::kUnknown;
  }
  return type_of(node.is({"Embedding", "where"}) ? 1 : 0);
}

}  // namespace

NameMap<Shape> weight_shapes(const dag::GraphRecord& graph) {
  NameMap<Shape> shapes;
  NameMap<int64_t> channels;
  for (const dag::NodeRecord& node : graph.nodes) {
    if (node.inputs.empty() || node.outputs.empty()) continue;
    const std::vector<Shape> weights = weights_of(NodeView(node), channels.value_or(node.inputs[0], kUnknownDim));
    for (size_t i = 0; i < weights.size() && i + 1 < node.inputs.size(); ++i)
      shapes.add(node.inputs[i + 1], weights[i]);
    if (const int64_t count = channels_after(node, channels); count > 0) channels[node.outputs[0]] = count;
  }
  return shapes;
}

NameMap<Demand> demands(const dag::GraphRecord& graph, const NameMap<dag::TensorPtr>& stored) {
  NameMap<Demand> all;
  all.reserve(graph.nodes.size() + stored.names().size() + graph.outputs.size());
  for (const dag::ValueRecord& output : graph.outputs) all[output.name].as_data = true;
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    const dag::NodeRecord& record = graph.nodes[index];
    const NodeView node(record);
    Demand output;
    for (const std::string& name : record.outputs) merge(output, all.value_or(name, {}));
    const auto first_stored =
        std::ranges::find_if(record.inputs, [&](const auto& name) { return stored.contains(name); });
    const ValueDescription* weight =
        first_stored != record.inputs.end() ? &(*stored.find(*first_stored))->description : nullptr;

    // What is only rearranged into a weight is one. What a layer computes a weight from is data.
    const bool rearranges = node.is_cast() || node.is({"Concat", "Reshape", "_rnn_param_concat"});
    const bool only_for_labels = output.as_label && !output.as_data && !output.as_weight;
    const bool only_for_weights = output.as_weight && !output.as_data && rearranges;
    const Demand data{.as_data = !only_for_labels && !only_for_weights,
                      .as_weight = only_for_weights,
                      .as_label = only_for_labels,
                      .shape = data_shape(node, output.shape, weight),
                      .type = data_type(node, output.type, weight)};
    const Signature signature = signature_of(record);
    for (size_t i = 0; i < record.inputs.size(); ++i) {
      const Role role = i < signature.inputs.size() ? signature.inputs[i].role : Role::kData;
      Demand demand =
          role == Role::kData ? data : Demand{.as_weight = role != Role::kLabel, .as_label = role == Role::kLabel};
      if (i > 0 && !signature.inputs.empty() && !node.is({"RNN"})) demand.shape = Shape::unranked();
      merge(all[record.inputs[i]], demand);
    }
  }
  return all;
}

void follow_half_types(const dag::GraphRecord& graph, NameMap<DType>& halves) {
  for (const dag::NodeRecord& node : graph.nodes) {
    const DType type = half_type_after(node, halves);
    if (!is_half(type)) continue;
    for (const std::string& output : node.outputs) halves.add(output, type);
  }
}

}  // namespace inlay::mxnet
