// Changes a model and leaves its syntax whole. libFuzzer's own changes nearly always end in the parser; these reach the
// operators.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <random>

#include "bundle.h"
#include "support.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace {

// A field of Protocol Buffers.
struct Field {
  std::uint64_t tag = 0;
  std::uint64_t number = 0;
  std::string bytes;         // unless it is a varint
  std::vector<Field> inner;  // if the bytes seem to be a message, which this then stands for

  bool is_varint() const { return tag % 8 == 0; }
  bool is_delimited() const { return tag % 8 == 2; }
  bool is_text() const {
    return is_delimited() && std::ranges::all_of(bytes, [](char c) { return c >= ' '; });
  }
  bool holds_numbers() const { return inner.empty() && !is_text(); }
};
using Message = std::vector<Field>;

std::optional<std::uint64_t> take_varint(std::string_view& rest) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(rest[0]);
    rest.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// Empty if the bytes are no message.
Message decoded(std::string_view rest, int depth) {
  constexpr int kDeepest = 16;
  Message message;
  while (!rest.empty()) {
    Field& field = message.emplace_back(Field{.tag = take_varint(rest).value_or(0)});
    const std::uint64_t wire = field.tag % 8;
    const std::optional<std::uint64_t> number = wire == 1 ? 8 : wire == 5 ? 4 : take_varint(rest);
    if (field.tag < 8 || (wire > 2 && wire != 5) || !number || (!field.is_varint() && *number > rest.size())) return {};
    field.number = *number;
    if (!field.is_varint()) field.bytes = rest.substr(0, *number);
    rest.remove_prefix(field.bytes.size());
    if (field.is_delimited() && !field.is_text() && depth < kDeepest) field.inner = decoded(field.bytes, depth + 1);
  }
  return message;
}

std::string encoded(const Message& message) {
  std::string all;
  for (const Field& field : message) {
    const std::string bytes = field.inner.empty() ? field.bytes : encoded(field.inner);
    all += varint(field.tag);
    all += field.is_varint() ? varint(field.number) : field.is_delimited() ? varint(bytes.size()) : "";
    all += bytes;
  }
  return all;
}

struct Site {
  Message* message;
  std::ptrdiff_t index;

  Field& field() const { return message->begin()[index]; }
};
// By the tags that lead to them.
using Places = std::map<std::string, std::vector<Site>>;

void gather(Message& message, const std::string& path, Places& places) {
  for (std::ptrdiff_t index = 0; index < std::ssize(message); ++index) {
    const Site site{&message, index};
    const std::string place = path + varint(site.field().tag);
    places[place].push_back(site);
    gather(site.field().inner, place, places);
  }
}

class Mutator {
 public:
  void seed(unsigned seed) { random_.seed(seed); }

  void change(fuzz::Part& part) {
    std::string& content = part.content;
    if (content.starts_with('<') || content.starts_with('{') || part.label.starts_with("shape ")) {
      change_text(content);
    } else {
      part.label.empty() ? change_message(content) : change_element(content);
    }
  }

  std::size_t below(std::size_t count) { return random_() % count; }

 private:
  // Mostly small, as sizes and axes are; otherwise at the edge of a type or of a limit.
  std::int64_t number_near(std::uint64_t old) {
    constexpr int kPowers[] = {4, 6, 7, 8, 10, 15, 16, 20, 24, 31, 32, 40, 48, 62, 63};
    if (below(4) == 0) return static_cast<std::int64_t>(old + below(3) - 1);
    if (below(3) != 0) return static_cast<std::int64_t>(below(13)) - 4;
    const std::uint64_t edge = (std::uint64_t{1} << kPowers[below(std::size(kPowers))]) + below(3) - 1;
    return static_cast<std::int64_t>(below(4) == 0 ? 0 - edge : edge);
  }

  // Leaves `value` in the stock for its place, and gives one that stood at such a place in any model before.
  std::string trade(const std::string& place, const std::string& value) {
    constexpr std::size_t kStock = 256;
    if (stocks_.size() > 16 * kStock) stocks_.clear();
    std::vector<std::string>& stock = stocks_[place];
    if (std::ranges::count(stock, value) == 0)
      (stock.size() < kStock ? stock.emplace_back() : stock[below(kStock)]) = value;
    return stock[below(stock.size())];
  }

