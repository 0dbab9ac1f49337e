// MXNet's recurrent layers, its operators on sequences of different lengths, and the parts of attention.
#include "formats/mxnet/families.h"
#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/recurrent.h"
#include "ops/reshape.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

RecurrentOp::Attributes cell_of(const Call& call) {
  enum class Mode : uint8_t { kRelu, kTanh, kGru, kLstm };
  for (const std::string_view name : {"projection_size", "lstm_state_clip_min", "lstm_state_clip_max"}) {
    if (is_given(call, name)) unsupported("its attribute ", Quoted{name}, " is not supported");
  }
  if (call.flag("use_sequence_length")) unsupported("its attribute 'use_sequence_length' is not supported");
  call.require("mode");
  const auto mode = call.choice<Mode>("mode", {"rnn_relu", "rnn_tanh", "gru", "lstm"});
  using enum RecurrentOp::Cell;
  RecurrentOp::Attributes attributes{.cell = mode == Mode::kLstm  ? kLstm
                                             : mode == Mode::kGru ? kGru
                                                                  : kSimple,
                                     .directions = call.flag("bidirectional") ? 2 : 1,
                                     .reset_after_product = mode == Mode::kGru};
  const Activation tanh{Curve::kTanh, 0, 0};
  for (auto& functions : attributes.activations) {
    functions[0] = mode == Mode::kRelu ? kRelu : mode == Mode::kTanh ? tanh : Activation{Curve::kSigmoid, 0, 0};
    functions[1] = functions[2] = tanh;
  }
  return attributes;
}

// One vector holds all the weights, by layer, by direction, the input's before the state's; then the biases likewise.
class FusedParameters {
 public:
  struct Layer {
    ValueId input_weights;
    ValueId state_weights;
    ValueId biases;
  };

  FusedParameters(const Call& call, const RecurrentOp::Attributes& cell, int64_t layers, int64_t units)
      : b_(call.builder()),
        all_(of_rank(b_, call.in(1), 1)),
        gate_order_(cell.cell == RecurrentOp::Cell::kLstm  ? Shape{0, 3, 1, 2}
                    : cell.cell == RecurrentOp::Cell::kGru ? Shape{1, 0, 2}
                                                           : Shape{0}),
        directions_(cell.directions),
        units_(units),
        rows_(checked_product(gate_order_.rank(), units)),
        weights_at_(b_.ints({0})) {
    // The first layer's number of inputs is what the rest leaves over.
    const int64_t per_column = checked_product(directions_, rows_);
    const int64_t later_columns = checked_product(layers, units + 2) + checked_product(layers - 1, directions_ * units);
    if (const int64_t inputs = known_dim(b_, call.in(0), 2); inputs >= 0)
      parameter(call, 1, {checked_product(per_column, checked_size(later_columns + inputs))});
    const ValueId count = b_.shape_of(all_);
    const int64_t known = known_dim(b_, all_, 0);
    if (known >= 0 && (known % per_column != 0 || known / per_column <= later_columns)) {
      invalid(Quoted{call.node().inputs[1]}, " has ", known, " elements, which suits no input to ", layers,
              " layers of ", units, " units. Do the parameters belong to this symbol?");
    }
    columns_ = b_.binary(kSubtract, b_.binary(kDivide, count, b_.ints({per_column})), b_.ints({later_columns}));
    biases_at_ = b_.binary(kSubtract, count, b_.ints({checked_product(2 * layers, per_column)}));
  }

