#include <map>

#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/quantize.h"
#include "ops/rearrange.h"
#include "ops/recipes.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/search.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace inlay {
namespace {

// Axis i of a value is axis order[i] of the source.
struct Transposed {
  ValueId source;
  Permutation order;

  int64_t source_axis(int64_t axis) const { return order[normalized_axis(axis, order.rank())]; }
};

bool is_channel_move(const Permutation& order) {
  return order == Permutation{0, 3, 1, 2} || order == Permutation{0, 2, 1};
}

// What is left of an order when some of the source's axes go.
Permutation without(const Permutation& order, const Shape& source_axes) {
  Permutation result;
  for (const int64_t axis : order) {
    if (!source_axes.contains(axis))
      result.push_back(
          axis - std::count_if(source_axes.begin(), source_axes.end(), [&](int64_t gone) { return gone < axis; }));
  }
  return result;
}

// Each rule applies a node to its transposed input's source instead, and transposes the result.
class Sinker {
 public:
  ValueIds rewrite(Rewriter& rewriter, const Node& node) {
    r_ = &rewriter;
    Op& op = *node.op;
    if (op.as<BinaryOp>() != nullptr || op.as<SelectOp>() != nullptr || op.as<ConcatOp>() != nullptr)
      return sink_from_several(node);
    if (const auto* transpose = op.as<TransposeOp>(); transpose != nullptr && transpose->order.ranked())
      return {transposed(node.inputs[0], transpose->order)};
    const std::optional<Transposed> data = peel(node.input(0));
    if (!data) return {};
    ValueIds inputs = node.inputs;
    inputs[0] = data->source;
    if (op.as<ShapeOp>() != nullptr) {
      // Other transposes may yet be absorbed by what makes their source, which a second reader would prevent.
      if (!is_channel_move(data->order)) return {};
      return {r_->add<GatherOp>({r_->shape_of(data->source), r_->ints(data->order)}, 0)};
    }
    if (const auto* normalize = op.as<NormalizeOp>()) return sink_instance_norm(node, *normalize, *data);
    if (const OpPtr moved = same_rank_op(node, *data, inputs))
      return add_transposed(moved, inputs, node.outputs.size(), data->order);
    return sink_changing_rank(node, *data);
  }

 private:
  std::optional<Transposed> peel(ValueId value) const {
    const auto transpose = r_->maker<TransposeOp>(value);
    return transpose && transpose.op->order.ranked()
               ? std::optional(Transposed{transpose.inputs[0], transpose.op->order})
               : std::nullopt;
  }

  // Merges with a transpose before it, and never makes the same one twice.
  ValueId transposed(ValueId value, Permutation order) {
    if (const std::optional<Transposed> before = peel(value)) {
      value = before->source;
      order = permuted(before->order, order);
    }
    const auto [entry, is_new] = made_.try_emplace({value, {order.begin(), order.end()}}, kNoValue);
    if (is_new) entry->second = r_->transpose(value, order);
    return entry->second;
  }

  ValueIds add_transposed(const OpPtr& op, const ValueIds& inputs, size_t outputs, const Permutation& order) {
    ValueIds results = r_->add_node(op, inputs, outputs);
    for (ValueId& result : results) result = transposed(result, order);
    return results;
  }

  // The source's axes for a constant list of the value's. An absent list means the first `fallback`.
  std::optional<Shape> source_axes(ValueId listed, const Transposed& data, int64_t fallback) const {
    if (listed != kNoValue && !r_->is_constant(listed)) return std::nullopt;
    const IntList list(r_->content(listed));
    if (list.size() == 0 && fallback < 0) return std::nullopt;
    Shape axes;
    for (int64_t i = 0; i < (list.size() > 0 ? list.size() : fallback); ++i) {
      const int64_t axis = data.source_axis(list.size() > 0 ? list[i] : i);
      if (!axes.contains(axis)) axes.push_back(axis);
    }
    return axes;
  }

  bool move_axes_input(ValueIds& inputs, size_t position, const Transposed& data, int64_t fallback) {
    inputs.resize(std::max(inputs.size(), position + 1), kNoValue);
    const std::optional<Shape> axes = source_axes(inputs[position], data, fallback);
    if (axes) inputs[position] = r_->ints(*axes);
    return axes.has_value();
  }

