#include "ir/dtype.h"

#include <algorithm>
#include <limits>

#include "base/memory.h"

namespace inlay {
namespace {

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
    return value < 0 ? Limits::min() : 0;
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
  }
}

template <class To, class From>
void convert_all(const void* from, void* to, int64_t count) {
  const auto* in = static_cast<const From*>(from);
  auto* out = static_cast<To*>(to);
  int64_t done = 0;
  if constexpr (std::is_same_v<To, float> && std::is_integral_v<From> && sizeof(From) <= 4) {
    // The compiler vectorises a loop only if it knows its length and that nothing overlaps.
    for (From block[16]; done + std::ssize(block) <= count; done += std::ssize(block)) {
      std::copy_n(in + done, std::size(block), block);
      for (int64_t i = 0; i < std::ssize(block); ++i) out[done + i] = convert<To>(block[i]);
    }
  }
  for (; done < count; ++done) out[done] = convert<To>(in[done]);
}

// The 16-bit floats convert only to and from float32.
void convert_halves(const void* from, DType from_type, void* to, DType to_type, int64_t count) {
  if (to_type == DType::kFloat32) {
    return from_type == DType::kFloat16 ? convert_all<float, Float16>(from, to, count)
                                        : convert_all<float, BFloat16>(from, to, count);
  }
  if (from_type == DType::kFloat32) {
    return to_type == DType::kFloat16 ? convert_all<Float16, float>(from, to, count)
                                      : convert_all<BFloat16, float>(from, to, count);
  }
  constexpr int64_t kPiece = 128;
  float between[kPiece];
  for (int64_t done = 0; done < count; done += kPiece) {
    const int64_t piece = std::min(kPiece, count - done);
    convert_elements(static_cast<const char*>(from) + done * element_size(from_type), from_type, between,
                     DType::kFloat32, piece);
    convert_elements(between, DType::kFloat32, static_cast<char*>(to) + done * element_size(to_type), to_type, piece);
  }
}

}  // namespace

const char* to_text(DType type) {
  static constexpr const char* kNames[] = {
      "unknown",   "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
      "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
      "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
      "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};
  const auto index = static_cast<size_t>(type);
  return kNames[index < std::size(kNames) ? index : 0];
}

void convert_elements(const void* from, DType from_type, void* to, DType to_type, int64_t count) {
  if (from_type == to_type) return copy_bytes(to, from, count * element_size(to_type));
  if (is_half(from_type) || is_half(to_type)) return convert_halves(from, from_type, to, to_type, count);
  with_number_type(from_type, [&]<class From>(From) {
    if (to_type == DType::kBool) {
      for (int64_t i = 0; i < count; ++i) static_cast<uint8_t*>(to)[i] = static_cast<const From*>(from)[i] != 0 ? 1 : 0;
    } else {
      with_number_type(to_type, [&]<class To>(To) { convert_all<To, From>(from, to, count); });
    }
  });
}

}  // namespace inlay
