// OpenVINO's If, Loop and TensorIterator. These recurse, so their large locals live on the heap.
#include "ops/control.h"

#include "base/noinline.h"
#include "formats/dag/bodies.h"
#include "formats/openvino/operators.h"
#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/recipes.h"

namespace inlay::openvino {
namespace {

using enum Binary;

// The names of the attributes that hold the mappings. No XML attribute's name has a blank.
constexpr std::string_view kInputRule = "mapped input";
constexpr std::string_view kOutputRule = "mapped output";
constexpr std::string_view kBackEdge = "back edge";

// Slices as thick as the stride run from `start` to `end`, which lie between the elements: -1 is behind the last.
struct Mapping {
  size_t outer = 0;
  size_t inner = 0;
  bool sliced = false;
  int64_t axis = 0;
  int64_t start = 0;
  int64_t end = -1;
  int64_t stride = 1;

  static Mapping from(std::span<const int64_t> n) {
    if (n.size() == 2) return {static_cast<size_t>(n[0]), static_cast<size_t>(n[1])};
    return {static_cast<size_t>(n[0]), static_cast<size_t>(n[1]), true, n[2], n[3], n[4], n[5]};
  }
};

void add_mapping(NodeRecord& node, std::string_view kind, const xml::Element& rule, size_t outer, size_t inner) {
  std::vector<int64_t> numbers{static_cast<int64_t>(outer), static_cast<int64_t>(inner)};
  if (rule.find("axis")) {
    const int64_t stride = rule.integer("stride", 1);
    if (stride == 0 || stride < -kMaxSize || stride > kMaxSize) invalid(rule, " has a stride of ", stride);
    numbers.insert(numbers.end(), {checked_axis(rule.integer("axis")), rule.integer("start", stride < 0 ? -1 : 0),
                                   rule.integer("end", stride < 0 ? 0 : -1), stride});
  }
  node.attributes.push_back({{.name = std::string(kind), .ints = std::move(numbers)}});
}

class LoopTranslator {
 public:
  explicit LoopTranslator(const Call& call)
      : call_(call), b_(call.builder()), body_(body_in(call)), inputs_(body_.inputs.size()) {
    read_mappings();
    count_trips();
  }

  // Carried values nearly always keep their shapes, and knowing them lets the body be optimised. So that is assumed,
  // checked, and given up by steps; but not in deep nests, where further tries would multiply.
  ValueIds run() {
    constexpr int kDeepestGuess = 3;
    for (int doubt = call_.scope().nesting() < kDeepestGuess ? 0 : 2;; ++doubt) {
      begin_body(doubt);
      results_ = dag::translate_body(*scope_, body_);
      if (guess_holds()) return finish();
    }
  }

 private:
  struct Input {
    std::optional<Mapping> mapping;
    std::optional<size_t> fed_by;  // the body's output
    ValueId first_slice = kNoValue;
  };

  static const GraphRecord& body_in(const Call& call) {
    if (!call.required("body").graph) invalid("it has no body");
    return *call.required("body").graph;
  }

  std::optional<size_t> special_port(std::string_view purpose, size_t count) const {
    if (!call_.has(purpose)) return std::nullopt;
    if (call_.integer(purpose) < 0 || std::cmp_greater_equal(call_.integer(purpose), count))
      invalid("its body has no port for ", Quoted{purpose});
    return static_cast<size_t>(call_.integer(purpose));
  }

  INLAY_NOINLINE void read_mappings() {
    for (const dag::Attribute& attribute : call_.node().attributes) {
      if (attribute.name != kInputRule && attribute.name != kOutputRule && attribute.name != kBackEdge) continue;
      const Mapping mapping = Mapping::from(attribute.ints);
      if (attribute.name == kInputRule) inputs_.at(mapping.inner).mapping = mapping;
      if (attribute.name == kBackEdge) inputs_.at(mapping.inner).fed_by = mapping.outer;
      if (attribute.name == kOutputRule) outputs_.push_back(mapping);
    }
    counter_ = special_port("current_iteration", inputs_.size());
    condition_ = special_port("execution_condition", body_.outputs.size());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (i == counter_) continue;
      const std::optional<Mapping>& mapping = inputs_[i].mapping;
      if (!mapping) invalid("nothing is mapped to its body's input ", Quoted{body_.inputs[i].name});
      if (inputs_[i].fed_by && !mapping->sliced) carried_.push_back(i);
    }
  }

