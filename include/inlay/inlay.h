/* Inlay runs neural networks inside other programs. This header is the manual of its C API (C99).
 *
 *   runtime ─▶ model ─▶ runner: set_input, run, get_output
 *      └─▶ graph (a file's nodes as written) ─▶ model
 *
 * Rules that hold for every function:
 *
 * - Handles are opaque and are freed by their *_release function, in any order: a child keeps what it needs of its
 *   parent alive. Releasing NULL does nothing. Do not release a handle while another thread uses that same handle.
 * - A function that can fail returns a status, and takes an `inlay_error**` last. That may be NULL. Otherwise it
 *   receives NULL on success, and on failure an error that the caller releases. After a failure every handle is still
 *   usable, and a handle that was to be returned is NULL.
 * - Paths and names are UTF-8 on every system. Arguments are read during the call only, unless stated otherwise.
 * - Structs that start with `struct_size` can grow. Zero the struct, then set `struct_size` to its sizeof. Zero means
 *   the default in every option, and NULL options mean all defaults. A non-zero option that this version does not
 *   know is refused.
 * - Nothing here prints, ends the process, throws, or reads the environment or the locale. The calling thread's
 *   floating-point settings are the caller's own on return and inside callbacks.
 * - Callbacks must return normally, and must not call Inlay with the handle that is calling them. */
#ifndef INLAY_INLAY_H
#define INLAY_INLAY_H

#include <stdint.h>

/* Define INLAY_STATIC when linking the static library on Windows (the CMake target does). */
#ifndef INLAY_API
#if defined(_WIN32) && !defined(INLAY_STATIC)
#define INLAY_API __declspec(dllimport)
#else
#define INLAY_API
#endif
#endif

#ifdef _WIN32
#define INLAY_CALL __cdecl
#else
#define INLAY_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Versions ---------------------------------------------------------------------------------------------------- */

#define INLAY_ABI_VERSION 2

/* The library's ABI version. It rises when functions or fields are added; none is ever removed or changed, so a
 * program works with any library whose version is at least the INLAY_ABI_VERSION that it was compiled with. */
INLAY_API uint32_t INLAY_CALL inlay_abi_version(void);

/* The release, such as "0.1.0". The text lasts while the library is loaded. */
INLAY_API const char* INLAY_CALL inlay_version(void);

/* ---- Errors ------------------------------------------------------------------------------------------------------ */

typedef int32_t inlay_status;

#define INLAY_OK 0
#define INLAY_ERROR_INVALID_ARGUMENT 1 /* a NULL pointer, an unknown name or option, or calls in the wrong order */
#define INLAY_ERROR_FILE 2             /* a file cannot be found or read */
#define INLAY_ERROR_INVALID_MODEL 3    /* the file is damaged, or is not a model */
#define INLAY_ERROR_UNSUPPORTED 4      /* the model is valid, but needs something that Inlay lacks */
#define INLAY_ERROR_INVALID_INPUT 5    /* an input is missing, or its type, shape or values do not suit the model */
#define INLAY_ERROR_OUT_OF_MEMORY 6    /* an allocation failed */
#define INLAY_ERROR_MEMORY_LIMIT 7     /* an allocation would pass the runtime's memory_limit */
#define INLAY_ERROR_CANCELLED 8        /* see inlay_runner_cancel */
#define INLAY_ERROR_INTERNAL 9         /* a fault in Inlay */
#define INLAY_ERROR_NOT_CONVERGED 10   /* a solver did not reach its tolerance: see sparse.h */
#define INLAY_ERROR_BREAKDOWN 11       /* a solver or a preconditioner met a division by zero */
#define INLAY_ERROR_DEVICE 12          /* OpenCL is missing, or has failed: see opencl.h */

/* An error is immutable, belongs to no other handle, and may be used from any thread. */
typedef struct inlay_error inlay_error;

/* A sentence for the person who holds the file: valid UTF-8 without control characters. It lasts until the error is
 * released. A NULL error gives "". */
INLAY_API const char* INLAY_CALL inlay_error_message(const inlay_error* error);

/* The status that the failed call returned. A NULL error gives INLAY_OK. */
INLAY_API inlay_status INLAY_CALL inlay_error_status(const inlay_error* error);

INLAY_API void INLAY_CALL inlay_error_release(inlay_error* error);

/* ---- Tensors ----------------------------------------------------------------------------------------------------- */

