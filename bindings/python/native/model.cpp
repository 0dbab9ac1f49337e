#include <algorithm>
#include <list>

#include "arrays.h"
#include "functions.h"
#include "interruption.h"

namespace inlay::python {
namespace {

constexpr const char* kCapsuleName = "inlay.Model";

struct Loaded {
  Model model;
  std::vector<ValueInfo> inputs = model.inputs();
  // Each call takes one, so that several threads can run the model at once. The interpreter's lock guards the list.
  std::list<Runner> idle_runners;
};

Loaded& loaded_in(PyObject* capsule) {
  return *static_cast<Loaded*>(checked(PyCapsule_GetPointer(capsule, kCapsuleName)));
}

InputSpec input_spec(PyObject* pair) {
  const char* name = nullptr;
  PyObject* shape = nullptr;
  if (PyArg_ParseTuple(pair, "sO", &name, &shape) == 0) throw Raised();
  InputSpec spec{name};
  if (shape == Py_None) return spec;
  std::vector<std::int64_t>& sizes = spec.shape.emplace();
  for_each_item(shape, [&](PyObject* size) {
    sizes.push_back(size == Py_None ? -1 : PyLong_AsLongLong(size));
    if (PyErr_Occurred() != nullptr) throw Raised();
  });
  return spec;
}

Companion companion(PyObject* pair) {
  const char* name = nullptr;
  const char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyArg_ParseTuple(pair, "sy#", &name, &data, &size) == 0) throw Raised();
  return {name, data, static_cast<std::uint64_t>(size)};
}

// Names come from a file, and need not be UTF-8.
Object decoded(const std::string& text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

Object list_of(const std::vector<ValueInfo>& values) {
  Object list = owned(PyList_New(0));
  for (const ValueInfo& value : values) {
    const Object shape =
        value.shape ? tuple_of({value.shape->data(), value.shape->size()}) : Object(Py_NewRef(Py_None));
    const Object labels = owned(PyList_New(0));
    for (const std::string& label : value.dim_names) append(labels, decoded(label));
    append(list, owned(Py_BuildValue("OsOO", decoded(value.name).get(), inlay_dtype_name(value.dtype), shape.get(),
                                     labels.get())));
  }
  return list;
}

// A runner would otherwise read the array of an earlier call, which may be gone.
void require_every_input(const Loaded& loaded, PyObject* feeds) {
  for (const ValueInfo& input : loaded.inputs) {
    if ((input.flags & INLAY_VALUE_UNUSED) == 0 && PyDict_GetItemString(feeds, input.name.c_str()) == nullptr)
      throw Error(INLAY_ERROR_INVALID_INPUT, "the input '" + input.name + "' is missing; Model.inputs lists them all");
  }
}

Object run_on(Runner& runner, const Loaded& loaded, PyObject* feeds, PyObject* output_names) {
  std::list<BorrowedArray> arrays;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(feeds, &position, &key, &value) != 0;) {
    const char* name = text_of(key);
    const auto input = std::ranges::find(loaded.inputs, name, &ValueInfo::name);
    runner.set_input(
        name, arrays.emplace_back(value, input != loaded.inputs.end() ? input->dtype : INLAY_DTYPE_UNKNOWN).view());
  }
  require_every_input(loaded, feeds);
  interruptibly(runner.get(), [&](const Interruption&) { runner.run(); });
  Object outputs = owned(PyList_New(0));
  for_each_item(output_names, [&](PyObject* name) { append(outputs, copy_to_array(runner.output(text_of(name)))); });
  return outputs;
}

}  // namespace

Object load(PyObject* arguments) {
  RuntimeOptions runtime;
  ModelOptions options;
  const char* source = nullptr;
  Py_ssize_t size = 0;
  int is_path = 0;
  unsigned long long memory_limit = 0;
  PyObject* lists[3] = {};
  const char* texts[3] = {};
  if (PyArg_ParseTuple(arguments, "y#piKIOOOyss", &source, &size, &is_path, &runtime.threads, &memory_limit,
                       &options.flags, &lists[0], &lists[1], &lists[2], &texts[0], &texts[1], &texts[2]) == 0)
    throw Raised();
  runtime.memory_limit = memory_limit;
  for_each_item(lists[0], [&](PyObject* pair) { options.inputs.push_back(input_spec(pair)); });
  for_each_item(lists[1], [&](PyObject* name) { options.outputs.emplace_back(text_of(name)); });
  for_each_item(lists[2], [&](PyObject* pair) { options.companions.push_back(companion(pair)); });
  options.weights = texts[0];
  options.signature = texts[1];
  options.tags = texts[2];

  std::unique_ptr<Loaded> loaded;
  {
    const Unlocked unlocked;
    loaded =
        std::make_unique<Loaded>(Loaded{is_path != 0 ? Model::load_file(Runtime(runtime), source, options)
                                                     : Model::load_memory(Runtime(runtime), source, size, options)});
  }
  const auto destroy = [](PyObject* capsule) {
    delete static_cast<Loaded*>(PyCapsule_GetPointer(capsule, kCapsuleName));
  };
  return owned(PyCapsule_New(loaded.release(), kCapsuleName, destroy));
}

Object describe(PyObject* arguments) {
  const Loaded& loaded = loaded_in(checked(PyTuple_GetItem(arguments, 0)));
  return owned(Py_BuildValue("OO", list_of(loaded.inputs).get(), list_of(loaded.model.outputs()).get()));
}

Object run(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* feeds = nullptr;
  PyObject* output_names = nullptr;
  if (PyArg_ParseTuple(arguments, "OO!O", &capsule, &PyDict_Type, &feeds, &output_names) == 0) throw Raised();
  Loaded& loaded = loaded_in(capsule);
  if (loaded.idle_runners.empty()) loaded.idle_runners.emplace_back(loaded.model);
  std::list<Runner> taken;
  taken.splice(taken.begin(), loaded.idle_runners, loaded.idle_runners.begin());
  Object outputs = run_on(taken.front(), loaded, feeds, output_names);
  loaded.idle_runners.splice(loaded.idle_runners.begin(), taken);
  return outputs;
}

}  // namespace inlay::python
