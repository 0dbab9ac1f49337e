// ONNX's sequences and optionals, within a graph. Both are tensors of records (ops/sequences.h), and an optional has at
// most one. Leading axes of length 1 tell them from each other and from ordinary tensors.
#include "ops/sequences.h"

#include "formats/dag/bodies.h"
#include "formats/onnx/operators.h"
#include "ops/control.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay::onnx {
namespace {

constexpr int kSequenceRank = kMaxRank - 1;
constexpr int kOptionalRank = kMaxRank;
// Longer sequences are not followed element by element while the model loads.
constexpr size_t kLongestFollowed = 1024;

using Elements = std::vector<Expr>;

Expr marked(const Expr& records, int rank) {
  return operation<UnsqueezeOp>({records, records.with(records.builder().ints(identity_permutation(rank - 1)))});
}

bool is_marked(const Expr& x, int rank) { return x.builder().rank(x.id()) == rank; }

Expr sequence_of(Builder& b, DType type, const Elements& elements, int rank = kSequenceRank) {
  if (element_size(type) == 0) unsupported("the element type ", type, " is not supported");
  Elements records;
  for (const Expr& element : elements) records.push_back(element.through<RecordOp>());
  return marked(records.empty() ? filled(b, type, 0, {0}) : concatenated(records, 0), rank);
}

// The values that a sequence was made of, if that happened in this graph. Then the sequence itself is never built.
std::optional<Elements> elements_in(const Expr& sequence) {
  const Graph& graph = sequence.builder().graph();
  if (sequence.known_dim(-1) == 0) return Elements();
  const Node* mark = graph.made_by<UnsqueezeOp>(sequence.id());
  if (mark == nullptr) return std::nullopt;
  const Node* joined = graph.made_by<ConcatOp>(mark->inputs[0]);
  Elements elements;
  for (const ValueId part : joined != nullptr ? joined->inputs : ValueIds{mark->inputs[0]}) {
    const Node* record = graph.made_by<RecordOp>(part);
    if (record == nullptr || elements.size() == kLongestFollowed) return std::nullopt;
    elements.push_back(sequence.with(record->inputs[0]));
  }
  return elements;
}

// A sequence whose elements are found at run time.
struct Records {
  Expr all;
  Expr starts;
  Expr headers;

