// Einstein summation, as transposes around one matrix product.
#include "ops/expression.h"
#include "ops/indexing.h"

namespace inlay {
namespace {

// An axis is labelled by its letter, or under an ellipsis by its negative distance from the ellipsis's end.
using Labels = Shape;

struct Factor {
  ValueId value;
  Labels labels;
};

constexpr std::string_view kEllipsis = "...";

Labels parse(std::string_view written, int64_t ellipsis_axes) {
  Labels labels;
  while (!written.empty()) {
    if (written.starts_with(kEllipsis)) {
      if (labels.contains(-1)) invalid("a term of its equation has two ellipses");
      for (int64_t label = -ellipsis_axes; label < 0; ++label) labels.push_back(label);
      written.remove_prefix(kEllipsis.size());
      continue;
    }
    const auto letter = static_cast<unsigned char>(written[0]);
    if (letter == '.') invalid("its equation has a dot outside an ellipsis");
    if (letter != ' ') labels.push_back(letter);
    written.remove_prefix(1);
  }
  return labels;
}

template <class Condition>
Labels those(const Labels& labels, const Condition& condition) {
  Labels kept;
  for (const int64_t label : labels) {
    if (condition(label)) kept.push_back(label);
  }
  return kept;
}

Labels joined(Labels first, const Labels& second, const Labels& third = {}) {
  first.append(second);
  first.append(third);
  return first;
}

int64_t position(const Labels& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

Permutation positions(const Factor& term, Labels wanted) {
  for (int i = 0; i < wanted.rank(); ++i) wanted[i] = position(term.labels, wanted[i]);
  return wanted;
}

// Sums over the axes that nothing else names.
Factor without_lone_axes(Builder& b, const Factor& term, const Labels& other, const Labels& output) {
  const auto needed = [&](int64_t label) { return other.contains(label) || output.contains(label); };
  const Labels lone = those(term.labels, std::not_fn(needed));
  if (lone.rank() == 0) return term;
  return {reduce(b, Reduction::kSum, term.value, b.ints(positions(term, lone)), false), those(term.labels, needed)};
}

// [batch..., first, second], where each of the two is any number of the term's axes.
ValueId as_matrices(Builder& b, const Factor& term, const Labels& batch, const Labels& first, const Labels& second) {
  const ValueId x = transposed_weights(b, term.value, positions(term, joined(batch, first, second)));
  const Shape shape = b.shape(x);
  const int split = batch.rank() + first.rank();
  if (!shape.known()) return merge_axes(b, merge_axes(b, x, split, second.rank()), batch.rank(), first.rank());
  return reshaped_weights(
      b, x, joined(shape.slice(0, batch.rank()), {shape.count(batch.rank(), split), shape.count(split, shape.rank())}));
}

ValueId lengths_of(Builder& b, const Factor& term, const Labels& labels) {
  return b.add<GatherOp>({b.shape_of(term.value), b.ints(positions(term, labels))}, 0);
}

Factor product(Builder& b, Factor left, Factor right, const Labels& output) {
  const auto only_in = [&](const Factor& term, const Factor& other) {
    return those(output, [&](int64_t label) { return term.labels.contains(label) && !other.labels.contains(label); });
  };
  Labels rows = only_in(left, right);
  Labels columns = only_in(right, left);
  // Weights go on the right, to be packed. Otherwise the output's order decides, which may save a transpose.
  const bool columns_first =
      rows.rank() > 0 && columns.rank() > 0 && position(output, columns[0]) < position(output, rows[0]);
  if (b.is_constant(left.value) != b.is_constant(right.value) ? b.is_constant(left.value) : columns_first) {
    std::swap(left, right);
    std::swap(rows, columns);
  }
  const Labels batch = those(output, [&](int64_t label) { return !rows.contains(label) && !columns.contains(label); });
  const Labels summed = those(left.labels, [&](int64_t label) { return !output.contains(label); });
  const ValueId weights = as_matrices(b, right, batch, summed, columns);
  // One matrix on the right serves any number of axes on the left.
  const ValueId x = batch.rank() > 0 ? as_matrices(b, left, batch, rows, summed)
                                     : merge_axes(b, b.transpose(left.value, positions(left, joined(rows, summed))),
                                                  rows.rank(), summed.rank());
  ValueId result = matmul(b, x, weights);
  if (columns.rank() != 1 || (batch.rank() > 0 && rows.rank() != 1)) {
    const ValueId leading = batch.rank() > 0 ? b.slice(b.shape_of(result), 0, 0, batch.rank()) : b.ints({});
    result = b.reshape(result, b.concat({leading, lengths_of(b, left, rows), lengths_of(b, right, columns)}, 0));
  }
  return {result, joined(batch, rows, columns)};
}

// Where a label stands twice, the diagonal of those two axes takes their place.
Factor without_repeats(Builder& b, Factor term) {
  for (int second = 1; second < term.labels.rank(); ++second) {
    const int64_t label = term.labels[second];
    const auto first = static_cast<int>(position(term.labels, label));
    if (first == second) continue;
    const Expr x = Expr(b, term.value).move_axis(second, -1).move_axis(first, -1);
    const Expr flat = x.reshape({x.dims(0, -2), x.dim(-1) * x.dim(-1)});
    term.value = flat.gather(counting_to(x.dim(-1)) * (x.dim(-2) + 1), -1).move_axis(-1, first).id();
    term.labels = joined(term.labels.slice(0, second), term.labels.slice(second + 1, term.labels.rank()));
    --second;
  }
  return term;
}

// Without an arrow, the result has the ellipsis and then the letters that stand once, in alphabetical order.
std::string implied_output(std::string_view inputs) {
  std::string output(kEllipsis);
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::count(inputs.begin(), inputs.end(), letter) == 1) output += letter;
  }
  return output;
}

}  // namespace

