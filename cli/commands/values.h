// The values of a model file that a person may name as an input.
#pragma once

#include <inlay/inlay.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace inlay::cli {

// The value that one of the graph's inputs or outputs stands for: with a signature, the tensor behind the key.
std::string value_behind(const Graph& graph, const ValueInfo& end);

class Values {
 public:
  // The graph must outlive this.
  Values(const Graph& graph, std::string model_path);

  [[nodiscard]] bool contains(const std::string& name) const { return find(name) != nullptr; }
  [[nodiscard]] bool is_input(const std::string& name) const { return input_set_.contains(name); }
  [[nodiscard]] std::size_t input_count() const { return input_names_.size(); }

  // As the file declares it; an inner value has no type or shape. The error for an unknown name lists the inputs.
  [[nodiscard]] const ValueInfo& at(const std::string& name) const;

  // For an argument without NAME=. With several inputs, the error shows `usage`.
  [[nodiscard]] const ValueInfo& only_input(const std::string& usage) const;

 private:
  [[nodiscard]] const ValueInfo* find(const std::string& name) const;
  [[nodiscard]] std::string inputs_text() const;

  const Graph* graph_;
  std::string model_path_;
  std::vector<std::string> input_names_;
  std::set<std::string> input_set_;
  mutable std::map<std::string, ValueInfo> values_;
};

}  // namespace inlay::cli
