#pragma once

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <stdexcept>
#include <string_view>

#include "tools/text/buffer.h"

namespace shmctl {

/// shmctl ignores these: a closed pipe or a limit on file sizes must unwind, and so flush streams.
inline constexpr std::array failed_write_signals{SIGPIPE, SIGXFSZ};

/// Nobody takes the output any more: the pipe closed, or it stayed full after a stop was requested.
/// shmctl unwinds, which flushes its streams, and ends without a message.
class OutputClosed : public std::runtime_error {
 public:
  OutputClosed() : std::runtime_error("the output was closed") {}
};

/// Buffered writes to a descriptor that it does not own. Call flush() at the end: the destructor
/// could not report a failure, so it writes nothing.
class Output {
 public:
  explicit Output(int fd = STDOUT_FILENO);

  /// Whether users' bytes need escaping.
  [[nodiscard]] bool terminal() const { return terminal_; }

  void write(std::string_view bytes) {
    buffer_ += bytes;
    flush_if_large();
  }
  void line(std::string_view bytes) {
    buffer_ += bytes;
    buffer_ += '\n';
    flush_if_large();
  }

  /// For formatting in place: append to it, then call flush_if_large().
  [[nodiscard]] Buffer& buffer() { return buffer_; }
  void flush_if_large() {
    if (buffer_.size() >= large) flush_large();
  }

  /// Throws OutputClosed, or std::system_error for a full disk and the like.
  void flush();
  /// Throws OutputClosed if the reader has gone. For a writer with nothing to write.
  void check_open() const;

 private:
  static constexpr std::size_t large = std::size_t{64} << 10U;

  void flush_large();

  int fd_;
  bool terminal_;
  bool widened_ = false;
  Buffer buffer_;
};

/// Writes at once. It throws as Output::flush() does.
void print(std::string_view bytes, int fd = STDOUT_FILENO);

/// Writes one line for the user to standard error, escaped.
void note(std::string_view message);

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

/// The default for a descriptor that is no terminal, or one that does not know its size.
TerminalSize terminal_size(int fd);

/// The columns that a line of standard output may take. Only a terminal limits them.
std::size_t output_width();

}  // namespace shmctl
