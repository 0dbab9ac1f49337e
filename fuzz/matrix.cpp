// Reads a matrix as `inlay solve` does, and takes a few steps towards a solution.
#include <inlay/sparse.hpp>

#include "matrices/entries.h"
#include "support.h"
#include "support/failure.h"

namespace {

void solve(const inlay::cli::Entries& entries, std::size_t choice) {
  static const inlay::Runtime runtime(fuzz::small_options());
  const inlay::cli::CompressedRows rows = compress(entries);
  const inlay::Matrix matrix(
      runtime, inlay::csr(entries.rows, entries.columns, rows.starts.data(), rows.columns.data(), rows.values.data()));
  inlay::SolverOptions choices;
  choices.method = static_cast<std::int32_t>(choice % 4);
  choices.preconditioner = static_cast<std::int32_t>(choice / 4 % 6);
  inlay::SolveOptions options;
  options.max_iterations = 5;
  const std::vector<double> b(entries.rows, 1);
  std::vector<double> x(entries.rows);
  inlay::Solver(matrix, choices).solve(b.data(), x.data(), options);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const inlay::cli::Entries entries =
        inlay::cli::read_matrix(fuzz::as_file(fuzz::text_of(data, size)), fuzz::kMemoryLimit);
    if (entries.rows <= 10'000) fuzz::allowing_refusal([&] { solve(entries, size); });
  } catch (const inlay::cli::Failure&) {
    return 0;
  }
  return 0;
}
