#include "ops/detection.h"

#include <cmath>

namespace inlay {
namespace {

Box clipped_to(const Box& box, float width, float height) {
  return {{within(box.low[0], width), within(box.low[1], height)},
          {within(box.high[0], width), within(box.high[1], height)}};
}

// By (x, y, log of width, log of height), relative to the box's size, to which `extra` is added.
Box moved(const Box& box, const float* by, float extra = 0) {
  Box result{};
  for (const int axis : {0, 1}) {
    const float size = box.high[axis] - box.low[axis] + extra;
    const float centre = by[axis] * size + (box.low[axis] + size / 2);
    const float half = std::exp(by[axis + 2]) * size / 2;
    result.low[axis] = centre - half;
    result.high[axis] = centre + half;
  }
  return result;
}

float* put(const Box& box, float* out) { return std::copy_n(box.high, 2, std::copy_n(box.low, 2, out)); }

void end_rows(float* first_spare, float* end) {
  std::fill(first_spare, end, 0.0F);
  if (first_spare != end) *first_spare = -1;
}

int64_t limited(int64_t count, int64_t limit) { return limit < 0 ? count : std::min(count, limit); }

// Sorts the best to the front, and counts them.
int64_t take_best(Candidate* candidates, int64_t count, int64_t limit) {
  const int64_t taken = limited(count, limit);
  std::nth_element(candidates, candidates + taken, candidates + count);
  sort_best(candidates, taken, taken);
  return taken;
}

int64_t product_if_known(int64_t a, int64_t b) { return a < 0 || b < 0 ? kUnknownDim : checked_product(a, b); }

struct Detection {
  Box box;
  float score;
  int64_t label;
  int64_t prior;
};

bool is_better(const Detection& a, const Detection& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.label != b.label ? a.label < b.label : a.prior < b.prior;
}

}  // namespace

void PriorBoxOp::infer(const Operands& operands) const {
  const IntList grid(operands.in(0));
  if (!may_equal(grid.size(), 2) || !may_equal(IntList(operands.in(1)).size(), 2))
    invalid("each of its inputs must be a height and a width");
  const int64_t cells = grid.known() ? checked_product(checked_size(grid[0]), checked_size(grid[1])) : kUnknownDim;
  operands.out().describe(DType::kFloat32, {2, product_if_known(cells, 4 * std::ssize(attributes_.priors))});
}

void PriorBoxOp::run(const Running& running) const {
  fill(IntList(running.in(0)), IntList(running.in(1)), running.out().floats());
}

void PriorBoxOp::fill(const IntList& grid, const IntList& image, float* boxes) const {
  using enum Stepping;
  const float size[] = {static_cast<float>(image[1]), static_cast<float>(image[0])};
  float steps[2];
  for (const int axis : {0, 1}) {
    const int shared = attributes_.stepping == kEvenSquares ? 1 : axis;
    steps[axis] = attributes_.stepping == kPixels    ? attributes_.steps[axis]
                  : attributes_.stepping == kHeights ? attributes_.steps[axis] * size[1]
                                                     : size[shared] / static_cast<float>(grid[1 - shared]);
  }
  float* out = boxes;
  for (int64_t cell = 0; cell < grid[0] * grid[1]; ++cell) {
    const int64_t place[] = {cell % grid[1], cell / grid[1]};
    for (const Prior& prior : attributes_.priors) {
      Box box{};
      for (const int axis : {0, 1}) {
        const float centre = (static_cast<float>(place[axis]) + attributes_.offset) * steps[axis] + prior.shift[axis];
        const float half = prior.half_size[axis] * (prior.in_heights ? size[1] : 1);
        box.low[axis] = (centre - half) / size[axis];
        box.high[axis] = (centre + half) / size[axis];
        if (!prior.kept_inside) continue;
        box.low[axis] = std::max(box.low[axis], 0.0F);
        box.high[axis] = std::min(box.high[axis], 1.0F);
      }
      out = put(attributes_.clip ? clipped_to(box, 1, 1) : box, out);
    }
  }
  for (int64_t left = (out - boxes) / 4; left > 0; --left) out = std::copy_n(attributes_.variances.data(), 4, out);
}

// Only the priors that score well enough are ever decoded.
class DetectionOutputOp::Image {
 public:
  Image(const DetectionOutputOp& op, const Running& running, int64_t index)
      : running_(running),
        attributes_(op.attributes_),
        state_(running.state<State>()),
        index_(index),
        prior_length_(op.prior_length()),
        priors_(row_of(kPriors)),
        scores_(row_of(kScores)),
        first_scores_(row_of(kFirstScores)),
        used_priors_(attributes_.in_pixels ? 0 : state_.priors) {
    while (used_priors_ < state_.priors && priors_[used_priors_ * prior_length_] != -1) ++used_priors_;
  }

