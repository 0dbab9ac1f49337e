#include "formats/mxnet/json.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "formats/limits.h"

// A namespace of our own, so that a host which links the static library may have another version.
#define RAPIDJSON_NAMESPACE inlay_rapidjson
#define RAPIDJSON_ASSERT(condition) static_cast<void>(0)
#ifdef __clang__
// Its stack compares a null pointer plus a size before it first allocates.
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace inlay::mxnet {
namespace {

namespace json = inlay_rapidjson;

constexpr int64_t kLargestFile = int64_t{1} << 29;
constexpr size_t kDeepestNesting = 64;
constexpr std::string_view kBlanks = " \t\r\n";

// The start of a file as UTF-8, without a byte order mark. Windows' shells redirect text as UTF-16.
class Text {
 public:
  Text(const ByteSource& file, int64_t bytes, Heap& heap) : storage_(heap, bytes) {
    file.read(0, storage_.data(), bytes);
    view_ = {storage_.as<char>(), static_cast<size_t>(bytes)};
    if (view_.starts_with("\xFF\xFE") || view_.starts_with("\xFE\xFF")) narrow(heap);
    if (view_.starts_with("\xEF\xBB\xBF")) view_.remove_prefix(3);
  }

  std::string_view view() const { return view_; }

 private:
  void narrow(Heap& heap) {
    json::MemoryStream bytes(view_.data(), view_.size());
    json::AutoUTFInputStream<unsigned, json::MemoryStream> wide(bytes);
    Buffer narrowed(heap, 2 * std::ssize(view_));
    json::InsituStringStream out(narrowed.as<char>());
    char* const start = out.PutBegin();
    while (wide.Peek() != 0 && json::Transcoder<json::AutoUTF<unsigned>, json::UTF8<>>::Transcode(wide, out)) {
    }
    view_ = {start, out.PutEnd(start)};
    storage_ = std::move(narrowed);
  }

  Buffer storage_;
  std::string_view view_;
};

// NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these methods' names.

// For the reader's one stack.
class StackAllocator {
 public:
  StackAllocator() = default;
  explicit StackAllocator(Heap& heap) : heap_(&heap) {}

  void* Realloc(void* old, size_t old_size, size_t size) {
    Buffer grown(*heap_, static_cast<int64_t>(size));
    copy_bytes(grown.data(), old, static_cast<int64_t>(old != nullptr ? std::min(old_size, size) : 0));
    buffer_ = std::move(grown);
    return buffer_.data();
  }
  static void Free(void* /*memory*/) {}

 private:
  Heap* heap_ = nullptr;
  Buffer buffer_;
};

class Handler : public json::BaseReaderHandler<json::UTF8<>, Handler> {
 public:
  explicit Handler(Heap& heap) : heap_(heap) {}

  bool StartObject() { return open(true); }
  bool StartArray() { return open(false); }
  bool EndObject(json::SizeType /*count*/) { return close(); }
  bool EndArray(json::SizeType /*count*/) { return close(); }
  bool Key(const char* chars, json::SizeType length, bool /*copy*/) {
    key_.assign(chars, length);
    return true;
  }
  // Numbers come here too.
  bool String(const char* chars, json::SizeType length, bool /*copy*/) { return scalar({chars, length}); }
  bool Bool(bool value) { return scalar(value ? "True" : "False"); }
  bool Null() { return scalar("None"); }
  // NOLINTEND(readability-identifier-naming)

  JsonSymbol symbol;

 private:
  // What a value is, by where it stands.
  enum class Part : uint8_t {
    kRoot,
    kNodes,
    kNode,
    kAttributes,
    kEntries,
    kEntry,
    kProperties,
    kVersion,
    kScalar,
    kIgnored,
  };

  Part next_part() const {
    using enum Part;
    if (depth_ == 0) return kRoot;
    switch (open_[depth_ - 1]) {
      case kRoot:
        return key_ == "nodes" ? kNodes : key_ == "heads" ? kEntries : key_ == "attrs" ? kProperties : kIgnored;
      case kNodes: return kNode;
      case kNode:
        if (key_ == "attrs" || key_ == "attr" || key_ == "param") return kAttributes;
        return key_ == "inputs" ? kEntries : key_ == "op" || key_ == "name" ? kScalar : kIgnored;
      case kEntries: return kEntry;
      case kProperties: return key_ == "mxnet_version" ? kVersion : kIgnored;
      case kIgnored: return kIgnored;
      default: return kScalar;
    }
  }

  static bool is_object(Part part) {
    return part == Part::kRoot || part == Part::kNode || part == Part::kAttributes || part == Part::kProperties;
  }

  [[noreturn]] static void refuse_value(Part part) {
    invalid("an MXNet symbol has ",
            part == Part::kScalar ? "a text or a number"
            : is_object(part)     ? "an object"
                                  : "a list",
            " here");
  }

  bool open(bool object) {
    const Part part = next_part();
    if (part != Part::kIgnored && (part == Part::kScalar || is_object(part) != object)) refuse_value(part);
    if (depth_ == kDeepestNesting) invalid("it is nested more than ", kDeepestNesting, " deep");
    if (part == Part::kNode) append(symbol.nodes);
    if (part == Part::kEntries) entries_ = depth_ == 1 ? &symbol.heads : &symbol.nodes.back().inputs;
    if (part == Part::kEntry) append(*entries_);
    position_ = 0;
    open_[depth_++] = part;
    return true;
  }

  bool close() {
    const Part part = open_[--depth_];
    if (part == Part::kEntry && position_ < 2) invalid("an input or a head must list a node and one of its outputs");
    if (part == Part::kNode && symbol.nodes.back().op.empty())
      invalid("node ", symbol.nodes.size() - 1, " has no \"op\", which every node of an MXNet symbol has");
    return true;
  }

  bool scalar(std::string_view value) {
    const Part part = next_part();
    if (part == Part::kIgnored) return true;
    if (part != Part::kScalar) refuse_value(part);
    const Part within = open_[depth_ - 1];
    const size_t position = position_++;
    if (within == Part::kNode) {
      (key_ == "op" ? symbol.nodes.back().op : symbol.nodes.back().name) = copy(value);
    } else if (within == Part::kAttributes) {
      append(symbol.nodes.back().attributes) = {copy(key_), copy(value)};
    } else if (within == Part::kEntry && position < 2) {
      (position == 0 ? entries_->back().node : entries_->back().output) = whole_number(value);
    } else if (within == Part::kVersion && position == 1) {
      symbol.version = whole_number(value);
    }
    return true;
  }

  static uint32_t whole_number(std::string_view digits) {
    int32_t number = -1;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, number).ptr != end || number < 0)
      invalid(Quoted{digits}, " stands where a whole number from 0 to ", INT32_MAX, " belongs");
    return static_cast<uint32_t>(number);
  }

  template <class T>
  T& append(std::vector<T>& list) {
    heap_.charge_bookkeeping(2 * sizeof(T));
    return list.emplace_back();
  }

  std::string copy(std::string_view value) {
    heap_.charge_bookkeeping(value.size());
    return std::string(value);
  }

  Heap& heap_;
  Part open_[kDeepestNesting] = {};
  size_t depth_ = 0;
  std::string key_;
  std::vector<Entry>* entries_ = nullptr;
  size_t position_ = 0;  // within the innermost list
};

