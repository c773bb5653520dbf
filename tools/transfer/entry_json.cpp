#include "tools/transfer/entry_json.h"

#include <fmt/core.h>
#include <modp_b64.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <utility>

#include "tools/text/units.h"

namespace shmctl {
namespace {

/// Printable ASCII that JSON takes as it is. It has no early exit, so that it is vectorised.
bool is_bare(std::string_view bytes) {
  std::uint8_t special = 0;
  for (const char byte : bytes) {
    special |= static_cast<std::uint8_t>(static_cast<std::uint8_t>(byte - ' ') > '~' - ' ');
    special |= static_cast<std::uint8_t>(byte == '"');
    special |= static_cast<std::uint8_t>(byte == '\\');
  }
  return special == 0;
}

/// JSON's own list, and what a terminal would act on: C1 controls and changes of direction.
bool needs_escape(std::uint32_t code) {
  if (code < 0xA0) return code < ' ' || code > '~' || code == '"' || code == '\\';
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0x200E || code == 0x200F || code == 0x061C;
}

void append_escape(std::string& out, std::uint32_t code) {
  constexpr std::u32string_view codes = U"\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  if (const std::size_t index = codes.find(code); index != std::u32string_view::npos) {
    out += '\\';
    out += letters[index];
  } else {
    out += fmt::format("\\u{:04x}", code);
  }
}

/// False, with `out` left half written, unless the bytes are UTF-8 with no NUL.
bool append_escaped(std::string& out, std::string_view bytes) {
  namespace utf = boost::locale::utf;
  const char* const end = bytes.data() + bytes.size();
  const char* unwritten = bytes.data();
  for (const char* next = unwritten; next != end;) {
    const char* const start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == 0 || code == utf::illegal || code == utf::incomplete) return false;
    if (needs_escape(code)) {
      out.append(unwritten, start - unwritten);
      append_escape(out, code);
      unwritten = next;
    }
  }
  out.append(unwritten, end - unwritten);
  return true;
}

/// Appends a JSON string, or nothing if the bytes are not text.
bool append_text(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out += '"';
  if (is_bare(bytes)) {
    out += bytes;
  } else if (!append_escaped(out, bytes)) {
    out.resize(start);
    return false;
  }
  out += '"';
  return true;
}

/// False, with `out` left half written, if a name is repeated or is not text.
bool append_field_object(std::string& out, const shmstream::Entry& entry) {
  boost::container::small_vector<std::string_view, 32> names;
  out += '{';
  for (const auto& [name, value] : entry) {
    if (!names.empty()) out += ',';
    names.push_back(name);
    if (!append_text(out, name)) return false;
    out += ':';
    append_bytes_json(out, value);
  }
  out += '}';
  // Lengths settle most comparisons without a look at the bytes.
  std::sort(names.begin(), names.end(), [](std::string_view left, std::string_view right) {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  });
  return std::adjacent_find(names.begin(), names.end()) == names.end();
}

void append_field_pairs(std::string& out, const shmstream::Entry& entry) {
  char before = '[';
  for (const auto& [name, value] : entry) {
    out += std::exchange(before, ',');
    out += '[';
    append_bytes_json(out, name);
    out += ',';
    append_bytes_json(out, value);
    out += ']';
  }
  out += ']';
}

}  // namespace

void append_bytes_json(std::string& out, std::string_view bytes) {
  if (append_text(out, bytes)) return;
  out += R"({"base64":")";
  out += modp::b64_encode(bytes.data(), bytes.size());
  out += "\"}";
}

void append_entry_json(std::string& out, const shmstream::Entry& entry, bool deliveries) {
  out += R"({"id":")";
  append_id(out, entry.id());
  out += R"(","fields":)";
  const std::size_t fields_start = out.size();
  if (entry.deleted()) {
    out += "null";
  } else if (!append_field_object(out, entry)) {
    out.resize(fields_start);
    append_field_pairs(out, entry);
  }
  if (deliveries) {
    out += R"(,"deliveries":)";
    out += std::to_string(entry.deliveries());
  }
  out += "}\n";
}

}  // namespace shmctl
