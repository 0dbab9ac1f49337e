// The parts of the API that need no file, used rightly and wrongly.
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "show.h"

static TF_Graph* graph;

// ---- Statuses, buffers, strings and tensors -------------------------------------------------------------------------

static void count_call(void* data, size_t length, void* calls) {
  (void)data;
  printf("deallocates %zu bytes, call %d\n", length, ++*(int*)calls);
}

static void show_payload(const char* key, const char* value, void* capture) {
  printf("%s %s %s\n", (const char*)capture, key, value);
}

static void show_string(const TF_TString* string) {
  printf("string of type %d and capacity %zu: %.*s\n", TF_StringGetType(string), TF_StringGetCapacity(string),
         (int)TF_StringGetSize(string), TF_StringGetDataPointer(string));
}

static void tour_deallocators(void) {
  static float numbers[8] __attribute__((aligned(64))) = {0, 1, 2, 3, 4, 5, 6, 7};
  const int64_t dims[] = {2, 2};
  int calls = 0;
  TF_Tensor* lent = TF_NewTensor(TF_FLOAT, dims, 2, numbers, 16, count_call, &calls);
  printf("lent: in place %d, movable %d\n", TF_TensorData(lent) == numbers, TF_TensorMaybeMove(lent) != NULL);
  TF_Tensor* view = TF_AllocateTensor(TF_INT32, dims, 1, 8);
  printf("allocated: aligned %d, movable %d\n", TF_TensorIsAligned(view), TF_TensorMaybeMove(view) != NULL);
  TF_TensorBitcastFrom(lent, TF_INT32, view, dims, 1, status);
  show_status("a cast to too few bytes");
  TF_TensorBitcastFrom(lent, TF_INT32, view, dims, 2, status);
  TF_DeleteTensor(lent);
  show_tensor("a view that outlives its source", view);
  TF_DeleteTensor(view);

  TF_Tensor* misaligned = TF_NewTensor(TF_FLOAT, dims, 2, numbers + 1, 20, count_call, &calls);
  numbers[1] = -1;
  TF_SetShape(misaligned, (const int64_t[]){4}, 1);
  show_tensor("misaligned", misaligned);
  TF_DeleteTensor(misaligned);
  show_tensor("too short", TF_NewTensor(TF_FLOAT, dims, 2, numbers, 12, count_call, &calls));
}

void tour_values(void) {
  TF_SetStatus(status, TF_NOT_FOUND, "lost");
  TF_SetPayload(status, "key", "value");
  TF_ForEachPayload(status, show_payload, "payload");
  printf("%d %s\n", TF_GetCode(status), TF_Message(status));
  TF_SetStatus(status, TF_OK, "");
  printf("%d '%s'\n", TF_GetCode(status), TF_Message(status));

  TF_Buffer* buffer = TF_NewBufferFromString("bytes", 5);
  const TF_Buffer copy = TF_GetBuffer(buffer);
  printf("%.*s\n", (int)copy.length, (const char*)copy.data);
  TF_DeleteBuffer(buffer);

  for (int type = TF_FLOAT; type <= TF_UINT64; ++type) printf("size of %d: %zu\n", type, TF_DataTypeSize(type));

  const char* text = "a text that is too long to lie inside its string";
  TF_TString string;
  for (size_t size = 0; size < 36; size += size < 21 ? 21 : 1) {
    TF_StringInit(&string);
    TF_StringCopy(&string, text, size);
    show_string(&string);
    TF_StringDealloc(&string);
  }
  TF_StringAssignView(&string, text, 6);
  show_string(&string);
  tour_deallocators();
}

// ---- Building -------------------------------------------------------------------------------------------------------

static TF_Output finish(TF_OperationDescription* description) {
  const TF_Output output = {TF_FinishOperation(description, status), 0};
  require_ok("finish");
  // Bindings for other languages ask this of every new operation.
  if (TF_OperationNumOutputs(output.oper) > 0) show_shape(graph, output);
  return output;
}

