// Processes that are killed.

#include <atomic>
#include <cstring>
#include <random>

#include "tests/support/checks.h"
#include "tests/support/child.h"
#include "tests/support/shared.h"

namespace shmstream::test {
namespace {

using Death = StreamTest;

/// Joins the group, takes up to `count` entries, and holds them until it is killed.
auto holding(const Group& group, const char* name, std::size_t count) {
  return [&group, name, count](const Line& parent) {
    Consumer consumer = group.consumer(name);
    const Batch batch = count == 0 ? Batch{} : consumer.try_read(count);
    parent.send(batch.size());
    parent.receive();
  };
}

TEST_F(Death, OfABusyConsumerAThousandTimesLeavesEveryEntryHandledOrPending) {
  const Stream stream = open({.retain = Retain::consumed});
  const Group group = stream.create_group("g", From::start(), {.max_deliveries = 0});
  // One consumer takes them in order, so all that it has handled is a prefix.
  const Shared<std::atomic<std::uint64_t>> shared;
  std::atomic<std::uint64_t>& handled = *shared;
  const auto work = [&](const Line& parent) {
    Producer producer = stream.producer();
    Consumer consumer = group.consumer("c");
    const std::uint64_t inherited = handled;
    for (bool told = false;;) {
      // The kill is timed from here, so that each life gets somewhere however late it starts.
      if (handled > inherited && !std::exchange(told, true)) parent.send();
      if (group.info().lag < 8) producer.append("entry", stream.top_id().next());
      producer.append("entry", stream.top_id().next());
      Batch batch = consumer.try_read(3);
      for (const Entry& entry : batch) {
        ASSERT_LE(entry.id().seq, handled + 1) << "an entry was skipped";
        handled = std::max(handled.load(), entry.id().seq);
      }
      batch.ack();
    }
  };
  std::mt19937 random(1);
  for (int life = 0; life < 1000; ++life) {
    Child worker(work);
    worker.receive();
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 100});
    worker.kill();
    ASSERT_EQ(worker.join(), 128 + SIGKILL);
    const std::uint64_t delivered = group.info().last_delivered_id.seq;
    ASSERT_LE(handled, delivered);
    ASSERT_EQ(group.pending({.first = {0, handled + 1}}).size(), delivered - handled);
  }
}

TEST_F(Death, OfASleepingReaderHoldsUpNeitherProducersNorTheNextReader) {
  const Stream stream = open();
  const auto follow = [&](const Line& parent) {
    Reader reader = stream.reader({.wait = Wait::sleep});
    parent.send();
    EXPECT_EQ(numbers_of(reader.read({1000, 1000, patience})), count_up(0, 1000));
  };
  Child first(follow);
  first.receive();
  std::this_thread::sleep_for(5ms);
  first.kill();
  Child second(follow);
  second.receive();
  append_numbered(stream, 0, 1000);
  EXPECT_EQ(second.join(), 0);
}

TEST_F(Death, OfTenTimesAsManyHandlesAsThereAreSeatsLosesNoSeatAndNoMemory) {
  constexpr std::size_t handles_each = 16;
  const Stream stream = open({.retain = Retain::latest});
  const Group group = stream.group("g");
  append_numbered(stream, 0, 3000, 500);
  const std::uint64_t state_before = stream.info().state_memory_used;
  for (std::size_t life = 0; life < 10 * limits::handles / handles_each; ++life) {
    Child user([&](const Line& parent) {
      const Stream mine = open();
      const Consumer consumer = mine.group("g").consumer(std::to_string(life));
      Reader reader = mine.reader();
      const Batch pinned = reader.try_read(1);
      std::vector<Producer> producers;
      while (producers.size() < handles_each - 3) producers.push_back(mine.producer());
      append_numbered(producers[0], 0, 8, 500);
      const Reservation open = producers[1].reserve(100);
      parent.send();
      parent.receive();
    });
    user.receive();
  }
  (void)group.consumer("last");
  expect_sound(stream);
  append_numbered(stream, 0, 3000, 500);
  EXPECT_EQ(group.info().consumers, 0U);
  EXPECT_GT(stream.length() * 500, stream.info().log_memory * 3 / 4);
  EXPECT_LT(stream.info().state_memory_used, state_before * 5 / 4);
}

