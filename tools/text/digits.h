#pragma once

// Numbers and IDs as programs write and read them.

#include <shmstream/id.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>

#include "tools/text/buffer.h"

namespace shmctl {

/// In any 64-bit number, its sign included.
inline constexpr std::size_t most_digits = 20;
inline constexpr std::size_t longest_id = 2 * most_digits + 1;

/// Nothing unless all of `text` is a number that fits.
template <class Number>
std::optional<Number> try_number(std::string_view text, int base = 10) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

/// Returns the end of what it wrote into room for `most_digits`.
inline char* write_number(char* out, std::integral auto value) {
  return std::to_chars(out, out + most_digits, +value).ptr;
}

/// The same for what Id::str() returns, into room for `longest_id`.
inline char* write_id(char* out, shmstream::Id id) {
  // Neighbouring IDs mostly share their millisecond, which is the long part.
  thread_local struct {
    std::uint64_t ms = 0;
    std::array<char, most_digits> digits{'0'};
    std::ptrdiff_t size = 1;
  } last;
  if (id.ms != last.ms) {
    last.ms = id.ms;
    last.size = write_number(last.digits.data(), id.ms) - last.digits.data();
  }
  std::memcpy(out, last.digits.data(), most_digits);
  out[last.size] = '-';
  return write_number(out + last.size + 1, id.seq);
}

inline void append_id(Buffer& out, shmstream::Id id) {
  out.append(longest_id, [id](char* start) { return write_id(start, id); });
}

}  // namespace shmctl