static TF_Tensor* tensor_of(TF_DataType type, const int64_t* dims, int rank, const void* data, size_t length) {
  TF_Tensor* tensor = TF_AllocateTensor(type, dims, rank, length);
  memcpy(TF_TensorData(tensor), data, length);
  return tensor;
}

static TF_Tensor* ramp(int64_t rows, int64_t columns) {
  const int64_t dims[] = {rows, columns};
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, dims, 2, (size_t)(rows * columns) * sizeof(float));
  for (int i = 0; i < rows * columns; ++i) ((float*)TF_TensorData(tensor))[i] = (float)(i % 7 - 3);
  return tensor;
}

static TF_Output constant(const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return finish(description);
}

static TF_Output placeholder(const char* name, const int64_t* dims, int rank) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", dims, rank);
  return finish(description);
}

// `inputs` are names with blanks between them.
static TF_OperationDescription* describe(const char* op_type, const char* name, const char* inputs) {
  TF_OperationDescription* description = TF_NewOperation(graph, op_type, name);
  char input[64];
  for (int used = 0; sscanf(inputs, "%63s%n", input, &used) == 1; inputs += used)
    TF_AddInput(description, output_named(graph, input));
  return description;
}

// y = relu(x w), with x of [?, 3].
static void build_layer(void) {
  graph = TF_NewGraph();
  placeholder("x", (const int64_t[]){-1, 3}, 2);
  constant("w", ramp(3, 4));
  finish(describe("MatMul", "product", "x w"));
  finish(describe("Relu", "y", "product"));
}

static void show_run(const char* what, TF_Session* session, const char* feed, TF_Tensor* value, const char* fetch) {
  const TF_Output input = output_named(graph, feed != NULL ? feed : fetch);
  const TF_Output output = output_named(graph, fetch);
  TF_Tensor* result = NULL;
  TF_SessionRun(session, NULL, &input, &value, feed != NULL, &output, &result, 1, NULL, 0, NULL, status);
  show_status(what);
  show_tensor(fetch, result);
  TF_DeleteTensor(result);
  TF_DeleteTensor(value);
}

static TF_Session* new_session(char threads) {
  const char config[] = {2 << 3, threads};
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, config, sizeof config, status);
  TF_Session* session = TF_NewSession(graph, options, status);
  require_ok("session");
  TF_DeleteSessionOptions(options);
  return session;
}

static void add_every_kind_of_attribute(void) {
  TF_OperationDescription* description = describe("NoOp", "decorated", "");
  TF_Tensor* tensors[] = {ramp(1, 2), ramp(2, 1)};
  const int64_t dims[] = {2, -1, 0};
  const void* const texts[] = {"one", "three"};
  const void* const shapes[] = {"\x12\x02\x08\x05", "\x18\x01"};
  TF_AddControlInput(description, output_named(graph, "y").oper);
  TF_ColocateWith(description, output_named(graph, "x").oper);
  TF_SetDevice(description, "/device:CPU:0");
  TF_SetAttrString(description, "_string", "te\0xt", 5);
  TF_SetAttrStringList(description, "_strings", texts, (const size_t[]){3, 5}, 2);
  TF_SetAttrInt(description, "_int", -5000000000);
  TF_SetAttrIntList(description, "_ints", dims, 3);
  TF_SetAttrFloat(description, "_float", 0.25F);
  TF_SetAttrFloatList(description, "_floats", (const float[]){1.5F, -2}, 2);
  TF_SetAttrBool(description, "_bool", 7);
  TF_SetAttrBoolList(description, "_bools", (const unsigned char[]){0, 2}, 2);
  TF_SetAttrTypeList(description, "_types", (const TF_DataType[]){TF_INT64, TF_STRING}, 2);
  TF_SetAttrShapeList(description, "_shapes", (const int64_t* const[]){dims, NULL, dims}, (const int[]){3, -1, 0}, 3);
  TF_SetAttrTensorShapeProto(description, "_shape_proto", shapes[0], 4, status);
  TF_SetAttrTensorShapeProtoList(description, "_shape_protos", shapes, (const size_t[]){4, 2}, 2, status);
  TF_SetAttrTensorList(description, "_tensors", tensors, 2, status);
  TF_SetAttrValueProto(description, "_proto", "\x18\x2A", 2, status);
  TF_SetAttrFuncName(description, "_function", "f", 1);
  TF_Operation* operation = finish(description).oper;
  TF_DeleteTensor(tensors[0]);
  TF_DeleteTensor(tensors[1]);

  TF_Buffer* buffers[4] = {TF_NewBuffer(), TF_NewBuffer()};
  TF_OperationGetAttrValueProto(operation, "_ints", buffers[0], status);
  TF_OperationGetAttrTensorShapeProto(operation, "_shape_proto", buffers[1], status);
  TF_OperationGetAttrTensorShapeProtoList(operation, "_shape_protos", buffers + 2, 2, status);
  TF_OperationToNodeDef(operation, buffers[0], status);
  show_status("a buffer that is full");
  for (int i = 0; i < 4; ++i) {
    for (size_t at = 0; at < buffers[i]->length; ++at) printf("%02x", ((const unsigned char*)buffers[i]->data)[at]);
    printf("\n");
    TF_DeleteBuffer(buffers[i]);
  }
  int64_t number;
  TF_OperationGetAttrInt(operation, "_absent", &number, status);
  show_status("an absent int");
  TF_OperationGetAttrIntList(operation, "_absent", &number, 1, status);
  show_status("an absent list");
  TF_OperationGetAttrInt(operation, "_float", &number, status);
  show_status("a float as an int");
}

