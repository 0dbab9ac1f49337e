#include "ops/elementwise.h"

#include <cmath>

#include "ops/numbers.h"

namespace inlay {
namespace {

constexpr int64_t kUnit = 256;  // elements that stay together when work is shared out

template <class Body>
void for_spans(const Running& running, Cycles per_element, const Body& body) {
  const int64_t count = running.out().count();
  running.parallel.for_range(ceil_div(count, kUnit), kUnit * per_element, [&](int64_t begin, int64_t end, int) {
    body(begin * kUnit, std::min(end * kUnit, count) - begin * kUnit);
  });
}

void infer_real_function(const Operands& operands) {
  if (!is_real(operands.in(0).type)) invalid("expected floating-point elements, but got ", operands.in(0).type);
  operands.out().describe(operands.in(0).type, operands.in(0).shape);
}

template <class Function>
void run_in_double(const Running& running, const Function& function) {
  const auto run_on = [&]<class T>(T) {
    for_spans(running, 40, [&](int64_t first, int64_t length) {
      const T* in = running.in(0).as<T>() + first;
      T* out = running.out().as<T>() + first;
      for (int64_t i = 0; i < length; ++i) out[i] = static_cast<T>(function(in[i]));
    });
  };
  running.out().type == DType::kFloat32 ? run_on(float{}) : run_on(double{});
}

template <class T>
T integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? ((exponent & 1) != 0 ? base : 1) : 0;
  }
  uint64_t result = 1;
  for (auto factor = widened(base); exponent != 0; exponent /= 2, factor *= factor) {
    if ((exponent & 1) != 0) result *= factor;
  }
  return static_cast<T>(result);
}

template <class T>
T with_divisor_sign(T remainder, T divisor) {
  if constexpr (std::is_signed_v<T>) {
    if (remainder != 0 && (remainder < 0) != (divisor < 0)) return static_cast<T>(remainder + divisor);
  }
  return remainder;
}

// Calls body(f), where f(x, y) is the operation on T.
template <class T, class Body>
void with_function(Binary kind, const Body& body) {
  constexpr bool kReal = std::is_floating_point_v<T>;
  // The processor traps on a divisor of 0, and on -1 under the least integer.
  constexpr auto is_minus_one = [](T y) { return std::is_signed_v<T> && y == static_cast<T>(-1); };
  using enum Binary;
  switch (kind) {
    case kAdd: return body([](T x, T y) { return sum_of(x, y); });
    case kSubtract: return body([](T x, T y) { return static_cast<T>(widened(x) - widened(y)); });
    case kMultiply: return body([](T x, T y) { return product_of(x, y); });
    case kMax: return body([](T x, T y) { return x < y || is_nan(y) ? y : x; });
    case kMin: return body([](T x, T y) { return y < x || is_nan(y) ? y : x; });
    case kPrelu: return body([](T x, T y) { return x > 0 ? x : product_of(x, y); });
    case kEqual: return body([](T x, T y) -> uint8_t { return x == y; });
    case kLess: return body([](T x, T y) -> uint8_t { return x < y; });
    case kLessOrEqual: return body([](T x, T y) -> uint8_t { return x <= y; });
    default: break;
  }
  if constexpr (kReal) {
    if (kind == kDivide) return body([](T x, T y) { return x / y; });
    if (kind == kPower) return body([](T x, T y) { return std::pow(x, y); });
    if (kind == kFloorDivide) return body([](T x, T y) { return std::floor(x / y); });
    if (kind == kAtan2) return body([](T x, T y) { return std::atan2(x, y); });
    if (kind == kRemainder) return body([](T x, T y) { return std::fmod(x, y); });
    return body([](T x, T y) { return std::copysign(with_divisor_sign(std::fmod(x, y), y), y); });
  } else {
    constexpr uint64_t kBits = 8 * sizeof(T);
    const auto remainder = [=](T x, T y) { return y == 0 || is_minus_one(y) ? T{0} : static_cast<T>(x % y); };
    const auto quotient = [=](T x, T y) {
      return static_cast<T>(y == 0 ? 0 : is_minus_one(y) ? 0 - widened(x) : x / y);
    };
    switch (kind) {
      case kDivide: return body(quotient);
      case kFloorDivide:
        return body([=](T x, T y) {
          const T rest = remainder(x, y);
          return static_cast<T>(quotient(x, y) - (with_divisor_sign(rest, y) != rest ? 1 : 0));
        });
      case kPower: return body([](T x, T y) { return integer_power(x, y); });
      case kRemainder: return body(remainder);
      case kModulo: return body([=](T x, T y) { return with_divisor_sign(remainder(x, y), y); });
      case kBitAnd: return body([](T x, T y) { return static_cast<T>(x & y); });
      case kBitOr: return body([](T x, T y) { return static_cast<T>(x | y); });
      case kBitXor: return body([](T x, T y) { return static_cast<T>(x ^ y); });
      case kShiftLeft: return body([](T x, T y) { return static_cast<T>(widened(y) < kBits ? widened(x) << y : 0); });
      default:
        return body([](T x, T y) { return static_cast<T>(widened(y) < kBits ? x >> y : x >> (kBits - 1) >> 1); });
    }
  }
}

