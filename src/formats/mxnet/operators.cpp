#include "formats/mxnet/operators.h"

#include <charconv>

#include "formats/mxnet/families.h"
#include "formats/mxnet/outline.h"

namespace inlay::mxnet {
namespace {

struct Alias {
  std::string_view name;
  std::string_view canonical;
};

// Today's files hold canonical names. These come from older ones, and from other languages' bindings.
constexpr Alias kAliases[] = {
    {"CuDNNBatchNorm", "BatchNorm"},
    {"ElementWiseSum", "add_n"},
    {"MultiBoxDetection", "_contrib_MultiBoxDetection"},
    {"MultiBoxPrior", "_contrib_MultiBoxPrior"},
    {"Proposal", "_contrib_Proposal"},
    {"Softmax", "SoftmaxOutput"},
    {"_Div", "elemwise_div"},
    {"_DivScalar", "_div_scalar"},
    {"_Equal", "_equal"},
    {"_EqualScalar", "_equal_scalar"},
    {"_Greater", "_greater"},
    {"_GreaterEqualScalar", "_greater_equal_scalar"},
    {"_GreaterScalar", "_greater_scalar"},
    {"_Greater_Equal", "_greater_equal"},
    {"_Hypot", "_hypot"},
    {"_HypotScalar", "_hypot_scalar"},
    {"_Lesser", "_lesser"},
    {"_LesserEqualScalar", "_lesser_equal_scalar"},
    {"_LesserScalar", "_lesser_scalar"},
    {"_Lesser_Equal", "_lesser_equal"},
    {"_LogicalAndScalar", "_logical_and_scalar"},
    {"_LogicalOrScalar", "_logical_or_scalar"},
    {"_LogicalXorScalar", "_logical_xor_scalar"},
    {"_Logical_And", "_logical_and"},
    {"_Logical_Or", "_logical_or"},
    {"_Logical_Xor", "_logical_xor"},
    {"_Maximum", "_maximum"},
    {"_MaximumScalar", "_maximum_scalar"},
    {"_Minimum", "_minimum"},
    {"_MinimumScalar", "_minimum_scalar"},
    {"_Minus", "elemwise_sub"},
    {"_MinusScalar", "_minus_scalar"},
    {"_Mod", "_mod"},
    {"_ModScalar", "_mod_scalar"},
    {"_Mul", "elemwise_mul"},
    {"_MulScalar", "_mul_scalar"},
    {"_NotEqualScalar", "_not_equal_scalar"},
    {"_Not_Equal", "_not_equal"},
    {"_Plus", "elemwise_add"},
    {"_PlusScalar", "_plus_scalar"},
    {"_Power", "_power"},
    {"_PowerScalar", "_power_scalar"},
    {"_RDivScalar", "_rdiv_scalar"},
    {"_RMinusScalar", "_rminus_scalar"},
    {"_RModScalar", "_rmod_scalar"},
    {"_RPowerScalar", "_rpower_scalar"},
    {"_add", "elemwise_add"},
    {"_contrib_box_non_maximum_suppression", "_contrib_box_nms"},
    {"_div", "elemwise_div"},
    {"_minus", "elemwise_sub"},
    {"_mul", "elemwise_mul"},
    {"_plus", "elemwise_add"},
    {"_sub", "elemwise_sub"},
    {"broadcast_axes", "broadcast_axis"},
    {"broadcast_minus", "broadcast_sub"},
    {"broadcast_plus", "broadcast_add"},
    {"cast", "Cast"},
    {"choose_element_0index", "pick"},
    {"concat", "Concat"},
    {"crop", "slice"},
    {"cumsum", "_np_cumsum"},
    {"flatten", "Flatten"},
    {"flip", "reverse"},
    {"identity", "_copy"},
    {"linalg_gemm", "_linalg_gemm"},
    {"linalg_gemm2", "_linalg_gemm2"},
    {"max_axis", "max"},
    {"min_axis", "min"},
    {"pad", "Pad"},
    {"reshape", "Reshape"},
    {"split", "SliceChannel"},
    {"stop_gradient", "BlockGrad"},
    {"sum_axis", "sum"},
    {"swapaxes", "SwapAxis"},
};

std::vector<InputSlot> inputs_of(const Outline& node) {
  using enum Role;
  const InputSlot data{"data"};
  const InputSlot weight{"weight", kWeight};
  const InputSlot gamma{"gamma", kWeight};
  const InputSlot beta{"beta", kWeight};
  if (node.is({"Convolution", "Convolution_v1", "Deconvolution", "FullyConnected"})) {
    if (node.integer("no_bias", node.is({"Deconvolution"}) ? 1 : 0) != 0) return {data, weight};
    return {data, weight, {"bias", kWeight}};
  }
  if (is_batch_norm(node)) return {data, gamma, beta, {"moving_mean", kAuxiliary}, {"moving_var", kAuxiliary}};
  if (node.is({"InstanceNorm", "LayerNorm", "GroupNorm"})) return {data, gamma, beta};
  if (node.is({"LeakyReLU"}) && node.says("act_type", "prelu")) return {data, gamma};
  if (node.is({"Embedding", "_contrib_SparseEmbedding"})) return {data, weight};
  if (node.is({"UpSampling"}) && node.says("sample_type", "bilinear")) return {data, weight};
  if (node.is(
          {"SoftmaxOutput", "SVMOutput", "LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"}))
    return {data, {"label", kLabel}};
  if (!node.is({"RNN"})) return {};
  if (node.says("mode", "lstm")) return {data, {"parameters", kWeight}, {"state"}, {"state_cell"}};
  return {data, {"parameters", kWeight}, {"state"}};
}

std::vector<std::string> numbered_outputs(int64_t count) {
  std::vector<std::string> suffixes(checked_parts(count));
  for (size_t i = 0; i < suffixes.size(); ++i) suffixes[i] = text("output", i);
  return suffixes;
}

std::vector<std::string> outputs_of(const Outline& node) {
  const auto numbered_if_several = [](int64_t count) {
    return count == 1 ? std::vector<std::string>{"output"} : numbered_outputs(count);
  };
  if (node.is({"SliceChannel"})) return numbered_outputs(node.integer("num_outputs", 1));
  if (node.is({"amp_multicast"})) return numbered_if_several(node.integer("num_outputs", 1));
  if (node.is({"_split_v2"})) {
    const int64_t sections = node.integer("sections", 0);
    return numbered_if_several(sections > 0 ? sections : std::ssize(node.ints("indices")));
  }
  if (node.is({"moments"}) || (node.is({"topk"}) && node.says("ret_typ", "both"))) return numbered_outputs(2);
  // These have a second output that is hidden.
  if (node.is({"_contrib_box_nms", "sort"}) || (node.is({"topk"}) && node.says("ret_typ", "value")))
    return numbered_outputs(1);
  if (node.is({"make_loss"})) return {"loss"};
  if (node.is({"LeakyReLU"}) && node.says("act_type", "rrelu")) return {"output", "mask"};
  if (node.is({"RNN"}) && node.flag("state_outputs")) {
    if (node.says("mode", "lstm")) return {"output", "state_output", "statecell_output"};
    return {"output", "state_output"};
  }
  if (node.flag("output_mean_var")) {
    if (is_batch_norm(node)) return {"output", "mean", "var"};
    if (node.is({"LayerNorm", "GroupNorm"})) return {"output", "mean", "std"};
  }
  if (node.is({"_contrib_Proposal", "_contrib_MultiProposal"}) && node.flag("output_score")) return {"output", "score"};
  return {"output"};
}

}  // namespace

std::string_view canonical_name(std::string_view op_type) {
  const Alias* alias = std::ranges::find(kAliases, op_type, &Alias::name);
  return alias != std::end(kAliases) ? alias->canonical : op_type;
}

Signature signature_of(const dag::NodeRecord& node) { return {inputs_of(Outline(node)), outputs_of(Outline(node))}; }

Operator::Converter find_converter(const dag::NodeRecord& node) {
  return find_in<Call>(
      {layer_operators(), elementwise_operators(), normalization_operators(), tensor_operators(), reshaping_operators(),
       product_operators(), reduction_operators(), sequence_operators(), detection_operators()},
      canonical_name(node.op_type));
}

bool is_given(const Call& call, std::string_view name) {
  const dag::Attribute* attribute = call.find(name);
  if (attribute == nullptr) return false;
  if (attribute->ints.size() == 1) return attribute->ints[0] != kNoNumber;
  return !attribute->ints.empty() || !attribute->floats.empty() || !attribute->strings.empty();
}

std::optional<int64_t> optional_integer(const Call& call, std::string_view name) {
  return is_given(call, name) ? std::optional(call.integer(name)) : std::nullopt;
}

double number(const Call& call, std::string_view name, double fallback) {
  if (!is_given(call, name)) return fallback;
  double value = call.real(name);
  // The text may hold more digits than a float; if it is no plain number, this changes nothing.
  const std::string_view digits = call.word(name);
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

Shape int_list(const Call& call, std::string_view name) {
  if (!is_given(call, name)) return {};
  const Shape list(call.ints(name));
  if (std::ranges::any_of(list, [](int64_t element) { return element < -kMaxSize || element > kMaxSize; }))
    invalid("its attribute ", Quoted{name}, " holds None or an absurd number");
  return list;
}

Shape size_list(const Call& call, std::string_view name, int count, int64_t fallback) {
  const Shape list = int_list(call, name);
  if (list.rank() == 0) return Shape::filled(count, fallback);
  if (list.rank() != count || std::ranges::min(list) < 0)
    invalid("its attribute ", Quoted{name}, " needs ", count, " sizes, but is ", Quoted{call.word(name)});
  return list;
}

DType type_named(const Call& call, std::string_view name, DType fallback) {
  using enum DType;
  constexpr DType kTypes[] = {kFloat32, kFloat64, kFloat16, kBFloat16, kUint8, kInt8, kInt32, kInt64, kBool};
  if (!is_given(call, name)) return fallback;
  return kTypes[call.choice(name,
                            {"float32", "float64", "float16", "bfloat16", "uint8", "int8", "int32", "int64", "bool"})];
}

ValueId parameter(const Call& call, size_t i, const Shape& shape) {
  const Shape& actual = call.builder().shape(call.in(i));
  if (!may_equal(actual, shape)) {
    invalid(Quoted{call.node().inputs[i]}, " has the shape ", actual, ", but ", shape,
            " is needed. Do the parameters and the input shapes belong to this symbol?");
  }
  return call.in(i);
}

int64_t known_dim(const Builder& b, ValueId x, int64_t axis) {
  return b.rank(x) < 0 ? kUnknownDim : b.shape(x)[normalized_axis(axis, b.rank(x))];
}

ValueId at_least_vector(Builder& b, ValueId x) {
  if (b.rank(x) > 0) return x;
  return reshape_by_rule(b, {x}, [](Shapes shapes) { return shapes[0].rank() > 0 ? shapes[0] : Shape{1}; });
}

ValueId indices_into(Builder& b, ValueId indices, ValueId x, int64_t axis, bool wrap) {
  const ValueId whole = b.cast(indices, DType::kInt64);
  const ValueId length = b.dim_of(x, axis);
  if (wrap) return b.binary(Binary::kModulo, whole, length);
  const ValueId last = b.with_scalar(Binary::kSubtract, length, 1);
  return b.binary(Binary::kMin, b.with_scalar(Binary::kMax, whole, 0), last);
}

ValueId stacked(Builder& b, ValueIds parts, int64_t axis) {
  for (ValueId& part : parts) {
    if (part == kNoValue) invalid("one of its inputs is left out");
    part = b.unsqueeze(part, {axis});
  }
  return b.concat(std::move(parts), axis);
}

ValueId places_along(Builder& b, ValueId x, int64_t axis) {
  const ValueId length = b.dim_of(x, axis);
  return b.range(b.scalar(DType::kInt64, 0), length);
}

}  // namespace inlay::mxnet