  Layer next() {
    ValueIds of_input;
    ValueIds of_state;
    ValueIds biases;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      of_input.push_back(take(weights_at_, columns_));
      of_state.push_back(take(weights_at_, b_.ints({units_})));
      for (int part = 0; part < 2; ++part) biases.push_back(take(biases_at_, b_.ints({1})));
    }
    columns_ = b_.ints({directions_ * units_});
    return {joined(of_input, {directions_, rows_, -1}), joined(of_state, {directions_, rows_, units_}),
            joined(biases, {directions_, 2 * rows_})};
  }

 private:
  // The next matrix, with its gates in the IR's order.
  ValueId take(ValueId& place, ValueId columns) {
    const ValueId length = b_.binary(kMultiply, columns, b_.ints({rows_}));
    const ValueId part = b_.add<CutOp>({all_, place, length});
    place = b_.binary(kAdd, place, length);
    const ValueId gates = b_.reshape(part, b_.ints({gate_order_.rank(), -1}));
    return b_.add<GatherOp>({gates, b_.ints(gate_order_)}, 0);
  }

  ValueId joined(const ValueIds& parts, const Shape& shape) {
    const ValueId whole = parts.size() == 1 ? parts[0] : b_.concat(parts, 0);
    return b_.reshape(whole, b_.ints(shape));
  }

  Builder& b_;
  ValueId all_;
  Shape gate_order_;
  int64_t directions_;
  int64_t units_;
  int64_t rows_;
  ValueId weights_at_;
  ValueId biases_at_ = kNoValue;
  ValueId columns_ = kNoValue;
};

ValueIds recurrent(const Call& call) {
  constexpr int64_t kMostLayers = 1024;
  Builder& b = call.builder();
  const RecurrentOp::Attributes cell = cell_of(call);
  const int64_t layers = call.integer("num_layers");
  const int64_t units = checked_size(call.integer("state_size"));
  if (layers < 1 || layers > kMostLayers || units < 1)
    invalid("it has ", layers, " layers of ", units, " units, but needs from 1 to ", kMostLayers, " layers, and units");
  ValueId x = of_rank(b, call.in(0), 3);
  FusedParameters parameters(call, cell, layers, units);

  // A state of zeros has not got its batch size yet.
  const ValueId batch = b.slice(b.shape_of(x), 0, 1, 2);
  const ValueId state_shape = b.concat({b.ints({layers * cell.directions}), batch, b.ints({units})}, 0);
  ValueIds first(cell.cell == RecurrentOp::Cell::kLstm ? 2 : 1);
  for (size_t i = 0; i < first.size(); ++i)
    first[i] = b.add<ExpandOp>({parameter(call, 2 + i, {layers * cell.directions, kUnknownDim, units}), state_shape});

  std::vector<ValueIds> last(first.size());
  for (int64_t layer = 0; layer < layers; ++layer) {
    const FusedParameters::Layer own = parameters.next();
    ValueIds inputs{x, own.input_weights, own.state_weights, own.biases, kNoValue};
    for (const ValueId state : first)
      inputs.push_back(b.slice(state, 0, layer * cell.directions, (layer + 1) * cell.directions));
    const ValueIds outputs = b.add_node(std::make_shared<RecurrentOp>(cell), inputs, 1 + first.size());
    x = b.add<ReshapeOp>({b.transpose(outputs[0], {0, 2, 1, 3}), b.ints({0, 0, cell.directions * units})}, true);
    for (size_t i = 0; i < last.size(); ++i) last[i].push_back(outputs[1 + i]);
  }
  ValueIds results{x};
  for (const ValueIds& states : last) results.push_back(b.concat(states, 0));
  return results;
}

// The batch is on the other of the first two axes.
int64_t time_axis(const Call& call) {
  const int64_t axis = call.integer("axis", 0);
  if (axis != 0 && axis != 1) invalid("its axis is ", axis, ", but must be 0 or 1");
  return axis;
}

ValueId lengths_of(const Call& call) {
  Builder& b = call.builder();
  return b.cast(of_rank(b, call.in(1), 1), DType::kInt64);
}

ValueIds sequence_mask(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  if (!call.flag("use_sequence_length")) return {x};
  const int64_t axis = time_axis(call);
  const ValueId times = along_axis(b, places_along(b, x, axis), x, axis);
  const ValueId within = b.binary(kLess, times, along_axis(b, lengths_of(call), x, 1 - axis));
  return {b.select(within, x, b.scalar(b.type(x), number(call, "value", 0)))};
}

// Of each sequence, the steps `times`, whose last axis is the batch.
ValueId steps_at(const Call& call, ValueId times) {
  Builder& b = call.builder();
  const int64_t axis = time_axis(call);
  const ValueId members = full_like(b, times, places_along(b, call.in(0), 1 - axis));
  const ValueId points = stacked(b, axis == 0 ? ValueIds{times, members} : ValueIds{members, times}, -1);
  return b.add<GatherNdOp>({call.in(0), points}, 0);
}

