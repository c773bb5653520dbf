#include "engine/bindings/python/native/payloads.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "engine/bindings/python/native/values.h"

namespace shmstream::python {
namespace {

[[noreturn]] void refuse_type(const char* expected, py::handle given) {
  throw py::type_error(std::string{expected} + ", not " + Py_TYPE(given.ptr())->tp_name);
}

bool is_list_or_tuple(py::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

}  // namespace

Payloads::Payloads(std::size_t count) {
  constexpr std::size_t usual_fields = 12;
  held_.reserve(std::max(count, 2 * usual_fields));
  fields_.reserve(usual_fields);
  payloads_.reserve(count);
}

void Payloads::add(py::handle payload) {
  PyObject* const object = payload.ptr();
  if (PyUnicode_Check(object) || PyObject_CheckBuffer(object) != 0) {
    payloads_.emplace_back(hold_value(payload));
    return;
  }
  const std::size_t first = fields_.size();
  if (PyDict_CheckExact(object)) {
    for (const auto& [name, value] : py::reinterpret_borrow<py::dict>(payload)) {
      add_field(name, value);
    }
  } else if (is_list_or_tuple(payload)) {
    add_pairs(payload);
  } else if (py::hasattr(payload, "items")) {
    add_pairs(payload.attr("items")());
  } else {
    refuse_type("an entry is bytes, str, a mapping or a list of pairs", payload);
  }
  lists_.push_back({payloads_.size(), fields_.size() - first});
  payloads_.emplace_back();
  if (payloads_.size() == 1) expect_more_like_the_first();
}

// Growing by steps would take several times the memory, which malloc gives back to the kernel after
// each batch and then faults in again.
void Payloads::expect_more_like_the_first() {
  constexpr std::size_t most_fields = 1 << 20;
  const std::size_t fields = std::min(payloads_.capacity() * fields_.size(), most_fields);
  fields_.reserve(fields);
  held_.reserve(2 * fields);
  lists_.reserve(payloads_.capacity());
}

std::span<const Payload> Payloads::finish() {
  std::span<const Field> rest{fields_};
  for (const FieldList& list : lists_) {
    payloads_[list.payload] = rest.first(list.count);
    rest = rest.subspan(list.count);
  }
  return payloads_;
}

void Payloads::add_field(py::handle name, py::handle value) {
  fields_.push_back({hold_text(name), hold_value(value)});
}

void Payloads::add_pairs(py::handle pairs) {
  for (const py::handle pair : pairs) {
    if (!is_list_or_tuple(pair) || PySequence_Fast_GET_SIZE(pair.ptr()) != 2) {
      refuse_type("a field is a (name, value) pair", pair);
    }
    add_field(PySequence_Fast_GET_ITEM(pair.ptr(), 0), PySequence_Fast_GET_ITEM(pair.ptr(), 1));
  }
}

std::string_view Payloads::hold_text(py::handle text) {
  Text converted{text};
  const std::string_view bytes = converted.view();
  held_.push_back(std::move(converted).holder());
  return bytes;
}

std::string_view Payloads::hold_integer(py::handle number) {
  constexpr std::size_t most_digits = 20;
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow != 0) return hold_text(owned(PyNumber_ToBase(number.ptr(), 10)));
  char* const text = static_cast<char*>(memory_.allocate(most_digits, 1));
  return {text, std::to_chars(text, text + most_digits, value).ptr};
}

std::string_view Payloads::hold_value(py::handle value) {
  PyObject* const object = value.ptr();
  if (PyBytes_Check(object) || PyUnicode_Check(object)) return hold_text(value);
  if (PyFloat_Check(object)) return hold_text(py::str(value));
  if (PyLong_Check(object) && !PyBool_Check(object)) return hold_integer(value);
  if (PyObject_CheckBuffer(object) == 0) {
    refuse_type("a field's value is bytes, str, int or float", value);
  }
  // While the view lives, a bytearray cannot be resized.
  const py::object& view =
      held_.emplace_back(owned(PyMemoryView_GetContiguous(object, PyBUF_READ, 'C')));
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
  // A NumPy scalar has a buffer too, but is meant as a number.
  if (buffer.ndim == 0 && PyNumber_Check(object) != 0) return hold_text(py::str(value));
  return {static_cast<const char*>(buffer.buf), static_cast<std::size_t>(buffer.len)};
}

}  // namespace shmstream::python
