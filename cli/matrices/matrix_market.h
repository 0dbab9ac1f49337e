// NIST's Matrix Market text format.
#pragma once

#include <span>
#include <string_view>

#include "matrices/entries.h"
#include "support/files.h"

namespace inlay::cli {

Entries read_matrix_market(std::string_view file);

// As one column, with the digits that read back exactly.
void write_matrix_market(OutputFile& file, std::span<const double> vector);

}  // namespace inlay::cli