  ValueId number(int64_t value) { return b_.constant(DType::kInt64, {}, &value); }

  INLAY_NOINLINE void count_trips() {
    if (call_.node().op_type == "Loop") {
      const ValueId count = as_scalar(b_, b_.cast(call_.in(0), DType::kInt64));
      trips_ = b_.select(b_.with_scalar(kLess, count, 0), number(INT64_MAX), count);
      going_ = as_scalar(b_, b_.cast(call_.in(1), DType::kBool));
    }
    for (Input& input : inputs_) {
      if (!input.mapping || !input.mapping->sliced) continue;
      const Mapping& mapping = *input.mapping;
      const ValueId beyond = b_.with_scalar(kAdd, b_.dim_of(call_.in(mapping.outer), mapping.axis), 1);
      const auto place = [&](int64_t at) { return at < 0 ? b_.binary(kAdd, beyond, number(at)) : number(at); };
      const ValueId start = place(mapping.start);
      const ValueId count = b_.binary(kDivide, b_.binary(kSubtract, place(mapping.end), start), number(mapping.stride));
      if (b_.number(count).value_or(0) < 0) invalid("its slices run from ", mapping.start, " away from ", mapping.end);
      trips_ = trips_ == kNoValue ? count : b_.binary(kMin, trips_, count);
      const ValueId offsets =
          b_.range(number(std::min<int64_t>(mapping.stride, 0)), number(std::max<int64_t>(mapping.stride, 0)));
      input.first_slice = b_.binary(kAdd, offsets, start);
    }
    if (trips_ == kNoValue) unsupported("none of its inputs is sliced, so nothing says how often its body runs");
  }

  ValueId first_value(size_t input) const { return call_.in(inputs_[input].mapping.value().outer); }

  INLAY_NOINLINE void begin_body(int doubt) {
    scope_.reset();
    graph_ = {};
    scope_ = std::make_unique<Scope>(call_.scope(), body_, graph_);
    auto& inner = static_cast<BodyBuilder&>(scope_->builder());
    const ValueId iteration = inner.input(DType::kInt64, {});
    inner.input(DType::kBool, {});
    for (const size_t i : carried_) {
      const Shape& shape = b_.shape(first_value(i));
      const Shape guess = doubt == 0                     ? shape
                          : doubt == 1 && shape.ranked() ? Shape::filled(shape.rank())
                                                         : Shape::unranked();
      scope_->define(body_.inputs[i].name, inner.input(b_.type(first_value(i)), guess));
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const ValueRecord& declared = body_.inputs[i];
      const std::optional<Mapping>& mapping = inputs_[i].mapping;
      if (i == counter_) {
        const ValueId counted = inner.cast(iteration, declared.type);
        scope_->define(declared.name, declared.dims.empty() ? counted : inner.unsqueeze(counted, {0}));
      } else if (mapping && mapping->sliced) {
        const ValueId moved = inner.with_scalar(kMultiply, iteration, static_cast<double>(mapping->stride));
        const ValueId places = inner.binary(kAdd, inner.adopt(inputs_[i].first_slice), moved);
        scope_->define(declared.name, inner.add<GatherOp>({inner.adopt(first_value(i)), places}, mapping->axis));
      } else if (!inputs_[i].fed_by) {
        scope_->define(declared.name, inner.adopt(first_value(i)));
      }
    }
  }

  ValueId next_value(size_t input) const { return results_.at(inputs_[input].fed_by.value()); }

  INLAY_NOINLINE bool guess_holds() const {
    for (size_t k = 0; k < carried_.size(); ++k) {
      const Shape& guess = graph_.values[graph_.inputs[LoopOp::kFirstCarried + k]].shape;
      if (either(guess, graph_.values[next_value(carried_[k])].shape) != guess) return false;
    }
    return true;
  }

  // Of a value of which only the last iteration's is wanted: it is carried, and starts as zeros.
  ValueId carry_unread(ValueId result, size_t position) {
    Builder& inner = scope_->builder();
    const DType type = inner.type(result);
    Shape shape = inner.shape(result);
    inner.input(type, shape);
    std::rotate(graph_.inputs.begin() + static_cast<ptrdiff_t>(position), graph_.inputs.end() - 1, graph_.inputs.end());
    if (!shape.ranked()) shape = {0};
    for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
    return b_.add<ExpandOp>({b_.scalar(type, 0), b_.ints(shape)});
  }

