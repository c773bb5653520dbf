#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Consuming : public EitherStorageTest {
 protected:
  const Stream stream = open();
  const Group group = stream.group("g");
};
ON_EITHER_STORAGE(Consuming);

/// Entries a millisecond apart, as a slow producer makes them. No two can share a run.
void append_scattered(const Stream& stream, std::uint64_t count) {
  Producer producer = stream.producer();
  for (std::uint64_t number = 0; number < count; ++number) {
    producer.append(numbered(number, 8), Id{number + 1, 0});
  }
}

TEST_P(Consuming, EachEntryGoesToOneMemberAndStaysPendingUntilAcked) {
  const Ids ids = append_numbered(stream, 0, 10);
  Consumer one = group.consumer("one");
  Consumer other = group.consumer("other");
  EXPECT_EQ(numbers_of(one.try_read(4)), count_up(0, 4));
  Batch batch = other.try_read(100);
  EXPECT_EQ(numbers_of(batch), count_up(4, 10));
  EXPECT_FALSE(one.try_read(1));
  EXPECT_EQ(group.info().pending, 10U);
  EXPECT_TRUE(other.ack(ids[5]));
  EXPECT_FALSE(other.ack(ids[5]));
  EXPECT_EQ(batch.ack(), 5U);
  EXPECT_EQ(batch.ack(), 0U);
  const std::vector<ConsumerInfo> members = group.consumers();
  ASSERT_EQ(members.size(), 2U);
  EXPECT_EQ(members[0].name, "one");
  EXPECT_EQ(members[0].pending, 4U);
  EXPECT_TRUE(members[0].tie == ConsumerInfo::Tie::alive && members[0].active);
  EXPECT_EQ(members[1].pending, 0U);
}

TEST_P(Consuming, ANameHasOneLiveHandleAndClosingHandsItsEntriesBack) {
  append_numbered(stream, 0, 5);
  Consumer other = group.consumer("other");
  {
    Consumer consumer = group.consumer("c");
    EXPECT_REFUSED(open().group("g").consumer("c"), busy, "\"c\"", "\"g\"", "another name");
    EXPECT_EQ(consumer.try_read(3).size(), 3U);
  }
  EXPECT_EQ(group.info().consumers, 1U);
  const Batch again = other.try_read(10);
  EXPECT_EQ(numbers_of(again), count_up(0, 3));
  EXPECT_EQ(again[0].deliveries(), 2U);
  EXPECT_EQ(group.info().redelivered, 3U);
}

TEST_P(Consuming, ItsOwnPendingEntriesComeFirstThenNackedOnesThenNew) {
  const Ids ids = append_numbered(stream, 0, 8);
  EXPECT_EQ(group.read_new("someone", 3).size(), 3U);
  EXPECT_EQ(group.read_new("c", 3).size(), 3U);
  group.nack(Ids{ids[1]});
  Consumer consumer = group.consumer("c");
  Numbers order;
  while (const Batch batch = consumer.try_read(1)) order.push_back(numbers_of(batch).at(0));
  EXPECT_EQ(order, (Numbers{3, 4, 5, 1, 6, 7}));
}

TEST_P(Consuming, ADelayedNackComesBackNoSoonerAndHoldsUpNothing) {
  const Ids ids = append_numbered(stream, 0, 3);
  Consumer consumer = group.consumer("c");
  EXPECT_EQ(consumer.try_read(1).nack(1h), 1U);
  EXPECT_FALSE(consumer.nack(ids[0]));
  EXPECT_EQ(drain(consumer), count_up(1, 3));
  for (int turn = 0; turn < 8; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    ASSERT_TRUE(consumer.nack(ids[2], 2ms));
    // Polling has no late wake to hide an early delivery.
    while (!consumer.read(10, turn % 2 == 0 ? 0s : patience)) std::this_thread::yield();
    ASSERT_TRUE(std::chrono::steady_clock::now() - start >= 2ms);
  }
  EXPECT_EQ(group.info().nacked, 1U);
}