  // Returns the end of the rows that it wrote.
  float* detect(float* out) const {
    auto* found = running_.scratch<Detection>(state_.found);
    auto* counts = running_.scratch<int64_t>(state_.counts);
    if (attributes_.best_class_only) choose_classes();
    const auto per_class = static_cast<Cycles>(3 * used_priors_ + state_.room * state_.room);
    running_.parallel.for_uneven(state_.classes, per_class, [&](int64_t label, int slot, Parallel::Lookout& lookout) {
      auto* candidates = running_.scratch<Candidate>(state_.candidates, slot);
      counts[label] = find(label, candidates, found + label * state_.room, lookout);
    });
    int64_t total = 0;
    for (int64_t label = 0; label < state_.classes; ++label) {
      for (int64_t i = 0; i < counts[label]; ++i) found[total++] = found[label * state_.room + i];
    }
    const int64_t kept = limited(total, attributes_.most_kept);
    if (kept < total) {
      std::nth_element(found, found + kept, found + total, is_better);
      std::sort(found, found + kept, [](const Detection& a, const Detection& b) {
        return a.label != b.label ? a.label < b.label : is_better(a, b);
      });
    }
    for (const Detection& detection : std::span(found, static_cast<size_t>(kept))) {
      *out++ = static_cast<float>(index_);
      *out++ = static_cast<float>(detection.label - (attributes_.best_class_only ? 1 : 0));
      *out++ = detection.score;
      out = put(attributes_.clip_after ? clipped_to(detection.box, 1, 1) : detection.box, out);
    }
    return out;
  }

 private:
  const float* row_of(Input input) const {
    const Tensor* tensor = running_.optional(input);
    if (tensor == nullptr) return nullptr;
    return tensor->floats() + (tensor->shape[0] > 1 ? index_ : 0) * tensor->shape.count(1, tensor->shape.rank());
  }

  float score_of(int64_t prior, int64_t label) const {
    if (first_scores_ != nullptr && first_scores_[2 * prior + 1] < attributes_.first_score_threshold)
      return label == attributes_.background ? 1 : 0;
    return scores_[prior * state_.classes + label];
  }

  // Notes the class in which each prior competes, or -1.
  void choose_classes() const {
    auto* labels = running_.scratch<int64_t>(state_.best_classes);
    auto* candidates = running_.scratch<Candidate>(state_.candidates);
    int64_t count = 0;
    for (int64_t prior = 0; prior < used_priors_; ++prior) {
      float best = -1;
      labels[prior] = -1;
      for (int64_t label = 1; label < state_.classes; ++label) {
        const float score = score_of(prior, label);
        if (!(score > best && score >= attributes_.score_threshold)) continue;
        best = score;
        labels[prior] = label;
      }
      if (labels[prior] > 0) candidates[count++] = {order_key(best), prior};
    }
    for (int64_t i = take_best(candidates, count, attributes_.most_candidates); i < count; ++i)
      labels[candidates[i].place] = -1;
  }

