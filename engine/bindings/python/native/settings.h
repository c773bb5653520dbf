#pragma once

#include <pybind11/pybind11.h>
#include <shmstream/error.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/bindings/python/native/values.h"

namespace shmstream::python {

/// Keyword arguments on their way to an options struct. None leaves the default, and an error
/// names the argument.
class Settings {
 public:
  explicit Settings(py::kwargs given) : given_(std::move(given)) {}

  template <typename Number>
  [[nodiscard]] std::optional<Number> number(const char* name) const {
    const py::handle value = find(name);
    if (!value) return std::nullopt;
    try {
      return value.cast<Number>();
    } catch (const py::cast_error&) {
      refuse(name, std::is_integral_v<Number> ? "a whole number, not below 0" : "a number");
    }
  }

  [[nodiscard]] std::optional<Millis> duration(const char* name) const {
    const auto seconds = number<double>(name);
    return seconds ? std::optional{millis_of(*seconds)} : std::nullopt;
  }

  [[nodiscard]] bool flag(const char* name) const {
    const py::handle value = find(name);
    return value && py::bool_(py::reinterpret_borrow<py::object>(value));
  }

  [[nodiscard]] std::string text(const char* name) const {
    const py::handle value = find(name);
    return value ? std::string{Text{value}.view()} : "";
  }

  /// The enumerator whose name was given. `words` are in the enumeration's order.
  template <typename Enum>
  [[nodiscard]] std::optional<Enum> choice(const char* name,
                                           std::initializer_list<std::string_view> words) const {
    const auto index = index_among(name, words);
    return index ? std::optional{static_cast<Enum>(*index)} : std::nullopt;
  }

 private:
  /// Null for a missing argument, and for None.
  [[nodiscard]] py::handle find(const char* name) const {
    PyObject* const value = PyDict_GetItemString(given_.ptr(), name);
    return value == Py_None ? nullptr : value;
  }

  [[nodiscard]] std::optional<std::size_t> index_among(
      const char* name, std::initializer_list<std::string_view> words) const {
    const py::handle value = find(name);
    if (!value) return std::nullopt;
    std::string allowed;
    for (const std::string_view& word : words) {
      if (value.equal(to_name(word))) return &word - words.begin();
      allowed.append(allowed.empty() ? "'" : " or '").append(word).append("'");
    }
    refuse(name, allowed);
  }

  [[noreturn]] void refuse(const char* name, const std::string& expected) const {
    throw Error(Errc::invalid_argument, std::string{name} + " must be " + expected + ", not " +
                                            std::string{py::repr(find(name))});
  }

  py::kwargs given_;
};

}  // namespace shmstream::python
