#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace shmstream::engine {

/// Memory to write from, aligned for direct I/O. It starts small, so that a quiet stream is cheap.
/// Once it holds a backlog it moves to huge pages, which a disk takes in far fewer requests.
class WriteBuffer {
 public:
  [[nodiscard]] std::byte* data() const { return bytes_.get(); }

  /// Makes room for `size` bytes, and keeps the first `kept`.
  void reserve(std::size_t size, std::size_t kept) {
    if (size > capacity_) [[unlikely]] {
      grow(size, kept);
    }
  }

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  void grow(std::size_t size, std::size_t kept);

  std::unique_ptr<std::byte, Free> bytes_;
  std::size_t capacity_ = 0;
};

}  // namespace shmstream::engine
