// A tensor that is known when the model loads. Weights stay in their file until something needs them.
#pragma once

#include <functional>
#include <memory>

#include "base/memory.h"
#include "ir/tensor.h"

namespace inlay {

class Constant {
 public:
  // Writes all the elements. It may refer to the model's file, so load() must be called before that is closed.
  using Reader = std::function<void(void* to)>;

  // Without a reader, the caller fills in what load() returns.
  Constant(Heap& heap, DType type, const Shape& shape, Reader reader = nullptr);

  DType type() const { return tensor_.type; }
  const Shape& shape() const { return tensor_.shape; }

  // Brings the elements into memory for good.
  const Tensor& load();
  // Gives the elements without keeping them: if they are not in memory, they are read into `spare`.
  const void* peek(Buffer& spare) const;

  DType stored_type;  // in the file

 private:
  Heap& heap_;
  Tensor tensor_;
  Reader reader_;
  Buffer storage_;
};

using ConstantPtr = std::shared_ptr<Constant>;

// A constant of the computed type, from a reader that gives the elements as a file stores them.
ConstantPtr stored_constant(Heap& heap, DType stored, const Shape& shape, Constant::Reader reader);

}  // namespace inlay