/* Element types, in ONNX's numbering. */
#define INLAY_DTYPE_UNKNOWN 0
#define INLAY_DTYPE_FLOAT32 1
#define INLAY_DTYPE_UINT8 2
#define INLAY_DTYPE_INT8 3
#define INLAY_DTYPE_UINT16 4
#define INLAY_DTYPE_INT16 5
#define INLAY_DTYPE_INT32 6
#define INLAY_DTYPE_INT64 7
#define INLAY_DTYPE_BOOL 9 /* one byte, 0 or 1 */
#define INLAY_DTYPE_FLOAT16 10
#define INLAY_DTYPE_FLOAT64 11
#define INLAY_DTYPE_UINT32 12
#define INLAY_DTYPE_UINT64 13
#define INLAY_DTYPE_BFLOAT16 16

/* The bytes in one element, or 0 for a type that Inlay cannot hold. */
INLAY_API uint32_t INLAY_CALL inlay_dtype_size(int32_t dtype);

/* A name such as "float32", or "unknown". The text lasts while the library is loaded. */
INLAY_API const char* INLAY_CALL inlay_dtype_name(int32_t dtype);

/* A view of a dense row-major array. It owns nothing. */
typedef struct inlay_tensor {
  uint64_t byte_size; /* exactly the product of the shape and the element size */
  void* data;         /* may be NULL when byte_size is 0 */
  const int64_t* shape;
  int32_t rank; /* 0 for a scalar, whose shape may be NULL */
  int32_t dtype;
} inlay_tensor;

#define INLAY_VALUE_UNUSED 1  /* an input that the model's outputs do not depend on; it need not be set */
#define INLAY_VALUE_GUESSED 2 /* a graph's input or output that Inlay chose, because the file names none */

/* What is known of a value before a run. The caller sets struct_size and Inlay fills in the rest; the pointers last as
 * long as the handle that was asked. */
typedef struct inlay_value_info {
  uint32_t struct_size;
  int32_t dtype;
  int32_t rank;   /* -1 if unknown */
  uint32_t flags; /* INLAY_VALUE_* */
  const char* name;
  const int64_t* shape;         /* `rank` dimensions, each -1 if it is free or unknown */
  const char* const* dim_names; /* `rank` labels such as "batch", each "" if the file gives none */
} inlay_value_info;

/* ---- Runtimes ---------------------------------------------------------------------------------------------------- */

/* A runtime owns worker threads and accounts for memory. Runtimes share nothing with each other. Every function that
 * takes one may be called from many threads at once. */
typedef struct inlay_runtime inlay_runtime;

#define INLAY_ISA_AUTO 0
#define INLAY_ISA_SSE2 1
#define INLAY_ISA_AVX2 2 /* with FMA */
#define INLAY_ISA_AVX512 3
#define INLAY_ISA_NEON 4 /* on 64-bit ARM, where the others are refused; and refused elsewhere */

#define INLAY_LOG_WARNING 1 /* something is slower than it should be */
#define INLAY_LOG_INFO 2    /* what was created or loaded */

/* Returns `size` bytes at a multiple of `alignment` (a power of two), or NULL. */
typedef void*(INLAY_CALL* inlay_allocate_fn)(void* user, uint64_t size, uint64_t alignment);
/* Frees what inlay_allocate_fn returned for that `size`. */
typedef void(INLAY_CALL* inlay_deallocate_fn)(void* user, void* memory, uint64_t size);
typedef void(INLAY_CALL* inlay_task_fn)(void* task_data, int32_t index);
/* Calls task(task_data, i) once for each i in [0, count), on any threads and in any order, and returns when all have
 * returned. Tasks never wait for each other, so calling them one after another is correct. */
typedef void(INLAY_CALL* inlay_parallel_for_fn)(void* user, int32_t count, inlay_task_fn task, void* task_data);
/* `message` lasts for the call. */
typedef void(INLAY_CALL* inlay_log_fn)(void* user, int32_t level, const char* message);

/* Callbacks are called on the thread that called Inlay, so from several at once if the host calls from several. They
 * and their user pointers must stay valid until the runtime and everything made from it have been released. */
