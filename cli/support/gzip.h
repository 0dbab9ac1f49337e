// Files compressed with gzip, and the rule against files that expand beyond reason.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inlay::cli {

// Refuses an expansion past `memory_limit`, or, if that is 0, one like a zip bomb's.
void check_expansion(std::uint64_t packed_size, std::uint64_t size, std::uint64_t memory_limit);

inline bool is_gzip(std::string_view file) { return file.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view file, std::uint64_t memory_limit);

}  // namespace inlay::cli
