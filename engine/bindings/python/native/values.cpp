#include "engine/bindings/python/native/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "engine/bindings/python/native/module.h"

namespace shmstream::python {
namespace {

// Set at import and never dropped, so that they outlast the interpreter's teardown.
PyTypeObject* id_type = nullptr;
py::handle make_error;

bool is_text(py::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

std::uint64_t id_part(PyObject* pair, Py_ssize_t index) {
  const std::uint64_t part = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(pair, index));
  if (PyErr_Occurred() == nullptr) return part;
  PyErr_Clear();
  throw Error(Errc::invalid_argument, "each part of an ID is an integer from 0 to 2**64 - 1");
}

/// Python makes a signed one faster.
py::object to_integer(std::uint64_t number) {
  return owned(std::in_range<long>(number) ? PyLong_FromLong(static_cast<long>(number))
                                           : PyLong_FromUnsignedLongLong(number));
}

/// Entries come in runs of one millisecond, which can share one integer.
py::object millisecond_object(std::uint64_t ms) {
  static std::uint64_t latest = 0;
  static PyObject* object = nullptr;
  if (object == nullptr || ms != latest) {
    Py_XSETREF(object, to_integer(ms).release().ptr());
    latest = ms;
  }
  return py::reinterpret_borrow<py::object>(object);
}

/// An Id that nobody else has, to fill in: Id is a named tuple, and calling its class is slow. As
/// in zip(), a recent one serves again if its user has let go of it.
py::object unshared_id() {
  static std::array<PyObject*, 4> recent{};
  static std::size_t turn = 0;
  PyObject*& kept = recent[turn++ % recent.size()];
  if (kept == nullptr || Py_REFCNT(kept) != 1) {
    py::object fresh = owned(id_type->tp_alloc(id_type, 2));
    PyObject_GC_UnTrack(fresh.ptr());  // Two integers are in no cycle.
    Py_XSETREF(kept, fresh.inc_ref().ptr());
    return fresh;
  }
  return py::reinterpret_borrow<py::object>(kept);
}

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const GapError& gap) {
    set_error(gap, gap.missed());
  } catch (const Error& error) {
    set_error(error, 0);
  }
}

}  // namespace

void Text::encode() {
  PyObject* const text = holder_.ptr();
  if (PyUnicode_Check(text) == 0) {
    throw py::type_error(std::string{"expected str or bytes, not "} + Py_TYPE(text)->tp_name);
  }
  PyErr_Clear();
  holder_ = owned(PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape"));
}

py::object to_id(Id id) {
  py::object ms = millisecond_object(id.ms);
  py::object seq = to_integer(id.seq);
  py::object pair = unshared_id();
  PyObject** const parts = PySequence_Fast_ITEMS(pair.ptr());
  Py_XSETREF(parts[0], ms.release().ptr());
  Py_XSETREF(parts[1], seq.release().ptr());
#if PY_VERSION_HEX >= 0x030E0000
  reinterpret_cast<PyTupleObject*>(pair.ptr())->ob_hash = -1;  // Not computed yet.
#endif
  return pair;
}

Id id_of(py::handle id, std::uint64_t missing_seq) {
  if (PyTuple_Check(id.ptr()) && PyTuple_GET_SIZE(id.ptr()) == 2) {
    return {id_part(id.ptr(), 0), id_part(id.ptr(), 1)};
  }
  if (is_text(id)) return Id::parse(Text{id}.view(), missing_seq);
  throw py::type_error(std::string{"expected an Id or its text, not "} +
                       Py_TYPE(id.ptr())->tp_name);
}

From position_of(py::handle after) {
  return is_text(after) && Text{after}.view() == "$" ? From::end() : From::after(id_of(after));
}

std::vector<Id> ids_of(const py::iterable& ids) {
  if (is_text(ids)) throw py::type_error("expected several IDs, not one text");
  std::vector<Id> result;
  for (const py::handle id : ids) result.push_back(id_of(id));
  return result;
}

Millis millis_of(double seconds) {
  constexpr double longest = 1e12;
  if (!(seconds >= 0 && seconds <= longest)) {
    throw Error(Errc::invalid_argument, "a duration is a number of seconds from 0 to 1e12");
  }
  // Zero often means "never", so a short span must not round to it.
  const Millis rounded{std::llround(seconds * 1000)};
  return seconds > 0 ? std::max(rounded, Millis{1}) : rounded;
}

void set_error(const Error& error, std::uint64_t count) {
  const py::object raised = make_error(to_string(error.code()), to_name(error.what()), count);
  PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
}

void bind_values(py::module_& module) {
  const auto keep = [](const char* from, const char* name) {
    return py::object{py::module_::import(from).attr(name)}.release();
  };
  id_type = reinterpret_cast<PyTypeObject*>(keep("shmstream._id", "Id").ptr());
  make_error = keep("shmstream._errors", "make_error");
  py::register_local_exception_translator(translate_error);

  module.def("parse_id", [](py::handle text) { return to_id(id_of(text)); });
  module.def("version", version);
}

}  // namespace shmstream::python
