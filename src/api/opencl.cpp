// Sparse matrices and solvers on an OpenCL device.
#include <inlay/opencl.h>

#include "api/sparse_handles.h"
#include "sparse/opencl/device_matrix.h"

using namespace inlay;
using namespace inlay::api;
using sparse::Device;
using sparse::DeviceMatrix;

struct inlay_opencl {
  struct Shared {
    Shared(std::shared_ptr<Runtime> owner, const sparse::DeviceChoice& choice)
        : runtime(std::move(owner)), device(choice) {}
    std::shared_ptr<Runtime> runtime;
    Device device;
  };
  std::shared_ptr<Shared> shared;
};

namespace {

template <class Matrix>
auto& on_device(Matrix& matrix) {
  auto* found = dynamic_cast<std::conditional_t<std::is_const_v<Matrix>, const DeviceMatrix, DeviceMatrix>*>(&matrix);
  if (found == nullptr)
    fail(Status::kInvalidArgument, "the matrix is on the CPU, so it takes no cl_mem. Use sparse.h's function");
  return *found;
}

inlay_status create_on_device(inlay_opencl* opencl, const inlay_csr* csr, DeviceMatrix::Arrays arrays,
                              inlay_matrix** matrix, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    inlay_matrix*& made = result(matrix, "matrix");
    const auto& shared = required(opencl, "opencl").shared;
    const sparse::CsrView view = csr_from(csr, arrays == DeviceMatrix::Arrays::kOnHost);
    made = make_matrix(std::make_unique<DeviceMatrix>(resources_of(*shared->runtime), shared->device, view, arrays),
                       shared);
  });
}

}  // namespace

inlay_status INLAY_CALL inlay_opencl_create(inlay_runtime* runtime, const inlay_opencl_options* options,
                                            inlay_opencl** opencl, inlay_error** error) {
  const FpScope scope;
  return guarded(error, [&](std::string_view&) {
    inlay_opencl*& made = result(opencl, "opencl");
    const auto given = options_from(options, "inlay_opencl_options");
    const sparse::DeviceChoice choice = {static_cast<cl_context>(given.context),
                                         static_cast<cl_device_id>(given.device),
                                         static_cast<cl_command_queue>(given.queue), given.device_index, given.library};
    made = new inlay_opencl{std::make_shared<inlay_opencl::Shared>(required(runtime, "runtime").runtime, choice)};
  });
}

void INLAY_CALL inlay_opencl_release(inlay_opencl* opencl) { delete opencl; }

void* INLAY_CALL inlay_opencl_context(const inlay_opencl* opencl) {
  return opencl != nullptr ? opencl->shared->device.context() : nullptr;
}

void* INLAY_CALL inlay_opencl_device(const inlay_opencl* opencl) {
  return opencl != nullptr ? opencl->shared->device.id() : nullptr;
}

void* INLAY_CALL inlay_opencl_queue(const inlay_opencl* opencl) {
  return opencl != nullptr ? opencl->shared->device.queue() : nullptr;
}

const char* INLAY_CALL inlay_opencl_device_name(const inlay_opencl* opencl) {
  return opencl != nullptr ? opencl->shared->device.name().c_str() : "";
}

inlay_status INLAY_CALL inlay_opencl_matrix_adopt(inlay_opencl* opencl, const inlay_csr* csr, inlay_matrix** matrix,
                                                  inlay_error** error) {
  return create_on_device(opencl, csr, DeviceMatrix::Arrays::kBuffers, matrix, error);
}

inlay_status INLAY_CALL inlay_opencl_matrix_upload(inlay_opencl* opencl, const inlay_csr* csr, inlay_matrix** matrix,
                                                   inlay_error** error) {
  return create_on_device(opencl, csr, DeviceMatrix::Arrays::kOnHost, matrix, error);
}

inlay_status INLAY_CALL inlay_opencl_matrix_update(inlay_matrix* matrix, void* values, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    DeviceMatrix& inner = on_device(*required(matrix, "matrix").matrix);
    const Heap::Call call(inner.heap());
    inner.update_from(static_cast<cl_mem>(values));
  });
}

inlay_status INLAY_CALL inlay_opencl_matrix_multiply(inlay_matrix* matrix, void* x, void* y, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    DeviceMatrix& inner = on_device(*required(matrix, "matrix").matrix);
    const Heap::Call call(inner.heap());
    inner.check_vectors(static_cast<cl_mem>(x), "x", static_cast<cl_mem>(y), "y", Device::Use::kWrite);
    inner.multiply(x, y);
  });
}

inlay_status INLAY_CALL inlay_opencl_solver_solve(inlay_solver* solver, void* b, void* x,
                                                  const inlay_solve_options* options, inlay_solve_report* report,
                                                  inlay_error** error) {
  const SolveCall in_buffers = [](sparse::Solver& inner, const void* rhs, void* solution,
                                  const sparse::Request& request) {
    auto* input = static_cast<cl_mem>(const_cast<void*>(rhs));
    on_device(inner.matrix()).check_vectors(input, "b", static_cast<cl_mem>(solution), "x", Device::Use::kBoth);
    return inner.solve(input, solution, request);
  };
  return solve_with(in_buffers, solver, b, x, options, report, error);
}
