// The kernels for 8-bit numbers.
#include <cmath>
#include <cstring>
#include <random>

#include "base/checked.h"
#include "unit/kernels/fixture.h"

namespace inlay::test {
namespace {

// Appends a number as a word holds it.
void append_number(std::vector<uint8_t>& bytes, int64_t per_word, int number) {
  bytes.push_back(static_cast<uint8_t>(number));
  if (per_word == 2) bytes.push_back(static_cast<uint8_t>(number >> 8));
}

struct IntegerProblem {
  std::vector<uint8_t> a;
  std::vector<uint8_t> b;
  std::vector<int32_t> sums;  // as IntegerPanel defines them
  std::vector<int32_t> row_sums;
  std::vector<int32_t> column_sums;
  std::vector<int32_t> zeros;
  static constexpr int32_t kZero = 77;

  IntegerProblem(const IntegerKernels& kernels, int64_t rows, int64_t words, int64_t columns) {
    std::minstd_rand random(static_cast<uint32_t>(rows * 1000 + columns));
    const auto draw = [&](int low) {
      return low + static_cast<int>(random() % 3 == 0 ? random() % 2 * 255 : random() % 256);
    };
    const int64_t depth = words * kernels.per_word;
    const int64_t width = round_up(columns, kernels.lanes);
    std::vector<int> left(rows * depth);
    std::vector<int> right(depth * width);
    for (int& number : left) append_number(a, kernels.per_word, number = draw(0));
    for (int64_t i = 0; i < depth * width; ++i) {
      const int64_t word = i / kernels.per_word;
      const int64_t k = word / width * kernels.per_word + i % kernels.per_word;
      append_number(b, kernels.per_word, right[k * width + word % width] = draw(-128));
    }
    for (int64_t r = 0; r < rows; ++r) row_sums.push_back(draw(0));
    for (int64_t c = 0; c < columns; ++c) {
      column_sums.push_back(draw(-128));
      zeros.push_back(draw(-128));
    }
    for (int64_t i = 0; i < rows * columns; ++i) {
      int32_t sum = -kZero * column_sums[i % columns] - row_sums[i / columns] * zeros[i % columns];
      for (int64_t k = 0; k < depth; ++k) sum += left[i / columns * depth + k] * right[k * width + i % columns];
      sums.push_back(sum);
    }
  }
};

TEST_P(KernelTest, MultipliesBytesExactlyIntoEachKindOfResult) {
  const IntegerKernels& kernels = *kernels_.integers;
  constexpr float kFactor = 0x1p-11F;
  for (const int64_t rows : {1, 5, 6, 7, 17}) {
    for (int64_t columns = 1; columns <= kernels.panel_width; ++columns) {
      const int64_t words = 1 + (rows + columns) % 7;
      const IntegerProblem problem(kernels, rows, words, columns);
      const std::vector<float> scales(columns, 0.5F);
      const std::vector<float> bias(columns, 0.25F);
      const int64_t stride = columns + 1;
      std::vector<int32_t> sums(rows * stride, 9);
      std::vector<float> reals(rows * stride, 9);
      std::vector<uint8_t> bytes(rows * stride, 9);
      IntegerPanel panel{problem.a.data(),
                         rows,
                         words,
                         reinterpret_cast<const int32_t*>(problem.b.data()),
                         columns,
                         IntegerProblem::kZero,
                         problem.column_sums.data(),
                         problem.row_sums.data(),
                         problem.zeros.data(),
                         scales.data(),
                         bias.data(),
                         kFactor,
                         -20,
                         35,
                         220,
                         IntegerPanel::Result::kSums,
                         nullptr,
                         stride};
      void* results[] = {sums.data(), reals.data(), bytes.data()};
      for (int kind = 0; kind < 3; ++kind) {
        panel.result = static_cast<IntegerPanel::Result>(kind);
        panel.c = results[kind];
        kernels.multiply(panel);
      }
      for (int64_t i = 0; i < rows * stride; ++i) {
        const bool in_gap = i % stride == columns;
        const int32_t sum = in_gap ? 9 : problem.sums[i / stride * columns + i % stride];
        const double real = std::clamp(sum * 0.5 * kFactor + 0.25, -20.0, 35.0);
        ASSERT_EQ(sums[i], sum) << rows << "x" << columns;
        ASSERT_EQ(reals[i], in_gap ? 9 : real);
        ASSERT_EQ(bytes[i], in_gap ? 9 : std::nearbyint(real) + 220);
      }
    }
  }
}

TEST_P(KernelTest, QuantizesToEvenAndBack) {
  for (const int64_t length : lengths()) {
    std::vector<float> reals(length + 1, 9);
    for (int64_t i = 0; i < length; ++i) reals[i] = static_cast<float>(i * 37 % 700 - 300) / 8;
    reals[0] = std::numeric_limits<float>::infinity();
    std::vector<uint8_t> bytes(length + 1, 9);
    kernels_.integers->quantize(reals.data(), bytes.data(), length, 0.25F, 101);
    for (int64_t i = 0; i < length; ++i)
      ASSERT_EQ(bytes[i], std::clamp(std::nearbyint(reals[i] * 4.0) + 101, 0.0, 255.0));
    kernels_.integers->dequantize(bytes.data(), reals.data(), length, 0.25F, 101);
    for (int64_t i = 0; i < length; ++i) ASSERT_EQ(reals[i], (bytes[i] - 101) / 4.0);
    ASSERT_TRUE(bytes[length] == 9 && reals[length] == 9);
  }
}

TEST_P(KernelTest, ExpandsCodesLowestBitsFirst) {
  const int64_t width = 2 * kernels_.lanes;
  std::vector<int32_t> words(2 * width);
  for (size_t i = 0; i < words.size(); ++i) words[i] = static_cast<int32_t>(0x9E3779B9U * (i + 1));
  const std::vector<float> scales(width, 0.5F);
  const std::vector<float> offsets(width, 3);
  for (const int32_t bits : {2, 4, 8}) {
    const int64_t per_word = 32 / bits;
    std::vector<float> weights(2 * per_word * width);
    kernels_.integers->expand_codes({words.data(), 2, width, bits, scales.data(), offsets.data(), weights.data()});
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      const auto word = static_cast<uint32_t>(words[i / width / per_word * width + i % width]);
      ASSERT_EQ(weights[i], (word >> (i / width % per_word * bits) & ((1U << bits) - 1)) * 0.5 - 3);
    }
  }
}

}  // namespace
}  // namespace inlay::test
