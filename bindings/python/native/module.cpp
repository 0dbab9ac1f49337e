// The extension inlay._native: its table of functions, and the boundary at which exceptions become Python's.
#include "functions.h"
#include "interruption.h"

namespace inlay::python {
namespace {

template <Object kFunction(PyObject*)>
PyObject* guarded(PyObject* /*module*/, PyObject* arguments) noexcept {
  try {
    try {
      return kFunction(arguments).release();
    } catch (const Error& error) {
      const Object type = attribute("inlay._errors", "Error");
      PyErr_SetObject(type.get(), owned(Py_BuildValue("si", error.what(), error.status())).get());
      return nullptr;
    }
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::exception&) {
    return PyErr_NoMemory();
  }
}

PyMethodDef functions[] = {{"load", guarded<load>, METH_VARARGS, nullptr},
                           {"describe", guarded<describe>, METH_VARARGS, nullptr},
                           {"run", guarded<run>, METH_VARARGS, nullptr},
                           {"solve", guarded<solve>, METH_VARARGS, nullptr},
                           {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "inlay._native", nullptr, -1, functions};

Object create_module(PyObject* /*arguments*/) {
  const Object thread = owned(PyObject_CallNoArgs(attribute("threading", "main_thread").get()));
  Interruption::main_thread = PyLong_AsUnsignedLong(owned(PyObject_GetAttrString(thread.get(), "ident")).get());
  Object created = owned(PyModule_Create(&definition));
  if (PyModule_AddStringConstant(created.get(), "version", inlay_version()) != 0) throw Raised();
  return created;
}

}  // namespace
}  // namespace inlay::python

PyMODINIT_FUNC PyInit__native() { return inlay::python::guarded<inlay::python::create_module>(nullptr, nullptr); }