TEST_P(Consuming, ALeaseThatRunsOutMovesTheEntry) {
  group.configure({.redeliver_after = 10ms});
  const Ids ids = append_numbered(stream, 0, 2);
  Consumer hung = group.consumer("hung");
  Consumer other = group.consumer("other");
  const auto start = std::chrono::steady_clock::now();
  Batch lost = hung.try_read(10);
  Batch taken = other.read(10, patience);
  EXPECT_TRUE(std::chrono::steady_clock::now() - start >= 10ms);
  EXPECT_EQ(ids_of(taken), ids);
  EXPECT_EQ(lost.extend() + lost.nack() + lost.ack(), 0U);
  EXPECT_FALSE(hung.extend(ids[0]));
  EXPECT_EQ(taken.ack(), 2U);
}

TEST_P(Consuming, ExtendingRestartsTheLease) {
  group.configure({.redeliver_after = 1h});
  const Ids ids = append_numbered(stream, 0, 3);
  Consumer slow = group.consumer("slow");
  Consumer other = group.consumer("other");
  Batch first_two = slow.try_read(2);
  (void)slow.try_read(1);
  const ClaimOptions long_ago{.delivered = Time{1ms}, .just_id = true};
  ASSERT_EQ(group.claim("slow", ids, long_ago).size(), 3U);
  EXPECT_EQ(first_two.extend(), 2U);
  EXPECT_EQ(drain(other), Numbers{2});
  ASSERT_EQ(group.claim("slow", ids, long_ago).size(), 3U);
  EXPECT_TRUE(slow.extend(ids[1]));
  EXPECT_EQ(drain(other), (Numbers{0, 2}));
}

TEST_P(Consuming, AMinimumBatchIsMetHoweverScatteredItsIds) {
  append_scattered(stream, 1000);
  Consumer consumer = group.consumer("c");
  Batch batch = consumer.read({900, 900, patience});
  EXPECT_EQ(numbers_of(batch), count_up(0, 900));
  EXPECT_EQ(batch.ack(), batch.size());
  EXPECT_EQ(consumer.read({.min = 200, .max = 900, .timeout = 2ms}).size(), 100U);
}

TEST_P(Consuming, ADeletedEntryDoesNotComeAgain) {
  const Ids ids = append_numbered(stream, 0, 3);
  Consumer consumer = group.consumer("c");
  EXPECT_EQ(consumer.try_read(10).nack(), 3U);
  stream.erase(Ids{ids[1]});
  EXPECT_EQ(drain(consumer), (Numbers{0, 2}));
  EXPECT_EQ(group.info().pending, 2U);
  EXPECT_EQ(group.info().missed, 0U);
}

TEST_P(Consuming, ASleepingMemberWakesForARewindAndForTheGroupsEnd) {
  append_numbered(stream, 0, 1);
  Consumer consumer = group.consumer("c", {.wait = Wait::sleep});
  consumer.try_read(1).ack();
  {
    const std::jthread rewinder([&] { group.seek(From::start()); });
    EXPECT_EQ(numbers_of(consumer.read(1, patience)), Numbers{0});
  }
  {
    const std::jthread destroyer([&] { stream.destroy_group("g"); });
    EXPECT_REFUSED(consumer.read(1, patience), no_group, "\"g\"", "destroyed");
  }
  // A later group of that name is another group.
  EXPECT_EQ(stream.group("g").info().lag, 1U);
  EXPECT_REFUSED(group.info(), no_group, "destroyed");
}

TEST_P(Consuming, AMemberThatReadEntriesInVainSleepsHoldingNothing) {
  // A cursor above the top hides these entries, as if another member had won them.
  group.seek(From::after({1000, 0}));
  append_scattered(stream, 10);
  Consumer consumer = group.consumer("c");
  const std::jthread sleeper(
      [&] { EXPECT_EQ(numbers_of(consumer.read(10, 2 * patience)), Numbers{7}); });
  EXPECT_TRUE(eventually([&] { return group.consumers().at(0).seen < wall_time() - 20ms; }));
  EXPECT_TRUE(eventually([&] { return stream.processes().at(0).pins == 0; }));
  append_numbered(stream, 7, 8);
}

