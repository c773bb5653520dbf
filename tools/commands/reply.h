#pragma once

#include <shmstream/entry.h>
#include <shmstream/id.h>

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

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
  [[nodiscard]] std::string& buffer() { return buffer_; }
  [[nodiscard]] std::size_t size() const { return buffer_.size(); }

  void ok() { buffer_ += "+OK\r\n"; }
  void status(std::string_view text) { line('+', text); }
  void error(std::string_view text) { line('-', text); }
  void integer(std::integral auto value) { buffer_ += Header{':', value}.text(); }
  void string(std::string_view bytes) {
    buffer_ += Header{'$', bytes.size()}.text();
    buffer_ += bytes;
    buffer_ += "\r\n";
  }
  /// Lines meant for people.
  void text(std::string_view lines);
  void id(shmstream::Id id);
  /// An entry's flat list of names and values.
  void fields(const shmstream::Entry& entry);
  /// RESP2 has two nils.
  void nil() { buffer_ += protocol_ == Protocol::resp3 ? "_\r\n" : "$-1\r\n"; }
  void nil_array() { buffer_ += protocol_ == Protocol::resp3 ? "_\r\n" : "*-1\r\n"; }

  void array(std::size_t size) { buffer_ += header(Aggregate::array, size).text(); }
  void map(std::size_t size) { buffer_ += header(Aggregate::map, size).text(); }
  /// Makes an aggregate of the elements that were written since size() was `start`.
  void enclose(std::size_t start, Aggregate kind, std::size_t size) {
    buffer_.insert(start, header(kind, size).text());
  }

  /// Writes a map's key, for the value to follow.
  Reply& key(std::string_view name) {
    string(name);
    return *this;
  }

 private:
  class Header {
   public:
    Header(char type, std::integral auto value) {
      bytes_[0] = type;
      char* end = std::to_chars(&bytes_[1], &bytes_[bytes_.size() - 2], +value).ptr;
      *end++ = '\r';
      *end++ = '\n';
      size_ = static_cast<std::size_t>(end - bytes_.data());
    }
    [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

   private:
    std::array<char, 24> bytes_{};
    std::size_t size_;
  };

  [[nodiscard]] Header header(Aggregate kind, std::size_t size) const {
    if (kind == Aggregate::array) return {'*', size};
    return protocol_ == Protocol::resp3 ? Header{'%', size} : Header{'*', 2 * size};
  }
  void line(char type, std::string_view text);

  std::string buffer_;
  Protocol protocol_ = Protocol::resp2;
};

}  // namespace shmctl::commands
