// The layers of IR 2 to 7 that compute: products, element-wise functions, reductions and recurrences.
#include "formats/converters.h"
#include "formats/openvino/old_call.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"
#include "ops/search.h"

namespace inlay::openvino {
namespace {

using enum Binary;
using enum DType;
using Cell = RecurrentOp::Cell;

// Products.

ValueIds fully_connected(const Call& call) {
  Builder& b = call.builder();
  const ValueId weights = shaped_weights(call, {call.integer("out-size"), kUnknownDim}, 1);
  const bool per_row = declared(call, kInputDims).from_end(1) == b.shape(weights)[1] && b.rank(call.in(0)) == 3;
  const ValueId x = per_row || b.rank(call.in(0)) == 2 ? call.in(0) : b.add<FlattenOp>({call.in(0)}, 1);
  const ValueId y = matmul_transposed(b, x, weights);
  const ValueId biases = optional_blob(call, "biases", 2);
  return with_declared_rank(call, biases == kNoValue ? y : b.binary(kAdd, y, biases));
}

ValueId times(Builder& b, ValueId x, float factor) { return factor == 1 ? x : b.with_scalar(kMultiply, x, factor); }

ValueIds gemm(const Call& call) {
  Builder& b = call.builder();
  const ValueId left = call.flag("transpose_a") ? swap_last_axes(b, call.in(0)) : call.in(0);
  const ValueId product = (call.flag("transpose_b") ? matmul_transposed : matmul)(b, left, call.in(1));
  const ValueId y = times(b, product, call.real("alpha", 1));
  return {call.optional(2) == kNoValue ? y : b.binary(kAdd, y, times(b, call.in(2), call.real("beta", 1)))};
}

// Channels and elements.

ValueId per_channel(Builder& b, Binary kind, ValueId x, ValueId vector) {
  return vector == kNoValue ? x : b.binary(kind, x, along_axis(b, vector, x, b.rank(x) == 1 ? 0 : 1));
}

ValueIds scale_shift(const Call& call) {
  Builder& b = call.builder();
  const ValueId scaled = per_channel(b, kMultiply, b.cast(call.in(0), kFloat32), optional_blob(call, "weights", 1));
  return {per_channel(b, kAdd, scaled, optional_blob(call, "biases", 2))};
}

ValueId root_of(Builder& b, ValueId x, float epsilon) { return b.unary(Curve::kSqrt, b.with_scalar(kAdd, x, epsilon)); }

// Its weights are the variances, and its biases the means.
ValueIds batch_normalization(const Call& call) {
  Builder& b = call.builder();
  const ValueId scale = b.unary(Curve::kReciprocal, root_of(b, blob(call, "weights", 1), call.real("epsilon")));
  return {scale_channels(b, call.in(0), scale, negate(b, b.binary(kMultiply, blob(call, "biases", 2), scale)))};
}

ValueIds subtract_means(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = b.cast(call.in(0), kFloat32);
  ValueIds means;
  for (const dag::Attribute& mean : call.node().attributes) {
    if (!mean.tensor && mean.floats.size() != 1) invalid("each mean must be a number or an image");
    means.push_back(mean.tensor ? b.cast(b.constant(mean.tensor->read(b.context().heap)), kFloat32)
                                : b.constant(kFloat32, {1}, mean.floats.data()));
  }
  const int64_t channels = std::ssize(means);
  if (b.rank(x) < 2 || !may_equal(b.shape(x)[1], channels))
    invalid("it has ", channels, " means for an input of shape ", b.shape(x));
  const ValueId all = b.concat(means, 0);
  if (b.shape(all).count() == channels) return {per_channel(b, kSubtract, x, all)};
  return {b.binary(kSubtract, x, b.reshape(all, b.slice(b.shape_of(x), 0, 1, kMaxRank)))};
}

ValueIds leaky_relu(const Call& call) {
  const float slope = call.real("negative_slope", 0);
  return slope == 0 ? ValueIds{relu(call.builder(), call.in(0))} : apply(call, Curve::kLeakyRelu, slope);
}

ValueIds parametric_relu(const Call& call) {
  Builder& b = call.builder();
  const ValueId slopes = blob(call, "weights", 1);
  if (const std::optional<double> slope = b.number(slopes))
    return apply(call, Curve::kLeakyRelu, static_cast<float>(*slope));
  return {per_channel(b, kPrelu, call.in(0), slopes)};
}

ValueIds power_of_line(const Call& call) {
  Builder& b = call.builder();
  const DType type = b.type(call.in(0));
  ValueId x = times(b, b.cast(call.in(0), kFloat32), call.real("scale", 1));
  if (call.real("shift", 0) != 0) x = b.with_scalar(kAdd, x, call.real("shift"));
  x = power(b, x, b.scalar(kFloat32, call.real("power", 1)));
  return {is_index(type) && is_index(output_type(call)) ? b.cast(x, type) : x};
}

ValueId truth(Builder& b, ValueId x) { return b.cast(x, kBool); }

ValueId combined(Builder& b, std::string_view operation, ValueId x, ValueId y) {
  constexpr std::pair<std::string_view, Binary> kPlain[] = {{"", kAdd},
                                                            {"sum", kAdd},
                                                            {"mean", kAdd},
                                                            {"mul", kMultiply},
                                                            {"prod", kMultiply},
                                                            {"div", kDivide},
                                                            {"sub", kSubtract},
                                                            {"max", kMax},
                                                            {"min", kMin},
                                                            {"floor_mod", kModulo},
                                                            {"pow", kPower},
                                                            {"equal", kEqual},
                                                            {"less_equal", kLessOrEqual},
                                                            {"less", kLess}};
  for (const auto& [name, kind] : kPlain) {
    if (name == operation) return b.binary(kind, x, y);
  }
  if (operation == "squared_diff") return square(b, b.binary(kSubtract, x, y));
  if (operation == "not_equal") return logical_not(b, b.binary(kEqual, x, y));
  if (operation == "greater") return b.binary(kLess, y, x);
  if (operation == "greater_equal") return b.binary(kLessOrEqual, y, x);
  if (operation == "logical_and") return b.binary(kBitAnd, truth(b, x), truth(b, y));
  if (operation == "logical_or") return b.binary(kBitOr, truth(b, x), truth(b, y));
  if (operation == "logical_xor") return b.binary(kBitXor, truth(b, x), truth(b, y));
  unsupported("its operation ", Quoted{operation}, " is not supported");
}

// A truth is 0 or 1 in the layer's precision.
ValueIds as_output_type(const Call& call, ValueId y) { return {call.builder().cast(y, output_type(call))}; }

ValueIds negation(const Call& call) { return as_output_type(call, logical_not(call.builder(), call.in(0))); }

ValueIds eltwise(const Call& call) {
  Builder& b = call.builder();
  const std::string operation = lower_case(call.word("operation"));
  if (operation == "logical_not") return negation(call);
  const ValueIds& inputs = call.inputs();
  const bool real = std::ranges::any_of(inputs, [&](ValueId x) { return is_real(b.type(x)); });
  const DType type = real ? kFloat32 : b.type(call.in(0));
  const std::span<const float> factors =
      operation.empty() || operation == "sum" ? call.floats("coeff") : std::span<const float>();
  if (!factors.empty() && factors.size() != inputs.size())
    invalid("it has ", factors.size(), " coefficients for ", inputs.size(), " inputs");
  const auto term = [&](size_t i) { return times(b, b.cast(call.in(i), type), factors.empty() ? 1 : factors[i]); };
  ValueId y = term(0);
  for (size_t i = 1; i < inputs.size(); ++i) y = combined(b, operation, b.cast(y, type), term(i));
  if (operation == "mean") y = b.with_scalar(kDivide, y, static_cast<double>(inputs.size()));
  return b.type(y) == kBool ? as_output_type(call, y) : ValueIds{y};
}

// Norms and reductions.

ValueId unit_length(Builder& b, ValueId x, ValueId axes, float epsilon) {
  return b.binary(kDivide, x, root_of(b, reduce(b, Reduction::kSum, square(b, x), axes), epsilon));
}

ValueIds normalize(const Call& call) {
  Builder& b = call.builder();
  const ValueId axes = call.flag("across_spatial") ? axes_from(b, call.in(0), 1) : b.ints({1});
  const ValueId unit = unit_length(b, call.in(0), axes, call.real("eps", 1e-10F));
  return {per_channel(b, kMultiply, unit, optional_blob(call, "weights", 1))};
}

ValueIds mean_variance_norm(const Call& call) {
  Builder& b = call.builder();
  const Moments of_x = moments(b, call.in(0), axes_from(b, call.in(0), call.flag("across_channels") ? 1 : 2));
  if (!call.flag("normalize_variance")) return {of_x.deviation};
  return {b.binary(kDivide, of_x.deviation, root_of(b, of_x.variance, call.real("eps", 1e-9F)))};
}

ValueId reduced(const Call& call, Reduction kind, ValueId x) {
  return with_declared_rank(call,
                            reduce(call.builder(), kind, x, index_list(call, 1), call.flag("keep_dims", true)))[0];
}

template <Reduction kKind>
ValueIds reduction(const Call& call) {
  return {reduced(call, kKind, call.in(0))};
}

template <Reduction kKind>
ValueIds logical_reduction(const Call& call) {
  Builder& b = call.builder();
  return as_output_type(call, reduced(call, kKind, b.cast(truth(b, call.in(0)), kFloat32)));
}

template <Curve kBefore, Curve kAfter>
ValueIds sum_between(const Call& call) {
  Builder& b = call.builder();
  const auto through = [&](Curve function, ValueId x) {
    return function == Curve::kIdentity ? x : b.unary(function, x);
  };
  return {through(kAfter, reduced(call, Reduction::kSum, through(kBefore, call.in(0))))};
}

// Places are floats. Without an axis each sample is searched whole, and its values may follow its places.
ValueIds arg_max(const Call& call) {
  Builder& b = call.builder();
  const int64_t k = call.integer("top_k", 1);
  const bool values = call.flag("out_max_val");
  const int64_t axis = call.integer("axis", 2);
  const ValueId x = call.has("axis") ? call.in(0) : b.add<ReshapeOp>({call.in(0), b.ints({0, 1, -1})}, true);
  if (k == 1 && !values)
    return with_declared_rank(call, b.cast(b.add<ArgBestOp>({x}, ArgBestOp::Attributes{.axis = axis}), kFloat32));
  const ValueIds best = b.add_node(std::make_shared<TopKOp>(axis, true), {x, b.ints({k})}, 2);
  const ValueId places = b.cast(best[1], kFloat32);
  return with_declared_rank(call, !values ? places : call.has("axis") ? best[0] : b.concat({places, best[0]}, 1));
}

// With one output, its precision says which.
ValueIds top_k(const Call& call) {
  const ValueIds best = find_operator("TopK")(call);
  return call.output_count() == 1 && is_index(output_type(call)) ? ValueIds{best[1]} : best;
}

// Rows of -1 fill the declared output.
ValueIds suppression(const Call& call) {
  Builder& b = call.builder();
  const ValueId rows = b.cast(find_operator("NonMaxSuppression")(call)[0], kInt32);
  const int64_t count = declared(call, kOutputDims).from_end(2);
  const ValueId spare = b.add<ExpandOp>({b.scalar(kInt32, -1), b.ints({count, 3})});
  return {b.reshape(b.slice(b.concat({rows, spare}, 0), 0, 0, count), b.ints({count, 3}))};
}

// Recurrent layers.

// One matrix has the weights of the input and then of the state in each row.
RecurrentOperands recurrent_operands(const Call& call, Cell kind) {
  Builder& b = call.builder();
  const int64_t units = checked_size(call.integer("hidden_size"));
  const size_t after_states = kind == Cell::kLstm ? 3 : 2;
  const int64_t gates = kind == Cell::kLstm ? 4 : kind == Cell::kGru ? 3 : 1;
  const ValueId weights = shaped_weights(call, {gates * units, kUnknownDim}, 1, after_states);
  return {.data = call.in(0),
          .state = call.optional(1),
          .cell = kind == Cell::kLstm ? call.optional(2) : kNoValue,
          .input_weights = b.slice(weights, 1, 0, -units),
          .state_weights = b.slice(weights, 1, -units, kMaxSize),
          .biases = optional_blob(call, "biases", after_states + 1)};
}

template <Cell kKind>
ValueIds cell(const Call& call) {
  return recurrent_cell(call, kKind, recurrent_operands(call, kKind));
}

// It has one direction, and no axis for it. Time is along `axis`.
template <Cell kKind>
ValueIds sequence(const Call& call) {
  Builder& b = call.builder();
  if (call.word("direction") == "bidirectional") unsupported("an old bidirectional sequence is not supported");
  const Permutation order = call.choice("axis", {"1", "0"}) == 0 ? Permutation{0, 1, 2} : Permutation{1, 0, 2};
  RecurrentOperands operands = recurrent_operands(call, kKind);
  operands.data = b.transpose(operands.data, order);
  for (ValueId* state : {&operands.state, &operands.cell}) {
    if (*state != kNoValue) *state = b.unsqueeze(*state, {1});
  }
  for (ValueId* weights : {&operands.input_weights, &operands.state_weights, &operands.biases}) {
    if (*weights != kNoValue) *weights = b.unsqueeze(*weights, {0});
  }
  ValueIds results = recurrent_sequence(call, kKind, operands);
  for (ValueId& result : results) result = b.add<SqueezeOp>({result, b.ints({1})});
  results[0] = b.transpose(results[0], order);
  return results;
}

constexpr Operator kOldArithmeticLayersTable[] = {
    {"ArgMax", arg_max},
    {"BatchNormalization", batch_normalization},
    {"Clamp", [](const Call& call) { return apply(call, Curve::kClamp, call.real("min"), call.real("max")); }},
    {"ELU", [](const Call& call) { return apply(call, Curve::kElu, call.real("alpha", 1), 1); }},
    {"Eltwise", eltwise},
    {"FullyConnected", fully_connected},
    {"GEMM", gemm},
    {"GRN", INLAY_BUILD(unit_length(b, call.in(0), b.ints({1}), call.real("bias", 0)))},
    {"GRUCell", cell<Cell::kGru>},
    {"GRUSequence", sequence<Cell::kGru>},
    {"HardSigmoid",
     [](const Call& call) {
       return apply(call, Curve::kHardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F));
     }},
    {"LSTMCell", cell<Cell::kLstm>},
    {"LSTMSequence", sequence<Cell::kLstm>},
    {"LogSoftmax", INLAY_BUILD(softmax_along(b, call.in(0), call.integer("axis", -1), true))},
    {"MVN", mean_variance_norm},
    {"NonMaxSuppression", suppression},
    {"Normalize", normalize},
    {"Not", negation},
    {"PReLU", parametric_relu},
    {"Power", power_of_line},
    {kSubtractMeans, subtract_means},
    {"RNNCell", cell<Cell::kSimple>},
    {"RNNSequence", sequence<Cell::kSimple>},
    {"ReLU", leaky_relu},
    {"ReLU6", [](const Call& call) { return apply(call, Curve::kClamp, 0, call.real("n", 6)); }},
    {"Reciprocal", curve<Curve::kReciprocal>},
    {"ReduceAnd", logical_reduction<Reduction::kMin>},
    {"ReduceL1", sum_between<Curve::kAbs, Curve::kIdentity>},
    {"ReduceL2", sum_between<Curve::kSquare, Curve::kSqrt>},
    {"ReduceLogSum", sum_between<Curve::kIdentity, Curve::kLog>},
    {"ReduceLogSumExp", sum_between<Curve::kExp, Curve::kLog>},
    {"ReduceMax", reduction<Reduction::kMax>},
    {"ReduceMean", reduction<Reduction::kMean>},
    {"ReduceMin", reduction<Reduction::kMin>},
    {"ReduceOr", logical_reduction<Reduction::kMax>},
    {"ReduceProd", reduction<Reduction::kProduct>},
    {"ReduceSum", reduction<Reduction::kSum>},
    {"ReduceSumSquare", sum_between<Curve::kSquare, Curve::kIdentity>},
    {"ScaleShift", scale_shift},
    {"Select", INLAY_BUILD(b.select(truth(b, call.in(0)), call.in(1), call.in(2)))},
    {"Selu",
     [](const Call& call) {
       return apply(call, Curve::kElu, call.real("alpha", 1.67326F), call.real("gamma", 1.0507F));
     }},
    {"SoftMax", INLAY_BUILD(softmax_along(b, call.in(0), call.integer("axis", 1), false))},
    {"Softplus", curve<Curve::kSoftplus>},
    {"Softsign", curve<Curve::kSoftsign>},
    {"TopK", top_k},
};

}  // namespace

std::span<const Operator> old_arithmetic_layers() { return kOldArithmeticLayersTable; }

}  // namespace inlay::openvino
