// The tables are sorted text, so they need no relocation and only the pages that a graph asks for are read from disk.
//
// A record is "|Operator word word...". An argument's word is "name=" and then:
//   T or T/1 or /1    the attribute that gives its type, and the type without that; "&" in front makes a reference
//   N*T or N/2*T      a list of N such tensors
//   *T                a list whose types T lists
// An attribute's word is "name:", a letter of kKindLetters (a capital for a list), and its default in hexadecimal.
#include "formats/tensorflow/op_definitions.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace inlay::tensorflow {
namespace {

// No record crosses the end of a page. MSVC limits a literal's length.
using Page = char[2048];

constexpr Page kOutputs[] = {
#include "formats/tensorflow/op_outputs.inc"
};

// Only the drop-in library keeps this one.
constexpr Page kParameters[] = {
#include "formats/tensorflow/op_parameters.inc"
};

// By Attribute::Kind.
constexpr std::string_view kKindLetters = "..sifbthx.u";
constexpr int64_t kLongestList = 1 << 16;

// Removes and returns what stands before the separator, or everything.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

// The words after the operator's name.
std::optional<std::string_view> find_record(std::span<const Page> table, std::string_view op) {
  const auto after = std::upper_bound(table.begin(), table.end(), op, [](std::string_view name, const Page& page) {
    const std::string_view records(page + 1, sizeof page - 1);
    return name < records.substr(0, records.find_first_of(" |"));
  });
  if (after == table.begin()) return std::nullopt;
  // Halving by characters, and then going back to where that record starts.
  for (std::string_view records = *(after - 1) + 1; !records.empty();) {
    const size_t start = records.substr(0, records.size() / 2).rfind('|') + 1;
    std::string_view later = records.substr(start);
    std::string_view record = take_until(later, '|');
    const int order = take_until(record, ' ').compare(op);
    if (order == 0) return record;
    records = order < 0 ? later : records.substr(0, start);
  }
  return std::nullopt;
}

int32_t number_in(std::string_view digits, int base = 10) {
  int32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

ArgumentDefinition parse_argument(std::string_view word) {
  ArgumentDefinition argument{.name = take_until(word, '=')};
  argument.is_list = word.find('*') != std::string_view::npos;
  if (argument.is_list) {
    std::string_view count = take_until(word, '*');
    argument.count_attribute = take_until(count, '/');
    argument.count = number_in(count);
  }
  argument.is_reference = word.starts_with('&');
  if (argument.is_reference) word.remove_prefix(1);
  argument.type_attribute = take_until(word, '/');
  argument.type = number_in(word);
  return argument;
}

AttributeDefinition parse_attribute(std::string_view word) {
  AttributeDefinition attribute{.name = take_until(word, ':')};
  attribute.is_list = word[0] < 'a';
  const char letter = attribute.is_list ? static_cast<char>(word[0] - 'A' + 'a') : word[0];
  attribute.kind = static_cast<Attribute::Kind>(kKindLetters.find(letter));
  for (size_t i = 1; i < word.size(); i += 2) attribute.fallback += static_cast<char>(number_in(word.substr(i, 2), 16));
  return attribute;
}

}  // namespace

int32_t ArgumentDefinition::length(const NodeRecord& node) const {
  if (!is_list) return 1;
  const Attribute* types = count_attribute.empty() ? node.find(type_attribute) : nullptr;
  const int64_t tensors = types != nullptr ? std::ssize(types->ints) : node.integer(count_attribute, count);
  if (tensors < 0 || tensors > kLongestList)
    invalid("node '", node.name, "' claims ", tensors, " tensors for '", name, "'; the limit is ", kLongestList);
  return static_cast<int32_t>(tensors);
}

DataType ArgumentDefinition::type_at(const NodeRecord& node, int32_t index) const {
  const Attribute* given = type_attribute.empty() ? nullptr : node.find(type_attribute);
  const size_t position = count_attribute.empty() ? static_cast<size_t>(index) : 0;
  const int64_t element = given != nullptr && position < given->ints.size() ? given->ints[position] : type;
  if (element <= 0 || element >= int64_t{2} * kReference) return 0;
  return static_cast<DataType>(is_reference && element < kReference ? element + kReference : element);
}

bool is_registered(std::string_view op) { return find_record(kOutputs, op).has_value(); }

std::optional<std::vector<DataType>> output_types(const NodeRecord& node) {
  std::optional<std::string_view> words = find_record(kOutputs, node.op);
  if (!words) return std::nullopt;
  std::vector<DataType> types;
  while (!words->empty()) {
    const ArgumentDefinition output = parse_argument(take_until(*words, ' '));
    for (int32_t i = 0, length = output.length(node); i < length; ++i) types.push_back(output.type_at(node, i));
  }
  return types;
}

std::optional<int32_t> first_output_of(const NodeRecord& node, std::string_view argument) {
  int32_t position = 0;
  for (const ArgumentDefinition& output : output_arguments(node.op)) {
    if (output.name == argument) return position;
    position += output.length(node);
  }
  return std::nullopt;
}

std::vector<ArgumentDefinition> output_arguments(std::string_view op) {
  std::vector<ArgumentDefinition> outputs;
  for (std::string_view words = find_record(kOutputs, op).value_or(""); !words.empty();)
    outputs.push_back(parse_argument(take_until(words, ' ')));
  return outputs;
}

std::optional<Parameters> parameters_of(std::string_view op) {
  std::optional<std::string_view> words = find_record(kParameters, op);
  if (!words) return std::nullopt;
  Parameters parameters;
  while (!words->empty()) {
    const std::string_view word = take_until(*words, ' ');
    if (word.find(':') == std::string_view::npos) {
      parameters.inputs.push_back(parse_argument(word));
    } else {
      parameters.attributes.push_back(parse_attribute(word));
    }
  }
  return parameters;
}

}  // namespace inlay::tensorflow
