#pragma once

#include <shmstream/limits.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shmctl {

struct LineOptions {
  /// A longer line is an error that gives its number.
  std::size_t max_line = shmstream::limits::entry_size;
  /// Drop a leading byte order mark, and a carriage return at the end of a line.
  bool text = true;
  /// The most to read at once. This hides the system call, and stays in the cache.
  std::size_t read_size = std::size_t{128} << 10U;
};

/// Splits a descriptor that it does not own into lines, many for each system call, and never holds
/// a whole line back. The last line needs no newline. UTF-16 input is an error.
///
///     for (auto lines = reader.read(); !lines.empty(); lines = reader.read()) ...
class LineReader {
 public:
  explicit LineReader(int fd, const LineOptions& options = {});

  /// Waits for a line, then returns all that have come, without their newlines. The views last
  /// until the next call. Empty at the end of the input, or once a stop is requested.
  std::span<const std::string_view> read();

  /// The number, from 1, of the first line that the last read() returned.
  [[nodiscard]] std::uint64_t first_line_number() const { return first_line_number_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  /// Whether the input ended, as opposed to a stop.
  [[nodiscard]] bool ended() const { return ended_; }
  /// Whether every byte that has come so far was returned. After a stop it tells if any is lost.
  [[nodiscard]] bool drained() const;

 private:
  void fill();
  void split();
  void add_line(std::size_t end);

  int fd_;
  LineOptions options_;
  /// [begin_, end_) is not yet returned, and [begin_, scanned_) has no newline.
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t scanned_ = 0;
  std::size_t end_ = 0;
  std::vector<std::string_view> lines_;
  std::uint64_t first_line_number_ = 1;
  std::uint64_t bytes_read_ = 0;
  bool ended_ = false;
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace shmctl
