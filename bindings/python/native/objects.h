// Python's objects, errors and interpreter lock, in C++'s terms.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <inlay/inlay.hpp>
#include <memory>

namespace inlay::python {

// Thrown when Python's own exception is already set.
struct Raised {};

struct Dereference {
  void operator()(PyObject* object) const noexcept { Py_DecRef(object); }
};
using Object = std::unique_ptr<PyObject, Dereference>;

template <class T>
T* checked(T* result) {
  if (result == nullptr) throw Raised();
  return result;
}
inline Object owned(PyObject* result) { return Object(checked(result)); }

inline Object attribute(const char* module, const char* name) {
  return owned(PyObject_GetAttrString(owned(PyImport_ImportModule(module)).get(), name));
}

inline const char* text_of(PyObject* text) { return checked(PyUnicode_AsUTF8AndSize(text, nullptr)); }

template <class Visit>
void for_each_item(PyObject* iterable, const Visit& visit) {
  const Object iterator = owned(PyObject_GetIter(iterable));
  while (const Object item{PyIter_Next(iterator.get())}) visit(item.get());
  if (PyErr_Occurred() != nullptr) throw Raised();
}

inline void append(const Object& list, const Object& item) {
  if (PyList_Append(list.get(), item.get()) != 0) throw Raised();
}

// Lets other Python threads run for a scope.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  ~Unlocked() { PyEval_RestoreThread(state_); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  PyThreadState* state_;
};

}  // namespace inlay::python
