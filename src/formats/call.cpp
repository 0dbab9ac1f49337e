#include "formats/call.h"

namespace inlay {

ValueId NodeCall::in(size_t i) const {
  if (optional(i) == kNoValue) invalid("its input ", i, " is missing");
  return inputs_[i];
}

void NodeCall::require(std::string_view name) const {
  if (!has(name)) invalid("its attribute ", Quoted{name}, " is missing");
}

int64_t NodeCall::integer(std::string_view name) const {
  require(name);
  const std::vector<int64_t>& values = find(name)->ints;
  if (values.size() != 1) invalid("its attribute ", Quoted{name}, " must be one integer");
  return values[0];
}

int64_t NodeCall::positive(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t value = fallback ? integer(name, *fallback) : integer(name);
  if (value < 1) invalid("its attribute ", Quoted{name}, " is ", value, ", but must be positive");
  return checked_size(value);
}

float NodeCall::real(std::string_view name) const {
  require(name);
  if (floats(name).size() != 1) invalid("its attribute ", Quoted{name}, " must be one float");
  return floats(name)[0];
}

std::span<const int64_t> NodeCall::ints(std::string_view name) const {
  const AttributeValues* attribute = find(name);
  if (attribute == nullptr) return {};
  if (attribute->ints.empty() && (!attribute->floats.empty() || !attribute->strings.empty()))
    invalid("its attribute ", Quoted{name}, " must hold integers");
  return attribute->ints;
}

std::span<const float> NodeCall::floats(std::string_view name) const {
  const AttributeValues* attribute = find(name);
  return attribute != nullptr ? attribute->floats : std::span<const float>();
}

std::string_view NodeCall::word(std::string_view name) const {
  const AttributeValues* attribute = find(name);
  if (attribute == nullptr || (attribute->strings.empty() && attribute->ints.empty() && attribute->floats.empty()))
    return {};
  if (attribute->strings.size() != 1) invalid("its attribute ", Quoted{name}, " must be one string");
  return attribute->strings[0];
}

size_t NodeCall::choice(std::string_view name, std::initializer_list<std::string_view> options) const {
  const std::string_view given = word(name);
  const auto* found = given.empty() ? options.begin() : std::find(options.begin(), options.end(), given);
  if (found == options.end())
    invalid("its attribute ", Quoted{name}, " is ", Quoted{given}, ", but the choices are ", quoted_list(options));
  return static_cast<size_t>(found - options.begin());
}

void name_node_in(Error& error, std::string_view name, std::string_view op_type, const char* word) {
  error.add_place(text(word, " ", Quoted{name}, " (", op_type, ")"));
}

Error missing_operators_error(std::span<const std::string_view> names) {
  constexpr size_t kMostListed = 200;
  return {Status::kUnsupported, text("these operators are not supported: ", quoted_list(names, kMostListed),
                                     ". Export the model without them, choose inputs and outputs that leave them out, "
                                     "or supply them in an extension")};
}

}  // namespace inlay
