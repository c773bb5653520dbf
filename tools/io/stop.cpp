#include "tools/io/stop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

namespace shmctl {
namespace {

/// timeout(1) and sudo deliver one request as two signals, so a quick repeat means nothing more.
constexpr std::chrono::steady_clock::duration stop_repeat_grace = std::chrono::seconds{1};

/// When the first signal came, on the steady clock, or zero.
std::atomic<std::chrono::steady_clock::rep> stop_requested_at{0};

/// Interrupts a call that began to block just after the stop's own signal, such as a write.
void interrupt_each_second(int /*signal*/ = 0) { alarm(1); }

// A signal may come just before a wait, so a waiter cannot count on EINTR: it polls stop_fd().
void on_stop_signal(int signal) {
  const int saved = errno;
  const auto time = std::chrono::steady_clock::now().time_since_epoch().count();
  std::chrono::steady_clock::rep first = 0;
  if (!stop_requested_at.compare_exchange_strong(first, time, std::memory_order_relaxed) &&
      time - first > stop_repeat_grace.count()) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }
  eventfd_write(stop_fd(), 1);
  interrupt_each_second();
  errno = saved;
}

}  // namespace

int stop_fd() {
  static const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return fd;
}

void catch_stop_signals() {
  if (stop_fd() < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  struct sigaction action {};
  action.sa_handler = interrupt_each_second;
  sigaction(SIGALRM, &action, nullptr);

  action.sa_handler = on_stop_signal;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup a hang-up stays ignored.
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool stop_requested() { return stop_requested_at.load(std::memory_order_relaxed) != 0; }

bool sleep_unless_stopped(std::chrono::milliseconds duration) {
  wait_readable(-1, std::max(duration, std::chrono::milliseconds{0}));
  return !stop_requested();
}

bool wait_readable(int fd, std::chrono::milliseconds timeout) {
  std::array<pollfd, 2> watched{{{fd, POLLIN, 0}, {stop_fd(), POLLIN, 0}}};
  const auto millis = static_cast<int>(std::min<std::int64_t>(timeout.count(), INT_MAX));
  while (poll(watched.data(), watched.size(), millis) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  return !stop_requested() && watched[0].revents != 0;
}

}  // namespace shmctl
