#include <unordered_set>

#include "ops/conv.h"
#include "ops/rearrange.h"
#include "ops/recipes.h"
#include "ops/reshape.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

Rewriter::Maker<ConvOp> sole_convolution(const Rewriter& r, ValueId value) {
  return r.used_once(value) ? r.maker<ConvOp>(value) : Rewriter::Maker<ConvOp>{};
}

// Which of an image's axes a list names, if it names one; otherwise -1.
int image_axis(const Rewriter& r, ValueId list) {
  const std::optional<double> axis = r.number(list);
  return axis ? normalized_axis(static_cast<int64_t>(*axis), 4) : -1;
}

// A signal that is made an image, convolved, and made a signal again.
ValueIds convolve_signal(Rewriter& r, const Node& squeeze) {
  auto conv = sole_convolution(r, squeeze.inputs[0]);
  if (!conv || conv.op->window.dimensions != 2) return {};
  const auto image = r.maker<UnsqueezeOp>(conv.inputs[ConvOp::kData]);
  const int flat = image_axis(r, squeeze.input(1));
  if (!image || (flat != 1 && flat != 2) || image_axis(r, image.inputs[1]) != flat) return {};
  const Shape weights = r.shape(conv.inputs[ConvOp::kWeights]);
  Window window = conv.op->window;
  const WindowAxis across = window.axes[flat - 1];
  if (!weights.known() || weights[flat + 1] != 1 || across.pad_before != 0 || across.pad_after != 0) return {};

  window.dimensions = 1;
  window.axes[1] = window.axes[2 - flat];
  window.axes[0] = {};
  conv.inputs[ConvOp::kData] = image.inputs[0];
  conv.inputs[ConvOp::kWeights] =
      reshaped_weights(r, conv.inputs[ConvOp::kWeights], {weights[0], weights[1], weights[4 - flat]});
  return {r.add<ConvOp>(conv.inputs, window, conv.op->groups)};
}

// A convolution of each phase of an image on its own is a dilated one of the whole.
ValueIds dilate(Rewriter& r, const BatchShuffleOp& to_space, ValueId convolved) {
  constexpr int64_t kLargestBlock = 65536;
  auto conv = sole_convolution(r, convolved);
  const auto to_batch = conv ? r.maker<BatchShuffleOp>(conv.inputs[ConvOp::kData]) : Rewriter::Maker<BatchShuffleOp>{};
  if (!to_batch || to_batch.op->to_space || to_batch.op->block != to_space.block) return {};
  Window window = conv.op->window;
  if (window.padding != Padding::kExplicit || to_space.block.rank() != window.dimensions) return {};
  for (const int i : {0, 1}) {
    WindowAxis& axis = window.axes[i];
    if (axis.stride != 1 || axis.dilation != 1 || axis.pad_before != 0 || axis.pad_after != 0) return {};
    axis.dilation = to_space.block.from_end(2 - i);
    if (axis.dilation > kLargestBlock) return {};
  }
  conv.inputs[ConvOp::kData] = to_batch.inputs[0];
  return {r.add<ConvOp>(conv.inputs, window, conv.op->groups)};
}

// Rows that are normalised and then reshaped to lie along the last axis are reshaped first, so that a gain can join.
ValueIds normalize_last(Rewriter& r, const Node& reshape) {
  const auto normalize = r.maker<NormalizeOp>(reshape.inputs[0]);
  const Shape rows = r.shape(reshape.inputs[0]);
  const Shape result = r.shape(reshape.outputs[0]);
  if (!normalize || !r.used_once(reshape.inputs[0]) || rows.rank() < 1 || result.rank() < 1) return {};
  NormalizeOp::Attributes attributes = normalize.op->attributes;
  const int64_t length = rows.slice(normalized_axis(attributes.axis, rows.rank()), rows.rank()).checked_count();
  if (length < 1 || length != result.from_end(1)) return {};
  attributes.axis = -1;
  ValueIds inputs = normalize.inputs;
  inputs[NormalizeOp::kData] = r.add_node(reshape.op, {inputs[NormalizeOp::kData], reshape.inputs[1]}, 1)[0];
  return {r.add<NormalizeOp>(inputs, attributes)};
}

