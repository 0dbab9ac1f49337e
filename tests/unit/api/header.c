/* Compiled as strict C99. A struct with tail padding fails here: a later version could not put a field there. */
#include <inlay/doctor.h>
#include <inlay/opencl.h>
#include <stddef.h>

#define ENDS_WITH(type, field) \
  typedef char type##_has_no_tail_padding[offsetof(type, field) + sizeof(((type*)0)->field) == sizeof(type) ? 1 : -1]

ENDS_WITH(inlay_tensor, dtype);
ENDS_WITH(inlay_value_info, dim_names);
ENDS_WITH(inlay_runtime_options, reserved_2);
ENDS_WITH(inlay_csr, reserved);
ENDS_WITH(inlay_solver_options, restart);
ENDS_WITH(inlay_solve_options, progress_user);
ENDS_WITH(inlay_solve_report, tolerance);
ENDS_WITH(inlay_opencl_options, library);
ENDS_WITH(inlay_doctor_options, system);
ENDS_WITH(inlay_finding, reserved_2);
ENDS_WITH(inlay_dependency, where);
ENDS_WITH(inlay_input_spec, dtype);
ENDS_WITH(inlay_companion, name);
ENDS_WITH(inlay_model_options, tags);
ENDS_WITH(inlay_node_info, outputs);
ENDS_WITH(inlay_step_info, reserved);

int32_t threads_of_a_runtime_made_in_c(int32_t threads) {
  inlay_runtime_options options = {0};
  inlay_runtime* runtime = NULL;
  options.struct_size = sizeof options;
  options.threads = threads;
  if (inlay_runtime_create(&options, &runtime, NULL) != INLAY_OK) return -1;
  threads = inlay_runtime_threads(runtime);
  inlay_runtime_release(runtime);
  return threads;
}