// The compiler vectorises a loop only if it knows its length and that nothing overlaps. Returns how many it compared.
template <class T, class Compare>
int64_t compare_blocks(const Compare& compare, const T* x, int64_t x_step, const T* y, int64_t y_step, uint8_t* out,
                       int64_t length) {
  constexpr int64_t kBlock = 16;
  if (length < kBlock) return 0;
  T repeated[kBlock];
  std::fill_n(repeated, kBlock, x_step == 0 ? *x : *y);
  int64_t done = 0;
  for (; done + kBlock <= length && x_step + y_step > 0; done += kBlock) {
    const T* left = x_step == 0 ? repeated : x + done;
    const T* right = y_step == 0 ? repeated : y + done;
    uint8_t results[kBlock];
    for (int64_t i = 0; i < kBlock; ++i) results[i] = compare(left[i], right[i]);
    std::copy_n(results, kBlock, out + done);
  }
  return done;
}

using PlainRow = void (*)(Binary, const void* left, int64_t left_step, const void* right, int64_t right_step,
                          void* output, int64_t length);

template <class T>
void plain_row(Binary kind, const void* left, int64_t left_step, const void* right, int64_t right_step, void* output,
               int64_t length) {
  with_function<T>(kind, [=](const auto& function) {
    const auto* x = static_cast<const T*>(left);
    const auto* y = static_cast<const T*>(right);
    auto* out = static_cast<decltype(function(T{}, T{}))*>(output);
    int64_t i = 0;
    if constexpr (sizeof(T) == 4 && sizeof(*out) == 1)
      i = compare_blocks(function, x, left_step, y, right_step, out, length);
    for (; i < length; ++i) out[i] = function(x[i * left_step], y[i * right_step]);
  });
}

// With few channels, a vector of one number for each leaves lanes empty, and each partial store holds up the next
// load. So it is repeated until it fills whole vectors, and the rows are taken that many at a time.
void run_rows(const Kernels& kernels, Arithmetic op, Operand left, Operand right, float* output, int64_t rows,
              int64_t length) {
  constexpr int64_t kShortRow = 32;
  constexpr int64_t kTogether = 16;
  if (length <= kShortRow && rows >= 4 * kTogether && left.row_stride == length && !left.repeats &&
      right.row_stride == 0 && !right.repeats) {
    float repeated[kShortRow * kTogether];
    for (int64_t i = 0; i < kTogether; ++i) std::copy_n(right.data, length, repeated + i * length);
    const int64_t group = kTogether * length;
    const int64_t groups = rows / kTogether;
    kernels.arithmetic(op, {left.data, group, false}, {repeated, 0, false}, output, groups, group);
    left.data += groups * group;
    output += groups * group;
    rows %= kTogether;
  }
  kernels.arithmetic(op, left, right, output, rows, length);
}

}  // namespace

void UnaryOp::infer(const Operands& operands) const { infer_real_function(operands); }

void UnaryOp::run(const Running& running) const {
  if (running.out().type != DType::kFloat32)
    return run_in_double(running, [&](double x) { return evaluate(activation, x); });
  for_spans(running, cycles_per_element(activation.curve), [&](int64_t first, int64_t length) {
    running.kernels.activate(activation, running.in(0).floats() + first, running.out().floats() + first, length);
  });
}

void MathOp::infer(const Operands& operands) const { infer_real_function(operands); }

void MathOp::run(const Running& running) const { run_in_double(running, function); }

const char* BinaryOp::name() const {
  static constexpr const char* kNames[] = {"Add",         "Subtract",   "Multiply", "Divide", "Max",
                                           "Min",         "Prelu",      "Power",    "Modulo", "Remainder",
                                           "FloorDivide", "Atan2",      "BitAnd",   "BitOr",  "BitXor",
                                           "ShiftLeft",   "ShiftRight", "Equal",    "Less",   "LessOrEqual"};
  return kNames[static_cast<size_t>(kind)];
}

