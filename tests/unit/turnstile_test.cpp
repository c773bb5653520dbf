#include "shm/turnstile.h"

#include <gtest/gtest.h>

#include <deque>
#include <thread>
#include <vector>

#include "tests/support/sleeper.h"

namespace shmstream::shm {
namespace {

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
          taken.notify_one();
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
    taken.wait(round);
  }
  turnstile.notify_all();
  team.clear();
  EXPECT_EQ(taken, rounds);
}

}  // namespace
}  // namespace shmstream::shm