  int64_t rank(int64_t label, Candidate* candidates) const {
    const int64_t* best_classes =
        attributes_.best_class_only ? running_.scratch<int64_t>(state_.best_classes) : nullptr;
    if (best_classes == nullptr && label == attributes_.background) return 0;
    int64_t count = 0;
    for (int64_t prior = 0; prior < used_priors_; ++prior) {
      if (best_classes != nullptr ? best_classes[prior] == label : score_of(prior, label) > attributes_.score_threshold)
        candidates[count++] = {order_key(score_of(prior, label)), prior};
    }
    return take_best(candidates, count, attributes_.most_candidates);
  }

  int64_t find(int64_t label, Candidate* candidates, Detection* found, Parallel::Lookout& lookout) const {
    const int64_t count = rank(label, candidates);
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept < state_.room && !lookout.must_stop(); ++i) {
      const int64_t prior = candidates[i].place;
      const Box box = box_of(prior, label);
      const auto hides = [&](const Detection& better) {
        return box.overlap(better.box) > attributes_.overlap_threshold;
      };
      const float score = score_of(prior, label);  // checked again, since the caller's input could change
      if (!std::isnan(score) && std::none_of(found, found + kept, hides)) found[kept++] = {box, score, label, prior};
    }
    return kept;
  }

  Box box_of(int64_t prior, int64_t label) const {
    Box box = Box::of(priors_ + (prior + 1) * prior_length_ - 4);
    for (int axis = 0; axis < 2 && attributes_.in_pixels; ++axis) {
      box.low[axis] /= attributes_.image_size[axis];
      box.high[axis] /= attributes_.image_size[axis];
    }
    const int64_t place = 4 * (attributes_.shared_locations ? prior : prior * state_.classes + label);
    for (const Input input : {kFirstOffsets, kOffsets}) {
      if (running_.optional(input) == nullptr) continue;
      float by[4];
      std::copy_n(row_of(input) + place, 4, by);
      for (int i = 0; i < 4 && attributes_.with_variances; ++i)
        by[i] *= priors_[state_.priors * prior_length_ + 4 * prior + i];
      box = attributes_.centred
                ? moved(box, by)
                : Box{{box.low[0] + by[0], box.low[1] + by[1]}, {box.high[0] + by[2], box.high[1] + by[3]}};
      if (attributes_.clip_before) box = clipped_to(box, 1, 1);
    }
    return box;
  }

  const Running& running_;
  const Attributes& attributes_;
  const State& state_;
  int64_t index_;
  int64_t prior_length_;
  const float* priors_;
  const float* scores_;
  const float* first_scores_;
  int64_t used_priors_;
};

void DetectionOutputOp::infer(const Operands& operands) const {
  require_float32(operands);
  const Shape scores = with_rank(operands.in(kScores), 2, "its scores");
  const Shape priors = with_rank(operands.in(kPriors), 3, "its priors");
  const int64_t count = priors[2] < 0 ? kUnknownDim : priors[2] / prior_length();
  if (count == 0 || (count > 0 && (priors[2] % prior_length() != 0 || (scores[1] >= 0 && scores[1] % count != 0))) ||
      !(may_equal(priors[0], 1) || may_equal(priors[0], scores[0])))
    invalid("priors of shape ", priors, " do not suit scores of shape ", scores);
  if (!may_equal(priors[1], 2) && (attributes_.with_variances || priors[1] != 1))
    invalid("its priors need a row of boxes and a row of variances, but have the shape ", priors);
  const int64_t classes = count < 0 || scores[1] < 0 ? kUnknownDim : scores[1] / count;
  for (const Input input : {kOffsets, kFirstScores, kFirstOffsets}) {
    if (operands.optional(input) == nullptr) continue;
    const Shape needed{scores[0], input == kFirstScores
                                      ? product_if_known(count, 2)
                                      : product_if_known(attributes_.shared_locations ? count : scores[1], 4)};
    if (!may_equal(operands.in(input).shape, needed)) {
      invalid("its input ", static_cast<size_t>(input), " has the shape ", operands.in(input).shape,
              ", but its priors and scores call for ", needed);
    }
  }
  const int64_t per_image = attributes_.most_kept > 0 ? checked_size(attributes_.most_kept)
                            : attributes_.most_kept == -1 && attributes_.most_candidates > 0
                                ? product_if_known(checked_size(attributes_.most_candidates), classes)
                                : scores[1];
  operands.out().describe(DType::kFloat32, {1, 1, product_if_known(scores[0], per_image), 7});
}

