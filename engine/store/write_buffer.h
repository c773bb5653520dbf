#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace shmstream::engine {

/// Memory to write from, aligned for direct I/O. It starts small, so that a quiet stream is cheap.
/// Once it holds a backlog it moves to huge pages, which a disk takes in far fewer requests.
class WriteBuffer {
 public:
  WriteBuffer() = default;
  WriteBuffer(WriteBuffer&& other) noexcept : pages_(std::exchange(other.pages_, {})) {}
  WriteBuffer& operator=(WriteBuffer&& other) noexcept {
    std::swap(pages_, other.pages_);
    return *this;
  }
  ~WriteBuffer();

  [[nodiscard]] std::byte* data() const { return pages_.data(); }

  /// Makes room for `size` bytes, and keeps the first `kept`.
  void reserve(std::size_t size, std::size_t kept) {
    if (size > pages_.size()) [[unlikely]] {
      grow(size, kept);
    }
  }

 private:
  void grow(std::size_t size, std::size_t kept);

  std::span<std::byte> pages_;
};

}  // namespace shmstream::engine
