#include "tools/shmctl/top/screen.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "tools/io/output.h"
#include "tools/io/stop.h"
#include "tools/text/escape.h"

namespace shmctl {
namespace {

// The alternate screen, with no cursor and no wrapping of lines.
constexpr const char* enter_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr const char* leave_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

std::string_view graphic_rendition(StyledLine::Style style, bool coloured) {
  using Style = StyledLine::Style;
  if (style == Style::plain) return "0";
  if (style == Style::heading || !coloured) return "1";
  return style == Style::problem ? "1;31" : "33";
}

}  // namespace

Screen::Screen() : coloured_(secure_getenv("NO_COLOR") == nullptr) {
  print(enter_screen);
  termios mode{};
  if (tcgetattr(STDIN_FILENO, &mode) != 0) return;
  saved_mode_ = mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  mode.c_cc[VMIN] = 1;
  // These two keys would leave the terminal in this mode.
  mode.c_cc[VSUSP] = _POSIX_VDISABLE;
  mode.c_cc[VQUIT] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

Screen::~Screen() {
  if (saved_mode_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_mode_);
  static_cast<void>(std::fputs(leave_screen, stdout));
  static_cast<void>(std::fflush(stdout));
}

void Screen::draw(std::string_view title, const std::vector<StyledLine>& lines) {
  const TerminalSize size = terminal_size(STDOUT_FILENO);
  const std::ptrdiff_t total = std::ssize(lines);
  page_ = static_cast<std::ptrdiff_t>(size.rows) - 1;
  first_line_ =
      std::clamp<std::ptrdiff_t>(first_line_, 0, std::max<std::ptrdiff_t>(total - page_, 0));
  const std::ptrdiff_t end = std::min(first_line_ + page_, total);

  const std::string keys =
      total > page_ ? fmt::format(" {}-{} of {}  j/k scroll  q quit", first_line_ + 1, end, total)
                    : " q quit";
  const std::size_t room = size.columns - std::min(size.columns, keys.size());
  const std::string left = clipped(escaped(title), room);
  std::string picture = fmt::format("\x1b[H\x1b[7m{}{}{}\x1b[0m", left,
                                    std::string(room - display_width(left), ' '), keys);
  for (std::ptrdiff_t row = 0; row < page_; ++row) {
    picture += fmt::format("\x1b[{};1H\x1b[K", row + 2);
    if (first_line_ + row >= end) continue;
    const StyledLine& line = lines[static_cast<std::size_t>(first_line_ + row)];
    picture +=
        fmt::format("\x1b[{}m{}\x1b[0m", graphic_rendition(line.style, coloured_), line.text);
  }
  if (picture != picture_) print(picture);
  picture_ = std::move(picture);
}

bool Screen::take_keys(std::chrono::milliseconds timeout) {
  if (!wait_readable(saved_mode_ ? STDIN_FILENO : -1, timeout)) return !stop_requested();
  std::array<char, 64> keys{};
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  if (count <= 0) return false;
  // The arrow and page keys send sequences that hold A, B, 5 and 6.
  for (const char key : std::string_view{keys.data(), static_cast<std::size_t>(count)}) {
    if (key == 'q' || key == 'Q') return false;
    if (key == 'j' || key == 'B') ++first_line_;
    if (key == 'k' || key == 'A') --first_line_;
    if (key == ' ' || key == '6') first_line_ += page_;
    if (key == 'b' || key == '5') first_line_ -= page_;
  }
  return true;
}

}  // namespace shmctl
