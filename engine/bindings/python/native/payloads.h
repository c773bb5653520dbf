#pragma once

#include <pybind11/pybind11.h>
#include <shmstream/producer.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace shmstream::python {

/// Python objects as the engine's payloads. It copies no bytes, and holds each object that it
/// points into, so the payloads stay valid while other threads run.
class Payloads {
 public:
  /// Takes str, a buffer, a mapping, or a list of name and value pairs.
  void add(pybind11::handle payload);
  void reserve(std::size_t count);

  /// All that were added. Add no more after this.
  std::span<const Payload> finish();

 private:
  struct FieldList {
    std::size_t payload;
    std::size_t count;
  };

  void add_field(pybind11::handle name, pybind11::handle value);
  void add_pairs(pybind11::handle pairs);
  std::string_view hold_text(pybind11::handle text);
  std::string_view hold_value(pybind11::handle value);

  std::vector<pybind11::object> held_;
  std::vector<Payload> payloads_;
  std::vector<Field> fields_;
  /// The payloads that finish() points at `fields_`, once that has stopped growing.
  std::vector<FieldList> lists_;
};

}  // namespace shmstream::python
