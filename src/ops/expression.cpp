#include "ops/expression.h"

#include <cmath>

#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/pad.h"

namespace inlay {

int Expr::rank() const {
  if (b_->rank(id_) < 0) unsupported("its inputs' ranks must be known. Give the inputs' shapes");
  return b_->rank(id_);
}

int64_t Expr::known_dim(int64_t axis) const {
  return b_->rank(id_) < 0 ? kUnknownDim : b_->shape(id_)[normalized_axis(axis, rank())];
}

Expr Expr::dims(int64_t first, int64_t end) const { return dims().slice(0, first, end); }

Expr Expr::dim(int64_t axis) const { return dims().element(axis); }

Expr Expr::element(int64_t i) const { return gather(with(b_->ints({i}))); }

Expr Expr::reshape(Terms sizes) const { return with(b_->reshape(id_, list_of(*b_, sizes).id_)); }

Expr Expr::expand(Terms sizes) const { return operation<ExpandOp>({*this, list_of(*b_, sizes)}); }

Expr Expr::move_axis(int64_t from, int64_t to) const {
  if (from == to) return *this;
  const int source = normalized_axis(from, rank());
  const int target = normalized_axis(to, rank());
  Permutation order;
  for (int axis = 0, other = 0; axis < rank(); ++axis) {
    if (other == source) ++other;
    order.push_back(axis == target ? source : other++);
  }
  return transpose(order);
}

Expr Expr::slice(int64_t axis, const Term& start, const Term& end, int64_t step) const {
  return operation<SliceOp>({*this, list_of(*b_, {start}), list_of(*b_, {end}), with(b_->ints({axis})),
                             with(step != 1 ? b_->ints({step}) : kNoValue)});
}

Expr Expr::pad(int64_t axis, const Term& before, const Term& after, double value) const {
  return operation<PadOp>(
      {*this, list_of(*b_, {before, after}), with(b_->scalar(type(), value)), with(b_->ints({axis}))},
      PadMode::kConstant);
}

Expr Expr::gather(const Expr& indices, int64_t axis) const { return operation<GatherOp>({*this, indices}, axis); }

Expr Expr::pick(int64_t axis, int64_t i) const { return gather(with(b_->constant(DType::kInt64, {}, &i)), axis); }

Expr Expr::combine(Binary kind, const Term& other) const { return with(b_->binary(kind, id_, other.as(*b_, type()))); }

Expr Expr::max(const Term& other) const { return combine(Binary::kMax, other); }

Expr Expr::min(const Term& other) const { return combine(Binary::kMin, other); }

Expr Expr::floor() const {
  return apply([](double x) { return std::floor(x); });
}

Expr Expr::round() const {
  return apply([](double x) { return std::nearbyint(x); });
}

Expr Expr::reduce(Reduction reduction, int64_t axis, bool keep_dims) const {
  return with(inlay::reduce(*b_, reduction, id_, b_->ints({axis}), keep_dims));
}

Expr Expr::reduce_all(Reduction reduction) const { return with(inlay::reduce(*b_, reduction, id_, kNoValue, false)); }

Expr operator-(double x, const Expr& y) { return y.with(y.builder().scalar(y.type(), x)) - y; }

Expr operator>=(const Expr& x, const Term& y) { return x.with(y.as(x.builder(), x.type())) <= x; }

Expr list_of(Builder& b, Terms parts) {
  ValueIds lists;
  for (const Term& part : parts) {
    const ValueId list = b.cast(part.as(b, DType::kInt64), DType::kInt64);
    lists.push_back(b.rank(list) == 1 ? list : b.reshape(list, b.ints({-1})));
  }
  return {b, lists.empty() ? b.ints({}) : lists.size() == 1 ? lists[0] : b.concat(lists, 0)};
}

Expr filled(Builder& b, DType type, double value, Terms sizes) { return Expr(b, b.scalar(type, value)).expand(sizes); }

Expr counting_to(const Expr& count) {
  return count.with(indices_below(count.builder(), count.as_index().scalar().id()));
}

Expr concatenated(std::span<const Expr> parts, int64_t axis) {
  ValueIds inputs;
  for (const Expr& part : parts) inputs.push_back(part.id());
  return parts.size() == 1 ? parts[0] : parts[0].with(parts[0].builder().concat(inputs, axis));
}

Expr where(const Expr& condition, const Term& yes, const Term& no, DType fallback) {
  Builder& b = condition.builder();
  const DType type = yes.type_or(b, no.type_or(b, fallback));
  return operation<SelectOp>({condition, {b, yes.as(b, type)}, {b, no.as(b, type)}});
}

ValueIds ids_of(std::initializer_list<Expr> values) {
  ValueIds ids;
  for (const Expr& value : values) ids.push_back(value.id());
  return ids;
}

}  // namespace inlay
