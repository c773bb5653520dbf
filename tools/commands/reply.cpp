#include "tools/commands/reply.h"

#include <array>

namespace shmctl::commands {

void Reply::line(char type, std::string_view text) {
  buffer_ += type;
  // A line break from a user's word would pass for the start of the next reply.
  for (const char c : text) buffer_ += c == '\r' || c == '\n' ? ' ' : c;
  buffer_ += "\r\n";
}

void Reply::text(std::string_view lines) {
  if (protocol_ == Protocol::resp2) return string(lines);
  constexpr std::string_view format = "txt:";
  resp::append_header(buffer_, '=', format.size() + lines.size());
  for (const std::string_view part : {format, lines, {"\r\n"}}) buffer_ += part;
}

void Reply::enclose(std::size_t start, Aggregate kind, std::size_t size) {
  // RESP2 has no maps, and lists their keys and values in turn.
  const bool map = kind == Aggregate::map;
  const bool flat = protocol_ == Protocol::resp2;
  std::array<char, resp::longest_header> header;
  buffer_.insert(start, {header.data(), resp::write_header(header.data(), map && !flat ? '%' : '*',
                                                           map && flat ? 2 * size : size)});
}

void Reply::fields(const shmstream::Entry& entry) {
  if (entry.deleted()) return nil_array();
  array(2 * entry.size());
  for (const auto& [name, value] : entry) {
    string(name);
    string(value);
  }
}

}  // namespace shmctl::commands
