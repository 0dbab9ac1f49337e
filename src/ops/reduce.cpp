#include "ops/reduce.h"

#include "kernels/kernels.h"
#include "ops/numbers.h"

namespace inlay {
namespace {

// Calls body(outer index, first column, columns) over a view, in strips that stay in the cache.
template <class Body>
void for_each_strip(const Running& running, const AxisView& view, Cycles per_element, const Body& body) {
  constexpr int64_t kStrip = 64;
  const int64_t strips = (view.inner + kStrip - 1) / kStrip;
  const Cycles per_strip = static_cast<Cycles>(view.length + 8) *
                           static_cast<Cycles>(std::clamp<int64_t>(view.inner, 8, kStrip)) * per_element;
  running.parallel.for_range(view.outer * strips, per_strip, [&](int64_t begin, int64_t end, int) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t outer = strips == 1 ? item : item / strips;
      const int64_t column = (item - outer * strips) * kStrip;
      body(outer, column, std::min(kStrip, view.inner - column));
    }
  });
}

// A row of a few classes would leave most of a vector empty, so blocks of such rows are turned into columns.
constexpr int64_t kLongestTurnedRow = 6;

void softmax_of_short_rows(const Running& running, const AxisView& view, bool logarithm) {
  constexpr int64_t kBlock = 64;
  const int64_t length = view.length;
  const auto run_rows = [&](int64_t begin, int64_t end, int) {
    float turned[kLongestTurnedRow * kBlock];
    for (int64_t first = begin; first < end; first += kBlock) {
      const int64_t rows = std::min(kBlock, end - first);
      const float* from = running.in(0).floats() + first * length;
      float* to = running.out().floats() + first * length;
      for (int64_t i = 0; i < length; ++i) {
        for (int64_t row = 0; row < rows; ++row) turned[i * kBlock + row] = from[row * length + i];
      }
      running.kernels.softmax_columns(turned, turned, length, kBlock, rows, logarithm);
      for (int64_t i = 0; i < length; ++i) {
        for (int64_t row = 0; row < rows; ++row) to[row * length + i] = turned[i * kBlock + row];
      }
    }
  };
  running.parallel.for_range(view.outer, static_cast<Cycles>(length) * 4, run_rows);
}

void reduce_floats(const Running& running, Reduction reduction, const AxisView& view, float scale, const float* from,
                   float* to) {
  const Fold fold = reduction == Reduction::kMax ? Fold::kMax : reduction == Reduction::kMin ? Fold::kMin : Fold::kSum;
  if (view.inner == 1) {
    return running.parallel.for_range(
        view.outer, static_cast<Cycles>(view.length) / 4 + 10, [&](int64_t begin, int64_t end, int) {
          running.kernels.fold_rows(fold, from + begin * view.length, end - begin, view.length, scale, to + begin);
        });
  }
  for_each_strip(running, view, 0.25, [&](int64_t outer, int64_t column, int64_t columns) {
    running.kernels.fold_columns(fold, from + outer * view.length * view.inner + column, view.length, view.inner,
                                 columns, scale, to + outer * view.inner + column);
  });
}

template <class T>
void reduce_plain(Reduction reduction, const AxisView& view, int64_t divisor, bool is_bool, const void* from,
                  void* to) {
  using Limits = std::numeric_limits<T>;
  using enum Reduction;
  const T highest = is_bool ? T{1} : Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T lowest = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
  const T* in = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  for (int64_t outer = 0; outer < view.outer; ++outer, out += view.inner) {
    std::fill_n(out, view.inner,
                reduction == kMax       ? lowest
                : reduction == kMin     ? highest
                : reduction == kProduct ? T{1}
                                        : T{0});
    for (int64_t row = 0; row < view.length; ++row, in += view.inner) {
      for (int64_t i = 0; i < view.inner; ++i) {
        if (reduction == kMax || reduction == kMin) {
          if (is_nan(in[i]) || (reduction == kMax ? in[i] > out[i] : in[i] < out[i])) out[i] = in[i];
        } else {
          out[i] = reduction == kProduct ? product_of(out[i], in[i]) : sum_of(out[i], in[i]);
        }
      }
    }
    if (divisor == 1 || (divisor == 0 && !Limits::has_infinity)) continue;
    using Divisor = std::conditional_t<std::is_signed_v<T> && std::is_integral_v<T>, int64_t, decltype(widened(T{}))>;
    for (int64_t i = 0; i < view.inner; ++i) out[i] = static_cast<T>(out[i] / static_cast<Divisor>(divisor));
  }
}

}  // namespace

uint32_t ReduceOp::reduced_axes(const IntList& listed, int rank) const {
  if (listed.size() == 0) return attributes.empty_is_none ? 0 : (1U << rank) - 1;
  uint32_t axes = 0;
  for (int64_t i = 0; i < listed.size(); ++i) axes |= 1U << normalized_axis(listed[i], rank);
  return axes;
}

void ReduceOp::infer(const Operands& operands) const {
  const Shape& input = operands.in(0).shape;
  const IntList listed(operands.optional(1));
  Shape shape = Shape::unranked();
  if (input.ranked() && listed.known()) {
    const uint32_t axes = reduced_axes(listed, input.rank());
    shape = {};
    for (int axis = 0; axis < input.rank(); ++axis) {
      const bool reduced = (axes >> axis & 1) != 0;
      if (!reduced || attributes.keep_dims) shape.push_back(reduced ? 1 : input[axis]);
    }
  } else if (input.ranked() && attributes.keep_dims) {
    shape = Shape::filled(input.rank());
  }
  operands.out().describe(operands.in(0).type, shape);
}

void ReduceOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const Shape& input = planning.in(0).shape;
  const uint32_t axes = reduced_axes(IntList(planning.optional(1)), input.rank());
  const auto joins_run = [&](int axis) { return (axes >> axis & 1) != 0 || input[axis] == 1; };
  state.passes = 0;
  state.terms = 1;
  int64_t outer = 1;
  for (int axis = 0; axis < input.rank(); ++axis) {
    int64_t length = 1;
    for (; axis < input.rank() && joins_run(axis); ++axis) length *= input[axis];
    if (length != 1) state.views[state.passes++] = {outer, length, input.count(axis, input.rank())};
    state.terms *= length;
    if (axis < input.rank()) outer *= input[axis];
  }
  if (state.passes == 0) planning.view_offset = 0;
  for (int pass = 0; pass < 2 && pass + 1 < state.passes; ++pass) {
    int64_t most = 0;
    for (int other = pass; other + 1 < state.passes; other += 2)
      most = std::max(most, state.views[other].outer * state.views[other].inner);
    state.between[pass] = planning.reserve(most, element_size(planning.out().type));
  }
}

void ReduceOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Tensor& output = running.out();
  const void* from = running.in(0).data;
  if (state.passes == 0) return copy_bytes(output.data, from, output.byte_size());
  for (int pass = 0; pass < state.passes; ++pass) {
    const bool last = pass + 1 == state.passes;
    const int64_t divisor = last && attributes.reduction == Reduction::kMean ? state.terms : 1;
    void* to = last ? output.data : running.scratch(state.between[pass % 2]);
    if (output.type == DType::kFloat32 && attributes.reduction != Reduction::kProduct) {
      reduce_floats(running, attributes.reduction, state.views[pass], 1 / static_cast<float>(divisor),
                    static_cast<const float*>(from), static_cast<float*>(to));
    } else {
      with_number_type(output.type, [&]<class T>(T) {
        reduce_plain<T>(attributes.reduction, state.views[pass], divisor, output.type == DType::kBool, from, to);
      });
    }
    from = to;
  }
}

void SoftmaxOp::infer(const Operands& operands) const {
  require_float32(operands);
  if (operands.in(0).shape.ranked()) normalized_axis(axis, operands.in(0).shape.rank());
  operands.out().describe(DType::kFloat32, operands.in(0).shape);
}

void SoftmaxOp::run(const Running& running) const {
  const AxisView view = AxisView::of(running.out().shape, axis);
  const float* from = running.in(0).floats();
  float* to = running.out().floats();
  if (view.inner == 1 && view.length <= kLongestTurnedRow && view.outer >= running.kernels.lanes)
    return softmax_of_short_rows(running, view, logarithm);
  if (view.inner == 1) {
    return running.parallel.for_range(view.outer, static_cast<Cycles>(view.length) * 1.5 + 60,
                                      [&](int64_t begin, int64_t end, int) {
                                        running.kernels.softmax_rows({from + begin * view.length,
                                                                      to + begin * view.length,
                                                                      end - begin,
                                                                      view.length,
                                                                      view.length,
                                                                      1,
                                                                      {},
                                                                      logarithm});
                                      });
  }
  for_each_strip(running, view, 1.5, [&](int64_t outer, int64_t column, int64_t columns) {
    const int64_t offset = outer * view.length * view.inner + column;
    running.kernels.softmax_columns(from + offset, to + offset, view.length, view.inner, columns, logarithm);
  });
}

void NormalizeOp::infer(const Operands& operands) const {
  require_float32(operands);
  const Shape& shape = operands.in(kData).shape;
  if (shape.ranked()) {
    const int64_t length = shape.slice(normalized_axis(attributes.axis, shape.rank()), shape.rank()).checked_count();
    for (const Input input : {kGain, kShift}) {
      if (operands.optional(input) != nullptr && !may_equal(operands.in(input).shape.checked_count(), length)) {
        invalid("it normalises ", length, " elements, but a parameter has the shape ", operands.in(input).shape);
      }
    }
  }
  operands.out().describe(DType::kFloat32, shape);
}

void NormalizeOp::run(const Running& running) const {
  const AxisView view = AxisView::of(running.out().shape, attributes.axis);
  const int64_t length = view.length * view.inner;
  running.parallel.for_range(view.outer, static_cast<Cycles>(length) * 0.7 + 60, [&](int64_t begin, int64_t end, int) {
    running.kernels.normalize_rows(
        {running.in(kData).floats() + begin * length, running.out().floats() + begin * length, end - begin, length,
         running.optional_floats(kGain), running.optional_floats(kShift), attributes.epsilon, attributes.centred});
  });
}

void CumulativeOp::infer(const Operands& operands) const {
  if (!may_equal(IntList(operands.in(1)).size(), 1)) invalid("its axis must be one number");
  operands.out().describe(operands.in(0).type, operands.in(0).shape);
}

void CumulativeOp::run(const Running& running) const {
  const AxisView view = AxisView::of(running.out().shape, IntList(running.in(1))[0]);
  const int64_t step = reverse_ ? -view.inner : view.inner;
  with_number_type(running.out().type, [&]<class T>(T) {
    const T* in = running.in(0).as<T>();
    T* out = running.out().as<T>();
    for (int64_t outer = 0; outer < view.outer; ++outer) {
      int64_t row = (outer * view.length + (reverse_ ? view.length - 1 : 0)) * view.inner;
      for (int64_t i = row; i < row + view.inner; ++i) out[i] = exclusive_ ? static_cast<T>(multiply_) : in[i];
      for (int64_t done = 1; done < view.length; ++done, row += step) {
        for (int64_t i = row; i < row + view.inner; ++i) {
          const T next = in[exclusive_ ? i : i + step];
          out[i + step] = multiply_ ? product_of(out[i], next) : sum_of(out[i], next);
        }
      }
    }
  });
}

}  // namespace inlay
