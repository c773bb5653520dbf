#include "tools/text/json.h"

#include <fmt/core.h>
#include <modp_b64.h>

#include <array>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <cstring>

#include "tools/text/escape.h"

namespace shmctl {
namespace {

/// For each byte, whether it is printable ASCII that JSON takes as it is.
constexpr auto bare_bytes = [] {
  std::array<bool, 256> bare{};
  for (char byte = ' '; byte <= '~'; ++byte) bare.at(byte) = byte != '"' && byte != '\\';
  return bare;
}();

/// The same for eight bytes at once. A subtraction borrows into the top bit of a byte that is too
/// small, and an addition carries into that of one that is too large.
bool are_bare(const char* bytes) {
  constexpr std::uint64_t each = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const std::uint64_t flags = word | (word + each) | (word - each * ' ') |
                              ((word ^ each * '"') - each) | ((word ^ each * '\\') - each);
  return (flags & each * 0x80) == 0;
}

const char* skip_bare(const char* next, const char* end) {
  while (end - next >= 8 && are_bare(next)) next += 8;
  while (next != end && bare_bytes[static_cast<unsigned char>(*next)]) ++next;
  return next;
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

}  // namespace

bool append_text_json(Buffer& out, std::string_view bytes) {
  namespace utf = boost::locale::utf;
  const std::size_t size_before = out.size();
  const char* const end = bytes.data() + bytes.size();
  const char* unwritten = bytes.data();
  out += '"';
  for (const char* next = unwritten; (next = skip_bare(next, end)) != end;) {
    const char* const start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == 0 || code == utf::illegal || code == utf::incomplete) {
      out.truncate(size_before);
      return false;
    }
    if (code > '~' && is_harmless(code)) continue;
    out += {unwritten, start};
    append_escape(out, code);
    unwritten = next;
  }
  out += {unwritten, end};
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

Json& Json::merge(const Json& object) {
  if (object.text_ != "{}") insert(object.text_.substr(1, object.text_.size() - 2));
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
