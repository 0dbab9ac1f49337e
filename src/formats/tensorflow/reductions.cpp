// TensorFlow's reductions and searches.
#include "formats/converters.h"
#include "formats/tensorflow/operators.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/search.h"

namespace inlay::tensorflow {
namespace {

template <Reduction kReduction>
ValueIds reduction(const Call& call) {
  return {reduce(call.builder(), kReduction, call.in(0), call.in(1), call.flag("keep_dims"))};
}

ValueIds euclidean_norm(const Call& call) {
  Builder& b = call.builder();
  return {b.unary(Curve::kSqrt, reduce(b, Reduction::kSum, square(b, call.in(0)), call.in(1), call.flag("keep_dims")))};
}

template <bool kLogarithm>
ValueIds softmax(const Call& call) {
  return {softmax_along(call.builder(), call.in(0), -1, kLogarithm)};
}

template <bool kLargest>
ValueIds arg_best(const Call& call) {
  Builder& b = call.builder();
  const ArgBestOp::Attributes attributes{.axis = call.constant_axis(1), .largest = kLargest, .keep_dims = false};
  return {stored_as(b, b.add<ArgBestOp>({call.in(0)}, attributes), call.type("output_type", DType::kInt64))};
}

ValueIds top_k(const Call& call) {
  Builder& b = call.builder();
  const ValueId k = call.has("k") ? b.ints({call.integer("k")}) : b.cast(call.in(1), DType::kInt64);
  const ValueIds best = b.add_node(std::make_shared<TopKOp>(-1, true), {call.in(0), k}, 2);
  return {best[0], stored_as(b, best[1], call.type("index_type", DType::kInt32))};
}

ValueId where(Builder& b, ValueId x) { return b.transpose(b.add<NonZeroOp>({b.cast(x, DType::kBool)}), {1, 0}); }

// Each version has one more input than the one before, except the fourth, which adds the padding.
ValueIds suppress(const Call& call) {
  enum : size_t { kBoxes, kScores, kMost, kOverlapThreshold, kScoreThreshold, kSigma };
  Builder& b = call.builder();
  const bool gives_scores = call.optional(kSigma) != kNoValue;
  if (gives_scores && b.number(call.in(kSigma)) != 0)
    unsupported("soft suppression is not supported: its soft_nms_sigma must be the constant 0");
  const ValueId overlap = call.optional(kOverlapThreshold) != kNoValue
                              ? call.in(kOverlapThreshold)
                              : b.scalar(DType::kFloat32, call.real("iou_threshold", 0.5F));
  const ValueId least = call.optional(kScoreThreshold) != kNoValue
                            ? call.in(kScoreThreshold)
                            : b.scalar(DType::kFloat32, std::numeric_limits<float>::lowest());
  const ValueId rows = b.add<SuppressOp>(
      {b.unsqueeze(call.in(kBoxes), {0}), b.unsqueeze(call.in(kScores), {0, 1}), call.in(kMost), overlap, least},
      false);
  const ValueId chosen = b.add<GatherOp>({rows, b.scalar(DType::kInt64, 2)}, 1);

  ValueIds results{b.cast(chosen, DType::kInt32)};
  if (gives_scores) results.push_back(b.add<GatherOp>({call.in(kScores), chosen}, 0));
  if (call.flag("pad_to_max_output_size")) {
    const ValueId most = b.reshape(b.cast(call.in(kMost), DType::kInt64), b.ints({1}));
    const ValueId pads = b.concat({b.ints({0}), b.binary(Binary::kSubtract, most, b.shape_of(chosen))}, 0);
    for (ValueId& result : results) result = b.reshape(b.add<PadOp>({result, pads}, PadMode::kConstant), most);
  }
  if (call.optional(kScoreThreshold) != kNoValue && call.node().op != "NonMaxSuppressionV3")
    results.push_back(b.cast(b.dim_of(chosen, 0), DType::kInt32));
  return results;
}

constexpr Operator kReductionsTable[] = {
    {"All", reduction<Reduction::kMin>},
    {"Any", reduction<Reduction::kMax>},
    {"ArgMax", arg_best<true>},
    {"ArgMin", arg_best<false>},
    {"Cumsum",
     [](const Call& call) { return direct<CumulativeOp>(call, call.flag("exclusive"), call.flag("reverse")); }},
    {"EuclideanNorm", euclidean_norm},
    {"LogSoftmax", softmax<true>},
    {"Max", reduction<Reduction::kMax>},
    {"Mean", reduction<Reduction::kMean>},
    {"Min", reduction<Reduction::kMin>},
    {"NonMaxSuppression", suppress},
    {"NonMaxSuppressionV2", suppress},
    {"NonMaxSuppressionV3", suppress},
    {"NonMaxSuppressionV4", suppress},
    {"NonMaxSuppressionV5", suppress},
    {"Prod", reduction<Reduction::kProduct>},
    {"Softmax", softmax<false>},
    {"Sum", reduction<Reduction::kSum>},
    {"TopK", top_k},
    {"TopKV2", top_k},
    {"Where", of_one<where>},
};

}  // namespace

std::span<const Operator> reduction_operators() { return kReductionsTable; }

}  // namespace inlay::tensorflow