void DetectionOutputOp::plan(Planning& planning) const {
  auto& state = planning.state<State>();
  state.priors = planning.in(kPriors).shape[2] / prior_length();
  state.classes = planning.in(kScores).shape[1] / state.priors;
  state.room = limited(limited(state.priors, attributes_.most_candidates), attributes_.most_kept);
  state.candidates = planning.reserve_per_thread(state.priors, sizeof(Candidate));
  state.best_classes = planning.reserve(attributes_.best_class_only ? state.priors : 0, sizeof(int64_t));
  state.found = planning.reserve(state.classes * state.room, sizeof(Detection));
  state.counts = planning.reserve(state.classes, sizeof(int64_t));
}

void DetectionOutputOp::run(const Running& running) const {
  float* out = running.out().floats();
  for (int64_t image = 0; image < running.in(kScores).shape[0]; ++image) {
    running.parallel.throw_if_cancelled();
    out = Image(*this, running, image).detect(out);
  }
  end_rows(out, running.out().floats() + running.out().count());
}

class ProposalOp::Image {
 public:
  Image(const Attributes& attributes, const Running& running, int64_t index)
      : running_(running),
        attributes_(attributes),
        index_(index),
        columns_(running.in(kScores).shape[3]),
        cells_(running.in(kScores).shape.count(2, 4)),
        anchors_(std::ssize(attributes.anchors)),
        extra_(attributes.transposed ? 0 : 1),
        boxes_(running.scratch<Box>(running.state<State>().boxes)),
        candidates_(running.scratch<Candidate>(running.state<State>().candidates)) {
    const Tensor& info = running.in(kImageInfo);
    const float* numbers = info.floats();
    size_[0] = numbers[attributes.transposed ? 0 : 1];
    size_[1] = numbers[attributes.transposed ? 1 : 0];
    least_[0] = attributes.least_size * numbers[info.shape.from_end(1) == 4 ? 3 : 2];
    least_[1] = attributes.least_size * numbers[2];
  }

  void propose(float* rows, float* scores) const {
    running_.parallel.for_range(cells_ * anchors_, 60, [&](int64_t begin, int64_t end, int) {
      for (int64_t place = begin; place < end; ++place) {
        boxes_[place] = box_at(place);
        candidates_[place] = {order_key(score_at(place)), place};
      }
    });
    const auto dropped = [&](const Candidate& one) { return attributes_.drop_small && is_small(boxes_[one.place]); };
    const int64_t count = std::remove_if(candidates_, candidates_ + cells_ * anchors_, dropped) - candidates_;
    const int64_t kept =
        keep_unhidden(running_.parallel, candidates_, take_best(candidates_, count, attributes_.most_candidates),
                      attributes_.most_kept, [&](int64_t a, int64_t b) { return hides(boxes_[a], boxes_[b]); });
    std::fill_n(scores, attributes_.most_kept, 0.0F);
    float* out = rows;
    for (int64_t i = 0; i < kept; ++i) {
      Box box = boxes_[candidates_[i].place];
      if (attributes_.clip_after) box = clipped_to(box, size_[0], size_[1]);
      for (int axis = 0; axis < 2 && attributes_.as_fractions; ++axis) {
        box.low[axis] /= size_[axis];
        box.high[axis] /= size_[axis];
      }
      *out = static_cast<float>(index_);
      out = put(box, out + 1);
      scores[i] = score_at(candidates_[i].place);
    }
    end_rows(out, rows + 5 * attributes_.most_kept);
  }

