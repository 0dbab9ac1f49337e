{ Inlay's C API, name for name. include/inlay/inlay.h is its manual; the unit Inlay puts classes on top.

  A C pointer to T is PT here. Every PAnsiChar is UTF-8. Pascal ignores case, so C's constant INLAY_ABI_VERSION is
  INLAY_HEADER_ABI_VERSION. }
unit InlayApi;

{$IFDEF FPC}
  {$MODE DELPHI}
  {$PACKRECORDS C}
  {$IFDEF UNIX}
    {$LINKLIB c} // or the program would start and end without the C library's own code for that
  {$ENDIF}
{$ELSE}
  {$ALIGN 8}
{$ENDIF}

interface

const
{$IFDEF MSWINDOWS}
  InlayLibrary = 'inlay.dll';
{$ELSE}
  InlayLibrary = 'libinlay.so';
{$ENDIF}

// ---- Versions -------------------------------------------------------------------------------------------------------

const
  INLAY_HEADER_ABI_VERSION = 2;

function inlay_abi_version: UInt32; cdecl; external InlayLibrary;
function inlay_version: PAnsiChar; cdecl; external InlayLibrary;

// ---- Errors ---------------------------------------------------------------------------------------------------------

const
  INLAY_OK = 0;
  INLAY_ERROR_INVALID_ARGUMENT = 1;
  INLAY_ERROR_FILE = 2;
  INLAY_ERROR_INVALID_MODEL = 3;
  INLAY_ERROR_UNSUPPORTED = 4;
  INLAY_ERROR_INVALID_INPUT = 5;
  INLAY_ERROR_OUT_OF_MEMORY = 6;
  INLAY_ERROR_MEMORY_LIMIT = 7;
  INLAY_ERROR_CANCELLED = 8;
  INLAY_ERROR_INTERNAL = 9;
  INLAY_ERROR_NOT_CONVERGED = 10;
  INLAY_ERROR_BREAKDOWN = 11;
  INLAY_ERROR_DEVICE = 12;

type
  inlay_status = Int32;

  inlay_error = record end;
  Pinlay_error = ^inlay_error;
  PPinlay_error = ^Pinlay_error;

