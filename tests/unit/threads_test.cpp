// Many handles at once, through segments so small that they roll over all the time.

#include <atomic>
#include <cstring>
#include <mutex>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Threads : public EitherStorageTest {
 protected:
  static constexpr std::uint64_t producer_count = 3;
  static constexpr std::uint64_t each = 6000;
  static constexpr std::uint64_t total = producer_count * each;
  /// Of every ten entries, the last six are one atomic batch.
  static constexpr std::uint64_t first_in_batch = 4;

  /// Appends this producer's numbers, in every way that there is.
  static void produce(const Stream& stream, std::uint64_t which) {
    Producer producer = stream.producer();
    for (std::uint64_t next = which * each; next < (which + 1) * each; next += 10) {
      producer.append(numbered(next, next % 1000 == 0 ? 20'000 : 10 + next % 300));
      producer.append({{"data", numbered(next + 1)}, {"more", "fields"}});
      producer.append_once(numbered(next + 2), {"p"});
      Reservation reservation = producer.reserve(64);
      std::memcpy(reservation.bytes().data(), numbered(next + 3, 64).data(), 64);
      if (next % 70 == 0) std::this_thread::yield();
      reservation.commit();
      Texts texts;
      for (const std::uint64_t number : count_up(next + first_in_batch, next + 10)) {
        texts.push_back(numbered(number));
      }
      producer.append_batch(std::vector<Payload>(texts.begin(), texts.end()));
    }
  }

  static std::vector<std::jthread> start_producers(const Stream& stream) {
    std::vector<std::jthread> threads;
    for (std::uint64_t which = 0; which < producer_count; ++which) {
      threads.emplace_back(produce, stream, which);
    }
    return threads;
  }
};
ON_EITHER_STORAGE(Threads);

TEST_P(Threads, AGroupGetsEachEntryOnceInOneOrderWithBatchesUnbroken) {
  const Stream stream = open({.retain = Retain::consumed});
  const Group group = stream.group("g");
  std::mutex mutex;
  std::vector<std::pair<Id, std::uint64_t>> history;
  std::atomic<std::uint64_t> acked{0};
  const auto consume = [&](const std::string& name, std::size_t most) {
    Consumer consumer = group.consumer(name);
    for (int turn = 0; acked < total && !HasFailure(); ++turn) {
      Batch batch = consumer.read(most, 5ms);
      if (batch && turn % 7 == 0 && batch[0].deliveries() == 1) {
        batch.nack();
        continue;
      }
      const Numbers numbers = numbers_of(batch);
      acked += batch.ack();
      const std::scoped_lock lock(mutex);
      for (std::size_t at = 0; at < batch.size(); ++at) {
        history.emplace_back(batch[at].id(), numbers[at]);
      }
    }
  };
  {
    const auto producers = start_producers(stream);
    const std::jthread one(consume, "one", 3);
    const std::jthread two(consume, "two", 64);
    const std::jthread three(consume, "three", 1000);
  }
  ASSERT_EQ(history.size(), total);
  std::ranges::sort(history);
  std::array<std::uint64_t, producer_count> seen{};
  for (std::size_t at = 0; at < total; ++at) {
    const std::uint64_t number = history[at].second;
    ASSERT_EQ(number % each, seen.at(number / each)++);
    ASSERT_TRUE(at == 0 || history[at - 1].first < history[at].first);
    ASSERT_TRUE(number % 10 <= first_in_batch || history[at - 1].second == number - 1);
  }
  EXPECT_EQ(group.info().pending + group.info().lag, 0U);
}

TEST_P(Threads, OvertakenReadersAccountForEveryEntryWhileOthersLookAndTrim) {
  const Stream stream = open({.retain = Retain::latest});
  Reader reader = stream.reader({.on_gap = OnGap::report});
  Consumer consumer = stream.group("g").consumer("c", {.on_gap = OnGap::report, .no_ack = true});
  const auto follow = [](Source* source) {
    std::uint64_t accounted = 0;
    for (Id last; accounted < total;) {
      const Batch batch = source->read(50, patience);
      ASSERT_TRUE(batch);
      std::this_thread::yield();
      accounted += batch.missed() + numbers_of(batch).size();
      for (const Entry& entry : batch) ASSERT_LT(std::exchange(last, entry.id()), entry.id());
    }
    EXPECT_EQ(accounted, total);
  };
  const std::jthread reading(follow, &reader);
  const std::jthread consuming(follow, &consumer);
  const auto producers = start_producers(stream);
  for (int turn = 0; stream.info().entries_added < total && !HasFailure(); ++turn) {
    const Batch newest = stream.reverse_range(Id::max(), Id::min(), 30);
    EXPECT_LE(numbers_of(newest).size(), 30U);
    EXPECT_TRUE(std::ranges::is_sorted(newest, std::greater{}, &Entry::id));
    EXPECT_LE(numbers_of(stream.range(Id::min(), Id::max(), 30)).size(), 30U);
    if (turn % 8 == 0) stream.trim({.max_len = 2000});
    std::this_thread::yield();
  }
}

}  // namespace
}  // namespace shmstream::test