// Moves a layer's bias and activation in front of the reshape that follows it.
class ReshapeSinker {
 public:
  ValueIds rewrite(Rewriter& r, const Node& node) {
    const auto* binary = node.op->as<BinaryOp>();
    if (node.op->as<UnaryOp>() == nullptr && (binary == nullptr || !binary->has_vector_kernel(r.type(node.inputs[0]))))
      return {};
    for (size_t side = 0; side < node.inputs.size(); ++side) {
      const std::optional<Node> view = view_of_layer(r, node.inputs[side]);
      if (!view) continue;
      ValueIds inputs = node.inputs;
      inputs[side] = view->inputs[0];
      if (binary != nullptr) {
        if (!suits_channels(r, inputs[1 - side], node.inputs[side], inputs[side])) continue;
        inputs[1 - side] = r.reshape(inputs[1 - side], r.ints({-1}));
      }
      ValueIds view_inputs = view->inputs;
      view_inputs[0] = r.add_node(node.op, inputs, 1)[0];
      moved_.insert(view_inputs[0]);
      return r.add_node(view->op, view_inputs, 1);
    }
    return {};
  }

 private:
  std::optional<Node> view_of_layer(const Rewriter& r, ValueId value) const {
    const Graph& graph = r.graph();
    const Node* view = graph.made_by<ReshapeOp>(value);
    if (view == nullptr || !r.used_once(value) || r.rank(view->inputs[0]) < 1) return std::nullopt;
    const int32_t layer = graph.values[view->inputs[0]].producer;
    const bool is_layer = layer >= 0 && graph.nodes[layer].op->traits().weighted && r.used_once(view->inputs[0]);
    return is_layer || moved_.contains(view->inputs[0]) ? std::optional(*view) : std::nullopt;
  }

  // Whether a constant beside the view is one number, or has one for each of the source's channels.
  static bool suits_channels(const Rewriter& r, ValueId constant, ValueId view, ValueId source) {
    if (!r.is_constant(constant) || r.rank(constant) > r.rank(view)) return false;
    const Shape& shape = r.shape(constant);
    if (shape.count() == 1) return true;
    for (int axis = shape.rank(); shape.count(0, axis) > 1; --axis) {
      if (shape[axis - 1] != r.shape(view).from_end(shape.rank() - axis + 1)) return false;
    }
    return shape.count() > 0 && shape.count() == r.shape(source).from_end(1);
  }

  std::unordered_set<ValueId> moved_;
};

// Exporters slice one axis at a time.
ValueIds merge_slices(Rewriter& r, const Node& node) {
  const auto first = r.maker<SliceOp>(node.inputs[SliceOp::kData]);
  if (!first || !r.used_once(node.inputs[SliceOp::kData]) || r.rank(first.inputs[SliceOp::kData]) < 0) return {};
  const ValueId data = first.inputs[SliceOp::kData];
  std::vector<int64_t> lists[SliceOp::kSteps + 1];
  for (ValueIds inputs : {first.inputs, node.inputs}) {
    inputs.resize(SliceOp::kSteps + 1, kNoValue);
    if (!std::all_of(inputs.begin() + 1, inputs.end(),
                     [&](ValueId list) { return list == kNoValue || r.is_constant(list); }))
      return {};
    const Shape axes =
        IntList(r.content(inputs[SliceOp::kAxes])).axes(r.rank(data), r.shape(inputs[SliceOp::kStarts]).count());
    for (int i = 0; i < axes.rank(); ++i) {
      if (std::ranges::count(lists[SliceOp::kAxes], axes[i]) > 0) return {};
      lists[SliceOp::kAxes].push_back(axes[i]);
      for (const size_t role : {SliceOp::kStarts, SliceOp::kEnds, SliceOp::kSteps}) {
        const IntList list(r.content(inputs[role]));
        lists[role].push_back(list.size() > 0 ? list[i] : 1);
      }
    }
  }
  ValueIds inputs{data};
  for (const auto& list : std::span(lists).subspan(1)) inputs.push_back(r.ints(list));
  return {r.add<SliceOp>(inputs)};
}

}  // namespace

void simplify_layers(Graph& graph, LoadContext& context) {
  ReshapeSinker sinker;
  Rewriter::apply(graph, context, [&](Rewriter& r, const Node& node) {
    if (node.op->as<SqueezeOp>() != nullptr) return convolve_signal(r, node);
    if (node.op->as<SliceOp>() != nullptr) return merge_slices(r, node);
    if (node.op->as<ReshapeOp>() != nullptr) return normalize_last(r, node);
    if (const auto* shuffle = node.op->as<BatchShuffleOp>())
      return shuffle->to_space ? dilate(r, *shuffle, node.inputs[0]) : ValueIds{};
    return sinker.rewrite(r, node);
  });
}

}  // namespace inlay
