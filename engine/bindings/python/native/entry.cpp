// Python's Entry.

#include <array>
#include <optional>
#include <string_view>

#include "engine/bindings/python/native/batch.h"
#include "engine/bindings/python/native/fields.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/slots.h"

namespace shmstream::python {
namespace {

struct EntryState {
  const HeldBatch* batch;
  Entry entry;
};

/// What a memoryview of one value refers to.
struct ValueBuffer {
  py::object entry;
  std::string_view bytes;
};

BatchChildType<EntryState> entry_type;

/// Interned at import, and never dropped.
struct {
  PyObject* id;
  PyObject* data;
  PyObject* fields;
} interned;

const Entry& entry_of(py::handle self) { return entry_type.cast(self).state.entry; }

/// For its names and values, which may lie in shared memory.
const Entry& readable(py::handle self) {
  const EntryState& state = entry_type.cast(self).state;
  state.batch->require_readable();
  return state.entry;
}

std::optional<std::string_view> find_value(py::handle self, py::handle name) {
  return readable(self).find(Text{name}.view());
}

std::string_view value_at(py::handle self, py::handle name) {
  if (const auto value = find_value(self, name)) return *value;
  PyErr_SetObject(PyExc_KeyError, name.ptr());
  throw py::error_already_set();
}

py::object get_id(py::handle self) { return to_id(entry_of(self).id()); }
py::object get_data(py::handle self) { return copy_value(readable(self).data()); }
py::object get_fields(py::handle self) { return fields_dict(readable(self)); }
py::object get_deleted(py::handle self) { return py::bool_(entry_of(self).deleted()); }
py::object get_deliveries(py::handle self) { return py::int_(entry_of(self).deliveries()); }

/// A short cut to the busiest properties. Names in Python's source are interned.
PyObject* get_attribute(PyObject* self, PyObject* name) {
  if (name == interned.id) return get_property<get_id>(self);
  if (name == interned.data) return get_property<get_data>(self);
  if (name == interned.fields) return get_property<get_fields>(self);
  return PyObject_GenericGetAttr(self, name);
}

PyObject* subscript_entry(PyObject* self, PyObject* name) {
  return for_python([&] { return copy_value(value_at(self, name)); });
}

PyObject* get_or_default(PyObject* self, PyObject* arguments, PyObject* keywords) {
  PyObject* name = nullptr;
  PyObject* otherwise = Py_None;
  return for_python([&] {
    parse_arguments(arguments, keywords, "O|O:get", {"name", "default"}, &name, &otherwise);
    const auto value = find_value(self, name);
    return value ? copy_value(*value) : py::reinterpret_borrow<py::object>(otherwise);
  });
}

PyObject* get_text(PyObject* self, PyObject* arguments, PyObject* keywords) {
  PyObject* name = interned.data;
  return for_python([&] {
    parse_arguments(arguments, keywords, "|O:text", {"name"}, &name);
    const std::string_view value = value_at(self, name);
    return owned(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), nullptr));
  });
}

py::handle define_entry_type() {
  static std::array properties{
      property<get_id>("id", "The entry's ID."),
      property<get_data>("data", "The field `data`: all of an entry that was appended as bytes."),
      property<get_fields>("fields", "The fields as a dict. Of a repeated name, the first."),
      property<get_deliveries>("deliveries", "How often a group has delivered it, this time too."),
      property<get_deleted>("deleted", "True for a pending entry whose data is gone."),
      PyGetSetDef{}};
  static std::array methods{
      keyword_method("get", get_or_default,
                     "get($self, name, default=None)\n--\n\nA field's value, or `default`."),
      keyword_method("text", get_text,
                     "text($self, name='data')\n--\n\nA field's value, decoded as UTF-8."),
      PyMethodDef{}};
  return entry_type.define(
      "shmstream.Entry",
      {PyType_Slot{Py_tp_doc, const_cast<char*>("An ID and an ordered list of fields.")},
       PyType_Slot{Py_tp_getset, properties.data()}, PyType_Slot{Py_tp_methods, methods.data()},
       slot(Py_tp_getattro, get_attribute), slot(Py_mp_subscript, subscript_entry)});
}

}  // namespace

py::object make_entry(py::handle owner, const HeldBatch& batch, const Entry& entry) {
  return entry_type.make(owner, {&batch, entry});
}

void bind_entry(py::module_& module) {
  py::class_<ValueBuffer>(module, "_ValueBuffer", py::buffer_protocol())
      .def_buffer([](const ValueBuffer& value) {
        return py::buffer_info(reinterpret_cast<const std::uint8_t*>(value.bytes.data()),
                               static_cast<py::ssize_t>(value.bytes.size()), true);
      });

  const auto intern = [](const char* name) {
    return owned(PyUnicode_InternFromString(name)).release().ptr();
  };
  interned = {intern("id"), intern("data"), intern("fields")};
  const py::handle type = define_entry_type();
  module.attr("Entry") = type;

  const auto method = [&](const char* name, auto function, const auto&... extra) {
    type.attr(name) = py::cpp_function(function, py::name(name), py::is_method(type), extra...);
  };
  method("__len__", [](py::handle self) { return readable(self).size(); });
  method("__iter__", [](py::handle self) { return py::iter(field_names(readable(self))); });
  method("__contains__",
         [](py::handle self, py::handle name) { return find_value(self, name).has_value(); });
  method("__repr__", [](py::handle self) {
    return py::str("<Entry {} {}>").format(get_id(self), get_fields(self));
  });
  method(
      "keys", [](py::handle self) { return field_names(readable(self)); },
      "The fields' names in order, repeats included.");
  method(
      "items", [](py::handle self) { return field_pairs(readable(self)); },
      "The (name, value) pairs in order, repeats included.");
  method(
      "view",
      [](const py::object& self, py::handle name) {
        return py::memoryview{py::cast(ValueBuffer{self, value_at(self, name)})};
      },
      py::arg("name") = "data", "A field's value without a copy. It keeps the batch alive.");
}

}  // namespace shmstream::python
