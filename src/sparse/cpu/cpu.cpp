#include "sparse/cpu/cpu.h"

#include <algorithm>
#include <cmath>

#include "sparse/cpu/repacked.h"

namespace inlay::sparse {
namespace {

// Sums are taken over fixed runs of rows and added in order, so they do not depend on the threads.
constexpr int64_t kTaskRows = 8 * int64_t{kBlockRows};

struct CpuOperator final : Operator {
  CsrView rows;  // its pointers are stale where only the repacked form is kept
  std::optional<Repacked> repacked;
  Csr owned;
};

struct CpuVector final : OwnedVector {
  CpuVector(Heap& heap, int64_t size) : bytes(heap, size) {}
  Vector get() const override { return bytes.data(); }
  Buffer bytes;
};

// to = factor A x + addend_factor addend, with sums in double.
template <class T>
void multiply_rows(const CsrView& matrix, int64_t first, int64_t count, const T* x, T* to, double factor = 1,
                   const T* addend = nullptr, double addend_factor = 0) {
  matrix.visit([&](auto a) {
    for (int64_t r = 0; r < count; ++r) {
      double sums[2] = {};
      int64_t k = a.begin(first + r);
      for (const int64_t end = a.end(first + r); k + 1 < end; k += 2) {
        sums[0] += double{a.values[k]} * x[a.columns[k]];
        sums[1] += double{a.values[k + 1]} * x[a.columns[k + 1]];
      }
      if (k < a.end(first + r)) sums[0] += double{a.values[k]} * x[a.columns[k]];
      to[r] = static_cast<T>(factor * (sums[0] + sums[1]) + (addend != nullptr ? addend_factor * addend[r] : 0));
    }
  });
}

template <class T>
class CpuBackend final : public Backend {
 public:
  CpuBackend(Heap& heap, ThreadPool& pool, const SparseKernelsOf<T>& kernels, int64_t rows)
      : Backend(sizeof(T) == 4 ? Precision::kFloat : Precision::kDouble),
        heap_(heap),
        parallel_(pool, heap),
        kernels_(kernels),
        sums_(heap, 2 * ceil_div(rows, kTaskRows)) {}

  bool is_cpu() const override { return true; }

  std::unique_ptr<OwnedVector> allocate(int64_t length) override {
    return std::make_unique<CpuVector>(heap_, length * int64_t{sizeof(T)});
  }
  void write(Vector to, const void* from, int64_t length) override { copy_bytes(to, from, length * sizeof(T)); }
  void read(Vector from, void* to, int64_t length) override { copy_bytes(to, from, length * sizeof(T)); }
  void clear(Vector vector, int64_t length) override { zero_bytes(vector, length * sizeof(T)); }

  std::unique_ptr<Operator> upload(Csr matrix) override {
    auto made = std::make_unique<CpuOperator>();
    made->rows = matrix.view();
    made->repacked = Repacked::of(heap_, parallel_, made->rows, precision());
    if (!made->repacked) made->owned = std::move(matrix);
    return made;
  }

  void reserve_slots(int32_t count) override { slots_ = Array<double>(heap_, count, 0); }
  void write_slots(Slot first, const double* from, int32_t count) override { std::copy_n(from, count, &slots_[first]); }
  void read_slots(Slot first, double* to, int32_t count) override { std::copy_n(&slots_[first], count, to); }

  void run(const Pass& pass) override {
    if (pass.best != nullptr ? slots_[kStep] == int{kStay} : slots_[kHalt] != int{kRunning}) return;
    const T factors[3] = {value_of(pass.first), value_of(pass.second), value_of(pass.third)};
    if (!std::all_of(factors, factors + 3, [](T factor) { return std::isfinite(factor); })) {
      slots_[kHalt] = kBroken;
      return;
    }
    const auto* matrix = static_cast<const CpuOperator*>(pass.matrix);
    const int64_t tasks = ceil_div(pass.length, kTaskRows);
    const auto work = static_cast<Cycles>(2 * pass.length + (matrix != nullptr ? matrix->rows.entries : 0));
    parallel_.for_each(tasks, work, [&](int64_t task, int) { run_task(pass, matrix, factors, task); });
    slots_[pass.square] = slots_[pass.product] = 0;
    for (int64_t task = 0; task < tasks; ++task) {
      slots_[pass.square] += sums_[2 * task];
      slots_[pass.product] += sums_[2 * task + 1];
    }
  }

  void watch(const Watch& watch) override {
    const double residual = slots_[watch.residual];
    slots_[kStep] = kStay;
    slots_[watch.record] = -1;
    if (slots_[kHalt] != int{kRunning}) return;
    if (std::isfinite(residual)) {
      const bool is_better = residual < slots_[kBest];
      slots_[watch.record] = residual;
      slots_[kStep] = !is_better && slots_[kAtBest] != 0 ? kSaveAndMove : kMove;
      slots_[kAtBest] = is_better ? 1 : 0;
      if (is_better) slots_[kBest] = residual;
    }
    const bool is_broken = !std::isfinite(residual) || slots_[watch.vital[0]] == 0 || slots_[watch.vital[1]] == 0;
    slots_[kHalt] = residual <= slots_[kTarget] ? kReached : is_broken ? kBroken : kRunning;
  }

