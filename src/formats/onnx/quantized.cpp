// The quantised operators of ONNX and of ONNX Runtime.
#include <bit>

#include "formats/onnx/windows.h"
#include "ops/block_matmul.h"
#include "ops/integer_layer.h"
#include "ops/quantization.h"

namespace inlay::onnx {
namespace {

// A scale, and the zero point after it.
Quantization quantization_at(const Call& call, size_t scale, int64_t axis = 1) {
  return {input(call, scale), optional_input(call, scale + 1), axis};
}

// Codes, with their scale and zero point after them.
Expr real_input(const Call& call, size_t i, int64_t axis = 1) {
  return dequantized(input(call, i), quantization_at(call, i + 1, axis));
}

ValueIds quantized_output(const Call& call, const Expr& y, size_t scale) {
  const Quantization how = quantization_at(call, scale);
  return {quantized(y, how, (how.zero ? how.zero : input(call, 0)).type()).id()};
}

Quantization quantization_of(const Call& call) {
  return {input(call, 1), optional_input(call, 2), call.integer("axis", 1),
          checked_size(call.integer("block_size", 0))};
}

DType stored_type_of(const Expr& x) {
  return x.is_constant() ? x.builder().graph().values[x.id()].constant->stored_type : x.type();
}

ValueIds quantize_linear(const Call& call) {
  const Quantization how = quantization_of(call);
  const DType type = type_named(call, "output_dtype", how.zero ? stored_type_of(how.zero) : DType::kUint8);
  return {quantized(input(call, 0), how, type).id()};
}

ValueIds dynamic_quantize(const Call& call) {
  const Quantization how = fitted_quantization(input(call, 0));
  return ids_of({quantized(input(call, 0), how, DType::kUint8), how.scale, how.zero});
}

// The integer kernels take constant weights, and one zero point for all the data. Gives nothing otherwise.
Expr integer_layer(const Expr& x, const Expr& x_zero, const Expr& weights, const Expr& weight_zeros,
                   const IntegerLayerOp::Attributes& attributes) {
  Builder& b = x.builder();
  if (!weights.is_constant() || weights.rank() != (attributes.window ? attributes.window->dimensions + 2 : 2) ||
      element_size(weights.type()) != 1 ||
      (weight_zeros && (!weight_zeros.is_constant() || weight_zeros.type() != weights.type())) ||
      (x_zero && b.shape(x_zero.id()).checked_count() != 1))
    return x.with(kNoValue);
  const Expr zero = as_unsigned(x_zero ? x_zero : x.with(b.scalar(x.type(), 0)));
  const Expr zeros =
      weight_zeros ? weight_zeros.cast(DType::kInt32).reshape({-1}).expand({weights.dim(attributes.window ? 0 : 1)})
                   : weight_zeros;
  if (zeros && !zeros.is_constant()) return x.with(kNoValue);
  return operation<IntegerLayerOp>({as_unsigned(x), weights, zero, zeros}, attributes);
}

Expr centred(const Expr& codes, const Expr& zero, int64_t axis, DType type) {
  return dequantized(codes, {codes.with(codes.builder().scalar(type, 1)), zero, axis});
}

Expr integer_product(const Expr& left, const Expr& right, const Expr& left_zero, const Expr& right_zero) {
  if (const Expr sums = integer_layer(left, left_zero, right, right_zero, {})) return sums;
  // So few products of bytes add up exactly in float32.
  constexpr int64_t kExactDepth = 258;
  const DType type = left.known_dim(-1) >= 0 && left.known_dim(-1) <= kExactDepth ? DType::kFloat32 : DType::kInt32;
  return centred(left, left_zero, -2, type).matmul(centred(right, right_zero, -1, type)).cast(DType::kInt32);
}

ValueIds conv_integer(const Call& call) {
  const Expr x = input(call, 0);
  const Expr weights = input(call, 1);
  if (const auto dimensions = static_cast<int>(convolved_dimensions(call, x, weights)); dimensions <= 2) {
    const IntegerLayerOp::Attributes attributes{.window = window_of(call, dimensions),
                                                .groups = positive(call, "group", 1)};
    const Expr pixels = x.with(to_channels_last(call.builder(), x.id(), dimensions));
    if (const Expr sums = integer_layer(pixels, optional_input(call, 2), weights, optional_input(call, 3), attributes))
      return {to_channels_first(call.builder(), sums.id(), dimensions)};
  }
  return {convolved(call, centred(x, optional_input(call, 2), 1, DType::kInt32),
                    centred(weights, optional_input(call, 3), 0, DType::kInt32), x.with(kNoValue))
              .id()};
}

ValueIds qlinear_conv(const Call& call) {
  if (call.flag("channels_last")) unsupported("its attribute 'channels_last' is not supported");
  Expr bias = optional_input(call, 8);
  if (bias) bias = bias.cast(DType::kFloat32) * (input(call, 1) * input(call, 4));
  return quantized_output(call, convolved(call, real_input(call, 0), real_input(call, 3, 0), bias), 6);
}

ValueIds qlinear_matmul(const Call& call) {
  return quantized_output(call, real_input(call, 0, -2).matmul(real_input(call, 3, -1)), 6);
}

ValueIds quantized_gemm(const Call& call) {
  const Expr none(call.builder(), kNoValue);
  Expr y = gemm_of(call, real_input(call, 0), real_input(call, 3, call.flag("transB") ? 0 : 1), none);
  if (optional_input(call, 6))
    y = y + input(call, 6).cast(DType::kFloat32) * (input(call, 1) * input(call, 4) * call.real("alpha", 1));
  return optional_input(call, 7) ? quantized_output(call, y, 7) : ids_of({y});
}

// Sums of integers, scaled, plus any bias.
Expr real_product(const Expr& left, const Quantization& of_left, const Expr& right, const Quantization& of_right,
                  const Expr& bias) {
  const Expr sums = integer_product(left, right, of_left.zero, of_right.zero);
  return plus_any(sums.cast(DType::kFloat32) * (of_left.scale * of_right.scale), bias);
}

ValueIds dynamic_quantize_matmul(const Call& call) {
  const Quantization how = fitted_quantization(input(call, 0));
  return {real_product(quantized(input(call, 0), how, DType::kUint8), how, input(call, 1), quantization_at(call, 2),
                       optional_input(call, 4))
              .id()};
}

ValueIds matmul_integer_to_float(const Call& call) {
  return {real_product(input(call, 0), {input(call, 2), optional_input(call, 4)}, input(call, 1),
                       {input(call, 3), optional_input(call, 5)}, optional_input(call, 6))
              .id()};
}

ValueIds quantized_attention(const Call& call) {
  const Expr projected = real_product(input(call, 0), {input(call, 3), optional_input(call, 6)}, input(call, 1),
                                      {input(call, 4), optional_input(call, 7)}, input(call, 2));
  return attention_of(call, projected, optional_input(call, 5), optional_input(call, 8), projected.with(kNoValue));
}

template <Binary kKind>
ValueIds qlinear_binary(const Call& call) {
  return quantized_output(call, real_input(call, 0).combine(kKind, real_input(call, 3)), 6);
}

template <bool kGlobal>
ValueIds qlinear_average(const Call& call) {
  Builder& b = call.builder();
  const bool last = call.flag("channels_last");
  const Expr x = last ? real_input(call, 0).move_axis(-1, 1) : real_input(call, 0);
  const Expr y = kGlobal ? x.with(reduce(b, Reduction::kMean, x.id(), axes_from(b, x.id(), 2)))
                         : pooled(call, x, call.flag("count_include_pad") ? Pooling::kMeanWithPadding : Pooling::kMean);
  return quantized_output(call, last ? y.move_axis(1, -1) : y, 3);
}

ValueIds qlinear_concat(const Call& call) {
  std::vector<Expr> parts{real_input(call, 2)};
  for (size_t i = 5; i < call.inputs().size(); i += 3) parts.push_back(real_input(call, i));
  return quantized_output(call, concatenated(parts, call.integer("axis")), 0);
}

ValueIds qlinear_softmax(const Call& call) {
  const Expr x = real_input(call, 0);
  const int64_t axis = checked_axis(call.integer("axis", -1));
  const bool flat = call.integer("opset") < 13;
  const Expr y = x.with(
      softmax_along(call.builder(), (flat ? x.reshape({x.dims(0, axis), -1}) : x).id(), flat ? -1 : axis, false));
  return quantized_output(call, flat ? y.reshape({x.dims()}) : y, 3);
}

int64_t code_bits(const Call& call) {
  const int64_t bits = call.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("it is supported for 2, 4 and 8 bits, not ", bits);
  return bits;
}

// The codes within the bytes of the last axis, each in a byte of its own.
Expr unpacked(const Expr& bytes, int64_t bits) {
  std::vector<Expr> parts;
  for (int64_t bit = 0; bit < 8; bit += bits)
    parts.push_back((bytes.combine(Binary::kShiftRight, bit) & ((1 << bits) - 1)).unsqueeze({-1}));
  return concatenated(parts, -1).reshape({bytes.dims(0, -1), bytes.dim(-1) * (8 / bits)});
}

ValueIds matmul_n_bits(const Call& call) {
  const BlockMatMulOp::Attributes sizes{positive(call, "K"), positive(call, "N"), code_bits(call),
                                        positive(call, "block_size")};
  if (sizes.block < 16 || !std::has_single_bit(static_cast<uint64_t>(sizes.block)))
    invalid("its block_size is ", sizes.block, ", but must be a power of two, at least 16");
  if (optional_input(call, 4) || call.flag("weight_prepacked")) unsupported("reordered weights are not supported");
  const Expr scales = input(call, 2).reshape({sizes.columns, sizes.blocks()});
  Expr zeros = optional_input(call, 3);
  if (zeros) zeros = zeros.reshape({sizes.columns, -1});
  if (zeros && zeros.type() == DType::kUint8) zeros = unpacked(zeros, sizes.bits).slice(1, 0, sizes.blocks());
  const Expr offsets = zeros ? zeros.cast(scales.type()) * scales : scales * (1 << (sizes.bits - 1));
  if (!input(call, 1).is_constant() || !offsets.is_constant()) unsupported("its weights and scales must be constants");
  return {plus_any(operation<BlockMatMulOp>({input(call, 0), input(call, 1), scales, offsets}, sizes),
                   optional_input(call, 5))
              .id()};
}

ValueIds gather_block_quantized(const Call& call) {
  const Expr table = input(call, 0);
  const int along = normalized_axis(call.integer("gather_axis", 0), table.rank());
  const int axis = normalized_axis(call.integer("quantize_axis", 1), table.rank());
  if (axis == along) unsupported("it is not supported along the axis that is quantised");
  const bool in_bytes = stored_type_of(table) == DType::kUint8;
  const auto picked = [&](size_t i) {
    const Expr rows = input(call, i).gather(input(call, 1), along);
    return in_bytes && i != 2 ? unpacked(rows, code_bits(call)) : rows;
  };
  Quantization how{picked(2), table.with(kNoValue), axis > along ? axis - table.rank() : axis,
                   positive(call, "block_size", 128)};
  if (optional_input(call, 3)) {
    how.zero = picked(3).slice(how.axis, 0, how.scale.dim(how.axis));
  } else if (in_bytes) {
    how.zero = table.with(call.builder().scalar(DType::kUint8, 1 << (code_bits(call) - 1)));
  }
  return {dequantized(picked(0), how).id()};
}

ValueIds dequantize_linear(const Call& call) { return {dequantized(input(call, 0), quantization_of(call)).id()}; }

constexpr Operator kQuantizedTable[] = {
    {"ConvInteger", conv_integer},
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLinear", dynamic_quantize},
    {"MatMulInteger",
     [](const Call& call) {
       return ids_of(
           {integer_product(input(call, 0), input(call, 1), optional_input(call, 2), optional_input(call, 3))});
     }},
    {"QLinearConv", qlinear_conv},
    {"QLinearMatMul", qlinear_matmul},
    {"QuantizeLinear", quantize_linear},
    {"com.microsoft.DequantizeLinear", dequantize_linear},
    {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul},
    {"com.microsoft.GatherBlockQuantized", gather_block_quantized},
    {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float},
    {"com.microsoft.MatMulNBits", matmul_n_bits},
    {"com.microsoft.QAttention", quantized_attention},
    {"com.microsoft.QGemm", quantized_gemm},
    {"com.microsoft.QLinearAdd", qlinear_binary<Binary::kAdd>},
    {"com.microsoft.QLinearAveragePool", qlinear_average<false>},
    {"com.microsoft.QLinearConcat", qlinear_concat},
    {"com.microsoft.QLinearConv", qlinear_conv},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear_average<true>},
    {"com.microsoft.QLinearLeakyRelu",
     [](const Call& call) {
       return quantized_output(call, real_input(call, 0).apply(Curve::kLeakyRelu, call.real("alpha", 0.01F)), 3);
     }},
    {"com.microsoft.QLinearMul", qlinear_binary<Binary::kMultiply>},
    {"com.microsoft.QLinearSigmoid",
     [](const Call& call) { return quantized_output(call, real_input(call, 0).apply(Curve::kSigmoid), 3); }},
    {"com.microsoft.QLinearSoftmax", qlinear_softmax},
    {"com.microsoft.QLinearWhere",
     [](const Call& call) {
       return quantized_output(call, where(input(call, 0), real_input(call, 1), real_input(call, 4)), 7);
     }},
    {"com.microsoft.QuantizeLinear", quantize_linear},
};

}  // namespace

std::span<const Operator> quantized_operators() { return kQuantizedTable; }

}  // namespace inlay::onnx
