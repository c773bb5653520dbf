#include "shm/signal.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace shmstream::shm {
namespace {

timespec to_timespec(std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {seconds.count(), (time - seconds).count()};
}

}  // namespace

int Signal::wake(int count) {
  // The comparison asks for a second wake, and is all but never true.
  return static_cast<int>(syscall(SYS_futex, &word_, FUTEX_WAKE_OP, count, nullptr, &word_,
                                  FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)));
}

void Signal::wait(Ticket ticket, std::chrono::nanoseconds timeout) {
  const timespec relative = to_timespec(timeout);
  syscall(SYS_futex, &ticket.signal->word_, FUTEX_WAIT, ticket.seen, &relative, nullptr, 0);
}

void Signal::wait_any(std::span<const Ticket> tickets, std::chrono::nanoseconds timeout) {
  static_assert(max_tickets == FUTEX_WAITV_MAX);
  std::array<futex_waitv, max_tickets> waiters{};
  std::ranges::transform(tickets, waiters.begin(), [](const Ticket& ticket) {
    return futex_waitv{ticket.seen, reinterpret_cast<std::uintptr_t>(&ticket.signal->word_),
                       FUTEX_32, 0};
  });
  const timespec until = to_timespec(std::chrono::steady_clock::now().time_since_epoch() + timeout);
  if (syscall(SYS_futex_waitv, waiters.data(), tickets.size(), 0, &until, CLOCK_MONOTONIC) < 0 &&
      (errno == ENOSYS || errno == EPERM)) {
    // Before Linux 5.16, or under a filter: sleep on one and look at the others every millisecond.
    wait(tickets.front(),
         std::min<std::chrono::nanoseconds>(timeout, std::chrono::milliseconds{1}));
  }
}

}  // namespace shmstream::shm
