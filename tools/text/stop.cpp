#include "tools/text/stop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

namespace shmctl {
namespace {

std::atomic<bool> stop_flag{false};

// A signal may be handled on any thread, so a waiter cannot count on EINTR: it polls stop_fd().
void on_stop_signal(int /*signal*/) {
  const int saved = errno;
  stop_flag.store(true, std::memory_order_relaxed);
  eventfd_write(stop_fd(), 1);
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
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool stop_requested() { return stop_flag.load(std::memory_order_relaxed); }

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