  // The operator to apply to the source, if its outputs keep the input's rank. It may adjust the inputs.
  OpPtr same_rank_op(const Node& node, const Transposed& data, ValueIds& inputs) {
    Op& op = *node.op;
    const int rank = data.order.rank();
    if (op.as<UnaryOp>() != nullptr || op.as<MathOp>() != nullptr || op.as<CastOp>() != nullptr) return node.op;
    if (op.as<QuantizeOp>() != nullptr || op.as<DequantizeOp>() != nullptr || op.as<BitCastOp>() != nullptr)
      return node.op;
    if (op.as<PadOp>() != nullptr) return move_axes_input(inputs, PadOp::kAxes, data, rank) ? node.op : nullptr;
    if (op.as<SliceOp>() != nullptr) {
      return move_axes_input(inputs, SliceOp::kAxes, data, r_->shape(inputs[SliceOp::kStarts]).checked_count())
                 ? node.op
                 : nullptr;
    }
    if (op.as<CutOp>() != nullptr || op.as<TileOp>() != nullptr) {
      if (std::any_of(inputs.begin() + 1, inputs.end(), [&](ValueId list) { return r_->shape(list) != Shape{rank}; }))
        return nullptr;
      for (ValueId& list : std::span(inputs).subspan(1))
        list = r_->add<GatherOp>({list, r_->ints(inverse(data.order))}, 0);
      return node.op;
    }
    if (const auto* split = op.as<SplitOp>()) return std::make_shared<SplitOp>(data.source_axis(split->axis));
    if (const auto* softmax = op.as<SoftmaxOp>())
      return std::make_shared<SoftmaxOp>(data.source_axis(softmax->axis), softmax->logarithm);
    if (const auto* resize = op.as<ResizeOp>()) {
      ResizeOp::Attributes attributes = resize->attributes;
      attributes.axes = {};
      for (const int64_t axis :
           resize->attributes.axes.rank() > 0 ? resize->attributes.axes : identity_permutation(rank)) {
        attributes.axes.push_back(data.source_axis(axis));
      }
      return std::make_shared<ResizeOp>(attributes);
    }
    if (const auto* shuffle = op.as<PixelShuffleOp>();
        shuffle != nullptr && !shuffle->attributes.channels_last && is_channel_move(data.order)) {
      PixelShuffleOp::Attributes attributes = shuffle->attributes;
      attributes.channels_last = true;
      return std::make_shared<PixelShuffleOp>(attributes);
    }
    return nullptr;
  }

  ValueIds sink_changing_rank(const Node& node, const Transposed& data) {
    Op& op = *node.op;
    if (const auto* best = op.as<ArgBestOp>()) {
      ArgBestOp::Attributes attributes = best->attributes;
      attributes.axis = data.source_axis(attributes.axis);
      return add_transposed(std::make_shared<ArgBestOp>(attributes), {data.source}, 1,
                            attributes.keep_dims ? data.order : without(data.order, {attributes.axis}));
    }
    if (const auto* gather = op.as<GatherOp>(); gather != nullptr && r_->rank(node.inputs[1]) == 0) {
      const int64_t axis = data.source_axis(gather->axis);
      return add_transposed(std::make_shared<GatherOp>(axis), {data.source, node.inputs[1]}, 1,
                            without(data.order, {axis}));
    }
    if (op.as<UnsqueezeOp>() != nullptr) return sink_unsqueeze(node, data);
    if (op.as<ReshapeOp>() != nullptr) return sink_merging_of_pixels(node, data);
    const auto* reduce = op.as<ReduceOp>();
    if (reduce == nullptr && op.as<SqueezeOp>() == nullptr) return {};
    const std::optional<Shape> axes = source_axes(
        node.input(1), data, reduce != nullptr && !reduce->attributes.empty_is_none ? data.order.rank() : -1);
    if (!axes) return {};
    return add_transposed(node.op, {data.source, r_->ints(*axes)}, 1,
                          reduce != nullptr && reduce->attributes.keep_dims ? data.order : without(data.order, *axes));
  }

