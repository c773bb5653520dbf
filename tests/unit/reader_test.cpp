#include <poll.h>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Reading : public EitherStorageTest {};
ON_EITHER_STORAGE(Reading);
using DurableReading = StreamTest;

bool readable(int fd, Millis timeout) {
  pollfd wanted{fd, POLLIN, 0};
  return poll(&wanted, 1, static_cast<int>(timeout.count())) == 1;
}

TEST_P(Reading, StartsWhereItIsTold) {
  const Stream stream = open();
  Producer producer = stream.producer();
  for (std::uint64_t number = 1; number <= 5; ++number) {
    producer.append(numbered(number), Id{number * 10, 0});
  }
  Reader reader = stream.reader({.from = From::end()});
  EXPECT_FALSE(reader.try_read(10));
  const auto from = [&](From start) { return reader.seek(start), drain(reader); };
  EXPECT_EQ(from(From::start()), count_up(1, 6));
  EXPECT_EQ(from(From::id({30, 0})), count_up(3, 6));
  EXPECT_EQ(from(From::after({30, 0})), count_up(4, 6));
  EXPECT_EQ(from(From::time(Time{15ms})), count_up(2, 6));
  EXPECT_EQ(from(From::after({70, 0})), Numbers{});
  for (std::uint64_t number = 6; number <= 9; ++number) {
    producer.append(numbered(number), Id{number * 10, 0});
  }
  EXPECT_EQ(drain(reader), count_up(8, 10));
}

TEST_P(Reading, FollowsAProducerInEachWaitMode) {
  for (const Wait wait : {Wait::adaptive, Wait::spin, Wait::sleep}) {
    const Stream stream = open({}, std::to_string(static_cast<int>(wait)));
    Reader reader = stream.reader({.wait = wait});
    const auto start = std::chrono::steady_clock::now();
    EXPECT_FALSE(reader.read(1, 5ms));
    EXPECT_TRUE(std::chrono::steady_clock::now() - start >= 5ms);
    const std::jthread writer([&] {
      for (std::uint64_t first = 0; first < 1000; first += 100) {
        std::this_thread::sleep_for(1ms);
        append_numbered(stream, first, first + 100);
      }
    });
    for (std::uint64_t next = 0; next < 1000;) {
      const Batch batch = reader.read(64, patience);
      ASSERT_TRUE(batch && batch.size() <= 64);
      ASSERT_EQ(numbers_of(batch), count_up(next, next + batch.size()));
      next += batch.size();
    }
  }
}

TEST_P(Reading, AGapThrowsOnceWithItsExactCount) {
  const Stream stream = open({.retain = Retain::latest});
  Reader raising = stream.reader();
  Reader reporting = stream.reader({.on_gap = OnGap::report});
  append_numbered(stream, 0, 10, 500);
  EXPECT_EQ(raising.try_read(4).size(), 4U);
  append_numbered(stream, 10, 3000, 500);
  const std::uint64_t first = 3000 - stream.length();
  ASSERT_GT(first, 10U);
  try {
    (void)raising.try_read(10);
    ADD_FAILURE() << "the gap was passed in silence";
  } catch (const GapError& gap) {
    EXPECT_EQ(gap.missed(), first - 4);
    EXPECT_NE(std::string{gap.what()}.find(std::to_string(first - 4)), std::string::npos);
  }
  EXPECT_EQ(drain(raising), count_up(first, 3000));
  EXPECT_EQ(reporting.try_read(10).missed(), first);
  EXPECT_EQ(drain(reporting), count_up(first, 3000));
}

