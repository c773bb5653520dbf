#pragma once

// Turns SIGINT and SIGTERM into a request to stop, so that a verb can flush before it ends.

#include <chrono>

namespace shmctl {

/// How long a blocking call on a stream should wait before it looks at stop_requested() again.
inline constexpr std::chrono::milliseconds stop_poll_interval{200};

/// From now on SIGINT, SIGTERM and SIGHUP request a stop. One more, a second later, is fatal.
/// After a stop, a system call that blocks the main thread fails with EINTR within a second.
/// A verb that calls this must watch stop_requested() or stop_fd(). Calling it twice is harmless.
void catch_stop_signals();

[[nodiscard]] bool stop_requested();

/// Readable for good once a stop is requested. For poll or Asio; do not read or close it.
[[nodiscard]] int stop_fd();

/// Sleeps. False if a stop was requested before or meanwhile.
bool sleep_unless_stopped(std::chrono::milliseconds duration);

/// Waits until `fd` has input or has ended. False on a stop, or after the timeout if there is one.
bool wait_readable(int fd, std::chrono::milliseconds timeout = std::chrono::milliseconds{-1});

}  // namespace shmctl
