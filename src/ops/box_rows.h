// Non-maximum suppression on float32 whose result has a fixed size: rows that hold nothing are filled with -1.
#pragma once

#include "ir/op.h"

namespace inlay {

// On [..., rows, columns], where each row has a score, a box and perhaps a class. Survivors come first, best first.
class SuppressRowsOp final : public Op {
 public:
  struct Attributes {
    int64_t score_column = 0;
    int64_t box_column = 0;     // the first of four
    int64_t class_column = -1;  // or none
    float background = -1;      // a class that is left out
    bool across_classes = false;
    bool centred_boxes = false;
    float score_threshold = 0;    // a row needs more to be considered
    float overlap_threshold = 0;  // and more to hide another
    int64_t most_considered = kMaxSize;
    int64_t most_kept = kMaxSize;
  };
  static constexpr OpTraits kTraits{.name = "SuppressRows", .state_bytes = sizeof(Scratch), .varies = true};
  explicit SuppressRowsOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  Attributes attributes_;
};

// Inputs: scores [N, 1 + classes, boxes], the background's first; corners [N, boxes, 4]. Each box whose best class
// scores enough gives a row (class, score, corners) of the output [N, boxes, 6]. A row that is suppressed, or not
// considered, stays in its place with the class -1.
class LabelBoxesOp final : public Op {
 public:
  enum Input : size_t { kScores, kBoxes };
  struct Attributes {
    float score_threshold = 0;    // that much is enough
    float overlap_threshold = 0;  // likewise; outside (0, 1], rows are neither sorted nor suppressed
    bool across_classes = false;
    int64_t most_considered = kMaxSize;
  };
  struct State {
    Scratch candidates;
    Scratch rows;
  };
  static constexpr OpTraits kTraits{
      .name = "LabelBoxes", .required_inputs = 2, .state_bytes = sizeof(State), .varies = true};
  explicit LabelBoxesOp(const Attributes& given) : Op(kTraits), attributes_(given) {}
  void infer(const Operands& operands) const override;
  void plan(Planning& planning) const override;
  void run(const Running& running) const override;

 private:
  void suppress(const Running& running, float* rows, int64_t count) const;

  Attributes attributes_;
};

}  // namespace inlay
