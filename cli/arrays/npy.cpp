#include "arrays/npy.h"

#include <algorithm>
#include <array>
#include <bit>

#include "support/bytes.h"
#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxRank = 64;  // NumPy's own limit

struct TypeCode {
  std::string_view code;
  std::int32_t dtype;
};
constexpr std::array<TypeCode, 12> kTypeCodes = {{{"f2", INLAY_DTYPE_FLOAT16},
                                                  {"f4", INLAY_DTYPE_FLOAT32},
                                                  {"f8", INLAY_DTYPE_FLOAT64},
                                                  {"i1", INLAY_DTYPE_INT8},
                                                  {"i2", INLAY_DTYPE_INT16},
                                                  {"i4", INLAY_DTYPE_INT32},
                                                  {"i8", INLAY_DTYPE_INT64},
                                                  {"u1", INLAY_DTYPE_UINT8},
                                                  {"u2", INLAY_DTYPE_UINT16},
                                                  {"u4", INLAY_DTYPE_UINT32},
                                                  {"u8", INLAY_DTYPE_UINT64},
                                                  {"b1", INLAY_DTYPE_BOOL}}};

struct Header {
  std::int32_t dtype = INLAY_DTYPE_UNKNOWN;
  bool is_big_endian = false;
  std::optional<bool> is_column_major;
  std::optional<Shape> shape;
};

// Reads a dict such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    expect("{");
    while (!accept("}")) {
      read_entry();
      accept(",");
    }
    if (header_.dtype == INLAY_DTYPE_UNKNOWN || !header_.is_column_major || !header_.shape) {
      fail("'descr', 'fortran_order' and 'shape'");
    }
    return header_;
  }

 private:
  void read_entry() {
    const std::string_view key = read_string();
    expect(":");
    if (key == "descr") {
      read_type();
    } else if (key == "fortran_order") {
      header_.is_column_major = accept("True");
      if (!*header_.is_column_major) expect("False");
    } else if (key == "shape") {
      read_shape();
    } else {
      fail("no key " + in_quotes(key));
    }
  }

  void read_type() {
    if (accept("[")) throw Failure("this is a structured array; save each field as an array of its own");
    const std::string_view description = read_string();
    const std::string_view code =
        description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    if (code.starts_with('O')) {
      throw Failure("this is an object array (a Python pickle), which is never read; save an array of numbers");
    }
    const auto* type = std::find_if(kTypeCodes.begin(), kTypeCodes.end(), [&](auto& t) { return t.code == code; });
    if (type == kTypeCodes.end()) {
      throw Failure("NumPy's type " + in_quotes(description) +
                    " is not supported; convert to floats, integers or bools, as in array.astype(numpy.float32)");
    }
    header_.dtype = type->dtype;
    header_.is_big_endian = description.starts_with('>');
  }

  void read_shape() {
    Shape& shape = header_.shape.emplace();
    expect("(");
    while (!accept(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const std::optional<std::int64_t> dim = parse_number<std::int64_t>(digits);
      if (!dim) fail("a dimension");
      if (shape.size() == kMaxRank) fail("at most " + std::to_string(kMaxRank) + " dimensions");
      shape.push_back(*dim);
      rest_.remove_prefix(digits.size());
      accept("L");  // Python 2's long integers
      accept(",");
    }
  }

  std::string_view read_string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect({&quote, 1});
    return text;
  }

  bool accept(std::string_view word) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail(std::string(word));
  }

  [[noreturn]] void fail(const std::string& expected) const {
    const std::string place = rest_.empty() ? "" : " before " + in_quotes(rest_.substr(0, 24));
    throw Failure("the .npy header is damaged (expected " + expected + place + "); save the array again");
  }

  std::string_view rest_;
  Header header_;
};

std::string_view read_header(ByteCursor& cursor) {
  const int major = cursor.u8();
  const int minor = cursor.u8();
  if (major < 1 || major > 3) {
    throw Failure(".npy version " + std::to_string(major) + '.' + std::to_string(minor) +
                  " is not supported; versions 1 to 3 are");
  }
  return cursor.take(major == 1 ? cursor.u16() : cursor.u32());
}