typedef struct inlay_runtime_options {
  uint32_t struct_size;
  /* How many threads work on a run, the caller included, up to 256; 1 starts no thread. The default is the number of
   * cores that the process's affinity and CPU quota allow, up to 16. Results do not depend on it. */
  int32_t threads;
  /* The most bytes that graphs, models and runners may hold together. The default is no limit. */
  uint64_t memory_limit;
  /* Use no instruction set above this INLAY_ISA_*. The default is the best that the CPU has. */
  int32_t max_isa;
  /* The most detailed INLAY_LOG_* that `log` receives. The default is INLAY_LOG_WARNING. */
  int32_t log_level;
  /* Where weights and working memory come from. Give both or neither. */
  inlay_allocate_fn allocate;
  inlay_deallocate_fn deallocate;
  void* allocator_user;
  /* The host's own threads. With this Inlay starts none, and asks for at most `threads` tasks at a time. */
  inlay_parallel_for_fn parallel_for;
  void* parallel_for_user;
  /* Never called by inlay_runner_run. */
  inlay_log_fn log;
  void* log_user;
  void* reserved;
  /* The path of MKL's mkl_rt or of OpenBLAS, to which large matrix products then go. It is checked first: if a part is
   * missing or its integers are not 32 bits wide, creation fails, and the caller may create a runtime without it. Such
   * a library starts threads, allocates and reads the environment, and stays loaded until the process ends. */
  const char* blas;
  void* reserved_2;
} inlay_runtime_options;

INLAY_API inlay_status INLAY_CALL inlay_runtime_create(const inlay_runtime_options* options, inlay_runtime** runtime,
                                                       inlay_error** error);

/* The workers stop when the runtime and everything made from it have been released. That may happen in a static
 * destructor, an ELF destructor or DllMain, or in a forked child. */
INLAY_API void INLAY_CALL inlay_runtime_release(inlay_runtime* runtime);

/* The thread count and the INLAY_ISA_* in use. A NULL runtime gives 0, here and in the next two. */
INLAY_API int32_t INLAY_CALL inlay_runtime_threads(const inlay_runtime* runtime);
INLAY_API int32_t INLAY_CALL inlay_runtime_isa(const inlay_runtime* runtime);

/* The bytes that count against memory_limit now, and the most there have been. */
INLAY_API uint64_t INLAY_CALL inlay_runtime_memory_used(const inlay_runtime* runtime);
INLAY_API uint64_t INLAY_CALL inlay_runtime_memory_peak(const inlay_runtime* runtime);

/* Measures what the runtime's threads reach together, to set a profile against: floating-point operations in nothing
 * but multiply-adds, and bytes read from 128 MiB of memory, which it allocates meanwhile. It takes about 0.2 seconds.
 */
INLAY_API inlay_status INLAY_CALL inlay_runtime_measure_peaks(inlay_runtime* runtime, uint64_t* flops_per_second,
                                                              uint64_t* bytes_per_second, inlay_error** error);

/* Custom operators: see extension.h. Models made afterwards can use them. An extension belongs to this runtime alone,
 * and its functions and user pointers must stay valid until the runtime and everything made from it have been released.
 */
typedef struct inlay_extension inlay_extension;
INLAY_API inlay_status INLAY_CALL inlay_runtime_add_extension(inlay_runtime* runtime, const inlay_extension* extension,
                                                              inlay_error** error);

/* The same from a library, which is unloaded with the runtime. Exactly this file is loaded; nothing is searched for. */
INLAY_API inlay_status INLAY_CALL inlay_runtime_load_extension(inlay_runtime* runtime, const char* path,
                                                               inlay_error** error);

/* ---- Models ------------------------------------------------------------------------------------------------------ */

/* A model is a network made ready to run, with its weights. It is immutable: any number of threads and runners may
 * share one. It keeps no file open. */
typedef struct inlay_model inlay_model;

/* A value that the caller will feed. */
typedef struct inlay_input_spec {
  const char* name;
  /* `rank` dimensions (-1 leaves one free) that replace those in the file. NULL keeps the file's. */
  const int64_t* shape;
  int32_t rank;
  /* 0 keeps the file's type, or means float32 for an inner value whose type the file does not state. */
  int32_t dtype;
} inlay_input_spec;

/* A file that a model refers to by name, held in memory: ONNX external data, MXNet's .params, OpenVINO's .bin, or a
 * SavedModel's "variables/variables.index" and "variables/variables.data-00000-of-00001". */
typedef struct inlay_companion {
  uint64_t byte_size;
  const void* data;
  const char* name; /* as the model spells it */
} inlay_companion;

#define INLAY_MODEL_NO_OPTIMIZE 1 /* no fusion and no change of layout: slow, for finding faults */
/* Where the CPU has AVX-512 BF16, large products with weights round both sides to bfloat16, which keeps 8 significant
 * bits, and sum in float32. Elsewhere, and with INLAY_MODEL_NO_OPTIMIZE, it changes nothing. */
