#include "ir/constant.h"

namespace inlay {
namespace {

void unpack_in_place(uint8_t* bytes, DType stored, int64_t count) {
  const int bits = packed_bits(stored);
  const int sign = computed_type(stored) == DType::kInt8 ? 1 << (bits - 1) : 0;
  for (int64_t i = count - 1; i >= 0; --i)
    bytes[i] = static_cast<uint8_t>(((bytes[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1)) ^ sign) - sign);
}

}  // namespace

Constant::Constant(Heap& heap, DType type, const Shape& shape, Reader reader)
    : stored_type(type), heap_(heap), reader_(std::move(reader)) {
  if (shape.checked_count() < 0) invalid("a constant cannot have the shape ", shape);
  tensor_.describe(type, shape);
}

const Tensor& Constant::load() {
  if (tensor_.data == nullptr) {
    storage_.reserve(heap_, tensor_.byte_size());
    if (reader_) reader_(storage_.data());
    reader_ = nullptr;
    tensor_.data = storage_.data();
  }
  return tensor_;
}

const void* Constant::peek(Buffer& spare) const {
  if (tensor_.data != nullptr) return tensor_.data;
  spare.reserve(heap_, tensor_.byte_size());
  reader_(spare.data());
  return spare.data();
}

ConstantPtr stored_constant(Heap& heap, DType stored, const Shape& shape, Constant::Reader reader) {
  const int64_t count = shape.checked_count();
  auto constant = std::make_shared<Constant>(
      heap, computed_type(stored), shape, [&heap, stored, count, read = std::move(reader)](void* to) {
        const Buffer halves = is_half(stored) ? Buffer(heap, count * element_size(stored)) : Buffer();
        read(is_half(stored) ? halves.data() : to);
        if (is_half(stored)) convert_elements(halves.data(), stored, to, DType::kFloat32, count);
        if (stored == DType::kBool) convert_elements(to, DType::kUint8, to, DType::kBool, count);
        if (packed_bits(stored) > 0) unpack_in_place(static_cast<uint8_t*>(to), stored, count);
      });
  constant->stored_type = stored;
  return constant;
}

}  // namespace inlay