static void add_strings(void) {
  const int64_t two = 2;
  const char* text = "a text that is too long to lie inside its string";
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, &two, 1, 2 * sizeof(TF_TString));
  TF_TString* strings = TF_TensorData(tensor);
  TF_StringInit(&strings[0]);
  TF_StringInit(&strings[1]);
  TF_StringCopy(&strings[0], text, 6);
  TF_StringAssignView(&strings[1], text, strlen(text));
  constant("strings", tensor);
}

static void refuse(const char* what, TF_OperationDescription* description) {
  printf("made: %d\n", TF_FinishOperation(description, status) != NULL);
  show_status(what);
}

static void make_mistakes(void) {
  refuse("an unknown operator", describe("Nonsense", "a", ""));
  refuse("a name in use", describe("Relu", "y", "x"));
  refuse("too few inputs", describe("Add", "a", "x"));
  refuse("too many inputs", describe("Relu", "a", "x x"));
  refuse("mixed types", describe("Add", "a", "x axis"));
  refuse("a missing attribute", describe("Cast", "a", "x"));
  TF_OperationDescription* description = describe("Cast", "a", "x");
  TF_SetAttrInt(description, "DstT", 3);
  refuse("the wrong kind of attribute", description);

  int64_t dims[] = {5, 5, 5};
  const TF_Output x = output_named(graph, "x");
  TF_GraphGetTensorShape(graph, x, dims, 3, status);
  show_status("the wrong rank");
  TF_GraphSetTensorShape(graph, x, dims, 2, status);
  show_status("a contradictory shape");
  TF_OperationInputListLength(x.oper, "absent", status);
  show_status("an absent argument");
}

