#include "option_values.h"

#include <algorithm>
#include <cmath>

#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, const std::string& expected) {
  throw UsageError("expected " + expected + ", but got " + in_quotes(text));
}

std::optional<Shape> parse_dims(std::string_view text) {
  Shape shape;
  if (text.empty()) return shape;
  for (const std::string_view part : split(text, "xX,")) {
    const std::optional<std::int64_t> dim = parse_number<std::int64_t>(trimmed(part));
    if (!dim || *dim < 0) return std::nullopt;
    shape.push_back(*dim);
  }
  return shape;
}

// NaN if the text is not a number, so that one range check covers that too.
double real_number(std::string_view text) { return parse_number<double>(trimmed(text)).value_or(std::nan("")); }

}  // namespace

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
  const std::optional<std::size_t> count = parse_number<std::size_t>(text);
  if (!count || *count < least || *count > most) {
    refuse(text, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *count;
}

double parse_positive(std::string_view text, const std::string& expected) {
  const double number = real_number(text);
  if (!std::isfinite(number) || number <= 0) refuse(text, expected);
  return number;
}

std::uint64_t parse_byte_count(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = lower_case(trimmed(text.substr(number.size())));
  double bytes = real_number(number);
  bool is_known_unit = unit.empty() || unit == "b";
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    if (unit != prefix && unit != prefix + "b" && unit != prefix + "ib") continue;
    bytes *= factor;
    is_known_unit = true;
  }
  const bool is_in_range = bytes >= 1 && bytes < 0x1p64;
  if (!is_known_unit || !is_in_range) refuse(text, "a size such as 512M or 2G");
  return static_cast<std::uint64_t>(bytes);
}

Size parse_size(std::string_view text) {
  constexpr std::int64_t kLongestSide = 65536;
  const Shape sides = parse_dims(text).value_or(Shape{});
  const auto is_side = [](std::int64_t side) { return side >= 1 && side <= kLongestSide; };
  if (sides.empty() || sides.size() > 2 || !std::all_of(sides.begin(), sides.end(), is_side)) {
    refuse(text, "a width and height such as 320x240, each from 1 to " + std::to_string(kLongestSide));
  }
  return {static_cast<std::size_t>(sides.front()), static_cast<std::size_t>(sides.back())};
}

ShapeOption parse_shape(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  const bool has_name = equals != std::string_view::npos;
  const std::optional<Shape> shape = parse_dims(has_name ? text.substr(equals + 1) : text);
  if (!shape) refuse(text, "a shape such as image=1x3x224x224");
  return {std::string(has_name ? text.substr(0, equals) : ""), *shape};
}

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, ",")) {
    const std::size_t slash = part.find('/');
    const double divisor = slash == std::string_view::npos ? 1 : real_number(part.substr(slash + 1));
    numbers.push_back(real_number(part.substr(0, slash)) / divisor);
    if (!std::isfinite(numbers.back())) refuse(text, "numbers such as 127.5, 1/255 or 104,117,123");
  }
  return numbers;
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(text));
  if (found == choices.end()) refuse(text, "one of " + joined(choices, ", "));
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace inlay::cli
