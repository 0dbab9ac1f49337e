// Building the graphs that branches and loops run.
#pragma once

#include <unordered_map>

#include "ops/builder.h"

namespace inlay {

// Builds a body. A value of the enclosing graph becomes one of the body's constants, or a further input.
class BodyBuilder : public Builder {
 public:
  // Without an enclosing graph, or with the very one being built, values are used as they are.
  BodyBuilder(Graph& graph, LoadContext& context, const Graph* outer = nullptr)
      : Builder(graph, context), outer_(outer != &graph ? outer : nullptr) {}

  ValueId adopt(ValueId outer_value);
  // The enclosing graph's values that became inputs, in order.
  const ValueIds& captured() const { return captured_; }

 private:
  const Graph* outer_;
  std::unordered_map<ValueId, ValueId> adopted_;
  ValueIds captured_;
};

// Gives x, except that a run in which the condition is `forbidden` fails with this message.
ValueId refuse_if(Builder& b, ValueId condition, bool forbidden, std::string message, ValueId x);

// A loop of `count` iterations. The body is given the iteration's number and the carried values, which keep their
// ranks. It returns their successors, and then values that are stacked, or `joined` as vectors.
using Iteration = std::function<ValueIds(BodyBuilder& inner, const ValueIds& given)>;
ValueIds repeat(Builder& b, ValueId count, const ValueIds& carried, bool joined, const Iteration& iteration);

}  // namespace inlay
