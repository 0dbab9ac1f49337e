// MXNet's operators that give a tensor another shape.
#include "formats/mxnet/families.h"
#include "formats/mxnet/shapes.h"

namespace inlay::mxnet {
namespace {

// Reshape's list of sizes and special codes, which walks along the input's axes.
class ReshapeCodes {
 public:
  enum Code : int64_t { kSplit = -4, kMerge, kCopyRest, kInfer, kCopy };

  explicit ReshapeCodes(const Shape& input) : input_(input), uncopied_(input) {}

  // An unranked input has as many unknown axes as the codes take.
  Shape apply(std::span<const int64_t> codes) {
    for (size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] == kCopy) {
        result_.push_back(take());
      } else if (codes[i] == kCopyRest) {
        if (!input_.ranked()) return input_;
        while (next_ < input_.rank()) result_.push_back(take());
      } else if (codes[i] == kMerge) {
        result_.push_back(Shape{take(), take()}.checked_count());
      } else if (codes[i] == kSplit) {
        if (i + 2 >= codes.size()) invalid("two sizes must follow the -4 in its shape");
        split(take(), codes[i + 1], codes[i + 2]);
        i += 2;
      } else {
        put(codes[i]);
      }
    }
    const int64_t left = uncopied_.checked_count();
    if (inferred_ >= 0 && left >= 0) result_[inferred_] = left / given_;
    if (left >= 0 && (inferred_ >= 0 ? left % given_ != 0 : left != given_)) {
      if (inferred_ >= 0) result_[inferred_] = kUnknownDim;
      invalid("a tensor of shape ", input_, " cannot take the shape ", result_);
    }
    return result_;
  }

 private:
  // What is taken stands on both sides, so it cancels even when it is unknown.
  int64_t take() {
    if (!input_.ranked()) return kUnknownDim;
    if (next_ >= input_.rank()) invalid("its shape refers to more axes than ", input_, " has");
    uncopied_[next_] = 1;
    return input_[next_++];
  }

  void put(int64_t size) {
    if (size == kInfer) {
      if (inferred_ >= 0) invalid("its shape holds -1 twice");
      inferred_ = result_.rank();
    } else {
      given_ = checked_product(given_, checked_size(size));
    }
    result_.push_back(size);
    ++next_;
  }

  void split(int64_t whole, int64_t first, int64_t second) {
    const int64_t given = std::max(first, second);
    if (given < 1 || std::min(first, second) < kInfer || first == 0 || second == 0)
      invalid("it cannot split an axis into ", first, " and ", second);
    const int64_t rest = whole < 0 ? kUnknownDim : whole / checked_size(given);
    const Shape parts{first == kInfer ? rest : first, second == kInfer ? rest : second};
    if (!may_equal(parts.checked_count(), whole))
      invalid("an axis of length ", whole, " does not split into ", first, " and ", second);
    result_.append(parts);
  }

  Shape input_;
  Shape uncopied_;
  Shape result_;
  int next_ = 0;
  int inferred_ = -1;
  int64_t given_ = 1;
};

ValueIds reshape(const Call& call) {
  const std::string_view name = is_given(call, "shape") ? "shape" : "target_shape";
  if (!is_given(call, name)) unsupported("it has no shape, and inferring one backwards is not supported");
  std::vector<int64_t> codes(call.ints(name).begin(), call.ints(name).end());
  if (name == "target_shape") {
    std::ranges::replace(codes, int64_t{0}, int64_t{ReshapeCodes::kInfer});
    if (call.flag("keep_highest")) codes[0] = ReshapeCodes::kCopy;
  }
  const bool backwards = name == "shape" && call.flag("reverse");
  if (backwards) std::ranges::reverse(codes);
  const auto rule = [codes, backwards](Shapes shapes) {
    const auto turned = [&](const Shape& shape) { return backwards && shape.ranked() ? reversed(shape) : shape; };
    return turned(ReshapeCodes(turned(shapes[0])).apply(codes));
  };
  const Shape unranked = Shape::unranked();
  return {reshape_by_rule(call.builder(), {call.in(0)}, rule, rule({&unranked, 1}))};
}

// A run of the input's axes is replaced by a run of the other's.
ValueIds reshape_like(const Call& call) {
  struct Run {
    std::optional<int64_t> begin;
    std::optional<int64_t> end;

    std::pair<int, int> within(const Shape& shape) const {
      const auto place = [&](int64_t index) { return index < 0 ? index + shape.rank() : index; };
      const int64_t first = place(begin.value_or(0));
      const int64_t last = place(end.value_or(shape.rank()));
      if (first < 0 || first > last || last > shape.rank())
        invalid("the axes from ", first, " up to ", last, " do not lie within ", shape);
      return {static_cast<int>(first), static_cast<int>(last)};
    }
  };
  const Run own{optional_integer(call, "lhs_begin"), optional_integer(call, "lhs_end")};
  const Run other{optional_integer(call, "rhs_begin"), optional_integer(call, "rhs_end")};
  Builder& b = call.builder();
  if (!own.begin && !own.end && !other.begin && !other.end) return {b.reshape(call.in(0), b.shape_of(call.in(1)))};
  return {reshape_by_rule(b, {call.in(0), call.in(1)}, [own, other](Shapes shapes) {
    const auto [first, last] = own.within(shapes[0]);
    const auto [from, to] = other.within(shapes[1]);
    return joined(joined(shapes[0].slice(0, first), shapes[1].slice(from, to)),
                  shapes[0].slice(last, shapes[0].rank()));
  })};
}

constexpr Operator kReshapingTable[] = {
    {"Reshape", reshape},
    {"reshape_like", reshape_like},
};

}  // namespace

std::span<const Operator> reshaping_operators() { return kReshapingTable; }

}  // namespace inlay::mxnet