  static Records of(const Expr& sequence) {
    const ValueIds found = sequence.builder().add_node(std::make_shared<FindRecordsOp>(), {sequence.id()}, 2);
    return {sequence.reshape({sequence.dim(-1)}), sequence.with(found[0]), sequence.with(found[1])};
  }
  template <class Inner>
  Records within(Inner& inner, Builder& b) const {
    return {{b, inner.adopt(all.id())}, {b, inner.adopt(starts.id())}, {b, inner.adopt(headers.id())}};
  }
  Expr count() const { return headers.dim(0).scalar(); }
  Expr from_front(const Expr& position) const {
    const Expr i = position.as_index().scalar();
    return where(i < 0, i + count(), i);
  }
  Expr at(const Expr& position) const {
    const Expr header = headers.gather(position.scalar());
    const Expr i = from_front(position);
    return all.slice(0, starts.gather(i) + header_length(all.type()), starts.gather(i + 1))
        .reshape({header.slice(0, 1, header.element(0) + 1)});
  }
};

// A constant position among `count` elements, or with `past_end` just after them.
std::optional<int64_t> fixed_position(const Call& call, size_t i, int64_t count, bool past_end) {
  const int64_t last = past_end ? count : count - 1;
  const std::optional<double> given =
      optional_input(call, i) ? call.builder().number(call.in(i)) : static_cast<double>(last);
  if (!given) return std::nullopt;
  if (!(*given >= -static_cast<double>(count) && *given <= static_cast<double>(last) && last >= 0))
    invalid("its position is out of range for a sequence of ", count);
  return static_cast<int64_t>(*given) + (*given < 0 ? count : 0);
}

ValueIds construct_sequence(const Call& call) {
  Elements elements;
  for (size_t i = 0; i < call.inputs().size(); ++i) elements.push_back(input(call, i));
  return {sequence_of(call.builder(), input(call, 0).type(), elements).id()};
}

ValueIds sequence_at(const Call& call) {
  const Expr position = input(call, 1);
  if (const std::optional<Elements> elements = elements_in(input(call, 0))) {
    if (const auto i = fixed_position(call, 1, std::ssize(*elements), false)) return {(*elements)[*i].id()};
  }
  return {Records::of(input(call, 0)).at(position).id()};
}

ValueIds sequence_length(const Call& call) {
  const std::optional<Elements> elements = elements_in(input(call, 0));
  return {(elements ? list_of(call.builder(), {elements->size()}).scalar() : Records::of(input(call, 0)).count()).id()};
}

ValueIds sequence_insert(const Call& call) {
  const Expr sequence = input(call, 0);
  if (std::optional<Elements> elements = elements_in(sequence)) {
    if (const auto i = fixed_position(call, 2, std::ssize(*elements), true)) {
      elements->insert(elements->begin() + *i, input(call, 1));
      return {sequence_of(call.builder(), sequence.type(), *elements).id()};
    }
  }
  const Expr added = marked(input(call, 1).through<RecordOp>(), kSequenceRank);
  if (!optional_input(call, 2)) return {concatenated({sequence, added}, -1).id()};
  const Records records = Records::of(sequence);
  const Expr cut = records.starts.gather(records.from_front(input(call, 2)));
  return {concatenated({sequence.slice(-1, 0, cut), added, sequence.slice(-1, cut, kMaxSize)}, -1).id()};
}

ValueIds sequence_erase(const Call& call) {
  const Expr sequence = input(call, 0);
  if (std::optional<Elements> elements = elements_in(sequence)) {
    if (const auto i = fixed_position(call, 1, std::ssize(*elements), false)) {
      elements->erase(elements->begin() + *i);
      return {sequence_of(call.builder(), sequence.type(), *elements).id()};
    }
  }
  const Expr starts = Records::of(sequence).starts;
  const Expr position = optional_input(call, 1) ? input(call, 1) : list_of(call.builder(), {-1});
  return {concatenated({sequence.slice(-1, 0, starts.slice(0, 0, -1).gather(position)),
                        sequence.slice(-1, starts.slice(0, 1, kMaxSize).gather(position), kMaxSize)},
                       -1)
              .id()};
}

ValueIds split_to_sequence(const Call& call) {
  Builder& b = call.builder();
  const Expr x = input(call, 0);
  const Expr split = optional_input(call, 1);
  const int64_t axis = call.integer("axis", 0);
  const Expr size = split ? split.as_index() : list_of(b, {1}).scalar();
  const Expr edges = size.rank() == 0 ? counting_to((x.dim(axis) + size - 1) / size + 1) * size
                                      : operation<CumulativeOp>({size, list_of(b, {0})}, false, false).pad(0, 1, 0);
  const auto part = [&](const Expr& whole, const Expr& cuts, const Expr& i) {
    return split || call.flag("keepdims", true) ? whole.slice(axis, cuts.gather(i), cuts.gather(i + 1))
                                                : whole.gather(i, axis);
  };
  if (const int64_t count = edges.known_dim(0) - 1; count >= 0 && count <= int64_t{kLongestFollowed}) {
    Elements elements;
    for (int64_t i = 0; i < count; ++i) elements.push_back(part(x, edges, list_of(b, {i}).scalar()));
    return {sequence_of(b, x.type(), elements).id()};
  }
  const ValueIds records = repeat(b, (edges.dim(0) - 1).id(), {}, true, [&](BodyBuilder& inner, const ValueIds& given) {
    return ids_of(
        {part({inner, inner.adopt(x.id())}, {inner, inner.adopt(edges.id())}, {inner, given[0]}).through<RecordOp>()});
  });
  return {marked(x.with(records[0]), kSequenceRank).id()};
}

ValueIds concat_from_sequence(const Call& call) {
  Builder& b = call.builder();
  const int64_t axis = checked_axis(call.integer("axis"));
  const auto part = [&](const Expr& x) { return call.flag("new_axis") ? x.unsqueeze({axis}) : x; };
  if (std::optional<Elements> elements = elements_in(input(call, 0)); elements && !elements->empty()) {
    for (Expr& element : *elements) element = part(element);
    return {concatenated(*elements, axis).id()};
  }
  const auto after = [&](const Expr& x) { return x.dims(axis == -1 ? kMaxRank : axis + 1); };
  const Records records = Records::of(input(call, 0));
  const Expr first = part(records.at(list_of(b, {0})));
  const Expr others =
      list_of(b, {first.dims(0, axis).reduce(Reduction::kProduct, 0), after(first).reduce(Reduction::kProduct, 0)});
  // With the axis in front, the parts follow each other in memory.
  const ValueIds joined = repeat(b, records.count().id(), {}, true, [&](BodyBuilder& inner, const ValueIds& given) {
    const Expr x = part(records.within(inner, inner).at({inner, given[0]}));
    const Expr sides(inner, inner.adopt(others.id()));
    return ids_of({x.reshape({sides.element(0), x.dim(axis), sides.element(1)}).transpose({1, 0, 2}), x.dim(axis)});
  });
  const Expr length = first.with(joined[1]).reduce(Reduction::kSum, 0);
  const Expr whole = first.with(joined[0]).reshape({length, others}).transpose({1, 0, 2});
  return {whole.reshape({first.dims(0, axis), length, after(first)}).id()};
}

ValueIds sequence_map(const Call& call) {
  const GraphRecord& body = dag::body_of(call, "body", call.inputs().size(), call.output_count());
  const auto op = std::make_shared<LoopOp>(0, LoopOp::Collection::kJoined);
  const auto scope = std::make_unique<Scope>(call.scope(), body, op->body);
  Builder& inner = scope->builder();
  const Expr position(inner, inner.input(DType::kInt64, {}));
  op->body.outputs = {inner.input(DType::kBool, {})};
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    scope->define(body.inputs[i].name, i == 0 || is_marked(input(call, i), kSequenceRank)
                                           ? Records::of(input(call, i)).within(*scope, inner).at(position).id()
                                           : scope->adopt(call.in(i)));
  }
  for (const ValueId output : dag::translate_body(*scope, body))
    op->body.outputs.push_back(inner.add<RecordOp>({output}));
  ValueIds inputs{Records::of(input(call, 0)).count().id(), kNoValue};
  inputs.insert(inputs.end(), scope->captured().begin(), scope->captured().end());
  ValueIds outputs = call.builder().add_node(op, inputs, call.output_count());
  for (ValueId& output : outputs) output = marked({call.builder(), output}, kSequenceRank).id();
  return outputs;
}