// Walks the file's elements in their order, first axis fastest, and puts each at its row-major place.
void copy_from_column_major(std::string_view data, Array& array) {
  const std::size_t element_size = inlay_dtype_size(array.dtype);
  const std::vector<std::size_t> dims(array.shape.begin(), array.shape.end());
  std::vector<std::size_t> strides(dims.size(), element_size);
  for (std::size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * dims[axis];

  std::vector<std::size_t> position(dims.size());
  std::size_t target = 0;
  for (std::size_t source = 0; source < data.size(); source += element_size) {
    data.copy(array.bytes.data() + target, element_size, source);
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      target += strides[axis];
      if (++position[axis] < dims[axis]) break;
      target -= strides[axis] * dims[axis];
      position[axis] = 0;
    }
  }
}

void reverse_each_element(Array& array) {
  const auto element_size = static_cast<std::ptrdiff_t>(inlay_dtype_size(array.dtype));
  for (auto first = array.bytes.begin(); first != array.bytes.end(); first += element_size) {
    std::reverse(first, first + element_size);
  }
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

Array read_npy(std::string_view file) {
  if (!is_npy(file)) throw Failure("this is not a .npy array; save it with numpy.save or numpy.savez");
  ByteCursor cursor(file, ByteOrder::kLittle, kMagic.size());
  const Header header = HeaderParser(read_header(cursor)).parse();

  const std::string_view data = cursor.rest();
  const std::optional<std::uint64_t> needed = byte_size_of(header.dtype, *header.shape);
  if (needed != data.size()) {
    throw Failure("the header says " + type_text(header.dtype, *header.shape) + ", which takes " +
                  (needed ? counted(*needed, "byte") : "more than 2^64 bytes") + ", but " +
                  std::to_string(data.size()) + " follow it; copy or save the array again");
  }

  Array array = zeros(header.dtype, *header.shape);
  if (*header.is_column_major) {
    copy_from_column_major(data, array);
  } else {
    std::copy(data.begin(), data.end(), array.bytes.begin());
  }
  if (header.is_big_endian) reverse_each_element(array);
  if (array.dtype == INLAY_DTYPE_BOOL) {
    // NumPy takes any non-zero byte as true; Inlay wants 1.
    for (char& byte : array.bytes) byte = byte != 0 ? 1 : 0;
  }
  return array;
}

std::optional<std::string> read_npy_text(std::string_view file) {
  if (!is_npy(file)) return std::nullopt;
  ByteCursor cursor(file, ByteOrder::kLittle, kMagic.size());
  const std::string_view header = read_header(cursor);
  const auto has = [&](std::string_view type) { return header.find(type) != std::string_view::npos; };
  if (!has("'|S") && !has("'<U") && !has("'>U")) return std::nullopt;
  std::string text(cursor.rest());
  std::erase(text, '\0');
  return text;
}

std::string npy_header(const TensorView& tensor) {
  const auto* type =
      std::find_if(kTypeCodes.begin(), kTypeCodes.end(), [&](auto& t) { return t.dtype == tensor.dtype(); });
  if (type == kTypeCodes.end()) throw Failure(std::string("NumPy has no type ") + inlay_dtype_name(tensor.dtype()));

  std::vector<std::string> dims;
  for (const std::int64_t dim : tensor.shape()) dims.push_back(std::to_string(dim));
  std::string dict = "{'descr': '";
  dict.append(inlay_dtype_size(type->dtype) == 1 ? "|" : "<").append(type->code);
  dict += "', 'fortran_order': False, 'shape': (" + joined(dims, ", ") + (dims.size() == 1 ? ",), }" : "), }");

  // The elements start at a multiple of 64 bytes.
  const std::size_t unpadded = kMagic.size() + 4 + dict.size() + 1;
  dict.append((64 - unpadded % 64) % 64, ' ') += '\n';

  std::string header(kMagic);
  append_little_endian(header, 1, 2);  // version 1.0
  append_little_endian(header, dict.size(), 2);
  return header + dict;
}

}  // namespace inlay::cli
