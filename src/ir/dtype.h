// Element types.
#pragma once

#include <cstdint>

#include "base/error.h"
#include "base/half.h"

namespace inlay {

// ONNX's numbering, as in the public API. A file may name others, whose element_size is 0.
enum class DType : int32_t {
  kUnknown = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBFloat16 = 16,
  // Only in files:
  kUint4 = 21,
  kInt4 = 22,
  kUint2 = 25,
  kInt2 = 26,
};

constexpr int64_t element_size(DType type) {
  using enum DType;
  switch (type) {
    case kBool:
    case kInt8:
    case kUint8: return 1;
    case kInt16:
    case kUint16:
    case kFloat16:
    case kBFloat16: return 2;
    case kInt32:
    case kUint32:
    case kFloat32: return 4;
    case kInt64:
    case kUint64:
    case kFloat64: return 8;
    default: return 0;
  }
}

const char* to_text(DType type);

constexpr bool is_half(DType type) { return type == DType::kFloat16 || type == DType::kBFloat16; }
// Of the integers that share a byte; 0 for other types.
constexpr int packed_bits(DType type) {
  return type == DType::kUint4 || type == DType::kInt4 ? 4 : type == DType::kUint2 || type == DType::kInt2 ? 2 : 0;
}
// Inside a model, 16-bit floats are float32, and each of those integers has a byte.
constexpr DType computed_type(DType stored) {
  if (packed_bits(stored) > 0) return stored == DType::kInt4 || stored == DType::kInt2 ? DType::kInt8 : DType::kUint8;
  return is_half(stored) ? DType::kFloat32 : stored;
}
constexpr bool is_real(DType type) { return type == DType::kFloat32 || type == DType::kFloat64; }
constexpr bool is_index(DType type) { return type == DType::kInt32 || type == DType::kInt64; }

// Calls body(T{}) with the C++ type that arithmetic on `type` uses; bool is uint8_t.
template <class Body>
decltype(auto) with_number_type(DType type, const Body& body) {
  using enum DType;
  switch (type) {
    case kFloat32: return body(float{});
    case kFloat64: return body(double{});
    case kBool:
    case kUint8: return body(uint8_t{});
    case kInt8: return body(int8_t{});
    case kUint16: return body(uint16_t{});
    case kInt16: return body(int16_t{});
    case kUint32: return body(uint32_t{});
    case kInt32: return body(int32_t{});
    case kUint64: return body(uint64_t{});
    case kInt64: return body(int64_t{});
    default: unsupported("arithmetic on ", type, " is not supported");
  }
}

// Calls body(T{}) with an integer of the type's size, for code that only moves elements.
template <class Body>
decltype(auto) with_storage_type(DType type, const Body& body) {
  switch (element_size(type)) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    default: return body(uint64_t{});
  }
}

// As a C++ cast would, except that a real number out of an integer's range saturates and NaN becomes 0.
void convert_elements(const void* from, DType from_type, void* to, DType to_type, int64_t count);

}  // namespace inlay
