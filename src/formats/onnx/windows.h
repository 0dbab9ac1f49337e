// The sliding windows of ONNX's convolutions and poolings, over [N, C, ...].
#pragma once

#include "formats/onnx/operators.h"
#include "ops/pool.h"

namespace inlay::onnx {

// The node's window along the last two of so many axes; or along one alone.
Window window_of(const Call& call, int64_t dimensions);
Window window_along(const Call& call, int64_t dimensions, int64_t axis);
int64_t convolved_dimensions(const Call& call, const Expr& x, const Expr& weights);

// One axis of a window, worked out in the graph, for what the tuned operators do not cover.
struct Taps {
  Expr places;  // [kernel, outputs]: the input index under each tap, which may lie in the padding
  Expr padded_end;
};
Taps taps_along(const Window& window, const Expr& length, const Expr& kernel);

// All the axes at once.
struct Patches {
  Expr places;   // [taps, outputs], within the flattened input; the input's size stands for padding
  Expr counted;  // likewise: whether the tap lies within the padded input
  Expr outputs;  // their shape
};
Patches patches_of(const Call& call, int64_t dimensions, const Expr& lengths, const Expr& kernel);

Expr convolved(const Call& call, const Expr& x, const Expr& weights, const Expr& bias);
Expr pooled(const Call& call, const Expr& x, Pooling kind);

}  // namespace inlay::onnx
