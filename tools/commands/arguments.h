#pragma once

// A command's words, read by Redis's rules and refused with Redis's messages.

#include <shmstream/group.h>
#include <shmstream/id.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shmctl::commands {

using shmstream::Id;
using shmstream::Millis;

/// The command's name and then its arguments.
using Args = std::span<const std::string_view>;

/// An error reply. Its text starts with a code, such as ERR.
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail(std::string_view message);
[[noreturn]] void fail_syntax();
[[noreturn]] void fail_arity(std::string_view command);
/// For a bad option of the subcommand in `args`.
[[noreturn]] void fail_subcommand(Args args);

/// Enough of a user's word to name it in a message.
std::string_view excerpt(std::string_view word);

constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
std::string to_upper(std::string_view word);

/// Whether `word`, in any letter case, is the lower-case `keyword`.
[[gnu::always_inline]] constexpr bool is(std::string_view word, std::string_view keyword) {
  if (word.size() != keyword.size()) return false;
  for (std::size_t i = 0; i < keyword.size(); ++i) {
    if (to_lower(word[i]) != keyword[i]) return false;
  }
  return true;
}

/// Only the canonical form: no plus sign, space or leading zero.
std::optional<std::int64_t> try_integer(std::string_view word);
std::int64_t parse_integer(std::string_view word,
                           std::string_view error = "ERR value is not an integer or out of range");
/// From 1 to `most`.
std::size_t parse_count_up_to(std::string_view word, std::size_t most, std::string_view error);
/// The parts of an ID and SCAN's cursor may have a plus sign, leading spaces and zeros.
std::optional<std::uint64_t> try_unsigned(std::string_view word);

std::optional<Id> try_id(std::string_view word, std::uint64_t missing_seq = 0);
Id parse_id(std::string_view word, std::uint64_t missing_seq = 0);
std::vector<Id> parse_ids(Args words);
/// An ID, `-` or `+`.
Id parse_bound(std::string_view word, std::uint64_t missing_seq = 0);
/// The first and the last ID in a range, whose bounds `(` makes exclusive.
Id parse_range_start(std::string_view word);
Id parse_range_end(std::string_view word);

std::optional<shmstream::RefPolicy> try_policy(std::string_view word);

/// What XDELEX and XACKDEL end with: `[POLICY] IDS n id...`, in either order.
struct DeleteOptions {
  shmstream::RefPolicy policy = shmstream::RefPolicy::keep;
  Args ids;
};
DeleteOptions parse_delete_options(Args words);

}  // namespace shmctl::commands
