// The layers of object detectors that make, move and choose boxes, on float32. A box is (left, top, right, bottom).
#pragma once

#include <array>
#include <vector>

#include "ir/op.h"
#include "ops/boxes.h"

namespace inlay {

// Lays the same boxes around the centre of every cell of a grid. Inputs: the height and width of the grid, and of the
// image. The output is [2, 4 boxes]: a row of boxes as fractions of the image, and a row of their variances.
class PriorBoxOp final : public Op {
 public:
  // Pairs are (x, y), and lengths are in pixels.
  struct Prior {
    float half_size[2];
    float shift[2] = {0, 0};
    bool kept_inside = false;
    bool in_heights = false;  // its size is in heights of the image instead
  };
  enum class Stepping : uint8_t {
    kPixels,
    kHeights,     // of the image
    kEven,        // the cells share the image; the steps are not read
    kEvenSquares  // they share its height, and are as wide as high
  };
  struct Attributes {
    std::vector<Prior> priors;
    Stepping stepping = Stepping::kPixels;
    float steps[2] = {0, 0};
    float offset = 0;  // of the centre within its cell
    bool clip = false;
    std::array<float, 4> variances = {};
  };
  static constexpr OpTraits kTraits{.name = "PriorBox", .required_inputs = 2, .shape_reads = kAllInputs};
  explicit PriorBoxOp(Attributes given) : Op(kTraits), attributes_(std::move(given)) {}
  void infer(const Operands& operands) const override;
  void run(const Running& running) const override;

  void fill(const IntList& grid, const IntList& image, float* boxes) const;

 private:
  Attributes attributes_;
};

// The end of a single-shot detector. With N images, P priors and C classes, the inputs are
//   offsets [N, 4 P], or [N, 4 P C] unless locations are shared; scores [N, P C]; priors [1 or N, 1 or 2, 4 P] as
//   PriorBoxOp gives them; and optionally an earlier stage's scores [N, 2 P] and offsets.
// The output [1, 1, rows, 7] has (image, class, score, box), ordered by image, class and falling score. Spare rows are
// zeros, but for an image of -1 in the first.
class DetectionOutputOp final : public Op {
 public:
  enum Input : size_t { kOffsets, kScores, kPriors, kFirstScores, kFirstOffsets };
  struct Attributes {
    int64_t background = 0;
    int64_t most_candidates = -1;  // per class, or per image if `best_class_only`; negative for no limit
    int64_t most_kept = -1;        // per image
    float score_threshold = 0;
    float overlap_threshold = 0;
    float first_score_threshold = 0;
    bool centred = false;  // offsets move a prior's centre and scale its size, instead of moving its corners
    bool shared_locations = true;
    bool with_variances = true;
    bool clip_before = false;  // suppression
    bool clip_after = false;
    bool best_class_only = false;  // each prior competes in one class, never class 0, and labels are one lower
    // Priors are in pixels of this size, and each has an image's index in front, where -1 ends the list.
    bool in_pixels = false;
    float image_size[2] = {1, 1};
  };
  struct State {
    int64_t priors;
    int64_t classes;
    int64_t room;  // for the survivors of one class
    Scratch candidates;
    Scratch best_classes;
    Scratch found;
    Scratch counts;
  };
  static constexpr OpTraits kTraits{
      .name = "DetectionOutput", .required_inputs = 3, .state_bytes = sizeof(State), .varies = true};
  explicit DetectionOutputOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  class Image;

  int64_t prior_length() const { return attributes_.in_pixels ? 5 : 4; }

  Attributes attributes_;
};

// The region proposals of Faster R-CNN. With A anchors, the inputs are scores [N, 2 A, H, W] of which the second half
// counts; offsets [N, 4 A, H, W]; and the image's height, width and one or two scales. Each image gets `most_kept`
// rows of (image, box), which end as DetectionOutputOp's do. The second output has their scores.
class ProposalOp final : public Op {
 public:
  enum Input : size_t { kScores, kOffsets, kImageInfo };
  struct Attributes {
    std::vector<Box> anchors;
    float stride = 1;
    float least_size = 0;  // a smaller box scores 0
    bool drop_small = false;
    int64_t most_candidates = 0;
    int64_t most_kept = 0;
    float overlap_threshold = 0;
    float shift_divisor = 1;
    float size_divisor = 1;
    // As in TensorFlow: y comes before x, anchors are clipped, and a box does not include its last pixel.
    bool transposed = false;
    bool clip_before = true;
    bool clip_after = false;
    bool as_fractions = false;
  };
  struct State {
    Scratch boxes;
    Scratch candidates;
  };
  static constexpr OpTraits kTraits{
      .name = "Proposal", .required_inputs = 3, .state_bytes = sizeof(State), .varies = true};
  explicit ProposalOp(Attributes given) : Op(kTraits), attributes_(std::move(given)) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  class Image;

  Attributes attributes_;
};

}  // namespace inlay
