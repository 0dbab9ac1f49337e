// The kernels of matrix products.
#include <algorithm>

#include "base/checked.h"
#include "base/half.h"
#include "unit/kernels/fixture.h"

namespace inlay::test {
namespace {

enum class Addend { kNone, kApart, kInPlace };

struct GemmCase {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t taps = 0;  // 0 for the direct form
  int64_t a_offset = 0;
  int64_t gap = 0;
  bool bias = false;
  Addend addend = Addend::kNone;
  bool clamps = false;
};

std::string to_text(const GemmCase& c) {
  return text("rows ", c.rows, ", columns ", c.columns, ", depth ", c.depth, ", taps ", c.taps, ", a_offset ",
              c.a_offset, ", gap ", c.gap, ", bias ", c.bias, ", addend ", static_cast<int>(c.addend), ", clamps ",
              c.clamps);
}

using Multiply = void (*)(const GemmPanel&);

class GemmTest : public KernelTest {
 protected:
  GemmCase with_any_options(int64_t rows, int64_t columns, int64_t depth) {
    const Addend some_addend = coin() ? Addend::kApart : Addend::kInPlace;
    return {rows,           columns,        depth,  coin() ? 0 : 3,
            coin() ? 0 : 5, coin() ? 0 : 3, coin(), coin() ? Addend::kNone : some_addend,
            coin()};
  }

  void set_up(const GemmCase& c) {
    next_case();
    const int64_t taps = std::max<int64_t>(c.taps, 1);
    const Matrix a = random(c.rows * taps, c.a_offset + c.depth, c.gap);
    for (int64_t run = 0; run < a.rows; ++run) std::fill_n(&a.at(run, 0), c.a_offset, kNan);
    const Matrix b = random(taps * c.depth, round_up(c.columns, kernels_.lanes));
    c_ = c.addend == Addend::kInPlace ? random(c.rows, c.columns, c.gap) : blank(c.rows, c.columns, c.gap);
    const Matrix addend = c.addend == Addend::kApart ? random(c.rows, c.columns, 2 * c.gap) : c_;
    panel_ = {.a = a.data,
              .a_stride = a.stride,
              .a_offset = c.a_offset,
              .rows = c.rows,
              .taps = taps,
              .depth = c.depth,
              .b = b.data,
              .columns = c.columns,
              .c = c_.data,
              .c_stride = c_.stride,
              .bias = c.bias ? random(1, c.columns).data : nullptr,
              .addend = c.addend != Addend::kNone ? addend.data : nullptr,
              .addend_stride = addend.stride,
              .low = c.clamps ? -0.5F : -kInf,
              .high = c.clamps ? 0.75F : kInf,
              // Most of this range is a guard page.
              .upcoming = b.data + b.extent(),
              .upcoming_bytes = coin() ? 0 : 4096};
    if (c.taps > 0) point_at_runs(a);
    expected_ = reference::gemm(panel_, b.stride);
    remember();
  }

  testing::AssertionResult computes(Multiply multiply, const GemmCase& c) {
    set_up(c);
    multiply(panel_);
    return matches(c_, expected_) << " (" << to_text(c) << ")";
  }

  void check_every_option(Multiply multiply, int64_t rows) {
    for (const int64_t columns : {kernels_.lanes - 1, kernels_.panel_width - 1, kernels_.panel_width}) {
      for (const int64_t taps : {0, 1, 9}) {
        for (const Addend addend : {Addend::kNone, Addend::kApart, Addend::kInPlace}) {
          for (int bits = 0; bits < 16; ++bits) {
            ASSERT_TRUE(computes(
                multiply, {rows, columns, 3, taps, bits & 1, bits & 2, (bits & 4) != 0, addend, (bits & 8) != 0}));
          }
        }
      }
    }
  }

  void multiply_in_pieces(int64_t piece) const {
    for (int64_t row = 0; row < panel_.rows; row += piece) {
      GemmPanel part = panel_;
      part.rows = std::min(piece, panel_.rows - row);
      if (part.a_pointers != nullptr) part.a_pointers += row;
      if (part.a != nullptr) part.a += row * part.a_stride;
      if (part.addend != nullptr) part.addend += row * part.addend_stride;
      part.c += row * part.c_stride;
      kernels_.gemm(part);
    }
  }

  GemmPanel panel_{};
  Matrix c_{};
  Results expected_;

 private:
  // In reverse order, and with a null pointer after each tap's, so that neither can be taken for the direct form.
  void point_at_runs(const Matrix& a) {
    panel_.a = nullptr;
    panel_.a_stride = panel_.rows + 1;
    pointers_.assign(panel_.taps * panel_.a_stride, nullptr);
    for (int64_t run = 0; run < a.rows; ++run) {
      pointers_[run / panel_.rows * panel_.a_stride + run % panel_.rows] = &a.at(a.rows - 1 - run, 0);
    }
    panel_.a_pointers = pointers_.data();
  }

