#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "tools/commands/words.h"

namespace shmctl::gateway {

/// The client's bytes make no sense, so where its next request starts is unknown.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Request {
  /// Empty for a blank line. They last until the input moves, or the next parse.
  commands::Args args;
  /// How many bytes of the input it took.
  std::size_t size;
};

/// Finds requests in a client's bytes: arrays of bulk strings, and inline commands.
///
/// hiredis's reader, made for replies, copies each string and knows no limit and no inline command.
class RequestParser {
 public:
  /// The longest inline command.
  static constexpr std::size_t max_line = std::size_t{64} << 10U;

  /// The request at the start of `input`. If that is not whole yet, it returns nothing, and the
  /// next call must pass the same bytes and more; the work stays linear in their number. Throws
  /// ProtocolError, also as soon as the request is known to be longer than `limit`.
  std::optional<Request> parse(std::string_view input, std::size_t limit);

 private:
  std::optional<Request> parse_array(std::string_view input, std::size_t limit);
  std::optional<Request> parse_inline(std::string_view input, std::size_t limit);

  /// Of an unfinished request: the bytes that were checked, and the strings still to come.
  std::size_t checked_ = 0;
  std::uint64_t strings_left_ = 0;
  std::vector<std::string_view> args_;
  commands::WordSplitter splitter_;
};

}  // namespace shmctl::gateway