TEST_P(Reading, ATrimIsAGapAndADeletionIsNot) {
  const Stream stream = open();
  const Ids ids = append_numbered(stream, 0, 10);
  Reader early = stream.reader({.on_gap = OnGap::report});
  Reader late = stream.reader({.from = From::id(ids[3])});
  EXPECT_EQ(stream.trim({.max_len = 7}), 3U);
  stream.erase(Ids{ids[3], ids[5], ids[9]});
  EXPECT_EQ(early.try_read(10).missed(), 3U);
  EXPECT_EQ(drain(early), (Numbers{4, 6, 7, 8}));
  EXPECT_EQ(drain(late), (Numbers{4, 6, 7, 8}));
}

TEST_P(Reading, BatchesOutliveLapsTheirReaderAndTheirStream) {
  std::vector<Batch> batches;
  {
    const Stream stream = open({.retain = Retain::latest});
    append_numbered(stream, 0, 20, 500);
    // More readers than can lend from shared memory, each with a second batch that is a copy.
    for (int count = 0; count < 40; ++count) {
      Reader reader = stream.reader();
      batches.push_back(reader.try_read(3));
      batches.push_back(reader.try_read(3));
    }
    append_numbered(stream, 20, 3000, 500);
  }
  EXPECT_TRUE(Stream::remove("s", sandbox.location()));
  for (std::size_t index = 0; index < batches.size(); ++index) {
    EXPECT_EQ(numbers_of(batches[index]), index % 2 == 0 ? count_up(0, 3) : count_up(3, 6));
  }
}

TEST_P(Reading, AMinimumBatchWaitsForItsEntriesOrItsDeadline) {
  const Stream stream = open();
  Reader reader = stream.reader();
  append_numbered(stream, 0, 3);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(numbers_of(reader.read({.min = 5, .max = 9, .timeout = 10ms})), count_up(0, 3));
  EXPECT_TRUE(std::chrono::steady_clock::now() - start >= 10ms);
  const std::jthread writer([&] { append_numbered(stream, 3, 1003); });
  EXPECT_EQ(numbers_of(reader.read({1000, 1000, patience})), count_up(3, 1003));
  EXPECT_REFUSED(reader.read(0), invalid_argument, "at least 1");
  EXPECT_REFUSED(reader.read({.min = 2, .max = 1}), invalid_argument, "minimum");
}

TEST_P(Reading, WaitAnyNamesTheSourceThatHasEntries) {
  const Stream first = open({}, "first");
  const Stream second = open({}, "second");
  Reader reader = first.reader();
  Consumer consumer = second.group("g").consumer("c");
  EXPECT_FALSE(wait_any({&reader, &consumer}, 2ms));
  {
    const std::jthread writer([&] { append_numbered(second, 0, 1); });
    EXPECT_EQ(wait_any({&reader, &consumer}, patience), 1U);
  }
  append_numbered(first, 0, 1);
  EXPECT_NE(wait_any({&reader, &consumer}), wait_any({&reader, &consumer}));
  EXPECT_EQ(drain(reader), Numbers{0});
  EXPECT_EQ(consumer.try_read(1).nack(5ms), 1U);
  EXPECT_EQ(wait_any({&reader, &consumer}, patience), 1U);
  EXPECT_EQ(drain(consumer), Numbers{0});
}

TEST_P(Reading, ADescriptorIsReadableUntilTheSourceIsDrained) {
  const Stream stream = open();
  Reader reader = stream.reader();
  Consumer consumer = stream.group("g").consumer("c");
  const std::array<Source*, 2> sources{&reader, &consumer};
  for (Source* source : sources) (void)source->fd();
  for (std::uint64_t number = 0; number < 3; ++number) {
    for (Source* source : sources) {
      EXPECT_FALSE(source->try_read(1));
      EXPECT_FALSE(readable(source->fd(), 0ms));
    }
    append_numbered(stream, number, number + 1);
    for (Source* source : sources) {
      ASSERT_TRUE(readable(source->fd(), patience));
      EXPECT_EQ(drain(*source), Numbers{number});
    }
  }
}

