// The OpenCL back end.
#pragma once

#include "sparse/backend.h"
#include "sparse/opencl/device.h"

namespace inlay::sparse {

// Compressed rows with 32-bit indices, in buffers.
struct DeviceOperator final : Operator {
  Held<cl_mem> starts;
  Held<cl_mem> columns;
  Held<cl_mem> values;
  int64_t entries = 0;

  // Copies arrays with 32-bit indices.
  static DeviceOperator of(Device& device, const CsrView& host);
};

// The device must outlive it.
std::unique_ptr<Backend> make_device_backend(Device& device, Heap& heap, Precision precision);

}  // namespace inlay::sparse
