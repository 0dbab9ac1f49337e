#include "ops/matmul.h"

#include "ops/numbers.h"

namespace inlay {
namespace {

Shape batch_strides(const Shape& shape, const Shape& batch) {
  return broadcast_strides(batch_axes(shape), batch_axes(shape.strides()), batch.rank());
}

}  // namespace

double product_flops(const Operands& operands) {
  return 2 * static_cast<double>(operands.out().count()) * static_cast<double>(operands.in(0).shape.from_end(1));
}

int64_t batch_offset(const Shape& batch, const Shape& strides, int64_t index) {
  int64_t offset = 0;
  for (int axis = batch.rank() - 1; index > 0; index /= batch[axis--]) offset += index % batch[axis] * strides[axis];
  return offset;
}

Shape matmul_shape(const Shape& left, Shape right, bool right_transposed) {
  if (!left.ranked() || !right.ranked()) return Shape::unranked();
  if (right_transposed && right.rank() > 1) std::swap(right[right.rank() - 1], right[right.rank() - 2]);
  if (left.rank() == 0 || right.rank() == 0 ||
      !may_equal(left.from_end(1), right.from_end(right.rank() == 1 ? 1 : 2))) {
    invalid("matrices of shapes ", left, " and ", right, " cannot be multiplied");
  }
  Shape shape = broadcast(batch_axes(left), batch_axes(right));
  if (left.rank() > 1) shape.push_back(left.from_end(2));
  if (right.rank() > 1) shape.push_back(right.from_end(1));
  return shape;
}

Shape MatMulOp::result_shape(const Operands& operands) const {
  return matmul_shape(operands.in(kData).shape, operands.in(kWeights).shape, transposed);
}

StridedMatrix MatMulOp::right_matrix(const Shape& shape, const float* data) const {
  const int64_t last = shape.from_end(1);
  if (transposed || shape.rank() == 1) return {data, last, shape.from_end(2), 1, last};
  return {data, shape.from_end(2), last, last, 1};
}

int64_t MatMulOp::packed_size(const Kernels& kernels, const Shape& weights) const {
  const StridedMatrix matrix = right_matrix(weights, nullptr);
  return packed_count(kernels, matrix.rows, matrix.columns);
}

void MatMulOp::pack_weights(const Kernels& kernels, const Shape& shape, const float* weights, const float* scale,
                            float* packed) const {
  pack_matrix(kernels, right_matrix(shape, weights), packed, scale);
}

void MatMulOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  plan_finish(planning, state.finish, true);
  const Shape& left = planning.in(kData).shape;
  const Shape& right = planning.in(kWeights).shape;
  const StridedMatrix matrix = right_matrix(right, nullptr);
  state.depth = matrix.rows;
  state.columns = matrix.columns;
  int threads = planning.parallel.slots();
  if (can_pack(right)) {
    state.rows = left.count(0, left.rank() - 1);
  } else {
    state.rows = left.from_end(2);
    state.batch = broadcast(batch_axes(left), batch_axes(right));
    state.left_strides = batch_strides(left, state.batch);
    state.right_strides = batch_strides(right, state.batch);
    state.batch_in_parallel =
        state.batch.count() % threads == 0 || state.batch.count() >= int64_t{4} * threads ||
        product_cycles(planning.kernels, state.rows, state.depth, state.columns) < Parallel::kWorthSharing;
    const int64_t size = packed_size(planning.kernels, right);
    state.packed = state.batch_in_parallel ? planning.reserve_per_thread(size) : planning.reserve(size);
    if (state.batch_in_parallel) threads = 1;
  }
  state.tiling = Tiling(planning.kernels, threads, state.rows, 1, state.depth, state.columns);
}

void MatMulOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Tensor& right = running.in(kWeights);
  const Target target = begin(running, state.finish);
  const Product whole{.a = running.in(kData).floats(),
                      .a_stride = state.depth,
                      .depth = state.depth,
                      .packed = target.weights,
                      .columns = state.columns,
                      .c = target.output,
                      .c_stride = state.columns,
                      .bias = target.bias,
                      .addend = target.addend,
                      .addend_stride = state.columns,
                      .activation = target.activation};
  const auto entry = [&](int64_t index, int slot) {
    Product product = whole;
    float* packed = running.scratch(state.packed, slot);
    pack_matrix(running.kernels,
                right_matrix(right.shape, right.floats() + batch_offset(state.batch, state.right_strides, index)),
                packed);
    product.packed = packed;
    product.a += batch_offset(state.batch, state.left_strides, index);
    product.c += index * state.rows * state.columns;
    if (product.addend != nullptr) product.addend += index * state.rows * state.columns;
    return product;
  };
  if (can_pack(right.shape)) {
    state.tiling.multiply(running, whole);
  } else if (state.batch_in_parallel) {
    running.parallel.for_range(state.batch.count(), state.tiling.work() + 100,
                               [&](int64_t first, int64_t end, int slot) {
                                 for (int64_t index = first; index < end; ++index)
                                   state.tiling.multiply(running.kernels, entry(index, slot));
                               });
  } else {
    for (int64_t index = 0; index < state.batch.count(); ++index) state.tiling.multiply(running, entry(index, 0));
  }
  end(running, state.finish);
}

std::string MatMulOp::detail(const Operands& operands) const {
  return text("depth ", operands.in(kData).shape.from_end(1), fused_detail(operands));
}

double MatMulOp::flops(const Operands& operands) const { return product_flops(operands); }

void PlainMatMulOp::infer(const Operands& operands) const {
  require_type(operands.in(1), operands.in(0).type);
  operands.out().describe(operands.in(0).type, matmul_shape(operands.in(0).shape, operands.in(1).shape));
}

void PlainMatMulOp::run(const Running& running) const {
  const Shape& left = running.in(0).shape;
  const Shape& right = running.in(1).shape;
  const Shape batch = broadcast(batch_axes(left), batch_axes(right));
  const Shape left_strides = batch_strides(left, batch);
  const Shape right_strides = batch_strides(right, batch);
  const int64_t rows = left.from_end(2);
  const int64_t depth = left.from_end(1);
  const int64_t columns = right.rank() > 1 ? right.from_end(1) : 1;
  using Row = void (*)(const void* a, const void* b, void* c, int64_t depth, int64_t columns);
  const Row multiply_row = with_number_type(running.out().type, []<class T>(T) -> Row {
    return [](const void* a, const void* b, void* c, int64_t terms, int64_t length) {
      T* out = static_cast<T*>(c);
      std::fill_n(out, length, T{0});
      for (int64_t k = 0; k < terms; ++k) {
        const T factor = static_cast<const T*>(a)[k];
        const T* in = static_cast<const T*>(b) + k * length;
        for (int64_t i = 0; i < length; ++i) out[i] = sum_of(out[i], product_of(factor, in[i]));
      }
    };
  });
  const int64_t size = element_size(running.out().type);
  running.parallel.for_range(
      batch.count() * rows, static_cast<Cycles>(depth + 1) * static_cast<Cycles>(columns),
      [&](int64_t begin, int64_t end, int) {
        for (int64_t row = begin; row < end; ++row) {
          multiply_row(
              running.in(0).bytes() + (batch_offset(batch, left_strides, row / rows) + row % rows * depth) * size,
              running.in(1).bytes() + batch_offset(batch, right_strides, row / rows) * size,
              running.out().bytes() + row * columns * size, depth, columns);
        }
      });
}

double PlainMatMulOp::flops(const Operands& operands) const { return product_flops(operands); }

}  // namespace inlay
