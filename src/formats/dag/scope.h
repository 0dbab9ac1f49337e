// Translates one graph, the main one or a body, and knows what its names stand for.
#pragma once

#include "formats/dag/schedule.h"
#include "ops/subgraph.h"

namespace inlay::dag {

// By the format's own table, or by an extension.
bool can_translate(const Document& document, const LoadContext& context, const NodeRecord& node);

class Scope {
 public:
  // Stands in for translate(), here and in every body.
  using Visitor = std::function<void(Scope& scope, const NodeRecord& node)>;

  // The main graph.
  Scope(const Schedule& schedule, const Document& document, Graph& graph, LoadContext& context)
      : schedule_(schedule), document_(document), builder_(graph, context) {}
  // A body of one of the outer scope's nodes. It may be built into the outer graph itself.
  Scope(Scope& outer, const GraphRecord& body, Graph& graph);

  void define(std::string_view name, ValueId value) { values_.add(name, value); }
  ValueId find(std::string_view name);
  // A value of the outer graph that has no name.
  ValueId adopt(ValueId outer_value) { return builder_.adopt(outer_value); }
  ValueIds inputs_of(const NodeRecord& node);
  void translate_nodes();
  void translate(const NodeRecord& node);
  void set_visitor(const Visitor& visitor) { visitor_ = &visitor; }

  // The outer graph's values that became further inputs of this one, in order.
  const ValueIds& captured() const { return builder_.captured(); }
  Builder& builder() { return builder_; }
  const Document& document() const { return document_; }
  int nesting() const { return nesting_; }

 private:
  const Schedule& schedule_;
  const Document& document_;
  BodyBuilder builder_;
  Scope* outer_ = nullptr;
  const Visitor* visitor_ = nullptr;
  int nesting_ = 0;
  NameMap<ValueId> values_;
};

}  // namespace inlay::dag
