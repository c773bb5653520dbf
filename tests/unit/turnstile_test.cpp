#include "shm/turnstile.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <thread>
#include <vector>

namespace shmstream::shm {
namespace {

/// So long that only a wake ends it.
constexpr std::chrono::hours no_tick{1};

/// A thread that waits once, and is in the kernel's queue by the time it has been made.
class Sleeper {
 public:
  explicit Sleeper(Signal::Ticket ticket)
      : signal_(*ticket.signal), thread_([this, ticket] {
          id_ = gettid();
          Signal::wait(ticket, no_tick);
          woke_ = true;
        }) {
    while (!woke_ && !asleep()) std::this_thread::yield();
  }
  ~Sleeper() { signal_.wake(Signal::everyone); }

  /// Waits until it is either asleep or done, and says which.
  [[nodiscard]] bool woke() const {
    while (!woke_ && !asleep()) std::this_thread::yield();
    return woke_;
  }

 private:
  /// The kernel names the word that a blocked thread waits on, and says "running" of a woken one.
  [[nodiscard]] bool asleep() const {
    std::ifstream call("/proc/self/task/" + std::to_string(id_) + "/syscall");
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

std::ptrdiff_t count_woken(const std::deque<Sleeper>& sleepers) {
  return std::ranges::count_if(sleepers, &Sleeper::woke);
}

TEST(TurnstileTest, ANotifyWakesOneOfEachTeamAndAllWhoHaveNone) {
  Turnstile turnstile;
  std::deque<Sleeper> first;
  std::deque<Sleeper> second;
  std::deque<Sleeper> loners;
  for (int i = 0; i < 4; ++i) {
    first.emplace_back(turnstile.prepare(1));
    second.emplace_back(turnstile.prepare(2));
    loners.emplace_back(turnstile.common().prepare());
  }
  turnstile.notify();
  EXPECT_EQ(count_woken(first), 1);
  EXPECT_EQ(count_woken(second), 1);
  EXPECT_EQ(count_woken(loners), 4);

  turnstile.pass_on(1);
  turnstile.notify();
  EXPECT_EQ(count_woken(first), 3);
  EXPECT_EQ(count_woken(second), 2);

  turnstile.notify_all();
  EXPECT_EQ(count_woken(first) + count_woken(second), 8);
  EXPECT_FALSE(turnstile.has_sleepers());
}

TEST(TurnstileTest, EveryTeamIsWokenWhenThereAreMoreTeamsThanQueues) {
  Turnstile turnstile;
  std::deque<Sleeper> sleepers;
  for (std::uint32_t team = 1; team <= 50; ++team) sleepers.emplace_back(turnstile.prepare(team));
  turnstile.notify();
  EXPECT_EQ(count_woken(sleepers), 50);
}

TEST(TurnstileTest, NoWakeIsLostWhileATeamSharesWork) {
  constexpr int rounds = 2000;
  Turnstile turnstile;
  std::atomic<bool> offered{false};
  std::atomic<int> taken{0};
  std::vector<std::jthread> team(5);
  for (std::jthread& member : team) {
    member = std::jthread([&] {
      for (Signal::Ticket ticket = turnstile.prepare(7); taken < rounds;
           ticket = turnstile.prepare(7)) {
        if (offered.exchange(false)) {
          ++taken;
          turnstile.pass_on(7);
        } else {
          Signal::wait(ticket, no_tick);
        }
      }
    });
  }
  for (int round = 0; round < rounds; ++round) {
    offered = true;
    turnstile.notify();
    while (taken == round) std::this_thread::yield();
  }
  turnstile.notify_all();
  team.clear();
  EXPECT_EQ(taken, rounds);
}

}  // namespace
}  // namespace shmstream::shm
