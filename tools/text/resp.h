#pragma once

// The pieces of Redis's wire format that requests and replies share. hiredis writes no replies, and
// allocates for each request.

#include <shmstream/id.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>

#include "tools/text/buffer.h"
#include "tools/text/digits.h"

namespace shmctl::resp {

inline constexpr std::size_t longest_header = most_digits + 3;

inline char* end_line(char* out) {
  out[0] = '\r';
  out[1] = '\n';
  return out + 2;
}

/// Writes a line such as "*3\r\n" into room for `longest_header`, and returns its end.
inline char* write_header(char* out, char type, std::integral auto value) {
  *out = type;
  return end_line(write_number(out + 1, value));
}

inline void append_header(Buffer& out, char type, std::integral auto value) {
  out.append(longest_header, [=](char* start) { return write_header(start, type, value); });
}

inline void append_string(Buffer& out, std::string_view bytes) {
  out.append(longest_header + bytes.size() + 2, [bytes](char* start) {
    return end_line(std::ranges::copy(bytes, write_header(start, '$', bytes.size())).out);
  });
}

inline void append_string(Buffer& out, shmstream::Id id) {
  std::array<char, longest_id> text;
  append_string(out, {text.data(), write_id(text.data(), id)});
}

}  // namespace shmctl::resp
