#include "tools/gateway/request_parser.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace shmctl::gateway {
namespace {

constexpr std::string_view line_end = "\r\n";

[[noreturn]] void refuse_size(std::size_t limit) {
  throw ProtocolError(fmt::format("the request passes the limit of {} bytes", limit));
}

std::optional<std::int64_t> take_any_header(std::string_view input, std::size_t& at,
                                            const char* error) {
  constexpr std::size_t longest = 24;
  const std::string_view header = input.substr(at + 1, longest);
  std::int64_t value = 0;
  const auto [end, failure] = std::from_chars(header.data(), header.data() + header.size(), value);
  const std::string_view rest{end, header.data() + header.size()};
  if (failure == std::errc{} && rest.starts_with(line_end)) {
    at += 1 + header.size() - rest.size() + line_end.size();
    return value;
  }
  const bool unfinished =
      failure == std::errc{} ? line_end.starts_with(rest) : header.empty() || header == "-";
  if (!unfinished || header.size() == longest) throw ProtocolError(error);
  return std::nullopt;
}

/// Reads the number in the header at `at`, such as "$5\r\n", and moves past it. Nothing if the
/// header is not whole yet.
inline std::optional<std::int64_t> take_header(std::string_view input, std::size_t& at,
                                               const char* error) {
  // Nearly all have a few digits and are whole.
  constexpr std::size_t few = 6;
  if (input.size() - at > few + line_end.size()) {
    std::int64_t value = 0;
    std::size_t end = at + 1;
    for (; end <= at + few && input[end] >= '0' && input[end] <= '9'; ++end)
      value = 10 * value + (input[end] - '0');
    if (end != at + 1 && input[end] == '\r' && input[end + 1] == '\n') {
      at = end + line_end.size();
      return value;
    }
  }
  return take_any_header(input, at, error);
}

/// The same for a whole bulk string.
inline std::optional<std::string_view> take_string(std::string_view input, std::size_t& at,
                                                   std::size_t limit) {
  constexpr const char* bad_length = "invalid bulk length";
  if (at == input.size()) return std::nullopt;
  if (input[at] != '$') throw ProtocolError(fmt::format("expected '$', got '{}'", input[at]));
  std::size_t start = at;
  const auto length = take_header(input, start, bad_length);
  if (!length) return std::nullopt;
  if (*length < 0) throw ProtocolError(bad_length);
  const std::size_t end = start + static_cast<std::size_t>(*length) + line_end.size();
  if (end > limit) refuse_size(limit);
  if (end > input.size()) return std::nullopt;
  if (input[end - 2] != '\r' || input[end - 1] != '\n') {
    throw ProtocolError("a bulk string is longer than its stated length");
  }
  at = end;
  return input.substr(start, *length);
}

}  // namespace

std::optional<Request> RequestParser::parse(std::string_view input, std::size_t limit) {
  if (input.empty()) return std::nullopt;
  return input[0] == '*' ? parse_array(input, limit) : parse_inline(input, limit);
}

std::optional<Request> RequestParser::parse_array(std::string_view input, std::size_t limit) {
  constexpr const char* bad_count = "invalid multibulk length";
  constexpr std::size_t shortest_string = 6;
  // The input may move between calls. So a request that comes in parts is only checked as it
  // comes, and its strings are collected once it is whole.
  for (; strings_left_ > 0; --strings_left_) {
    if (!take_string(input, checked_, limit)) return std::nullopt;
  }
  checked_ = 0;

  std::size_t at = 0;
  const auto count = take_header(input, at, bad_count);
  if (!count) return std::nullopt;
  if (std::cmp_greater(*count, limit / shortest_string)) throw ProtocolError(bad_count);
  args_.clear();
  for (std::int64_t left = *count; left > 0; --left) {
    const auto string = take_string(input, at, limit);
    if (!string) {
      checked_ = at;
      strings_left_ = left;
      return std::nullopt;
    }
    args_.push_back(*string);
  }
  return Request{args_, at};
}

std::optional<Request> RequestParser::parse_inline(std::string_view input, std::size_t limit) {
  const std::size_t longest = std::min(limit, max_line);
  const std::size_t end = input.substr(0, longest).find('\n', std::exchange(checked_, 0));
  if (end == std::string_view::npos) {
    if (input.size() >= longest) throw ProtocolError("too big inline request");
    checked_ = input.size();
    return std::nullopt;
  }
  const auto words = splitter_.split(input.substr(0, end));
  if (!words) throw ProtocolError("unbalanced quotes in request");
  // A web page can make a browser post to loopback, with commands for a body.
  if (!words->empty() &&
      (commands::is(words->front(), "post") || commands::is(words->front(), "host:"))) {
    throw ProtocolError("this is not an HTTP server");
  }
  return Request{*words, end + 1};
}

}  // namespace shmctl::gateway
