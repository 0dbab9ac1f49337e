// These recurse through their callbacks, so whatever is large lives on the heap or in a function of its own.
#include "formats/tensorflow/region.h"

#include "base/noinline.h"
#include "ops/control.h"
#include "ops/rearrange.h"

namespace inlay::tensorflow {
namespace {

ValueId value_of(Builder& b, const Item& item) { return item.list ? log_of(b, item) : tensor_of(item); }

INLAY_NOINLINE ValueId as_condition(Builder& b, ValueId x) {
  const ValueId truth = b.cast(x, DType::kBool);
  return b.rank(truth) == 0 ? truth : b.reshape(truth, b.ints({}));
}

struct BranchSide {
  std::unique_ptr<Region> region;
  Items results;

  // What goes wrong here and not on the other side.
  FaultPtr own_fault(const BranchSide& other) const {
    FaultPtr fault;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!other.results[i].fault) fault = combined(fault, results[i].fault);
    }
    return fault;
  }
};

INLAY_NOINLINE Items add_branch(Region& outer, ValueId predicate, const std::shared_ptr<IfOp>& op, BranchSide& yes,
                                BranchSide& no) {
  Items items(yes.results.size());
  ValueIds outputs[2];
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].fault = combined(yes.results[i].fault, no.results[i].fault);
    if (items[i].fault) continue;
    if (!yes.results[i].list != !no.results[i].list) invalid("one branch gives a list where the other gives a tensor");
    if (yes.results[i].list) items[i] = list_item(kNoValue, either(*yes.results[i].list, *no.results[i].list));
    outputs[0].push_back(value_of(*yes.region, yes.results[i]));
    outputs[1].push_back(value_of(*no.region, no.results[i]));
  }
  yes.region->finish(outputs[0]);
  no.region->finish(outputs[1]);
  ValueIds inputs{predicate};
  for (const BranchSide* side : {&yes, &no})
    inputs.insert(inputs.end(), side->region->captured().begin(), side->region->captured().end());
  const ValueIds results = outer.add_node(op, std::move(inputs), outputs[0].size());
  auto next = results.begin();
  for (Item& item : items) item.value = item.fault ? kNoValue : *next++;
  return items;
}

// Nothing says which of a loop's variables stay the same, as weights do, or which dimensions hold. So the body is built
// on a guess, and again on what that showed, until the guess is confirmed.
class LoopBuilder {
 public:
  LoopBuilder(Region& outer, const Items& initial) : outer_(outer), initial_(initial) {
    for (const Item& item : initial) {
      Variable& variable = variables_.emplace_back();
      if (item.list) variable.list = *item.list;
      if (!item.fault) variable.shape = item.list ? Shape{kUnknownDim} : outer.shape(item.value);
    }
  }

  Region& body() const { return *body_; }

  INLAY_NOINLINE const Items& start_body() {
    graph_ = std::make_unique<Graph>();
    body_ = std::make_unique<Region>(*graph_, outer_.context(), &outer_.graph());
    body_->input(DType::kInt64, {});
    body_->input(DType::kBool, {});
    arguments_ = initial_;
    for (size_t i = 0; i < initial_.size(); ++i) {
      if (!is_carried(i)) continue;
      const ValueId value =
          body_->input(initial_[i].list ? DType::kInt64 : outer_.type(initial_[i].value), variables_[i].shape);
      arguments_[i] = initial_[i].list ? list_item(value, variables_[i].list) : Item{value};
    }
    for (size_t i = 0; i < initial_.size(); ++i) {
      if (!is_carried(i)) arguments_[i] = body_->adopt(outer_, initial_[i]);
    }
    return arguments_;
  }

  // Whether the guess held.
  INLAY_NOINLINE bool learn(const Items& results) {
    if (results.size() != initial_.size())
      invalid("its body takes ", initial_.size(), " values, but gives ", results.size());
    bool held = true;
    for (size_t i = 0; i < results.size(); ++i) held = learn(i, results[i]) && held;
    return held;
  }

