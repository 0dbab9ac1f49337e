// A caller's matrix on an OpenCL device.
#pragma once

#include "sparse/matrix.h"
#include "sparse/opencl/backend.h"

namespace inlay::sparse {

class DeviceMatrix final : public Matrix {
 public:
  enum class Arrays : uint8_t { kBuffers, kOnHost };

  // The device must outlive it.
  DeviceMatrix(const Resources& resources, Device& device, const CsrView& given, Arrays arrays);

  void update(const void* values) override;
  // Another buffer, or null if the values were changed in place.
  void update_from(cl_mem values);

  // Throws unless a product or a solve can use these buffers.
  void check_vectors(cl_mem input, const char* input_name, cl_mem output, const char* output_name,
                     Device::Use use) const;

  const Operator& as_operator() const override { return operator_; }
  HostCsr on_host(Heap& heap) const override { return fetch(heap, operator_.values.get()); }
  std::unique_ptr<Backend> make_backend(Heap& heap) const override {
    return make_device_backend(device_, heap, layout_.precision);
  }

 private:
  int64_t value_bytes() const { return layout_.entries * bytes_of(layout_.precision); }
  Held<cl_mem> adopt(const void* buffer, int64_t bytes, const char* name);
  HostCsr fetch(Heap& heap, cl_mem values) const;

  Device& device_;
  DeviceOperator operator_;
};

}  // namespace inlay::sparse
