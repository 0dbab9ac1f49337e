// Calls, and TensorFlow 2's control flow over functions. A call is built into the graph that makes it.
#include "base/noinline.h"
#include "formats/tensorflow/scope.h"

namespace inlay::tensorflow {
namespace {

const NodeRecord& node_of(const Scope& scope, int32_t vertex) { return *scope.structure()[vertex].node; }

// Only a function's effects are asked for, or for a description all its nodes.
INLAY_NOINLINE Edges side_work(const Shared& shared, const Callee& callee) {
  return shared.descriptions != nullptr ? callee.structure.all_vertices() : callee.effects;
}

Items call(Scope& scope, int32_t vertex, const Items& inputs) {
  return call_function(scope.shared(), scope.region(), node_of(scope, vertex).word("f"), inputs);
}

INLAY_NOINLINE Items after_selector(const Items& inputs) {
  if (inputs.empty()) invalid("its input 0 is missing");
  return {inputs.begin() + 1, inputs.end()};
}

Items branch(Scope& scope, int32_t vertex, const Items& inputs) {
  const Items arguments = after_selector(inputs);
  if (inputs[0].fault) return {inputs[0]};
  return build_branch(scope.region(), tensor_of(inputs[0]), [&](Region& region, bool side) {
    return call_function(scope.shared(), region, node_of(scope, vertex).word(side ? "then_branch" : "else_branch"),
                         region.adopt(scope.region(), arguments));
  });
}

INLAY_NOINLINE ValueId is_among(Builder& b, ValueId index, size_t first, size_t end) {
  const ValueId from_first =
      b.with_scalar(Binary::kLess, b.with_scalar(Binary::kSubtract, index, static_cast<double>(first)),
                    static_cast<double>(end - first));
  return b.binary(Binary::kBitAnd, from_first, b.binary(Binary::kLessOrEqual, b.scalar(b.type(index), 0), index));
}

// Halves the functions until one is left. An index out of range ends at the last, as it should.
Items choose(Shared& shared, Region& outer, const Items& inputs, std::span<const std::string> functions, size_t first) {
  if (functions.size() == 1) return call_function(shared, outer, functions[0], after_selector(inputs));
  const size_t half = functions.size() / 2;
  const Nested nested(shared.nesting);
  return build_branch(
      outer, is_among(outer, tensor_of(inputs[0]), first, first + half), [&](Region& region, bool side) {
        return choose(shared, region, region.adopt(outer, inputs),
                      side ? functions.first(half) : functions.subspan(half), side ? first : first + half);
      });
}

Items select_case(Scope& scope, int32_t vertex, const Items& inputs) {
  const Attribute* branches = node_of(scope, vertex).find("branches");
  if (branches == nullptr || branches->strings.empty() || inputs.empty()) invalid("it has no branches or no index");
  return inputs[0].fault ? Items{inputs[0]} : choose(scope.shared(), scope.region(), inputs, branches->strings, 0);
}

Items loop(Scope& scope, int32_t vertex, const Items& inputs) {
  const auto calling = [&](const char* attribute) {
    return [&scope, name = node_of(scope, vertex).word(attribute)](Region& region, const Items& variables) {
      return call_function(scope.shared(), region, name, variables);
    };
  };
  return build_loop(scope.region(), inputs, calling("cond"), calling("body"));
}

constexpr Special kFunctionsTable[] = {
    {"Case", select_case, true},          {"If", branch, true},
    {"PartitionedCall", call, true},      {"StatefulPartitionedCall", call, true},
    {"StatelessCase", select_case, true}, {"StatelessIf", branch, true},
    {"StatelessWhile", loop, true},       {"While", loop, true},
};

}  // namespace

// There is always a result, so that a function without any can still tell of its effects.
Items call_function(Shared& shared, Region& region, std::string_view name, Items arguments) {
  const Callee& callee = shared.callee(name);
  if (arguments.size() != callee.function->inputs.size())
    invalid("the function ", Quoted{name}, " takes ", callee.function->inputs.size(), " values, not ",
            arguments.size());
  if (shared.descriptions != nullptr) shared.descriptions->note_arguments(name, *callee.function, region, arguments);
  const auto scope = std::make_unique<Scope>(shared, callee.structure, region, std::move(arguments), callee.name);
  Items results = scope->evaluate(callee.results);
  if (results.empty()) results.push_back({region.scalar(DType::kBool, 0)});
  const FaultPtr fault = fault_among(scope->evaluate(side_work(shared, callee)));
  if (fault && fault->changes_state && shared.descriptions == nullptr) results.assign(results.size(), {.fault = fault});
  return results;
}

std::span<const Special> function_operators() { return kFunctionsTable; }

}  // namespace inlay::tensorflow
