#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class DeadLetters : public EitherStorageTest {
 protected:
  [[nodiscard]] Batch letters_of(const Stream& origin) const {
    return sandbox.open(origin.dead_letter_name(), {.create = Create::never}).range();
  }
};
ON_EITHER_STORAGE(DeadLetters);

TEST_P(DeadLetters, ALetterHasItsOriginItsCountAndItsFields) {
  const Stream stream = open();
  const Id id = stream.producer().append({{"order", "7"}, {"note", "bad"}});
  const Group group = stream.group("billing");
  Consumer consumer = group.consumer("c");
  std::uint32_t deliveries = 0;
  while (Batch batch = consumer.try_read(10)) {
    ASSERT_EQ(batch[0].deliveries(), ++deliveries);
    batch.nack();
  }
  EXPECT_EQ(deliveries, 10U);
  const Batch letters = letters_of(stream);
  ASSERT_EQ(letters.size(), 1U);
  std::string fields;
  for (const Field& field : letters[0]) {
    fields.append(field.name).append("=").append(field.value).append(" ");
  }
  EXPECT_EQ(fields, "origin-stream=s origin-group=billing origin-id=" + id.str() +
                        " deliveries=10 order=7 note=bad ");
  EXPECT_EQ(sandbox.open("s:dead").info().storage, storage());
  EXPECT_EQ(group.info().pending, 0U);
  EXPECT_EQ(group.info().dead_lettered, 1U);
}

TEST_P(DeadLetters, APoisonEntryDoesNotDragItsBatchMatesAlong) {
  for (const std::uint32_t most : {1U, 2U, 3U, 10U}) {
    const Stream stream = open({}, std::to_string(most));
    const Ids ids = append_numbered(stream, 0, 100);
    const Group group = stream.create_group("g", From::start(), {.max_deliveries = most});
    std::uint64_t done = 0;
    // The worker falls over at the poison, with nothing of that batch acked, and is restarted.
    for (bool fell = true; std::exchange(fell, false);) {
      Consumer worker = group.consumer("worker");
      while (Batch batch = worker.try_read(30)) {
        fell = std::ranges::count(ids_of(batch), ids[42]) != 0;
        if (fell) break;
        done += batch.ack();
      }
    }
    EXPECT_EQ(done, 99U) << most;
    const Batch letters = letters_of(stream);
    ASSERT_EQ(letters.size(), 1U) << most;
    EXPECT_EQ(letters[0][dead_letter::id_field], ids[42].str());
  }
}

TEST_P(DeadLetters, AFatalNackSendsItAtOnceAndEachGroupSendsItsOwn) {
  const Stream stream = open({}, std::string(limits::stream_name, 'n'));
  const Ids ids = append_numbered(stream, 0, 1);
  for (const char* name : {"a", "b"}) {
    const Group group = stream.group(name);
    group.nack(ids_of(group.read_new("c", 1)), {.mode = NackMode::fatal});
    EXPECT_FALSE(group.consumer("c").try_read(1));
  }
  EXPECT_EQ(numbers_of(letters_of(stream)), (Numbers{0, 0}));
}

TEST_P(DeadLetters, AnEntryNearTheSizeLimitCanBeMovedToo) {
  const std::string long_name(limits::member_name, 'g');
  for (const std::uint64_t state_memory : {256 * kib, 1 * mib}) {
    const Stream stream =
        open({.memory = 4 * mib, .state_memory = state_memory}, std::to_string(state_memory));
    append_numbered(stream, 0, 1, stream.info().max_entry_size - 2 * kib);
    Consumer consumer =
        stream.create_group(long_name, From::start(), {.max_deliveries = 1}).consumer("c");
    EXPECT_EQ(consumer.try_read(1).nack(), 1U);
    EXPECT_FALSE(consumer.try_read(1));
    EXPECT_EQ(numbers_of(letters_of(stream)), Numbers{0});
  }
}

TEST_P(DeadLetters, ALetterThatCannotBeStoredStaysPendingAndHoldsUpNothing) {
  const Stream stream = open();
  open({}, stream.dead_letter_name()).producer().append("last", Id::max());
  append_numbered(stream, 0, 2);
  const Group group = stream.create_group("g", From::start(), {.max_deliveries = 1});
  Consumer consumer = group.consumer("c");
  consumer.try_read(1).nack();
  EXPECT_REFUSED(consumer.try_read(1), id_exhausted, "s:dead");
  EXPECT_EQ(group.info().pending, 1U);
  Stream::remove(stream.dead_letter_name(), sandbox.location());
  EXPECT_EQ(consumer.try_read(1).ack(), 1U);
  EXPECT_TRUE(eventually([&] { return !consumer.try_read(1) && group.info().pending == 0; }));
  EXPECT_EQ(numbers_of(letters_of(stream)), Numbers{0});
}

}  // namespace
}  // namespace shmstream::test