#define INLAY_MODEL_BFLOAT16 2

typedef struct inlay_model_options {
  uint32_t struct_size;
  uint32_t flags; /* INLAY_MODEL_* */
  uint32_t input_count;
  uint32_t output_count;
  uint32_t companion_count;
  uint32_t reserved;
  /* Values to feed: the file's inputs, its weights, or any inner value, where the graph is then cut. The model's inputs
   * are these, in this order, then those of the file's inputs that the outputs still need. By default they are the
   * file's inputs, without those that have a stored value. For TensorFlow a name is a key of the signature, or else a
   * tensor's name, with or without ":0"; a runner accepts any of these for the same value. For MXNet it is a variable,
   * "<node>_output", or the node's name. For OpenVINO it is a tensor's or a layer's name. */
  const inlay_input_spec* inputs;
  /* Values to compute, inner ones too. Nodes that they do not need are ignored, supported or not. By default they are
   * the file's outputs. */
  const char* const* outputs;
  /* Looked at before the model's folder. A model loaded from memory reads no file at all. */
  const inlay_companion* companions;
  /* What messages call the model. By default its path. */
  const char* name;
  /* The weights, if they are not beside the model under the usual name: a path, or the name of a companion. For
   * TensorFlow, a checkpoint's prefix or its .index file; for MXNet, a .params file; for OpenVINO, a .bin. This and the
   * next two are refused for files without them. */
  const char* weights;
  /* Which signature of a SavedModel gives the inputs and outputs. By default "serving_default", or the only one. */
  const char* signature;
  /* The tags, separated by commas, of a SavedModel's graph. By default "serve", or those of the only graph. */
  const char* tags;
} inlay_model_options;

/* Loads a model, telling its format from its content: an ONNX file, a TensorFlow graph or .meta file, a SavedModel's
 * folder or its saved_model.pb, an MXNet symbol, or OpenVINO's .xml. Files that it refers to are read from its folder,
 * and from nowhere outside it. If operators are unsupported, one error lists them all. */
INLAY_API inlay_status INLAY_CALL inlay_model_load_file(inlay_runtime* runtime, const char* path,
                                                        const inlay_model_options* options, inlay_model** model,
                                                        inlay_error** error);

/* The same from a file's bytes. The caller may free them, and the companions, once this returns. */
INLAY_API inlay_status INLAY_CALL inlay_model_load_memory(inlay_runtime* runtime, const void* data, uint64_t byte_size,
                                                          const inlay_model_options* options, inlay_model** model,
                                                          inlay_error** error);

INLAY_API void INLAY_CALL inlay_model_release(inlay_model* model);

/* A NULL model gives 0. */
INLAY_API uint32_t INLAY_CALL inlay_model_input_count(const inlay_model* model);
INLAY_API uint32_t INLAY_CALL inlay_model_output_count(const inlay_model* model);

INLAY_API inlay_status INLAY_CALL inlay_model_get_input(const inlay_model* model, uint32_t index,
                                                        inlay_value_info* info, inlay_error** error);

/* An output's shape is what Inlay inferred from the inputs' shapes. */
INLAY_API inlay_status INLAY_CALL inlay_model_get_output(const inlay_model* model, uint32_t index,
                                                         inlay_value_info* info, inlay_error** error);

/* ---- Graphs ------------------------------------------------------------------------------------------------------ */

/* A graph is a model file as written: it can be listed even if Inlay cannot run it, and any number of models can be
 * made from it. It is immutable, and may be used from many threads at once. Weights are read only when a model is
 * made, so a graph keeps its file open until it is released. */
typedef struct inlay_graph inlay_graph;

#define INLAY_NODE_UNSUPPORTED 1 /* neither Inlay nor an extension knows this operator */

/* The caller sets struct_size and Inlay fills in the rest; the pointers last as long as the graph. */
typedef struct inlay_node_info {
  uint32_t struct_size;
  uint32_t flags; /* INLAY_NODE_* */
  uint32_t input_count;
  uint32_t output_count;
  int32_t parent; /* the index of the node whose branch or body holds this one, or -1 */
  uint32_t reserved;
  const char* name;           /* may be "" */
  const char* op_type;        /* such as "Conv"; outside the format's own operators, "com.microsoft.Gelu" */
  const char* const* inputs;  /* names of values; "" for one left out */
  const char* const* outputs; /* likewise */
} inlay_node_info;

