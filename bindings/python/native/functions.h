// The module's functions. inlay/_native.pyi gives their arguments.
#pragma once

#include "objects.h"

namespace inlay::python {

Object load(PyObject* arguments);
Object describe(PyObject* arguments);
Object run(PyObject* arguments);
Object solve(PyObject* arguments);

}  // namespace inlay::python
