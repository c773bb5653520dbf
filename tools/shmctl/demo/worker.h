#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <cerrno>
#include <cstddef>
#include <functional>
#include <span>
#include <system_error>

namespace shmctl {

/// A forked process that runs one function. It does not outlive this object or its parent.
class Worker {
 public:
  explicit Worker(const std::function<void()>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Whether its function has returned. Throws if it ended in any other way but kill().
  bool finished();
  /// Sends SIGKILL, and waits for the end.
  void kill();

 private:
  pid_t pid_;
  bool ended_ = false;
};

/// Zeroed items that workers share with their parent.
template <class Item>
class SharedArray {
 public:
  explicit SharedArray(std::size_t count) {
    void* const memory = mmap(nullptr, count * sizeof(Item), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    items_ = {static_cast<Item*>(memory), count};
  }
  SharedArray(const SharedArray&) = delete;
  SharedArray& operator=(const SharedArray&) = delete;
  ~SharedArray() { munmap(items_.data(), items_.size_bytes()); }

  [[nodiscard]] std::span<Item> items() const { return items_; }

 private:
  std::span<Item> items_;
};

}  // namespace shmctl