  // Written out, it takes more passes, but quicker ones than a transpose there and back.
  ValueIds sink_instance_norm(const Node& node, const NormalizeOp& op, const Transposed& data) {
    if (data.order != Permutation{0, 3, 1, 2} || normalized_axis(op.attributes.axis, 4) != 2 ||
        node.input(NormalizeOp::kGain) != kNoValue || node.input(NormalizeOp::kShift) != kNoValue)
      return {};
    const Moments of_data = moments(*r_, data.source, r_->ints({1, 2}), op.attributes.centred);
    const ValueId spread =
        r_->unary(Curve::kSqrt, r_->with_scalar(Binary::kAdd, of_data.variance, op.attributes.epsilon));
    return {transposed(r_->binary(Binary::kMultiply, of_data.deviation, r_->unary(Curve::kReciprocal, spread)),
                       data.order)};
  }

  // An image made into a list of pixels, as before a detector's or a transformer's layers, stays channels-last.
  ValueIds sink_merging_of_pixels(const Node& node, const Transposed& data) {
    const Shape image = r_->shape(node.inputs[0]);
    const Shape list = r_->shape(node.outputs[0]);
    if (data.order != Permutation{0, 3, 1, 2} || !image.known() || image.count() == 0 ||
        list != Shape{image[0], image[1], image[2] * image[3]})
      return {};
    return {transposed(r_->reshape(data.source, r_->ints({list[0], list[2], list[1]})), {0, 2, 1})};
  }

  // A signal made into an image of height or width 1, as exporters do around 1-D convolutions, stays channels-last.
  ValueIds sink_unsqueeze(const Node& node, const Transposed& data) {
    const std::optional<double> listed = r_->number(node.inputs[1]);
    if (!listed || data.order != Permutation{0, 2, 1}) return {};
    const int axis = normalized_axis(static_cast<int64_t>(*listed), 4);
    return axis < 2 ? ValueIds{} : ValueIds{transposed(r_->unsqueeze(data.source, {axis - 1}), {0, 3, 1, 2})};
  }

  // An input that is broadcast is too small to say how the result should be laid out.
  bool fills(ValueId input, const Node& node) const {
    const Shape& shape = r_->shape(input);
    const Shape& result = r_->shape(node.outputs[0]);
    if (node.op->as<ConcatOp>() != nullptr) return true;
    return std::equal(shape.begin(), shape.end(), result.begin(), result.end(),
                      [](int64_t own, int64_t whole) { return own != 1 || whole == 1; });
  }

  // Inputs in another order must be transposed to match, which is worth it only to keep a network channels-last.
  std::optional<Permutation> shared_order(const Node& node) const {
    std::optional<Permutation> order;
    for (const ValueId input : node.inputs) {
      if (r_->rank(input) < 0) return std::nullopt;
      const std::optional<Transposed> data = peel(input);
      if (data && fills(input, node) && (!order || is_channel_move(data->order))) order = data->order;
    }
    if (!order || order->rank() != r_->rank(node.outputs[0])) return std::nullopt;
    int64_t matching = 0;
    int64_t others = 0;
    for (const ValueId input : node.inputs) {
      const std::optional<Transposed> data = peel(input);
      if (data && data->order == *order) {
        ++matching;
      } else if (!r_->is_constant(input) && r_->rank(input) > 0) {
        ++others;
      }
    }
    return others == 0 || (others <= matching && is_channel_move(*order)) ? order : std::nullopt;
  }

  ValueIds sink_from_several(const Node& node) {
    const std::optional<Permutation> order = shared_order(node);
    if (!order) return {};
    ValueIds inputs = node.inputs;
    for (ValueId& input : inputs) {
      const int rank = r_->rank(input);
      if (rank == 0) continue;
      if (rank < order->rank())
        input = r_->add<UnsqueezeOp>({input, r_->ints(identity_permutation(order->rank() - rank))});
      input = transposed(input, inverse(*order));
    }
    const auto* concat = node.op->as<ConcatOp>();
    return add_transposed(concat != nullptr
                              ? std::make_shared<ConcatOp>(Transposed{kNoValue, *order}.source_axis(concat->axis))
                              : node.op,
                          inputs, 1, *order);
  }

  Rewriter* r_ = nullptr;
  std::map<std::pair<ValueId, std::vector<int64_t>>, ValueId> made_;
};

}  // namespace

void sink_transposes(Graph& graph, LoadContext& context) {
  Sinker sinker;
  Rewriter::apply(graph, context, [&](Rewriter& rewriter, const Node& node) { return sinker.rewrite(rewriter, node); });
}

}  // namespace inlay
