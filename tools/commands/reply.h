#pragma once

#include <shmstream/entry.h>
#include <shmstream/id.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tools/text/resp.h"

namespace shmctl::commands {

enum class Protocol : std::uint8_t { resp2 = 2, resp3 = 3 };

/// Appends replies to a buffer, in Redis's wire format.
class Reply {
 public:
  /// An aggregate's header is followed by its elements; a map's by a key and a value for each.
  enum class Aggregate : std::uint8_t { array, map };

  [[nodiscard]] Protocol protocol() const { return protocol_; }
  void set_protocol(Protocol protocol) { protocol_ = protocol; }

  /// All that was written and not yet taken away.
  [[nodiscard]] Buffer& buffer() { return buffer_; }
  [[nodiscard]] std::size_t size() const { return buffer_.size(); }

  void ok() { buffer_ += "+OK\r\n"; }
  void status(std::string_view text) { line('+', text); }
  void error(std::string_view text) { line('-', text); }
  void integer(std::integral auto value) { resp::append_header(buffer_, ':', value); }
  void string(std::string_view bytes) { resp::append_string(buffer_, bytes); }
  /// Lines meant for people.
  void text(std::string_view lines);
  void id(shmstream::Id id) { resp::append_string(buffer_, id); }
  /// An entry's flat list of names and values.
  void fields(const shmstream::Entry& entry);
  /// RESP2 has two nils.
  void nil() { buffer_ += protocol_ == Protocol::resp3 ? "_\r\n" : "$-1\r\n"; }
  void nil_array() { buffer_ += protocol_ == Protocol::resp3 ? "_\r\n" : "*-1\r\n"; }

  void array(std::size_t size) { resp::append_header(buffer_, '*', size); }
  void map(std::size_t size) { enclose(buffer_.size(), Aggregate::map, size); }
  /// Makes an aggregate of the elements that were written since size() was `start`.
  void enclose(std::size_t start, Aggregate kind, std::size_t size);

  /// Writes a map's key, for the value to follow.
  Reply& key(std::string_view name) {
    string(name);
    return *this;
  }

 private:
  void line(char type, std::string_view text);

  Buffer buffer_;
  Protocol protocol_ = Protocol::resp2;
};

}  // namespace shmctl::commands
