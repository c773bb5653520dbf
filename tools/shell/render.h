#pragma once

#include <cstdint>
#include <string_view>

#include "tools/text/buffer.h"

namespace shmctl::shell {

enum class Format : std::uint8_t {
  terminal,  ///< redis-cli's at a terminal: numbered, typed and quoted.
  raw,       ///< redis-cli's in a pipe: each value's bytes on a line.
  json,      ///< One line. An error is {"error": text}; bytes that are not UTF-8, {"base64": text}.
};

/// Appends to `out` the text of `reply`, which is one whole reply as Reply wrote it.
void render(std::string_view reply, Format format, Buffer& out);

}  // namespace shmctl::shell