void BinaryOp::infer(const Operands& operands) const {
  const DType type = operands.in(0).type;
  if (operands.in(1).type != type)
    invalid("its inputs must have one type, but are ", type, " and ", operands.in(1).type);
  if (is_half(type) || (is_real(type) ? kind >= Binary::kBitAnd && kind < Binary::kEqual : kind == Binary::kAtan2)) {
    invalid("it cannot work on ", type);
  }
  operands.out().describe(kind >= Binary::kEqual ? DType::kBool : type,
                          broadcast(operands.in(0).shape, operands.in(1).shape));
}

void BinaryOp::plan(Planning& planning) const {
  planning.state<Loops>() = Loops::broadcasting(planning.out().shape, planning.in(0).shape, planning.in(1).shape);
  if (planning.out().type == planning.in(0).type) planning.may_overwrite = kAllInputs;
}

void BinaryOp::run(const Running& running) const {
  const auto& loops = running.state<Loops>();
  const Tensor& left = running.in(0);
  const Tensor& right = running.in(1);
  const Tensor& output = running.out();
  if (has_vector_kernel(left.type)) {
    return run_arithmetic(running, loops, static_cast<Arithmetic>(kind), left.floats(), right.floats(), activation,
                          output.floats());
  }
  const PlainRow row_function = with_number_type(left.type, []<class T>(T) -> PlainRow { return plain_row<T>; });
  const int64_t size = element_size(left.type);
  loops.for_each_piece(running.parallel, kind == Binary::kPower ? 40 : 2, [&](const Loops::Piece& piece) {
    for (int64_t row = 0; row < piece.rows; ++row) {
      row_function(kind, left.bytes() + (piece.offsets[0] + row * loops.row_stride(0)) * size, loops.step(0),
                   right.bytes() + (piece.offsets[1] + row * loops.row_stride(1)) * size, loops.step(1),
                   output.bytes() + (piece.position + row * piece.length) * element_size(output.type), piece.length);
    }
  });
}

void run_arithmetic(const Running& running, const Loops& loops, Arithmetic op, const float* left, const float* right,
                    Activation activation, float* output) {
  loops.for_each_piece(running.parallel, 0.5, [&](const Loops::Piece& piece) {
    run_rows(running.kernels, op, {left + piece.offsets[0], loops.row_stride(0), loops.step(0) == 0},
             {right + piece.offsets[1], loops.row_stride(1), loops.step(1) == 0}, output + piece.position, piece.rows,
             piece.length);
    activate_in_place(running.kernels, activation, output + piece.position, piece.rows * piece.length);
  });
}

void SelectOp::infer(const Operands& operands) const {
  require_type(operands.in(0), DType::kBool);
  require_type(operands.in(2), operands.in(1).type);
  operands.out().describe(operands.in(1).type,
                          broadcast(operands.in(0).shape, broadcast(operands.in(1).shape, operands.in(2).shape)));
}

void SelectOp::plan(Planning& planning) const {
  planning.state<Loops>() =
      Loops::broadcasting(planning.out().shape, planning.in(0).shape, planning.in(1).shape, planning.in(2).shape);
}

void SelectOp::run(const Running& running) const {
  const auto& loops = running.state<Loops>();
  with_storage_type(running.out().type, [&]<class T>(T) {
    loops.for_each_piece(running.parallel, 2, [&](const Loops::Piece& piece) {
      const int64_t steps[] = {loops.step(0), loops.step(1), loops.step(2)};
      const int64_t length = piece.length;
      for (int64_t row = 0; row < piece.rows; ++row) {
        const uint8_t* condition = running.in(0).as<uint8_t>() + piece.offsets[0] + row * loops.row_stride(0);
        const T* yes = running.in(1).as<T>() + piece.offsets[1] + row * loops.row_stride(1);
        const T* no = running.in(2).as<T>() + piece.offsets[2] + row * loops.row_stride(2);
        T* out = running.out().as<T>() + piece.position + row * length;
        for (int64_t i = 0; i < length; ++i) {
          const T choices[] = {no[i * steps[2]], yes[i * steps[1]]};  // no branch to mispredict
          out[i] = choices[condition[i * steps[0]] != 0 ? 1 : 0];
        }
      }
    });
  });
}

void CastOp::infer(const Operands& operands) const {
  if (element_size(to_) == 0) unsupported("the element type ", to_, " is not supported");
  operands.out().describe(to_, operands.in(0).shape);
}

void CastOp::run(const Running& running) const {
  const Tensor& from = running.in(0);
  for_spans(running, 1, [&](int64_t first, int64_t length) {
    convert_elements(from.bytes() + first * element_size(from.type), from.type,
                     running.out().bytes() + first * element_size(to_), to_, length);
  });
}

}  // namespace inlay
