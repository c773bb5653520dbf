#include "tools/io/output.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <limits>
#include <system_error>
#include <utility>

#include "tools/io/descriptors.h"
#include "tools/io/stop.h"
#include "tools/text/escape.h"

namespace shmctl {
namespace {

/// After a stop, how long a reader that takes nothing may keep the process alive.
constexpr timespec stalled_reader_grace{1, 0};

/// No signal cuts the wait short.
bool becomes_writable(int fd) {
  pollfd watched{fd, POLLOUT, 0};
  sigset_t all;
  sigfillset(&all);
  return ppoll(&watched, 1, &stalled_reader_grace, &all) != 0;
}

}  // namespace

Output::Output(int fd) : fd_(fd), terminal_(isatty(fd) != 0) {}

void Output::flush() {
  print(buffer_.view(), fd_);
  buffer_.clear();
}

void Output::flush_large() {
  if (!std::exchange(widened_, true)) widen_pipe(fd_);
  flush();
}

void Output::check_open() const {
  pollfd watched{fd_, 0, 0};
  if (poll(&watched, 1, 0) > 0) throw OutputClosed();
}

void print(std::string_view bytes, int fd) {
  while (!bytes.empty()) {
    // A writable pipe takes PIPE_BUF bytes without blocking.
    const bool stopping = stop_requested();
    if (stopping && !becomes_writable(fd)) throw OutputClosed();
    const std::string_view part = stopping ? bytes.substr(0, PIPE_BUF) : bytes;
    const ssize_t written = ::write(fd, part.data(), part.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno == EAGAIN) {
      becomes_writable(fd);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
  }
}

void note(std::string_view message) {
  try {
    print(escaped(message) + '\n', STDERR_FILENO);
  } catch (const std::runtime_error&) {
    // There is nowhere left to say so.
  }
}

TerminalSize terminal_size(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  return {size.ws_col, size.ws_row};
}

std::size_t output_width() {
  return isatty(STDOUT_FILENO) != 0 ? terminal_size(STDOUT_FILENO).columns
                                    : std::numeric_limits<std::size_t>::max();
}

}  // namespace shmctl
