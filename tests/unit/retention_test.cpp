#include <cstring>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Retention : public EitherStorageTest {};
ON_EITHER_STORAGE(Retention);
using BackPressure = StreamTest;

TEST_F(BackPressure, AFullStreamLosesNothingAndATrimMakesRoom) {
  const Stream stream = open({.append_timeout = 2ms});
  Producer producer = stream.producer();
  EXPECT_EQ(stream.info().full_because, "");
  const std::uint64_t count = fill(producer);
  EXPECT_GT(count * 40, stream.info().log_memory / 2);
  EXPECT_REFUSED(producer.append("x"), full, "\"s\"", "1 MiB", "trim it");
  EXPECT_REFUSED(producer.reserve(40), full, "trim it");
  EXPECT_FALSE(producer.try_reserve(40));
  EXPECT_FALSE(producer.try_append_once("x", {"p"}));
  EXPECT_NE(stream.info().full_because, "");
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, count));
  const std::jthread trimmer([&] { stream.trim({.max_len = 10}); });
  EXPECT_TRUE(producer.try_append(numbered(count), {}, patience));
}

TEST_F(BackPressure, AFullLogCanStillBeDeliveredAndAcked) {
  const Stream stream = open({.retain = Retain::consumed, .append_timeout = 0s});
  Producer producer = stream.producer();
  const std::uint64_t count = fill(producer);
  EXPECT_REFUSED(producer.append("x"), full, "no group");
  const Group fast = stream.group("fast");
  const Group slow = stream.group("slow");
  EXPECT_EQ(fast.ack(ids_of(fast.read_new("c", unlimited))), count);
  const Ids held = ids_of(slow.read_new("c", 3));
  EXPECT_REFUSED(producer.append("x"), full, "\"slow\"", std::to_string(count - 3), "3 pending");
  EXPECT_EQ(slow.ack(ids_of(slow.read_new("c", unlimited))), count - 3);
  EXPECT_FALSE(producer.try_append("x"));
  slow.ack(held);
  EXPECT_GT(fill(producer), count * 9 / 10);
  stream.destroy_group("slow");
  (void)fast.read_new("c", unlimited, true);
  EXPECT_TRUE(producer.try_append("x"));
}

TEST_F(BackPressure, AnAtomicBatchLandsWholeOrNotAtAllAndALargerOneSaysHowFarItGot) {
  const Stream stream = open({.append_timeout = 0s});
  Producer producer = stream.producer();
  const std::string entry(60, 'x');
  const std::vector<Payload> atomic(stream.info().max_atomic_batch / 64, entry);
  while (const std::size_t landed = producer.try_append_batch(atomic)) {
    ASSERT_EQ(landed, atomic.size());
  }
  EXPECT_EQ(stream.length() % atomic.size(), 0U);
  stream.trim({.max_len = 0});
  const std::vector<Payload> huge(20'000, entry);
  std::string message;
  try {
    producer.append_batch(huge);
  } catch (const Error& error) {
    message = error.what();
  }
  EXPECT_NE(message.find(std::to_string(stream.length()) + " of the batch's 20000"),
            std::string::npos)
      << message;
}

TEST_F(BackPressure, ACommitThatFindsNoRoomCanBeRepeated) {
  const Stream stream = open({.append_timeout = 0s});
  Producer producer = stream.producer();
  Producer filler = stream.producer();
  Reservation reservation = producer.reserve(40);
  std::memcpy(reservation.bytes().data(), numbered(7).data(), 40);
  fill(filler);
  EXPECT_REFUSED(reservation.commit(), full, "trim it");
  stream.trim({.max_len = 0});
  reservation.commit();
  EXPECT_EQ(numbers_of(stream.range()), Numbers{7});
}

TEST_F(BackPressure, ADurableStreamWithNoCheckpointerSaysSo) {
  const Stream stream =
      open({.storage = Storage::durable, .checkpoint = false, .append_timeout = 0s});
  Producer producer = stream.producer();
  const std::uint64_t count = fill(producer);
  EXPECT_REFUSED(producer.append("x"), full, "shmctl checkpoint");
  stream.checkpoint();
  EXPECT_TRUE(producer.try_append(numbered(count), {}, patience));
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, count + 1));
}

TEST_F(BackPressure, ReservationsThatPinEverySegmentAreNamed) {
  const Stream stream = open({.retain = Retain::latest, .append_timeout = 0s});
  const StreamInfo info = stream.info();
  std::vector<Producer> producers;
  std::vector<Reservation> reservations;
  const auto pin_another = [&] {
    producers.push_back(stream.producer());
    reservations.push_back(producers.back().reserve(info.segment_size / 2));
  };
  while (reservations.size() < info.log_memory / info.segment_size) pin_another();
  EXPECT_REFUSED(pin_another(), full, "pinned by reservations");
  reservations.clear();
  append_numbered(stream, 0, 3000, 500);
}