// The objects in the root's lists. This is several times as quick as parsing, and keeps nothing.
size_t count_nodes(std::string_view content) {
  int64_t nodes = 0;
  int64_t depth = 0;
  for (size_t at = 0; at < content.size(); ++at) {
    const char c = content[at];
    if (c == '"') {
      for (++at; at < content.size() && content[at] != '"';) at += content[at] == '\\' ? 2 : 1;
    } else if (c == '{' || c == '[') {
      if (depth++ == 2 && c == '{') check_node_count(++nodes);
    } else if ((c == '}' || c == ']') && --depth == 0) {
      break;
    }
  }
  return static_cast<size_t>(nodes);
}

const char* explain(json::ParseErrorCode code) {
  switch (code) {
    case json::kParseErrorObjectMissName: return "a name in double quotes is missing, or a comma is too many";
    case json::kParseErrorObjectMissColon: return "a colon is missing";
    case json::kParseErrorObjectMissCommaOrCurlyBracket: return "a comma or a } is missing";
    case json::kParseErrorArrayMissCommaOrSquareBracket: return "a comma or a ] is missing";
    case json::kParseErrorStringMissQuotationMark:
    case json::kParseErrorStringEscapeInvalid:
    case json::kParseErrorStringInvalidEncoding:
    case json::kParseErrorStringUnicodeEscapeInvalidHex:
    case json::kParseErrorStringUnicodeSurrogateInvalid: return "a text lacks its closing quote or has a bad escape";
    default: return "a value is missing or malformed";
  }
}

