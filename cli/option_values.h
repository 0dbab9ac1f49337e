// The small languages of option values. Each function throws a UsageError that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "commands/commands.h"

namespace inlay::cli {

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most);

double parse_positive(std::string_view text, const std::string& expected);

// "512M", "1.5GiB" or "4096".
std::uint64_t parse_byte_count(std::string_view text);

// "224x224", or "224" for a square.
Size parse_size(std::string_view text);

// "image=1x3x224x224", "1x3x224x224", or "rate=" for a scalar.
ShapeOption parse_shape(std::string_view text);

// "0.5" or "1/58.4,1/57.1,1/57.4".
std::vector<double> parse_numbers(std::string_view text);

// The index of the choice that the text spells, in any letter case.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);

}  // namespace inlay::cli