TEST_P(Retention, IdleHandlesHoldNothing) {
  const Stream stream = open({.retain = Retain::consumed});
  const Group group = stream.group("g");
  Consumer worker = group.consumer("worker");
  Producer busy = stream.producer();
  std::vector<Producer> producers;
  std::vector<Reader> readers;
  std::vector<Consumer> consumers;
  // Each of the 600 was last used in another segment, and there are fewer than 200 of those.
  for (int turn = 0; turn < 200; ++turn) {
    readers.push_back(stream.reader({From::end(), static_cast<Wait>(turn % 3)}));
    producers.push_back(stream.producer());
    consumers.push_back(group.consumer(std::to_string(turn)));
    producers.back().append("x");
    ASSERT_EQ(readers.back().try_read(1).size(), 1U);
    ASSERT_EQ(consumers.back().try_read(1).ack(), 1U);
    ASSERT_FALSE(turn % 2 == 0 ? readers.back().read(1, 5us) : consumers.back().read(1, 5us));
    append_numbered(busy, 0, 10, 500);
    while (Batch batch = worker.try_read(100)) batch.ack();
  }
  stream.sync();
  // The one producer that has been busy keeps its last segment.
  EXPECT_TRUE(eventually([&] { return stream.processes().at(0).pins <= 1; }));
  EXPECT_TRUE(
      eventually([&] { return stream.info().log_memory_used < stream.info().log_memory / 10; }));
}

TEST_P(Retention, ABatchAndAReservationDoNotKeepTheLargeEntriesBesideThem) {
  const Stream stream = open({.retain = Retain::latest});
  append_numbered(stream, 7, 8);
  const Batch batch = stream.reader().try_read(1);
  Producer producer = stream.producer();
  const Reservation reservation = producer.reserve(8);
  append_numbered(stream, 0, 3, stream.info().max_entry_size);
  EXPECT_EQ(numbers_of(batch), Numbers{7});
}

TEST_P(Retention, ConsumedKeepsWhatAnyGroupStillNeeds) {
  const Stream stream = open({.retain = Retain::consumed});
  Consumer subscriber = stream.group("subscriber").consumer("c", {.no_ack = true});
  Consumer worker = stream.group("worker").consumer("c");
  const Reader idle = stream.reader();
  for (std::uint64_t first = 0; first < 4000; first += 500) {
    append_numbered(stream, first, first + 500, 500);
    ASSERT_EQ(drain(subscriber), count_up(first, first + 500));
    ASSERT_GE(stream.length(), 500U);
    std::uint64_t acked = 0;
    while (Batch batch = worker.try_read(100)) acked += batch.ack();
    ASSERT_EQ(acked, 500U);
  }
  stream.sync();
  EXPECT_TRUE(eventually([&] { return stream.length() < 1000; }));
  EXPECT_EQ(stream.group("subscriber").info().pending, 0U);
}

TEST_P(Retention, LatestTellsAnOvertakenGroupWhatItMissed) {
  const Stream stream = open({.retain = Retain::latest});
  const Group group = stream.group("g");
  Consumer consumer = group.consumer("c", {.on_gap = OnGap::report});
  append_numbered(stream, 0, 10, 500);
  EXPECT_EQ(consumer.try_read(4).nack(), 4U);
  append_numbered(stream, 10, 3000, 500);
  const std::uint64_t first = 3000 - stream.length();
  EXPECT_EQ(group.info().lag, stream.length());
  EXPECT_EQ(consumer.try_read(10).missed(), 4U);
  EXPECT_EQ(consumer.try_read(10).missed(), first - 4);
  EXPECT_EQ(drain(consumer), count_up(first, 3000));
  EXPECT_EQ(group.info().missed, first);
}

TEST_P(Retention, MaxLenIsExactAndCanBeChanged) {
  const Stream stream = open({.limits = {.max_len = 100}});
  append_numbered(stream, 0, 3000, 500);
  EXPECT_EQ(numbers_of(stream.range()), count_up(2900, 3000));
  stream.configure({.max_len = 7});
  EXPECT_EQ(stream.length(), 7U);
  stream.configure({.max_len = 0});
  append_numbered(stream, 3000, 3200);
  EXPECT_EQ(stream.length(), 207U);
  EXPECT_EQ(stream.limits(), Limits{});
}

TEST_P(Retention, MaxAgeDropsWhatIsOlder) {
  const Stream stream = open({.limits = {.max_age = 1h}});
  Producer producer = stream.producer();
  const Time now = wall_time();
  for (std::uint64_t number = 0; number < 3000; ++number) {
    producer.append(numbered(number, 500),
                    NewId::in_millisecond(Id::at(now - (number < 2990 ? 120min : 30min)).ms));
  }
  EXPECT_EQ(numbers_of(stream.range()), count_up(2990, 3000));
  stream.configure({.max_age = 1min});
  EXPECT_EQ(stream.length(), 0U);
}

TEST_P(Retention, MaxBytesKeepsAboutThatMuch) {
  constexpr std::uint64_t most = 256 * kib;
  const Stream stream = open({.limits = {.max_bytes = most}});
  append_numbered(stream, 0, 3000, 500);
  stream.sync();
  stream.sync();
  const Numbers left = numbers_of(stream.range());
  EXPECT_EQ(left, count_up(3000 - left.size(), 3000));
  EXPECT_LE(left.size() * 500, most);
  EXPECT_GE(left.size() * 500, most / 3);
  EXPECT_LE(durable() ? stream.info().durability->disk_bytes : stream.info().log_memory_used,
            most + stream.info().segment_size);
}

TEST_P(Retention, TheLargestEntryFitsAgainAndAgainPastProducersThatHaveFallenIdle) {
  const Stream stream = open({.retain = Retain::latest});
  const std::uint64_t size = stream.info().max_entry_size;
  std::vector<Producer> idle;
  for (std::uint64_t number = 0; number < 12; ++number) {
    append_numbered(idle.emplace_back(stream.producer()), 0, 1000);
    append_numbered(stream, number, number + 1, size);
    EXPECT_EQ(numbers_of(stream.reverse_range(Id::max(), Id::min(), 1)), Numbers{number});
  }
}

}  // namespace
}  // namespace shmstream::test
