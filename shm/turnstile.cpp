#include "shm/turnstile.h"

#include <bit>

namespace shmstream::shm {

Signal::Ticket Turnstile::prepare(std::uint32_t team) {
  const std::uint32_t index = queue_of(team);
  Queue& queue = queues_[index];
  if (queue.team.load(std::memory_order_seq_cst) != team) {
    if ((marks() >> index & 1U) != 0) return common_.prepare();
    queue.team.store(team, std::memory_order_seq_cst);
    // One of the last team may have been on its way in.
    queue.signal.wake(Signal::everyone);
  }
  const Signal::Ticket ticket = queue.signal.prepare();
  marks_.fetch_add(std::uint64_t{1} << queue_count, std::memory_order_seq_cst);
  marks_.fetch_or(std::uint64_t{1} << index, std::memory_order_seq_cst);
  return queue.team.load(std::memory_order_seq_cst) == team ? ticket : common_.prepare();
}

void Turnstile::pass_on(std::uint32_t team) { wake_queue(queue_of(team), 1); }

void Turnstile::wake(int count) {
  common_.notify();
  for (auto left = static_cast<std::uint32_t>(marks()); left != 0; left &= left - 1) {
    wake_queue(std::countr_zero(left), count);
  }
}

void Turnstile::wake_queue(std::uint32_t index, int count) {
  const std::uint64_t mark = std::uint64_t{1} << index;
  std::uint64_t seen = marks();
  if ((seen & mark) == 0 || queues_[index].signal.wake(count) >= count) return;
  // The wake has voided the ticket of whoever counted a mark before `seen` was read.
  marks_.compare_exchange_strong(seen, seen & ~mark, std::memory_order_seq_cst);
}

}  // namespace shmstream::shm
