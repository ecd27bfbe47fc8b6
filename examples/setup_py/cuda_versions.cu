#include <Python.h>
#include <cusolverDn.h>

static PyObject *cusolver(PyObject *, PyObject *) {
  int version = 0;
  cusolverGetVersion(&version);
  return PyLong_FromLong(version);
}

static PyMethodDef methods[] = {{"cusolver", cusolver, METH_NOARGS, "cuSOLVER's version"}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuda_versions", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_cuda_versions() { return PyModule_Create(&definition); }
