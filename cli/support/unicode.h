// UTF-8, and text from a file made safe to show.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace inlay::cli {

constexpr char32_t kReplacementCharacter = 0xFFFD;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline bool is_utf16(std::string_view file) { return file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF"); }
// As UTF-8, from that, from UTF-16 with a byte order mark, or from Windows-1252.
std::string decoded(std::string_view file);

// Removes the first character from `text`, which is not empty. If that is not valid UTF-8, removes one byte and gives
// nothing.
std::optional<char32_t> take_character(std::string_view& text);

void append_utf8(std::string& text, char32_t character);

bool is_utf8(std::string_view text);

// Whether a terminal would act on the character instead of showing it.
bool is_control(char32_t character);

// The text with control characters and invalid bytes written as \x1b or \u202e.
std::string printable(std::string_view text);

// `value` in lower-case hexadecimal, padded with zeros.
std::string hex_digits(char32_t value, int count);

}  // namespace inlay::cli