void tour_building(void) {
  build_layer();
  const TF_Output axis = constant("axis", tensor_of(TF_INT32, NULL, 0, &(int32_t){1}, 4));
  TF_OperationDescription* description = describe("ConcatV2", "joined", "");
  TF_AddInputList(description, (const TF_Output[]){output_named(graph, "y"), output_named(graph, "product")}, 2);
  TF_AddInput(description, axis);
  const TF_Output joined = finish(description);
  description = describe("Split", "halves", "axis joined");
  TF_SetAttrInt(description, "num_split", 4);
  const TF_Output halves = finish(description);
  printf("lists: %d %d\n", TF_OperationInputListLength(joined.oper, "values", status),
         TF_OperationOutputListLength(halves.oper, "output", status));
  description = describe("IdentityN", "both", "");
  TF_AddInputList(description, (const TF_Output[]){joined, axis}, 2);
  finish(description);
  finish(describe("Shape", "size", "w"));
  finish(describe("Reshape", "reshaped", "halves:3 size"));

  const TF_Output vague = placeholder("vague", NULL, -1);
  TF_GraphSetTensorShape(graph, vague, (const int64_t[]){-1, 2}, 2, status);
  TF_GraphSetTensorShape(graph, vague, (const int64_t[]){7, -1}, 2, status);
  finish(describe("LeakyRelu", "later", "vague"));
  add_every_kind_of_attribute();
  add_strings();
  make_mistakes();
  show_graph(graph);

  TF_Tensor* value = NULL;
  printf("constant: %d\n", TF_TryEvaluateConstant(graph, joined, &value, status));
  printf("constant: %d\n", TF_TryEvaluateConstant(graph, axis, &value, status));
  show_tensor("axis", value);
  TF_DeleteTensor(value);

  TF_Session* session = new_session(0);
  show_run("built", session, "x", ramp(6, 3), "reshaped");
  finish(describe("Neg", "afterwards", "halves:2"));
  show_run("extended", session, "x", ramp(2, 3), "afterwards");
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

// ---- Importing ------------------------------------------------------------------------------------------------------

static void import_with_results(const TF_Buffer* layer) {
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetPrefix(options, "second");
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/device:CPU:0");
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, finish(describe("Neg", "negated", "x")));
  TF_ImportGraphDefOptionsAddInputMapping(options, "absent", 3, output_named(graph, "x"));
  TF_ImportGraphDefOptionsAddReturnOutput(options, "y", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "x", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "w");
  printf("asked for %d and %d\n", TF_ImportGraphDefOptionsNumReturnOutputs(options),
         TF_ImportGraphDefOptionsNumReturnOperations(options));
  TF_ImportGraphDefResults* results = TF_GraphImportGraphDefWithResults(graph, layer, options, status);
  require_ok("import");
  int count;
  TF_Output* outputs;
  TF_Operation** operations;
  const char** names;
  int* indexes;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  for (int i = 0; i < count; ++i) show_shape(graph, outputs[i]);
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  for (int i = 0; i < count; ++i) printf("returned %s\n", TF_OperationName(operations[i]));
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indexes);
  for (int i = 0; i < count; ++i) printf("missing %s:%d\n", names[i], indexes[i]);
  TF_DeleteImportGraphDefResults(results);
  TF_DeleteImportGraphDefOptions(options);
}

void tour_importing(void) {
  build_layer();
  TF_Buffer* layer = TF_NewBuffer();
  TF_GraphToGraphDef(graph, layer, status);
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, layer, options, status);
  show_status("the same names again");
  TF_GraphImportGraphDef(graph, &(TF_Buffer){layer->data, 21, NULL}, options, status);
  show_status("truncated");
  import_with_results(layer);

  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  TF_GraphImportGraphDef(graph, layer, options, status);
  show_status("unique names");
  TF_Output returned;
  TF_ImportGraphDefOptionsSetUniquifyNames(options, 0);
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  TF_ImportGraphDefOptionsSetPrefix(options, "second");
  TF_ImportGraphDefOptionsAddControlDependency(options, output_named(graph, "w").oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "product", 0);
  TF_GraphImportGraphDefWithReturnOutputs(graph, layer, options, &returned, 0, status);
  show_status("no room for the outputs");
  TF_GraphImportGraphDefWithReturnOutputs(graph, layer, options, &returned, 1, status);
  if (show_status("a unique prefix")) show_shape(graph, returned);
  show_graph(graph);

  TF_Session* session = new_session(0);
  show_run("mapped", session, "x", ramp(2, 3), "second/y");
  show_run("renamed", session, "x_1", ramp(2, 3), "y_1");
  TF_DeleteSession(session, status);
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(layer);
  TF_DeleteGraph(graph);
}

// ---- Running --------------------------------------------------------------------------------------------------------

enum { kThreads = 4 };

typedef struct Work {
  TF_Session* session;
  int rows;
  double sum;
} Work;