 private:
  // A place counts the anchors of one cell after another.
  Box box_at(int64_t place) const {
    const int64_t cell = place / anchors_;
    const int64_t anchor = place % anchors_;
    const int64_t position[] = {cell % columns_, cell / columns_};
    const float* offsets = running_.in(kOffsets).floats() + (index_ * anchors_ + anchor) * 4 * cells_ + cell;
    Box box = attributes_.anchors[anchor];
    float by[4];
    for (const int axis : {0, 1}) {
      const float shift = static_cast<float>(position[attributes_.transposed ? 1 - axis : axis]) * attributes_.stride;
      box.low[axis] += shift;
      box.high[axis] += shift;
      by[axis] = offsets[axis * cells_] / attributes_.shift_divisor;
      by[axis + 2] = offsets[(axis + 2) * cells_] / attributes_.size_divisor;
    }
    box = moved(attributes_.transposed ? clipped_to(box, size_[0], size_[1]) : box, by, extra_);
    return attributes_.clip_before ? clipped_to(box, size_[0] - extra_, size_[1] - extra_) : box;
  }

  Box grown(const Box& box) const { return {{box.low[0], box.low[1]}, {box.high[0] + extra_, box.high[1] + extra_}}; }

  bool is_small(const Box& box) const {
    return box.high[0] - box.low[0] + extra_ < least_[0] || box.high[1] - box.low[1] + extra_ < least_[1];
  }

  float score_at(int64_t place) const {
    const int64_t channel = (2 * index_ + 1) * anchors_ + place % anchors_;
    return is_small(boxes_[place]) ? 0 : running_.in(kScores).floats()[channel * cells_ + place / anchors_];
  }

  bool hides(const Box& a, const Box& b) const {
    return a.low[0] <= b.high[0] && a.low[1] <= b.high[1] && b.low[0] <= a.high[0] && b.low[1] <= a.high[1] &&
           grown(a).overlap(grown(b)) > attributes_.overlap_threshold;
  }

  const Running& running_;
  const Attributes& attributes_;
  int64_t index_;
  int64_t columns_;
  int64_t cells_;
  int64_t anchors_;
  float extra_;
  float size_[2] = {};
  float least_[2] = {};
  Box* boxes_;
  Candidate* candidates_;
};

void ProposalOp::infer(const Operands& operands) const {
  require_float32(operands);
  const Shape scores = with_rank(operands.in(kScores), 4, "its scores");
  const int64_t anchors = std::ssize(attributes_.anchors);
  if (!may_equal(scores[1], 2 * anchors) ||
      !may_equal(operands.in(kOffsets).shape, {scores[0], 4 * anchors, scores[2], scores[3]})) {
    invalid("its ", anchors, " anchors do not suit scores of shape ", scores, " and offsets of shape ",
            operands.in(kOffsets).shape);
  }
  if (const Tensor& info = operands.in(kImageInfo); info.shape.known() && info.count() < 3)
    invalid("its third input must hold the image's height, width and scale, but has the shape ", info.shape);
  const int64_t rows = product_if_known(scores[0], checked_size(attributes_.most_kept));
  operands.out(0).describe(DType::kFloat32, {rows, 5});
  operands.out(1).describe(DType::kFloat32, {rows});
}

void ProposalOp::plan(Planning& planning) const {
  const int64_t boxes = planning.in(kScores).shape.count(1, 4) / 2;
  planning.state<State>() = {planning.reserve(boxes, sizeof(Box)), planning.reserve(boxes, sizeof(Candidate))};
}

void ProposalOp::run(const Running& running) const {
  for (int64_t image = 0; image < running.in(kScores).shape[0]; ++image) {
    const int64_t row = image * attributes_.most_kept;
    Image(attributes_, running, image).propose(running.out(0).floats() + 5 * row, running.out(1).floats() + row);
  }
}

}  // namespace inlay
