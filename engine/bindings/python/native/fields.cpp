#include "engine/bindings/python/native/fields.h"

#include <array>
#include <cstring>

namespace shmstream::python {
namespace {

/// Entries mostly have the names of the one before, so those are kept, decoded and hashed.
class RecentName {
 public:
  /// The object lasts until the next call.
  py::handle decode(std::string_view name) {
    if (!is(name)) [[unlikely]] {
      Py_XSETREF(object_, to_name(name).release().ptr());
      size_ = name.copy(bytes_.data(), bytes_.size());
    }
    return object_;
  }

 private:
  /// Most names are too short to repay a call of memcmp, and two words that may overlap cover them.
  [[nodiscard]] bool is(std::string_view name) const {
    if (name.size() != size_ || size_ == bytes_.size()) return false;
    if (size_ >= 8 && size_ <= 16) return ends_match<8>(name);
    if (size_ >= 4 && size_ <= 8) return ends_match<4>(name);
    return name == std::string_view{bytes_.data(), size_};
  }

  template <std::size_t Width>
  [[nodiscard]] bool ends_match(std::string_view name) const {
    return std::memcmp(name.data(), bytes_.data(), Width) == 0 &&
           std::memcmp(&name[size_ - Width], &bytes_[size_ - Width], Width) == 0;
  }

  PyObject* object_ = nullptr;
  std::array<char, 48> bytes_{};
  /// A name that fills `bytes_` matches nothing.
  std::size_t size_ = bytes_.size();
};

/// The last two short values of one field. As in zip(), the older object serves again if its user
/// has let go of it, which saves allocating one and freeing another.
class RecentValues {
 public:
  py::object copy(std::string_view value) {
    const std::size_t size = value.size();
    if (size < shortest || size > longest) return copy_value(value);
    fetch_beyond(value);
    std::swap(newer_, older_);
    if (newer_ == nullptr || Py_REFCNT(newer_) != 1 ||
        room_for(PyBytes_GET_SIZE(newer_)) != room_for(std::ssize(value))) [[unlikely]] {
      PyObject* const fresh = PyBytes_FromStringAndSize(nullptr, room_for(std::ssize(value)));
      Py_XSETREF(newer_, owned(fresh).release().ptr());
    }
    PyObject* const bytes = newer_;
    Py_SET_SIZE(bytes, std::ssize(value));
    std::memcpy(PyBytes_AS_STRING(bytes), value.data(), size);
    PyBytes_AS_STRING(bytes)[size] = '\0';
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    reinterpret_cast<PyBytesObject*>(bytes)->ob_shash = -1;  // Not computed yet.
#pragma GCC diagnostic pop
    return py::reinterpret_borrow<py::object>(bytes);
  }

 private:
  /// Python shares the shorter ones.
  static constexpr std::size_t shortest = 2;
  static constexpr std::size_t longest = 63;

  /// As Python's allocator rounds, so the spare bytes take no memory.
  static Py_ssize_t room_for(Py_ssize_t size) { return size | 15; }

  PyObject* newer_ = nullptr;
  PyObject* older_ = nullptr;
};

/// Calls `visit(name, value)` for each field. It must take the name before any Python code can run.
template <typename Visit>
void each_field(const Entry& entry, const Visit& visit) {
  static std::array<RecentName, 64> recent;
  std::size_t index = 0;
  for (const Field& field : entry) {
    visit(recent[index++ % recent.size()].decode(field.name), field.value);
  }
}

}  // namespace

py::object fields_dict(const Entry& entry) {
  static std::array<RecentValues, 64> recent;
  std::size_t index = 0;
  py::object fields = owned(PyDict_New());
  each_field(entry, [&](py::handle name, std::string_view value) {
    const py::object copy = recent[index++ % recent.size()].copy(value);
    if (PyDict_SetDefault(fields.ptr(), name.ptr(), copy.ptr()) == nullptr) {
      throw py::error_already_set();
    }
  });
  return fields;
}

py::list field_names(const Entry& entry) {
  py::list names;
  each_field(entry, [&](py::handle name, std::string_view) { names.append(name); });
  return names;
}

py::list field_pairs(const Entry& entry) {
  py::list pairs;
  each_field(entry, [&](py::handle name, std::string_view value) {
    pairs.append(py::make_tuple(name, copy_value(value)));
  });
  return pairs;
}

}  // namespace shmstream::python
