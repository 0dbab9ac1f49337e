// MXNet's reductions and sorting.
#include "formats/mxnet/families.h"
#include "ops/indexing.h"
#include "ops/search.h"

namespace inlay::mxnet {
namespace {

using enum Binary;

// No axes means all of them, even with `exclude`.
ValueId reduced(const Call& call, Reduction reduction, ValueId x, std::string_view attribute = "axis") {
  Builder& b = call.builder();
  const Shape listed = int_list(call, attribute);
  const auto the_others = [listed](int rank) {
    Shape others;
    for (int axis = 0; axis < rank; ++axis) {
      if (std::ranges::none_of(listed, [&](int64_t kept) { return normalized_axis(kept, rank) == axis; }))
        others.push_back(axis);
    }
    return others;
  };
  const ValueId axes = listed.rank() == 0     ? kNoValue
                       : call.flag("exclude") ? list_by_rank(b, x, the_others)
                                              : b.ints(listed);
  return at_least_vector(b, reduce(b, reduction, x, axes, call.flag("keepdims")));
}

template <Reduction kReduction>
ValueIds reduction(const Call& call) {
  return {reduced(call, kReduction, call.in(0))};
}

template <Reduction kReduction>
ValueIds reduction_of_numbers(const Call& call) {
  Builder& b = call.builder();
  const ValueId x = call.in(0);
  const ValueId neutral = b.scalar(b.type(x), kReduction == Reduction::kProduct ? 1 : 0);
  return {reduced(call, kReduction, b.select(not_a_number(b, x), neutral, x))};
}

ValueIds norm(const Call& call) {
  Builder& b = call.builder();
  const int64_t order = call.integer("ord", 2);
  if (order != 1 && order != 2) invalid("its ord is ", order, ", but must be 1 or 2");
  const ValueId x = call.in(0);
  const ValueId sum = reduced(call, Reduction::kSum, order == 1 ? absolute(b, x) : square(b, x));
  return {stored_as(b, order == 1 ? sum : b.unary(Curve::kSqrt, sum), type_named(call, "out_dtype", b.type(x)))};
}

ValueIds mean_and_variance(const Call& call) {
  Builder& b = call.builder();
  const ValueId axes = is_given(call, "axes") ? b.ints(int_list(call, "axes")) : kNoValue;
  const ValueId deviation = b.binary(kSubtract, call.in(0), reduce(b, Reduction::kMean, call.in(0), axes));
  return {reduced(call, Reduction::kMean, call.in(0), "axes"),
          reduced(call, Reduction::kMean, square(b, deviation), "axes")};
}

// With an axis of None, an operator works on all the elements as one vector.
struct Along {
  ValueId x;
  int64_t axis;

  Along(const Call& call, std::optional<int64_t> fallback) {
    const std::optional<int64_t> given = call.has("axis") ? optional_integer(call, "axis") : fallback;
    x = given ? call.in(0) : call.builder().reshape(call.in(0), call.builder().ints({-1}));
    axis = checked_axis(given.value_or(0));
  }
};

ValueIds cumulative_sum(const Call& call) {
  Builder& b = call.builder();
  const Along along(call, std::nullopt);
  const ValueId x = b.cast(along.x, computed_type(type_named(call, "dtype", b.type(along.x))));
  return {b.add<CumulativeOp>({x, b.ints({along.axis})}, false, false)};
}

template <bool kLargest>
ValueIds arg_best(const Call& call) {
  Builder& b = call.builder();
  const Along along(call, std::nullopt);
  ValueId places = b.add<ArgBestOp>({along.x}, ArgBestOp::Attributes{along.axis, kLargest, call.flag("keepdims")});
  if (!is_given(call, "axis") && call.flag("keepdims"))
    places = b.reshape(places, list_by_rank(b, call.in(0), [](int rank) { return Shape::filled(rank, 1); }));
  return {at_least_vector(b, b.cast(places, b.type(along.x)))};
}

ValueIds argmax_channel(const Call& call) {
  Builder& b = call.builder();
  const ValueId places = b.add<ArgBestOp>({call.in(0)}, ArgBestOp::Attributes{.axis = 1, .keep_dims = false});
  return {b.cast(places, b.type(call.in(0)))};
}

// Values and places. A k below 1 takes all.
ValueIds best_along(const Call& call, const Along& along, int64_t k, bool ascending_by_default) {
  Builder& b = call.builder();
  const ValueId count = k > 0 ? b.ints({k}) : b.dim_of(along.x, along.axis);
  return b.add_node(std::make_shared<TopKOp>(along.axis, !call.flag("is_ascend", ascending_by_default)),
                    {along.x, count}, 2);
}

ValueIds top_k(const Call& call) {
  enum class Result : uint8_t { kIndices, kValues, kBoth, kMask };
  Builder& b = call.builder();
  const Along along(call, -1);
  const ValueIds best = best_along(call, along, call.integer("k", 1), false);
  const auto result = call.choice<Result>("ret_typ", {"indices", "value", "both", "mask"});
  if (result == Result::kValues) return {best[0]};
  if (result != Result::kMask) {
    const ValueId places = stored_as(b, best[1], type_named(call, "dtype"));
    return result == Result::kBoth ? ValueIds{best[0], places} : ValueIds{places};
  }
  const ValueId zeros = full_like(b, along.x, b.scalar(b.type(along.x), 0));
  const ValueId ones = full_like(b, best[1], b.scalar(b.type(along.x), 1));
  const ValueId mask = b.add<ScatterOp>({zeros, best[1], ones}, std::optional(along.axis), ScatterMode::kReplace);
  return {along.x == call.in(0) ? mask : b.reshape(mask, b.shape_of(call.in(0)))};
}

ValueIds sort(const Call& call) { return {best_along(call, Along(call, -1), 0, true)[0]}; }

ValueIds argsort(const Call& call) {
  return {stored_as(call.builder(), best_along(call, Along(call, -1), 0, true)[1], type_named(call, "dtype"))};
}

constexpr Operator kReductionTable[] = {
    {"_np_cumsum", cumulative_sum},
    {"argmax", arg_best<true>},
    {"argmax_channel", argmax_channel},
    {"argmin", arg_best<false>},
    {"argsort", argsort},
    {"max", reduction<Reduction::kMax>},
    {"mean", reduction<Reduction::kMean>},
    {"min", reduction<Reduction::kMin>},
    {"moments", mean_and_variance},
    {"nanprod", reduction_of_numbers<Reduction::kProduct>},
    {"nansum", reduction_of_numbers<Reduction::kSum>},
    {"norm", norm},
    {"prod", reduction<Reduction::kProduct>},
    {"sort", sort},
    {"sum", reduction<Reduction::kSum>},
    {"topk", top_k},
};

}  // namespace

std::span<const Operator> reduction_operators() { return kReductionTable; }

}  // namespace inlay::mxnet
