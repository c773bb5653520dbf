// What pending rows take of state memory, and what still works when that is full.

#include <algorithm>
#include <random>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class PendingMemory : public EitherStorageTest {
 protected:
  static constexpr std::uint64_t target_bytes = 32;

  /// Makes rows pending as if `owners` had taken turns to read entries as they came, up to
  /// `most_gap_ms` apart. It stops early if state memory fills.
  void hold(std::size_t count, std::uint64_t owners, std::uint64_t most_gap_ms) try {
    Producer producer = stream.producer();
    while (count-- != 0) {
      const Id id = producer.append("", Id{now_ms += 1 + random() % most_gap_ms, 0});
      const Time delivered{Millis{id.ms + random() % 2}};
      group.restore({id, std::to_string(ids.size() % owners), delivered, 1});
      ids.push_back(id);
    }
  } catch (const Error& error) {
    if (error.code() != Errc::limit) throw;
  }

  [[nodiscard]] std::uint64_t used() const { return stream.info().state_memory_used; }

  const Stream stream = open({.memory = 2 * mib, .state_memory = 256 * kib});
  const Group group = stream.group("g");
  std::mt19937_64 random{model_seed()};
  std::uint64_t now_ms = 1'700'000'000'000;
  Ids ids;
};
ON_EITHER_STORAGE(PendingMemory);

TEST_P(PendingMemory, AScatteredRowTakesAtMost32Bytes) {
  constexpr std::size_t rows = 2000;
  for (const std::uint64_t owners : {1, 2, 8}) {
    for (const std::uint64_t most_gap_ms : {1, 100, 5000}) {
      const std::uint64_t before = used();
      hold(rows, owners, most_gap_ms);
      ASSERT_EQ(group.info().pending, rows);
      EXPECT_LE(used() - before, rows * target_bytes) << owners << " owners, " << most_gap_ms;
      group.ack(ids);
    }
  }
}

TEST_P(PendingMemory, SoDoesOneThatWasReadInTurn) {
  constexpr std::size_t rows = 4000;
  append_numbered(stream, 0, rows, 8);
  const std::uint64_t before = used();
  for (std::size_t turn = 0; turn < rows; ++turn)
    ASSERT_TRUE(group.read_new(std::to_string(turn % 8), 1));
  EXPECT_LE(used() - before, rows * target_bytes);
}

TEST_P(PendingMemory, RowsThatAreLeftAmongAckedOnesSharePages) {
  constexpr std::size_t rounds = 400;
  const std::uint64_t before = used();
  for (std::size_t round = 0; round < rounds; ++round) {
    hold(50, 1, 10);
    Ids acked(ids.end() - 50, ids.end());
    acked.erase(acked.begin() + static_cast<int>(random() % acked.size()));
    ASSERT_EQ(group.ack(acked), acked.size());
  }
  EXPECT_LE(used() - before, rounds * 2 * target_bytes);
}

TEST_P(PendingMemory, PagesOfVeryUnlikeRowsMergeAndSplitAgain) {
  for (std::uint64_t ms = 1; ms <= 1500; ++ms) {
    const Id id{ms << 40U | random() >> 24U, random() >> (random() % 64)};
    group.restore({ids.emplace_back(id), "owner", Time{Millis{random() % now_ms}}, 1});
  }
  std::ranges::shuffle(ids, random);
  for (const Id id : ids) ASSERT_EQ(group.ack(Ids{id}), 1U);
}

TEST_P(PendingMemory, AtTheLimitOnlyNewDeliveriesStop) {
  constexpr std::uint64_t count = 25'000;
  Producer producer = stream.producer();
  for (std::uint64_t number = 0; number < count; ++number)
    producer.append(numbered(number, 8), Id{number + 1, 0});
  Consumer consumer = group.consumer("c");
  std::uint64_t held = 0;
  const auto hoard = [&] {
    while (const Batch batch = consumer.try_read(1000)) held += batch.size();
  };
  EXPECT_REFUSED(hoard(), limit, "256 KiB", "state memory", "ack");
  EXPECT_EQ(group.info().pending, held);
  EXPECT_EQ(group.info().lag, count - held);
  EXPECT_EQ(group.claim("other", Ids{{1, 0}}).size(), 1U);
  append_numbered(stream, 0, 1000);
  EXPECT_EQ(stream.trim({.min_id = Id{2, 0}}), 1U);
  stream.sync();
  EXPECT_EQ(group.ack(ids_of(stream.range(Id::min(), Id{held, 0}))), held - 1);
  EXPECT_EQ(numbers_of(consumer.try_read(1)), Numbers{held});
}

TEST_P(PendingMemory, WithNoneToSpareAcksGoOn) {
  hold(unlimited, 8, 5000);
  const auto add_consumers = [&] {
    for (int name = 0;; ++name) group.create_consumer("idle " + std::to_string(name));
  };
  EXPECT_REFUSED(add_consumers(), limit, "state memory");
  std::ranges::shuffle(ids, random);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    group.ack(Ids{ids[index]});
    if (index % 1000 == 0) expect_sound(stream);
  }
  EXPECT_EQ(group.info().pending, 0U);
}

TEST_P(PendingMemory, AtTheLimitEveryMemberCanStillLeave) {
  for (const std::uint64_t owners : {2, 8}) {
    hold(unlimited, owners, 5000);
    const std::uint64_t pending = group.info().pending;
    for (std::uint64_t owner = 0; owner < owners; ++owner)
      group.remove_consumer(std::to_string(owner));
    EXPECT_EQ(group.info().nacked, pending);
    group.ack(ids);
  }
}

}  // namespace
}  // namespace shmstream::test
