#include "commands/values.h"

#include <utility>

#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

bool has_value(const Graph& graph, const std::string& name) {
  try {
    return !graph.find_value(name).name.empty();
  } catch (const Error& error) {
    if (error.status() != INLAY_ERROR_INVALID_ARGUMENT) throw;
    return false;
  }
}

}  // namespace

std::string value_behind(const Graph& graph, const ValueInfo& end) {
  try {
    return graph.signature().empty() ? end.name : graph.find_value(end.name).name;
  } catch (const Error& error) {
    if (error.status() != INLAY_ERROR_INVALID_ARGUMENT) throw;
    return end.name;  // a sparse tensor is no one value
  }
}

Values::Values(const Graph& graph, std::string model_path) : graph_(&graph), model_path_(std::move(model_path)) {
  for (const ValueInfo& input : graph.inputs()) {
    input_names_.push_back(input.name);
    input_set_.insert(input.name);
    values_.emplace(input.name, input);
  }
  for (const ValueInfo& weight : graph.weights()) values_.emplace(weight.name, weight);
  for (const NodeInfo& node : graph.nodes()) {
    if (node.parent >= 0) continue;
    for (const std::string& output : node.outputs) {
      if (!output.empty()) values_[output].name = output;
    }
  }
}

const ValueInfo* Values::find(const std::string& name) const {
  auto found = values_.find(name);
  if (found == values_.end() && name.ends_with(":0") && graph_->format() == "tensorflow") {
    found = values_.find(name.substr(0, name.size() - 2));
  }
  // A loss head's label is not listed, since it needs no value.
  if (found == values_.end() && graph_->format() == "mxnet" && has_value(*graph_, name)) {
    found = values_.try_emplace(name).first;
    found->second.name = name;
  }
  if (found == values_.end()) return nullptr;
  if (is_input(found->first)) return &found->second;
  for (const std::string& input : input_names_) {
    if (value_behind(*graph_, values_.at(input)) == found->first) return &values_.at(input);
  }
  return &found->second;
}

const ValueInfo& Values::at(const std::string& name) const {
  const ValueInfo* found = find(name);
  if (found == nullptr) {
    throw Failure(model_path_ + " has no value named " + in_quotes(name) + "; it has " + inputs_text());
  }
  return *found;
}

const ValueInfo& Values::only_input(const std::string& usage) const {
  if (input_count() != 1) throw Failure(model_path_ + " has " + inputs_text() + "; name the value, as in " + usage);
  return at(input_names_.front());
}

std::string Values::inputs_text() const {
  if (graph_->signature().empty() && !graph_->signatures().empty()) {
    return "the signatures " + quoted_list(graph_->signatures()) + " for --signature to choose from";
  }
  if (input_names_.empty()) return "no inputs";
  return (input_count() == 1 ? "the input " : "the inputs ") + quoted_list(input_names_);
}

}  // namespace inlay::cli
