// Translates the nodes of one graph or one call of a function, on demand: only what is asked for is ever looked at.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "formats/tensorflow/descriptions.h"
#include "formats/tensorflow/region.h"
#include "formats/tensorflow/variables.h"

namespace inlay::tensorflow {

// A function, with what a call of it must compute.
struct Callee {
  std::string_view name;
  const Function* function;
  Structure structure;
  Edges results;
  Edges effects;
};

// What all the scopes of one translation share.
class Shared {
 public:
  // With descriptions, nothing will be run: every value is noted, and one that cannot be computed is stood in for.
  Shared(const GraphWithVariables& from, Heap& heap, Descriptions* notes);

  const Callee& callee(std::string_view name);
  // Calls within calls can multiply the work without end.
  void count_node();
  // Its exception took as long as several nodes do.
  void count_failure() { nodes_left_ -= 4; }

  const GraphWithVariables& source;
  const FunctionNames effects;
  Variables variables;
  Descriptions* const descriptions;
  int nesting = 0;
  // The Placeholders that became inputs, by their position in the file.
  std::map<int32_t, std::pair<ValueDescription, ValueId>> placeholders;

 private:
  std::map<std::string_view, Callee> callees_;
  int64_t nodes_left_ = 0;
};

// Counts one level of recursion while it lives, and refuses to go too deep.
class Nested {
 public:
  explicit Nested(int& nesting);
  ~Nested() { --nesting_; }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

 private:
  int& nesting_;
};

class Scope {
 public:
  // The main graph, or a call of the function with this name.
  Scope(Shared& shared, const Structure& structure, Region& region, Items arguments, std::string_view function = {})
      : shared_(shared),
        structure_(structure),
        region_(region),
        arguments_(std::move(arguments)),
        function_(function) {}
  // The inside of one of the outer scope's contexts.
  Scope(Scope& outer, int32_t context, Region& region)
      : shared_(outer.shared_),
        structure_(outer.structure_),
        region_(region),
        function_(outer.function_),
        outer_(&outer),
        context_(context) {}

  Items evaluate(const Edges& edges);
  void define(int32_t vertex, Items outputs);

  Shared& shared() const { return shared_; }
  const Structure& structure() const { return structure_; }
  Region& region() const { return region_; }
  bool is_main() const { return function_.empty() && outer_ == nullptr; }

 private:
  bool is_outside(Edge edge) const;
  bool is_ready(Edge edge) const { return edge.vertex < 0 || is_outside(edge) || outputs_.contains(edge.vertex); }
  Item item_at(Edge edge);
  Edges sources_of(int32_t number);
  std::optional<bool> known_predicate(int32_t merge);
  bool wait_for_sources(int32_t vertex, std::vector<int32_t>& pending);
  void translate(int32_t vertex);
  Items outputs_of(int32_t number);
  Items inputs_of(const Vertex& vertex);
  void give_up(int32_t vertex, Error& error);
  FaultPtr effect_before(const Vertex& vertex);

  // In wiring.cpp, for TensorFlow 1's control flow:
  Items translate_switch(const Vertex& vertex);
  Items translate_merge(int32_t merge);
  Items translate_loop(int32_t exit);
  Items define_group(int32_t member, const Items& results);

  Shared& shared_;
  const Structure& structure_;
  Region& region_;
  Items arguments_;
  std::string_view function_;
  Scope* outer_ = nullptr;
  int32_t context_ = 0;
  std::unordered_map<int32_t, Items> outputs_;
  std::unordered_set<int32_t> waiting_;
};

// An operator that needs more than tensors.
struct Special {
  std::string_view name;
  Items (*translate)(Scope& scope, int32_t vertex, const Items& inputs);
  bool takes_faults = false;  // otherwise a faulty input makes every output faulty
};

std::span<const Special> function_operators();
std::span<const Special> list_operators();
std::span<const Special> value_operators();

// For a node whose operator is itself the name of a function.
Items call_function(Shared& shared, Region& region, std::string_view name, Items arguments);

}  // namespace inlay::tensorflow
