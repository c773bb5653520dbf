#include "tools/text/json.h"

#include <fmt/core.h>
#include <modp_b64.h>

#include <boost/locale/utf.hpp>
#include <cstdint>

#include "tools/text/escape.h"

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

void append_escape(Buffer& out, std::uint32_t code) {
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
bool append_escaped(Buffer& out, std::string_view bytes) {
  namespace utf = boost::locale::utf;
  const char* const end = bytes.data() + bytes.size();
  const char* unwritten = bytes.data();
  for (const char* next = unwritten; next != end;) {
    const char* const start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == 0 || code == utf::illegal || code == utf::incomplete) return false;
    if (!is_harmless(code) || code == '"' || code == '\\') {
      out += {unwritten, start};
      append_escape(out, code);
      unwritten = next;
    }
  }
  out += {unwritten, end};
  return true;
}

}  // namespace

bool append_text_json(Buffer& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out += '"';
  if (is_bare(bytes)) {
    out += bytes;
  } else if (!append_escaped(out, bytes)) {
    out.truncate(start);
    return false;
  }
  out += '"';
  return true;
}

void append_bytes_json(Buffer& out, std::string_view bytes) {
  if (append_text_json(out, bytes)) return;
  out += R"({"base64":")";
  out += modp::b64_encode(bytes.data(), bytes.size());
  out += "\"}";
}

Json::Json(std::string_view bytes) {
  Buffer json;
  append_bytes_json(json, bytes);
  text_ = json.view();
}

Json& Json::set(std::string_view name, const Json& value) {
  insert(Json(name).text_ + ':' + value.text_);
  return *this;
}

void Json::insert(std::string_view element) {
  const char closing = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_ += element;
  text_ += closing;
}

}  // namespace shmctl
