#include "tools/text/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <clocale>
#include <cwchar>

namespace shmctl {
namespace {

namespace utf = boost::locale::utf;

struct Character {
  std::string_view bytes;
  /// utf::illegal for one byte that starts no valid character.
  utf::code_point code;
};

Character take_character(std::string_view& text) {
  const char* next = text.data();
  utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) {
    code = utf::illegal;
    next = text.data() + 1;
  }
  const Character character{{text.data(), next}, code};
  text.remove_prefix(character.bytes.size());
  return character;
}

/// Each character in `special` gets a backslash before it.
std::string escape_with(std::string_view bytes, std::string_view special) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const Character character = take_character(bytes);
    if (is_harmless(character.code)) {
      if (special.find(character.bytes.front()) != std::string_view::npos) out += '\\';
      out += character.bytes;
    } else if (character.code == '\n') {
      out += "\\n";
    } else if (character.code == '\r') {
      out += "\\r";
    } else if (character.code == '\t') {
      out += "\\t";
    } else {
      for (const char byte : character.bytes) {
        out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
  }
  return out;
}

std::size_t columns_of(const Character& character) {
  if (character.bytes.size() == 1) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(character.code));
  uselocale(before);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

bool is_harmless(std::uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders = code == 0x061C || code == 0x200E || code == 0x200F ||
                        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return !control && !reorders && code != utf::illegal;
}

std::string escaped(std::string_view bytes) { return escape_with(bytes, ""); }

std::string escaped_exactly(std::string_view bytes) { return escape_with(bytes, "\\"); }

std::string double_quoted(std::string_view bytes) {
  return '"' + escape_with(bytes, R"(\")") + '"';
}

std::string shell_word(std::string_view bytes) {
  const auto bare = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view{"_-+.,:/@%="}.find(c) != std::string_view::npos;
  };
  if (!bytes.empty() && std::ranges::all_of(bytes, bare)) return std::string{bytes};
  if (bytes.find('\'') == std::string_view::npos && escaped(bytes) == bytes) {
    return fmt::format("'{}'", bytes);
  }
  return fmt::format("$'{}'", escape_with(bytes, "\\'"));
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += columns_of(take_character(text));
  return width;
}

std::string clipped(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string{text};
  if (width == 0) return {};
  std::string out;
  for (std::size_t used = 1;;) {
    const Character character = take_character(text);
    used += columns_of(character);
    if (used > width) return out + "…";
    out += character.bytes;
  }
}

std::string abridged(std::string_view text, std::size_t width) {
  std::size_t left = display_width(text);
  if (left <= width) return std::string{text};
  const std::string start = clipped(text, (width + 1) / 2);
  const std::size_t room = width - display_width(start);
  while (left > room) left -= columns_of(take_character(text));
  return start + std::string{text};
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const std::size_t used = display_width(lines.back());
    if (used != 0 && used + 1 + display_width(word) > width) {
      lines.emplace_back();
    } else if (used != 0) {
      lines.back() += ' ';
    }
    lines.back() += word;
  }
  return lines;
}

}  // namespace shmctl
