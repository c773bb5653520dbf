#pragma once

// A Signal for sleepers of whom some form teams. When any one of a team can do the work, waking
// them all is waste, so a team sleeps in a queue of its own and notify() wakes one from each queue.
//
// 1. The kernel picks that one, so it is never a process that is dead or stopped.
// 2. A queue stays marked until a wake has found it empty, with no mark made meanwhile. So each
//    notify() wakes another, whatever became of the last, and wherever a waker died.
// 3. A sleeper that stops waiting calls pass_on(), since there may be more work than it took.

#include <array>
#include <atomic>
#include <cstdint>

#include "shm/signal.h"

namespace shmstream::shm {

class Turnstile {
 public:
  /// For those who are in no team.
  Signal& common() { return common_; }

  /// As Signal::prepare(), for a member of `team`, which is not zero. If another team has the queue
  /// that this one would use, the ticket is for the common signal.
  Signal::Ticket prepare(std::uint32_t team);
  void pass_on(std::uint32_t team);

  [[nodiscard]] bool has_sleepers() const {
    return common_.has_sleepers() || static_cast<std::uint32_t>(marks()) != 0;
  }
  void notify() {
    if (has_sleepers()) [[unlikely]] {
      wake(1);
    }
  }
  void notify_all() { wake(Signal::everyone); }

 private:
  static constexpr std::uint32_t queue_count = 32;

  struct Queue {
    Signal signal;
    std::atomic<std::uint32_t> team;
  };

  static std::uint32_t queue_of(std::uint32_t team) { return team * 0x9E3779B1U >> 27U; }
  [[nodiscard]] std::uint64_t marks() const { return marks_.load(std::memory_order_seq_cst); }
  void wake(int count);
  void wake_queue(std::uint32_t index, int count);

  Signal common_;
  /// A bit for each queue in which someone may sleep, and above those a count of the marks made.
  std::atomic<std::uint64_t> marks_{0};
  std::array<Queue, queue_count> queues_{};
};

static_assert(sizeof(Turnstile) == 272);

}  // namespace shmstream::shm
