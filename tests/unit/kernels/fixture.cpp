#include "unit/kernels/fixture.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace inlay::test {
namespace {

constexpr uint32_t kCanary = 0x7FC0FFEE;
constexpr int64_t kMargin = 80;

// Floats are moved as bytes here, because the x87 unit of a 32-bit build alters some NaNs.
uint32_t bits_at(const float* from) {
  uint32_t bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  return bits;
}

bool agrees(double actual, const Expected& expected) {
  if (std::isnan(expected.value)) return std::isnan(actual);
  if (std::isinf(expected.value)) return actual == expected.value;
  if (std::isinf(actual)) return actual * expected.value > 0 && std::abs(expected.value) + expected.tolerance > FLT_MAX;
  // Kernels flush whatever is below FLT_MIN to zero.
  return std::abs(actual - expected.value) <= expected.tolerance + FLT_MIN;
}

}  // namespace

std::vector<KernelVariant> kernel_variants(std::initializer_list<bool> sides) {
  std::vector<KernelVariant> all;
  for (const bool guard_after : sides) {
#ifdef __aarch64__
    all.push_back({"neon", &neon::kKernels, Isa::kNeon, guard_after});
#else
    all.push_back({"sse2", &sse2::kKernels, Isa::kSse2, guard_after});
    all.push_back({"avx2", &avx2::kKernels, Isa::kAvx2, guard_after});
    all.push_back({"avx512", &kernels_for(Isa::kAvx512), Isa::kAvx512, guard_after});
    all.push_back({"portable", &portable::kKernels, Isa::kSse2, guard_after});
#endif
  }
  return all;
}

std::string variant_name(const testing::TestParamInfo<KernelVariant>& info) {
  return text(info.param.name, info.param.guard_after ? "_guard_after" : "_guard_before");
}

INSTANTIATE_TEST_SUITE_P(, KernelTest, testing::ValuesIn(kernel_variants()), variant_name);

std::vector<uint32_t> Matrix::bits() const {
  std::vector<uint32_t> all;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) all.push_back(bits_at(&at(row, column)));
  }
  return all;
}

void KernelTest::SetUp() {
  if (GetParam().needs > best_isa()) GTEST_SKIP() << "this CPU lacks " << GetParam().name;
}

Matrix KernelTest::blank(int64_t rows, int64_t columns, int64_t gap) {
  Matrix matrix{nullptr, rows, columns, columns + gap};
  const int64_t size = matrix.extent() + kMargin;
  if (size > int64_t{GuardedPages::kFloats}) throw std::length_error("the matrix does not fit between the guards");
  if (pages_.size() == matrices_.size()) pages_.emplace_back();
  const GuardedPages& pages = pages_[matrices_.size()];
  float* begin = GetParam().guard_after ? pages.end() - size : pages.begin();
  matrix.data = GetParam().guard_after ? begin + kMargin : begin;
  for (int64_t i = 0; i < size; ++i) std::memcpy(begin + i, &kCanary, sizeof kCanary);
  matrices_.push_back({matrix, begin, begin + size, {}});
  return matrix;
}

Matrix KernelTest::random(int64_t rows, int64_t columns, int64_t gap, float low, float high) {
  const Matrix matrix = blank(rows, columns, gap);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      matrix.at(row, column) = low + (high - low) * static_cast<float>(next_random() >> 8) * 0x1p-24F;
    }
  }
  return matrix;
}

Matrix KernelTest::row_of(const std::vector<float>& values) {
  const Matrix matrix = blank(1, std::ssize(values));
  std::copy(values.begin(), values.end(), matrix.data);
  return matrix;
}

void KernelTest::remember() {
  for (Placed& placed : matrices_) {
    placed.remembered.resize(placed.end - placed.begin);
    std::memcpy(placed.remembered.data(), placed.begin, placed.remembered.size() * sizeof(float));
  }
}

testing::AssertionResult KernelTest::matches(const Matrix& output, const Results& expected) const {
  if (std::ssize(expected) != output.rows * output.columns) return testing::AssertionFailure() << "the sizes differ";
  for (int64_t row = 0; row < output.rows; ++row) {
    for (int64_t column = 0; column < output.columns; ++column) {
      const Expected& wanted = expected[row * output.columns + column];
      if (bits_at(&output.at(row, column)) != kCanary && agrees(output.at(row, column), wanted)) continue;
      return testing::AssertionFailure() << "row " << row << ", column " << column << " is "
                                         << double{output.at(row, column)} << ", not within " << wanted.tolerance
                                         << " of " << wanted.value;
    }
  }
  return only_changed(output);
}

testing::AssertionResult KernelTest::only_changed(const Matrix& output) const {
  for (size_t index = 0; index < matrices_.size(); ++index) {
    const Placed& placed = matrices_[index];
    for (const float* at = placed.begin; at != placed.end; ++at) {
      if (bits_at(at) == placed.remembered.at(at - placed.begin)) continue;
      const int64_t offset = at - placed.matrix.data;
      const bool in_output = placed.matrix.data == output.data && offset >= 0 && offset < output.extent() &&
                             offset % output.stride < output.columns;
      if (!in_output) return testing::AssertionFailure() << "matrix " << index << " was written at offset " << offset;
    }
  }
  return testing::AssertionSuccess();
}

std::vector<int64_t> KernelTest::lengths() const {
  std::vector<int64_t> all;
  for (int64_t length = 1; length <= kernels_.lanes + 1; ++length) all.push_back(length);
  for (const int64_t vectors : {2, 3, 4, 5, 8, 9}) {
    for (const int64_t extra : {-1, 0, 1}) all.push_back(vectors * kernels_.lanes + extra);
  }
  return all;
}

}  // namespace inlay::test
