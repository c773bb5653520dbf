#pragma once

#include <atomic>
#include <cstdint>

namespace shmstream::shm {

/// Remembers which process made it, and tells with one load whether this is a forked child.
/// It installs no handler: the kernel wipes the word that it watches.
class ForkMark {
 public:
  ForkMark();

  [[nodiscard]] bool forked() const { return word_->load(std::memory_order_relaxed) != mine_; }

 private:
  const std::atomic<std::uint64_t>* word_;
  std::uint64_t mine_;
};

}  // namespace shmstream::shm
