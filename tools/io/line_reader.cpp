#include "tools/io/line_reader.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "tools/io/descriptors.h"
#include "tools/io/stop.h"
#include "tools/text/units.h"

namespace shmctl {

LineReader::LineReader(int fd, const LineOptions& options)
    : fd_(fd), options_(options), buffer_(2 * options.read_size) {}

std::span<const std::string_view> LineReader::read() {
  first_line_number_ += lines_.size();
  lines_.clear();
  while (true) {
    split();
    if (!lines_.empty()) break;
    // The lines before an overlong one were returned by the last call.
    if (scanned_ - begin_ > options_.max_line) {
      throw std::runtime_error(fmt::format("line {} is longer than the limit of {}",
                                           first_line_number_, format_size(options_.max_line)));
    }
    if (ended_ || !wait_readable(fd_)) break;
    fill();
  }
  return lines_;
}

bool LineReader::drained() const {
  int waiting = 0;
  return ended_ || (begin_ == end_ && ioctl(fd_, FIONREAD, &waiting) == 0 && waiting == 0);
}

void LineReader::fill() {
  if (begin_ != 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    scanned_ -= begin_;
    begin_ = 0;
  }
  if (buffer_.size() - end_ < options_.read_size) buffer_.resize(end_ + options_.read_size);
  const ssize_t count = ::read(fd_, buffer_.data() + end_, options_.read_size);
  if (count < 0) {
    if (errno == EINTR || errno == EAGAIN) return;
    throw std::system_error(errno, std::generic_category(), "cannot read the input");
  }
  if (count == usual_pipe_size) widen_pipe(fd_);
  ended_ = count == 0;
  end_ += static_cast<std::size_t>(count);
  bytes_read_ += static_cast<std::uint64_t>(count);
}

void LineReader::split() {
  const std::string_view filled{buffer_.data(), end_};
  while (begin_ < end_) {
    scanned_ = std::min(filled.find('\n', scanned_), end_);
    if (scanned_ - begin_ > options_.max_line || (scanned_ == end_ && !ended_)) return;
    add_line(scanned_);
    begin_ = scanned_ = std::min(scanned_ + 1, end_);
  }
}

void LineReader::add_line(std::size_t end) {
  std::string_view line{buffer_.data() + begin_, end - begin_};
  if (first_line_number_ == 1 && lines_.empty()) {
    const bool marked = line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF");
    if (marked && line.find('\0') != std::string_view::npos) {
      throw std::runtime_error("the input is UTF-16: convert it with `iconv -f UTF-16 -t UTF-8`");
    }
    if (options_.text && line.starts_with(byte_order_mark)) {
      line.remove_prefix(byte_order_mark.size());
    }
  }
  if (options_.text && line.ends_with('\r')) line.remove_suffix(1);
  lines_.push_back(line);
}

}  // namespace shmctl
