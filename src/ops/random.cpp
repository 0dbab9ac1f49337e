#include "ops/random.h"

#include <cmath>

#include "base/os.h"
#include "ops/reshape.h"

namespace inlay {
namespace {

// Park and Miller's generator.
constexpr uint32_t kModulus = 2147483647;
constexpr uint64_t kMultiplier = 16807;

// In [0, 1), from as many draws as the type's digits need.
template <class T>
T draw_fraction(uint32_t& generator) {
  T sum = 0;
  T range = 1;
  for (size_t draw = 0; draw < sizeof(T) / 4; ++draw, range *= static_cast<T>(kModulus - 1)) {
    generator = static_cast<uint32_t>(generator * kMultiplier % kModulus);
    sum += static_cast<T>(generator - 1) * range;
  }
  return std::min(sum / range, 1 - std::numeric_limits<T>::epsilon() / 2);
}

template <class T>
void fill_randomly(const RandomOp::Attributes& job, uint32_t& generator, T* out, int64_t count) {
  const T a = job.a;
  const T b = job.b;
  for (int64_t i = 0; i < count && !job.normal; ++i) out[i] = draw_fraction<T>(generator) * (b - a) + a;
  // Marsaglia's polar method.
  for (int64_t i = 0; i < count && job.normal;) {
    const T x = 2 * draw_fraction<T>(generator) - 1;
    const T y = 2 * draw_fraction<T>(generator) - 1;
    const T square = x * x + y * y;
    if (square > 1 || square == 0) continue;
    const T factor = std::sqrt(-2 * std::log(square) / square);
    out[i++] = y * factor * b + a;
    if (i < count) out[i++] = x * factor * b + a;
  }
}

}  // namespace

void RandomOp::infer(const Operands& operands) const {
  if (!is_real(attributes_.type)) invalid("it makes real numbers, not ", attributes_.type);
  operands.out().describe(attributes_.type, shape_from(IntList(operands.in(0))));
}

void RandomOp::run(const Running& running) const {
  uint32_t& generator = running.state<State>().generator;
  if (generator == 0) {
    uint64_t seed = (os::monotonic_nanoseconds() ^ reinterpret_cast<uintptr_t>(&generator)) * 0x9E3779B97F4A7C15U >> 32;
    if (attributes_.seed) convert_elements(&*attributes_.seed, DType::kFloat32, &seed, DType::kInt64, 1);
    generator = std::max<uint32_t>(static_cast<uint32_t>(seed) % kModulus, 1);
  }
  const Tensor& out = running.out();
  out.type == DType::kFloat32 ? fill_randomly(attributes_, generator, out.floats(), out.count())
                              : fill_randomly(attributes_, generator, out.as<double>(), out.count());
}

}  // namespace inlay
