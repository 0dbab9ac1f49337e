// Lends a plug-in one new context after another. Run as: HOST PLUGIN SAMPLE THREADS ROUNDS, where the sample is unused
// and each thread has contexts of its own. Every other pair of rounds is on an out-of-order queue, every other round
// the host lets go first, and every tenth the plug-in is unloaded.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "plugin/solver.h"
#include "support/host.h"

#define CL(name) ((__typeof__(&cl##name))library_symbol(driver, "cl" #name))

enum { kRows = 24, kEntries = 3 * kRows - 2, kBuffers = 5, kX = 4 };

static void* driver;
static cl_device_id device;
static const char* plugin_path;
static int rounds;
static atomic_int solved, foreign_contexts, unreturned, stayed_loaded;

typedef struct Lent {
  cl_context context;
  cl_command_queue queue;
  cl_mem buffers[kBuffers];
} Lent;

// A tridiagonal system whose solution is `answer` throughout.
static Lent lend(bool is_out_of_order, float answer) {
  cl_uint starts[kRows + 1] = {0};
  cl_uint columns[kEntries];
  float values[kEntries];
  float b[kRows] = {0};
  for (int row = 0, k = 0; row < kRows; starts[++row] = k) {
    for (int column = row > 0 ? row - 1 : 0; column <= row + 1 && column < kRows; ++column, ++k) {
      columns[k] = column;
      values[k] = column == row ? 4 : -1;
      b[row] += values[k] * answer;
    }
  }
  void* const contents[kBuffers] = {starts, columns, values, b, values};
  const size_t sizes[kBuffers] = {sizeof starts, sizeof columns, sizeof values, sizeof b, sizeof b};
  Lent lent = {.context = CL(CreateContext)(NULL, 1, &device, NULL, NULL, NULL)};
  lent.queue =
      CL(CreateCommandQueue)(lent.context, device, is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0, NULL);
  REQUIRE(lent.queue != NULL);
  for (int i = 0; i < kBuffers; ++i)
    lent.buffers[i] = CL(CreateBuffer)(lent.context, CL_MEM_COPY_HOST_PTR, sizes[i], contents[i], NULL);
  return lent;
}

static cl_uint context_references(const void* context) {
  cl_uint count = 0;
  REQUIRE(CL(GetContextInfo)((cl_context)context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL) ==
          CL_SUCCESS);
  return count;
}

// The counts, as the digits of one number.
static int64_t references(const Lent* lent) {
  cl_uint count = 0;
  CL(GetCommandQueueInfo)(lent->queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
  int64_t all = context_references(lent->context) * 64 + count;
  for (int i = 0; i < kBuffers; ++i) {
    CL(GetMemObjectInfo)(lent->buffers[i], CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    all = all * 64 + count;
  }
  return all;
}

// A driver holds references of its own for the last commands. So this one, of the host's, comes last before each count.
static void read_x(const Lent* lent, float* x) {
  for (int i = 0; i < kBuffers; ++i) {
    REQUIRE(CL(EnqueueReadBuffer)(lent->queue, lent->buffers[i], CL_TRUE, 0, kRows * sizeof *x, x, 0, NULL, NULL) ==
            CL_SUCCESS);
  }
  CL(Finish)(lent->queue);
}

typedef struct Expected {
  const Lent* lent;
  int64_t references;
} Expected;

static bool counts_are_back(const void* expected) {
  return references(((const Expected*)expected)->lent) <= ((const Expected*)expected)->references;
}
static bool is_only_ours(const void* context) { return context_references(context) == 1; }
static bool is_unloaded(const void* address) { return !is_in_a_library(address); }

static void give_back(const Lent* lent) {
  for (int i = 0; i < kBuffers; ++i) CL(ReleaseMemObject)(lent->buffers[i]);
  CL(ReleaseCommandQueue)(lent->queue);
}

static void one_round(const SolverPlugin* plugin, int round) {
  const float answer = (float)(round + 1);
  const Lent lent = lend(round / 2 % 2 == 1, answer);
  float x[kRows];
  read_x(&lent, x);
  const Expected expected = {&lent, references(&lent)};
  const inlay_csr csr = {sizeof csr, 0,        INLAY_DTYPE_FLOAT32, INLAY_DTYPE_UINT32, kRows,
                         kRows,      kEntries, lent.buffers[0],     lent.buffers[1],    lent.buffers[2],
                         NULL};
  void* solver = plugin->construct(lent.queue, &csr);
  REQUIRE(solver != NULL);
  foreign_contexts += plugin->context(solver) != lent.context;
  bool is_right = plugin->solve(solver, lent.buffers[3], lent.buffers[kX]);
  read_x(&lent, x);
  for (int i = 0; i < kRows; ++i) is_right = is_right && fabsf(x[i] - answer) < 1e-4F * answer;
  solved += is_right;

  if (round % 2 == 1) give_back(&lent);
  // Now and then not even the context is kept to be counted.
  if (round % 8 == 7) CL(ReleaseContext)(lent.context);
  plugin->destroy(solver);
  if (round % 8 == 7) return;
  bool is_returned = round % 2 == 1 || eventually(counts_are_back, &expected);
  if (round % 2 == 0) give_back(&lent);
  is_returned = is_returned && eventually(is_only_ours, lent.context);
  unreturned += !is_returned;
  CL(ReleaseContext)(lent.context);
}

static void all_rounds(void* is_alone) {
  for (int first = 0; first < rounds; first += 10) {
    void* library = library_open(plugin_path);
    const SolverPlugin* plugin = library_symbol(library, "solver_plugin");
    for (int round = first; round < first + 10 && round < rounds; ++round) one_round(plugin, round);
    library_close(library);
    if (is_alone != NULL) stayed_loaded += !eventually(is_unloaded, plugin);
  }
}

int main(int argc, char** argv) {
  crash_quietly();
  REQUIRE(argc == 5);
  plugin_path = argv[1];
  rounds = atoi(argv[4]);
#ifdef _WIN32
  driver = library_open("OpenCL.dll");
#else
  driver = library_open("libOpenCL.so.1");
#endif
  cl_platform_id platform = NULL;
  REQUIRE(CL(GetPlatformIDs)(1, &platform, NULL) == CL_SUCCESS);
  REQUIRE(CL(GetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);

  Thread* other = atoi(argv[3]) > 1 ? thread_start(all_rounds, NULL) : NULL;
  all_rounds(other == NULL ? &rounds : NULL);
  if (other != NULL) thread_join(other);
  say("solved", "%d", solved);
  say("foreign contexts", "%d", foreign_contexts);
  say("unreturned", "%d", unreturned);
  say("stayed loaded", "%d", stayed_loaded);
  return 0;
}
