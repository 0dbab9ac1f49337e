#include "plugin/solver.h"

#include <stdlib.h>
#include <string.h>

typedef struct Simulation {
  inlay_solver* solver;
  void* context;
} Simulation;

// Only the solver is kept: it holds what it needs of the rest.
static void* construct(void* queue, const inlay_csr* buffers) {
  const inlay_opencl_options options = {.struct_size = sizeof options, .queue = queue};
  inlay_runtime* runtime = NULL;
  inlay_opencl* opencl = NULL;
  inlay_matrix* matrix = NULL;
  inlay_solver* solver = NULL;
  inlay_runtime_create(NULL, &runtime, NULL);
  inlay_opencl_create(runtime, &options, &opencl, NULL);
  inlay_opencl_matrix_adopt(opencl, buffers, &matrix, NULL);
  inlay_solver_create(matrix, NULL, &solver, NULL);
  Simulation* simulation = solver != NULL ? malloc(sizeof *simulation) : NULL;
  if (simulation != NULL) *simulation = (Simulation){solver, inlay_opencl_context(opencl)};
  inlay_runtime_release(runtime);
  inlay_opencl_release(opencl);
  inlay_matrix_release(matrix);
  return simulation;
}

static void* context(void* simulation) { return ((Simulation*)simulation)->context; }

static bool solve(void* simulation, void* b, void* x) {
  return inlay_opencl_solver_solve(((Simulation*)simulation)->solver, b, x, NULL, NULL, NULL) == INLAY_OK;
}

// The variant is a fault, to show that the host notices: it keeps the caller's objects, as a singleton would.
static void destroy(void* simulation) {
  const char* variant = getenv("ENGINE_VARIANT");
  if (variant == NULL || strcmp(variant, "keeps_context") != 0) inlay_solver_release(((Simulation*)simulation)->solver);
  free(simulation);
}

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    const SolverPlugin solver_plugin = {construct, context, solve, destroy};