  // Of an array of integers or floats.
  void change_element(std::string& bytes) {
    constexpr std::uint32_t kFloats[] = {0,          0x3F000000, 0xBF800000, 0x40400000, 0x00800000, 0x4F000000,
                                         0x5F000000, 0xDF000001, 0x7F7FFFFF, 0x7F800000, 0xFF800000, 0x7FC00000};
    const std::size_t width = bytes.size() < 4 ? 1 : bytes.size() < 8 || below(2) == 0 ? 4 : 8;
    if (bytes.empty()) return;
    char* const element = &bytes[below(bytes.size() / width) * width];
    std::int64_t number = 0;
    std::memcpy(&number, element, width);
    number = width == 4 && below(2) == 0 ? kFloats[below(std::size(kFloats))] : number_near(number);
    std::memcpy(element, &number, width);
  }

  // Each kind of field is as likely as any other, or names would crowd out the few numbers that operators read.
  void change_message(std::string& bytes) {
    Message root = decoded(bytes, 0);
    Places places;
    gather(root, "", places);
    if (places.empty()) return change_element(bytes);
    auto place = places.begin();
    for (int attempt = 0; attempt < 4 && (attempt == 0 || !place->second[0].field().holds_numbers()); ++attempt)
      place = std::next(places.begin(), static_cast<std::ptrdiff_t>(below(places.size())));
    const Site site = place->second[below(place->second.size())];
    Field& field = site.field();
    const std::size_t action = below(field.holds_numbers() ? 16 : 4);
    if (action == 0) {
      site.message->erase(site.message->begin() + site.index);
    } else if (action == 1) {
      site.message->insert(site.message->begin() + site.index, Field(field));
    } else if (field.is_varint()) {
      field.number = number_near(field.number);
    } else if (action < 4) {
      field = {.tag = field.tag, .bytes = trade(place->first, field.bytes)};
    } else if (field.bytes.size() % 4 == 0 && action > 5) {
      change_element(field.bytes);
    } else if (field.is_delimited()) {
      field.bytes.replace(below(field.bytes.size() + 1), below(2), varint(number_near(0)));  // a packed list
    }
    bytes = encoded(root);
  }

  // Mostly among an operator's attributes.
  std::size_t place_in(const std::string& text) {
    const bool is_xml = text.starts_with('<');
    const std::string_view mark = is_xml ? "<data " : "\"attrs\"";
    std::vector<std::size_t> starts;
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) starts.push_back(at);
    if (starts.empty() || below(4) == 0) return below(text.size() + 1);
    const std::size_t start = starts[below(starts.size())];
    return start + below(std::min(text.find(is_xml ? '>' : '}', start), text.size()) - start);
  }

  // XML and JSON alike keep nearly everything between quotes.
  void change_text(std::string& text) {
    constexpr std::size_t kNowhere = std::string::npos;
    const std::size_t at = place_in(text);
    const std::size_t action = below(8);
    const auto replace = [&](std::size_t begin, std::size_t end, const auto& replacement) {
      if (begin != kNowhere) text.replace(begin, end - begin, replacement(text.substr(begin, end - begin)));
    };
    const auto none_or_two = [&](const std::string& old) { return below(2) == 0 ? "" : old + old; };
    if (action < 4) {
      const std::size_t begin = text.find_first_of("-0123456789", at);
      replace(begin, text.find_first_not_of("0123456789", begin + 1), [&](const std::string& old) {
        std::int64_t number = 0;
        std::from_chars(old.data(), old.data() + old.size(), number);
        return std::to_string(number_near(number));
      });
    } else if (action < 7) {
      const std::string_view opening = text.starts_with('<') ? "=\"" : "\": \"";
      const std::size_t key_end = text.find(opening, at);
      if (key_end == kNowhere || key_end == 0) return;
      const std::size_t key = text.find_last_of(" \"", key_end - 1) + 1;
      const std::size_t begin = key_end + opening.size();
      replace(begin, text.find('"', begin),
              [&](const std::string& old) { return trade(text.substr(key, key_end - key), old); });
    } else if (text.starts_with('<')) {
      const std::size_t begin = text.find(below(2) == 0 ? "<dim>" : "<edge ", at);
      replace(begin, text.find('<', text.find('/', begin)), none_or_two);
    } else {
      const std::size_t begin = text.find_first_of(", ", at);
      replace(begin, text.find_first_of(",)]}", begin + 1), none_or_two);
    }
  }

  std::minstd_rand random_;
  std::map<std::string, std::vector<std::string>> stocks_;
};

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  static Mutator mutator;
  mutator.seed(seed);
  if (mutator.below(8) == 0) return LLVMFuzzerMutate(data, size, max_size);
  fuzz::Bundle parts = fuzz::split(fuzz::text_of(data, size));
  mutator.change(parts[mutator.below(3) != 0 ? 0 : mutator.below(parts.size())]);
  return joined(parts).copy(reinterpret_cast<char*>(data), max_size);
}
