// A wall clock that steps.

#include "tests/support/checks.h"
#include "tests/support/wall_clock.h"

namespace shmstream::test {
namespace {

class ClockStep : public EitherStorageTest {
 protected:
  void step(std::chrono::seconds by) {
    shift_.step(by);
    // A handle reads the clock once in each millisecond.
    std::this_thread::sleep_for(2ms);
  }

 private:
  ClockShift shift_;
};
ON_EITHER_STORAGE(ClockStep);

TEST_P(ClockStep, IdsRiseAndFollowTheClockOnlyForwards) {
  {
    Producer producer = open().producer();
    const Id start = producer.append("x");
    step(-1h);
    EXPECT_EQ(producer.append("x"), start.next());
    step(2h);
    EXPECT_GE(producer.append("x").ms, start.ms + Millis{1h}.count());
    step(-1h);
  }
  const Id top = open().top_id();
  if (durable()) sandbox.reboot();
  EXPECT_GT(open().producer().append("x"), top);
}

TEST_P(ClockStep, TimeoutsHold) {
  const Stream stream = open({.checkpoint = false});
  Producer producer = stream.producer();
  fill(producer);
  Reader reader = stream.reader({.from = From::end()});
  const std::array<std::function<bool()>, 3> waits{
      [&] { return !reader.read(1, 20ms); }, [&] { return !wait_any({&reader}, 20ms); },
      [&] { return !producer.try_append(numbered(0), {}, 20ms); }};
  for (const auto& times_out : waits) {
    for (const auto by : {1h, -1h}) {
      const std::jthread stepper([this, by] { std::this_thread::sleep_for(5ms), step(by); });
      const auto start = std::chrono::steady_clock::now();
      EXPECT_TRUE(times_out());
      const auto waited = std::chrono::steady_clock::now() - start;
      EXPECT_TRUE(waited >= 20ms && waited < patience);
    }
  }
}

TEST_P(ClockStep, NobodyIsEvictedAndNothingIsIdleForLessThanNoTime) {
  const Stream stream = open();
  const Group group = stream.group("g");
  append_numbered(stream, 0, 3);
  Consumer holder = group.consumer("holder");
  Consumer other = group.consumer("other");
  Batch held = holder.try_read(3);
  step(1h);
  EXPECT_FALSE(other.read(3, 20ms));
  EXPECT_TRUE(group.info().oldest_idle >= 1h);
  step(-2h);
  EXPECT_FALSE(other.read(3, 20ms));
  EXPECT_TRUE(group.info().oldest_idle == 0ms);
  EXPECT_TRUE(group.auto_claim("thief", 1ms, Id::min()).entries.empty());
  EXPECT_EQ(held.nack(), 3U);
  step(-1h);
  EXPECT_EQ(drain(other), count_up(0, 3));
}

}  // namespace
}  // namespace shmstream::test
