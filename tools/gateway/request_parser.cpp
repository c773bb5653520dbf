#include "tools/gateway/request_parser.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <utility>

namespace shmctl::gateway {
namespace {

constexpr const char* bad_count = "invalid multibulk length";
constexpr const char* bad_length = "invalid bulk length";

[[noreturn, gnu::cold]] void refuse(const char* why) { throw ProtocolError(why); }

[[noreturn, gnu::cold]] void refuse_type(char type) {
  throw ProtocolError(fmt::format("expected '$', got '{}'", type));
}

[[noreturn, gnu::cold]] void refuse_size(std::size_t limit) {
  throw ProtocolError(fmt::format("the request passes the limit of {} bytes", limit));
}

/// Walks an array of bulk strings. A step that returns false has met the end of the input.
class Scanner {
 public:
  Scanner(std::string_view input, std::size_t at, std::size_t limit)
      : input_(input), at_(at), limit_(limit) {}

  [[nodiscard]] std::size_t position() const { return at_; }

  /// Takes a header such as "*3\r\n". As in Redis, a negative count means none.
  bool take_count(std::uint64_t& count) {
    constexpr std::size_t shortest_string = 6;
    const bool negative = input_.substr(++at_).starts_with('-');
    if (negative) ++at_;
    if (!take_number(count, bad_count)) return false;
    if (negative) count = 0;
    if (count > limit_ / shortest_string) refuse(bad_count);
    return true;
  }

  [[gnu::always_inline]] bool take_string(std::string_view& string) {
    if (at_ == input_.size()) return false;
    if (input_[at_] != '$') refuse_type(input_[at_]);
    ++at_;
    std::uint64_t length = 0;
    if (!take_number(length, bad_length)) return false;
    const std::uint64_t end = at_ + length + 2;
    if (end > limit_) refuse_size(limit_);
    if (end > input_.size()) return false;
    if (!is_line_end(end - 2)) refuse("a bulk string is longer than its stated length");
    string = {input_.data() + at_, length};
    at_ = end;
    return true;
  }

 private:
  [[nodiscard]] bool is_line_end(std::size_t at) const {
    return std::memcmp(input_.data() + at, "\r\n", 2) == 0;
  }

  /// Takes digits and the end of their line.
  [[gnu::always_inline]] bool take_number(std::uint64_t& number, const char* error) {
    constexpr std::size_t longest = std::numeric_limits<std::uint64_t>::digits10;
    const std::size_t start = at_;
    for (number = 0; at_ < input_.size() && input_[at_] >= '0' && input_[at_] <= '9'; ++at_) {
      number = 10 * number + (input_[at_] - '0');
    }
    if (at_ - start > longest) refuse(error);
    if (at_ == input_.size()) return false;
    if (at_ == start || input_[at_] != '\r') refuse(error);
    if (at_ + 1 == input_.size()) return false;
    if (input_[at_ + 1] != '\n') refuse(error);
    at_ += 2;
    return true;
  }

  std::string_view input_;
  std::size_t at_;
  std::size_t limit_;
};

}  // namespace

std::optional<Request> RequestParser::parse(std::string_view input, std::size_t limit) {
  if (input.empty()) return std::nullopt;
  return input[0] == '*' ? parse_array(input, limit) : parse_inline(input, limit);
}

std::optional<Request> RequestParser::parse_array(std::string_view input, std::size_t limit) {
  // The input may move between calls. So a request that comes in parts is only checked as it
  // comes, and its strings are collected once it is whole.
  std::string_view string;
  for (Scanner rest{input, checked_, limit}; strings_left_ > 0; --strings_left_) {
    if (!rest.take_string(string)) return std::nullopt;
    checked_ = rest.position();
  }
  checked_ = 0;

  Scanner scanner{input, 0, limit};
  std::uint64_t left = 0;
  if (!scanner.take_count(left)) return std::nullopt;
  for (args_.clear(); left > 0; --left) {
    const std::size_t start = scanner.position();
    if (!scanner.take_string(string)) {
      checked_ = start;
      strings_left_ = left;
      return std::nullopt;
    }
    args_.emplace_back(string.data(), string.size());
  }
  return Request{args_, scanner.position()};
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