TEST_P(Reading, AWatchRingsAtEachKindOfChange) {
  const Stream stream = open();
  const Group group = stream.group("g");
  Watch watch = stream.watch();
  const auto rings = [&](const std::function<void()>& change) {
    watch.arm();
    EXPECT_FALSE(readable(watch.fd(), 0ms));
    change();
    return readable(watch.fd(), patience);
  };
  EXPECT_TRUE(rings([&] { append_numbered(stream, 0, 1); }));
  EXPECT_TRUE(rings([&] { group.nack(ids_of(group.read_new("c", 1))); }));
  EXPECT_TRUE(rings([&] { group.seek(From::start()); }));
  EXPECT_TRUE(rings([&] { stream.destroy_group("g"); }));
  EXPECT_TRUE(rings([&] { Stream::remove("s", sandbox.location()); }));
}

TEST_P(Reading, RemovalEndsASleepingRead) {
  const Stream stream = open();
  Producer producer = stream.producer();
  producer.append("x");
  Reader reader = stream.reader({.from = From::end()});
  const std::jthread remover([&] { Stream::remove("s", sandbox.location()); });
  EXPECT_REFUSED(reader.read(1, patience), gone, "removed");
  EXPECT_TRUE(stream.gone());
  EXPECT_REFUSED(stream.length(), gone, "removed");
}

TEST_P(Reading, OnlyAConsumersBatchCanBeSettled) {
  const Stream stream = open();
  append_numbered(stream, 0, 1);
  EXPECT_REFUSED(stream.reader().try_read(1).ack(), invalid_argument, "consumer's batch");
  EXPECT_REFUSED(stream.range().nack(), invalid_argument, "consumer's batch");
  EXPECT_EQ(Batch{}.extend(), 0U);
}

TEST_F(DurableReading, StopsAtTheMark) {
  const Stream stream = open({.storage = Storage::durable, .checkpoint = false});
  Reader reader = stream.reader({.durable_only = true});
  Consumer consumer = stream.group("g").consumer("c", {.durable_only = true});
  const Ids ids = append_numbered(stream, 0, 10);
  EXPECT_FALSE(reader.read(10, 2ms));
  EXPECT_FALSE(consumer.read(10, 2ms));
  EXPECT_FALSE(stream.wait_durable(ids[0], 2ms));
  EXPECT_REFUSED(stream.sync(2ms), timeout, "shmctl checkpoint");
  EXPECT_EQ(stream.info().durability->behind, 10U);
  stream.checkpoint();
  EXPECT_EQ(ids_of(reader.read({10, 10, patience})), ids);
  EXPECT_EQ(ids_of(consumer.read(10, patience)), ids);
  EXPECT_TRUE(stream.wait_durable(ids.back(), 0s));
  EXPECT_EQ(stream.durable_id(), ids.back());
}

TEST_F(DurableReading, IsRefusedOnAMemoryStream) {
  const Stream stream = open();
  EXPECT_REFUSED(stream.reader({.durable_only = true}), invalid_argument, "memory stream");
  EXPECT_REFUSED(stream.durable_id(), invalid_argument, "memory stream");
  EXPECT_REFUSED(stream.wait_durable({}), invalid_argument, "memory stream");
}

TEST_F(DurableReading, JoinsTheLiveTailFromDiskWithEitherIoMethod) {
  for (const IoMethod io : {IoMethod::io_uring, IoMethod::pwrite}) {
    const Stream stream = open({.storage = Storage::durable, .io = io}, to_string(io));
    append_numbered(stream, 0, 4000, 500);
    const std::jthread writer([&] { append_numbered(stream, 4000, 6000, 500); });
    Reader reader = stream.reader();
    for (std::uint64_t next = 0; next < 6000;) {
      const Batch batch = reader.read(77, patience);
      ASSERT_TRUE(batch);
      ASSERT_EQ(numbers_of(batch), count_up(next, next + batch.size()));
      next += batch.size();
    }
  }
}

}  // namespace
}  // namespace shmstream::test
