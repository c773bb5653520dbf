#pragma once

#include <pybind11/pybind11.h>
#include <shmstream/producer.h>

#include <array>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace shmstream::python {

/// Python objects as the engine's payloads. It copies no bytes, and holds each object that it
/// points into, so the payloads stay valid while other threads run.
class Payloads {
 public:
  /// Expects about `count` entries.
  explicit Payloads(std::size_t count = 1);

  /// Takes str, a buffer, a mapping, or a list of name and value pairs.
  void add(pybind11::handle payload);

  /// All that were added. Add no more after this.
  std::span<const Payload> finish();
  /// add() and finish() for one entry.
  Payload only(pybind11::handle payload) {
    add(payload);
    return finish().front();
  }

 private:
  struct FieldList {
    std::size_t payload;
    std::size_t count;
  };

  void expect_more_like_the_first();
  void add_field(pybind11::handle name, pybind11::handle value);
  void add_pairs(pybind11::handle pairs);
  std::string_view hold_text(pybind11::handle text);
  std::string_view hold_integer(pybind11::handle number);
  std::string_view hold_value(pybind11::handle value);

  /// With this, a single entry of a dozen fields allocates nothing.
  std::array<std::byte, 2048> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<pybind11::object> held_{&memory_};
  std::pmr::vector<Payload> payloads_{&memory_};
  std::pmr::vector<Field> fields_{&memory_};
  /// The payloads that finish() points at `fields_`, once that has stopped growing.
  std::pmr::vector<FieldList> lists_{&memory_};
};

}  // namespace shmstream::python
