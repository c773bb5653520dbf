// Each test records a run, then cuts the power before each of its disk calls in turn, and has the
// ledger judge what recovery makes of the remains. --gtest_random_seed picks other tears.

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <iostream>

#include "tests/durability/helpers.h"
#include "tests/durability/witness.h"

namespace shmstream::test {
namespace {

void everyday_work(Witness& user) {
  user.open();
  user.append(5, 300);
  user.await_mark();
  user.append_once();
  user.await_mark();
  user.create_group();
  user.append(10, 200);
  user.consume(8, 2);
  user.sync();
  user.append(1, 40 * kib);
  user.append_once();
  user.consume(6, 1);
  user.erase(3);
  user.await_mark();
  user.trim(12);
  user.sync();
  user.close();

  user.open();
  user.append(4, 500);
  user.consume(4);
  user.await_mark();
  user.trim(0);
  user.sync();
  user.append(3, 10);
  user.close();
}

class PowerLoss : public testing::Test {
 protected:
  ~PowerLoss() override { std::cout << cuts_ << " power cuts\n"; }

  void cut_everywhere(const Recorder& machine, const Ledger& ledger,
                      const std::vector<Loss>& losses = {Loss::all, Loss::contents, Loss::some,
                                                         Loss::some, Loss::none},
                      Moment from = 0) {
    const ClockShift clock(-1h);
    replay(machine, ledger, from, [&](const Platter& platter, const Ledger& then, Moment moment) {
      for (const Loss loss : losses) {
        ++cuts_;
        ASSERT_EQ(then.audit(platter.after_power_loss(loss, random_)), "")
            << "cut before call " << moment << ", with loss " << static_cast<int>(loss);
        if (platter.all_synced()) break;
      }
    });
  }

  /// Recovers from `platter`, works a little, and cuts the power all through that too.
  void live_again(const Platter& platter, const Ledger& ledger) {
    const ClockShift clock(-1h);
    Recorder machine(platter);
    Witness user(machine, smallest, ledger);
    user.open();
    user.append(2, 700);
    user.await_mark();
    user.close();
    cut_everywhere(machine, user.ledger(), {Loss::some});
  }

