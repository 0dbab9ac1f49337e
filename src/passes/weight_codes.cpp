#include "passes/weight_codes.h"

#include <cmath>

#include "ops/recipes.h"

namespace inlay {
namespace {

// Of a step. It leaves room for the rounding of code * step in float32, and no more.
constexpr float kCodeTolerance = 1e-4F;

// Writes the weights as multiples of the step, less a zero that brings them within int8.
bool encode_channel(std::span<const float> weights, float step, float low, float high, int8_t* codes, int32_t& zero) {
  constexpr float kRounder = 0x1.8p23F;
  const float inverse = 1 / step;
  if (!((high - low) * inverse < 255.5F)) return false;
  zero = low * inverse < -128.5F   ? -128 - static_cast<int32_t>(std::lround(low * inverse))
         : high * inverse > 127.5F ? 127 - static_cast<int32_t>(std::lround(high * inverse))
                                   : 0;
  for (const float weight : weights) {
    const float whole = weight * inverse + kRounder - kRounder;
    if (!(std::abs(weight * inverse - whole) <= kCodeTolerance)) return false;
    *codes++ = static_cast<int8_t>(static_cast<int32_t>(whole) + zero);
  }
  return true;
}

// `step` comes in as a guess. Otherwise the largest weight is some whole number of steps, most often 127.
bool find_step(std::span<const float> weights, float& step, int8_t* codes, int32_t& zero) {
  float low = 0;
  float high = 0;
  for (const float weight : weights) {
    low = std::min(low, weight);
    high = std::max(high, weight);
  }
  if (encode_channel(weights, step, low, high, codes, zero)) return true;
  for (int attempt = 0; attempt < 255; ++attempt) {
    step = std::max(-low, high) / static_cast<float>(attempt < 127 ? 127 - attempt : attempt + 1);
    if (encode_channel(weights, step, low, high, codes, zero)) return true;
  }
  return false;
}

}  // namespace

std::optional<WeightCodes> find_codes(Builder& b, ValueId weights, bool by_row) {
  if (by_row) weights = transposed_weights(b, weights, {1, 0});
  const Shape shape = b.shape(weights);
  if (shape.count() == 0) return std::nullopt;
  const auto make = [&](DType type, const Shape& of) { return std::make_shared<Constant>(b.context().heap, type, of); };
  const ConstantPtr codes = make(DType::kInt8, shape);
  const ConstantPtr zeros = make(DType::kInt32, {shape[0]});
  const ConstantPtr steps = make(DType::kFloat32, {shape[0]});
  Buffer spare;
  const auto* reals = static_cast<const float*>(b.graph().values[weights].constant->peek(spare));
  const int64_t depth = shape.count() / shape[0];
  float step = 1e-30F;
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    if (!find_step({reals + channel * depth, static_cast<size_t>(depth)}, step,
                   codes->load().as<int8_t>() + channel * depth, zeros->load().as<int32_t>()[channel]))
      return std::nullopt;
    steps->load().floats()[channel] = step;
  }
  return WeightCodes{b.constant(codes), b.constant(zeros), b.constant(steps)};
}

}  // namespace inlay
