// Elements from a heap.
#pragma once

#include "base/checked.h"
#include "base/memory.h"

namespace inlay::sparse {

// Uninitialised, unless a value is given.
template <class T>
class Array {
 public:
  Array() = default;
  Array(Heap& heap, int64_t count) : bytes_(heap, checked_product(count, sizeof(T))) {}
  Array(Heap& heap, int64_t count, T value) : Array(heap, count) {
    for (int64_t i = 0; i < count; ++i) data()[i] = value;
  }

  T* data() const { return bytes_.as<T>(); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  Buffer bytes_;
};

}  // namespace inlay::sparse
