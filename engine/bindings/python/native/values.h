#pragma once

// IDs, text, durations and errors, between Python and the engine.

#include <pybind11/pybind11.h>
#include <shmstream/shmstream.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace shmstream::python {

namespace py = pybind11;

/// Takes over a new reference from Python's C API, or throws the error that it set.
inline py::object owned(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

inline py::object to_bytes(std::string_view bytes) {
  return owned(PyBytes_FromStringAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size())));
}

/// For names. Bytes that are not UTF-8 survive the trip there and back, as in file names.
inline py::object to_name(std::string_view name) {
  return owned(
      PyUnicode_DecodeUTF8(name.data(), static_cast<Py_ssize_t>(name.size()), "surrogateescape"));
}

/// The bytes of a str or bytes object, and the object that holds them.
class Text {
 public:
  explicit Text(py::handle text) : holder_(py::reinterpret_borrow<py::object>(text)) {
    Py_ssize_t size = 0;
    const char* bytes =
        PyUnicode_Check(text.ptr()) ? PyUnicode_AsUTF8AndSize(text.ptr(), &size) : nullptr;
    if (bytes == nullptr) {
      if (!PyBytes_Check(text.ptr())) encode();
      bytes = PyBytes_AS_STRING(holder_.ptr());
      size = PyBytes_GET_SIZE(holder_.ptr());
    }
    view_ = {bytes, static_cast<std::size_t>(size)};
  }

  [[nodiscard]] std::string_view view() const { return view_; }
  [[nodiscard]] py::object holder() && { return std::move(holder_); }

 private:
  /// For a str that is not valid Unicode. Any other type is refused.
  void encode();

  py::object holder_;
  std::string_view view_;
};

py::object to_id(Id id);
/// From an Id, or from text, where a bare "ms" gets `missing_seq`.
Id id_of(py::handle id, std::uint64_t missing_seq = 0);
/// From the last ID to skip, or "$".
From position_of(py::handle after);
std::vector<Id> ids_of(const py::iterable& ids);

Millis millis_of(double seconds);
inline double to_seconds(Millis span) { return std::chrono::duration<double>{span}.count(); }

/// The Python list of what `convert` makes of each item.
template <typename Range, typename Convert>
py::list to_list(const Range& items, const Convert& convert) {
  py::list result;
  for (const auto& item : items) result.append(convert(item));
  return result;
}

/// Raises the Python form of `error`. `count` is what a gap missed, or what a batch appended.
void set_error(const Error& error, std::uint64_t count);

}  // namespace shmstream::python
