#pragma once

#include <termios.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmctl {

struct StyledLine {
  enum class Style : std::uint8_t { plain, heading, problem, warning };

  std::string text;
  Style style = Style::plain;
};

/// The whole terminal as a scrolling view under a title, for as long as this lives.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Writes nothing if the picture is the same.
  void draw(std::string_view title, const std::vector<StyledLine>& lines);

  /// Waits for keys, and scrolls as they say. False once the user has quit.
  bool take_keys(std::chrono::milliseconds timeout);

 private:
  /// Nothing if standard input is not a terminal: there are then no keys.
  std::optional<termios> saved_mode_;
  bool coloured_;
  std::ptrdiff_t first_line_ = 0;
  std::ptrdiff_t page_ = 1;
  std::string picture_;
};

}  // namespace shmctl
