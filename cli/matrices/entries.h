// A sparse matrix as a file lists it, and as the library takes it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inlay::cli {

// In any order, counted from 0. Repeated ones add up.
struct Entries {
  struct Entry {
    std::uint32_t row;
    std::uint32_t column;
    double value;
  };

  // Throws if the sizes pass the library's limit.
  Entries(std::uint64_t row_count, std::uint64_t column_count);

  std::uint32_t rows;
  std::uint32_t columns;
  std::vector<Entry> list;
};

struct CompressedRows {
  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> columns;
  std::vector<double> values;
};

CompressedRows compress(const Entries& entries);

// A Matrix Market file, perhaps gzipped, scipy's .npz or a dense .npy, told from its content.
Entries read_matrix(const std::string& path, std::uint64_t memory_limit);

// Such a file with one row or one column, of `length` elements.
std::vector<double> read_vector(const std::string& path, std::size_t length, std::uint64_t memory_limit);

}  // namespace inlay::cli
