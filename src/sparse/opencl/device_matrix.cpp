#include "sparse/opencl/device_matrix.h"

namespace inlay::sparse {

DeviceMatrix::DeviceMatrix(const Resources& resources, Device& device, const CsrView& given, Arrays arrays)
    : Matrix(resources, given), device_(device) {
  const Heap::Call call(heap());
  if (given.has_wide_indices) unsupported("an OpenCL device takes 32-bit indices. Convert them, or use the CPU");
  device.program(given.precision);
  if (arrays == Arrays::kBuffers) {
    operator_.starts = adopt(given.starts, (given.rows + 1) * 4, "row_starts");
    operator_.columns = adopt(given.indices, given.entries * 4, "column_indices");
    operator_.values = adopt(given.values, value_bytes(), "values");
    operator_.entries = given.entries;
  }
  const HostCsr host = arrays == Arrays::kBuffers ? on_host(heap()) : HostCsr{given};
  check_pattern(host.view);
  check_values(host.view);
  if (arrays == Arrays::kOnHost) operator_ = DeviceOperator::of(device, given);
  device.finish();
}

Held<cl_mem> DeviceMatrix::adopt(const void* buffer, int64_t bytes, const char* name) {
  // OpenCL has no empty buffers.
  if (buffer == nullptr && bytes == 0) return device_.allocate(0);
  auto* handle = static_cast<cl_mem>(const_cast<void*>(buffer));
  device_.check(handle, bytes, Device::Use::kRead, name);
  return device_.retain(handle);
}

HostCsr DeviceMatrix::fetch(Heap& heap, cl_mem values) const {
  HostCsr host{layout_};
  const auto read = [&](int index, cl_mem from, int64_t bytes) {
    host.owners[index].reserve(heap, bytes);
    device_.read(from, 0, host.owners[index].data(), bytes);
    return host.owners[index].data();
  };
  host.view.starts = read(0, operator_.starts.get(), (layout_.rows + 1) * 4);
  host.view.indices = read(1, operator_.columns.get(), layout_.entries * 4);
  if (values != nullptr) host.view.values = read(2, values, value_bytes());
  return host;
}

// The values go to a buffer of our own, since the one in use may be the caller's.
void DeviceMatrix::update(const void* values) {
  if (values == nullptr) {
    fail(Status::kInvalidArgument,
         "a matrix on a device keeps no array of the host's. Pass the values, or call inlay_opencl_matrix_update");
  }
  HostCsr host = fetch(heap(), nullptr);
  host.view.values = values;
  Held<cl_mem> next = device_.allocate(value_bytes(), values);
  accept_values(host.view, false);
  operator_.values = std::move(next);
  device_.finish();
}

void DeviceMatrix::update_from(cl_mem values) {
  Held<cl_mem> next = adopt(values != nullptr ? values : operator_.values.get(), value_bytes(), "values");
  accept_values(fetch(heap(), next.get()).view, next.get() == operator_.values.get());
  operator_.values = std::move(next);
  device_.finish();
}

void DeviceMatrix::check_vectors(cl_mem input, const char* input_name, cl_mem output, const char* output_name,
                                 Device::Use use) const {
  const int64_t size = bytes_of(layout_.precision);
  const Region a = device_.check(input, layout_.columns * size, Device::Use::kRead, input_name);
  const Region b = device_.check(output, layout_.rows * size, use, output_name);
  if (a.whole == b.whole && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes)
    fail(Status::kInvalidArgument, Quoted{input_name}, " and ", Quoted{output_name},
         " overlap. Give each its own buffer");
}

}  // namespace inlay::sparse
