#include "shm/turnstile.h"

#include <bit>

namespace shmstream::shm {

Signal::Ticket Turnstile::prepare(std::uint32_t team) {
  const std::uint32_t index = queue_of(team);
  Queue& queue = queues_[index];
  if (queue.team.load(std::memory_order_seq_cst) != team) {
    if ((marked_.load(std::memory_order_seq_cst) >> index & 1U) != 0) return common_.prepare();
    queue.team.store(team, std::memory_order_seq_cst);
    // One of the last team may have been on its way in.
    queue.signal.wake(Signal::everyone);
  }
  const Signal::Ticket ticket = queue.signal.prepare();
  marked_.fetch_or(1U << index, std::memory_order_seq_cst);
  return queue.team.load(std::memory_order_seq_cst) == team ? ticket : common_.prepare();
}

void Turnstile::pass_on(std::uint32_t team) {
  const std::uint32_t index = queue_of(team);
  if ((marked_.load(std::memory_order_seq_cst) >> index & 1U) != 0) wake_queue(index, 1);
}

void Turnstile::wake(int count) {
  common_.notify();
  for (std::uint32_t left = marked_.load(std::memory_order_seq_cst); left != 0; left &= left - 1) {
    wake_queue(std::countr_zero(left), count);
  }
}

void Turnstile::wake_queue(std::uint32_t index, int count) {
  Signal& signal = queues_[index].signal;
  if (signal.wake(count) >= count) return;
  marked_.fetch_and(~(1U << index), std::memory_order_seq_cst);
  // Whoever marked it just before that wakes, and marks it again.
  signal.wake(Signal::everyone);
}

}  // namespace shmstream::shm