  void finish() override {}

 private:
  T value_of(const Term& term) const {
    const Coefficient& c = term.coefficient;
    const double value = slots_[c.over[0]] / slots_[c.under[0]] * (slots_[c.over[1]] / slots_[c.under[1]]);
    return static_cast<T>(c.factor * (c.roots_the_ratio ? std::sqrt(value) : value));
  }

  static Combination<T> combination(const Pass& pass, const T (&factors)[3], int64_t first, double* sums) {
    const auto at = [first](Vector vector) { return vector != nullptr ? static_cast<T*>(vector) + first : nullptr; };
    return {{pass.matrix == nullptr ? at(pass.first.vector) : nullptr, at(pass.second.vector), at(pass.third.vector)},
            {factors[0], factors[1], factors[2]},
            at(pass.scale),
            at(pass.out),
            sums,
            at(pass.partner),
            at(pass.weights)};
  }

  void run_task(const Pass& pass, const CpuOperator* matrix, const T (&factors)[3], int64_t task) const {
    const int64_t begin = task * kTaskRows;
    const int64_t end = std::min(begin + kTaskRows, pass.length);
    double sums[2] = {};
    if (pass.best != nullptr && slots_[kStep] == int{kSaveAndMove})
      std::copy(static_cast<T*>(pass.out) + begin, static_cast<T*>(pass.out) + end, static_cast<T*>(pass.best) + begin);
    if (matrix == nullptr) kernels_.combine(combination(pass, factors, begin, sums), end - begin);
    for (int64_t first = begin; matrix != nullptr && first < end; first += kBlockRows) {
      multiply_block(pass, *matrix, combination(pass, factors, first, sums), first,
                     std::min<int64_t>(kBlockRows, end - first));
    }
    std::copy_n(sums, 2, &sums_[2 * task]);
  }

  void multiply_block(const Pass& pass, const CpuOperator& matrix, Combination<T> rest, int64_t first,
                      int64_t count) const {
    const auto* x = static_cast<const T*>(pass.first.vector);
    const bool is_all = count == kBlockRows && rest.factors[0] == 1 && rest.terms[1] == nullptr &&
                        rest.terms[2] == nullptr && rest.scale == nullptr && pass.square == kUnread &&
                        pass.product == kUnread;
    alignas(64) T block[kBlockRows];
    T* products = is_all ? rest.out : block;
    if (pass.precise && sizeof(T) < sizeof(double)) {
      const T* addend = std::exchange(rest.terms[1], nullptr);
      multiply_rows(matrix.rows, first, count, x, products, std::exchange(rest.factors[0], 1), addend, rest.factors[1]);
    } else if (matrix.repacked) {
      matrix.repacked->multiply(kernels_, first / kBlockRows, x, products);
    } else {
      multiply_rows(matrix.rows, first, count, x, products);
    }
    rest.terms[0] = products;
    if (!is_all) kernels_.combine(rest, count);
  }

  Heap& heap_;
  Parallel parallel_;
  const SparseKernelsOf<T>& kernels_;
  Array<double> sums_;
  Array<double> slots_;
};

class CpuMatrix final : public Matrix {
 public:
  CpuMatrix(const Resources& resources, const CsrView& arrays, bool may_repack) : Matrix(resources, arrays) {
    const Heap::Call call(heap());
    check_pattern(arrays);
    check_values(arrays);
    operator_.rows = arrays;
    if (may_repack) operator_.repacked = Repacked::of(heap(), {resources.pool, heap()}, arrays, arrays.precision);
  }

  void update(const void* values) override {
    CsrView next = layout_;
    if (values != nullptr) next.values = values;
    accept_values(next, next.values == layout_.values);
    operator_.rows = layout_ = next;
    if (operator_.repacked) operator_.repacked->fill({resources().pool, heap()}, next);
  }

  const Operator& as_operator() const override { return operator_; }
  HostCsr on_host(Heap&) const override { return {layout_}; }

  std::unique_ptr<Backend> make_backend(Heap& heap) const override {
    const Resources& lent = resources();
    if (layout_.precision == Precision::kFloat)
      return std::make_unique<CpuBackend<float>>(heap, lent.pool, lent.kernels.floats, layout_.rows);
    return std::make_unique<CpuBackend<double>>(heap, lent.pool, lent.kernels.doubles, layout_.rows);
  }

 private:
  CpuOperator operator_;
};

}  // namespace

std::unique_ptr<Matrix> borrow_matrix(const Resources& resources, const CsrView& arrays, bool may_repack) {
  return std::make_unique<CpuMatrix>(resources, arrays, may_repack);
}

}  // namespace inlay::sparse