ValueIds make_optional(const Call& call) {
  const Expr x = optional_input(call, 0);
  return {(x ? sequence_of(call.builder(), x.type(), {x}, kOptionalRank)
             : sequence_of(call.builder(), computed_type(type_named(call, "type", DType::kUnknown)), {}, kOptionalRank))
              .id()};
}

ValueIds has_element(const Call& call) {
  const Expr x = optional_input(call, 0);
  if (x && x.rank() == kOptionalRank) return {(x.dim(-1) >= 1).scalar().id()};
  return {call.builder().scalar(DType::kBool, x ? 1 : 0)};
}

ValueIds get_element(const Call& call) {
  const Expr x = input(call, 0);
  if (x.rank() != kOptionalRank) return {x.id()};
  const std::optional<Elements> elements = elements_in(x);
  return {(elements && !elements->empty() ? elements->front() : Records::of(x).at(list_of(call.builder(), {0}))).id()};
}

constexpr Operator kSequencesTable[] = {
    {"ConcatFromSequence", concat_from_sequence},
    {"Optional", make_optional},
    {"OptionalGetElement", get_element},
    {"OptionalHasElement", has_element},
    {"SequenceAt", sequence_at},
    {"SequenceConstruct", construct_sequence},
    {"SequenceEmpty",
     [](const Call& call) {
       return ids_of({sequence_of(call.builder(), computed_type(type_named(call, "dtype", DType::kFloat32)), {})});
     }},
    {"SequenceErase", sequence_erase},
    {"SequenceInsert", sequence_insert},
    {"SequenceLength", sequence_length},
    {"SequenceMap", sequence_map},
    {"SplitToSequence", split_to_sequence},
};

}  // namespace

std::span<const Operator> sequence_operators() { return kSequencesTable; }

}  // namespace inlay::onnx