/* Of the options, these two read `companions`, which they copy, `name`, `weights`, `signature` and `tags`. Bytes in
 * memory are copied too. */
INLAY_API inlay_status INLAY_CALL inlay_graph_load_file(inlay_runtime* runtime, const char* path,
                                                        const inlay_model_options* options, inlay_graph** graph,
                                                        inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_graph_load_memory(inlay_runtime* runtime, const void* data, uint64_t byte_size,
                                                          const inlay_model_options* options, inlay_graph** graph,
                                                          inlay_error** error);

INLAY_API void INLAY_CALL inlay_graph_release(inlay_graph* graph);

/* Makes a model from a graph, which may be released afterwards. Of the options it reads `flags`, `inputs` and
 * `outputs`. */
INLAY_API inlay_status INLAY_CALL inlay_model_create(inlay_graph* graph, const inlay_model_options* options,
                                                     inlay_model** model, inlay_error** error);

/* The format ("onnx", "tensorflow", "mxnet" or "openvino"), its version (ONNX's opset, the IR's, the GraphDef's
 * version, or 10901 for MXNet 1.9.1), and the program that wrote the file or "". Texts last as long as the graph. A
 * NULL graph gives "" or 0, here and in the counts. Names and texts from a file are passed on as they are: escape them
 * before showing them. */
INLAY_API const char* INLAY_CALL inlay_graph_format(const inlay_graph* graph);
INLAY_API int32_t INLAY_CALL inlay_graph_format_version(const inlay_graph* graph);
INLAY_API const char* INLAY_CALL inlay_graph_producer(const inlay_graph* graph);

/* Inputs leave out values that the file stores; those are weights. Nodes are in the file's order, with the nodes of a
 * branch or loop body after their parent. In TensorFlow's graphs a node's first output has the node's name and the next
 * "name:1"; control inputs are left out; constants and variables are both nodes and weights; and a function's nodes,
 * named "function/node", follow the first node that refers to it. */
INLAY_API uint32_t INLAY_CALL inlay_graph_input_count(const inlay_graph* graph);
INLAY_API uint32_t INLAY_CALL inlay_graph_output_count(const inlay_graph* graph);
INLAY_API uint32_t INLAY_CALL inlay_graph_weight_count(const inlay_graph* graph);
INLAY_API uint32_t INLAY_CALL inlay_graph_node_count(const inlay_graph* graph);

/* Types and shapes are as the file declares them. */
INLAY_API inlay_status INLAY_CALL inlay_graph_get_input(const inlay_graph* graph, uint32_t index,
                                                        inlay_value_info* info, inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_graph_get_output(const inlay_graph* graph, uint32_t index,
                                                         inlay_value_info* info, inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_graph_get_weight(const inlay_graph* graph, uint32_t index,
                                                         inlay_value_info* info, inlay_error** error);
INLAY_API inlay_status INLAY_CALL inlay_graph_get_node(const inlay_graph* graph, uint32_t index, inlay_node_info* info,
                                                       inlay_error** error);

/* The element type and shape of any value that a node names, inferred from the file's inputs as far as Inlay can,
 * whether or not it can run the model. The first call infers them all. An unknown name is an error. For TensorFlow,
 * "name:0" and the signature's keys are found too, where no node has that name; `info` then has the tensor's name. */
INLAY_API inlay_status INLAY_CALL inlay_graph_find_value(const inlay_graph* graph, const char* name,
                                                         inlay_value_info* info, inlay_error** error);

/* The names of a SavedModel's signatures, and of the one that gave the graph's inputs and outputs. Other files have
 * none. Where there is no such name these give "". */
INLAY_API uint32_t INLAY_CALL inlay_graph_signature_count(const inlay_graph* graph);
INLAY_API const char* INLAY_CALL inlay_graph_signature_name(const inlay_graph* graph, uint32_t index);
INLAY_API const char* INLAY_CALL inlay_graph_signature(const inlay_graph* graph);

/* ---- Runners ----------------------------------------------------------------------------------------------------- */

/* A runner holds the inputs, working memory and outputs for runs of one model. It belongs to one thread at a time;
 * only the two cancel functions may be called from another. To run a model on several threads at once, give each its
 * own runner: one that finds the runtime's workers busy computes alone. */
typedef struct inlay_runner inlay_runner;

INLAY_API inlay_status INLAY_CALL inlay_runner_create(inlay_model* model, inlay_runner** runner, inlay_error** error);

INLAY_API void INLAY_CALL inlay_runner_release(inlay_runner* runner);

/* Checks the tensor against the model, copies its shape, and borrows its data until the input is set again or the
 * runner is released: each run reads what is there at the time, and never writes there. The data needs no special
 * alignment. An output of this same runner is a valid input, and is copied. After a failure the input keeps its
 * previous value. */
INLAY_API inlay_status INLAY_CALL inlay_runner_set_input(inlay_runner* runner, const char* name,
                                                         const inlay_tensor* tensor, inlay_error** error);

/* Optional. Plans, allocates and touches memory for the inputs as they are set now, so that even the first run
 * allocates nothing and output shapes can be read before it. An input whose shape is fixed need not be set yet. Where
 * shapes or branches depend on the inputs' values, it computes the model once to learn them; fed-back state does not
 * advance, and bound outputs are not written. */
INLAY_API inlay_status INLAY_CALL inlay_runner_prepare(inlay_runner* runner, inlay_error** error);

/* Computes the outputs. With the same shapes as the previous run or prepare it allocates nothing, and with one thread
 * it takes no lock and makes no system call. (Shapes that depend on data allocate until their peak has been seen.) */
INLAY_API inlay_status INLAY_CALL inlay_runner_run(inlay_runner* runner, inlay_error** error);

/* Fills in a view of an output of the last run, which must have succeeded. Its data and shape last until the next run
 * or prepare, or the runner's release. After a prepare the shape is right and the values mean nothing. */
INLAY_API inlay_status INLAY_CALL inlay_runner_get_output(inlay_runner* runner, const char* name, inlay_tensor* tensor,
                                                          inlay_error** error);

/* Has later runs write an output straight into `data`, which is aligned for its element type and is borrowed until it
 * is bound again or the runner is released. NULL ends the binding. A run whose output needs more than `byte_capacity`
 * fails without writing past it. The buffer may be one that an input borrows, but may not overlap another output's. */
INLAY_API inlay_status INLAY_CALL inlay_runner_bind_output(inlay_runner* runner, const char* name, void* data,
                                                           uint64_t byte_capacity, inlay_error** error);

/* Makes an output of each successful run the input of the next, as recurrent state and caches need. The first value is
 * the one given to inlay_runner_set_input, which also resets the state later; if none is given and the input's shape is
 * fixed, it is zeros. A failed run leaves the state as it was. A NULL `output` ends the link. */
INLAY_API inlay_status INLAY_CALL inlay_runner_feed_back(inlay_runner* runner, const char* output, const char* input,
                                                         inlay_error** error);

/* From any thread: makes the run or prepare in progress return INLAY_ERROR_CANCELLED soon. So that a request cannot be
 * lost in a race, one that finds none in progress, or comes too late, cancels the next instead. */
INLAY_API void INLAY_CALL inlay_runner_cancel(inlay_runner* runner);

/* From any thread: withdraws a request that has not taken effect. */
INLAY_API void INLAY_CALL inlay_runner_clear_cancel(inlay_runner* runner);

/* One step of a run, after fusion. The caller sets struct_size and Inlay fills in the rest; the pointers last until the
 * next run or prepare. */
typedef struct inlay_step_info {
  uint32_t struct_size;
  uint32_t calls;       /* more than 1 inside a loop; the three figures are sums over the calls */
  uint64_t nanoseconds; /* wall time */
  uint64_t flops;       /* of the textbook algorithm, a multiply-add counting 2; 0 where not counted */
  uint64_t bytes;       /* the size of its inputs, weights and outputs */
  const char* name;     /* of the file's node that it came from */
  const char* op_type;  /* such as "Conv" */
  const char* detail;   /* for people, such as "3x3/2 from 3 +Relu -> [1, 112, 112, 32]" */
  void* reserved;
} inlay_step_info;

/* While enabled, runs time each step. Such runs read the clock and allocate. */
INLAY_API inlay_status INLAY_CALL inlay_runner_set_profiling(inlay_runner* runner, int32_t enabled,
                                                             inlay_error** error);

/* The steps that the last run executed, if it was profiled, with those inside branches and loops in place of their
 * parent. A NULL runner gives 0. */
INLAY_API uint32_t INLAY_CALL inlay_runner_step_count(const inlay_runner* runner);
INLAY_API inlay_status INLAY_CALL inlay_runner_get_step(const inlay_runner* runner, uint32_t index,
                                                        inlay_step_info* info, inlay_error** error);

#ifdef __cplusplus
}
#endif

#endif