  std::mt19937 random_{static_cast<std::uint32_t>(GTEST_FLAG_GET(random_seed))};
  std::size_t cuts_ = 0;
};

TEST_F(PowerLoss, DuringEverydayWork) {
  Recorder machine;
  Witness user(machine, smallest);
  everyday_work(user);
  cut_everywhere(machine, user.ledger());
}

TEST_F(PowerLoss, AgainDuringRecovery) {
  Recorder machine;
  Witness user(machine, smallest);
  everyday_work(user);
  replay(machine, user.ledger(), 0, [&](const Platter& platter, const Ledger& then, Moment moment) {
    SCOPED_TRACE(testing::Message() << "the first cut is before call " << moment);
    if (!platter.all_synced()) live_again(platter.after_power_loss(Loss::some, random_), then);
  });
}

// Without a reboot, recovery reads bytes that are in the page cache alone.
TEST_F(PowerLoss, AfterAKillAndTheLossOfTheRegion) {
  Recorder machine;
  Witness user(machine, smallest);
  everyday_work(user);
  replay(machine, user.ledger(), 0, [&](const Platter& platter, const Ledger& then, Moment moment) {
    SCOPED_TRACE(testing::Message() << "the kill is before call " << moment);
    if (!platter.all_synced()) live_again(platter, then);
  });
}

TEST_F(PowerLoss, WhileAConsumedStreamLapsItsRegion) {
  Recorder machine;
  Witness user(machine, {.retain = Retain::consumed, .memory = 4 * mib});
  user.open();
  user.create_group();
  for (int round = 0; round < 5; ++round) {
    user.append(40, 20 * kib);
    user.consume(round == 0 ? 30 : 40);
    if (round % 2 == 0) user.sync();
  }
  user.close();
  cut_everywhere(machine, user.ledger(), {Loss::all, Loss::some});
}

TEST_F(PowerLoss, WhileABacklogTakesSeveralWritesForOneSync) {
  std::atomic<DiskCall::Kind> last{DiskCall::Kind::no_effect};
  std::atomic<bool> wrote_twice{false};
  Recorder machine(Platter{}, [&](DiskCall::Kind kind) {
    if (last.exchange(kind) == kind && kind == DiskCall::Kind::write) wrote_twice = true;
    return Recorder::Fault{};
  });
  Witness user(machine, {.memory = mib, .checkpoint = false});
  user.open();
  user.append(300, kib);
  const Moment from = machine.now();
  user.stream().checkpoint();
  user.await_mark();
  user.close();
  ASSERT_TRUE(wrote_twice);
  cut_everywhere(machine, user.ledger(), std::vector(8, Loss::some), from);
}

TEST_F(PowerLoss, WhileMaxBytesDropsFiles) {
  Recorder machine;
  Witness user(machine, {.memory = mib, .limits = {.max_bytes = 32 * kib}});
  user.open();
  user.create_group();
  for (int round = 1; round <= 12; ++round) {
    user.let_go(5);
    user.append(5, kib);
    user.await_mark();
    if (round % 4 == 0) user.sync();
  }
  ASSERT_LT(user.stream().length(), 40);
  user.close();
  cut_everywhere(machine, user.ledger());
}

TEST_F(PowerLoss, DuringRemovalLeavesAllOrNothing) {
  Recorder machine;
  Witness user(machine, smallest);
  user.open();
  user.create_group();
  user.append(5, 100);
  user.sync();
  const Moment from = machine.now();
  user.remove();
  cut_everywhere(machine, user.ledger(), std::vector(12, Loss::some), from);
}

// The role's holder hangs in each of its disk calls in turn. Another takes over, and the first
// then goes on from where it was.
TEST_F(PowerLoss, AroundAHolderThatStopsAndResumes) {
  constexpr std::size_t stops = 16;
  struct Run {
    std::atomic<int> calls_to_go{-1};
    std::promise<void> stopped;
    std::promise<void> resumed;
    std::optional<Recorder> machine;
    Ledger ledger;
    Moment from = 0;
  };
  std::vector<Run> runs(stops);
  overlap(stops, [&](std::size_t stop) {
    Run& run = runs[stop];
    const std::thread::id user_thread = std::this_thread::get_id();
    Recorder& machine = run.machine.emplace(Platter{}, [&run, user_thread](DiskCall::Kind) {
      if (std::this_thread::get_id() != user_thread && run.calls_to_go-- == 0) {
        run.stopped.set_value();
        run.resumed.get_future().wait();
      }
      return Recorder::Fault{};
    });
    std::optional<Stream> first = machine.open(smallest);
    first->checkpoint();
    Witness user(machine, {.checkpoint = false});
    user.open();
    user.create_group();
    user.append(2, 100);
    user.sync();

    run.calls_to_go = static_cast<int>(stop);
    user.append(50, 5 * kib);
    user.consume(20, 2);
    user.trim(45);
    (void)error_of([&] { user.stream().sync({}); });
    run.stopped.get_future().wait();
    run.from = machine.now();
    user.stream().checkpoint();
    user.append(2, 100);
    user.await_mark();
    if (stop % 2 == 0) user.sync();
    user.append(2, 100);
    run.resumed.set_value();
    first.reset();
    user.append(2, 100);
    user.sync();
    user.close();
    run.ledger = user.ledger();
  });
  for (std::size_t stop = 0; stop < stops; ++stop) {
    SCOPED_TRACE(testing::Message() << "the holder hangs in its call " << stop);
    cut_everywhere(*runs[stop].machine, runs[stop].ledger, {Loss::some}, runs[stop].from);
  }
}

TEST(ClockShift, ReachesTheEngine) {
  const Sandbox sandbox;
  const Id before = sandbox.open("before").producer().append("x");
  const ClockShift clock(-1h);
  EXPECT_LT(sandbox.open("after").producer().append("x"), before);
}

}  // namespace
}  // namespace shmstream::test
