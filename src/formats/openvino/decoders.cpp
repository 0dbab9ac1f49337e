// The layers that decode sequences, for every version of the IR.
#include "formats/converters.h"
#include "formats/openvino/operators.h"
#include "ops/decoding.h"
#include "ops/search.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;

ValueId likeliest(Builder& b, ValueId scores) {
  return b.add<ArgBestOp>({of_rank(b, scores, 3)}, ArgBestOp::Attributes{.axis = 2, .keep_dims = false});
}

ValueId last_class(Builder& b, ValueId scores) { return b.with_scalar(kSubtract, b.dim_of(scores, 2), 1); }

// The scores are [T, N, classes], and a sequence ends at its first 0 in the mask [T, N]. In an old IR the mask follows
// Caffe, where the first step has a 0 too.
ValueIds ctc_greedy_decoder(const Call& call) {
  Builder& b = call.builder();
  const ValueId labels = likeliest(b, call.in(0));
  const int64_t unread = is_old(call) ? 1 : 0;
  const ValueId mask = b.slice(b.reshape(call.in(1), b.shape_of(labels)), 0, unread, kMaxSize);
  const ValueId zeros = b.add<CumulativeOp>({b.cast(logical_not(b, mask), kInt64), b.scalar(kInt64, 0)}, false, false);
  const ValueId steps = reduce(b, Reduction::kSum, b.cast(logical_not(b, zeros), kInt64), b.ints({0}), false);
  const ValueIds inputs = {b.transpose(labels, {1, 0}), b.binary(kAdd, steps, b.ints({unread})),
                           last_class(b, call.in(0))};
  const auto op = std::make_shared<CollapseLabelsOp>(is_old(call) || call.flag("ctc_merge_repeated", true));
  return {b.unsqueeze(b.cast(b.add_node(op, inputs, 2)[0], kFloat32), {2, 3})};
}

ValueIds ctc_greedy_decoder_with_lengths(const Call& call) {
  Builder& b = call.builder();
  const ValueId blank = call.optional(2) != kNoValue ? b.cast(call.in(2), kInt64) : last_class(b, call.in(0));
  const ValueIds results = b.add_node(std::make_shared<CollapseLabelsOp>(call.flag("merge_repeated", true)),
                                      {likeliest(b, call.in(0)), b.cast(call.in(1), kInt64), blank}, 2);
  const auto type = [&](std::string_view name) { return call.choice(name, {"i32", "i64"}) == 0 ? kInt32 : kInt64; };
  return {b.cast(results[0], type("classes_index_type")), b.cast(results[1], type("sequence_length_type"))};
}

ValueIds gather_tree(const Call& call) {
  Builder& b = call.builder();
  ValueIds inputs;
  for (size_t i = 0; i <= TraceBeamsOp::kEnd; ++i) inputs.push_back(b.cast(call.in(i), kInt64));
  return {b.cast(b.add<TraceBeamsOp>(inputs), b.type(call.in(0)))};
}

constexpr Operator kDecoderTable[] = {
    {"CTCGreedyDecoder", ctc_greedy_decoder},
    {"CTCGreedyDecoderSeqLen", ctc_greedy_decoder_with_lengths},
    {"GatherTree", gather_tree},
};

}  // namespace

std::span<const Operator> decoder_operators() { return kDecoderTable; }

}  // namespace inlay::openvino
