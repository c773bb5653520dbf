#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <fstream>
#include <string>
#include <thread>

#include "shm/signal.h"

namespace shmstream::shm {

/// So long that only a wake ends it.
inline constexpr std::chrono::hours no_tick{1};

/// A thread that waits once, and is in the kernel's queue by the time it has been made.
class Sleeper {
 public:
  explicit Sleeper(Signal::Ticket ticket)
      : signal_(*ticket.signal), thread_([this, ticket] {
          id_ = gettid();
          Signal::wait(ticket, no_tick);
          woke_ = true;
        }) {
    (void)woke();
  }
  ~Sleeper() { signal_.wake(Signal::everyone); }

  /// Waits until it is either asleep or done, and says which.
  [[nodiscard]] bool woke() const {
    while (!woke_ && !asleep()) std::this_thread::yield();
    return woke_;
  }

 private:
  /// The kernel names the word that a blocked thread waits on. It still does while a wake is on its
  /// way to another core, but by then the thread's state is no longer "sleeping".
  [[nodiscard]] bool asleep() const {
    const std::string task = "/proc/self/task/" + std::to_string(id_);
    std::string status;
    std::getline(std::ifstream(task + "/status"), status, '\0');
    if (status.find("State:\tS") == std::string::npos) return false;
    std::ifstream call(task + "/syscall");
    std::string number;
    std::uintptr_t address = 0;
    call >> number >> std::hex >> address;
    return address == reinterpret_cast<std::uintptr_t>(&signal_);
  }

  Signal& signal_;
  std::atomic<pid_t> id_{0};
  std::atomic<bool> woke_{false};
  std::jthread thread_;
};

inline std::ptrdiff_t count_woken(const std::deque<Sleeper>& sleepers) {
  return std::ranges::count_if(sleepers, &Sleeper::woke);
}

}  // namespace shmstream::shm
