// How the nodes of a graph or a function are wired: names become numbers, and TensorFlow 1's branches and loops, which
// a file only implies through Switch, Merge, Enter and Exit, become a tree of contexts.
#pragma once

#include <set>

#include "base/names.h"
#include "formats/tensorflow/document.h"

namespace inlay::tensorflow {

// One output of a vertex, or an argument. A control edge has the output -1.
struct Edge {
  static constexpr int32_t kArgument = -1;
  static constexpr int32_t kUndefined = -2;

  int32_t vertex = kUndefined;
  int32_t output = 0;

  auto operator<=>(const Edge&) const = default;  // NOLINT(modernize-use-nullptr): it takes the implied 0 for a pointer
};
using Edges = std::vector<Edge>;

enum class Role : uint8_t { kPlain, kSwitch, kMerge, kEnter, kExit, kNextIteration, kLoopCondition, kLoopMerge };

struct Vertex {
  const NodeRecord* node = nullptr;
  Edges inputs;
  Edges controls;
  Role role = Role::kPlain;
  bool needed = false;
  bool after_effect = false;  // it changes a variable, or follows something that does
  int32_t context = 0;
  int32_t merges_before = 0;  // on the longest path to it
  int32_t group = -1;         // of a Merge or an Exit
};

// The outermost is number 0.
struct Context {
  int32_t parent = -1;
  int32_t depth = 0;
  bool in_loop = false;
  bool is_loop = false;
  Edge predicate;  // of a branch, or a loop's condition
  bool side = false;
  std::vector<int32_t> variables;  // a loop's needed Merges
};

// Merges that one branch can compute together, or the Exits of one loop.
struct Group {
  std::vector<int32_t> members;
  int32_t context = 0;  // the loop's, or that of one side of the branch
  Edges outer_inputs;   // what its inside reads from around it
};

using FunctionNames = std::set<std::string_view>;

Role role_of(std::string_view op);
bool changes_variable(std::string_view op);
// Those that change a variable, themselves or through others.
FunctionNames functions_with_effects(const GraphRecord& graph);

class Structure {
 public:
  // The main graph, cut at the tensors that are fed: those are its arguments.
  Structure(const GraphRecord& graph, const FunctionNames& effects, std::span<const std::string_view> fed);
  Structure(const GraphRecord& graph, const FunctionNames& effects, const Function& function);

  // Marks what these need, and forms the groups. Call it once.
  void need(const Edges& results);

  // As control edges.
  Edges all_vertices(bool in_loops_too = false) const;

  int32_t vertex_named(std::string_view name) const;
  Edge resolve(std::string_view input) const;
  std::string explain_undefined(std::string_view input) const;

  const Vertex& operator[](int32_t vertex) const { return vertices_[vertex]; }
  int32_t size() const { return static_cast<int32_t>(vertices_.size()); }
  const Context& context(int32_t number) const { return contexts_[number]; }
  const Group& group_of(int32_t vertex) const { return groups_[vertices_[vertex].group]; }
  bool is_within(int32_t context, int32_t outer) const;

  // The context, directly within a Merge's own, that one of its inputs comes from; the Merge's own if there is none.
  int32_t branch_of(const Vertex& merge, size_t input) const;
  // Which input a Merge of two takes when its group's predicate has this value.
  Edge chosen_input(int32_t merge, bool predicate) const;
  // Looks through Identity nodes.
  Edge origin(Edge edge) const;

 private:
  void connect(const Nodes& nodes, std::span<const std::string_view> fed);
  Edge resolve_in_function(std::string_view input) const;
  void analyse(const FunctionNames& effects);
  void place(int32_t number, const FunctionNames& effects);
  int32_t context_of(Edge edge) const;
  int32_t add_context(Context context);
  int32_t common_context(int32_t a, int32_t b) const;
  void form_groups();
  void find_outer_inputs(Group& group) const;

  const GraphRecord& graph_;
  const Function* function_ = nullptr;
  std::vector<Vertex> vertices_;
  NameMap<int32_t> numbers_;
  NameMap<int32_t> arguments_;
  std::map<Edge, int32_t> fed_;
  std::vector<Context> contexts_{1};
  std::map<std::string_view, int32_t> loops_;
  std::map<std::pair<int32_t, Edge>, int32_t> branches_;  // to the false side, which the true side follows
  std::vector<int32_t> first_branch_;                     // by Switch; -1 for a loop's
  std::vector<Edge> origins_;                             // by vertex: what it only passes on
  std::vector<Group> groups_;
};

}  // namespace inlay::tensorflow
