#include "formats/openvino/xml.h"

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/checked.h"
#include "base/error.h"

namespace inlay::xml {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMostAttributes = 256;
constexpr int64_t kLargestFile = int64_t{1} << 30;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

bool is_in_name(char c) {
  return !is_blank(c) && c != '<' && c != '>' && c != '/' && c != '=' && c != '&' && c != '"' && c != '\'';
}

// Where the characters of one kind end.
size_t end_of_run(std::string_view chars, size_t at, bool (*is_of_kind)(char)) {
  while (at < chars.size() && is_of_kind(chars[at])) ++at;
  return at;
}

std::string_view trimmed(std::string_view chars) {
  while (!chars.empty() && is_blank(chars.back())) chars.remove_suffix(1);
  return chars.substr(end_of_run(chars, 0, is_blank));
}

char* put_utf8(char* to, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(extra == 0 ? code : (0xFF80U >> extra) | (code >> (6 * extra)));
  for (int i = extra - 1; i >= 0; --i) *to++ = static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  return to;
}

char* put_from_utf16(char* to, std::string_view bytes) {
  const size_t high = bytes[0] == '\xFF' ? 1 : 0;
  const auto unit = [&](size_t at) {
    return uint32_t{static_cast<uint8_t>(bytes[at + high])} << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    to = put_utf8(to, code);
  }
  return to;
}

// The file's first `size` bytes as UTF-8, without a byte order mark.
std::string_view read_text(const ByteSource& file, int64_t size, Heap& heap, Buffer& storage) {
  storage.reserve(heap, size);
  file.read(0, storage.data(), size);
  const std::string_view bytes(storage.as<char>(), static_cast<size_t>(size));
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"))
    return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  Buffer converted(heap, size / 2 * 3);
  const char* end = put_from_utf16(converted.as<char>(), bytes);
  storage.swap(converted);
  return {storage.as<const char>(), end};
}

// What stands between '&' and ';'. 0 if that is no character.
uint32_t character_for(std::string_view reference) {
  constexpr std::pair<std::string_view, char> kPredefined[] = {
      {"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}, {"apos", '\''}};
  for (const auto& [name, character] : kPredefined) {
    if (reference == name) return character;
  }
  if (!reference.starts_with('#')) return 0;
  const bool hexadecimal = reference.starts_with("#x");
  const char* end = reference.data() + reference.size();
  uint32_t code = 0;
  const auto [stop, problem] = std::from_chars(&reference[0] + (hexadecimal ? 2 : 1), end, code, hexadecimal ? 16 : 10);
  return problem == std::errc() && stop == end && code <= 0x10FFFF ? code : 0;
}

}  // namespace

class Tree::Parser {
 public:
  Parser(Tree& tree, std::string_view all, Heap& heap) : tree_(tree), all_(all), heap_(heap) {}

  void run() {
    while (at_ < all_.size()) {
      if (all_[at_] != '<') {
        read_content();
      } else if (take("<!--")) {
        take_until("-->", "a comment");
      } else if (take("<?")) {
        take_until("?>", "a declaration");
      } else if (take("<![CDATA[")) {
        keep_content(trimmed(take_until("]]>", "a CDATA section")));
      } else if (all_.substr(at_).starts_with("<!")) {
        refuse("document types and entity declarations are refused, and no model needs one. Remove it");
      } else if (take("</")) {
        read_end_tag();
      } else {
        read_start_tag();
      }
    }
    if (open_ != nullptr) refuse_end(text("<", open_->name, "> of line ", open_->line));
    if (tree_.root_ == nullptr) refuse("there is no element");
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) {
    const size_t line_start = all_.substr(0, at_).rfind('\n') + 1;
    invalid("line ", line(), ", column ", at_ - line_start + 1, ": ", parts...);
  }
  [[noreturn]] void refuse_end(std::string_view what) {
    refuse("the file ends within ", what, ". It was cut short: download or export it again");
  }

  int64_t line() {
    line_ += std::ranges::count(all_.substr(counted_, at_ - counted_), '\n');
    counted_ = at_;
    return line_;
  }

  bool take(std::string_view expected) {
    const bool found = all_.substr(at_).starts_with(expected);
    if (found) at_ += expected.size();
    return found;
  }
  void expect(std::string_view expected) {
    skip_blanks();
    if (at_ == all_.size()) refuse_end("a tag");
    if (!take(expected)) refuse("XML needs ", Quoted{expected}, " here");
  }
  void skip_blanks() { take_to(end_of_run(all_, at_, is_blank)); }
  std::string_view take_to(size_t end) {
    const std::string_view taken = all_.substr(at_, end - at_);
    at_ += taken.size();
    return taken;
  }
  std::string_view take_until(std::string_view closing, const char* what) {
    const size_t end = all_.find(closing, at_);
    if (end == kNowhere) refuse_end(what);
    const std::string_view taken = take_to(end);
    at_ += closing.size();
    return taken;
  }
  std::string_view take_name() {
    const std::string_view name = take_to(end_of_run(all_, at_, is_in_name));
    if (at_ == all_.size()) refuse_end("a tag");
    if (name.empty()) refuse("XML needs a name here");
    return name;
  }

  template <class T>
  T* allocate(size_t count) {
    constexpr int64_t kBlock = 16384;
    const int64_t bytes = round_up(static_cast<int64_t>(count * sizeof(T)), alignof(Element));
    if (bytes > room_) {
      room_ = std::max(bytes, kBlock);
      free_ = tree_.storage_.emplace_back(heap_, room_).data();
    }
    room_ -= bytes;
    return reinterpret_cast<T*>(std::exchange(free_, free_ + bytes));
  }

  // A reference is never shorter than the character that it stands for.
  std::string_view resolved(std::string_view raw) {
    if (raw.find('&') == kNowhere) return raw;
    char* const begin = allocate<char>(raw.size());
    char* to = begin;
    for (size_t i = 0; i < raw.size(); ++i) {
      if (raw[i] != '&') {
        *to++ = raw[i];
        continue;
      }
      const size_t end = raw.find(';', i);
      const uint32_t code = end == kNowhere ? 0 : character_for(raw.substr(i + 1, end - i - 1));
      if (code == 0) {
        at_ = static_cast<size_t>(&raw[i] - all_.data());
        refuse(Quoted{raw.substr(i, end == kNowhere ? 1 : end + 1 - i)},
               " is not one of XML's own entities, and others are refused. Write '&' itself as '&amp;'");
      }
      to = put_utf8(to, code);
      i = end;
    }
    return {begin, to};
  }

  void read_content() {
    skip_blanks();
    if (open_ == nullptr && take("\x1A")) return;  // what DOS's tools end a file with
    if (open_ == nullptr && at_ < all_.size() && all_[at_] != '<') refuse("there is text outside the root element");
    keep_content(resolved(trimmed(take_to(all_.find('<', at_)))));
  }
  void keep_content(std::string_view content) {
    if (open_ != nullptr && open_->content.empty()) open_->content = content;
  }

  void read_start_tag() {
    if (open_ == nullptr && tree_.root_ != nullptr) refuse("there is a second root element");
    if (depth_ == kMaxDepth) refuse("elements are nested more than ", kMaxDepth, " deep, which is the limit");
    expect("<");
    Element* element = std::construct_at(allocate<Element>(1));
    element->line = line();
    element->name = take_name();
    element->attributes = read_attributes();
    element->parent = open_;
    (previous_ != nullptr ? previous_->next_sibling : open_ != nullptr ? open_->first_child : tree_.root_) = element;
    open_ = element;
    previous_ = nullptr;
    ++depth_;
    if (take("/")) close();
    expect(">");
  }

  std::span<const Attribute> read_attributes() {
    attributes_.clear();
    for (skip_blanks(); at_ < all_.size() && all_[at_] != '/' && all_[at_] != '>'; skip_blanks()) {
      if (attributes_.size() == kMostAttributes) refuse("an element has more than ", kMostAttributes, " attributes");
      const std::string_view name = take_name();
      expect("=");
      skip_blanks();
      const bool single = take("'");
      if (!single) expect("\"");
      attributes_.push_back({name, resolved(take_until(single ? "'" : "\"", "an attribute"))});
    }
    auto* kept = allocate<Attribute>(attributes_.size());
    return {kept, std::uninitialized_copy(attributes_.begin(), attributes_.end(), kept)};
  }

  void read_end_tag() {
    const std::string_view name = take_name();
    if (open_ == nullptr) refuse("the end tag ", Quoted{name}, " has no start");
    if (name != open_->name)
      refuse("the end tag ", Quoted{name}, " does not match ", Quoted{open_->name}, " of line ", open_->line);
    expect(">");
    close();
  }

  void close() {
    previous_ = std::exchange(open_, open_->parent);
    --depth_;
  }

  Tree& tree_;
  std::string_view all_;
  Heap& heap_;
  size_t at_ = 0;
  size_t counted_ = 0;  // how far line_ has been counted
  int64_t line_ = 1;
  Element* open_ = nullptr;
  Element* previous_ = nullptr;  // the open element's latest child
  int depth_ = 0;
  std::vector<Attribute> attributes_;
  std::byte* free_ = nullptr;
  int64_t room_ = 0;
};

Tree::Tree(const ByteSource& file, Heap& heap, void (*check)(std::string_view text)) {
  if (file.size() > kLargestFile) invalid("it has ", file.size(), " bytes of XML, and the limit is ", kLargestFile);
  const std::string_view all = read_text(file, file.size(), heap, storage_.emplace_back());
  if (check != nullptr) check(all);
  Parser(*this, all, heap).run();
}

std::string root_name(const ByteSource& file, Heap& heap) {
  constexpr int64_t kGlance = 256;
  constexpr int64_t kLongestProlog = 65536;
  Buffer storage;
  std::string_view rest = trimmed(read_text(file, std::min(file.size(), kGlance), heap, storage));
  if (!rest.empty() && rest[0] != '<') return {};
  rest = trimmed(read_text(file, std::min(file.size(), kLongestProlog), heap, storage));
  while (rest.starts_with("<?") || rest.starts_with("<!--")) {
    const std::string_view closing = rest[1] == '?' ? "?>" : "-->";
    if (rest.find(closing) == kNowhere) return {};
    rest = trimmed(rest.substr(rest.find(closing) + closing.size()));
  }
  if (!rest.starts_with('<')) return {};
  rest = trimmed(rest.substr(rest.starts_with("<!DOCTYPE") ? 9 : 1));
  return std::string(rest.substr(0, std::min(end_of_run(rest, 0, is_in_name), rest.find('['))));
}

std::optional<int64_t> integer_in(std::string_view digits) {
  digits = trimmed(digits);
  int64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, problem] = std::from_chars(digits.data(), end, number);
  return problem == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::string to_text(const Element& element) { return text("line ", element.line, ": <", element.name, ">"); }

std::optional<std::string_view> Element::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found != attributes.end() ? std::optional(found->value) : std::nullopt;
}

int64_t Element::integer(std::string_view attribute) const {
  if (!find(attribute)) invalid(*this, " lacks the attribute ", Quoted{attribute});
  const std::optional<int64_t> number = integer_in(word(attribute));
  if (!number) invalid(*this, " needs an integer as ", Quoted{attribute}, ", not ", Quoted{word(attribute)});
  return *number;
}

int64_t Element::integer(std::string_view attribute, int64_t fallback) const {
  return find(attribute) ? integer(attribute) : fallback;
}

const Element* Element::child(std::string_view child_name) const {
  const Element* element = first_child;
  while (element != nullptr && element->name != child_name) element = element->next_sibling;
  return element;
}

std::vector<const Element*> Element::children(std::string_view child_name) const {
  std::vector<const Element*> found;
  for (const Element* element = first_child; element != nullptr; element = element->next_sibling) {
    if (element->name == child_name) found.push_back(element);
  }
  return found;
}

std::vector<const Element*> Element::children(std::string_view group, std::string_view child_name) const {
  const Element* holder = child(group);
  return holder != nullptr ? holder->children(child_name) : std::vector<const Element*>();
}

const Element* Element::following() const {
  if (first_child != nullptr) return first_child;
  const Element* element = this;
  while (element != nullptr && element->next_sibling == nullptr) element = element->parent;
  return element != nullptr ? element->next_sibling : nullptr;
}

}  // namespace inlay::xml