// The numbers are whole, so the sum is exact.
static void* run_often(void* argument) {
  Work* work = argument;
  status = TF_NewStatus();
  const TF_Output x = output_named(graph, "x");
  for (int turn = 0; turn < 200; ++turn) {
    const TF_Output fetch = output_named(graph, turn % 2 ? "y" : "product");
    TF_Tensor* input = ramp(work->rows + turn % 3, 3);
    TF_Tensor* output = NULL;
    TF_SessionRun(work->session, NULL, &x, &input, 1, &fetch, &output, 1, NULL, 0, NULL, status);
    require_ok("run");
    for (int i = 0; i < TF_TensorElementCount(output); ++i) work->sum += i * (double)((float*)TF_TensorData(output))[i];
    TF_DeleteTensor(input);
    TF_DeleteTensor(output);
  }
  TF_DeleteStatus(status);
  return NULL;
}

static void run_on_threads(TF_Session* session) {
  pthread_t threads[kThreads];
  Work work[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    work[i] = (Work){session, 1 + 300 * i, 0};
    pthread_create(&threads[i], NULL, run_often, &work[i]);
  }
  for (int i = 0; i < kThreads; ++i) {
    pthread_join(threads[i], NULL);
    printf("thread %d: %.0f\n", i, work[i].sum);
  }
}

static int count_threads(void) {
  int count = 0;
  DIR* tasks = opendir("/proc/self/task");
  while (readdir(tasks) != NULL) ++count;
  closedir(tasks);
  return count;
}

static void open_many_sessions(void) {
  TF_Session* sessions[8];
  const int before = count_threads();
  for (int i = 0; i < 8; ++i) sessions[i] = new_session(3);
  printf("more threads: %d\n", count_threads() > before);
  for (int i = 0; i < 8; ++i) TF_DeleteSession(sessions[i], status);
}

void tour_running(void) {
  build_layer();
  finish(describe("Shape", "size", "x"));
  TF_Session* session = new_session(3);
  open_many_sessions();
  run_on_threads(session);
  show_run("no rows", session, "x", ramp(0, 3), "y");
  show_run("the declared shape", session, "x", ramp(2, 3), "size");
  show_run("another rank", session, "x", tensor_of(TF_FLOAT, (const int64_t[]){1}, 1, &(float){1}, 4), "size");
  show_run("a shape that cannot work", session, "x", ramp(2, 5), "y");
  show_run("an inner feed", session, "product", ramp(2, 5), "y");
  show_run("no feed", session, NULL, NULL, "y");
  show_run("a constant", session, NULL, NULL, "w");
  show_run("the wrong type", session, "x", tensor_of(TF_INT32, NULL, 0, &(int32_t){1}, 4), "y");
  show_run("an absent output", session, "x", ramp(2, 3), "y:1");
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, NULL, status);
  show_status("nothing to run");
  // More choices than a session keeps compiled.
  for (int i = 0; i < 20; ++i) {
    char name[16];
    snprintf(name, sizeof name, "n%d", i);
    finish(describe(i % 2 ? "Neg" : "Square", name, "y"));
    show_run(name, session, "x", ramp(1, 3), name);
  }

  TF_DeviceList* devices = TF_SessionListDevices(session, status);
  printf("%d: %s %s\n", TF_DeviceListCount(devices), TF_DeviceListName(devices, 0, status),
         TF_DeviceListType(devices, 0, status));
  TF_DeviceListName(devices, 1, status);
  show_status("an absent device");
  TF_DeleteDeviceList(devices);
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, "\xFF", 1, status);
  show_status("a damaged configuration");
  TF_DeleteSessionOptions(options);

  const TF_Output x = output_named(graph, "x");
  const TF_Output y = output_named(graph, "y");
  TF_Tensor* input = ramp(1, 3);
  TF_Tensor* output = NULL;
  TF_DeleteGraph(graph);
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, status);
  TF_CloseSession(session, status);
  TF_Tensor* late = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &late, 1, NULL, 0, NULL, status);
  show_status("after closing");
  TF_DeleteSession(session, status);
  show_tensor("after its graph and its session", output);
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
}