TEST_P(Consuming, ACursorInTheFutureHoldsBackNothingThatItHides) {
  const Stream consumed = open({.retain = Retain::consumed}, "consumed");
  const Id future{std::uint64_t{1} << 50U, 0};
  const Group ahead = consumed.create_group("g", From::after(future));
  Producer producer = consumed.producer();
  append_numbered(producer, 0, 2000, 1000);
  EXPECT_TRUE(eventually([&] { return consumed.length() < 1000; }));
  producer.append(numbered(7), future.next());
  EXPECT_EQ(numbers_of(ahead.consumer("c").try_read(10)), Numbers{7});
  EXPECT_EQ(ahead.info().missed, 0U);
}

TEST_P(Consuming, MoreCursorsMayLieInTheFutureThanOneTransactionCanMove) {
  const Stream consumed = open({.retain = Retain::consumed}, "consumed");
  const Id future{std::uint64_t{1} << 50U, 0};
  for (int number = 0; number < 300; ++number) {
    (void)consumed.create_group(std::to_string(number), From::after(future));
  }
  Producer producer = consumed.producer();
  append_numbered(producer, 0, 1200, 1000);
  EXPECT_TRUE(eventually([&] { return consumed.length() < 1000; }));
  for (const Group& each : consumed.groups()) ASSERT_EQ(each.info().missed, 0U);
}

TEST_P(Consuming, WhatACursorInTheFutureHidesIsNeverMissed) {
  for (const RefPolicy policy : {RefPolicy::keep, RefPolicy::remove}) {
    const Stream trimmed = open({}, std::to_string(static_cast<int>(policy)));
    const Group ahead = trimmed.group("g");
    ahead.seek(From::after({10, 0}));
    Producer producer = trimmed.producer();
    for (std::uint64_t ms = 1; ms <= 20; ++ms) {
      producer.append(numbered(ms), Id{ms, 0});
      if (ms == 4) trimmed.trim({.max_len = 0, .policy = policy});
    }
    trimmed.trim({.max_len = 7, .policy = policy});
    EXPECT_EQ(ahead.info().missed, 3U);
    Consumer consumer = ahead.consumer("c", {.on_gap = OnGap::report});
    EXPECT_EQ(consumer.try_read(100).missed(), 3U);
    EXPECT_EQ(numbers_of(consumer.try_read(100)), count_up(14, 21));
    EXPECT_EQ(ahead.info().missed, 3U);
  }
}

TEST_P(Consuming, NorWhenItIsOverwritten) {
  constexpr std::uint64_t hidden = 1001;
  constexpr std::uint64_t shown = 3000;
  const Stream latest = open({.retain = Retain::latest}, "latest");
  const Group ahead = latest.create_group("g", From::after({hidden, 0}));
  Producer producer = latest.producer();
  for (std::uint64_t ms = 1; ms <= hidden + shown; ++ms)
    producer.append(numbered(ms, 1000), Id{ms, 0});
  Consumer consumer = ahead.consumer("c", {.on_gap = OnGap::report});
  const std::uint64_t missed = consumer.try_read(1).missed();
  EXPECT_EQ(missed + drain(consumer).size(), shown);
  EXPECT_EQ(ahead.info().missed, missed);
}

TEST_P(Consuming, GroupsAreMadeFoundListedAndDestroyed) {
  append_numbered(stream, 0, 4);
  const GroupSettings settings{5s, 3};
  const GroupInfo info = stream.create_group("a", From::end(), settings).info();
  EXPECT_TRUE(info.settings == settings);
  EXPECT_EQ(info.entries_read, 4U);
  EXPECT_REFUSED(stream.create_group("a"), exists, "\"a\"");
  EXPECT_REFUSED(group.configure({.redeliver_after = -1ms}), invalid_argument, "redeliver_after");
  EXPECT_FALSE(stream.find_group("b"));
  (void)stream.group("");
  Texts names;
  for (const Group& each : stream.groups()) names.push_back(each.name());
  EXPECT_EQ(names, (Texts{"", "a", "g"}));
  EXPECT_TRUE(stream.destroy_group("a"));
  EXPECT_FALSE(stream.destroy_group("a"));
  EXPECT_TRUE(group.create_consumer("c"));
  EXPECT_FALSE(group.create_consumer("c"));
}

}  // namespace
}  // namespace shmstream::test
