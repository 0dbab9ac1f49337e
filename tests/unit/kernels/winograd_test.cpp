// The three Winograd transforms mean something only together: around an element-wise product they are a convolution.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "unit/kernels/fixture.h"

namespace inlay::test {
namespace {

constexpr int64_t kTaps = 9;

Results convolved(const Matrix& patch, int64_t patch_side, const std::vector<float>& taps, int64_t tap_stride,
                  const WinogradTile& tile) {
  // With inputs and taps within 1, the terms of one output add up to less than this: the square of the largest sum,
  // over the points, of the three transforms' row sums multiplied together.
  constexpr double kMagnitude = 24 * 24;
  Results results;
  for (int64_t y = 0; y < tile.rows; ++y) {
    for (int64_t x = 0; x < tile.columns; ++x) {
      for (int64_t c = 0; c < tile.channels; ++c) {
        double sum = tile.bias != nullptr ? tile.bias[c] : 0;
        if (tile.addend != nullptr) sum += tile.addend[y * tile.row_stride + x * tile.pixel_stride + c];
        for (int64_t tap = 0; tap < kTaps; ++tap) {
          sum += double{taps[tap * tap_stride + c]} * patch.at((y + tap / 3) * patch_side + x + tap % 3, c);
        }
        results.push_back({std::clamp<double>(sum, tile.low, tile.high), kMagnitude * FLT_EPSILON / 2});
      }
    }
  }
  return results;
}

using WinogradTest = KernelTest;
INSTANTIATE_TEST_SUITE_P(, WinogradTest, testing::ValuesIn(kernel_variants()), variant_name);

TEST_P(WinogradTest, TransformsAroundAProductGiveTheConvolution) {
  int64_t shape = 0;
  for (const WinogradKernels* method : {kernels_.winograd_2x2, kernels_.winograd_4x4}) {
    for (const int64_t channels : lengths()) {
      next_case();
      const int64_t padded = (channels + kernels_.lanes - 1) / kernels_.lanes * kernels_.lanes;
      const Matrix weights = random(method->points, padded);
      const std::vector<float> taps(&weights.at(method->points - kTaps, 0), weights.data + weights.extent());
      const Matrix patch = random(method->points, channels, 2);
      const Matrix points = blank(method->points, channels, 3);
      const float* pixels[kMostWinogradPoints];
      for (int64_t i = 0; i < method->points; ++i) pixels[i] = &patch.at(i, 0);

      remember();
      method->weights(weights.data, padded);
      ASSERT_TRUE(only_changed(weights));
      remember();
      method->input(pixels, channels, points.data, points.stride);
      ASSERT_TRUE(only_changed(points));
      for (int64_t i = 0; i < method->points; ++i) {
        for (int64_t c = 0; c < channels; ++c) points.at(i, c) *= weights.at(i, c);
      }

      const int64_t rows = method->side - shape % method->side;
      const int64_t columns = method->side - shape++ / 2 % method->side;
      const Matrix output = random(rows * columns, channels, 1);
      const bool clamps = coin();
      const WinogradTile tile{.points = points.data,
                              .point_stride = points.stride,
                              .channels = channels,
                              .output = output.data,
                              .rows = rows,
                              .columns = columns,
                              .row_stride = columns * output.stride,
                              .pixel_stride = output.stride,
                              .bias = coin() ? random(1, channels).data : nullptr,
                              .addend = coin() ? output.data : nullptr,
                              .low = clamps ? -0.5F : -kInf,
                              .high = clamps ? 0.75F : kInf};
      const Results expected = convolved(patch, method->side + 2, taps, padded, tile);
      remember();
      method->output(tile);
      ASSERT_TRUE(matches(output, expected)) << text(rows, "x", columns, " pixels of ", channels, " channels");
    }
  }
}

}  // namespace
}  // namespace inlay::test