  INLAY_NOINLINE ValueIds finish() {
    Builder& inner = scope_->builder();
    ValueIds operands{trips_, going_};
    graph_.outputs = {condition_ ? inner.cast(results_[*condition_], DType::kBool) : inner.scalar(DType::kBool, 1)};
    std::unordered_map<size_t, size_t> last_of;  // from the body's outputs to the operator's
    for (const size_t i : carried_) {
      last_of.emplace(inputs_[i].fed_by.value(), graph_.outputs.size() - 1);
      operands.push_back(first_value(i));
      graph_.outputs.push_back(next_value(i));
    }
    for (const Mapping& output : outputs_) {
      if (output.sliced || !last_of.emplace(output.inner, graph_.outputs.size() - 1).second) continue;
      operands.push_back(carry_unread(results_.at(output.inner), operands.size()));
      graph_.outputs.push_back(results_[output.inner]);
    }
    size_t next_stack = graph_.outputs.size() - 1;
    const auto op = std::make_shared<LoopOp>(next_stack);
    for (const Mapping& output : outputs_) {
      if (output.sliced) graph_.outputs.push_back(results_.at(output.inner));
    }
    operands.insert(operands.end(), scope_->captured().begin(), scope_->captured().end());
    const size_t count = graph_.outputs.size() - 1;
    op->declared_shapes.assign(count + 1, Shape::unranked());
    op->body = std::move(graph_);
    const ValueIds made = b_.add_node(op, std::move(operands), count);

    ValueIds results(call_.output_count(), kNoValue);
    for (const Mapping& output : outputs_)
      results.at(output.outer) = output.sliced ? joined(made[next_stack++], output) : made[last_of.at(output.inner)];
    if (std::ranges::count(results, kNoValue) > 0) invalid("nothing is mapped to one of its outputs");
    return results;
  }

  // From one slice per iteration along a first axis, to all of them end to end.
  ValueId joined(ValueId stack, const Mapping& mapping) {
    const int rank = known_rank(b_, stack);
    const int axis = normalized_axis(mapping.axis, rank - 1);
    if (going_ == kNoValue)
      stack = b_.reshape(stack, b_.concat({b_.unsqueeze(trips_, {0}), b_.slice(b_.shape_of(stack), 0, 1, rank)}, 0));
    if (mapping.stride < 0) stack = reversed(b_, stack, b_.ints({0}));
    Permutation order = identity_permutation(rank);
    std::rotate(&order[0], &order[0] + 1, &order[0] + axis + 1);
    return merge_axes(b_, b_.transpose(stack, order), axis, 2);
  }

  const Call& call_;
  Builder& b_;
  const GraphRecord& body_;
  std::vector<Input> inputs_;  // the body's
  std::vector<Mapping> outputs_;
  std::vector<size_t> carried_;  // among the inputs
  std::optional<size_t> counter_;
  std::optional<size_t> condition_;
  ValueId trips_ = kNoValue;
  ValueId going_ = kNoValue;
  Graph graph_;
  std::unique_ptr<Scope> scope_;
  ValueIds results_;
};

ValueIds loop(const Call& call) { return std::make_unique<LoopTranslator>(call)->run(); }

constexpr Operator kControlTable[] = {{"If", dag::branch}, {"Loop", loop}, {"TensorIterator", loop}};

}  // namespace

std::span<const Operator> control_operators() { return kControlTable; }

void add_body(NodeRecord& node, GraphRecord body, std::string name) {
  dag::Attribute& attribute = node.attributes.emplace_back();
  attribute.name = std::move(name);
  attribute.graph = std::make_unique<GraphRecord>(std::move(body));
}

void map_input(NodeRecord& node, const xml::Element& rule, size_t outer, size_t input) {
  add_mapping(node, kInputRule, rule, outer, input);
}

void map_output(NodeRecord& node, const xml::Element& rule, size_t outer, size_t output) {
  add_mapping(node, kOutputRule, rule, outer, output);
}

void add_back_edge(NodeRecord& node, size_t output, size_t input) { add_mapping(node, kBackEdge, {}, output, input); }

}  // namespace inlay::openvino