  INLAY_NOINLINE Items finish(const Items& results, const Item& first_condition, const Item& next_condition) {
    FaultPtr fault = combined(first_condition.fault, next_condition.fault);
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].is_same(arguments_[i])) fault = combined(fault, combined(initial_[i].fault, results[i].fault));
    }
    if (fault) return Items(initial_.size(), {.fault = fault});

    ValueIds outputs{as_condition(*body_, tensor_of(next_condition))};
    std::vector<size_t> carried;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!is_carried(i)) continue;
      if (!results[i].list != !initial_[i].list) invalid("its variable ", i, " changes between a list and a tensor");
      carried.push_back(i);
      outputs.push_back(value_of(*body_, results[i]));
    }
    body_->finish(std::move(outputs));
    const std::vector<size_t> collected = collect_instead_of_carrying(carried);
    return add_loop(as_condition(outer_, tensor_of(first_condition)), carried, collected);
  }

 private:
  enum class Guess : uint8_t { kUntried, kSame, kChanges };
  struct Variable {
    Guess guess = Guess::kUntried;
    Shape shape;
    ListFacts list;
  };

  bool is_carried(size_t i) const { return !initial_[i].fault && variables_[i].guess != Guess::kSame; }

  bool learn(size_t i, const Item& result) {
    Variable& variable = variables_[i];
    const bool was_carried = is_carried(i);
    const bool same = result.is_same(arguments_[i]) && variable.guess != Guess::kChanges;
    variable.guess = same ? Guess::kSame : Guess::kChanges;
    if (was_carried != is_carried(i)) return false;
    if (!was_carried || result.fault || !result.list != !initial_[i].list) return true;
    if (result.list) return std::exchange(variable.list, either(variable.list, *result.list)) == variable.list;
    return std::exchange(variable.shape, inlay::either(variable.shape, body_->shape(result.value))) == variable.shape;
  }

  // The records that take a log from `start` to `end`, if nothing reads it on the way.
  ValueIds records_between(ValueId start, ValueId end, const std::vector<int32_t>& uses) const {
    ValueIds records;
    while (end != start) {
      const Node* appended = graph_->made_by<ConcatOp>(end);
      if (appended == nullptr || uses[end] != 1 || appended->inputs.size() != 2) return {};
      records.push_back(appended->inputs[1]);
      end = appended->inputs[0];
    }
    return uses[start] == 1 ? ValueIds(records.rbegin(), records.rend()) : ValueIds{};
  }

  // A list that is only written need not be copied from one iteration to the next. Moves such variables out of
  // `carried`, and gives them.
  std::vector<size_t> collect_instead_of_carrying(std::vector<size_t>& carried) {
    Graph& graph = *graph_;
    prune(graph);
    const std::vector<int32_t> uses = count_uses(graph);
    const ValueIds outputs = std::exchange(graph.outputs, {graph.outputs[0]});
    std::vector<size_t> collected;
    ValueIds pieces;
    size_t next = 1;
    for (const size_t i : std::exchange(carried, {})) {
      const ValueId result = outputs[next++];
      const ValueIds records = initial_[i].list ? records_between(arguments_[i].value, result, uses) : ValueIds{};
      (records.empty() ? carried : collected).push_back(i);
      if (records.empty()) {
        graph.outputs.push_back(result);
        continue;
      }
      pieces.push_back(records.size() == 1 ? records[0] : body_->concat(records, 0));
      std::erase(graph.inputs, arguments_[i].value);
    }
    graph.outputs.insert(graph.outputs.end(), pieces.begin(), pieces.end());
    return collected;
  }

  Items add_loop(ValueId condition, const std::vector<size_t>& carried, const std::vector<size_t>& collected) {
    ValueIds inputs{kNoValue, condition};
    for (const size_t i : carried) inputs.push_back(value_of(outer_, initial_[i]));
    inputs.insert(inputs.end(), body_->captured().begin(), body_->captured().end());
    const auto op = std::make_shared<LoopOp>(carried.size(), LoopOp::Collection::kJoined);
    op->body = std::move(*graph_);
    const ValueIds outputs = outer_.add_node(op, std::move(inputs), carried.size() + collected.size());

    Items finals = initial_;
    auto next = outputs.begin();
    for (const size_t i : carried)
      finals[i] = initial_[i].list ? list_item(*next++, variables_[i].list) : Item{*next++};
    for (const size_t i : collected)
      finals[i] = list_item(outer_.concat({log_of(outer_, initial_[i]), *next++}, 0), variables_[i].list);
    return finals;
  }

  Region& outer_;
  const Items& initial_;
  std::vector<Variable> variables_;
  std::unique_ptr<Graph> graph_;
  std::unique_ptr<Region> body_;
  Items arguments_;
};

}  // namespace

Item Region::adopt(const Region& from, Item item) {
  if (&from != this) item.value = BodyBuilder::adopt(item.value);
  return item;
}

Items Region::adopt(const Region& from, Items items) {
  for (Item& item : items) item = adopt(from, item);
  return items;
}

void Region::forbid(ValueId predicate, bool value, const Fault& why) {
  forbidden_.try_emplace({predicate, value}, text("these inputs choose the ", value ? "true" : "false",
                                                  " side of a branch, which cannot be run: ", error_of(why).what()));
}

void Region::finish(ValueIds outputs) {
  for (const auto& [test, message] : forbidden_) {
    if (!outputs.empty()) outputs[0] = refuse_if(*this, test.first, test.second, message, outputs[0]);
  }
  graph().outputs = std::move(outputs);
}

Items build_branch(Region& outer, ValueId predicate, const BranchFunction& side_of) {
  predicate = as_condition(outer, predicate);
  if (outer.is_constant(predicate)) return side_of(outer, outer.number(predicate) != 0);
  const auto op = std::make_shared<IfOp>();
  std::vector<BranchSide> sides(2);
  for (const size_t i : {0, 1}) {
    sides[i].region = std::make_unique<Region>(op->branches[i], outer.context(), &outer.graph());
    sides[i].results = side_of(*sides[i].region, i == 0);
  }
  if (sides[0].results.size() != sides[1].results.size()) invalid("its branches give different numbers of values");
  // A side that cannot run is usually the one for training. Without it the other needs no branch, and can be fused.
  const FaultPtr if_true = sides[0].own_fault(sides[1]);
  const FaultPtr if_false = sides[1].own_fault(sides[0]);
  if (!if_true == !if_false) return add_branch(outer, predicate, op, sides[0], sides[1]);
  outer.forbid(predicate, if_true != nullptr, if_true ? *if_true : *if_false);
  return side_of(outer, !if_true);
}

Items build_loop(Region& outer, const Items& initial, const LoopFunction& condition, const LoopFunction& step) {
  const auto loop = std::make_unique<LoopBuilder>(outer, initial);
  Items results;
  do {
    const Items& arguments = loop->start_body();
    results = step(loop->body(), arguments);
  } while (!loop->learn(results));
  const Items first = condition(outer, initial);
  return loop->finish(results, first.at(0), condition(loop->body(), results).at(0));
}

}  // namespace inlay::tensorflow
