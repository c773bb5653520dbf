// Python's Entry. One is made for each entry read, so the type and its busiest members use
// Python's C API: a pybind11 instance costs ten times as much to make.

#include <array>
#include <new>
#include <optional>
#include <string_view>

#include "engine/bindings/python/native/batch.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/values.h"

namespace shmstream::python {
namespace {

struct EntryObject {
  PyObject head;
  PyObject* owner;
  const HeldBatch* batch;
  const Entry* entry;
};

/// What a memoryview of one value refers to.
struct ValueBuffer {
  py::object entry;
  std::string_view bytes;
};

PyTypeObject* entry_type = nullptr;

const EntryObject& entry_object(py::handle self) {
  if (Py_TYPE(self.ptr()) != entry_type) throw py::type_error("expected an Entry");
  return *reinterpret_cast<const EntryObject*>(self.ptr());
}

const Entry& readable(py::handle self) {
  const EntryObject& object = entry_object(self);
  object.batch->require_readable();
  return *object.entry;
}

std::optional<std::string_view> find_value(py::handle self, py::handle name) {
  return readable(self).find(Text{name}.view());
}

std::string_view value_at(py::handle self, py::handle name) {
  if (const auto value = find_value(self, name)) return *value;
  PyErr_SetObject(PyExc_KeyError, name.ptr());
  throw py::error_already_set();
}

py::object get_id(py::handle self) { return to_id(entry_object(self).entry->id()); }
py::object get_data(py::handle self) { return to_bytes(readable(self).data()); }
py::object get_deliveries(py::handle self) {
  return py::int_(entry_object(self).entry->deliveries());
}
py::object get_deleted(py::handle self) { return py::bool_(entry_object(self).entry->deleted()); }

/// The name of an entry's field number `index`. Entries mostly have the names of the one before,
/// so those are kept, decoded and hashed.
py::object field_name(std::size_t index, std::string_view name) {
  constexpr std::size_t longest_kept = 64;
  static std::array<PyObject*, 32> latest{};
  PyObject*& kept = latest[index % latest.size()];
  if (kept != nullptr && name == std::string_view(static_cast<const char*>(PyUnicode_DATA(kept)),
                                                  PyUnicode_GET_LENGTH(kept))) {
    return py::reinterpret_borrow<py::object>(kept);
  }
  py::object decoded = to_name(name);
  if (PyUnicode_IS_ASCII(decoded.ptr()) && name.size() <= longest_kept) {
    Py_XSETREF(kept, decoded.inc_ref().ptr());
  }
  return decoded;
}

py::object get_fields(py::handle self) {
  py::object fields = owned(PyDict_New());
  std::size_t index = 0;
  for (const Field& field : readable(self)) {
    const py::object name = field_name(index++, field.name);
    if (PyDict_SetDefault(fields.ptr(), name.ptr(), to_bytes(field.value).ptr()) == nullptr) {
      throw py::error_already_set();
    }
  }
  return fields;
}

py::list items_of(py::handle self) {
  py::list items;
  for (const Field& field : readable(self)) {
    items.append(py::make_tuple(to_name(field.name), to_bytes(field.value)));
  }
  return items;
}

py::list keys_of(py::handle self) {
  py::list keys;
  for (const Field& field : readable(self)) keys.append(to_name(field.name));
  return keys;
}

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

template <py::object (*Get)(py::handle)>
PyGetSetDef property(const char* name, const char* doc) {
  const getter get = [](PyObject* self, void*) { return for_python([&] { return Get(self); }); };
  return {name, get, nullptr, doc, nullptr};
}

PyObject* subscript_entry(PyObject* self, PyObject* name) {
  return for_python([&] { return to_bytes(value_at(self, name)); });
}

void destroy_entry(PyObject* self) {
  PyObject* const owner = reinterpret_cast<EntryObject*>(self)->owner;
  PyObject_Free(self);
  Py_DECREF(entry_type);
  Py_DECREF(owner);
}

py::object make_entry_type() {
  static std::array properties{
      property<get_id>("id", "The entry's ID."),
      property<get_data>("data", "The field `data`: all of an entry that was appended as bytes."),
      property<get_fields>("fields", "The fields as a dict. Of a repeated name, the first."),
      property<get_deliveries>("deliveries", "How often a group has delivered it, this time too."),
      property<get_deleted>("deleted", "True for a pending entry whose data is gone."),
      PyGetSetDef{}};
  static std::array slots{
      PyType_Slot{Py_tp_doc, const_cast<char*>("An ID and an ordered list of fields.")},
      PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy_entry)},
      PyType_Slot{Py_tp_getset, properties.data()},
      PyType_Slot{Py_mp_subscript, reinterpret_cast<void*>(subscript_entry)}, PyType_Slot{}};
  static PyType_Spec spec{"shmstream.Entry", sizeof(EntryObject), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  return owned(PyType_FromSpec(&spec));
}

}  // namespace

py::object make_entry(py::handle owner, const HeldBatch& batch, const Entry& entry) {
  EntryObject* const object = PyObject_New(EntryObject, entry_type);
  if (object == nullptr) throw py::error_already_set();
  object->owner = owner.inc_ref().ptr();
  object->batch = &batch;
  object->entry = &entry;
  return owned(&object->head);
}

void bind_entry(py::module_& module) {
  py::class_<ValueBuffer>(module, "_ValueBuffer", py::buffer_protocol())
      .def_buffer([](const ValueBuffer& value) {
        return py::buffer_info(reinterpret_cast<const std::uint8_t*>(value.bytes.data()),
                               static_cast<py::ssize_t>(value.bytes.size()), true);
      });

  const py::handle type = make_entry_type().release();
  entry_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.attr("Entry") = type;

  const auto method = [&](const char* name, auto function, const auto&... extra) {
    type.attr(name) = py::cpp_function(function, py::name(name), py::is_method(type), extra...);
  };
  method("__len__", [](py::handle self) { return readable(self).size(); });
  method("__iter__", [](py::handle self) { return py::iter(keys_of(self)); });
  method("__contains__",
         [](py::handle self, py::handle name) { return find_value(self, name).has_value(); });
  method("__repr__", [](py::handle self) {
    return py::str("<Entry {} {}>").format(get_id(self), get_fields(self));
  });
  method("keys", keys_of, "The fields' names in order, repeats included.");
  method("items", items_of, "The (name, value) pairs in order, repeats included.");
  method(
      "get",
      [](py::handle self, py::handle name, const py::object& otherwise) {
        const auto value = find_value(self, name);
        return value ? to_bytes(*value) : otherwise;
      },
      py::arg("name"), py::arg("default") = py::none(), "A field's value, or `default`.");
  method(
      "text",
      [](py::handle self, py::handle name) {
        const std::string_view value = value_at(self, name);
        return owned(
            PyUnicode_DecodeUTF8(value.data(), static_cast<Py_ssize_t>(value.size()), nullptr));
      },
      py::arg("name") = "data", "A field's value, decoded as UTF-8.");
  method(
      "view",
      [](const py::object& self, py::handle name) {
        return py::memoryview{py::cast(ValueBuffer{self, value_at(self, name)})};
      },
      py::arg("name") = "data", "A field's value without a copy. It keeps the batch alive.");
}

}  // namespace shmstream::python
