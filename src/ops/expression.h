// A value together with its builder, so that a rare operator can be written as a formula over the common ones.
#pragma once

#include "ops/recipes.h"

namespace inlay {

class Term;
using Terms = std::initializer_list<Term>;

class Expr {
 public:
  Expr(Builder& b, ValueId id) : b_(&b), id_(id) {}

  Builder& builder() const { return *b_; }
  ValueId id() const { return id_; }
  // Whether it is there at all, for inputs that may be left out.
  explicit operator bool() const { return id_ != kNoValue; }
  // Another value of the same graph.
  Expr with(ValueId other) const { return {*b_, other}; }
  template <class Kind, class... Arguments>
  Expr through(const Arguments&... arguments) const {
    return with(b_->add<Kind>({id_}, arguments...));
  }

  DType type() const { return b_->type(id_); }
  bool is_constant() const { return b_->is_constant(id_); }
  // Throws if it is unknown.
  int rank() const;
  // kUnknownDim if it is unknown.
  int64_t known_dim(int64_t axis) const;
  // Lists of int64. A list of one serves as a number.
  Expr dims() const { return with(b_->shape_of(id_)); }
  Expr dims(int64_t first, int64_t end = kMaxRank) const;
  Expr dim(int64_t axis) const;
  Expr element(int64_t i) const;

  Expr cast(DType to) const { return with(b_->cast(id_, to)); }
  Expr as_index() const { return cast(DType::kInt64); }
  Expr scalar() const { return with(as_scalar(*b_, id_)); }
  Expr of_rank(int rank) const { return with(inlay::of_rank(*b_, id_, rank)); }
  // The sizes are numbers and lists, end to end.
  Expr reshape(Terms sizes) const;
  Expr expand(Terms sizes) const;
  Expr transpose(const Permutation& order) const { return with(b_->transpose(id_, order)); }
  Expr move_axis(int64_t from, int64_t to) const;
  Expr unsqueeze(std::initializer_list<int64_t> axes) const { return with(b_->unsqueeze(id_, axes)); }
  Expr slice(int64_t axis, const Term& start, const Term& end, int64_t step = 1) const;
  // Negative amounts crop.
  Expr pad(int64_t axis, const Term& before, const Term& after, double value = 0) const;
  Expr gather(const Expr& indices, int64_t axis = 0) const;
  // Index i of an axis, which goes.
  Expr pick(int64_t axis, int64_t i) const;

  Expr apply(Curve curve, float a = 0, float b = 0) const { return with(b_->unary({curve, a, b}, id_)); }
  Expr apply(MathOp::Function function) const { return with(math(*b_, id_, function)); }
  Expr combine(Binary kind, const Term& other) const;
  Expr max(const Term& other) const;
  Expr min(const Term& other) const;
  Expr floor() const;
  // Ties go to the even neighbour.
  Expr round() const;
  Expr reduce(Reduction reduction, int64_t axis, bool keep_dims = true) const;
  // To a scalar.
  Expr reduce_all(Reduction reduction) const;
  Expr matmul(const Expr& right) const { return with(inlay::matmul(*b_, id_, right.id_)); }

 private:
  Builder* b_;
  ValueId id_;
};

// An expression, or a number that takes on the type of its partner.
class Term {
 public:
  Term(const Expr& value) : id_(value.id()) {}  // NOLINT(google-explicit-constructor)
  template <class Number>
  requires std::is_arithmetic_v<Number> Term(Number number)
      : number_(static_cast<double>(number)) {}  // NOLINT(google-explicit-constructor)

  ValueId as(Builder& b, DType type) const { return id_ != kNoValue ? id_ : b.scalar(type, number_); }
  DType type_or(const Builder& b, DType fallback) const { return id_ != kNoValue ? b.type(id_) : fallback; }

 private:
  ValueId id_ = kNoValue;
  double number_ = 0;
};

inline Expr operator+(const Expr& x, const Term& y) { return x.combine(Binary::kAdd, y); }
inline Expr operator-(const Expr& x, const Term& y) { return x.combine(Binary::kSubtract, y); }
inline Expr operator*(const Expr& x, const Term& y) { return x.combine(Binary::kMultiply, y); }
inline Expr operator/(const Expr& x, const Term& y) { return x.combine(Binary::kDivide, y); }
inline Expr operator%(const Expr& x, const Term& y) { return x.combine(Binary::kModulo, y); }
inline Expr operator&(const Expr& x, const Term& y) { return x.combine(Binary::kBitAnd, y); }
inline Expr operator<(const Expr& x, const Term& y) { return x.combine(Binary::kLess, y); }
inline Expr operator<=(const Expr& x, const Term& y) { return x.combine(Binary::kLessOrEqual, y); }
inline Expr equals(const Expr& x, const Term& y) { return x.combine(Binary::kEqual, y); }
inline Expr operator-(const Expr& x) { return x.with(negate(x.builder(), x.id())); }
Expr operator-(double x, const Expr& y);
Expr operator>=(const Expr& x, const Term& y);

// Numbers, scalars and lists end to end, as int64.
Expr list_of(Builder& b, Terms parts);
Expr filled(Builder& b, DType type, double value, Terms sizes);
// 0, 1, ... as int64.
Expr counting_to(const Expr& count);
Expr concatenated(std::span<const Expr> parts, int64_t axis);
inline Expr concatenated(std::initializer_list<Expr> parts, int64_t axis) {
  return concatenated(std::span(parts.begin(), parts.size()), axis);
}
// If both sides are numbers, they get the type `fallback`.
Expr where(const Expr& condition, const Term& yes, const Term& no, DType fallback = DType::kFloat32);
// x + y, where y may be absent.
inline Expr plus_any(const Expr& x, const Expr& y) { return y ? x + y : x; }

ValueIds ids_of(std::initializer_list<Expr> values);

template <class Kind, class... Arguments>
Expr operation(std::initializer_list<Expr> inputs, const Arguments&... arguments) {
  return inputs.begin()->with(inputs.begin()->builder().add<Kind>(ids_of(inputs), arguments...));
}

}  // namespace inlay
