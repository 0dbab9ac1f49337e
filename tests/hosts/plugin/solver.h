// A simulation plug-in that solves on its host's queue, in its host's buffers.
#pragma once

#include <inlay/opencl.h>
#include <stdbool.h>

typedef struct SolverPlugin {
  // Null on failure.
  void* (*construct)(void* queue, const inlay_csr* buffers);
  // What the solver really uses.
  void* (*context)(void* solver);
  bool (*solve)(void* solver, void* b, void* x);
  void (*destroy)(void* solver);
} SolverPlugin;
