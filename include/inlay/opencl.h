/* The matrices and solvers of sparse.h on an OpenCL 1.2 device, in the caller's own context if it has one.
 *
 *   runtime ─▶ opencl ─▶ matrix ─▶ solver
 *
 * OpenCL's handles are passed as plain pointers, so this header needs none of OpenCL's.
 *
 * - What the caller lends is retained, and released exactly once when the last handle that needs it goes. So the caller
 *   may release its own references at any time.
 * - A call starts after everything that was enqueued before it, on an out-of-order queue too, and has finished on the
 *   device when it returns.
 * - An inlay_opencl and everything made from it belong to one thread at a time. Different ones share nothing. */
#ifndef INLAY_OPENCL_H
#define INLAY_OPENCL_H

#include "sparse.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A queue, and the programs that have been built for it. */
typedef struct inlay_opencl inlay_opencl;

/* Give a queue; or a context, on whose device Inlay makes a queue; or nothing, and Inlay makes both. */
typedef struct inlay_opencl_options {
  uint32_t struct_size;
  /* Where no device is given or implied, which to take: of the context's in their order, or of all the platforms' with
   * GPUs first. */
  uint32_t device_index;
  void* context; /* a cl_context */
  void* device;  /* a cl_device_id */
  void* queue;   /* a cl_command_queue. A context or a device that is given too must be the queue's. */
  /* The path of the OpenCL library. By default the one that the process has already, or else the system's. It stays
   * loaded until the process ends, because drivers do not survive unloading. */
  const char* library;
} inlay_opencl_options;

/* The only function that opens the OpenCL library. If there is none, or no device, it is INLAY_ERROR_DEVICE. */
INLAY_API inlay_status INLAY_CALL inlay_opencl_create(inlay_runtime* runtime, const inlay_opencl_options* options,
                                                      inlay_opencl** opencl, inlay_error** error);
INLAY_API void INLAY_CALL inlay_opencl_release(inlay_opencl* opencl);

/* What is in use. These last as long as the handle, and are not retained for the caller. NULL gives NULL or "". */
INLAY_API void* INLAY_CALL inlay_opencl_context(const inlay_opencl* opencl);
INLAY_API void* INLAY_CALL inlay_opencl_device(const inlay_opencl* opencl);
INLAY_API void* INLAY_CALL inlay_opencl_queue(const inlay_opencl* opencl);
INLAY_API const char* INLAY_CALL inlay_opencl_device_name(const inlay_opencl* opencl);

/* A matrix whose three arrays are cl_mem buffers of this context, with 32-bit indices. Products read them where they
 * lie. To check them, and to set up a preconditioner, Inlay reads them back into memory that it frees again. */
INLAY_API inlay_status INLAY_CALL inlay_opencl_matrix_adopt(inlay_opencl* opencl, const inlay_csr* csr,
                                                            inlay_matrix** matrix, inlay_error** error);
/* A matrix from arrays in the host's memory, which are copied to the device, here and in inlay_matrix_update. */
INLAY_API inlay_status INLAY_CALL inlay_opencl_matrix_upload(inlay_opencl* opencl, const inlay_csr* csr,
                                                             inlay_matrix** matrix, inlay_error** error);

/* sparse.h's functions take the host's arrays on any matrix, and copy them. These three take cl_mem buffers instead. */
INLAY_API inlay_status INLAY_CALL inlay_opencl_matrix_update(inlay_matrix* matrix, void* values, inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_opencl_matrix_multiply(inlay_matrix* matrix, void* x, void* y,
                                                               inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_opencl_solver_solve(inlay_solver* solver, void* b, void* x,
                                                            const inlay_solve_options* options,
                                                            inlay_solve_report* report, inlay_error** error);

#ifdef __cplusplus
}
#endif

#endif
