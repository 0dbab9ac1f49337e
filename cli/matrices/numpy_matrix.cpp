#include "matrices/numpy_matrix.h"

#include <algorithm>
#include <cmath>

#include "arrays/npz.h"
#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

// One of the archive's arrays, read with bounds.
class Member {
 public:
  Member(const std::vector<NamedArray>& arrays, const std::string& name) : name_(name) {
    const auto found = std::ranges::find(arrays, name, &NamedArray::name);
    if (found == arrays.end())
      throw Failure("it has no array " + in_quotes(name) + "; save the matrix with scipy.sparse.save_npz");
    array_ = &found->array;
  }

  [[nodiscard]] std::size_t size() const { return array_->view().element_count(); }
  [[nodiscard]] std::uint64_t dim(std::size_t axis) const {
    if (axis >= array_->shape.size()) fail("has too few dimensions");
    return static_cast<std::uint64_t>(array_->shape[axis]);
  }

  [[nodiscard]] double at(std::uint64_t position) const {
    if (position >= size()) fail("is too short");
    const double value = element(array_->view(), static_cast<std::size_t>(position));
    if (!std::isfinite(value)) fail("has a NaN or an infinity at " + std::to_string(position));
    return value;
  }

  [[nodiscard]] std::uint64_t index_at(std::uint64_t position, std::uint64_t end) const {
    const double value = at(position);
    if (value < 0 || value >= static_cast<double>(end))
      fail("has " + with_digits(value, 17) + " at " + std::to_string(position) + ", which is out of range");
    return static_cast<std::uint64_t>(value);
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw Failure("array " + in_quotes(name_) + ' ' + fault + "; check the matrix, and save it again");
  }

 private:
  std::string name_;
  const Array* array_;
};

void add(Entries& entries, std::uint64_t row, std::uint64_t column, double value) {
  entries.list.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value});
}

void read_compressed(const std::vector<NamedArray>& arrays, const std::string& format, const Member& data,
                     Entries& entries) {
  const Member starts(arrays, "indptr");
  const Member indices(arrays, "indices");
  const bool is_by_column = format == "csc";
  const std::uint64_t height = format == "bsr" ? data.dim(1) : 1;
  const std::uint64_t width = format == "bsr" ? data.dim(2) : 1;
  if (height == 0 || width == 0 || entries.rows % height != 0 || entries.columns % width != 0)
    data.fail("has blocks that do not tile the matrix");
  const std::uint64_t lines = is_by_column ? entries.columns : entries.rows / height;
  const std::uint64_t places = is_by_column ? entries.rows : entries.columns / width;
  std::uint64_t k = starts.index_at(0, 1);
  for (std::uint64_t line = 0; line < lines; ++line) {
    const std::uint64_t end = starts.index_at(line + 1, indices.size() + 1);
    if (end < k) starts.fail("falls at " + std::to_string(line + 1));
    for (; k < end; ++k) {
      const std::uint64_t place = indices.index_at(k, places);
      if (is_by_column) add(entries, place, line, data.at(k));
      for (std::uint64_t i = 0; !is_by_column && i < height * width; ++i)
        add(entries, line * height + i / width, place * width + i % width, data.at(k * height * width + i));
    }
  }
}

void read_coordinates(const std::vector<NamedArray>& arrays, const Member& data, Entries& entries) {
  const bool is_joined = std::ranges::find(arrays, "coords", &NamedArray::name) != arrays.end();
  const Member rows(arrays, is_joined ? "coords" : "row");
  const Member columns(arrays, is_joined ? "coords" : "col");
  for (std::uint64_t k = 0; k < data.size(); ++k)
    add(entries, rows.index_at(k, entries.rows), columns.index_at(k + (is_joined ? data.size() : 0), entries.columns),
        data.at(k));
}

void read_diagonals(const std::vector<NamedArray>& arrays, const Member& data, Entries& entries) {
  const Member offsets(arrays, "offsets");
  const std::uint64_t length = data.dim(1);
  for (std::uint64_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
    for (std::uint64_t column = 0; column < std::min<std::uint64_t>(length, entries.columns); ++column) {
      const double row = static_cast<double>(column) - offsets.at(diagonal);
      if (row < 0 || row >= entries.rows) continue;
      if (const double value = data.at(diagonal * length + column); value != 0)
        add(entries, static_cast<std::uint64_t>(row), column, value);
    }
  }
}

}  // namespace

Entries read_scipy_npz(std::string_view file, std::uint64_t memory_limit) {
  std::map<std::string, std::string> texts;
  const std::vector<NamedArray> arrays = read_npz(file, memory_limit, &texts);
  if (texts.empty() && arrays.size() == 1) return entries_of(arrays.front().array);
  const Member data(arrays, "data");
  const Member shape(arrays, "shape");
  if (shape.size() != 2) shape.fail("does not hold two sizes");
  Entries entries(shape.index_at(0, UINT64_MAX), shape.index_at(1, UINT64_MAX));
  const std::string& format = texts["format"];
  if (format == "csr" || format == "csc" || format == "bsr") {
    read_compressed(arrays, format, data, entries);
  } else if (format == "coo") {
    read_coordinates(arrays, data, entries);
  } else if (format == "dia") {
    read_diagonals(arrays, data, entries);
  } else {
    throw Failure("its format is " + in_quotes(format) + "; save the matrix with scipy.sparse.save_npz");
  }
  return entries;
}

Entries entries_of(const Array& dense) {
  if (dense.shape.empty() || dense.shape.size() > 2)
    throw Failure("it holds " + type_text(dense.dtype, dense.shape) + ", which is neither a vector nor a matrix");
  Entries entries(dense.shape[0], dense.shape.size() == 2 ? dense.shape[1] : 1);
  const TensorView view = dense.view();
  for (std::size_t k = 0, count = view.element_count(); k < count; ++k) {
    const double value = element(view, k);
    if (!std::isfinite(value)) throw Failure("element " + std::to_string(k) + " is not finite, as a system needs");
    if (value != 0) add(entries, k / entries.columns, k % entries.columns, value);
  }
  return entries;
}

}  // namespace inlay::cli
