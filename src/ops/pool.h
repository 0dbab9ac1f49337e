// Pooling in one and two dimensions, on channels-last float32 data.
#pragma once

#include "ops/window.h"

namespace inlay {

enum class Pooling : uint8_t {
  kMax,
  kSum,
  kMean,             // over the real cells
  kMeanWithPadding,  // over padding too, but not over what hangs beyond it
};

// On float32. The largest can be taken of uint8 too.
class PoolOp final : public Op {
 public:
  struct State {
    Geometry geometry;
    Scratch pointers;
    Scratch line;
  };
  static constexpr OpTraits kTraits{.name = "Pool", .state_bytes = sizeof(State), .varies = true};
  PoolOp(Pooling kind, const Window& window, const Shape& kernel);
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;
  bool takes_largest() const { return kind_ == Pooling::kMax; }
  const char* name() const override { return takes_largest() ? "MaxPool" : "AveragePool"; }
  std::string detail(const Operands& /*operands*/) const override { return window_.describe(kernel_); }

 private:
  bool pools_by_lines(const Geometry& geometry) const;
  void run_line(const Running& running, const Geometry::Span& span, int slot) const;
  void run_bytes(const Running& running, const Geometry::Span& span) const;
  void run_span(const Running& running, const Geometry::Span& span, int slot) const;

  Pooling kind_;
  Window window_;
  Shape kernel_;
};

}  // namespace inlay