TEST_F(Death, BetweenReserveAndCommitAppendsNothingAndFreesTheSegment) {
  const Stream stream = open({.retain = Retain::latest, .append_timeout = 0s});
  Child producer([&](const Line& parent) {
    Producer mine = stream.producer();
    const Reservation reservation = mine.reserve(500);
    std::memset(reservation.bytes().data(), 'x', 500);
    parent.send();
    parent.receive();
  });
  producer.receive();
  producer.kill();
  append_numbered(stream, 0, 100);
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, 100));
  append_numbered(stream, 0, 3000, 500);
  expect_sound(stream);
  stream.trim({.max_len = 0});
  EXPECT_EQ(stream.info().log_memory_used, stream.info().segment_size);
}

TEST_F(Death, GivesAMembersEntriesToTheLivingButAStopDoesNot) {
  const Stream stream = open();
  const Group group = stream.group("g");
  append_numbered(stream, 0, 10);
  Child member(holding(group, "member", 10));
  ASSERT_EQ(member.receive(), 10U);
  Consumer heir = group.consumer("heir");
  member.stop();
  EXPECT_FALSE(heir.read(10, 200ms));
  EXPECT_REFUSED(group.consumer("member"), busy, "live process");
  EXPECT_EQ(group.consumers().at(1).pid, static_cast<std::uint32_t>(member.pid()));
  const std::jthread killer([&] { member.kill(); });
  const Batch batch = heir.read(10, patience);
  ASSERT_EQ(numbers_of(batch), count_up(0, 10));
  EXPECT_EQ(batch[0].deliveries(), 2U);
  EXPECT_EQ(group.info().consumers, 1U);
}

TEST_F(Death, IsSeenByAMemberThatWaitsOnSeveralSources) {
  const Stream stream = open();
  const Group group = stream.group("g");
  append_numbered(stream, 0, 1);
  Child member(holding(group, "member", 1));
  member.receive();
  Consumer heir = group.consumer("heir");
  Reader other = stream.reader({.from = From::end()});
  member.kill();
  EXPECT_EQ(wait_any({&other, &heir}, patience), 1U);
  EXPECT_EQ(drain(heir), Numbers{0});
}

TEST_F(Death, LeavesARestartedConsumerItsOwnEntriesFirstEvenAfterAReboot) {
  {
    const Stream stream = open({.storage = Storage::durable, .checkpoint = false});
    const Group group = stream.group("g");
    append_numbered(stream, 0, 9);
    Child first(holding(group, "first", 3));
    first.receive();
    Child second(holding(group, "second", 3));
    second.receive();
    first.kill();
    second.kill();
    EXPECT_TRUE(group.consumers().at(0).tie == ConsumerInfo::Tie::dead);
    stream.checkpoint();
  }
  sandbox.reboot();
  Consumer second = sandbox.open("s").group("g").consumer("second");
  Numbers order;
  while (const Batch batch = second.try_read(1)) order.push_back(numbers_of(batch).at(0));
  EXPECT_EQ(order, (Numbers{3, 4, 5, 0, 1, 2, 6, 7, 8}));
}

TEST_F(Death, OfAMemberThatHoldsNothingMakesItExpire) {
  const Group group = open().group("g");
  Consumer survivor = group.consumer("survivor");
  Child member(holding(group, "member", 0));
  member.receive();
  EXPECT_EQ(group.info().consumers, 2U);
  member.kill();
  EXPECT_TRUE(eventually([&] { return !survivor.try_read(1) && group.info().consumers == 1; }));
}

TEST_F(Death, ByAPoisonEntrySendsOnlyThatOneToTheDeadLetters) {
  const Stream stream = open();
  const Group group = stream.group("g");
  const Ids ids = append_numbered(stream, 0, 100);
  const auto work = [&](const Line&) {
    Consumer consumer = group.consumer(std::to_string(getpid()));
    while (Batch batch = consumer.try_read(30)) {
      if (std::ranges::count(ids_of(batch), ids[42]) != 0) raise(SIGKILL);
      batch.ack();
    }
  };
  int deaths = 0;
  while (deaths < 100 && Child(work).join() != 0) ++deaths;
  EXPECT_EQ(deaths, 10);
  EXPECT_EQ(group.info().pending + group.info().lag, 0U);
  EXPECT_EQ(numbers_of(sandbox.open(stream.dead_letter_name()).range()), Numbers{42});
}

}  // namespace
}  // namespace shmstream::test
