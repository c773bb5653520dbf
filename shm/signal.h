#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <span>

namespace shmstream::shm {

/// A futex that processes sleep on. All zero is its initial state.
///
///   sleeper:  ticket = prepare();  if (!condition) wait(ticket, tick);
///   waker:    make the condition true with a sequentially consistent write;  notify();
///
/// Bit 0 says that someone may sleep. A waker enters the kernel only then, and there adds one
/// (clearing the bit) and wakes in a single call. So a dead sleeper costs one wake, and a waker
/// cannot die between the two steps. One that dies before notify() is why every wait has a tick.
class Signal {
 public:
  struct Ticket {
    Signal* signal;
    std::uint32_t seen;
  };

  Ticket prepare() { return {this, word_.fetch_or(sleeper, std::memory_order_seq_cst) | sleeper}; }

  [[nodiscard]] bool has_sleepers() const {
    return (word_.load(std::memory_order_seq_cst) & sleeper) != 0;
  }

  void notify() {
    if (has_sleepers()) [[unlikely]] {
      wake(everyone);
    }
  }

  static constexpr int everyone = std::numeric_limits<int>::max();
  /// Voids every ticket and wakes up to `count` sleepers, whatever the bit says. Returns how many.
  int wake(int count);

  /// These may return early.
  static void wait(Ticket ticket, std::chrono::nanoseconds timeout);
  static void wait_any(std::span<const Ticket> tickets, std::chrono::nanoseconds timeout);

  static constexpr std::size_t max_tickets = 128;

 private:
  static constexpr std::uint32_t sleeper = 1;

  std::atomic<std::uint32_t> word_{0};
};

static_assert(sizeof(Signal) == 4);

}  // namespace shmstream::shm