ValueId einsum(Builder& b, std::string_view equation, const ValueIds& operands) {
  constexpr size_t kMostOperands = 64;
  const size_t arrow = equation.find("->");
  std::string_view inputs = equation.substr(0, arrow);
  if (std::count(inputs.begin(), inputs.end(), ',') + 1 != std::ssize(operands) || operands.size() > kMostOperands ||
      std::count(operands.begin(), operands.end(), kNoValue) > 0)
    invalid("its equation ", Quoted{equation}, " does not suit ", operands.size(), " input(s)");
  const std::string result_labels =
      arrow == std::string_view::npos ? implied_output(inputs) : std::string(equation.substr(arrow + 2));

  std::vector<Factor> terms;
  int64_t most_ellipsis_axes = 0;
  for (const ValueId operand : operands) {
    const std::string_view written = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(written.size() + 1, inputs.size()));
    const bool has_ellipsis = written.find(kEllipsis) != std::string_view::npos;
    if (has_ellipsis && b.rank(operand) < 0)
      unsupported("with an ellipsis its inputs' ranks must be known. Give the inputs' shapes");
    const int64_t ellipsis_axes = has_ellipsis ? b.rank(operand) - parse(written, 0).rank() : 0;
    most_ellipsis_axes = std::max(most_ellipsis_axes, ellipsis_axes);
    const Labels labels = parse(written, ellipsis_axes);
    terms.push_back(without_repeats(b, {of_rank(b, operand, labels.rank()), labels}));
  }
  const auto named_from = [&](size_t first, int64_t label) {
    return std::ranges::any_of(std::span(terms).subspan(first),
                               [&](const Factor& term) { return term.labels.contains(label); });
  };
  const Labels output = parse(result_labels, most_ellipsis_axes);
  for (const int64_t label : output) {
    if (!named_from(0, label))
      invalid("the output of its equation ", Quoted{equation}, " has an axis that no input has");
    if (std::count(output.begin(), output.end(), label) > 1)
      unsupported("an equation that makes a diagonal is not supported");
  }
  Factor result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    // What the output or a later operand names stays.
    Labels kept =
        those(output, [&](int64_t label) { return result.labels.contains(label) || terms[i].labels.contains(label); });
    for (const Labels& labels : {result.labels, terms[i].labels})
      kept.append(those(labels, [&](int64_t label) { return !kept.contains(label) && named_from(i + 1, label); }));
    result = without_lone_axes(b, result, terms[i].labels, kept);
    result = product(b, result, without_lone_axes(b, terms[i], result.labels, kept), kept);
  }
  result = without_lone_axes(b, result, {}, output);
  return b.transpose(result.value, positions(result, output));
}

}  // namespace inlay
