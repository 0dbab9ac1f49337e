// A caller's matrix, on the CPU or on a device.
#pragma once

#include "kernels/sparse.h"
#include "sparse/backend.h"

namespace inlay::sparse {

// What a runtime lends.
struct Resources {
  MemoryAccount& memory;
  ThreadPool& pool;
  const SparseKernels& kernels;
};

// Arrays in the host's memory, with their owners if they had to be fetched.
struct HostCsr {
  CsrView view;
  Buffer owners[3];
};

// Copies a caller's array to the device, where the backend needs that. The memory is kept for the next time.
class Staging {
 public:
  Vector place(Backend& backend, const void* host, int64_t length, bool is_read) {
    if (backend.is_cpu()) return const_cast<void*>(host);
    if (copy_ == nullptr) copy_ = backend.allocate(length);
    if (is_read) backend.write(copy_, host, length);
    return copy_;
  }
  void fetch(Backend& backend, void* host, int64_t length) const {
    if (!backend.is_cpu()) backend.read(copy_, host, length);
  }

 private:
  Work copy_;
};

class Matrix {
 public:
  virtual ~Matrix() = default;
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;

  const Resources& resources() const { return resources_; }
  Heap& heap() { return heap_; }
  // Its sizes and types. The pointers may be a device's.
  const CsrView& layout() const { return layout_; }
  // Rises with each change of the values. Throws while they are refused.
  uint64_t version() const;

  // From the host's memory; null if the values were changed in place.
  virtual void update(const void* values) = 0;
  void multiply(Vector x, Vector y);
  void multiply_on_host(const void* x, void* y);

  virtual const Operator& as_operator() const = 0;
  virtual HostCsr on_host(Heap& heap) const = 0;
  virtual std::unique_ptr<Backend> make_backend(Heap& heap) const = 0;

 protected:
  Matrix(const Resources& resources, const CsrView& layout)
      : layout_(layout), resources_(resources), heap_(resources.memory) {}

  // Checks new values. If those in use fail, the matrix is of no use until the next update.
  void accept_values(const CsrView& host, bool are_in_use);

  CsrView layout_;

 private:
  Backend& backend();

  Resources resources_;
  Heap heap_;
  std::unique_ptr<Backend> backend_;
  Staging x_;
  Staging y_;
  uint64_t version_ = 0;
  bool is_usable_ = true;
};

}  // namespace inlay::sparse
