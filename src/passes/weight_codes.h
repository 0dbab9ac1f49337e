// Finds the 8-bit codes that float32 weights were made of. Every format spells its quantised weights differently, and
// all the spellings fold to such weights.
#pragma once

#include <optional>

#include "ops/builder.h"

namespace inlay {

// A weight is (code - zero) * step, with a zero and a step for each output channel.
struct WeightCodes {
  ValueId codes;  // int8, with the channels first
  ValueId zeros;
  ValueId steps;
};

// The channels are the first axis of the weights, or with `by_row` the last of two.
std::optional<WeightCodes> find_codes(Builder& b, ValueId weights, bool by_row);

}  // namespace inlay
