// Processes that are stopped, and resumed when the stream has moved on.

#include <cstring>

#include "tests/support/checks.h"
#include "tests/support/child.h"

namespace shmstream::test {
namespace {

class Stop : public EitherStorageTest {};
ON_EITHER_STORAGE(Stop);

TEST_P(Stop, AProducersHandleStillWorksAfterwards) {
  const Stream stream = open({.retain = Retain::latest});
  // On a durable stream it is the checkpointer too, and has to be replaced.
  Child stopped([&](const Line& parent) {
    Producer producer = stream.producer();
    append_numbered(producer, 0, 10);
    stream.sync();
    parent.send();
    parent.receive();
    append_numbered(producer, 3000, 3010);
    stream.sync();
  });
  stopped.receive();
  stopped.stop();
  append_numbered(stream, 10, 3000, 500);
  // This frees the seats of the dead.
  expect_sound(stream);
  EXPECT_EQ(stream.processes().back().producers, 1U);
  stopped.resume();
  stopped.send();
  EXPECT_EQ(stopped.join(), 0);
  EXPECT_EQ(numbers_of(stream.range()), count_up(3010 - stream.length(), 3010));
}

TEST_P(Stop, BetweenReserveAndCommitDelaysNobodyAndHarmsNoEntry) {
  // With no timeout, an append that had to wait for anything but the disk would throw.
  const Stream stream = open({.retain = Retain::consumed,
                              .checkpoint = false,
                              .append_timeout = durable() ? patience : 0s});
  Child stopped([&](const Line& parent) {
    Producer producer = stream.producer();
    Reservation reservation = producer.reserve(500);
    parent.send();
    parent.receive();
    std::memcpy(reservation.bytes().data(), numbered(4500, 500).data(), 500);
    reservation.commit();
  });
  stopped.receive();
  stopped.stop();
  stream.checkpoint();
  Consumer consumer = stream.group("g").consumer("c", {.no_ack = true});
  for (std::uint64_t first = 0; first < 4000; first += 500) {
    append_numbered(stream, first, first + 500, 500);
    ASSERT_EQ(drain(consumer), count_up(first, first + 500));
  }
  append_numbered(stream, 4000, 4500, 500);
  stopped.resume();
  stopped.send();
  EXPECT_EQ(stopped.join(), 0);
  EXPECT_EQ(drain(consumer), count_up(4000, 4501));
}

TEST_P(Stop, ALappedReaderIsToldTheExactCountAndSeesNoTornEntry) {
  constexpr std::uint64_t lap = 2000;
  constexpr std::uint64_t laps = 10;
  const Stream stream = open({.retain = Retain::latest});
  Child follower([&](const Line& parent) {
    Reader reader = stream.reader({.wait = Wait::spin, .on_gap = OnGap::report});
    parent.send();
    std::uint64_t missed = 0;
    for (std::uint64_t next = 0; next < lap * laps;) {
      const Batch batch = reader.read(8, patience);
      ASSERT_TRUE(batch);
      missed += batch.missed();
      next += batch.missed();
      ASSERT_EQ(numbers_of(batch), count_up(next, next + batch.size()));
      next += batch.size();
    }
    EXPECT_GT(missed, 0U);
  });
  follower.receive();
  for (std::uint64_t first = 0; first < lap * laps; first += lap) {
    follower.stop();
    append_numbered(stream, first, first + lap, 500);
    follower.resume();
    // It is stopped again in the middle of catching up.
    std::this_thread::sleep_for(200us);
  }
  EXPECT_EQ(follower.join(), 0);
}

}  // namespace
}  // namespace shmstream::test
