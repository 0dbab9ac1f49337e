// Operators that pool regions of float32 images [N, H, W, C] down to a grid of bins.
#pragma once

#include "ir/op.h"

namespace inlay {

// Further inputs: boxes [n, 4] as (left, top, right, bottom); the index of each box's image. The output is
// [n, height, width, C]. A box in no image gives zeros, and so does whatever lies outside its image.
class RegionPoolOp final : public Op {
 public:
  enum Input : size_t { kImages, kBoxes, kOwners };
  enum class Method : uint8_t {
    kLargestCell,    // "ROI pooling": the box is rounded to whole cells, both ends included
    kMeanSample,     // "ROI align": bilinear samples, evenly spread over each bin
    kLargestSample,  // likewise
    kLargestTerm,    // the largest of any sample's four weighted cells, as ONNX has it
  };
  struct Attributes {
    Method method = Method::kLargestCell;
    int64_t height = 1;
    int64_t width = 1;
    float scale = 1;  // a coordinate lies at coordinate * scale + shift
    // The rest is only for samples.
    float shift = 0;
    bool at_least_one_cell = true;    // a smaller box grows to that
    int64_t samples = 0;              // per bin and axis; 0 means one per cell, rounded up
    bool position_sensitive = false;  // the channels are [C, height, width], and each bin reads only its own
  };
  static constexpr OpTraits kTraits{.name = "RegionPool", .required_inputs = 3, .varies = true};
  explicit RegionPoolOp(const Attributes& given);
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

 private:
  Attributes attributes_;
};

// Pools whole images. Of n bins over a length L, bin i covers the cells from floor(i L / n) up to ceil((i + 1) L / n).
class AdaptivePoolOp final : public Op {
 public:
  static constexpr OpTraits kTraits{.name = "AdaptivePool", .varies = true};
  // The mean, unless `largest`.
  AdaptivePoolOp(int64_t height, int64_t width, bool largest);
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

 private:
  int64_t height_;
  int64_t width_;
  bool largest_;
};

}  // namespace inlay
