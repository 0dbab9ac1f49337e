// As much of XML as a model needs. There are no document types, so no entities but the five predefined ones.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace inlay::xml {

// Room for bodies nested as deeply as they may be, at three levels each.
constexpr int kMaxDepth = 128;

struct Attribute {
  std::string_view name;
  std::string_view value;
};

struct Element {
  std::string_view name;
  std::string_view content;  // its first run of text, without the blanks around it
  std::span<const Attribute> attributes;
  Element* parent = nullptr;
  Element* first_child = nullptr;
  Element* next_sibling = nullptr;
  int64_t line = 0;

  std::optional<std::string_view> find(std::string_view attribute) const;
  // Empty if it is absent.
  std::string_view word(std::string_view attribute) const { return find(attribute).value_or(""); }
  int64_t integer(std::string_view attribute) const;
  int64_t integer(std::string_view attribute, int64_t fallback) const;

  // The first of that name, or null.
  const Element* child(std::string_view child_name) const;
  std::vector<const Element*> children(std::string_view child_name) const;
  // Those of the first child named `group`, if there is one.
  std::vector<const Element*> children(std::string_view group, std::string_view child_name) const;
  // The element that starts next in the file, or null.
  const Element* following() const;
};

// "line 12: <port>"
std::string to_text(const Element& element);

// Blanks around the digits do not count.
std::optional<int64_t> integer_in(std::string_view digits);

// Owns the elements and their text. The file is in UTF-8, or in UTF-16 with a byte order mark.
class Tree {
 public:
  // `check` sees the text in UTF-8 before it is parsed, and may refuse it.
  Tree(const ByteSource& file, Heap& heap, void (*check)(std::string_view text) = nullptr);
  const Element& root() const { return *root_; }

 private:
  class Parser;

  std::vector<Buffer> storage_;
  Element* root_ = nullptr;
};

// The name of the first element, or of the document type. Empty if the file does not start as XML does.
std::string root_name(const ByteSource& file, Heap& heap);

}  // namespace inlay::xml
