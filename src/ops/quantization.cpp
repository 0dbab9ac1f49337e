#include "ops/quantization.h"

#include "ops/quantize.h"
#include "ops/reshape.h"

namespace inlay {
namespace {

bool is_single(const Expr& x) { return x.builder().shape(x.id()).checked_count() == 1; }

bool suits_kernels(const Quantization& how, DType type) {
  return (type == DType::kUint8 || type == DType::kInt8) && how.scale.type() == DType::kFloat32 &&
         is_single(how.scale) && (!how.zero || is_single(how.zero));
}

Expr unsigned_zero(const Quantization& how, DType type) {
  return as_unsigned(how.zero ? how.zero.cast(type) : how.scale.with(how.scale.builder().scalar(type, 0)));
}

// A scale or a zero, ready to broadcast with x.
Expr spread_over(const Expr& parameter, const Expr& x, const Quantization& how) {
  if (!parameter) return parameter;
  if (is_single(parameter)) return parameter.scalar();
  if (how.block > 0) return parameter.gather(counting_to(x.dim(how.axis)) / how.block, how.axis);
  if (parameter.builder().rank(parameter.id()) > 1) return parameter;
  return x.with(along_axis(x.builder(), parameter.id(), x.id(), how.axis));
}

// Weights stay small, and in their file, until they are packed. kNoValue if the shapes are not the usual ones.
ValueId dequantized_later(const Expr& codes, const Quantization& how) {
  Builder& b = codes.builder();
  const Shape shape = b.shape(codes.id());
  const Shape scales = b.shape(how.scale.id());
  const bool single = scales.count() == 1;
  const int axis = single ? shape.rank() - 1 : normalized_axis(how.axis, shape.rank());
  Shape blocks = shape;
  blocks[axis] = ceil_div(shape[axis], std::max<int64_t>(how.block, 1));
  if ((!single && scales != (how.block > 0 ? blocks : Shape{shape[axis]})) ||
      (how.zero && b.shape(how.zero.id()).count() != scales.count()))
    return kNoValue;
  const Expr zero = how.zero ? how.zero.cast(DType::kFloat32) : how.scale * 0;
  const auto held = [&](const Expr& x) { return b.graph().values[x.id()].constant; };
  const auto read = [source = held(codes), scale = held(how.scale), zeros = held(zero), block = how.block,
                     view = single ? AxisView{1, 1, shape.count()} : AxisView::of(shape, axis), single](void* to) {
    Buffer spare;
    convert_elements(source->peek(spare), source->type(), to, DType::kFloat32, source->shape().count());
    const float* factors = scale->load().floats();
    const float* shifts = zeros->load().floats();
    const int64_t step = block > 0 && !single ? 1 : 0;
    auto* out = static_cast<float*>(to);
    for (int64_t outer = 0; outer < view.outer; ++outer) {
      for (int64_t k = 0; k < view.length; ++k) {
        int64_t at = step == 1 ? (outer * ceil_div(view.length, block) + k / block) * view.inner : k;
        for (int64_t i = 0; i < view.inner; ++i, ++out, at += step) *out = (*out - shifts[at]) * factors[at];
      }
    }
  };
  return b.constant(std::make_shared<Constant>(b.context().heap, DType::kFloat32, shape, read));
}

// The unsigned bytes that signed ones were made of, perhaps moved since; or kNoValue.
ValueId unsigned_source(Builder& b, ValueId bytes, int most_moves) {
  if (b.graph().values[bytes].producer < 0) return kNoValue;
  Node node = b.graph().nodes[b.graph().values[bytes].producer];
  if (node.op->as<BitCastOp>() != nullptr) {
    const Node* flip = b.graph().made_by<BinaryOp>(node.inputs[0]);
    const bool flips = flip != nullptr && flip->op->as<BinaryOp>()->kind == Binary::kBitXor &&
                       b.rank(flip->inputs[1]) == 0 && b.number(flip->inputs[1]) == 128;
    return flips ? flip->inputs[0] : kNoValue;
  }
  if (node.op->traits().moves != input_bit(0) || most_moves == 0) return kNoValue;
  node.inputs[0] = unsigned_source(b, node.inputs[0], most_moves - 1);
  return node.inputs[0] != kNoValue ? b.add_node(node.op, node.inputs, 1)[0] : kNoValue;
}

}  // namespace

Expr as_unsigned(const Expr& bytes) {
  if (bytes.type() == DType::kUint8) return bytes;
  if (bytes.type() != DType::kInt8) invalid("expected int8 or uint8 elements, but got ", bytes.type());
  const Expr source = bytes.with(unsigned_source(bytes.builder(), bytes.id(), 3));
  return source ? source : bytes.through<BitCastOp>(DType::kUint8).combine(Binary::kBitXor, 128);
}

Expr quantized(const Expr& x, const Quantization& how, DType type) {
  const Expr real = x.cast(how.scale.type());
  if (suits_kernels(how, type)) {
    const Expr bytes = operation<QuantizeOp>({real, how.scale, unsigned_zero(how, type)});
    return type == DType::kUint8 ? bytes : bytes.combine(Binary::kBitXor, 128).through<BitCastOp>(type);
  }
  const DType stored = computed_type(type);
  if (element_size(stored) == 0 || is_real(stored)) unsupported("the element type ", type, " is not supported");
  const Expr steps = (real / spread_over(how.scale, x, how)).round();
  const Expr codes = how.zero ? steps + spread_over(how.zero.cast(steps.type()), x, how) : steps;
  if (packed_bits(type) == 0) return codes.cast(type);
  const int low = stored == DType::kInt8 ? -(1 << (packed_bits(type) - 1)) : 0;
  return codes.max(low).min(low + (1 << packed_bits(type)) - 1).cast(stored);
}

Expr dequantized(const Expr& codes, const Quantization& how) {
  const DType type = how.scale.type();
  if (is_real(codes.type())) invalid("expected integers, but got ", codes.type());
  if (codes.is_constant() && codes.rank() > 1 && type == DType::kFloat32 && how.scale.is_constant() &&
      (!how.zero || how.zero.is_constant())) {
    if (const Expr weights = codes.with(dequantized_later(codes, how))) return weights;
  }
  if (suits_kernels(how, codes.type()))
    return operation<DequantizeOp>({as_unsigned(codes), how.scale, unsigned_zero(how, codes.type())});
  const Expr steps = how.zero ? codes.cast(type) - spread_over(how.zero.cast(type), codes, how) : codes.cast(type);
  return steps * spread_over(how.scale, codes, how);
}

Quantization fitted_quantization(const Expr& x) {
  const Expr low = x.reduce_all(Reduction::kMin).min(0);
  const Expr range = x.reduce_all(Reduction::kMax).max(0) - low;
  const Expr scale = where(equals(range, 0), 1, range / 255);
  return {scale, operation<QuantizeOp>({-low, scale, x.with(x.builder().scalar(DType::kUint8, 0))})};
}

}  // namespace inlay
