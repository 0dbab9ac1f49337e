#include "ops/fourier.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace inlay {
namespace {

// A length with a larger prime factor is transformed as a convolution, by Bluestein's method.
constexpr int64_t kLargestRadix = 61;

struct Complex {
  double re;
  double im;

  Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  Complex operator*(Complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
  Complex conjugate() const { return {re, -im}; }
};

// e^(-2 pi i k / n), exact on the axes.
Complex root_of_unity(int64_t k, int64_t n) {
  constexpr Complex kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  const double angle = std::numbers::pi / 2 * static_cast<double>(4 * k % n) / static_cast<double>(n);
  return kQuarters[4 * k / n] * Complex{std::cos(angle), -std::sin(angle)};
}

bool has_small_factors(int64_t n) {
  for (int64_t radix = 2; radix <= kLargestRadix; ++radix) {
    while (n % radix == 0) n /= radix;
  }
  return n == 1;
}

// Stockham's ordering. `row` has room for twice n elements; the result lies in one of the halves.
Complex* transform_row(Complex* row, int64_t n, const Complex* roots) {
  Complex* from = row;
  Complex* to = row + n;
  for (int64_t stride = 1, radix = 2; stride < n; stride *= radix, std::swap(from, to)) {
    while (n / stride % radix != 0) ++radix;
    const int64_t apart = n / radix;
    for (int64_t first = 0; first < apart; first += stride) {
      for (int64_t i = 0; i < stride; ++i) {
        const Complex* in = from + first + i;
        Complex* out = to + first * radix + i;
        if (radix == 2) {
          out[0] = in[0] + in[apart];
          out[stride] = (in[0] - in[apart]) * roots[first];
          continue;
        }
        for (int64_t r = 0; r < radix; ++r) {
          Complex sum = in[0];
          for (int64_t k = 1, turn = r; k < radix; ++k, turn += turn + r < radix ? r : r - radix)
            sum = sum + in[k * apart] * roots[turn * apart];
          out[r * stride] = sum * roots[first * r];
        }
      }
    }
  }
  return from;
}

class FourierTables {
 public:
  // `memory` holds four times `padded` elements.
  FourierTables(int64_t length, int64_t padded, Complex* memory)
      : length_(length), padded_(padded), roots_(memory), chirp_(memory + padded) {
    for (int64_t k = 0; k < padded; ++k) roots_[k] = root_of_unity(k, padded);
    if (padded == length) return;
    Complex* filter = chirp_ + padded;
    std::fill_n(filter, padded, Complex{});
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_[k] = root_of_unity(square, 2 * length);
      filter[k] = filter[(padded - k) % padded] = chirp_[k].conjugate();
    }
    filter_ = transform_row(filter, padded, roots_);
  }

  Complex* transform(Complex* row) const {
    if (padded_ == length_) return transform_row(row, length_, roots_);
    for (int64_t k = 0; k < padded_; ++k) row[k] = k < length_ ? row[k] * chirp_[k] : Complex{};
    const Complex* spectrum = transform_row(row, padded_, roots_);
    for (int64_t k = 0; k < padded_; ++k) row[k] = (spectrum[k] * filter_[k]).conjugate();
    Complex* result = transform_row(row, padded_, roots_);
    const Complex share{1 / static_cast<double>(padded_), 0};
    for (int64_t k = 0; k < length_; ++k) result[k] = result[k].conjugate() * chirp_[k] * share;
    return result;
  }

 private:
  int64_t length_;
  int64_t padded_;
  Complex* roots_;
  Complex* chirp_;
  const Complex* filter_ = nullptr;
};

}  // namespace

void FourierOp::infer(const Operands& operands) const {
  const Tensor& x = operands.in(0);
  if (!is_real(x.type) || (x.shape.ranked() && (x.shape.rank() < 2 || !may_equal(x.shape.from_end(1), 2))))
    invalid("it needs pairs of real numbers, but got ", x.type, x.shape);
  operands.out().describe(x.type, x.shape);
}

void FourierOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  const int64_t length = planning.out().shape.from_end(2);
  state.padded =
      has_small_factors(length) ? length : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length)));
  state.tables = planning.reserve(4 * state.padded, sizeof(Complex));
  state.rows = planning.reserve_per_thread(2 * state.padded, sizeof(Complex));
  planning.may_overwrite = kAllInputs;
}

void FourierOp::run(const Running& running) const {
  const auto& state = running.state<State>();
  const Tensor& out = running.out();
  const int64_t length = out.shape.from_end(2);
  const int64_t row_bytes = 2 * length * element_size(out.type);
  const FourierTables tables(length, state.padded, running.scratch<Complex>(state.tables));
  const double share = 1 / static_cast<double>(length);
  const auto rows = [&](int64_t begin, int64_t end, int slot) {
    auto* row = running.scratch<Complex>(state.rows, slot);
    for (int64_t i = begin; i < end; ++i) {
      convert_elements(running.in(0).bytes() + i * row_bytes, out.type, row, DType::kFloat64, 2 * length);
      for (int64_t k = 0; k < length && inverse_; ++k) row[k] = {row[k].re * share, -row[k].im * share};
      Complex* result = tables.transform(row);
      for (int64_t k = 0; k < length && inverse_; ++k) result[k] = result[k].conjugate();
      convert_elements(result, DType::kFloat64, out.bytes() + i * row_bytes, out.type, 2 * length);
    }
  };
  running.parallel.for_range(out.byte_size() / row_bytes, 50 * static_cast<Cycles>(state.padded), rows);
}

}  // namespace inlay
