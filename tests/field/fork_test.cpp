// Handles that were made before a fork, and are used on both sides of it.

#include <poll.h>

#include "tests/support/checks.h"
#include "tests/support/child.h"

namespace shmstream::test {
namespace {

class Fork : public EitherStorageTest {};
ON_EITHER_STORAGE(Fork);

TEST_P(Fork, BothSidesGoOnWithTheSameHandles) {
  const Stream stream = open();
  const Group group = stream.group("g");
  Producer producer = stream.producer();
  Reader reader = stream.reader();
  Consumer consumer = group.consumer(std::string(limits::member_name, 'c'));
  append_numbered(producer, 0, 1);
  const Batch held = reader.try_read(1);
  (void)reader.fd();
  const auto work = [&](std::uint64_t first) {
    append_numbered(producer, first, first + 2000);
    std::uint64_t acked = 0;
    for (std::size_t seen = 0; seen < 4000;) {
      pollfd wanted{reader.fd(), POLLIN, 0};
      if (poll(&wanted, 1, Millis{patience}.count()) != 1) throw std::runtime_error("no news");
      seen += drain(reader).size();
      while (Batch batch = consumer.try_read(10)) acked += batch.ack();
    }
    return acked;
  };
  Child child([&](const Line& parent) { parent.send(work(2001)); });
  const std::uint64_t acked = work(1);
  EXPECT_EQ(acked + child.receive(), 4001U);
  EXPECT_EQ(child.join(), 0);
  Numbers all = numbers_of(stream.range());
  std::stable_partition(all.begin(), all.end(),
                        [](std::uint64_t number) { return number <= 2000; });
  EXPECT_EQ(all, count_up(0, 4001));
  EXPECT_EQ(numbers_of(held), Numbers{0});
}

TEST_P(Fork, AChildThatDropsWhatItInheritedTakesNothingFromItsParent) {
  std::optional stream = open({.retain = Retain::latest});
  append_numbered(*stream, 0, 3);
  std::optional consumer = stream->group("g").consumer("c");
  std::optional producer = stream->producer();
  std::optional reservation = producer->reserve(0);
  Batch batch = consumer->try_read(3);
  Child child([&](const Line&) {
    EXPECT_REFUSED(reservation->commit(), invalid_argument, "forked child");
    EXPECT_REFUSED(producer->reserve(0), invalid_argument, "drop it first");
    reservation.reset();
    producer->reserve(0).commit();
    batch = {};
    producer.reset();
    consumer.reset();
    stream.reset();
  });
  EXPECT_EQ(child.join(), 0);
  EXPECT_EQ(stream->length(), 4U);
  append_numbered(*stream, 3, 3000, 500);
  EXPECT_EQ(numbers_of(batch), count_up(0, 3));
  EXPECT_EQ(batch.ack(), 3U);
  const Id committed = reservation->commit();
  EXPECT_EQ(stream->top_id(), committed);
}

TEST_P(Fork, TheParentSeesTheChildDie) {
  const Stream stream = open();
  append_numbered(stream, 0, 3);
  Consumer consumer = stream.group("g").consumer("c");
  Child child([&](const Line& parent) {
    parent.send(drain(consumer).size());
    parent.receive();
  });
  EXPECT_EQ(child.receive(), 3U);
  EXPECT_FALSE(consumer.try_read(3));
  child.kill();
  EXPECT_EQ(numbers_of(consumer.read(3, patience)), count_up(0, 3));
}

TEST_P(Fork, TheChildSeesTheParentDie) {
  Child parent([&](const Line& test) {
    const Stream stream = open();
    append_numbered(stream, 0, 3);
    Consumer consumer = stream.group("g").consumer("c");
    const Batch batch = consumer.try_read(3);
    const Child child([&](const Line&) {
      prctl(PR_SET_PDEATHSIG, 0);
      test.send(drain(consumer).size());
      const std::size_t inherited = consumer.read(3, patience).ack();
      stream.sync();
      test.send(inherited);
    });
    test.receive();
  });
  EXPECT_EQ(parent.receive(), 0U);
  parent.kill();
  EXPECT_EQ(parent.receive(), 3U);
  // The line closes as the child ends.
  EXPECT_THROW(parent.receive(), std::runtime_error);
}

}  // namespace
}  // namespace shmstream::test
