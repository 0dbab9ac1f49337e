#include "support/unicode.h"

#include <array>
#include <bit>
#include <cstdint>

#include "support/bytes.h"

namespace inlay::cli {
namespace {

std::string from_utf16(std::string_view file, ByteOrder order) {
  std::string text;
  for (ByteCursor cursor(file, order); !cursor.rest().empty();) {
    char32_t character = cursor.u16();
    if ((character & 0xFC00) == 0xD800) character = 0x10000 + ((character & 0x3FF) << 10) + (cursor.u16() & 0x3FFU);
    append_utf8(text, character);
  }
  return text;
}

std::string from_windows_1252(std::string_view file) {
  // Elsewhere it agrees with Unicode.
  constexpr std::u16string_view kFrom0x80 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(kFrom0x80.size() == 0x20);
  std::string text;
  for (const char byte : file) {
    const char32_t code = static_cast<std::uint8_t>(byte);
    append_utf8(text, code >= 0x80 && code < 0xA0 ? char32_t{kFrom0x80[code - 0x80]} : code);
  }
  return text;
}

}  // namespace

std::string decoded(std::string_view file) {
  if (is_utf16(file)) return from_utf16(file.substr(2), file.front() == '\xFF' ? ByteOrder::kLittle : ByteOrder::kBig);
  return file.starts_with(kUtf8Mark) || is_utf8(file) ? std::string(file) : from_windows_1252(file);
}

std::optional<char32_t> take_character(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const auto following = static_cast<std::size_t>(std::countl_one(lead) - 1);
  if (following < 1 || following > 3 || following > text.size()) return std::nullopt;
  char32_t character = lead & (0x3FU >> following);
  for (const char byte : text.substr(0, following)) {
    if ((byte & 0xC0) != 0x80) return std::nullopt;
    character = character << 6 | static_cast<char32_t>(byte & 0x3F);
  }
  constexpr std::array<char32_t, 4> kSmallest = {0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = character >= 0xD800 && character < 0xE000;
  if (character < kSmallest[following] || character > 0x10FFFF || is_surrogate) return std::nullopt;
  text.remove_prefix(following);
  return character;
}

void append_utf8(std::string& text, char32_t character) {
  constexpr std::array<char32_t, 4> kLead = {0, 0xC0, 0xE0, 0xF0};
  std::size_t following = 0;
  for (const char32_t limit : {0x80U, 0x800U, 0x10000U}) following += character >= limit ? 1 : 0;
  text += static_cast<char>(kLead[following] | character >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (character >> (6 * following) & 0x3F));
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

bool is_control(char32_t character) {
  const bool breaks_or_reorders_line =
      (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  return character < 0x20 || (character >= 0x7F && character < 0xA0) || breaks_or_reorders_line;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto lead = static_cast<std::uint8_t>(text.front());
    const std::optional<char32_t> character = take_character(text);
    if (character && !is_control(*character)) {
      append_utf8(shown, *character);
    } else if (character && *character >= 0x80) {
      shown += "\\u" + hex_digits(*character, 4);
    } else {
      shown += "\\x" + hex_digits(lead, 2);
    }
  }
  return shown;
}

std::string hex_digits(char32_t value, int count) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  while (count-- > 0) digits += kDigits[value >> (4 * count) & 0xF];
  return digits;
}

}  // namespace inlay::cli
