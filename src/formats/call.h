// One of a file's nodes while it is being translated: its inputs and attributes, the same in every format.
#pragma once

#include "formats/attributes.h"
#include "ops/builder.h"

namespace inlay {

// Each format adds what is its own in a class named Call.
class NodeCall {
 public:
  NodeCall(const NodeCall&) = delete;
  NodeCall& operator=(const NodeCall&) = delete;

  Builder& builder() const { return builder_; }

  const ValueIds& inputs() const { return inputs_; }
  ValueId in(size_t i) const;
  ValueId optional(size_t i) const { return i < inputs_.size() ? inputs_[i] : kNoValue; }

  // Null if it is absent.
  virtual const AttributeValues* find(std::string_view name) const = 0;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  void require(std::string_view name) const;

  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const { return has(name) ? integer(name) : fallback; }
  // A size or a count: at least 1, and not absurd.
  int64_t positive(std::string_view name, std::optional<int64_t> fallback = std::nullopt) const;
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  float real(std::string_view name) const;
  float real(std::string_view name, float fallback) const { return has(name) ? real(name) : fallback; }
  // These three are empty if it is absent.
  std::span<const int64_t> ints(std::string_view name) const;
  std::span<const float> floats(std::string_view name) const;
  std::string_view word(std::string_view name) const;
  // The position of the attribute's text among `options`; the first is the default.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> options) const;
  template <class Enum>
  Enum choice(std::string_view name, std::initializer_list<std::string_view> options) const {
    return static_cast<Enum>(choice(name, options));
  }

 protected:
  NodeCall(Builder& builder, ValueIds inputs) : builder_(builder), inputs_(std::move(inputs)) {}
  ~NodeCall() = default;

 private:
  Builder& builder_;
  ValueIds inputs_;
};

// A row of a reader's table.
template <class Call>
struct OperatorOf {
  using Converter = ValueIds (*)(const Call& call);

  std::string_view name;
  Converter convert;
};

// Null if no family has it.
template <class Call>
typename OperatorOf<Call>::Converter find_in(std::initializer_list<std::span<const OperatorOf<Call>>> families,
                                             std::string_view name) {
  for (const auto& family : families) {
    for (const OperatorOf<Call>& entry : family) {
      if (entry.name == name) return entry.convert;
    }
  }
  return nullptr;
}

// "node 'conv1' (Conv)", in front of the message.
void name_node_in(Error& error, std::string_view name, std::string_view op_type, const char* word = "node");

// Such an error is not the model's fault, so nothing may put it off or pass over it.
inline bool is_out_of_memory(const Error& error) {
  return error.status() == Status::kOutOfMemory || error.status() == Status::kMemoryLimit;
}

// The one error that lists every operator that a model lacks.
Error missing_operators_error(std::span<const std::string_view> names);

}  // namespace inlay
