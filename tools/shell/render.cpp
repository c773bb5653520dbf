#include "tools/shell/render.h"

#include <fmt/core.h>

#include "tools/commands/words.h"
#include "tools/text/escape.h"
#include "tools/text/json.h"

namespace shmctl::shell {
namespace {

/// A value, or the header of an aggregate.
struct Token {
  enum Type : char {
    status = '+',
    error = '-',
    integer = ':',
    string = '$',
    text = '=',
    nil = '_',
    array = '*',
    map = '%',
  };

  Type type;
  std::string_view bytes{};
  std::size_t size = 0;

  [[nodiscard]] bool aggregate() const { return type == array || type == map; }
};

/// hiredis's reader does not know RESP3, and our own replies need no checks.
Token take_token(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\r'));
  rest.remove_prefix(line.size() + 2);
  Token token{static_cast<Token::Type>(line[0]), line.substr(1)};
  if (!token.aggregate() && token.type != Token::string && token.type != Token::text) return token;
  if (token.bytes == "-1") return {Token::nil};
  token.size = commands::parse_integer(token.bytes);
  if (token.aggregate()) return token;
  token.bytes = rest.substr(0, token.size);
  rest.remove_prefix(token.size + 2);
  if (token.type == Token::text) token.bytes.remove_prefix(std::string_view{"txt:"}.size());
  return token;
}

void render_raw(std::string_view& rest, Buffer& out) {
  const Token token = take_token(rest);
  if (!token.aggregate()) {
    out += token.bytes;
    if (token.type == Token::error) out += '\n';
    return;
  }
  for (std::size_t i = 0; i < token.size; ++i) {
    if (i != 0) out += '\n';
    if (token.type == Token::map) {
      render_raw(rest, out);
      out += ' ';
    }
    render_raw(rest, out);
  }
}

void render_json(std::string_view& rest, Buffer& out) {
  const Token token = take_token(rest);
  if (token.aggregate()) {
    const bool map = token.type == Token::map;
    out += map ? '{' : '[';
    for (std::size_t i = 0; i < token.size; ++i) {
      if (i != 0) out += ',';
      if (map) {
        append_bytes_json(out, escaped(take_token(rest).bytes));  // Always a string.
        out += ':';
      }
      render_json(rest, out);
    }
    out += map ? '}' : ']';
  } else if (token.type == Token::error) {
    out += R"({"error":)";
    append_bytes_json(out, escaped(token.bytes));
    out += '}';
  } else if (token.type == Token::nil) {
    out += "null";
  } else if (token.type == Token::integer) {
    out += token.bytes;
  } else {
    append_bytes_json(out, token.bytes);
  }
}

/// A value that takes one line at a terminal.
std::string terminal_value(const Token& token) {
  switch (token.type) {
    case Token::status:
      return escaped(token.bytes);
    case Token::error:
      return "(error) " + escaped(token.bytes);
    case Token::integer:
      return fmt::format("(integer) {}", token.bytes);
    case Token::string:
      return commands::quoted(token.bytes);
    case Token::text:
      return std::string{token.bytes};
    case Token::array:
      return "(empty array)";
    case Token::map:
      return "(empty hash)";
    case Token::nil:
      break;
  }
  return "(nil)";
}

bool takes_several_lines(std::string_view rest) {
  const Token token = take_token(rest);
  if (!token.aggregate() || token.size == 0) return false;
  if (token.type == Token::map) take_token(rest);
  return token.size > 1 || takes_several_lines(rest);
}

/// The first line goes on from where `out` ends. The others start with `indent` spaces.
void render_terminal(std::string_view& rest, std::size_t indent, Buffer& out) {
  const Token token = take_token(rest);
  if (!token.aggregate() || token.size == 0) {
    out += terminal_value(token);
    return;
  }
  const bool map = token.type == Token::map;
  const std::size_t digits = token.bytes.size();
  const std::size_t inner = indent + digits + 2;
  for (std::size_t i = 0; i < token.size; ++i) {
    if (i != 0) out += '\n' + std::string(indent, ' ');
    out += fmt::format("{:>{}}{} ", i + 1, digits, map ? '#' : ')');
    if (map) {
      render_terminal(rest, inner, out);
      out += " => ";
      if (takes_several_lines(rest)) out += '\n' + std::string(inner, ' ');
    }
    render_terminal(rest, inner, out);
  }
}

}  // namespace

void render(std::string_view reply, Format format, Buffer& out) {
  if (format == Format::terminal) render_terminal(reply, 0, out);
  if (format == Format::raw) render_raw(reply, out);
  if (format == Format::json) render_json(reply, out);
  out += '\n';
}

}  // namespace shmctl::shell
