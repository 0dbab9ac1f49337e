// TensorFlow's recurrent cells.
#include "ops/recurrent.h"

#include "formats/converters.h"
#include "formats/tensorflow/operators.h"
#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay::tensorflow {
namespace {

using enum Binary;

// [x, state] weights + bias, on the last axis.
ValueId gates_of(Builder& b, ValueId x, ValueId state, ValueId weights, ValueId bias) {
  return b.binary(kAdd, matmul(b, b.concat({x, state}, -1), weights), bias);
}

ValueIds gru_cell(const Call& call) {
  enum : size_t { kData, kState, kGateWeights, kCandidateWeights, kGateBias, kCandidateBias };
  Builder& b = call.builder();
  const ValueId x = call.in(kData);
  const ValueId state = call.in(kState);
  const ValueIds gates =
      split(b, b.unary(Curve::kSigmoid, gates_of(b, x, state, call.in(kGateWeights), call.in(kGateBias))), -1, 2);
  const ValueId reset_state = b.binary(kMultiply, gates[0], state);
  const ValueId candidate =
      b.unary(Curve::kTanh, gates_of(b, x, reset_state, call.in(kCandidateWeights), call.in(kCandidateBias)));
  const ValueId kept = b.binary(kMultiply, gates[1], b.binary(kSubtract, state, candidate));
  return {gates[0], gates[1], candidate, b.binary(kAdd, kept, candidate)};
}

// The parameters of TensorFlow's three LSTM operators.
struct Lstm {
  enum Input : size_t { kData, kCell, kState, kWeights, kPeepInput, kPeepForget, kPeepOutput, kBias };
  enum Output : size_t { kNewCell = 1, kNewState = 6 };

  // Where each gate lies among the weights' columns.
  size_t input = 0;
  size_t candidate;
  size_t forget;
  size_t output = 3;
  float forget_bias;
  float cell_limit;
  bool peepholes;

  Lstm(const Call& call, bool second_version)
      : candidate(second_version ? 2 : 1),
        forget(second_version ? 1 : 2),
        forget_bias(second_version ? 0 : call.real("forget_bias", 1)),
        cell_limit(call.real("cell_clip", second_version ? 0 : 3)),
        peepholes(call.flag("use_peephole")) {
    if (!(cell_limit > 0)) cell_limit = kInfinity;
  }

  ValueIds step(Builder& b, const ValueIds& in) const {
    const ValueIds gates = split(b, gates_of(b, in[kData], in[kState], in[kWeights], in[kBias]), -1, 4);
    const auto opened = [&](ValueId gate, Input peephole, ValueId cell) {
      return b.unary(Curve::kSigmoid, peepholes ? b.binary(kAdd, gate, b.binary(kMultiply, cell, in[peephole])) : gate);
    };
    const ValueId admits = opened(gates[input], kPeepInput, in[kCell]);
    const ValueId keeps = opened(b.with_scalar(kAdd, gates[forget], forget_bias), kPeepForget, in[kCell]);
    const ValueId offered = b.unary(Curve::kTanh, gates[candidate]);
    const ValueId kept = b.binary(kMultiply, keeps, in[kCell]);
    const ValueId cell =
        b.unary({Curve::kClamp, -cell_limit, cell_limit}, b.binary(kAdd, kept, b.binary(kMultiply, admits, offered)));
    const ValueId shows = opened(gates[output], kPeepOutput, cell);
    const ValueId squashed = b.unary(Curve::kTanh, cell);
    return {admits, cell, keeps, shows, offered, squashed, b.binary(kMultiply, shows, squashed)};
  }

  // Of every step: the states, then the cells.
  std::pair<ValueId, ValueId> sequence(Builder& b, const ValueIds& in, ValueId length) const {
    const auto reordered = [&](ValueId x, ValueId added_to_forget) {
      ValueIds gates = split(b, x, 0, 4);
      if (added_to_forget != kNoValue) gates[forget] = b.binary(kAdd, gates[forget], added_to_forget);
      return b.unsqueeze(b.concat({gates[input], gates[output], gates[forget], gates[candidate]}, 0), {0});
    };
    const ValueId weights = reordered(b.transpose(in[kWeights], {1, 0}), kNoValue);
    const ValueId units = b.binary(kDivide, b.slice(b.shape_of(weights), 0, 1, 2), b.ints({-4}));
    const auto columns = [&](ValueId start, ValueId end) { return b.add<SliceOp>({weights, start, end, b.ints({2})}); };
    const ValueId bias = reordered(in[kBias], b.scalar(DType::kFloat32, forget_bias));

    const ValueIds inputs{
        in[kData],
        columns(b.ints({0}), units),
        columns(units, b.ints({kMaxSize})),
        b.concat({bias, full_like(b, bias, b.scalar(DType::kFloat32, 0))}, 1),
        b.add<ExpandOp>({length, b.slice(b.shape_of(in[kData]), 0, 1, 2)}),
        b.unsqueeze(in[kState], {0}),
        b.unsqueeze(in[kCell], {0}),
        peepholes ? b.unsqueeze(b.concat({in[kPeepInput], in[kPeepOutput], in[kPeepForget]}, 0), {0}) : kNoValue};
    const RecurrentOp::Attributes attributes{
        .cell = RecurrentOp::Cell::kLstm,
        .activations = {{{Curve::kSigmoid, 0, 0}, {Curve::kTanh, 0, 0}, {Curve::kTanh, 0, 0}}},
        .cell_limit = cell_limit};
    const ValueIds results = b.add_node(std::make_shared<RecurrentOp>(attributes), inputs, 4);
    return {b.add<SqueezeOp>({results[0], b.ints({1})}), b.add<SqueezeOp>({results[3], b.ints({1})})};
  }
};

ValueIds lstm_inputs(const Call& call, size_t first) {
  ValueIds inputs;
  for (size_t i = 0; i <= Lstm::kBias; ++i) inputs.push_back(call.in(first + i));
  return inputs;
}

ValueIds lstm_cell(const Call& call) { return Lstm(call, false).step(call.builder(), lstm_inputs(call, 0)); }

// Hardly any graph reads the gates. They follow from the states and cells, for all steps at once.
template <bool kSecondVersion>
ValueIds lstm_layer(const Call& call) {
  Builder& b = call.builder();
  const Lstm lstm(call, kSecondVersion);
  ValueIds in = lstm_inputs(call, 1);
  const auto [states, cells] = lstm.sequence(b, in, call.in(0));
  const auto delayed = [&](ValueId first, ValueId all) {
    return b.slice(b.concat({b.unsqueeze(first, {0}), all}, 0), 0, 0, -1);
  };
  in[Lstm::kState] = delayed(in[Lstm::kState], states);
  in[Lstm::kCell] = delayed(in[Lstm::kCell], cells);
  ValueIds outputs = lstm.step(b, in);
  outputs[Lstm::kNewState] = states;
  outputs[Lstm::kNewCell] = cells;
  return outputs;
}

constexpr Operator kRecurrentTable[] = {
    {"BlockLSTM", lstm_layer<false>},
    {"BlockLSTMV2", lstm_layer<true>},
    {"GRUBlockCell", gru_cell},
    {"LSTMBlockCell", lstm_cell},
};

}  // namespace

std::span<const Operator> recurrent_operators() { return kRecurrentTable; }

}  // namespace inlay::tensorflow