ValueIds sequence_last(const Call& call) {
  Builder& b = call.builder();
  if (call.flag("use_sequence_length")) return {steps_at(call, b.with_scalar(kSubtract, lengths_of(call), 1))};
  return {b.add<GatherOp>({call.in(0), b.scalar(DType::kInt64, -1)}, time_axis(call))};
}

// Steps beyond a sequence's length stay where they are.
ValueIds sequence_reverse(const Call& call) {
  Builder& b = call.builder();
  if (time_axis(call) != 0) invalid("its axis must be 0");
  const ValueId x = call.in(0);
  if (!call.flag("use_sequence_length"))
    return {b.add<SliceOp>({x, b.ints({kMaxSize}), b.ints({-kMaxSize}), b.ints({0}), b.ints({-1})})};
  const ValueId times = b.unsqueeze(places_along(b, x, 0), {1});
  const ValueId mirrored = b.binary(kSubtract, b.with_scalar(kSubtract, lengths_of(call), 1), times);
  return {steps_at(call, b.select(b.with_scalar(kLess, mirrored, 0), times, mirrored))};
}

ValueId over_root_of_width(Builder& b, ValueId x) {
  return b.binary(kDivide, x, b.unary(Curve::kSqrt, b.cast(b.dim_of(x, -1), b.type(x))));
}

// From [T, N, heads * parts * width], one of the parts as [N * heads, T, width].
ValueId projection(const Call& call, size_t input, int64_t parts, int64_t part) {
  Builder& b = call.builder();
  const ValueId sizes = b.ints({0, 0, checked_size(call.integer("heads")), parts, -1});
  const ValueId apart = b.add<ReshapeOp>({of_rank(b, call.in(input), 3), sizes}, true);
  const ValueId chosen = b.add<GatherOp>({apart, b.scalar(DType::kInt64, static_cast<double>(part))}, 3);
  const ValueId merged = reshape_by_rule(b, {chosen}, [](Shapes shapes) {
    return Shape{shapes[0][0], shapes[0].slice(1, 3).checked_count(), shapes[0][3]};
  });
  return b.transpose(merged, {1, 0, 2});
}

template <bool kSelf>
ValueIds attention_scores(const Call& call) {
  Builder& b = call.builder();
  const ValueId queries = over_root_of_width(b, projection(call, 0, kSelf ? 3 : 1, 0));
  const ValueId keys = kSelf ? projection(call, 0, 3, 1) : projection(call, 1, 2, 0);
  return {matmul(b, queries, swap_last_axes(b, keys))};
}

// The values are the last of the parts.
template <int64_t kParts>
ValueIds attended_values(const Call& call) {
  Builder& b = call.builder();
  const ValueId product = matmul(b, of_rank(b, call.in(1), 3), projection(call, 0, kParts, kParts - 1));
  return {reshape_by_rule(b, {b.transpose(product, {1, 0, 2}), of_rank(b, call.in(0), 3)}, [](Shapes shapes) {
    return Shape{shapes[0][0], shapes[1][1], shapes[1][2] < 0 ? kUnknownDim : shapes[1][2] / kParts};
  })};
}

constexpr Operator kSequencesTable[] = {
    {"RNN", recurrent},
    {"SequenceLast", sequence_last},
    {"SequenceMask", sequence_mask},
    {"SequenceReverse", sequence_reverse},
    {"_contrib_div_sqrt_dim", of_one<over_root_of_width>},
    {"_contrib_interleaved_matmul_encdec_qk", attention_scores<false>},
    {"_contrib_interleaved_matmul_encdec_valatt", attended_values<2>},
    {"_contrib_interleaved_matmul_selfatt_qk", attention_scores<true>},
    {"_contrib_interleaved_matmul_selfatt_valatt", attended_values<3>},
};

}  // namespace

std::span<const Operator> sequence_operators() { return kSequencesTable; }

}  // namespace inlay::mxnet