function inlay_error_message(error: Pinlay_error): PAnsiChar; cdecl; external InlayLibrary;
function inlay_error_status(error: Pinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_error_release(error: Pinlay_error); cdecl; external InlayLibrary;

// ---- Tensors --------------------------------------------------------------------------------------------------------

const
  INLAY_DTYPE_UNKNOWN = 0;
  INLAY_DTYPE_FLOAT32 = 1;
  INLAY_DTYPE_UINT8 = 2;
  INLAY_DTYPE_INT8 = 3;
  INLAY_DTYPE_UINT16 = 4;
  INLAY_DTYPE_INT16 = 5;
  INLAY_DTYPE_INT32 = 6;
  INLAY_DTYPE_INT64 = 7;
  INLAY_DTYPE_BOOL = 9;
  INLAY_DTYPE_FLOAT16 = 10;
  INLAY_DTYPE_FLOAT64 = 11;
  INLAY_DTYPE_UINT32 = 12;
  INLAY_DTYPE_UINT64 = 13;
  INLAY_DTYPE_BFLOAT16 = 16;

  INLAY_VALUE_UNUSED = 1;
  INLAY_VALUE_GUESSED = 2;

type
  inlay_tensor = record
    byte_size: UInt64;
    data: Pointer;
    shape: PInt64;
    rank: Int32;
    dtype: Int32;
  end;
  Pinlay_tensor = ^inlay_tensor;

  inlay_value_info = record
    struct_size: UInt32;
    dtype: Int32;
    rank: Int32;
    flags: UInt32;
    name: PAnsiChar;
    shape: PInt64;
    dim_names: PPAnsiChar;
  end;
  Pinlay_value_info = ^inlay_value_info;

function inlay_dtype_size(dtype: Int32): UInt32; cdecl; external InlayLibrary;
function inlay_dtype_name(dtype: Int32): PAnsiChar; cdecl; external InlayLibrary;

// ---- Runtimes -------------------------------------------------------------------------------------------------------

const
  INLAY_ISA_AUTO = 0;
  INLAY_ISA_SSE2 = 1;
  INLAY_ISA_AVX2 = 2;
  INLAY_ISA_AVX512 = 3;
  INLAY_ISA_NEON = 4;

  INLAY_LOG_WARNING = 1;
  INLAY_LOG_INFO = 2;

type
  inlay_runtime = record end;
  Pinlay_runtime = ^inlay_runtime;
  PPinlay_runtime = ^Pinlay_runtime;

  inlay_allocate_fn = function(user: Pointer; size: UInt64; alignment: UInt64): Pointer; cdecl;
  inlay_deallocate_fn = procedure(user: Pointer; memory: Pointer; size: UInt64); cdecl;
  inlay_task_fn = procedure(task_data: Pointer; index: Int32); cdecl;
  inlay_parallel_for_fn = procedure(user: Pointer; count: Int32; task: inlay_task_fn; task_data: Pointer); cdecl;
  inlay_log_fn = procedure(user: Pointer; level: Int32; message: PAnsiChar); cdecl;

  inlay_runtime_options = record
    struct_size: UInt32;
    threads: Int32;
    memory_limit: UInt64;
    max_isa: Int32;
    log_level: Int32;
    allocate: inlay_allocate_fn;
    deallocate: inlay_deallocate_fn;
    allocator_user: Pointer;
    parallel_for: inlay_parallel_for_fn;
    parallel_for_user: Pointer;
    log: inlay_log_fn;
    log_user: Pointer;
    reserved: Pointer;
    blas: PAnsiChar;
    reserved_2: Pointer;
  end;
  Pinlay_runtime_options = ^inlay_runtime_options;

function inlay_runtime_create(options: Pinlay_runtime_options; runtime: PPinlay_runtime;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_runtime_release(runtime: Pinlay_runtime); cdecl; external InlayLibrary;
function inlay_runtime_threads(runtime: Pinlay_runtime): Int32; cdecl; external InlayLibrary;
function inlay_runtime_isa(runtime: Pinlay_runtime): Int32; cdecl; external InlayLibrary;
function inlay_runtime_memory_used(runtime: Pinlay_runtime): UInt64; cdecl; external InlayLibrary;
function inlay_runtime_memory_peak(runtime: Pinlay_runtime): UInt64; cdecl; external InlayLibrary;
function inlay_runtime_measure_peaks(runtime: Pinlay_runtime; flops_per_second: PUInt64; bytes_per_second: PUInt64;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

// ---- Extensions: see extension.h ------------------------------------------------------------------------------------

const
  INLAY_EXTENSION_ABI_VERSION = 1;

type
  Pinlay_op_call = ^inlay_op_call;
  PPInt64 = ^PInt64;
  PPSingle = ^PSingle;
  inlay_op_task_fn = procedure(task_data: Pointer; index: Int64; thread: Int32); cdecl;
  inlay_op_get_ints_fn = function(call: Pinlay_op_call; name: PAnsiChar; values: PPInt64): Int32; cdecl;
  inlay_op_get_floats_fn = function(call: Pinlay_op_call; name: PAnsiChar; values: PPSingle): Int32; cdecl;
  inlay_op_get_text_fn = function(call: Pinlay_op_call; name: PAnsiChar): PAnsiChar; cdecl;
  inlay_op_get_tensor_fn = function(call: Pinlay_op_call; name: PAnsiChar; tensor: Pinlay_tensor): Int32; cdecl;
  inlay_op_set_output_fn = function(call: Pinlay_op_call; index: UInt32; dtype: Int32; rank: Int32;
    shape: PInt64): inlay_status; cdecl;
  inlay_op_set_scratch_fn = procedure(call: Pinlay_op_call; byte_size: UInt64); cdecl;
  inlay_op_parallel_for_fn = function(call: Pinlay_op_call; count: Int64; task: inlay_op_task_fn;
    task_data: Pointer): inlay_status; cdecl;
  inlay_op_fail_fn = function(call: Pinlay_op_call; message: PAnsiChar): inlay_status; cdecl;

  inlay_op_call = record
    struct_size: UInt32;
    input_count: UInt32;
    output_count: UInt32;
    threads: Int32;
    inputs: Pinlay_tensor;
    outputs: Pinlay_tensor;
    scratch: Pointer;
    get_ints: inlay_op_get_ints_fn;
    get_floats: inlay_op_get_floats_fn;
    get_text: inlay_op_get_text_fn;
    get_tensor: inlay_op_get_tensor_fn;
    set_output: inlay_op_set_output_fn;
    set_scratch: inlay_op_set_scratch_fn;
    parallel_for: inlay_op_parallel_for_fn;
    fail: inlay_op_fail_fn;
  end;

  inlay_op_create_fn = function(call: Pinlay_op_call; user: Pointer; state: PPointer): inlay_status; cdecl;
  inlay_op_step_fn = function(call: Pinlay_op_call; state: Pointer): inlay_status; cdecl;
  inlay_op_destroy_fn = procedure(state: Pointer); cdecl;

  inlay_operator = record
    struct_size: UInt32;
    shape_inputs: UInt32;
    op_type: PAnsiChar;
    user: Pointer;
    create: inlay_op_create_fn;
    shape: inlay_op_step_fn;
    compute: inlay_op_step_fn;
    destroy: inlay_op_destroy_fn;
  end;
  Pinlay_operator = ^inlay_operator;

  inlay_extension = record
    abi_version: UInt32;
    operator_count: UInt32;
    operators: Pinlay_operator;
  end;
  Pinlay_extension = ^inlay_extension;
  inlay_extension_entry_fn = function(abi_version: UInt32): Pinlay_extension; cdecl;

function inlay_runtime_add_extension(runtime: Pinlay_runtime; extension: Pinlay_extension;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runtime_load_extension(runtime: Pinlay_runtime; path: PAnsiChar; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;

// ---- Models ---------------------------------------------------------------------------------------------------------

const
  INLAY_MODEL_NO_OPTIMIZE = 1;
  INLAY_MODEL_BFLOAT16 = 2;

type
  inlay_model = record end;
  Pinlay_model = ^inlay_model;
  PPinlay_model = ^Pinlay_model;

  inlay_input_spec = record
    name: PAnsiChar;
    shape: PInt64;
    rank: Int32;
    dtype: Int32;
  end;
  Pinlay_input_spec = ^inlay_input_spec;

  inlay_companion = record
    byte_size: UInt64;
    data: Pointer;
    name: PAnsiChar;
  end;
  Pinlay_companion = ^inlay_companion;

  inlay_model_options = record
    struct_size: UInt32;
    flags: UInt32;
    input_count: UInt32;
    output_count: UInt32;
    companion_count: UInt32;
    reserved: UInt32;
    inputs: Pinlay_input_spec;
    outputs: PPAnsiChar;
    companions: Pinlay_companion;
    name: PAnsiChar;
    weights: PAnsiChar;
    signature: PAnsiChar;
    tags: PAnsiChar;
  end;
  Pinlay_model_options = ^inlay_model_options;

function inlay_model_load_file(runtime: Pinlay_runtime; path: PAnsiChar; options: Pinlay_model_options;
  model: PPinlay_model; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_model_load_memory(runtime: Pinlay_runtime; data: Pointer; byte_size: UInt64;
  options: Pinlay_model_options; model: PPinlay_model; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;
procedure inlay_model_release(model: Pinlay_model); cdecl; external InlayLibrary;
function inlay_model_input_count(model: Pinlay_model): UInt32; cdecl; external InlayLibrary;
function inlay_model_output_count(model: Pinlay_model): UInt32; cdecl; external InlayLibrary;
function inlay_model_get_input(model: Pinlay_model; index: UInt32; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_model_get_output(model: Pinlay_model; index: UInt32; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

// ---- Graphs ---------------------------------------------------------------------------------------------------------

const
  INLAY_NODE_UNSUPPORTED = 1;

type
  inlay_graph = record end;
  Pinlay_graph = ^inlay_graph;
  PPinlay_graph = ^Pinlay_graph;

  inlay_node_info = record
    struct_size: UInt32;
    flags: UInt32;
    input_count: UInt32;
    output_count: UInt32;
    parent: Int32;
    reserved: UInt32;
    name: PAnsiChar;
    op_type: PAnsiChar;
    inputs: PPAnsiChar;
    outputs: PPAnsiChar;
  end;
  Pinlay_node_info = ^inlay_node_info;

function inlay_graph_load_file(runtime: Pinlay_runtime; path: PAnsiChar; options: Pinlay_model_options;
  graph: PPinlay_graph; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_load_memory(runtime: Pinlay_runtime; data: Pointer; byte_size: UInt64;
  options: Pinlay_model_options; graph: PPinlay_graph; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;
procedure inlay_graph_release(graph: Pinlay_graph); cdecl; external InlayLibrary;
function inlay_model_create(graph: Pinlay_graph; options: Pinlay_model_options; model: PPinlay_model;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_format(graph: Pinlay_graph): PAnsiChar; cdecl; external InlayLibrary;
function inlay_graph_format_version(graph: Pinlay_graph): Int32; cdecl; external InlayLibrary;
function inlay_graph_producer(graph: Pinlay_graph): PAnsiChar; cdecl; external InlayLibrary;
function inlay_graph_input_count(graph: Pinlay_graph): UInt32; cdecl; external InlayLibrary;
function inlay_graph_output_count(graph: Pinlay_graph): UInt32; cdecl; external InlayLibrary;
function inlay_graph_weight_count(graph: Pinlay_graph): UInt32; cdecl; external InlayLibrary;
function inlay_graph_node_count(graph: Pinlay_graph): UInt32; cdecl; external InlayLibrary;
function inlay_graph_get_input(graph: Pinlay_graph; index: UInt32; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_get_output(graph: Pinlay_graph; index: UInt32; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_get_weight(graph: Pinlay_graph; index: UInt32; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_get_node(graph: Pinlay_graph; index: UInt32; info: Pinlay_node_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_find_value(graph: Pinlay_graph; name: PAnsiChar; info: Pinlay_value_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_graph_signature_count(graph: Pinlay_graph): UInt32; cdecl; external InlayLibrary;
function inlay_graph_signature_name(graph: Pinlay_graph; index: UInt32): PAnsiChar; cdecl; external InlayLibrary;
function inlay_graph_signature(graph: Pinlay_graph): PAnsiChar; cdecl; external InlayLibrary;

// ---- Runners --------------------------------------------------------------------------------------------------------

type
  inlay_runner = record end;
  Pinlay_runner = ^inlay_runner;
  PPinlay_runner = ^Pinlay_runner;

  inlay_step_info = record
    struct_size: UInt32;
    calls: UInt32;
    nanoseconds: UInt64;
    flops: UInt64;
    bytes: UInt64;
    name: PAnsiChar;
    op_type: PAnsiChar;
    detail: PAnsiChar;
    reserved: Pointer;
  end;
  Pinlay_step_info = ^inlay_step_info;

function inlay_runner_create(model: Pinlay_model; runner: PPinlay_runner; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;
procedure inlay_runner_release(runner: Pinlay_runner); cdecl; external InlayLibrary;
function inlay_runner_set_input(runner: Pinlay_runner; name: PAnsiChar; tensor: Pinlay_tensor;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runner_prepare(runner: Pinlay_runner; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runner_run(runner: Pinlay_runner; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runner_get_output(runner: Pinlay_runner; name: PAnsiChar; tensor: Pinlay_tensor;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runner_bind_output(runner: Pinlay_runner; name: PAnsiChar; data: Pointer; byte_capacity: UInt64;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_runner_feed_back(runner: Pinlay_runner; output: PAnsiChar; input: PAnsiChar;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_runner_cancel(runner: Pinlay_runner); cdecl; external InlayLibrary;
procedure inlay_runner_clear_cancel(runner: Pinlay_runner); cdecl; external InlayLibrary;
function inlay_runner_set_profiling(runner: Pinlay_runner; enabled: Int32; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;
function inlay_runner_step_count(runner: Pinlay_runner): UInt32; cdecl; external InlayLibrary;
function inlay_runner_get_step(runner: Pinlay_runner; index: UInt32; info: Pinlay_step_info;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

// ---- Sparse solvers: sparse.h ---------------------------------------------------------------------------------------

const
  INLAY_CSR_NO_REPACK = 1;
  INLAY_METHOD_AUTO = 0;
  INLAY_METHOD_CG = 1;
  INLAY_METHOD_BICGSTAB = 2;
  INLAY_METHOD_GMRES = 3;
  INLAY_PRECONDITIONER_AUTO = 0;
  INLAY_PRECONDITIONER_NONE = 1;
  INLAY_PRECONDITIONER_JACOBI = 2;
  INLAY_PRECONDITIONER_IC0 = 3;
  INLAY_PRECONDITIONER_ILU0 = 4;
  INLAY_PRECONDITIONER_AMG = 5;
  INLAY_SOLVE_FROM_GUESS = 1;

type
  inlay_matrix = record end;
  Pinlay_matrix = ^inlay_matrix;
  PPinlay_matrix = ^Pinlay_matrix;

  inlay_csr = record
    struct_size: UInt32;
    flags: UInt32;
    value_dtype: Int32;
    index_dtype: Int32;
    rows: UInt64;
    columns: UInt64;
    entries: UInt64;
    row_starts: Pointer;
    column_indices: Pointer;
    values: Pointer;
    reserved: Pointer;
  end;
  Pinlay_csr = ^inlay_csr;

  inlay_solver = record end;
  Pinlay_solver = ^inlay_solver;
  PPinlay_solver = ^Pinlay_solver;

  inlay_progress_fn = function(user: Pointer; iteration: UInt64; relative_residual: Double): Int32; cdecl;

  inlay_solver_options = record
    struct_size: UInt32;
    method: Int32;
    preconditioner: Int32;
    restart: UInt32;
  end;
  Pinlay_solver_options = ^inlay_solver_options;

  inlay_solve_options = record
    struct_size: UInt32;
    flags: UInt32;
    tolerance: Double;
    max_iterations: UInt64;
    progress: inlay_progress_fn;
    progress_user: Pointer;
  end;
  Pinlay_solve_options = ^inlay_solve_options;

  inlay_solve_report = record
    struct_size: UInt32;
    converged: Int32;
    method: Int32;
    preconditioner: Int32;
    iterations: UInt64;
    relative_residual: Double;
    tolerance: Double;
  end;
  Pinlay_solve_report = ^inlay_solve_report;

function inlay_matrix_create(runtime: Pinlay_runtime; csr: Pinlay_csr; matrix: PPinlay_matrix;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_matrix_release(matrix: Pinlay_matrix); cdecl; external InlayLibrary;
function inlay_matrix_update(matrix: Pinlay_matrix; values: Pointer; error: PPinlay_error): inlay_status; cdecl;
  external InlayLibrary;
function inlay_matrix_multiply(matrix: Pinlay_matrix; x: Pointer; y: Pointer; error: PPinlay_error): inlay_status;
  cdecl; external InlayLibrary;
function inlay_solver_create(matrix: Pinlay_matrix; options: Pinlay_solver_options; solver: PPinlay_solver;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_solver_release(solver: Pinlay_solver); cdecl; external InlayLibrary;
function inlay_solver_solve(solver: Pinlay_solver; b: Pointer; x: Pointer; options: Pinlay_solve_options;
  report: Pinlay_solve_report; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

// ---- OpenCL: opencl.h -----------------------------------------------------------------------------------------------

type
  inlay_opencl = record end;
  Pinlay_opencl = ^inlay_opencl;
  PPinlay_opencl = ^Pinlay_opencl;

  inlay_opencl_options = record
    struct_size: UInt32;
    device_index: UInt32;
    context: Pointer;
    device: Pointer;
    queue: Pointer;
    &library: PAnsiChar;
  end;
  Pinlay_opencl_options = ^inlay_opencl_options;

function inlay_opencl_create(runtime: Pinlay_runtime; options: Pinlay_opencl_options; opencl: PPinlay_opencl;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_opencl_release(opencl: Pinlay_opencl); cdecl; external InlayLibrary;
function inlay_opencl_context(opencl: Pinlay_opencl): Pointer; cdecl; external InlayLibrary;
function inlay_opencl_device(opencl: Pinlay_opencl): Pointer; cdecl; external InlayLibrary;
function inlay_opencl_queue(opencl: Pinlay_opencl): Pointer; cdecl; external InlayLibrary;
function inlay_opencl_device_name(opencl: Pinlay_opencl): PAnsiChar; cdecl; external InlayLibrary;
function inlay_opencl_matrix_adopt(opencl: Pinlay_opencl; csr: Pinlay_csr; matrix: PPinlay_matrix;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_opencl_matrix_upload(opencl: Pinlay_opencl; csr: Pinlay_csr; matrix: PPinlay_matrix;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_opencl_matrix_update(matrix: Pinlay_matrix; values: Pointer; error: PPinlay_error): inlay_status; cdecl;
  external InlayLibrary;
function inlay_opencl_matrix_multiply(matrix: Pinlay_matrix; x: Pointer; y: Pointer;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_opencl_solver_solve(solver: Pinlay_solver; b: Pointer; x: Pointer; options: Pinlay_solve_options;
  report: Pinlay_solve_report; error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

// ---- The doctor: doctor.h -------------------------------------------------------------------------------------------

const
  INLAY_DOCTOR_ALTERED_SEARCH = 1;
  INLAY_SEVERITY_ERROR = 1;
  INLAY_SEVERITY_WARNING = 2;

type
  inlay_diagnosis = record end;
  Pinlay_diagnosis = ^inlay_diagnosis;
  PPinlay_diagnosis = ^Pinlay_diagnosis;

  inlay_doctor_options = record
    struct_size: UInt32;
    flags: UInt32;
    path_count: UInt32;
    also_count: UInt32;
    host: PAnsiChar;
    paths: PPAnsiChar;
    also: PPAnsiChar;
    system: PAnsiChar;
  end;
  Pinlay_doctor_options = ^inlay_doctor_options;

  inlay_finding = record
    struct_size: UInt32;
    severity: Int32;
    chain_length: UInt32;
    reserved: UInt32;
    rule: PAnsiChar;
    &file: PAnsiChar;
    message: PAnsiChar;
    fix: PAnsiChar;
    chain: PPAnsiChar;
    reserved_2: Pointer;
  end;
  Pinlay_finding = ^inlay_finding;

  inlay_dependency = record
    struct_size: UInt32;
    parent: Int32;
    name: PAnsiChar;
    path: PAnsiChar;
    how: PAnsiChar;
    where: PAnsiChar;
  end;
  Pinlay_dependency = ^inlay_dependency;

function inlay_diagnose(path: PAnsiChar; options: Pinlay_doctor_options; diagnosis: PPinlay_diagnosis;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
procedure inlay_diagnosis_release(diagnosis: Pinlay_diagnosis); cdecl; external InlayLibrary;
function inlay_diagnosis_format(diagnosis: Pinlay_diagnosis): PAnsiChar; cdecl; external InlayLibrary;
function inlay_diagnosis_finding_count(diagnosis: Pinlay_diagnosis): UInt32; cdecl; external InlayLibrary;
function inlay_diagnosis_get_finding(diagnosis: Pinlay_diagnosis; index: UInt32; finding: Pinlay_finding;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;
function inlay_diagnosis_dependency_count(diagnosis: Pinlay_diagnosis): UInt32; cdecl; external InlayLibrary;
function inlay_diagnosis_get_dependency(diagnosis: Pinlay_diagnosis; index: UInt32; dependency: Pinlay_dependency;
  error: PPinlay_error): inlay_status; cdecl; external InlayLibrary;

implementation

end.
