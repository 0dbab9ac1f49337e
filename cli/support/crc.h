// The CRC-32 of zip and PNG.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace inlay::cli {

// A fuzzer cannot mend checksums, so its build ignores them to reach what lies behind.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool kChecksumsCount = false;
#else
constexpr bool kChecksumsCount = true;
#endif

inline std::uint32_t crc_of(std::string_view bytes, std::uint32_t crc_so_far = 0) {
  if (bytes.empty()) return crc_so_far;  // given a null pointer, zlib would start afresh
  return static_cast<std::uint32_t>(crc32_z(crc_so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace inlay::cli
