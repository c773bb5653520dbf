#pragma once

// Users' bytes, made safe to show or to paste.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shmctl {

/// False for a character that a terminal acts on: a control, or a change of direction.
bool is_harmless(std::uint32_t code);

/// Valid UTF-8 with nothing in it that a terminal acts on. Printable text stays as it is; control
/// characters, direction overrides and invalid bytes become \n, \r, \t or \xNN. Escaping twice
/// changes nothing more, so a message may be escaped as a whole.
std::string escaped(std::string_view bytes);

/// The same, but backslashes are doubled, so that different bytes never look alike.
std::string escaped_exactly(std::string_view bytes);

/// The same again, in double quotes.
std::string double_quoted(std::string_view bytes);

/// One word for bash that stands for exactly these bytes, and is safe to show.
std::string shell_word(std::string_view bytes);

/// The columns that escaped text takes at a terminal.
std::size_t display_width(std::string_view text);

/// Escaped text cut to `width` columns. A cut ends in an ellipsis.
std::string clipped(std::string_view text, std::size_t width);

/// The same with the cut in the middle, for names: those that begin alike often end differently.
std::string abridged(std::string_view text, std::size_t width);

/// Escaped text broken at spaces into lines of `width` columns. A longer word stays whole.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

}  // namespace shmctl
