/* Reads a digit with the model that its argument names, and solves a small system. */
#include <inlay/sparse.h>
#include <stdio.h>

static int read_digit(inlay_runtime* runtime, const char* path) {
  static const char picture[] = " ######      ##     ##   ######    ##      #      ##      #     ";
  const int64_t shape[] = {1, 1, 8, 8};
  float pixels[64];
  inlay_tensor tensor = {sizeof pixels, pixels, shape, 4, INLAY_DTYPE_FLOAT32};
  inlay_model* model = NULL;
  inlay_runner* runner = NULL;
  int best = -1;
  for (int i = 0; i < 64; ++i) pixels[i] = picture[i] == '#' ? 0.0F : 255.0F;
  inlay_model_load_file(runtime, path, NULL, &model, NULL);
  inlay_runner_create(model, &runner, NULL);
  inlay_runner_set_input(runner, "image", &tensor, NULL);
  inlay_runner_run(runner, NULL);
  if (inlay_runner_get_output(runner, "probabilities", &tensor, NULL) == INLAY_OK) {
    for (int i = 0; i < 10; ++i) best = ((const float*)tensor.data)[i] > 0.5F ? i : best;
  }
  inlay_runner_release(runner);
  inlay_model_release(model);
  return best;
}

int main(int argc, char** argv) {
  const int32_t starts[] = {0, 2, 4};
  const int32_t columns[] = {0, 1, 0, 1};
  const double values[] = {4, 1, 1, 3};
  const double b[] = {6, 7};
  const inlay_csr csr = {sizeof csr, 0, INLAY_DTYPE_FLOAT64, INLAY_DTYPE_INT32, 2, 2, 4, starts, columns, values, NULL};
  double x[2] = {0, 0};
  inlay_runtime* runtime = NULL;
  inlay_matrix* matrix = NULL;
  inlay_solver* solver = NULL;
  inlay_runtime_create(NULL, &runtime, NULL);
  inlay_matrix_create(runtime, &csr, &matrix, NULL);
  inlay_solver_create(matrix, NULL, &solver, NULL);
  inlay_solver_solve(solver, b, x, NULL, NULL, NULL);
  printf("digit %d, x %.3f %.3f\n", read_digit(runtime, argv[argc - 1]), x[0], x[1]);
  inlay_solver_release(solver);
  inlay_matrix_release(matrix);
  inlay_runtime_release(runtime);
  return 0;
}
