#pragma once

// For the types that are made or called once for each entry. They use Python's C API, because a
// pybind11 instance or call costs ten times as much.

#include <pybind11/pybind11.h>

#include <array>
#include <exception>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/bindings/python/native/values.h"

namespace shmstream::python {

/// Runs `body` for a caller in C, which expects null and a Python error in place of an exception.
template <typename Body>
PyObject* for_python(const Body& body) noexcept {
  try {
    return body().release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::exception&) {  // Otherwise only an allocation can fail.
    PyErr_NoMemory();
  }
  return nullptr;
}

template <typename Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

template <py::object (*Get)(py::handle)>
PyObject* get_property(PyObject* self, void* /*closure*/ = nullptr) {
  return for_python([&] { return Get(self); });
}

template <py::object (*Get)(py::handle)>
PyGetSetDef property(const char* name, const char* doc) {
  return {name, get_property<Get>, nullptr, doc, nullptr};
}

inline PyMethodDef keyword_method(const char* name, PyCFunctionWithKeywords call, const char* doc) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call)),
          METH_VARARGS | METH_KEYWORDS, doc};
}

/// Sets `results` to borrowed references.
template <typename... Results>
void parse_arguments(PyObject* arguments, PyObject* keywords, const char* format,
                     std::array<const char*, sizeof...(Results) + 1> names, Results... results) {
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, format, const_cast<char**>(names.data()),
                                  results...) == 0) {
    throw py::error_already_set();
  }
}

/// A type whose instances each hold a `State` that points into a batch, and so keep that batch
/// alive. Only C++ can make them.
template <typename State>
class BatchChildType {
  static_assert(std::is_trivially_destructible_v<State>);

 public:
  struct Object {
    PyObject head;
    PyObject* batch;
    State state;
  };

  /// The type is never dropped.
  py::handle define(const char* name, std::vector<PyType_Slot> slots) {
    slots.insert(slots.end(), {slot(Py_tp_dealloc, destroy), PyType_Slot{}});
    PyType_Spec spec{name, sizeof(Object), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    const py::handle type = owned(PyType_FromSpec(&spec)).release();
    type_ = reinterpret_cast<PyTypeObject*>(type.ptr());
    return type;
  }

  [[nodiscard]] py::object make(py::handle batch, const State& state) const {
    Object* const object = PyObject_New(Object, type_);
    if (object == nullptr) throw py::error_already_set();
    object->batch = batch.inc_ref().ptr();
    object->state = state;
    return owned(&object->head);
  }

  [[nodiscard]] Object& cast(py::handle object) const {
    if (Py_TYPE(object.ptr()) != type_) {
      throw py::type_error(std::string{"expected "} + type_->tp_name);
    }
    return *reinterpret_cast<Object*>(object.ptr());
  }

 private:
  static void destroy(PyObject* self) {
    PyObject* const batch = reinterpret_cast<Object*>(self)->batch;
    PyTypeObject* const type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
    Py_DECREF(batch);
  }

  PyTypeObject* type_ = nullptr;
};

}  // namespace shmstream::python
