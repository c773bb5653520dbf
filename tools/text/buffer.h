#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace shmctl {

/// Bytes on their way out. It is for text made of many short pieces: each append to a std::string
/// is a call into the standard library, and these are inline.
class Buffer {
 public:
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::size_t capacity() const { return bytes_.capacity(); }

  Buffer& operator+=(std::string_view text) {
    std::ranges::copy(text, extend(text.size()));
    return *this;
  }
  Buffer& operator+=(char byte) {
    *extend(1) = byte;
    return *this;
  }
  /// Appends what `write(start)` puts into room for `most` bytes. That returns where it ended.
  template <class Write>
  void append(std::size_t most, Write write) {
    const char* const end = write(extend(most));
    truncate(static_cast<std::size_t>(end - bytes_.data()));
  }
  void insert(std::size_t at, std::string_view text) {
    const std::size_t moved = size() - at;
    char* const gap = extend(text.size()) - moved;
    std::memmove(gap + text.size(), gap, moved);
    std::ranges::copy(text, gap);
  }

  void clear() { bytes_.clear(); }
  void truncate(std::size_t size) { bytes_.resize(size); }
  void drop_front(std::size_t count) {
    std::memmove(bytes_.data(), bytes_.data() + count, size() - count);
    truncate(size() - count);
  }

 private:
  char* extend(std::size_t count) {
    const std::size_t before = size();
    bytes_.resize(before + count);
    return bytes_.data() + before;
  }

  fmt::memory_buffer bytes_;
};

}  // namespace shmctl
