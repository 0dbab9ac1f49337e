#include "arrays.h"

#include <cstring>
#include <vector>

namespace inlay::python {
namespace {

std::int32_t dtype_in(const Py_buffer& buffer) {
  const char* format = buffer.format + (std::strchr("@=<", *buffer.format) != nullptr ? 1 : 0);
  if (std::strlen(format) != 1) return INLAY_DTYPE_UNKNOWN;
  const auto of_its_size = [&](std::initializer_list<std::int32_t> dtypes) {
    for (const std::int32_t dtype : dtypes) {
      if (inlay_dtype_size(dtype) == buffer.itemsize) return dtype;
    }
    return std::int32_t{INLAY_DTYPE_UNKNOWN};
  };
  if (std::strchr("efd", *format) != nullptr)
    return of_its_size({INLAY_DTYPE_FLOAT32, INLAY_DTYPE_FLOAT16, INLAY_DTYPE_FLOAT64});
  if (std::strchr("bhilq", *format) != nullptr)
    return of_its_size({INLAY_DTYPE_INT64, INLAY_DTYPE_INT32, INLAY_DTYPE_INT16, INLAY_DTYPE_INT8});
  if (std::strchr("BHILQ", *format) != nullptr)
    return of_its_size({INLAY_DTYPE_UINT8, INLAY_DTYPE_UINT16, INLAY_DTYPE_UINT32, INLAY_DTYPE_UINT64});
  return *format == '?' ? INLAY_DTYPE_BOOL : INLAY_DTYPE_UNKNOWN;
}

}  // namespace

BorrowedArray::BorrowedArray(PyObject* value, std::int32_t dtype) {
  if (borrow(value)) return;
  const char* type = dtype != INLAY_DTYPE_UNKNOWN ? inlay_dtype_name(dtype) : nullptr;
  const Object array = owned(PyObject_CallFunction(attribute("inlay._arrays", "dense").get(), "Oz", value, type));
  if (borrow(array.get())) return;
  PyErr_Format(PyExc_TypeError, "Inlay takes arrays of real numbers, integers or bools, not of %S",
               owned(PyObject_GetAttrString(array.get(), "dtype")).get());
  throw Raised();
}

bool BorrowedArray::borrow(PyObject* value) {
  if (PyObject_GetBuffer(value, &buffer_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  dtype_ = dtype_in(buffer_);
  shape_.assign(buffer_.shape, buffer_.shape + buffer_.ndim);
  if (dtype_ == INLAY_DTYPE_UNKNOWN) PyBuffer_Release(&buffer_);
  return dtype_ != INLAY_DTYPE_UNKNOWN;
}

Object tuple_of(Span<const std::int64_t> numbers) {
  Object tuple = owned(PyTuple_New(static_cast<Py_ssize_t>(numbers.size())));
  Py_ssize_t index = 0;
  for (const std::int64_t number : numbers) PyTuple_SetItem(tuple.get(), index++, checked(PyLong_FromLongLong(number)));
  return tuple;
}

Object copy_to_array(const TensorView& tensor) {
  if (tensor.dtype() == INLAY_DTYPE_BFLOAT16) {  // numpy has no such type
    const auto* halves = static_cast<const std::uint16_t*>(tensor.data());
    std::vector<std::uint32_t> widened(halves, halves + tensor.element_count());
    for (std::uint32_t& bits : widened) bits <<= 16;
    return copy_to_array({INLAY_DTYPE_FLOAT32, widened.data(), 2 * tensor.byte_size(), tensor.shape()});
  }
  // Kept until the process ends. The interpreter's lock guards them.
  static PyObject* ndarray = nullptr;
  static PyObject* dtypes[INLAY_DTYPE_BFLOAT16] = {};
  if (ndarray == nullptr) ndarray = attribute("numpy", "ndarray").release();
  PyObject*& dtype = dtypes[tensor.dtype()];
  if (dtype == nullptr)
    dtype = checked(PyObject_CallFunction(attribute("numpy", "dtype").get(), "s", inlay_dtype_name(tensor.dtype())));
  const Object bytes = owned(PyByteArray_FromStringAndSize(static_cast<const char*>(tensor.data()),
                                                           static_cast<Py_ssize_t>(tensor.byte_size())));
  return owned(PyObject_CallFunctionObjArgs(ndarray, tuple_of(tensor.shape()).get(), dtype, bytes.get(), nullptr));
}

}  // namespace inlay::python
