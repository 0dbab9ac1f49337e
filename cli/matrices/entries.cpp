#include "matrices/entries.h"

#include <numeric>

#include "arrays/npy.h"
#include "arrays/zip.h"
#include "matrices/matrix_market.h"
#include "matrices/numpy_matrix.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/text.h"

namespace inlay::cli {

Entries::Entries(std::uint64_t row_count, std::uint64_t column_count)
    : rows(static_cast<std::uint32_t>(row_count)), columns(static_cast<std::uint32_t>(column_count)) {
  if (row_count > INT32_MAX || column_count > INT32_MAX) {
    throw Failure("the matrix is " + std::to_string(row_count) + " by " + std::to_string(column_count) +
                  ", but the limit is " + std::to_string(INT32_MAX) + " each way");
  }
}

CompressedRows compress(const Entries& entries) {
  if (entries.list.size() > UINT32_MAX) throw Failure("the matrix has more than 2^32 entries, which is the limit");
  CompressedRows result{std::vector<std::uint32_t>(entries.rows + std::size_t{1}),
                        std::vector<std::uint32_t>(entries.list.size()), std::vector<double>(entries.list.size())};
  for (const Entries::Entry& entry : entries.list) ++result.starts[entry.row + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::uint32_t> next = result.starts;
  for (const Entries::Entry& entry : entries.list) {
    result.columns[next[entry.row]] = entry.column;
    result.values[next[entry.row]++] = entry.value;
  }
  return result;
}

Entries read_matrix(const std::string& path, std::uint64_t memory_limit) {
  return within(path, [&] {
    std::string file = read_file(path);
    if (is_gzip(file)) file = gunzip(file, memory_limit);
    if (is_zip(file)) return read_scipy_npz(file, memory_limit);
    return is_npy(file) ? entries_of(read_npy(file)) : read_matrix_market(file);
  });
}

std::vector<double> read_vector(const std::string& path, std::size_t length, std::uint64_t memory_limit) {
  const Entries entries = read_matrix(path, memory_limit);
  if (std::uint64_t{entries.rows} * entries.columns != length || (entries.rows != 1 && entries.columns != 1)) {
    throw Failure(path + ": it is " + std::to_string(entries.rows) + " by " + std::to_string(entries.columns) +
                  ", but the matrix needs one column of " + counted(length, "number"));
  }
  std::vector<double> vector(length);
  for (const Entries::Entry& entry : entries.list) vector[entry.row + entry.column] += entry.value;
  return vector;
}

}  // namespace inlay::cli