  std::vector<const float*> pointers_;
};

INSTANTIATE_TEST_SUITE_P(, GemmTest, testing::ValuesIn(kernel_variants()), variant_name);

TEST_P(GemmTest, MatchesAtEveryHeightAndWidth) {
  // Narrow panels have taller tiles than tile_rows.
  for (int64_t rows = 0; rows <= 3 * kernels_.tile_rows + 7; ++rows) {
    for (int64_t columns = 1; columns <= kernels_.panel_width; ++columns) {
      ASSERT_TRUE(computes(kernels_.gemm, with_any_options(rows, columns, coin() ? 4 : 5)));
    }
  }
}

TEST_P(GemmTest, MatchesAtEveryDepth) {
  for (const int64_t depth : {0, 1, 2, 3, 7, 8, 9, 31, 64, 513}) {
    for (const int64_t columns : {int64_t{1}, kernels_.lanes + 1, kernels_.panel_width}) {
      ASSERT_TRUE(computes(kernels_.gemm, with_any_options(2 * kernels_.tile_rows + 1, columns, depth)));
    }
  }
}

TEST_P(GemmTest, MatchesWithEveryCombinationOfOptions) { check_every_option(kernels_.gemm, kernels_.tile_rows + 1); }

TEST_P(GemmTest, GivesTheSameBitsHoweverRowsAreCut) {
  for (int64_t columns = 1; columns <= kernels_.panel_width; columns += 3) {
    GemmCase c = with_any_options(29, columns, 19);
    c.addend = Addend::kApart;
    set_up(c);
    kernels_.gemm(panel_);
    ASSERT_TRUE(matches(c_, expected_)) << to_text(c);
    const std::vector<uint32_t> whole = c_.bits();
    for (int64_t piece = 1; piece <= 10; ++piece) {
      std::fill_n(c_.data, c_.extent(), kNan);
      multiply_in_pieces(piece);
      ASSERT_TRUE(c_.bits() == whole) << to_text(c) << ", in pieces of " << piece;
    }
  }
}

TEST_P(GemmTest, NanPassesTheClampAndStaysInItsRow) {
  set_up({.rows = 3, .columns = kernels_.lanes + 1, .depth = 4, .clamps = true});
  const_cast<float*>(panel_.a)[panel_.a_stride + 2] = kNan;
  std::fill_n(expected_.begin() + c_.columns, c_.columns, Expected{kNan, 0});
  remember();
  kernels_.gemm(panel_);
  EXPECT_TRUE(matches(c_, expected_));
}

TEST_P(GemmTest, ScatteredReadsEachElementAtItsOffset) {
  constexpr int32_t kDepth = 7;
  constexpr int32_t kOffsets[kDepth] = {3, 0, 6, 1, 5, 2, 4};
  for (int64_t rows = 1; rows <= 17; ++rows) {
    for (int64_t columns = 1; columns <= kScatteredVectors * kernels_.lanes; ++columns) {
      GemmCase c = with_any_options(rows, columns, kDepth);
      c.taps = 1;
      set_up(c);
      for (int64_t row = 0; row < rows; ++row) {
        float* run = const_cast<float*>(panel_.a_pointers[row]) + c.a_offset;
        const std::vector<float> in_order(run, run + kDepth);
        for (int k = 0; k < kDepth; ++k) run[kOffsets[k]] = in_order[k];
      }
      panel_.a_offsets = kOffsets;
      remember();
      kernels_.gemm_scattered(panel_);
      ASSERT_TRUE(matches(c_, expected_)) << to_text(c);
    }
  }
}

TEST_P(GemmTest, Bfloat16MatchesTheProductOfRoundedNumbers) {
  if (kernels_.bfloat16 == nullptr) GTEST_SKIP() << "these kernels have no bfloat16";
  const auto round_in_place = [](const Matrix& m) {
    for (int64_t i = 0; i < m.extent(); ++i) m.data[i] = static_cast<float>(BFloat16(m.data[i]));
  };
  for (const int64_t rows : {1, 13}) {
    for (const int64_t columns : {kernels_.lanes - 1, kernels_.panel_width}) {
      constexpr int64_t kPairs = 11;
      set_up({.rows = rows, .columns = columns, .depth = 2 * kPairs, .bias = true});
      const int64_t width = round_up(columns, kernels_.lanes);
      const Matrix a{const_cast<float*>(panel_.a), rows, 2 * kPairs, 2 * kPairs};
      const Matrix b{const_cast<float*>(panel_.b), 2 * kPairs, width, width};
      const Matrix a_pairs = blank(rows, kPairs);
      const Matrix b_pairs = blank(kPairs, width);
      kernels_.bfloat16->round(a.data, a_pairs.data, rows * kPairs);
      for (int64_t i = 0; i < kPairs * width; ++i) {
        const float pair[] = {b.at(i / width * 2, i % width), b.at(i / width * 2 + 1, i % width)};
        kernels_.bfloat16->round(pair, b_pairs.data + i, 1);
      }
      round_in_place(a);
      round_in_place(b);
      expected_ = reference::gemm(panel_, width);
      panel_.a = a_pairs.data;
      panel_.b = b_pairs.data;
      panel_.a_stride = panel_.depth = kPairs;
      remember();
      (rows == 1 ? kernels_.bfloat16->gemv : kernels_.bfloat16->gemm)(panel_);
      ASSERT_TRUE(matches(c_, expected_)) << rows << " by " << columns;
    }
  }
}

TEST_P(GemmTest, GemvMatchesAtEveryWidthAndDepth) {
  for (const int64_t depth : {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 131}) {
    for (int64_t columns = 1; columns <= kernels_.panel_width; ++columns) {
      ASSERT_TRUE(computes(kernels_.gemv, with_any_options(1, columns, depth)));
    }
  }
}

TEST_P(GemmTest, GemvMatchesWithEveryCombinationOfOptions) { check_every_option(kernels_.gemv, 1); }

}  // namespace
}  // namespace inlay::test