std::string place_in(std::string_view content, size_t offset) {
  const std::string_view before = content.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
  return text("line ", std::ranges::count(before, '\n') + 1, ", column ",
              std::ranges::count_if(line, starts_character) + 1);
}

void check_entries(const JsonSymbol& symbol) {
  const auto check = [&](const std::vector<Entry>& entries, const auto&... whose) {
    for (const Entry& entry : entries) {
      if (entry.node >= symbol.nodes.size())
        invalid(whose..., " refers to node ", entry.node, ", but there are only ", symbol.nodes.size());
    }
  };
  if (symbol.nodes.empty() || symbol.heads.empty())
    invalid("this JSON file lists no ", symbol.nodes.empty() ? "\"nodes\"" : "\"heads\"", ", as an MXNet symbol must");
  for (const JsonNode& node : symbol.nodes) check(node.inputs, "an input of node ", Quoted{node.name});
  check(symbol.heads, "a head");
}

}  // namespace

bool starts_like_symbol(const ByteSource& file, Heap& heap) {
  const Text start(file, std::min<int64_t>(file.size(), 4096), heap);
  std::string_view rest = start.view();
  const auto consume = [&](std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(kBlanks), rest.size()));
    const bool found = rest.starts_with(token);
    if (found) rest.remove_prefix(token.size());
    return found;
  };
  constexpr std::string_view kKeys[] = {"\"nodes\"", "\"arg_nodes\"", "\"node_row_ptr\"", "\"heads\"", "\"attrs\""};
  return consume("{") && std::ranges::any_of(kKeys, consume);
}

JsonSymbol parse_json(const ByteSource& file, Heap& heap) {
  if (file.size() > kLargestFile) unsupported("a symbol may have ", kLargestFile, " bytes, and this has ", file.size());
  const Text content(file, file.size(), heap);
  json::MemoryStream stream(content.view().data(), content.view().size());
  StackAllocator allocator(heap);
  json::GenericReader<json::UTF8<>, json::UTF8<>, StackAllocator> reader(&allocator);
  Handler handler(heap);
  const size_t nodes = count_nodes(content.view());
  if (heap.has_room(static_cast<int64_t>(nodes * sizeof(JsonNode)))) handler.symbol.nodes.reserve(nodes);
  // MXNet too stops at the closing brace.
  constexpr unsigned kFlags =
      json::kParseIterativeFlag | json::kParseNumbersAsStringsFlag | json::kParseStopWhenDoneFlag;
  json::ParseResult result;
  try {
    result = reader.Parse<kFlags>(stream, handler);
  } catch (Error& error) {
    error.add_place(place_in(content.view(), stream.Tell()));
    throw;
  }
  if (result.IsError()) {
    const bool at_end = stream.Tell() >= content.view().size();
    invalid(place_in(content.view(), at_end ? stream.Tell() : result.Offset()), ": ",
            at_end ? "the JSON is cut short. Download or save it again" : "this is not valid JSON: ",
            at_end ? "" : explain(result.Code()));
  }
  check_entries(handler.symbol);
  return std::move(handler.symbol);
}

}  // namespace inlay::mxnet
