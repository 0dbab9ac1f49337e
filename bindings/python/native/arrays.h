// Between numpy's arrays and Inlay's tensors.
#pragma once

#include <vector>

#include "objects.h"

namespace inlay::python {

// An array's memory, held for as long as this lives. A dense array of numbers is not copied.
class BorrowedArray {
 public:
  // A list or a number takes the type `dtype`, unless that is unknown.
  explicit BorrowedArray(PyObject* value, std::int32_t dtype = INLAY_DTYPE_UNKNOWN);
  ~BorrowedArray() { PyBuffer_Release(&buffer_); }
  BorrowedArray(const BorrowedArray&) = delete;
  BorrowedArray& operator=(const BorrowedArray&) = delete;

  std::int32_t dtype() const { return dtype_; }
  void* data() const { return buffer_.buf; }
  std::uint64_t count() const { return buffer_.len / buffer_.itemsize; }
  TensorView view() const {
    return {dtype_, data(), static_cast<std::uint64_t>(buffer_.len), {shape_.data(), shape_.size()}};
  }

 private:
  bool borrow(PyObject* value);

  Py_buffer buffer_{};
  std::int32_t dtype_ = INLAY_DTYPE_UNKNOWN;
  std::vector<std::int64_t> shape_;
};

Object tuple_of(Span<const std::int64_t> numbers);
Object copy_to_array(const TensorView& tensor);

}  // namespace inlay::python
