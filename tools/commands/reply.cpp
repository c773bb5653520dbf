#include "tools/commands/reply.h"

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
  buffer_ += Header{'=', format.size() + lines.size()}.text();
  buffer_.append(format).append(lines).append("\r\n");
}

void Reply::id(shmstream::Id id) {
  constexpr std::size_t digits = 20;
  std::array<char, 2 * digits + 1> text{};
  char* end = std::to_chars(text.data(), text.data() + digits, id.ms).ptr;
  *end++ = '-';
  end = std::to_chars(end, end + digits, id.seq).ptr;
  string({text.data(), end});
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
